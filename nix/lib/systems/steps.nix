# Each group of steps gets a Python program that runs them. A derivation depends only on the groups
# that its program carries, and on `gen2nix-tools`, which has `bootstrap` and `install` compiled.
let
  inherit (import ../util.nix) hasPrefix modulesIn readProgram;

  carried = {
    bootstrap = [ "bootstrap" ];
    tools = [
      "bootstrap"
      "install"
    ];
    install = [ ];
    virtualenv = [ "virtualenv" ];
    source = [ "source" ];
    environment = [
      "virtualenv"
      "environment"
    ];
    image = [
      "bootstrap"
      "image"
    ];
  };

  modulesOf =
    group:
    let
      folder = ../steps + "/${group}";
      names = builtins.filter (name: !hasPrefix "_" name) (modulesIn folder);
    in
    map (name: [
      "${group}/${name}"
      (readProgram folder name)
    ]) names;
in
# The program writes its modules out first, since Nix cannot rename the files of a folder.
builtins.mapAttrs (
  name: groups:
  let
    modules = builtins.toJSON (builtins.concatMap modulesOf groups);
    bundle = builtins.toFile "gen2nix-${name}.json" modules;
  in
  builtins.toFile "gen2nix-${name}.py" ''
    import gc
    gc.disable()
    import json, os, pathlib, sys
    sys.path[0] = os.environ["NIX_BUILD_TOP"] + "/.steps"
    for name, text in json.loads(pathlib.Path("${bundle}").read_bytes()):
        file = pathlib.Path(sys.path[0], "steps", name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    from steps.bootstrap.job import main
    main(sys.argv[1:])
  ''
) carried
