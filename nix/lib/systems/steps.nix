# The build steps' source, in a folder that Python can import them from.
builtins.path {
  name = "gen2nix-steps";
  path = ../.;
  filter = path: _type: builtins.match ".*/steps(/[a-z_]+\\.py)?" path != null;
}
