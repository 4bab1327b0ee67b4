# The interface of a generated folder. docs/nix.md describes it.
{
  root,
  generated,
  plans, # environment -> platform -> the folder with its plan
}:
let
  inherit (import ./util.nix)
    fail
    genAttrs
    optionalAttrs
    unique
    ;

  sources = import ./sources.nix { inherit root generated; };
  checkout = import ./checkout.nix root;
  platforms = unique (builtins.concatMap builtins.attrNames (builtins.attrValues plans));

  # nixpkgs with no unfree package allowed but CUDA's.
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
          fail "`load` needs `system` or `pkgs`."
        else
          builtins.filter (name: plans.${name} ? ${system}) (builtins.attrNames plans);

      scopes = genAttrs here (
        name:
        let
          folder = plans.${name}.${system};
          plan = import (folder + "/plan.nix");
          base =
            if plan.system == "nixpkgs" && pkgs == null then
              fail "${name} is on the nixpkgs system: pass `pkgs` or `nixpkgs`."
            else if plan.system == "nixpkgs" then
              import ./systems/nixpkgs.nix {
                inherit
                  plan
                  sources
                  pkgs
                  python
                  cudaPackages
                  ;
              }
            else if python != null || cudaPackages != null then
              fail "${name} is on the pinned system, which takes no `python` or `cudaPackages`."
            else
              import ./systems/pinned.nix {
                inherit plan sources;
                pins = builtins.fromJSON (builtins.readFile (folder + "/pins.json"));
              };
        in
        import ./scope.nix {
          inherit
            name
            plan
            folder
            checkout
            sources
            overlay
            allowStale
            ;
          system = base;
        }
      );
    in
    {
      environments = builtins.mapAttrs (_: scope: scope.environment) scopes;
      shells = builtins.mapAttrs (_: scope: scope.shell) scopes;
    };

  flakeOutputs =
    arguments:
    let
      loaded = genAttrs platforms (system: load (arguments // { inherit system; }));
      withDefault =
        set: optionalAttrs (set != { }) { default = builtins.head (builtins.attrValues set); } // set;
      apps =
        environment:
        genAttrs environment.scripts (script: {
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
