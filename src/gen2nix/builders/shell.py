"""Builds what a dev shell has besides its environment."""

import json
import os
import py_compile
import shutil
from pathlib import Path
from typing import Any

from .bootstrap import names
from .bootstrap.job import Job
from .environment import write_script
from .virtualenv import link_programs

_PACKAGE = "gen2nix_shell"
_PROGRAMS = {
    "bin/gen2nix": "launcher.main",
    "bin/uv": "uv.main",
    "bin/uvx": "uv.uvx_main",
    "libexec/enter": "enter.main",
    "libexec/link": "links.main",
}
# A Python that starts through the link takes the store's paths. They change with the packages,
# which is how the caches of compilers notice a change.
_ADOPT = (
    "import site, sys; sys.prefix = sys.exec_prefix = {0!r}; site.PREFIXES[:] = [sys.prefix]; "
    "sys.executable = sys.prefix + '/bin/' + sys.executable.rpartition('/')[2]; sys.path.pop()\n"
)

BASH_FLAKE_SHA256 = "a1e2976e0877cf821aff5cef0f5e66a5f02fd5e41f2e0eb89c172215abd6e4bd"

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


class ProfileJob(Job):
    python: str
    environment: Path
    editables: list[Path]
    programs: list[dict[str, Any]]
    modules: dict[str, str]
    settings: dict[str, Any]
    variables: dict[str, str]  # A running shell cannot follow a change of these.


def build_profile(job: ProfileJob) -> None:
    job.site.mkdir(parents=True)
    (job.site / "gen2nix.pth").write_text(_ADOPT.format(str(job.environment)))
    shutil.copyfile(job.environment / "pyvenv.cfg", job.out / "pyvenv.cfg")
    (job.out / "environment").symlink_to(job.environment)
    (job.out / "variables.json").write_text(json.dumps(job.variables))
    _write_programs(job)
    link_programs([{"package": job.environment, "names": []}, *job.programs], job.out / "bin")


def _write_programs(job: ProfileJob) -> None:
    package = job.out / "libexec" / _PACKAGE
    package.mkdir(parents=True)
    for name, source in job.modules.items():
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(shutil.copyfile(source, package / name)), invalidation_mode=mode)

    listings = (it / "nix-support/editable-directories.json" for it in job.editables)
    directories = [directory for it in listings for directory in json.loads(it.read_bytes())]
    generated = {}
    for editable in job.editables:
        for listing in editable.glob("nix-support/generated-data.json"):
            generated.update(json.loads(listing.read_bytes()))
    (job.out / "generated-data.json").write_text(json.dumps(generated))  # The checks read this.
    settings = job.settings | {
        "generatedData": generated,
        "profile": str(job.out),
        "store": os.path.dirname(job.out),
        "environment": str(job.environment),
        "hasEditables": bool(job.editables),
        "editableDirectories": list(dict.fromkeys(directories)),
    }
    for path, module in _PROGRAMS.items():
        code = f"import sys\nsys.path.append({str(package.parent)!r})\nimport {_PACKAGE}\n"
        code += f"{_PACKAGE}.start({module!r}, {settings!a})\n"
        write_script(job.out / path, f"{job.python} -ISB", code)


# Writes a dev shell's stand-ins for the compilers, which build the real ones at first use.
#
# They are 130 MB to fetch and 520 MB in the store, and most projects compile nothing.


class CompilerWrappersJob(Job):
    python: str
    platform: str
    program: Path
    derivation: str
    compilers: str


def build_compiler_wrappers(job: CompilerWrappersJob) -> None:
    triple = job.platform.replace("-linux", "-conda-linux-gnu-")
    for name in (*names.COMPILER_TOOLS, *(triple + it for it in names.COMPILER_TOOLS)):
        call = f"main({job.derivation!a}, {job.compilers!a}, {name!a})\n"
        write_script(job.out / "bin" / name, f"{job.python} -IS", job.program.read_text() + call)


# Writes a flake that stands in for nixpkgs, of which `nix develop` wants only `bashInteractive`.
#
# Without an input of that name, Nix downloads all of nixpkgs, or prints an error if it cannot. Users'
# flakes name this one by its store path, so not a byte of it may ever change.


def build_bash_flake(job: Job) -> None:
    write_bash_flake(job.out)


def write_bash_flake(directory: Path) -> None:
    files = {"flake.nix": _FLAKE, "default.nix": _DEFAULT, "bash/bin/bash": _BASH}
    (directory / "bash/bin").mkdir(parents=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    (directory / "bash/bin/bash").chmod(0o755)
