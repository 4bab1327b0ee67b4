"""Writes a flake that stands in for nixpkgs, of which `nix develop` wants only `bashInteractive`.

Without an input of that name, Nix downloads all of nixpkgs, or prints an error if it cannot. Users'
flakes name this one by its store path, so not a byte of it may ever change.
"""

from pathlib import Path

from ..bootstrap.job import Job

SHA256 = "a1e2976e0877cf821aff5cef0f5e66a5f02fd5e41f2e0eb89c172215abd6e4bd"

_FLAKE = """\
{
  description = "Gives `nix develop` the host's bash, in place of nixpkgs'";

  outputs =
    { self }:
    let
      on = system: {
        bashInteractive = derivation {
          name = "host-bash";
          inherit system;
          builder = "builtin:buildenv";
          manifest = "/dev/null";
          derivations = [ true 0 1 "${self}/bash" ];
          preferLocalBuild = true;
          allowSubstitutes = false;
        };
      };
    in
    {
      legacyPackages.x86_64-linux = on "x86_64-linux";
      legacyPackages.aarch64-linux = on "aarch64-linux";
    };
}
"""
_DEFAULT = """\
throw "gen2nix: the input nixpkgs is only a stand-in. Give it the real address in flake.nix."
"""
_BASH = """\
#!/bin/sh
# Nix may have put this script itself on the PATH.
set -f
IFS=:
folders=$PATH:/run/current-system/sw/bin:/usr/bin:/bin
for folder in $folders; do
  if [ -x "$folder/bash" ] && ! [ "$folder/bash" -ef "$0" ]; then exec "$folder/bash" "$@"; fi
done
echo "gen2nix: a dev shell needs bash on the PATH." >&2
exit 127
"""


def build(job: Job) -> None:
    write(job.out)


def write(folder: Path) -> None:
    files = {"flake.nix": _FLAKE, "default.nix": _DEFAULT, "bash/bin/bash": _BASH}
    (folder / "bash/bin").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "bash/bin/bash").chmod(0o755)
