# The interface of a generated directory. docs/nix.md describes it.
lib:
{
  root,
  generated,
  plans, # This maps an environment and a platform to the directory with their plan.
}:
let
  inherit (lib) util;

  checkout = lib.checkout root;
  platforms = util.unique (builtins.concatMap builtins.attrNames (builtins.attrValues plans));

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
      pkgs ? if nixpkgs == null then null else importNixpkgs nixpkgs system,
      nixpkgs ? null,
      system ? if arguments ? pkgs then pkgs.stdenv.hostPlatform.system else null,
      overlay ? final: prev: { },
      python ? null,
      cudaPackages ? null,
      allowStale ? false,
    }@arguments:
    let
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
          };
          # Each part of the library takes from this what it names.
          context = {
            inherit name plan directory;
            inherit checkout sources mkFixedStep;
            inherit pkgs python cudaPackages;
            inherit overlay allowStale allPackages;
            system = lib.${plan.system} context;
          };
        in
        lib.scope context;
      # `fromCache` has the same output, and is for a machine that reaches only a binary cache.
      outputsOf =
        part: builtins.mapAttrs (name: it: it.${part} // { fromCache = cached.${name}.${part}; }) scopes;
      scopes = util.genAttrs here (scopeOf true);
      cached = util.genAttrs here (scopeOf false);
    in
    {
      environments = outputsOf "environment";
      shells = outputsOf "shell";
      apps = builtins.mapAttrs (_: it: it.app) scopes;
      checks = builtins.mapAttrs (_: it: it.checks) scopes;
    };

  flakeOutputs =
    arguments:
    let
      loaded = util.genAttrs platforms (system: load (arguments // { inherit system; }));
      withDefault =
        set: util.optionalAttrs (set != { }) { default = builtins.head (builtins.attrValues set); } // set;
      app = environment: script: {
        type = "app";
        program = "${environment}/bin/${script}";
      };
      addApps = all: environment: util.genAttrs environment.scripts (app environment) // all;
      scriptsOf = it: builtins.foldl' addApps { } (builtins.attrValues (withDefault it.environments));
      # The checks of the environment that `nix build` takes need no prefix.
      checksOf =
        it:
        let
          first = if it.checks ? default then "default" else builtins.head (builtins.attrNames it.checks);
          named = environment: check: {
            name = util.optionalString (environment != first) "${environment}-" + check;
            value = it.checks.${environment}.${check};
          };
          of = environment: map (named environment) (builtins.attrNames it.checks.${environment});
        in
        builtins.listToAttrs (builtins.concatMap of (builtins.attrNames it.checks));
    in
    {
      packages = builtins.mapAttrs (_: it: withDefault it.environments) loaded;
      devShells = builtins.mapAttrs (_: it: withDefault it.shells) loaded;
      apps = builtins.mapAttrs (_: it: withDefault it.apps // scriptsOf it) loaded;
      checks = builtins.mapAttrs (_: checksOf) loaded;
    };
in
{
  inherit platforms load flakeOutputs;
}
