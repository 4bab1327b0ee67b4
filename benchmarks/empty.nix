# Derivations that do nothing, which show what Nix itself takes.
{
  count,
  shell,
  salt,
}:
let
  empty =
    name: inputs:
    derivation {
      inherit name inputs salt;
      passAsFile = [ "inputs" ];
      system = builtins.currentSystem;
      builder = builtins.storePath shell;
      args = [
        "-c"
        ": > $out"
      ];
    };
in
empty "all" (builtins.genList (number: empty "empty${toString number}" [ ]) count)
