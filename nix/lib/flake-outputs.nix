# Lays what `load` gives out as a flake's outputs: for one platform, for all, or for flake-parts.
lib:
{ load, platforms }:
let
  inherit (builtins) attrNames mapAttrs;
  inherit (lib) util;

  kinds = [
    "apps"
    "checks"
    "devShells"
    "packages"
  ];

  withDefault =
    set: util.optionalAttrs (set != { }) { default = builtins.head (builtins.attrValues set); } // set;

  app = environment: script: {
    type = "app";
    program = "${environment}/bin/${script}";
    meta.description = "Runs ${script}";
  };
  addApps = all: environment: util.genAttrs environment.scripts (app environment) // all;
  scriptsOf = environments: builtins.foldl' addApps { } (builtins.attrValues environments);

  # The checks of the environment that `nix build` takes need no prefix.
  flatten =
    checks:
    let
      first = if checks ? default then "default" else builtins.head (attrNames checks);
      named = environment: check: {
        name = util.optionalString (environment != first) "${environment}-" + check;
        value = checks.${environment}.${check};
      };
      checksIn = environment: map (named environment) (attrNames checks.${environment});
    in
    builtins.listToAttrs (builtins.concatMap checksIn (attrNames checks));

  # A platform without a plan has empty sets.
  outputsFor =
    arguments:
    let
      loaded = load arguments;
    in
    rec {
      packages = withDefault loaded.environments;
      devShells = withDefault loaded.shells;
      apps = withDefault loaded.apps // scriptsOf packages;
      checks = flatten loaded.checks;
    };

  flakeOutputs =
    arguments:
    let
      # So old a Nix checks the outputs of all platforms, and could not evaluate those for a Mac.
      canEvaluate = system: !util.isMac system || arguments ? nixpkgs || lib.pinnedNixpkgs.isUsable;
      outputs = util.genAttrs (builtins.filter canEvaluate platforms) (
        system: outputsFor (arguments // { inherit system; })
      );
    in
    util.genAttrs kinds (kind: mapAttrs (_: ofPlatform: ofPlatform.${kind}) outputs);

  perSystem =
    inputs:
    {
      config,
      lib,
      pkgs,
      system,
      ...
    }:
    let
      option =
        default: description:
        lib.mkOption {
          inherit default description;
          type = lib.types.raw;
        };
    in
    {
      options.gen2nix = {
        pkgs = option (if inputs ? nixpkgs then pkgs else null) "The packages of the nixpkgs provider.";
        overlay = option (_: _: { }) "An overlay over the Python packages.";
        python = option null "Another Python, for the nixpkgs provider.";
        cudaPackages = option null "Another CUDA, for the nixpkgs provider.";
        allowStale = option false "Whether to build a stale plan.";
        outputs = option (outputsFor (
          removeAttrs config.gen2nix [ "outputs" ] // { inherit system; }
        )) "The outputs, for the flake's own to build on.";
      };
      # An output that the flake defines itself wins.
      config = util.genAttrs kinds (kind: mapAttrs (_: lib.mkDefault) config.gen2nix.outputs.${kind});
    };
in
{
  inherit outputsFor flakeOutputs;
  flakeModule =
    { inputs, ... }:
    {
      perSystem = perSystem inputs;
    };
}
