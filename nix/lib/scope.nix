# A scope is what one plan yields on one system: packages, environment, image, shell, checks, app.
lib:
{
  name,
  plan,
  system,
  overlay,
  allowStale,
  allPackages,
  checkout,
  inputs,
  ...
}@context:
let
  inherit (lib.util)
    fail
    genAttrs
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

  planned = builtins.mapAttrs mkPackage plan.packages;
  packages = lib.overrides.applyOverlay plan allPackages planned (overlay packages planned);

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
    inherit name;
    # The refusal stands in an input of the derivation, so that the flake can still be listed.
    imports = unlessStale plan.imports;
    ids = usedIn "environment";
    compilers = plan.jit;
    cuda = plan.jit;
    kernels = builtins.attrValues kernels;
    provesUnloaded = true;
    passthru = {
      inherit decisions checkImports kernels;
      image = lib.image (context // { inherit environment command start; });
      inventory = lib.inventory (context // { inherit environment; }) [ environment ];
      isReplaced = id: decisions.${id}.supplier or "" == "system";
      systemSet = system;
      inherit (plan) scripts;
      packageSet = packages;
    };
  };

  shell = lib.shell (
    context
    // {
      uv = packages.${plan.uv};
      environment = mkEnvironment {
        name = "${name}-dev";
        ids = usedIn "shell";
        compilers = true;
        onDemand = !plan.jit;
        cuda = true;
        editable = true;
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
  checks = lib.checks (context // { inherit shell unlessStale; });
  app = {
    type = "app";
    program = "${start}/bin/start";
  };
}
