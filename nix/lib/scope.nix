# Everything that one plan yields on one system: packages, environment and dev shell.
{
  name,
  plan,
  folder, # of the plan
  checkout,
  system,
  sources,
  overlay,
  allowStale,
}:
let
  inherit (import ./util.nix) fail optionals;

  changed = import ./staleness.nix {
    inherit name plan checkout;
    inputs = sources.inputs.${name} or { };
  };
  unlessStale =
    value:
    if allowStale || changed == null then
      value
    else
      fail ''
        nix/generated is stale (${changed} changed). Run `gen2nix update`.
        To build the earlier plan anyway, pass `allowStale = true` to `load` or `flakeOutputs`.'';

  mkEnvironment = import ./environment.nix { inherit plan system packages; };
  buildFromSource = import ./source-build.nix {
    inherit
      plan
      system
      sources
      mkEnvironment
      allowStale
      ;
    root = checkout.tracked;
    record = builtins.fromJSON (builtins.readFile (folder + "/record.json"));
  };
  mkPackage = import ./package.nix {
    inherit
      plan
      system
      sources
      packages
      buildFromSource
      ;
  };

  planned = builtins.mapAttrs mkPackage plan.packages;
  packages = planned // overlay packages planned;

  usedIn =
    uses:
    builtins.filter (id: builtins.elem (plan.packages.${id}.use or "everywhere") uses) (
      builtins.attrNames plan.packages
    );
  shellIds = usedIn [
    "everywhere"
    "shell"
  ];

  decisions = builtins.listToAttrs (
    builtins.concatMap (
      id:
      optionals (plan.packages.${id} ? shim) [
        {
          name = id;
          value = { inherit (system.component plan.packages.${id}.component) supplier reason; };
        }
      ]
    ) (builtins.attrNames plan.packages)
  );

  # Imports modules that link the driver, with the toolkit's stub standing in for it.
  checkImports =
    imports:
    system.mkStep "environment.import_check" {
      name = "${name}-imports";
      inherit environment imports;
      driverStub =
        if system.cudaHome == null then null else "${system.cudaHome}/lib64/stubs/libcuda.so";
    };

  environment = mkEnvironment {
    inherit name;
    # The refusal stands in an input of the derivation, so that the flake can still be listed.
    imports = unlessStale plan.imports;
    ids = usedIn [
      "everywhere"
      "environment"
    ];
    compilers = plan.jit;
    cuda = plan.jit;
    passthru = {
      inherit decisions checkImports;
      systemSet = system;
      inherit (plan) scripts;
      packageSet = packages;
    };
  };
in
{
  inherit environment;
  shell = import ./shell.nix {
    inherit name system changed;
    environment = mkEnvironment {
      name = "${name}-dev";
      ids = shellIds;
      compilers = true;
      cuda = true;
      editable = true;
    };
    uv = packages.${plan.uv};
    hasEditables = builtins.any (id: plan.packages.${id} ? editable) shellIds;
  };
}
