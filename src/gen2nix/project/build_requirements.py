"""Has uv lock a build's requirements as it does for a build, apart from the project's lock."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.errors import Gen2nixError
from gen2nix.project.select import Pylock
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv, uv_settings, uv_variables

SourcesTable = dict[str, Any]

# A build gets only the settings below. Constraints, overrides, `resolution` and [tool.uv.pip] are
# not among them, though `uv pip compile` would take them up.
_OF_THE_MACHINE = (
    "allow-insecure-host",
    "cache-dir",
    "concurrent-downloads",
    "http-proxy",
    "https-proxy",
    "keyring-provider",
    "native-tls",
    "no-cache",
    "no-proxy",
    "offline",
    "preview",
    "preview-features",
    "system-certs",
    "tls-ca-store",
)
_OF_INDEXES = (*uv_settings.INDEX_KEYS, "index-strategy", "no-index")
_OF_PACKAGES = (
    "config-settings",
    "config-settings-package",
    "dependency-metadata",
    "exclude-newer",
    "exclude-newer-package",
    "extra-build-dependencies",
    "extra-build-variables",
    "no-binary",
    "no-binary-package",
    "no-build",
    "no-build-package",
    "no-sources",
    "no-sources-package",
)

_CONSTRAINTS = "tool.uv.build-constraint-dependencies"


def sources_table(directory: Path, names: Collection[str], top: Path | None = None) -> SourcesTable:
    """Returns a [tool.uv] with the sources of these names, which means the same in any directory.

    A package's own entry hides that of its workspace's root, which is looked for up to `top`.
    """
    projects = list(_with_root(directory, top)) if names else []
    sources: dict[str, list[SourcesTable]] = {}
    for project in reversed(projects):
        for name, entry in project.uv_table.get("sources", {}).items():
            if canonicalize_name(name) in names:
                listed = entry if isinstance(entry, list) else [entry]
                general = (it for it in listed if "extra" not in it and "group" not in it)
                found = [_absolute(name, it, project, projects[-1]) for it in general]
                sources[canonicalize_name(name)] = found
    sources = {name: listed for name, listed in sources.items() if listed}
    named = {source.get("index") for listed in sources.values() for source in listed} - {None}
    indexes = {
        index["name"]: index | {"explicit": True, "default": False}
        for it in reversed(projects)
        for index in uv_settings.with_absolute_indexes(it.uv_table, it.directory).get("index", [])
        if index.get("name") in named
    }
    return {"sources": sources, "index": list(indexes.values())} if sources else {}


def join_sources(first: SourcesTable, second: SourcesTable) -> SourcesTable:
    """Joins two such tables. Where one name means two indexes, the second gets another."""
    if not first or not second:
        return first or second
    urls = {it["name"]: it["url"] for it in first["index"]}
    others = [it for it in second["index"] if urls.get(it["name"]) != it["url"]]
    names = {it["name"]: it["name"] + "-2" * (it["name"] in urls) for it in others}
    sources = {
        name: [it | {"index": names[it["index"]]} if it.get("index") in names else it for it in all]
        for name, all in second["sources"].items()
    }
    indexes = first["index"] + [it | {"name": names[it["name"]]} for it in others]
    return {"sources": sources | first["sources"], "index": indexes}


def _with_root(directory: Path, top: Path | None) -> Iterator[Project]:
    if not (directory / "pyproject.toml").is_file():
        return
    yield (own := Project(directory))
    parents = (it for it in directory.parents if top is None or it.is_relative_to(top))
    above = next((Project(it) for it in parents if (it / "pyproject.toml").is_file()), None)
    if above and "workspace" not in own.uv_table and directory in above.member_directories():
        yield above


def _absolute(name: str, source: SourcesTable, project: Project, root: Project) -> SourcesTable:
    marker = {"marker": source["marker"]} if "marker" in source else {}
    if source.get("workspace"):
        for member in (root, *map(Project, root.member_directories())):
            given = member.pyproject.get("project", {}).get("name", "")
            if canonicalize_name(given) == canonicalize_name(name):
                return {"path": str(member.directory)} | marker
        raise Gen2nixError(
            f"{project.directory.name} takes {name} from its workspace to build, and that has no such "
            "member. Fix tool.uv.sources there."
        )
    if "path" in source and "git" not in source:
        return {"path": str((project.directory / source["path"]).resolve())} | marker
    return source


def for_build(
    project: Project, requirements: Sequence[str], flags: Sequence[str], sources: SourcesTable
) -> Pylock:
    settings = _settings(project, *_OF_THE_MACHINE, *_OF_INDEXES, *_OF_PACKAGES)
    files = _files(requirements, settings, sources, build_constraints(project))
    pylock = uv.resolve(project.directory, files, flags, ())
    for directory in (it["directory"] for it in pylock.get("packages", []) if "directory" in it):
        directory["path"] = os.path.relpath(
            project.directory / directory["path"], project.directory
        )
    return pylock


def for_tools(project: Project, requirements: Sequence[str], flags: Sequence[str]) -> Pylock:
    """Locks wheels for gen2nix's own use, which the project's limits are not meant for."""
    flags = [*flags, "--exclude-newer=false", "--only-binary=:all:"]
    without = ("UV_NO_BINARY", "UV_NO_BINARY_PACKAGE")
    try:
        files = _files(requirements, _settings(project, *_OF_THE_MACHINE, *_OF_INDEXES))
        return uv.resolve(project.directory, files, flags, without)
    except Gen2nixError:  # A private index need not mirror our tools.
        files = _files(requirements, _settings(project, *_OF_THE_MACHINE))
        return uv.resolve(project.directory, files, flags, (*without, *uv_variables.INDEXES))


def build_constraints(project: Project) -> list[str]:
    listed = project.uv_table.get("build-constraint-dependencies", [])
    return [it if isinstance(it, str) else it["requirement"] for it in listed]


def _settings(project: Project, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in project.uv_settings.items() if key in keys}


def _files(
    requirements: Sequence[str],
    settings: dict[str, Any],
    sources: SourcesTable | None = None,
    constraints: Sequence[str] = (),
) -> dict[str, str]:
    project = {"name": "gen2nix-build", "version": "0", "dependencies": list(requirements)}
    # As a workspace of its own, it is no part of one that lies around the temporary directory.
    table = {**(sources or {}), "workspace": {"members": []}}
    return {
        "pyproject.toml": tomlkit.dumps({"project": project, "tool": {"uv": table}}),
        "uv.toml": tomlkit.dumps(settings),
        "constraints.txt": "\n".join(constraints),
    }


def check_hashes(project: Project, requirements: Sequence[str], locked: Sequence[Artifact]) -> None:
    """uv checks these as it installs them, which `uv pip compile` does not."""
    is_required = uv_variables.is_on("UV_REQUIRE_BUILD_HASHES")
    is_required |= project.uv_settings.get("require-build-hashes") is True
    for artifact in locked:
        sha256 = artifact.sha256 if isinstance(artifact, File) else "none"
        if trusted := _trusted_hashes(project, artifact):
            if f"sha256:{sha256}" not in trusted:
                raise Gen2nixError(
                    f"the build requirement {artifact.label} has the hash sha256:{sha256}, which "
                    f"{_CONSTRAINTS} does not list. If you trust that file, add its hash there."
                )
        elif is_required and not any(f"#sha256={sha256}" in text for text in requirements):
            raise Gen2nixError(
                "require-build-hashes is set, and the build requirement "
                f"{artifact.name}=={artifact.version} has no hash. Give one in {_CONSTRAINTS}."
            )


def _trusted_hashes(project: Project, artifact: Artifact) -> set[str]:
    """As for uv, a constraint's hashes count only if it names one version or one URL."""
    hashes: set[str] = set()
    for entry in project.uv_table.get("build-constraint-dependencies", []):
        if isinstance(entry, str):
            continue
        constraint = Requirement(entry["requirement"])
        is_pinned = any(
            specifier.operator == "==" and "*" not in specifier.version
            for specifier in constraint.specifier
        )
        has_version = is_pinned and constraint.specifier.contains(artifact.version or "0")
        if canonicalize_name(constraint.name) == artifact.name and (has_version or constraint.url):
            hashes.update(text.lower() for text in entry.get("hashes", []))
    return hashes
