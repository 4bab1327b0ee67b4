# A scope is what one plan yields on one system: packages, environment, shell, checks and app.
lib:
{
  name,
  plan,
  system,
  overlayPosition,
  allowStale,
  checkout,
  inputs,
  assets,
  ...
}@context:
let
  inherit (lib.util)
    fail
    genAttrs
    optionalAttrs
    optionals
    optionalString
    ;

  changed = lib.freshness.firstChanged checkout inputs;
  unlessStale =
    value:
    if allowStale || changed == null then
      value
    else
      fail ''
        nix/generated is stale (${changed} changed). Run `gen2nix update`.
        To build the earlier plan anyway, pass `allowStale = true` to `load` or `flakeOutputs`.'';

  mkEnvironment = lib.environment (context // { inherit packages; });
  buildFromSource = lib.sourceBuild (context // { inherit mkEnvironment; });
  mkPackage = lib.package (context // { inherit packages buildFromSource; });

  overlaid = lib.overlay context (builtins.mapAttrs mkPackage plan.packages);
  inherit (overlaid) packages;

  digest = text: builtins.substring 0 8 (builtins.hashString "sha256" text);
  # By this, gen2nix finds an output again in the user's flake. Of the overlay's traits, those come
  # first that an edit is least likely to change.
  originOf = kind: {
    inherit kind;
    environment = name;
    project = checkout.inRepository checkout.root;
    overlay = [
      (digest (checkout.inRepository overlayPosition.file or ""))
      (if overlaid.names == [ ] then "none" else digest (toString overlaid.names))
      (toString overlayPosition.line or 0)
    ];
  };

  described = lib.meta context;
  mainScript = optionals (builtins.elem (builtins.head (command ++ [ "" ])) plan.scripts) command;
  metaWith =
    fallback:
    described.meta
    // optionalAttrs (mainScript ++ fallback != [ ]) {
      mainProgram = builtins.head (mainScript ++ fallback);
    };

  idsWhere = test: builtins.filter (id: test plan.packages.${id}) (builtins.attrNames plan.packages);
  usedIn = use: idsWhere (entry: !entry ? use || entry.use == use);

  decisions = genAttrs (idsWhere (entry: entry ? shim)) (id: {
    inherit (system.component plan.packages.${id}.component) supplier reason;
  });

  # This imports modules that link the driver, with the toolkit's stub in its place.
  checkImports =
    imports:
    system.mkStep "environment.import_check" {
      name = "${name}-imports";
      inherit environment imports;
      driverStub = optionalString (system.cudaHome != null) "${system.cudaHome}/lib64/stubs/libcuda.so";
    };

  kernels = lib.kernels (context // { inherit packages mkEnvironment; });

  environment = mkEnvironment {
    attrs = described.attrsFor "-env" // {
      meta = metaWith [ "python" ];
    };
    # The refusal stands in an input of the derivation, so that the flake can still be listed.
    imports = unlessStale plan.imports;
    ids = usedIn "environment";
    added = overlaid.addedTo (usedIn "environment");
    compilers = plan.jit;
    cuda = plan.jit && !plan.withoutToolkit or false;
    kernels = builtins.attrValues kernels;
    assets = assets.packages;
    provesUnloaded = true;
    passthru = {
      inherit decisions checkImports kernels;
      inherit application;
      origin = originOf "environment";
      image =
        if lib.util.isMac plan.platform then
          fail "an image is for Linux. Build .#packages.x86_64-linux.${name}.image, or that of aarch64-linux, with a remote builder."
        else
          lib.image (
            context
            // {
              inherit environment command start;
              overridden = overlaid.names;
            }
          );
      inventory = lib.inventory (context // { inherit environment; }) [ environment ];
      isReplaced = id: decisions.${id}.supplier or "" == "system";
      systemSet = system;
      inherit (plan) scripts;
      packageSet = packages;
    };
  };

  isOwn = id: plan.packages.${id} ? local;
  application = system.mkStep "environment.build_application" (
    described.attrsFor ""
    // {
      inherit environment;
      ownPackages = map (id: packages.${id}) (builtins.filter isOwn (usedIn "environment"));
      meta = metaWith [ ];
      passthru = { inherit environment; };
    }
  );

  shell = lib.shell (
    context
    // {
      origin = originOf "shell";
      uv = packages.${plan.uv};
      environment = mkEnvironment {
        attrs.name = "${name}-dev";
        ids = usedIn "shell";
        added = overlaid.addedTo (usedIn "shell");
        compilers = true;
        onDemand = !plan.jit;
        cuda = true;
        editable = true;
        assets = assets.packages;
      };
    }
  );

  command = plan.command or (optionals (builtins.length plan.scripts == 1) plan.scripts);
  start = system.mkStep "environment.write_command" {
    name = "${name}-command";
    inherit environment command;
    inherit (plan) scripts;
  };
in
{
  inherit environment shell;
  # The environment's own build runs its `imports`.
  checks = {
    gen2nix-build = environment;
  }
  // lib.checks (context // { inherit shell unlessStale; });
  app = {
    type = "app";
    program = "${start}/bin/start";
    meta.description = described.meta.description or "Runs the command of ${name}";
  };
}
