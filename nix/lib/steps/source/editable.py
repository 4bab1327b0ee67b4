"""Points an editable install at the user's checkout instead of the build folder."""

import hashlib
import json
import re
import shutil
from pathlib import Path

from . import local
from .records import Source

# This finder comes first, since the checkout may hold an older file of the same name.
_FINDER = """\
import os, sys
from importlib.machinery import ModuleSpec, SourceFileLoader

FILES = {{{files}}}


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        for folder in path or sys.path:
            stem = os.path.join(folder, name.rpartition(".")[2])
            package = FILES.get(stem + "/__init__.py")
            if file := package or FILES.get(stem + ".py"):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.has_location = True
                spec.submodule_search_locations = [stem] if package else None
                return spec
            if any(it.startswith(stem + "/") for it in FILES) and not os.path.isdir(stem):
                spec = ModuleSpec(name, None)
                spec.submodule_search_locations = [stem]
                return spec


sys.meta_path.insert(0, Finder)
"""


def remember_modules(job: Source) -> None:
    """Notes the modules before the backend runs, so that `redirect` can tell which it wrote."""
    (job.work / "modules.json").write_text(json.dumps(_modules(local.tree(job))))


def _modules(tree: Path) -> dict[str, str]:
    files = (path for path in sorted(tree.rglob("*.py")) if path.is_file())
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def redirect(job: Source) -> None:
    built_in = str(local.tree(job))
    for path in job.site.glob("*.pth"):
        lines = [
            f"import sys; sys.path.append({_in_checkout(job, line.removeprefix(built_in))})"
            if line.startswith(built_in)
            else line
            for line in path.read_text(encoding="utf-8").splitlines()
        ]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    literal = re.compile(rf"""(['"]){re.escape(built_in)}(.*?)\1""")
    for path in job.site.glob("*.py"):
        text = literal.sub(lambda m: _in_checkout(job, m[2]), path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8")
    _serve_generated_modules(job, Path(built_in))


def _in_checkout(job: Source, rest: str) -> str:
    """Returns Python code for a path in the checkout, which the dev shell names in a variable."""
    relative = f"/{job.editable}{rest}"
    root = "__import__('os').environ.get('GEN2NIX_PROJECT_ROOT', '/no-project')"
    return f"__import__('os').path.normpath({root} + {relative!a})"


def _serve_generated_modules(job: Source, tree: Path) -> None:
    """Has a module that the backend wrote, such as _version.py, import as if from the checkout."""
    name = "_gen2nix_generated_" + re.sub(r"\W", "_", job.pname)
    files = []
    before = json.loads((job.work / "modules.json").read_bytes())
    for path in (Path(it) for it, sha256 in _modules(tree).items() if before.get(it) != sha256):
        copy = job.site / f"{name}.d" / path.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
        files.append(f"{_in_checkout(job, f'/{path.relative_to(tree)}')}: {str(copy)!a}")
    if files:
        (job.site / f"{name}.py").write_text(_FINDER.format(files=", ".join(files)))
        (job.site / f"{name}.pth").write_text(f"import {name}\n")
