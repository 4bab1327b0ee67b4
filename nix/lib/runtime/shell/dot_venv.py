"""Writes the small venv that `.venv` leads to, whose Python runs the dev environment.

`.venv` does not lead into the store itself. There plain uv would fail, or as root would change and
delete store paths; and no store path knows where the checkout is, which editors must be told.
"""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

from . import settings

_SITE = f"lib/python{sys.version_info[0]}.{sys.version_info[1]}{sys.abiflags}/site-packages"
_LONGEST_SHEBANG = 127

_ADOPT = """\
import os, site, sys

os.environ["GEN2NIX_PROJECT_ROOT"] = {root!a}
# uv asks an isolated Python where to install, and the answer must not be the store.
if not sys.flags.isolated:
    sys.prefix = sys.exec_prefix = {environment!a}
    site.PREFIXES[:] = [sys.prefix]
site.addsitedir({site!a})
"""


def write(root: str, folder: str, files: dict[str, bytes]) -> None:
    """Replaces the folder with a venv that has these files too."""
    target, new, old = (Path(folder + ending) for ending in ("", ".new", ".old"))
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # An editor and a terminal may enter the shell at once.
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        _create(root, new)
        for name, data in files.items():
            (new / name).write_bytes(data)
        with suppress(FileNotFoundError):
            target.rename(old)
        new.rename(target)
        shutil.rmtree(old, ignore_errors=True)


def _create(root: str, folder: Path) -> None:
    environment, link = Path(settings["environment"]), os.path.join(root, ".venv")
    (folder / _SITE).mkdir(parents=True)
    (folder / "bin").mkdir()
    shutil.copyfile(environment / "pyvenv.cfg", folder / "pyvenv.cfg")
    if ":" not in root:  # No PATH can hold that.
        _add_activation(folder, link, os.path.basename(root))
    _add_programs(environment / "bin", folder / "bin", f"{link}/bin/python")

    # Type checkers read the plain lines of a .pth file, and run none.
    members = [os.path.normpath(os.path.join(root, it)) for it in settings["editableFolders"]]
    lines = [str(environment / _SITE), *filter(str.isprintable, members), "import _gen2nix_venv"]
    (folder / _SITE / "gen2nix.pth").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    text = _ADOPT.format(root=root, environment=str(environment), site=lines[0])
    (folder / _SITE / "_gen2nix_venv.py").write_text(text)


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


def _add_activation(folder: Path, link: str, prompt: str) -> None:
    """Adds the standard `activate` scripts, which editors run in their terminals."""
    builder = venv.EnvBuilder(prompt=prompt)
    context = builder.ensure_directories(folder)
    context.env_dir, context.env_exe = link, f"{link}/bin/python"
    builder.setup_scripts(context)


def link(root: str, target: str) -> None:
    """Makes `.venv`, and hides it from git, for which the usual `.venv/` matches no link."""
    try:
        os.symlink(target, os.path.join(root, ".venv"))
    except FileExistsError:
        return

    def git(*arguments: str) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True)

    if shutil.which("git") and git("check-ignore", "--quiet", ".venv").returncode == 1:
        answer = git("rev-parse", "--git-path", "info/exclude").stdout
        exclude = Path(root, os.fsdecode(answer.removesuffix(b"\n")))
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as stream:
            stream.write("\n.venv\n")
