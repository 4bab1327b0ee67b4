"""Finds the versions of Python that a project allows."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gen2nix.data import knowledge
from gen2nix.inspect.source import pyproject_of
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import PYTHON_PATTERN
from gen2nix.model.target import NEWEST_PATCH
from gen2nix.model.text import numbers
from gen2nix.project.uv_project import Project
from gen2nix.tools.textfiles import read_text


def candidates(project: Project, wanted: str | None, *, is_locked: bool = True) -> list[str]:
    """Returns the wanted Python, or else all that the project allows, newest first.

    Until uv has locked, the lock may hold an earlier range than pyproject.toml.
    """
    known = knowledge.system().pythons
    if is_locked and project.lock_path.is_file():
        sources = [project.lock]
    else:
        folders = (project.folder, *project.member_folders())
        sources = [pyproject_of(folder, str(folder)).get("project", {}) for folder in folders]
    try:
        allowed = SpecifierSet(",".join(str(it.get("requires-python", "")) for it in sources))
    except InvalidSpecifier as error:
        raise Gen2nixError(f"requires-python of {project.folder}: {error}. Fix it.") from error
    wanted, limits = (wanted, SpecifierSet()) if wanted else _version_file(project)
    ending = "t" * (wanted or "").endswith("t")
    if wanted and ending:
        wanted = wanted.removesuffix("t")
        if numbers(wanted) < numbers(first := knowledge.system().free_threaded[0]):
            raise Gen2nixError(
                f"there is no free-threaded Python {wanted}; the first is {first}. "
                "Change the `python` setting or .python-version."
            )
    found = []
    for request in [wanted] if wanted else known[::-1]:
        series, *patch = request.rsplit(".", request.count(".") - 1)
        patches = patch or map(str, range(NEWEST_PATCH, -1, -1))
        fit = next((p for p in patches if f"{series}.{p}" in allowed & limits), None)
        if fit is not None:
            is_any = fit == str(NEWEST_PATCH) and not patch
            found.append((series if is_any else f"{series}.{fit}") + ending)
    if not found:
        tried = f"Python {wanted}" if wanted else f"Python {known[0]} to {known[-1]}"
        tried = f"Python {limits}" if limits else tried
        raise Gen2nixError(
            f"{project.folder} requires Python {allowed}, which rules out {tried}. "
            "Change requires-python, or the `python` setting or .python-version."
        )
    return found


def _version_file(project: Project) -> tuple[str | None, SpecifierSet]:
    """Returns the version that .python-version names, or else the range that it allows."""
    path = project.folder / ".python-version"
    lines = read_text(path).splitlines() if path.is_file() else []
    request = next(filter(None, (line.partition("#")[0].strip() for line in lines)), "")
    version = re.sub(r"^(?:c?python|cp)[-@]?|-linux.*", "", request.lower())
    version = re.sub(r"^3(\d+t?)$", r"3.\1", version.replace("+freethreaded", "t"))
    if re.fullmatch(PYTHON_PATTERN, version):
        return version, SpecifierSet()
    try:
        return None, SpecifierSet("" if version in ("3", "any", "default") else version)
    except InvalidSpecifier:
        raise Gen2nixError(
            f"{path} asks for {request!r}, and gen2nix has only CPython, as 3.12 or 3.14t. "
            'Set python = "3.12", or the like, in [tool.gen2nix].'
        ) from None
