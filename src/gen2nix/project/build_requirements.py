"""Has uv lock a build's requirements as it does for a build, apart from the project's lock."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.project.select import Pylock
from gen2nix.project.uv_project import Project, project_above
from gen2nix.runtime import uv_variables
from gen2nix.tools import uv, uv_settings

SourcesTable = dict[str, Any]

# A build gets only the settings below. Constraints, overrides, `resolution` and [tool.uv.pip] are
# not among them, though `uv pip compile` would take them up.
_MACHINE_KEYS = (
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
_INDEX_KEYS = (*uv_settings.INDEX_KEYS, "index-strategy", "no-index")
_PACKAGE_KEYS = (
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


def sources_table(
    directory: Path, names: Collection[str], repo_root: Path | None = None
) -> SourcesTable:
    """Returns a [tool.uv] with the sources of these names, which means the same in any directory.

    A package's entry hides that of its workspace's root, which is looked for up to `repo_root`.
    """
    if not names or not (directory / "pyproject.toml").is_file():
        return {}
    package = Project(directory)
    root = _workspace_root(package, repo_root)
    projects = [package] if root is package else [root, package]

    sources: dict[str, list[SourcesTable]] = {}
    for project in projects:
        for name, entry in project.uv_table.get("sources", {}).items():
            if canonicalize_name(name) in names:
                general = _general_sources(entry)
                absolute = [_absolute(name, source, project, root) for source in general]
                sources[canonicalize_name(name)] = absolute
    sources = {name: listed for name, listed in sources.items() if listed}
    if not sources:
        return {}

    index_names = set[str]()
    for listed in sources.values():
        index_names.update(source["index"] for source in listed if "index" in source)
    return {"sources": sources, "index": _explicit_indexes(projects, index_names)}


def _general_sources(entry: Any) -> list[SourcesTable]:
    """Leaves out the sources that are only for an extra or a group, since a build has neither."""
    sources = uv_settings.listed(entry)
    return [source for source in sources if "extra" not in source and "group" not in source]


def _explicit_indexes(projects: Sequence[Project], names: Collection[str]) -> list[dict[str, Any]]:
    """Returns the indexes of these names. Of two with one name, the later project's counts."""
    indexes = {}
    for project in projects:
        table = uv_settings.with_absolute_indexes(project.uv_table, project.directory)
        for index in table.get("index", []):
            if index.get("name") in names:
                indexes[index["name"]] = index | {"explicit": True, "default": False}
    return list(indexes.values())


def join_sources(first: SourcesTable, second: SourcesTable) -> SourcesTable:
    """Joins two results of `sources_table`. If one name means two indexes, the second's changes."""
    if not first or not second:
        return first or second
    first_urls = {index["name"]: index["url"] for index in first["index"]}
    indexes = list(first["index"])
    new_names = {}
    for index in second["index"]:
        name = index["name"]
        if name not in first_urls:
            indexes.append(index)
        elif first_urls[name] != index["url"]:
            new_names[name] = f"{name}-2"
            indexes.append(index | {"name": new_names[name]})

    def renamed(source: SourcesTable) -> SourcesTable:
        if source.get("index") in new_names:
            return source | {"index": new_names[source["index"]]}
        return source

    sources = {}
    for package, listed in second["sources"].items():
        sources[package] = [renamed(source) for source in listed]
    return {"sources": sources | first["sources"], "index": indexes}


def _workspace_root(package: Project, repo_root: Path | None) -> Project:
    """Returns the root of the package's workspace, or the package itself if it is no member."""
    above = project_above(package.directory)
    if above is None or "workspace" in package.uv_table:
        return package
    if repo_root is not None and not above.is_relative_to(repo_root):
        return package
    root = Project(above)
    return root if package.directory in root.member_directories() else package


def _absolute(name: str, source: SourcesTable, project: Project, root: Project) -> SourcesTable:
    marker = {"marker": source["marker"]} if "marker" in source else {}
    if source.get("workspace"):
        for member in (root, *map(Project, root.member_directories())):
            member_name = member.pyproject.get("project", {}).get("name", "")
            if canonicalize_name(member_name) == canonicalize_name(name):
                return {"path": str(member.directory)} | marker
        raise Gen2nixError(
            f"{project.directory.name} takes {name} from its workspace to build, and that has no "
            "such member. Fix tool.uv.sources there."
        )
    if "path" in source and "git" not in source:
        return {"path": str((project.directory / source["path"]).resolve())} | marker
    return source


def for_build(
    project: Project,
    target: Target,
    requirements: Sequence[str],
    flags: Sequence[str],
    sources: SourcesTable,
) -> Pylock:
    settings = _settings(project, *_MACHINE_KEYS, *_INDEX_KEYS, *_PACKAGE_KEYS)
    files = _files_for_uv(requirements, settings, sources, build_constraints(project))
    pylock = uv.resolve(project.directory, target, files, flags, ())
    for entry in pylock.get("packages", []):
        if "directory" in entry:
            absolute = project.directory / entry["directory"]["path"]
            entry["directory"]["path"] = os.path.relpath(absolute, project.directory)
    return pylock


def for_tools(
    project: Project, target: Target, requirements: Sequence[str], flags: Sequence[str]
) -> Pylock:
    """Locks wheels for gen2nix's own use, which the project's limits are not meant for."""
    flags = [*flags, "--exclude-newer=false", "--only-binary=:all:"]
    without = ("UV_NO_BINARY", "UV_NO_BINARY_PACKAGE")
    try:
        files = _files_for_uv(requirements, _settings(project, *_MACHINE_KEYS, *_INDEX_KEYS))
        return uv.resolve(project.directory, target, files, flags, without)
    except Gen2nixError:  # A private index need not mirror our tools.
        files = _files_for_uv(requirements, _settings(project, *_MACHINE_KEYS))
        return uv.resolve(
            project.directory, target, files, flags, (*without, *uv_variables.INDEXES)
        )


def build_constraints(project: Project) -> list[str]:
    listed = project.uv_table.get("build-constraint-dependencies", [])
    return [entry if isinstance(entry, str) else entry["requirement"] for entry in listed]


def _settings(project: Project, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in project.uv_settings.items() if key in keys}


def _files_for_uv(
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
    """uv checks build requirements as it installs them, which `uv pip compile` does not."""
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
