# The interface of a generated folder. docs/nix.md describes it.
{
  root,
  generated,
  plans, # This maps an environment and a platform to the folder with their plan.
}:
let
  util = import ./util.nix;

  sources = import ./sources.nix { inherit root generated; };
  checkout = import ./checkout.nix root;
  platforms = util.unique (builtins.concatMap builtins.attrNames (builtins.attrValues plans));

  # This imports nixpkgs with no unfree package allowed but CUDA's.
  importNixpkgs =
    nixpkgs: system:
    import nixpkgs {
      inherit system;
      config.allowUnfreePredicate =
        package:
        builtins.match "(cuda|cudnn|cccl|libcu|libnv|libnpp|nccl).*" (package.pname or package.name)
        != null;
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

      scopes = util.genAttrs here (
        name:
        let
          folder = plans.${name}.${system};
          plan = import (folder + "/plan.nix");
          # Each part of the library takes from this what it names.
          context = {
            inherit
              name
              plan
              folder
              checkout
              sources
              pkgs
              python
              cudaPackages
              ;
          };
        in
        import ./scope.nix (
          context
          // {
            inherit overlay allowStale;
            system = import (./systems + "/${plan.system}.nix") context;
          }
        )
      );
    in
    {
      environments = builtins.mapAttrs (_: scope: scope.environment) scopes;
      shells = builtins.mapAttrs (_: scope: scope.shell) scopes;
    };

  flakeOutputs =
    arguments:
    let
      loaded = util.genAttrs platforms (system: load (arguments // { inherit system; }));
      withDefault =
        set: util.optionalAttrs (set != { }) { default = builtins.head (builtins.attrValues set); } // set;
      apps =
        environment:
        util.genAttrs environment.scripts (script: {
          type = "app";
          program = "${environment}/bin/${script}";
        });
    in
    {
      packages = builtins.mapAttrs (_: it: withDefault it.environments) loaded;
      devShells = builtins.mapAttrs (_: it: withDefault it.shells) loaded;
      apps = builtins.mapAttrs (
        _: it:
        builtins.foldl' (all: environment: apps environment // all) { } (
          builtins.attrValues (withDefault it.environments)
        )
      ) loaded;
    };
in
{
  inherit platforms load flakeOutputs;
}
