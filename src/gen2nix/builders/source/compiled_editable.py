"""Makes a member with compiled code editable: its wheel is built, and its modules then give way.

No backend's own editable mode would do, since each writes into the checkout or rebuilds on import.
The build gets stubs for the modules that it only copies, so that an edit of one compiles nothing.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

from ..bootstrap.job import BuildError
from . import editable, local
from .jobs import SourceJob

_MARK = "gen2nix-stub-of:"
_REMEDY = "name it in tool.gen2nix.packages.{}.sources, and run `gen2nix sync`"

_FINDER = """\
import os, sys
from importlib.machinery import SourceFileLoader
from importlib.util import spec_from_file_location

TOP = {top}
SITE = os.path.dirname(os.path.realpath(__file__))
MODULES = {modules!a}
BUILT = {built!a}


class Loader(SourceFileLoader):
    def get_resource_reader(self, name):
        from importlib.readers import FileReader

        return FileReader(SourceFileLoader(name, self.built if self.has_built_data else self.path))


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name not in MODULES:
            return None
        in_store, in_checkout = MODULES[name]
        built = os.path.join(SITE, in_store)
        if in_checkout is None:
            return spec_from_file_location(name, built)
        file = os.path.normpath(os.path.join(TOP, in_checkout))
        if not os.path.exists(file):
            return None
        loader, words = Loader(name, file), BUILT.get(name.partition(".")[0], [])
        loader.built, loader.has_built_data = built, len(words) > 1
        spec = spec_from_file_location(name, file, loader=loader)
        if spec.submodule_search_locations:
            spec.submodule_search_locations.append(os.path.dirname(built))
        # A module that looks beside itself for what the build made must look in the store.
        code = loader.get_data(file)
        if b"__file__" in code and any(word.encode() in code for word in words):
            spec.origin = built
        return spec


sys.meta_path.insert(0, Finder)
"""


def add_stubs(job: SourceJob) -> None:
    """Also notes the files before the backend runs, which tells the checkout's from the build's."""
    tree = local.tree(job)
    for name in job.stubs:
        path = posixpath.normpath(f"{job.place}/{name}")
        message = f"{_MARK}{path}: the build runs this file, so {_REMEDY.format(job.pname)}"
        if not (tree / path).exists():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_text(f"raise SystemExit({message!a})\n")
    files = (str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file())
    (job.work / "files.json").write_text(json.dumps(sorted(files)))


def redirect(job: SourceJob) -> None:
    installed = _installed(job)
    origins = dict(_origins(job, installed))
    modules = _modules(installed, origins)
    built: dict[str, list[str]] = {}
    for path in installed:
        words = built.setdefault(path.partition("/")[0], [".so"])
        if path not in origins and _module_of(path) is None and not path.endswith(".pyi"):
            words.append(posixpath.basename(path).partition(".")[0].removeprefix("lib"))

    # Type checkers are to find the checkout's files, and no copy of them here.
    compiled = {_module_of(path) for path in installed if path.endswith(".so")}
    for path in origins:
        if path.endswith((".py", ".pyi", "py.typed")) and _module_of(path) not in compiled:
            (job.site / path).unlink()
    _refuse_stubs(job)

    shipped = ((path, origin) for path, origin in origins.items() if _module_of(path))
    directories = {o.removesuffix(path) for path, o in shipped if f"/{o}".endswith(f"/{path}")}
    name = "_gen2nix_compiled_" + re.sub(r"\W", "_", job.pname)
    finder = _FINDER.format(top=editable.in_checkout(job, ""), modules=modules, built=built)
    (job.site / f"{name}.py").write_text(finder)
    lines = [editable.path_line(job, f"/{it}") for it in sorted(directories)] + [f"import {name}"]
    (job.site / f"{name}.pth").write_text("\n".join(lines) + "\n")
    editable.describe(job, sorted(directories))


def _installed(job: SourceJob) -> list[str]:
    files = (str(path.relative_to(job.site)) for path in job.site.rglob("*") if path.is_file())
    return sorted(path for path in files if ".dist-info/" not in path)


def _module_of(path: str) -> str | None:
    # A plain .so that is named like a library is one.
    suffixes = (it for it in all_suffixes() if it != ".so" or "/lib" not in f"/{path}")
    stems = (path.removesuffix(it).removesuffix("/__init__") for it in suffixes)
    parts = next((it.split("/") for it in stems if it != path and "." not in it), None)
    return ".".join(parts) if parts else None


def _origins(job: SourceJob, installed: list[str]) -> Iterator[tuple[str, str]]:
    """Yields each installed file that is a copy, with the path that it has in the checkout."""
    tree, by_name = local.tree(job), dict[str, list[str]]()
    for path in json.loads((job.work / "files.json").read_bytes()):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    for path in installed:
        data = (job.site / path).read_bytes()
        named = (it for it in by_name.get(posixpath.basename(path), ()) if (tree / it).exists())
        equal = [it for it in named if (tree / it).read_bytes() == data]
        # Empty files are all equal, so one of those must have the same directories too.
        fits = [it for it in equal if f"/{it}".endswith(f"/{path}")] or (equal if data else [])
        if fits:
            yield path, min(fits, key=len)


def _modules(installed: list[str], origins: dict[str, str]) -> dict[str, tuple[str, str | None]]:
    """Returns the file of each module here, and in the checkout. A compiled one ranks first."""
    found: dict[str, tuple[str, str | None]] = {}
    for path in sorted(installed, key=lambda it: it.endswith(".so")):
        if name := _module_of(path):
            found[name] = path, origins.get(path) if path.endswith(".py") else None
    return found


def _refuse_stubs(job: SourceJob) -> None:
    for path in filter(Path.is_file, job.out.rglob("*")):
        if match := re.search(rf"{_MARK}(.*?): the".encode(), path.read_bytes()):
            raise BuildError(
                f"the build of {job.pname} does more with {match[1].decode(errors='replace')} "
                f"than to copy it, so {_REMEDY.format(job.pname)}."
            )
