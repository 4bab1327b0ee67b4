"""Builds what a dev shell has besides its environment."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from .bootstrap import files, names
from .bootstrap.job import Job
from .virtualenv import link_programs

_PACKAGE = "gen2nix_shell"
_ENTRY_POINTS = {
    "bin/gen2nix": "uv_project.gen2nix_main",
    "bin/uv": "uv.main",
    "bin/uvx": "uv.uvx_main",
    "libexec/enter": "enter.main",
    "libexec/link": "links.main",
}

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
"""
# A Mac's own bash is too old for the script that `nix develop` gives it.
_FOR_A_MAC = """\
      legacyPackages.aarch64-darwin = import (builtins.fetchTarball {{
        url = "{url}";
        sha256 = "{sha256}";
      }}) {{ system = "aarch64-darwin"; config = {{ }}; overlays = [ ]; }};
"""
_END_OF_FLAKE = "    };\n}\n"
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


class ProfileJob(Job):
    python: str
    environment: Path
    editables: list[Path]
    programs: list[dict[str, Any]]
    modules: dict[str, str]  # The keys are paths in gen2nix.runtime.
    settings: dict[str, Any]
    variables: dict[str, str]  # A running shell cannot follow a change of these.


class BashFlakeJob(Job):
    nixpkgs: dict[str, str]  # The tarball has this `url` and this `sha256`.


class CompilerWrappersJob(Job):
    python: str
    platform: str
    program: Path
    derivation: str
    compilers: str


def build_profile(job: ProfileJob) -> None:
    """Puts all that a shell has into one store path, so that moving a link can swap it."""
    (job.out / "programs/bin").mkdir(parents=True)
    link_programs(job.programs, job.out / "programs/bin")
    (job.out / "environment").symlink_to(job.environment)
    (job.out / "variables.json").write_text(json.dumps(job.variables))
    _copy_modules(job, job.out / "libexec")

    directories = []
    generated_data = {}
    for editable in job.editables:
        directories += json.loads((editable / "nix-support/editable-directories.json").read_bytes())
        for listing in editable.glob("nix-support/generated-data.json"):
            generated_data.update(json.loads(listing.read_bytes()))
    # The checks read this file.
    (job.out / "generated-data.json").write_text(json.dumps(generated_data))
    settings = job.settings | {
        "generatedData": generated_data,
        "profile": str(job.out),
        "store": os.path.dirname(job.out),
        "environment": str(job.environment),
        "hasEditables": bool(job.editables),
        "editableDirectories": list(dict.fromkeys(directories)),
    }
    for path, entry_point in _ENTRY_POINTS.items():
        code = (
            f"import sys\nsys.path.append({str(job.out / 'libexec')!r})\n"
            f"from {_PACKAGE} import shell\nshell.start({entry_point!r}, {settings!a})\n"
        )
        files.write_script(job.out / path, f"{job.python} -ISB", code)


def _copy_modules(job: ProfileJob, libexec: Path) -> None:
    (libexec / _PACKAGE / "shell").mkdir(parents=True)
    for name, source in job.modules.items():
        shutil.copyfile(source, libexec / _PACKAGE / name)
    if sys.version_info < (3, 11):  # The shell reads TOML, which this Python cannot.
        import tomli

        (libexec / "tomli").mkdir()
        for module in Path(tomli.__file__).parent.glob("*.py"):
            shutil.copyfile(module, libexec / "tomli" / module.name)
    for module in libexec.rglob("*.py"):
        files.compile_module(module)


def build_compiler_wrappers(job: CompilerWrappersJob) -> None:
    """Writes wrappers that build the real compilers at their first use.

    Those are 130 MB to fetch and 520 MB in the store, and most projects compile nothing.
    """
    triple = job.platform.replace("-linux", "-conda-linux-gnu-")
    for name in (*names.COMPILER_TOOLS, *(triple + tool for tool in names.COMPILER_TOOLS)):
        call = f"main({job.derivation!a}, {job.compilers!a}, {name!a})\n"
        files.write_script(
            job.out / "bin" / name, f"{job.python} -IS", job.program.read_text() + call
        )


def build_bash_flake(job: BashFlakeJob) -> None:
    write_bash_flake(job.out, _FOR_A_MAC.format(**job.nixpkgs))


def write_bash_flake(directory: Path, more_outputs: str = "") -> None:
    """Writes a stub of nixpkgs, of which `nix develop` wants only `bashInteractive`.

    Without an input of that name, Nix downloads all of nixpkgs, or prints an error if it cannot.
    Format 2's flakes name the one with no more outputs by its store path, so that must not change.
    """
    flake = _FLAKE + more_outputs + _END_OF_FLAKE
    files = {"flake.nix": flake, "default.nix": _DEFAULT, "bash/bin/bash": _BASH}
    (directory / "bash/bin").mkdir(parents=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    (directory / "bash/bin/bash").chmod(0o755)
