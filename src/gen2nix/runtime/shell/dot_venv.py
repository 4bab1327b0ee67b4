"""Writes `.venv`, a small venv whose Python runs the dev environment.

`.venv` does not lead into the store itself. There plain uv would fail, or as root would change and
delete store paths; and no store path knows where the checkout is, which editors must be told.
Files are replaced one by one, so that whatever else lies in the directory stays.
"""

import os
import shlex
import shutil
import sys
import tempfile
import venv
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path

from . import read, say, settings

_SITE = f"lib/python{sys.version_info[0]}.{sys.version_info[1]}{sys.abiflags}/site-packages"
_LONGEST_SHEBANG = 127
_LISTING = "files-of-gen2nix"

_ADOPT = """\
import os, site, sys

os.environ["GEN2NIX_PROJECT_ROOT"] = {root!a}
# uv asks an isolated Python where to install, and the answer must not be the store.
if not sys.flags.isolated:
    sys.prefix = sys.exec_prefix = {environment!a}
    site.PREFIXES[:] = [sys.prefix]
site.addsitedir({site!a})
"""


def write(root: str, *, exact: bool) -> None:
    """With `exact`, it also removes the packages that another tool has added, as uv does."""
    target = Path(root, ".venv")
    _uninstall(target, exact)
    before = os.fsdecode(read(f"{target}/{_LISTING}")).split("\0")
    with tempfile.TemporaryDirectory(prefix=".new-", dir=target) as scratch:
        _create(root, Path(scratch))
        paths = [it for it in Path(scratch).rglob("*") if it.is_symlink() or it.is_file()]
        names = [os.path.relpath(path, scratch) for path in paths]
        Path(scratch, _LISTING).write_bytes(os.fsencode("\0".join(names)))
        for name in set(filter(None, before)) - set(names):
            _remove(target / name, target)
        for name in (_LISTING, *names):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(Path(scratch, name), target / name)


def _uninstall(target: Path, exact: bool) -> None:
    """A package that the environment has too must go in any case, since it would hide that one."""
    ours = Path(settings["environment"], _SITE).glob("*.dist-info")
    provided = {_name_of(info) for info in ours}
    for info in sorted(target.glob("lib/*/site-packages/*.dist-info")):
        is_hiding, is_of_this_python = _name_of(info) in provided, info.parent == target / _SITE
        if not exact and not is_hiding and is_of_this_python:
            continue
        package = Distribution.at(info)
        if not is_hiding:
            say(f"removed {package.metadata['Name']}=={package.version} from .venv")
        for file in package.files or ():
            _remove(Path(os.path.normpath(info.parent / file)), target)
        shutil.rmtree(info, ignore_errors=True)


def _name_of(info: Path) -> str:
    return info.name.partition("-")[0].lower().replace(".", "_")


def _remove(file: Path, target: Path) -> None:
    """Also removes the directories that this leaves empty, which would import as packages."""
    if not file.is_relative_to(target):
        return
    file.unlink(missing_ok=True)
    shutil.rmtree(file.with_name("__pycache__"), ignore_errors=True)
    with suppress(OSError):
        os.removedirs(file.parent)


def _create(root: str, directory: Path) -> None:
    environment, place = Path(settings["environment"]), os.path.join(root, ".venv")
    (directory / _SITE).mkdir(parents=True)
    (directory / "bin").mkdir()
    # Not copyfile, whose error on a full disk names the file that it reads.
    (directory / "pyvenv.cfg").write_bytes((environment / "pyvenv.cfg").read_bytes())
    if ":" not in root:  # No PATH can hold that.
        _add_activation(directory, place, os.path.basename(root))
    _add_programs(environment / "bin", directory / "bin", f"{place}/bin/python")

    # Type checkers read the plain lines of a .pth file, and run none.
    members = [os.path.normpath(os.path.join(root, it)) for it in settings["editableDirectories"]]
    lines = [str(environment / _SITE), *filter(str.isprintable, members), "import _gen2nix_venv"]
    (directory / _SITE / "gen2nix.pth").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    text = _ADOPT.format(root=root, environment=str(environment), site=lines[0])
    (directory / _SITE / "_gen2nix_venv.py").write_text(text)


def _add_programs(source: Path, target: Path, python: str) -> None:
    """A script must start the venv's Python, since only that one knows the checkout."""
    theirs, ours = b"#!" + bytes(source / "python"), b"#!" + os.fsencode(python)
    for program in filter(Path.is_file, source.iterdir()):
        (target / program.name).unlink(missing_ok=True)
        with program.open("rb") as stream:
            first = stream.readline(512)
            body = stream.read() if first.split()[:1] == [theirs] else None
        if body is None:
            (target / program.name).symlink_to(program)
            continue
        if len(ours) <= _LONGEST_SHEBANG and len(ours.split()) == 1:
            text = ours + first.removeprefix(theirs) + body
        else:
            text = os.fsencode(f'#!/bin/sh\nexec {shlex.join([python, str(program)])} "$@"\n')
        (target / program.name).write_bytes(text)
        (target / program.name).chmod(0o755)


def _add_activation(directory: Path, place: str, prompt: str) -> None:
    """Adds the standard `activate` scripts, which editors run in their terminals."""
    builder = venv.EnvBuilder(prompt=prompt)
    context = builder.ensure_directories(directory)
    context.env_dir, context.env_exe = place, f"{place}/bin/python"
    builder.setup_scripts(context)
