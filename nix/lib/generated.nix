# The interface of a generated directory. docs/nix.md describes it.
lib:
{
  root,
  generated,
  plans, # This maps an environment and a platform to the directory with their plan.
  watchOverlay ? overlay: overlay,
}:
let
  inherit (lib) util;

  checkout = lib.checkout root;
  platforms = util.unique (builtins.concatMap builtins.attrNames (builtins.attrValues plans));

  # A directory that `update` stages for a trial build has no such file.
  inputsFile = generated + "/inputs.json";
  recorded = util.optionalAttrs (builtins.pathExists inputsFile) (
    builtins.fromJSON (builtins.readFile inputsFile)
  );

  # One overlay serves all plans, so it may name a package that only some of them have.
  allPackages = builtins.concatMap (
    directory: builtins.attrNames (import (directory + "/plan.nix")).packages
  ) (builtins.concatMap builtins.attrValues (builtins.attrValues plans));

  isCuda = name: builtins.match "(cuda|cudnn|cccl|libcu|libnv|libnpp|nccl).*" name != null;
  # This imports nixpkgs with no unfree package allowed but CUDA's.
  importNixpkgs =
    nixpkgs: system:
    import nixpkgs {
      inherit system;
      config.allowUnfreePredicate = package: isCuda (package.pname or package.name);
    };

  load =
    {
      pkgs ? null,
      nixpkgs ? null,
      system ? if arguments ? pkgs then pkgs.stdenv.hostPlatform.system else null,
      overlay ? final: prev: { },
      python ? null,
      cudaPackages ? null,
      allowStale ? false,
    }@arguments:
    let
      given = arguments.pkgs or (if nixpkgs == null then null else importNixpkgs nixpkgs system);
      # A project on the pinned system has no nixpkgs of its own.
      chosenPkgs = if given == null && util.isMac system then lib.pinnedNixpkgs.on system else given;
      here =
        if system == null then
          util.fail "`load` needs `system` or `pkgs`."
        else
          builtins.filter (name: plans.${name} ? ${system}) (builtins.attrNames plans);

      scopeOf =
        mayFetch: name:
        let
          directory = plans.${name}.${system};
          plan = import (directory + "/plan.nix");
          # The pinned system hands a derivation only `env`, and stdenv all other attributes.
          mkFixedStep =
            step: hash: attrs:
            context.system.mkStep step (attrs // (if plan.system == "pinned" then { env = hash; } else hash));
          sources = lib.sources {
            inherit root generated;
            inherit mayFetch mkFixedStep;
            inherit system;
            pkgs = chosenPkgs;
          };
          # Each part of the library takes from this what it names.
          context = {
            inherit name plan directory;
            inherit checkout sources mkFixedStep;
            inherit python cudaPackages;
            pkgs = chosenPkgs;
            inherit allowStale allPackages;
            overlay = watchOverlay overlay;
            overlayPosition = builtins.unsafeGetAttrPos "overlay" arguments;
            inputs = recorded.environments.${name}.inputs or { };
            isOnlyEnvironment = builtins.attrNames plans == [ name ];
            system = lib.${plan.system} context;
            assets = lib.assets context;
          };
        in
        lib.scope context;
      # `fromCache` has the same output, and is for a machine that reaches only a binary cache.
      outputsOf =
        part:
        builtins.mapAttrs (name: scope: scope.${part} // { fromCache = cached.${name}.${part}; }) scopes;
      scopes = util.genAttrs here (scopeOf true);
      cached = util.genAttrs here (scopeOf false);
    in
    {
      environments = outputsOf "environment";
      shells = outputsOf "shell";
      apps = builtins.mapAttrs (_: scope: scope.app) scopes;
      checks = builtins.mapAttrs (_: scope: scope.checks) scopes;
    };
in
{ inherit platforms load; } // lib.flakeOutputs { inherit platforms load; }
