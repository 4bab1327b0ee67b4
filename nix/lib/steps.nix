# Each group of steps gets a Python program that runs them. A derivation depends only on the groups
# that its program carries, and on `gen2nix-tools`, which has `bootstrap` and `install` compiled.
lib:
let
  carried = {
    bootstrap = [ "bootstrap" ];
    tools = [
      "bootstrap"
      "install"
    ];
    install = [ ];
    virtualenv = [ "virtualenv" ];
    root = [ "root" ];
    assets = [ "assets" ];
    source = [ "source" ];
    environment = [
      "virtualenv"
      "environment"
    ];
    shell = [
      "virtualenv"
      "shell"
    ];
    image = [
      "bootstrap"
      "image"
    ];
  };

  # A group is a package of gen2nix.builders, or one module there.
  modulesOf =
    group:
    let
      package = lib.files."builders/${group}" or null;
      module = name: [
        "${group}/${name}"
        package.${name}
      ];
    in
    if package == null then
      [
        [
          "${group}.py"
          lib.files.builders."${group}.py"
        ]
      ]
    else
      map module (builtins.attrNames package);
in
# The program writes its modules out first, since `toFile` cannot make a directory.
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
        file = pathlib.Path(sys.path[0], "builders", name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    from builders.bootstrap.job import main
    main(sys.argv[1:])
  ''
) carried
