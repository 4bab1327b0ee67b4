"""Points an editable install at the user's checkout instead of the build directory."""

import hashlib
import json
import posixpath
import re
import shutil
from pathlib import Path
from urllib.parse import quote

from . import local
from .jobs import SourceJob

# This finder comes first, since the checkout may hold an older file of the same name.
_FINDER = """\
import os, sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

FILES = {{{files}}}
LINKED = {{it: os.path.dirname(it) for it in FILES.values() if not it.startswith({site!a})}}


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        for directory in path or sys.path:
            stem = os.path.join(directory, name.rpartition(".")[2])
            package = FILES.get(stem + "/__init__.py")
            if file := package or FILES.get(stem + ".py"):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.has_location = True
                spec.submodule_search_locations = [LINKED.get(file, stem)] if package else None
                return spec
            below = {{it[len(directory) :]: FILES[it] for it in FILES if it.startswith(stem + "/")}}
            if below and not os.path.isdir(stem):
                # A namespace package has its data files in the checkout, and may have other parts.
                real = {{it.removesuffix(rest) for rest, it in below.items() if it in LINKED}}
                spec = real and PathFinder.find_spec(name, [*sorted(real), *(path or sys.path)])
                if spec:
                    return spec
                spec = ModuleSpec(name, None)
                spec.submodule_search_locations = [stem]
                return spec


sys.meta_path.insert(0, Finder)
"""


def remember_files(job: SourceJob) -> None:
    """Notes the files before the backend runs, so that `redirect` can tell which it wrote."""
    (job.work / "files.json").write_text(json.dumps(_files(local.tree(job))))


def _files(tree: Path) -> dict[str, str]:
    files = (path for path in sorted(tree.rglob("*")) if path.is_file())
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def redirect(job: SourceJob) -> None:
    built_in, directories = str(local.tree(job)), list[str]()
    for path in job.site.glob("*.pth"):
        lines = path.read_text(encoding="utf-8").splitlines()
        ours = {it: it.removeprefix(built_in) for it in lines if it.startswith(built_in)}
        lines = [path_line(job, ours[it]) if it in ours else it for it in lines]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        directories += ours.values()

    literal = re.compile(rf"""(['"]){re.escape(built_in)}(.*?)\1""")
    for path in job.site.glob("*.py"):
        text = path.read_text(encoding="utf-8")
        path.write_text(literal.sub(lambda m: in_checkout(job, m[2]), text), encoding="utf-8")
        # A backend's finder names each top-level package or module by its path.
        named = (rest.removesuffix("/__init__.py") for _, rest in literal.findall(text))
        directories += [posixpath.dirname(it) for it in named if _is_outermost(Path(built_in + it))]
    describe(job, directories)

    tree, before = Path(built_in), json.loads((job.work / "files.json").read_bytes())
    written = [Path(it) for it, sha256 in _files(tree).items() if before.get(it) != sha256]
    _serve_generated_modules(job, tree, [path for path in written if path.suffix == ".py"])
    roots = [Path(built_in + directory) for directory in directories]
    new = (path for path in written if path.suffix != ".py" and str(path) not in before)
    _keep_generated_data(job, tree, [path for path in new if _is_package_data(path, roots)])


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
    listed = [posixpath.normpath(f"{job.editable}/{it}") for it in directories]
    (job.out / "nix-support/editable-directories.json").write_text(json.dumps(listed))
    directory = posixpath.normpath(f"{job.editable}/{job.place}")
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
        files.append(f"{in_checkout(job, f'/{path.relative_to(tree)}')}: {target}")
    if files:
        (job.site / f"{name}.py").write_text(
            _FINDER.format(files=", ".join(files), site=str(job.site))
        )
        (job.site / f"{name}.pth").write_text(f"import {name}\n")
