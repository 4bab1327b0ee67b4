"""Writes what a checkout needs to run the dev environment: a venv, and editables' data files.

The venv is a small one at a stable path, whose packages are those of the store.
Its site-packages does not lead into the store itself. There plain uv would fail, or as root would
change and delete store paths; and no store path knows where the checkout is, which editors must.
Files are replaced one by one, so that whatever else lies in the directory stays.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path

from . import KEPT, read, say, settings

_SITE = f"lib/python{sys.version_info[0]}.{sys.version_info[1]}{sys.abiflags}/site-packages"
_LONGEST_SHEBANG = 127
_LISTING = "files-of-gen2nix"
_ACTIVATION = re.compile(r"[Aa]ctivate(\.\w+)?")  # The venv has its own of these scripts.
_NOT_DATA = ("bin", "nix-support", "pyvenv.cfg", ".lock", os.path.dirname(_SITE))

# Packages are imported by their store paths. All files there have one date, so only a new path
# tells the caches of run-time compilers that a header has changed.
_STARTUP = """\
import os, site, sys

os.environ["GEN2NIX_PROJECT_ROOT"] = {root!a}


class Packages:
    '''Lets a running Python follow the link that `gen2nix sync` moves. It finds nothing itself.'''

    profile = {profile!a}
    directory = {packages!a}

    @classmethod
    def follow(cls):
        try:
            profile = os.readlink({link!a})
        except OSError:
            return
        if profile == cls.profile:
            return
        cls.profile = profile
        directory = os.path.realpath(os.path.join(profile, "environment", {site!a}))
        if cls.directory in sys.path and os.path.isdir(directory):
            sys.path[sys.path.index(cls.directory)] = cls.directory = directory
            site.addsitedir(directory)

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path is None:
            cls.follow()

    @classmethod
    def find_distributions(cls, context=None):
        cls.follow()
        return ()


def getsitepackages(*arguments, original=site.getsitepackages, **options):
    # Some packages look here for the libraries and headers of others.
    ours = [] if arguments or options else [Packages.directory]
    return original(*arguments, **options) + ours


site.getsitepackages = getsitepackages
site.addsitedir(Packages.directory)
sys.meta_path.insert(0, Packages)
"""


def write(root: str, target: Path, link: str, *, exact: bool) -> None:
    """With `exact`, this also removes the packages that another tool has added, as uv does."""
    _uninstall(target, exact)
    before = os.fsdecode(read(f"{target}/{_LISTING}")).split("\0")
    with tempfile.TemporaryDirectory(prefix=".new-", dir=target) as scratch:
        _create(root, Path(scratch), str(target), link)
        paths = [path for path in Path(scratch).rglob("*") if path.is_symlink() or path.is_file()]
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
        is_hiding = _name_of(info) in provided
        is_of_this_python = info.parent == target / _SITE
        if not exact and not is_hiding and is_of_this_python:
            continue
        package = Distribution.at(info)
        if not is_hiding:
            say(f"removed {package.metadata['Name']}=={package.version} from {target.name}")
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


def _create(root: str, directory: Path, place: str, link: str) -> None:
    """Makes a venv in the directory that will work once it is moved to its place."""
    environment = Path(settings["environment"])
    (directory / _SITE).mkdir(parents=True)
    (directory / "bin").mkdir()
    # On a full disk, the error of `copyfile` would name the file that it reads.
    (directory / "pyvenv.cfg").write_bytes((environment / "pyvenv.cfg").read_bytes())
    if ":" not in root:  # No PATH can hold a colon.
        _add_activation(directory, place, os.path.basename(root))
    _add_programs(environment / "bin", directory / "bin", f"{place}/bin/python")
    _add_data(environment, directory, ".")

    # Type checkers read the plain lines of a .pth file, and run none.
    members = [
        os.path.normpath(os.path.join(root, path)) for path in settings["editableDirectories"]
    ]
    lines = [str(environment / _SITE), *filter(str.isprintable, members), "import _gen2nix_venv"]
    (directory / _SITE / "gen2nix.pth").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    if sys.version_info >= (3, 18):  # PEP 829 ends the `import` lines of a .pth file.
        (directory / _SITE / "gen2nix.start").write_text("_gen2nix_venv:Packages.follow\n")
    text = _STARTUP.format(
        root=root, profile=settings["profile"], packages=lines[0], link=link, site=_SITE
    )
    (directory / _SITE / "_gen2nix_venv.py").write_text(text)


def _add_data(environment: Path, venv: Path, directory: str) -> None:
    """Links each file that packages look for below `sys.prefix`, such as Jupyter's.

    The directories are real, so that what a tool installs there stays out of the store.
    """
    for entry in os.scandir(environment / directory):
        name = os.path.normpath(f"{directory}/{entry.name}")
        if name in _NOT_DATA or (venv / name).is_symlink():
            continue
        if entry.is_dir():
            (venv / name).mkdir(exist_ok=True)
            _add_data(environment, venv, name)
        elif not (venv / name).exists():
            (venv / name).symlink_to(entry.path)


def _add_programs(source: Path, target: Path, python: str) -> None:
    """A script must start the venv's Python, since only that one knows the checkout."""
    theirs = b"#!" + bytes(source / "python")
    ours = b"#!" + os.fsencode(python)
    for program in filter(Path.is_file, source.iterdir()):
        if _ACTIVATION.fullmatch(program.name):
            continue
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
    context.env_dir = place
    context.env_exe = f"{place}/bin/python"
    builder.setup_scripts(context)


def copy_generated_data(root: str) -> None:
    """Copies the data files that editables' backends wrote into the checkout, as uv's builds do.

    Code looks for such a file beside its own, in too many ways for an import hook to answer. A file
    is replaced or removed only while it holds what gen2nix last wrote there.
    """
    listing = Path(root, KEPT, "generated-data.json")
    before = json.loads(read(str(listing)) or "{}")
    after = {}
    for name, source in settings["generatedData"].items():
        file = Path(root, name)
        data = read(source)
        if os.path.lexists(file) and _digest(read(str(file))) != before.get(name):
            if read(str(file)) != data:
                say(f"{name} differs from what its build writes. Delete it to get that one")
            continue
        if not file.exists() or read(str(file)) != data:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(0o755 if os.access(source, os.X_OK) else 0o644)
            _hide_from_git(root, name)
        after[name] = _digest(data)
    for name in before.keys() - settings["generatedData"].keys():
        if _digest(read(f"{root}/{name}")) == before[name]:
            Path(root, name).unlink(missing_ok=True)
    listing.write_text(json.dumps(after))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hide_from_git(root: str, name: str) -> None:
    def git(*arguments: str) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True)

    if not shutil.which("git") or git("check-ignore", "--quiet", "--", name).returncode != 1:
        return
    answer = git("rev-parse", "--show-prefix", "--git-path", "info/exclude").stdout
    prefix, exclude = os.fsdecode(answer).splitlines()
    path = os.path.normpath(f"/{prefix}{name}")
    pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
    Path(root, exclude).parent.mkdir(exist_ok=True)
    with Path(root, exclude).open("ab") as stream:
        stream.write(os.fsencode(f"\n{pattern}\n"))
