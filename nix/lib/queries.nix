# What gen2nix itself asks of Nix. A function's argument travels as JSON, and so stays data.
lib:
let
  toPath = text: if text == null then null else /. + text;
  select = builtins.foldl' (set: name: set.${name});
  pkgsFor =
    { system, nixpkgs, ... }:
    if nixpkgs == null then
      lib.pinnedNixpkgs.on system
    else
      import (toPath nixpkgs) {
        inherit system;
        config = { };
      };
  pythonOf = pkgs: python: lib.util.lookUp pkgs [ (lib.util.pythonAttribute python) ];
  load =
    generated:
    { system, nixpkgs, ... }:
    generated.load {
      inherit system;
      nixpkgs = toPath nixpkgs;
    };
in
{
  # This gives an attribute of what a generated directory yields, without a flake's overrides.
  attribute = request: select (load (import (toPath request.directory)) request) request.attribute;

  # This gives a layer of the pinned system, before there is a plan.
  layer =
    request:
    let
      pinned = lib.pinnedLayers {
        inherit (request) plan pins;
        sources = lib.sources {
          root = ./.;
          generated = ./.;
        };
        driverFinder = null;
      };
    in
    pinned.layers.${request.name};

  # This gives the name of each input of a flake, with its URL if it has one.
  inputsOf =
    file:
    let
      flake = import (toPath file);
      implied = removeAttrs (builtins.functionArgs (flake.outputs or (_: { }))) [ "self" ];
    in
    builtins.mapAttrs (_: input: toString (input.url or input.repo or "")) (
      implied // flake.inputs or { }
    );

  # This takes the place of `generated`, and logs the packages that an overlay sets once it applies.
  reportingOverlay =
    arguments:
    let
      watchOverlay =
        overlay: final: prev:
        let
          changed = overlay final prev;
        in
        builtins.trace "gen2nix-overlay: ${builtins.toJSON (builtins.attrNames changed)}" changed;
    in
    lib.generated (arguments // { inherit watchOverlay; });

  # Only this one input is fetched, and the flake itself need not be in git yet.
  lockedNixpkgs =
    lock:
    let
      inputOf = node: name: follow lock.nodes.${node}.inputs.${name};
      follow = input: if builtins.isString input then input else builtins.foldl' inputOf lock.root input;
    in
    (builtins.fetchTree lock.nodes.${inputOf lock.root "nixpkgs"}.locked).outPath;

  pythonsOfNixpkgs =
    request:
    let
      pkgs = pkgsFor request;
    in
    builtins.filter (python: pythonOf pkgs python != null) request.pythons;

  pythonOfNixpkgs =
    request:
    let
      found = pythonOf (pkgsFor request) request.python;
    in
    if found == null then
      lib.util.fail "nixpkgs has no Python ${request.python}. Change the `python` setting, or run `uv python install`."
    else
      found;

  # This gives one prefix of packages, with their headers and all that those include.
  joinedFromNixpkgs =
    request:
    let
      pkgs = pkgsFor request;
      found = builtins.filter lib.util.isBuildable (map (lib.util.lookUp pkgs) request.attributes);
    in
    pkgs.buildEnv {
      name = "gen2nix-host-tools";
      paths = pkgs.lib.closePropagation found;
      extraOutputsToInstall = [
        "dev"
        "lib"
        "out"
      ];
      ignoreCollisions = true;
    };
}
