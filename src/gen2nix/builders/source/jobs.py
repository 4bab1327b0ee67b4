"""What the steps of a source build read."""

from pathlib import Path
from typing import Any

from ..bootstrap.job import Job


class BackendJob(Job):
    pname: str
    version: str
    planned_version: str
    build_environment: Path
    build_inputs: list[Path]
    header_inputs: list[Path]
    build_tools: list[Path]
    build_only: list[Path]
    programs: list[Path]
    development: list[Path]  # On the pinned system, this layer has the libraries to build with.
    cargo: dict[str, Any]
    cuda: bool
    gpus: list[str]
    native_build_inputs: list[Path] = []
    relocate_to: Path | None = None


class SourceJob(BackendJob):
    python: str
    shell: Path
    backend: str
    backend_path: list[str]
    config_settings: dict[str, object]
    subdirectory: str
    src: Path | None = None
    local: Path | None  # This file holds the `TrialJob` of a local package, which the rest are for.
    repo_subdirectory: str
    surroundings: Path | None
    untracked_inputs: Path | None  # `update` has copied these files, which the flake cannot see.
    editable: str | None
    is_compiled: bool  # This editable is made from a wheel.
    stubs: list[str]
    untouched: list[str]


class WrappersJob(Job):
    python: str
    function: str  # Each compiler runs through this function of `wrappers`.
    compilers: Path
    toolkit: Path | None


class TrialJob(Job):
    """What the trial build showed. The plan leaves the defaults out."""

    is_complete: bool
    entries: list[str]
    git: dict[str, object]
    later_git: dict[str, object]
    commit: dict[str, Any] = {}  # `git` is for the source that this describes.
    lfs: list[str] = []
    is_repository: bool = False
    links: dict[str, str] = {}
    requires_dist: list[str] | None = None
