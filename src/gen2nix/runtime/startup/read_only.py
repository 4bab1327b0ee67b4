"""Keeps the store's read-only modes, and its date of 1970, from tripping packages up."""

import functools
import os
import stat
import sys

from . import cache_home, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any


def is_in_store(path: "Any") -> bool:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return False
    return os.path.realpath(os.fsdecode(path)).startswith(f"{settings['store']}/")


def _is_from_store(path: "Any") -> bool:
    """Asks for the date first, which is quick: Nix gives every file the same."""
    return not isinstance(path, int) and os.stat(path).st_mtime == 1 and is_in_store(path)


def _make_ordinary(copy: "Any") -> None:
    os.chmod(copy, os.stat(copy).st_mode | stat.S_IWUSR)
    os.utime(copy)


def fix_shutil(module: "Any") -> None:
    """Makes a copy of a file of the store what a copy of a file that uv installed would be."""

    def fixed(copy: "Callable[..., None]") -> "Callable[..., None]":
        @functools.wraps(copy)
        def copy_writable(src: "Any", dst: "Any", *, follow_symlinks: bool = True) -> None:
            copy(src, dst, follow_symlinks=follow_symlinks)
            if (follow_symlinks or not os.path.islink(src)) and _is_from_store(src):
                _make_ordinary(dst)

        return copy_writable

    copy_tree = module.copytree

    @functools.wraps(copy_tree)
    def copytree(
        src: "Any", dst: "Any", symlinks: bool = False, *rest: "Any", **options: "Any"
    ) -> "Any":
        # An environment's packages are links, and pip could replace no package through one.
        if symlinks and os.path.basename(src) == "site-packages" and is_in_store(src):
            symlinks = False
        return copy_tree(src, dst, symlinks, *rest, **options)

    module.copytree = copytree
    module.copymode = fixed(module.copymode)
    module.copystat = fixed(module.copystat)


def fix_pathlib(module: "Any") -> None:
    """Does the same for `Path.copy`, which does not go through shutil."""
    copy = module.Path.copy

    def fix_tree(source: "Any", target: "Any") -> None:
        if os.path.islink(target) or not os.path.exists(source):
            return
        if _is_from_store(source):
            _make_ordinary(target)
        if os.path.isdir(target):
            for name in os.listdir(target):
                fix_tree(os.path.join(source, name), os.path.join(target, name))

    @functools.wraps(copy)
    def copy_writable(self: "Any", target: "Any", **options: "Any") -> "Any":
        result = copy(self, target, **options)
        if options.get("preserve_metadata") and isinstance(result, os.PathLike):
            fix_tree(self, result)
        return result

    module.Path.copy = copy_writable


def fix_zipfile(module: "Any") -> None:
    """Lets a file of the store into a zip archive, whose dates start in 1980."""
    describe = module.ZipInfo.from_file.__func__

    @functools.wraps(describe)
    def from_file(cls: "Any", filename: "Any", *rest: "Any", **options: "Any") -> "Any":
        if not _is_from_store(filename):
            return describe(cls, filename, *rest, **options)
        options["strict_timestamps"] = False
        info = describe(cls, filename, *rest, **options)
        info.external_attr |= stat.S_IWUSR << 16
        return info

    module.ZipInfo.from_file = classmethod(from_file)


def fix_collectstatic(module: "Any") -> None:
    """Has Django judge a file of 1970 by its content, since the last copy is always newer."""
    delete_if_older = module.Command.delete_file

    def is_current(command: "Any", source: str, target: str) -> bool:
        if command.symlink:
            link: str = command.storage.path(target)
            return os.path.realpath(link) == os.path.realpath(source)
        try:
            with open(source, "rb") as new, command.storage.open(target) as old:
                return bool(new.read() == old.read())
        except FileNotFoundError:  # The last release's links may lead nowhere by now.
            return False

    @functools.wraps(delete_if_older)
    def delete_file(command: "Any", path: str, target: str, source_storage: "Any") -> "Any":
        source = source_storage.path(path)
        has_date = os.stat(source).st_mtime > 1
        if has_date or not command.storage.exists(target) or is_current(command, source, target):
            return delete_if_older(command, path, target, source_storage)
        if not command.dry_run:
            command.storage.delete(target)
        return True

    module.Command.delete_file = delete_file


def find_copy(name: str, site: str) -> "ModuleSpec | None":
    """Finds a module in the user's copy of its package's directory, which the first use makes."""
    from importlib.machinery import PathFinder

    package = site.removeprefix(settings["store"]).split("/")[1]
    copy = os.path.join(cache_home(), "writable", package)
    try:
        if not os.path.isdir(copy):
            _copy(site, copy)
    except OSError as error:
        print(f"gen2nix: {name} stays read-only: {error}. Set XDG_CACHE_HOME.", file=sys.stderr)
        return None
    return PathFinder.find_spec(name, [os.path.join(copy, *name.split(".")[:-1])])


def _copy(site: str, copy: str) -> None:
    """Several processes may start at once, so the copy takes its place whole."""
    import shutil
    import tempfile

    os.makedirs(os.path.dirname(copy), exist_ok=True)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(copy)) as scratch:
        # The store's bytecode is never checked against its source, which may now change.
        shutil.copytree(site, f"{scratch}/site", ignore=shutil.ignore_patterns("__pycache__"))
        try:
            os.rename(f"{scratch}/site", copy)
        except OSError:
            if not os.path.isdir(copy):
                raise
