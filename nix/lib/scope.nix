# A scope is all that one plan yields on one system: packages, environment and dev shell.
{
  name,
  plan,
  system,
  overlay,
  allowStale,
  ...
}@context:
let
  inherit (import ./util.nix) fail genAttrs optionalString;

  changed = import ./staleness.nix context;
  unlessStale =
    value:
    if allowStale || changed == null then
      value
    else
      fail ''
        nix/generated is stale (${changed} changed). Run `gen2nix update`.
        To build the earlier plan anyway, pass `allowStale = true` to `load` or `flakeOutputs`.'';

  mkEnvironment = import ./environment.nix (context // { inherit packages; });
  buildFromSource = import ./source-build.nix (context // { inherit mkEnvironment; });
  mkPackage = import ./package.nix (context // { inherit packages buildFromSource; });

  planned = builtins.mapAttrs mkPackage plan.packages;
  packages = planned // overlay packages planned;

  idsWhere = test: builtins.filter (id: test plan.packages.${id}) (builtins.attrNames plan.packages);
  usedIn = use: idsWhere (entry: !entry ? use || entry.use == use);
  shellIds = usedIn "shell";

  decisions = genAttrs (idsWhere (entry: entry ? shim)) (id: {
    inherit (system.component plan.packages.${id}.component) supplier reason;
  });

  # This imports modules that link the driver, with the toolkit's stub standing in for it.
  checkImports =
    imports:
    system.mkStep "environment.environment.import_check" {
      name = "${name}-imports";
      inherit environment imports;
      driverStub = optionalString (system.cudaHome != null) "${system.cudaHome}/lib64/stubs/libcuda.so";
    };

  environment = mkEnvironment {
    inherit name;
    # The refusal stands in an input of the derivation, so that the flake can still be listed.
    imports = unlessStale plan.imports;
    ids = usedIn "environment";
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
