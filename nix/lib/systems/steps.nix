# A Python program that runs the build steps from their source, before any derivation has
# installed them. It writes them out first, since Nix cannot rename the files of a folder.
let
  inherit (import ../util.nix) readProgram;

  moduleOf = file: builtins.match "([a-z_]+\\.py)(\\.src)?" file;
  names = map (file: builtins.head (moduleOf file)) (
    builtins.filter (file: moduleOf file != null) (builtins.attrNames (builtins.readDir ../steps))
  );
  modules = map (name: {
    inherit name;
    text = readProgram ../steps name;
  }) names;
  bundle = builtins.toFile "gen2nix-steps.json" (builtins.toJSON modules);
in
builtins.toFile "gen2nix-steps.py" ''
  import json, os, pathlib, runpy, sys
  steps = pathlib.Path("bootstrap/steps").absolute()
  steps.mkdir(parents=True)
  for module in json.loads(pathlib.Path("${bundle}").read_bytes()):
      (steps / module["name"]).write_bytes(module["text"].encode())
  sys.path[0] = str(steps.parent)
  os.environ["PYTHONPATH"] = str(steps.parent)
  runpy.run_module("steps", run_name="__main__")
''
