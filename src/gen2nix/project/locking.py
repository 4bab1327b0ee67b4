"""Brings uv.lock up to date, from the generated versions where there is none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import tomlkit

from gen2nix.model.artifacts import Artifact
from gen2nix.model.errors import BuildFailedError
from gen2nix.project.uv_project import LOCK_VERSION, Project
from gen2nix.tools import uv

_MARK = "# Preferred versions from gen2nix, for uv to complete.\n"


T = TypeVar("T")


@dataclass(frozen=True)
class Help:
    """These supply what the host lacks. `variables` raises the error again if it cannot help."""

    python: Callable[[], str]
    variables: Callable[[BuildFailedError], dict[str, str]]


def has_lock(project: Project) -> bool:
    """Tells whether there is a lock. The preferences that a killed run left do not count."""
    if not project.lock_path.is_file():
        return False
    with project.lock_path.open("rb") as stream:
        return stream.read(len(_MARK)) != _MARK.encode()


def lock(project: Project, earlier: Iterable[Artifact], help: Help, refresh: Sequence[str]) -> None:
    """Locks the project. uv must not take the metadata of `refresh` from its cache."""
    steered = not has_lock(project)
    if steered:
        _write_preferences(project, earlier)
    try:
        _with(help, lambda host: uv.lock(project.directory, host, refresh))
    finally:
        if steered and not has_lock(project):
            project.lock_path.unlink(missing_ok=True)


def is_current(project: Project, help: Help) -> bool:
    return _with(help, partial(uv.lock_is_current, project.directory))


def _with(help: Help, call: Callable[[uv.Host], T]) -> T:
    host = uv.Host()
    while True:
        try:
            return call(host)
        except uv.NoPythonError:
            if host.python:
                raise
            host = replace(host, python=help.python())
        except BuildFailedError as error:
            host = replace(host, variables=help.variables(error))


def _write_preferences(project: Project, earlier: Iterable[Artifact]) -> None:
    """Writes a stub lock, since uv keeps a lock's versions, even yanked or of another index."""
    versions = {(p.name, p.version) for p in earlier if p.source in ("wheel", "sdist")}
    if not versions:
        return
    source = {"registry": "https://index.example/simple"}
    preferences = {
        "version": LOCK_VERSION,
        "requires-python": project.pyproject.get("project", {}).get("requires-python", ">=3.10"),
        "package": [{"name": n, "version": v, "source": source} for n, v in sorted(versions)],
    }
    project.lock_path.write_text(_MARK + tomlkit.dumps(preferences), encoding="utf-8")
