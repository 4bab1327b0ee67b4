"""Brings uv.lock up to date, and says what it selects on each platform."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import tomlkit

from gen2nix.gather.context import Context
from gen2nix.gather.host_tools import HostTools, build_python
from gen2nix.gather.inputs import ProjectInputs
from gen2nix.gather.trials import run_trial
from gen2nix.model.artifacts import Artifact
from gen2nix.model.constants import GENERATOR, STAMP
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.packages import Selection, Target
from gen2nix.model.record import Record
from gen2nix.model.text import some
from gen2nix.project import select as from_uv
from gen2nix.project.uv_project import LOCK_VERSION, Project, read_lock
from gen2nix.runtime import uv_variables
from gen2nix.runtime.freshness import file_digest, path_of
from gen2nix.tools import console, git, nix, uv

T = TypeVar("T")

_PREFERENCES = "# Preferred versions from gen2nix, for uv to complete.\n"
_LOCKED = "and UV_LOCKED forbids a change of the lock. Run `uv lock` without that variable."


def select(context: Context, refresh: Sequence[str]) -> tuple[Project, list[Selection]]:
    """Returns the project as it is after locking, and its selection for each platform.

    uv must not take the metadata of the packages in `refresh` from its cache.
    """
    settings = context.settings
    platforms = sorted(set(settings.platforms))
    context.project.check()
    ProjectInputs(context, with_lock=False).observe()
    if not context.store.may_fetch and _is_as_committed(context):
        selections = []
        for platform in platforms:
            if record := context.generated.record(context.name, platform):
                selections.append(_recorded_selection(record, platform))
        return context.project, selections

    if not context.frozen:
        _lock(context, refresh)
    context.snapshot.observe([f"bytes:{os.path.relpath(context.project.lock_path, context.root)}"])
    context.checkouts.flake.look_again_at(context.project.lock_path)
    project = Project(context.project.directory, context.checkouts.flake.is_shared)
    pylocks = [from_uv.export(project, settings)]
    ProjectInputs(replace(context, project=project)).observe()
    if project.has_groups():
        pylocks.append(from_uv.export(project, settings, default_groups=True))
    selections = []
    for platform in platforms:
        target, selected = from_uv.choose_target(
            project, pylocks, settings, platform, context.newest_python
        )
        selections.append(Selection(target, selected[0], selected[-1]))
    return project, selections


def _lock(context: Context, refresh: Sequence[str]) -> None:
    project = context.project
    store = context.store
    had_lock = _has_lock(project)
    must_stay = uv_variables.is_on("UV_LOCKED")
    if had_lock:
        read_lock(project.lock_path)  # A newer format is refused before uv could rewrite it.
        if not store.may_fetch or must_stay:
            if _run_uv(context, partial(uv.lock_is_current, project.directory)):
                return
            outdated = f"{project.lock_path} does not match the project and uv's settings"
            store.require_fetching(outdated)
            raise Gen2nixError(f"{outdated}, {_LOCKED}")
    elif must_stay and store.may_fetch:
        raise Gen2nixError(f"{project.lock_path} does not exist, {_LOCKED}")
    # A lock that git ignores is only a cache, so even a check may make it.
    elif not git.is_ignored(project.directory, "uv.lock"):
        store.require_fetching(f"{project.lock_path} does not exist")

    before = project.lock_path.read_bytes() if had_lock else None
    if not had_lock:
        _write_preferences(project, _recorded_artifacts(context))
    try:
        _run_uv(context, lambda host: uv.lock(project.directory, host, refresh))
    finally:
        if not had_lock and not _has_lock(project):
            project.lock_path.unlink(missing_ok=True)
    if had_lock and project.lock_path.read_bytes() != before:
        console.say(f"note: uv has rewritten {project.lock_path}, which did not match the project")
    if not had_lock and not git.is_ignored(project.directory, "uv.lock"):
        context.checkouts.mark([project.lock_path])


def _run_uv(context: Context, command: Callable[[uv.Host], T]) -> T:
    """Supplies whatever uv lacks on this host: a Python, or libraries."""
    pins = context.generated.pins(context.stored_name(context.name), nix.HOST_PLATFORM)
    tools = HostTools(context, pins)
    try:
        return run_trial(lambda: tools.run(command), tools)
    except uv.NoPythonError:
        tools.python = build_python(context, pins)
    return run_trial(lambda: tools.run(command), tools)


def _has_lock(project: Project) -> bool:
    """Tells whether there is a lock. The preferences that a killed run left do not count."""
    if not project.lock_path.is_file():
        return False
    with project.lock_path.open("rb") as stream:
        return stream.read(len(_PREFERENCES)) != _PREFERENCES.encode()


def _recorded_artifacts(context: Context) -> list[Artifact]:
    """Returns the packages of the plans that were made from this lock."""
    names = [context.stored_name(context.name)]
    for name, settings in context.environments.items():
        if settings.project == context.settings.project:
            names.append(name)
    artifacts: list[Artifact] = []
    for name in names:
        for record in context.generated.records(name):
            artifacts += [*record.packages, *record.shell]
    return artifacts


def _write_preferences(project: Project, artifacts: Sequence[Artifact]) -> None:
    """Writes a stub lock, since uv keeps a lock's versions, even yanked or of another index."""
    files = [artifact for artifact in artifacts if artifact.source in ("wheel", "sdist")]
    if not files:
        return
    packages = []
    for name, version in sorted({(file.name, file.version) for file in files}):
        source = {"registry": "https://index.example/simple"}
        packages.append({"name": name, "version": version, "source": source})
    preferences = {
        "version": LOCK_VERSION,
        "requires-python": project.pyproject.get("project", {}).get("requires-python", ">=3.10"),
        "package": packages,
    }
    project.lock_path.write_text(_PREFERENCES + tomlkit.dumps(preferences), encoding="utf-8")


def _is_as_committed(context: Context) -> bool:
    """Tells whether this is a fresh clone with the recorded inputs, so a check needs no uv."""
    root = context.root
    recorded = context.generated.inputs.get(context.name)
    if recorded is None or not _has_lock(context.project):
        return False
    inputs = ProjectInputs(context)
    paths = [
        path_of(name) for name in recorded.inputs if not name.startswith(("settings:", "text:"))
    ]
    present = inputs.committed(root / path for path in paths)
    names = [*present, *recorded.inputs]
    if changed := [name for name in names if present.get(name) != recorded.inputs.get(name)]:
        raise StaleError(f"{some(dict.fromkeys(map(path_of, changed)))} changed")
    for sha256, url in context.generated.urls().items():
        if url.startswith("path:") and file_digest(root / url.removeprefix("path:")) != sha256:
            return False
    return (
        not (root / STAMP).exists()
        and recorded.locked_by == GENERATOR
        and not uv_variables.affecting_the_lock()
        and not inputs.need_uv()
    )


def _recorded_selection(record: Record, platform: str) -> Selection:
    shell = {artifact.name: artifact for artifact in (*record.packages, *record.shell)}
    target = Target(record.python, platform, record.glibc or record.macos or "")
    return Selection(target, record.packages, [shell[name] for name in sorted(shell)])
