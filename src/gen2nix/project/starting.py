"""Has uv start a project in a folder that has none."""

import re
from pathlib import Path

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import some
from gen2nix.project.uv_project import HOW_TO_MOVE, other_manifest
from gen2nix.tools import console, uv

_INDEX_OPTION = re.compile(
    rb"(?m)^[\s\x80-\xff]*(-[if]\b|--(?:extra-)?index-url|--find-links|--no-index)"
)


def start(root: Path) -> None:
    if manifest := other_manifest(root):
        raise Gen2nixError(
            f"{root} has a {manifest} and no pyproject.toml, and uv locks only a [project] table, "
            f"which `uv init --bare` starts. {HOW_TO_MOVE}"
        )
    if above := next((it for it in root.parents if (it / "pyproject.toml").is_file()), None):
        raise Gen2nixError(
            f"{root} has no pyproject.toml, and lies in the project at {above}. Run this there, "
            "or run `uv init --no-workspace` here first."
        )
    requirements = root / "requirements.txt"
    if requirements.is_file():
        _refuse_index_options(requirements)
    has_files = any(not it.name.startswith(".") for it in root.iterdir())
    uv.start_project(root, is_bare=has_files)
    console.say("Started a project with `uv init`")
    if not requirements.is_file():
        return
    try:
        uv.add_requirements(root, requirements)
    except BaseException:
        (root / "pyproject.toml").unlink()  # The next attempt is to start from the same place.
        raise
    console.say("Added the lines of requirements.txt with `uv add`")


def _refuse_index_options(requirements: Path) -> None:
    """`uv add` drops these, and a private package's name would go to the public index."""
    text = requirements.read_bytes().replace(b"\0", b"")  # PowerShell writes it as UTF-16.
    if options := sorted({it.decode() for it in _INDEX_OPTION.findall(text)}):
        raise Gen2nixError(
            f"uv does not carry over {some(options)} of requirements.txt. Run `uv init --bare`, "
            "name that index in a [[tool.uv.index]] table of pyproject.toml, run "
            "`uv add -r requirements.txt`, and then this again."
        )
