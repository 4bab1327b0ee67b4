"""Builds a dev shell's profile: all its programs in one folder, so that a link can swap them."""

import json
import os
import py_compile
import shutil
from pathlib import Path
from typing import Any

from ..bootstrap.job import Job
from ..virtualenv.assemble import link_programs
from .command import write_script

_PACKAGE = "gen2nix_shell"
_PROGRAMS = {
    "bin/gen2nix": "launcher",
    "bin/uv": "uv",
    "bin/uvx": "uvx",
    "libexec/enter": "enter",
    "libexec/link": "links",
}
# A Python that starts through the link takes the store's paths. They change with the packages,
# which is how the caches of compilers notice a change.
_ADOPT = (
    "import site, sys; sys.prefix = sys.exec_prefix = {0!r}; site.PREFIXES[:] = [sys.prefix]; "
    "sys.executable = sys.prefix + '/bin/' + sys.executable.rpartition('/')[2]; sys.path.pop()\n"
)


class Profile(Job):
    python: str
    environment: Path
    editables: list[Path]
    programs: list[dict[str, Any]]
    modules: dict[str, str]
    settings: dict[str, Any]
    variables: dict[str, str]  # A running shell cannot follow a change of these.


def build(job: Profile) -> None:
    job.site.mkdir(parents=True)
    (job.site / "gen2nix.pth").write_text(_ADOPT.format(str(job.environment)))
    shutil.copyfile(job.environment / "pyvenv.cfg", job.out / "pyvenv.cfg")
    (job.out / "environment").symlink_to(job.environment)
    (job.out / "variables.json").write_text(json.dumps(job.variables))
    _write_programs(job)
    link_programs([{"package": job.environment, "names": []}, *job.programs], job.out / "bin")


def _write_programs(job: Profile) -> None:
    package = job.out / "libexec" / _PACKAGE
    package.mkdir(parents=True)
    for name, source in job.modules.items():
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(shutil.copyfile(source, package / name)), invalidation_mode=mode)

    listings = (it / "nix-support/editable-folders.json" for it in job.editables)
    folders = [folder for it in listings for folder in json.loads(it.read_bytes())]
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
        "editableFolders": list(dict.fromkeys(folders)),
    }
    for path, module in _PROGRAMS.items():
        code = f"import sys\nsys.path.append({str(package.parent)!r})\nimport {_PACKAGE}\n"
        code += f"{_PACKAGE}.start({module!r}, {settings!a})\n"
        write_script(job.out / path, f"{job.python} -ISB", code)
