"""Makes a member with compiled code editable: its wheel's modules give way to the checkout's.

No backend's own editable mode would do, since each writes into the checkout or rebuilds on import.
The build gets stubs for the modules that it only copies, so that an edit of one compiles nothing.
"""

import json
import posixpath
import re
from importlib.machinery import all_suffixes
from pathlib import Path

from ..bootstrap.files import write_pth
from ..bootstrap.job import BuildError
from . import editable, local
from .jobs import SourceJob

_MARK = "gen2nix-stub-of:"
_REMEDY = "name it in tool.gen2nix.packages.{}.sources, and run `gen2nix sync`"

_FINDER = """\
import os, sys
from importlib.machinery import SourceFileLoader
from importlib.util import spec_from_file_location

REPO_ROOT = {repo_root}
SITE = os.path.dirname(os.path.realpath(__file__))
MODULES = {modules!a}
BUILT_NAMES = {built_names!a}


class Loader(SourceFileLoader):
    def get_resource_reader(self, name):
        from importlib.readers import FileReader

        file = self.built if self.has_built_data else self.path
        return FileReader(SourceFileLoader(name, file))


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name not in MODULES:
            return None
        in_store, in_checkout = MODULES[name]
        built = os.path.join(SITE, in_store)
        if in_checkout is None:
            return spec_from_file_location(name, built)
        file = os.path.normpath(os.path.join(REPO_ROOT, in_checkout))
        if not os.path.exists(file):
            return None
        built_names = BUILT_NAMES.get(name.partition(".")[0], [])
        loader = Loader(name, file)
        loader.built = built
        loader.has_built_data = len(built_names) > 1  # Every package has ".so".
        spec = spec_from_file_location(name, file, loader=loader)
        if spec.submodule_search_locations:
            spec.submodule_search_locations.append(os.path.dirname(built))
        # A module that looks beside itself for what the build made must look in the store.
        code = loader.get_data(file)
        if b"__file__" in code and any(stem.encode() in code for stem in built_names):
            spec.origin = built
        return spec


sys.meta_path.insert(0, Finder)
"""


def add_stubs(job: SourceJob) -> None:
    """Also notes the files before the backend runs, which tells the checkout's from the build's."""
    tree = local.tree(job)
    for name in job.stubs:
        path = posixpath.normpath(f"{job.repo_subdirectory}/{name}")
        message = f"{_MARK}{path}: the build runs this file, so {_REMEDY.format(job.pname)}"
        if not (tree / path).exists():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_text(f"raise SystemExit({message!a})\n")
    (job.work / "files.json").write_text(json.dumps(_files_below(tree)))


def redirect(job: SourceJob) -> None:
    installed = [path for path in _files_below(job.site) if ".dist-info/" not in path]
    origins = _origins(job, installed)
    _remove_copied_modules(job, installed, origins)
    _refuse_stubs(job)

    name = "_gen2nix_compiled_" + re.sub(r"\W", "_", job.pname)
    finder = _FINDER.format(
        repo_root=editable.in_checkout(job, ""),
        modules=_modules(installed, origins),
        built_names=_built_names(installed, origins),
    )
    (job.site / f"{name}.py").write_text(finder)
    directories = _import_directories(origins)
    lines = [editable.path_line(job, f"/{directory}") for directory in directories]
    lines.append(f"import {name}")
    write_pth(job.site / f"{name}.pth", lines)
    editable.describe(job, directories)


def _files_below(root: Path) -> list[str]:
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


def _ends_with(path: str, tail: str) -> bool:
    """Compares whole parts of the paths."""
    return f"/{path}".endswith(f"/{tail}")


def _module_name(path: str) -> str | None:
    for suffix in all_suffixes():
        if suffix == ".so" and "/lib" in f"/{path}":
            continue  # A plain .so that is named like a library is one.
        stem = path.removesuffix(suffix).removesuffix("/__init__")
        if stem != path and "." not in stem:
            return stem.replace("/", ".")
    return None


def _origins(job: SourceJob, installed: list[str]) -> dict[str, str]:
    """Returns, for each installed file that is a copy, the path that it has in the checkout."""
    tree = local.tree(job)
    sources_by_name: dict[str, list[str]] = {}
    for source in json.loads((job.work / "files.json").read_bytes()):
        sources_by_name.setdefault(posixpath.basename(source), []).append(source)

    origins = {}
    for path in installed:
        data = (job.site / path).read_bytes()
        equal = []
        for source in sources_by_name.get(posixpath.basename(path), ()):
            if (tree / source).exists() and (tree / source).read_bytes() == data:
                equal.append(source)
        in_same_directories = [source for source in equal if _ends_with(source, path)]
        if in_same_directories:
            origins[path] = min(in_same_directories, key=len)
        elif equal and data:  # Empty files are all equal, so that alone shows nothing.
            origins[path] = min(equal, key=len)
    return origins


def _modules(installed: list[str], origins: dict[str, str]) -> dict[str, tuple[str, str | None]]:
    """Returns the file of each module here, and in the checkout. A compiled one ranks first."""
    modules: dict[str, tuple[str, str | None]] = {}
    compiled_last = sorted(installed, key=lambda path: path.endswith(".so"))
    for path in compiled_last:
        if name := _module_name(path):
            in_checkout = origins.get(path) if path.endswith(".py") else None
            modules[name] = (path, in_checkout)
    return modules


def _built_names(installed: list[str], origins: dict[str, str]) -> dict[str, list[str]]:
    """Returns, for each top-level package, the words by which code may name a file of the build."""
    names_by_package: dict[str, list[str]] = {}
    for path in installed:
        names = names_by_package.setdefault(path.partition("/")[0], [".so"])
        if path not in origins and _module_name(path) is None and not path.endswith(".pyi"):
            names.append(posixpath.basename(path).partition(".")[0].removeprefix("lib"))
    return names_by_package


def _import_directories(origins: dict[str, str]) -> list[str]:
    """Returns the checkout's directories in which modules lie as they do in site-packages."""
    directories = set()
    for path, origin in origins.items():
        if _module_name(path) and _ends_with(origin, path):
            directories.add(origin.removesuffix(path))
    return sorted(directories)


def _remove_copied_modules(job: SourceJob, installed: list[str], origins: dict[str, str]) -> None:
    """Type checkers are to find the checkout's files, and no copy of them here."""
    compiled = {_module_name(path) for path in installed if path.endswith(".so")}
    for path in origins:
        if path.endswith((".py", ".pyi", "py.typed")) and _module_name(path) not in compiled:
            (job.site / path).unlink()


def _refuse_stubs(job: SourceJob) -> None:
    for path in filter(Path.is_file, job.out.rglob("*")):
        if match := re.search(rf"{_MARK}(.*?): the".encode(), path.read_bytes()):
            raise BuildError(
                f"the build of {job.pname} does more with {match[1].decode(errors='replace')} "
                f"than to copy it, so {_REMEDY.format(job.pname)}."
            )
