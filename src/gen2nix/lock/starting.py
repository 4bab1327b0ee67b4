"""Has uv start a project in a folder that has none."""

import re
from pathlib import Path

from gen2nix import console
from gen2nix.errors import Gen2nixError
from gen2nix.programs import uv
from gen2nix.text import some

_INDEX_OPTION = re.compile(rb"(?m)^\s*(-[if]\b|--(?:extra-)?index-url|--find-links|--no-index)")


def start(root: Path) -> None:
    if (root / "setup.py").exists():
        raise Gen2nixError(
            f"{root} has a setup.py and no pyproject.toml, and uv locks only a [project] table. "
            "Run `uv init --bare`, add the dependencies with `uv add`, and run this again."
        )
    if above := next((it for it in root.parents if (it / "pyproject.toml").is_file()), None):
        raise Gen2nixError(
            f"{root} has no pyproject.toml, and lies in the project at {above}. Run this there, "
            "or run `uv init --no-workspace` here first."
        )
    requirements = root / "requirements.txt"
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
    text = requirements.read_bytes().replace(b"\0", b"")  # PowerShell writes it as UTF-16.
    if options := sorted({it.decode() for it in _INDEX_OPTION.findall(text)}):
        console.warn(
            f"uv does not carry over {some(options)} of requirements.txt. Name that index in a "
            "[[tool.uv.index]] table of pyproject.toml"
        )
