# The `models` and `data` settings: a store path for each file, and what shows them to Python.
lib:
{
  plan,
  directory,
  sources,
  system,
  ...
}:
let
  inherit (builtins) attrValues mapAttrs;
  inherit (lib) util;

  stored = util.optionalAttrs (plan ? assets) (
    builtins.fromJSON (builtins.readFile (directory + "/assets.json"))
  );

  data = mapAttrs (_: pinned: sources.file pinned.file pinned.sha256) stored.data or { };
  modelOf = _name: pinned: {
    inherit (pinned) commit;
    # Code that names no revision asks for main, and is to get the pin too.
    refs = util.unique [
      "main"
      pinned.revision
    ];
    files = mapAttrs (_: file: {
      inherit (file) sha256 size;
      path = sources.file "model-file" file.sha256;
    }) pinned.files;
  };
  models = mapAttrs modelOf stored.models or { };

  # runtime/assets.py knows this cache by its name.
  cache = system.mkStep "assets.build_cache" {
    name = "gen2nix-models";
    inherit models;
  };
  hubVariables = util.optionalAttrs (models != { }) {
    HF_HUB_CACHE = "${cache}";
    HF_HUB_OFFLINE = "1";
  };

  startup = system.mkStep "assets.write_startup" {
    name = "gen2nix-assets";
    module = util.storeFile "runtime" "assets.py";
    settings = {
      inherit data hubVariables;
      inherit (plan.assets) otherCaches;
      models = mapAttrs (_: model: model.refs ++ [ model.commit ]) models;
    };
  };
in
{
  inherit hubVariables;
  dataVariables = mapAttrs (_: file: "${file}") data;
  dataFiles = attrValues data;
  modelFiles = mapAttrs (_: model: attrValues model.files) models;
  packages = util.optionals (plan ? assets) [ startup ];
}
