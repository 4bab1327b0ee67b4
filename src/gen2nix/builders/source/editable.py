"""Points an editable install at the user's checkout instead of the build directory."""

import hashlib
import json
import posixpath
import re
import shutil
from pathlib import Path
from urllib.parse import quote

from ..bootstrap.files import write_pth
from . import local
from .jobs import SourceJob

# The finder comes first, since the checkout may hold an older file of the same name.
_FINDER = """\
import os, sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

# A module that the backend wrote has a path in the checkout, and a file that is loaded for it.
FILES = {{{files}}}
# The backend only made links to these files of the checkout.
LINKED = {{file for file in FILES.values() if not file.startswith({site!a})}}


def file_spec(name, file):
    spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
    spec.has_location = True
    return spec


def namespace_spec(name, directory, stem, search_path):
    # A namespace package has its data files in the checkout, and may have other parts.
    roots = set()
    for path, file in FILES.items():
        if path.startswith(stem + "/") and file in LINKED:
            roots.add(file.removesuffix(path.removeprefix(directory)))
    if roots:
        spec = PathFinder.find_spec(name, [*sorted(roots), *search_path])
        if spec:
            return spec
    spec = ModuleSpec(name, None)
    spec.submodule_search_locations = [stem]
    return spec


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        search_path = path or sys.path
        for directory in search_path:
            stem = os.path.join(directory, name.rpartition(".")[2])
            if stem + "/__init__.py" in FILES:
                file = FILES[stem + "/__init__.py"]
                spec = file_spec(name, file)
                location = os.path.dirname(file) if file in LINKED else stem
                spec.submodule_search_locations = [location]
                return spec
            if stem + ".py" in FILES:
                return file_spec(name, FILES[stem + ".py"])
            has_modules = any(module.startswith(stem + "/") for module in FILES)
            if has_modules and not os.path.isdir(stem):
                return namespace_spec(name, directory, stem, search_path)
        return None


sys.meta_path.insert(0, Finder)
"""


def remember_files(job: SourceJob) -> None:
    """Notes the files before the backend runs, so that `redirect` can tell which it wrote."""
    (job.work / "files.json").write_text(json.dumps(_digests(local.tree(job))))


def _digests(tree: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(tree.rglob("*")):
        if path.is_file():
            digests[str(path)] = hashlib.sha256(path.read_bytes()).hexdigest()
    return digests


def redirect(job: SourceJob) -> None:
    tree = local.tree(job)
    directories = _redirect_pth_files(job, str(tree)) + _redirect_finders(job, str(tree))
    describe(job, directories)

    roots = [Path(f"{tree}{directory}") for directory in directories]
    digests_before = json.loads((job.work / "files.json").read_bytes())
    generated_modules = []
    generated_data = []
    for name, digest in _digests(tree).items():
        path = Path(name)
        if path.suffix == ".py":
            if digests_before.get(name) != digest:
                generated_modules.append(path)
        elif name not in digests_before and _is_package_data(path, roots):
            generated_data.append(path)
    _serve_generated_modules(job, tree, generated_modules)
    _keep_generated_data(job, tree, generated_data)


def _redirect_pth_files(job: SourceJob, tree: str) -> list[str]:
    """Returns the directories that the files name, each as what follows the tree in its path."""
    directories = []
    for path in sorted(job.site.glob("*.pth")):
        lines = path.read_text(encoding="utf-8").splitlines()
        named = [line.removeprefix(tree) for line in dict.fromkeys(lines) if line.startswith(tree)]
        if not named:
            continue
        directories += named
        others = [f"{line}\n" for line in lines if not line.startswith(tree)]
        path.write_text("".join(others), encoding="utf-8")
        # A .start file of the backend's would silence our lines in its file. This name sorts first.
        ours = path.with_name(f"{path.stem}-gen2nix.pth")
        write_pth(ours, [path_line(job, directory) for directory in named])
    return directories


def _redirect_finders(job: SourceJob, tree: str) -> list[str]:
    """Returns the directories of the top-level modules, which a backend's finder names by path."""
    path_literal = re.compile(rf"""(['"]){re.escape(tree)}(.*?)\1""")
    directories = []
    for path in job.site.glob("*.py"):
        text = path.read_text(encoding="utf-8")
        redirected = path_literal.sub(lambda match: in_checkout(job, match[2]), text)
        path.write_text(redirected, encoding="utf-8")
        for match in path_literal.finditer(text):
            module = match[2].removesuffix("/__init__.py")
            if _is_outermost(Path(tree + module)):
                directories.append(posixpath.dirname(module))
    return directories


def _is_package_data(path: Path, roots: list[Path]) -> bool:
    """Tells a file of a package from the metadata and the scratch files of a backend."""
    if path.is_symlink():  # setuptools' strict mode links to the package's own files.
        return False
    for root in filter(path.is_relative_to, roots):
        first, *rest = path.relative_to(root).parts
        is_scratch = first in ("build", "dist") or "__pycache__" in (first, *rest)
        if not rest or (first.isidentifier() and not is_scratch):
            return True
    return False


def _keep_generated_data(job: SourceJob, tree: Path, files: list[Path]) -> None:
    """Lists each by its path from the flake, for the dev shell to copy it into the checkout."""
    listed = {}
    for path in files:
        copy = job.out / "nix-support/generated-data" / path.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        name = posixpath.normpath(f"{job.editable}/{path.relative_to(tree)}")
        listed[name] = str(shutil.copy(path, copy))
    if listed:
        (job.out / "nix-support/generated-data.json").write_text(json.dumps(listed))


def _is_outermost(path: Path) -> bool:
    is_module = (path / "__init__.py").exists() or (path.parent / f"{path.stem}.py").exists()
    return is_module and not path.with_name("__init__.py").exists()


def path_line(job: SourceJob, rest: str) -> str:
    return f"import sys; sys.path.append({in_checkout(job, rest)})"


def describe(job: SourceJob, directories: list[str]) -> None:
    """Marks the install as editable, as PEP 660 demands, and lists its directories for `.venv`.

    The start-up module fills in the root.
    """
    (job.out / "nix-support").mkdir(exist_ok=True)
    listed = [posixpath.normpath(f"{job.editable}/{directory}") for directory in directories]
    (job.out / "nix-support/editable-directories.json").write_text(json.dumps(listed))
    directory = posixpath.normpath(f"{job.editable}/{job.repo_subdirectory}")
    url = f"file:///$GEN2NIX_PROJECT_ROOT/{quote(directory)}".removesuffix("/.")
    for info in job.site.glob("*.dist-info"):
        origin = {"url": url, "dir_info": {"editable": True}}
        (info / "direct_url.json").write_text(json.dumps(origin), encoding="utf-8")
        with (info / "RECORD").open("a", encoding="utf-8") as record:
            record.write(f"{info.name}/direct_url.json,,\n")


def in_checkout(job: SourceJob, rest: str) -> str:
    """Returns Python code for a path in the checkout, which the dev shell names in a variable."""
    relative = f"/{job.editable}{rest}"
    root = "__import__('os').environ.get('GEN2NIX_PROJECT_ROOT', '/no-project')"
    return f"__import__('os').path.normpath({root} + {relative!a})"


def _serve_generated_modules(job: SourceJob, tree: Path, modules: list[Path]) -> None:
    """Has a module that the backend wrote, such as _version.py, import as if from the checkout."""
    name = "_gen2nix_generated_" + re.sub(r"\W", "_", job.pname)
    files = []
    for path in modules:
        if path.is_symlink() and path.resolve().is_relative_to(tree):
            # setuptools' strict mode makes a tree of links to the package's own files.
            target = in_checkout(job, f"/{path.resolve().relative_to(tree)}")
        else:
            copy = job.site / f"{name}.d" / path.relative_to(tree)
            copy.parent.mkdir(parents=True, exist_ok=True)
            target = ascii(str(shutil.copyfile(path, copy)))
        path_in_checkout = in_checkout(job, f"/{path.relative_to(tree)}")
        files.append(f"{path_in_checkout}: {target}")
    if files:
        finder = _FINDER.format(files=", ".join(files), site=str(job.site))
        (job.site / f"{name}.py").write_text(finder)
        write_pth(job.site / f"{name}.pth", [f"import {name}"])
