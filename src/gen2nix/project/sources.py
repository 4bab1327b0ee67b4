"""Finds where `tool.uv.sources` sends a build's requirements: to an index, git or a path."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gen2nix.model.errors import Gen2nixError
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv_settings

Table = dict[str, Any]


def table(folder: Path, names: Collection[str], top: Path | None = None) -> Table:
    """Returns a [tool.uv] with the sources of these names, which means the same in any folder.

    A package's own entry hides that of its workspace's root, which is looked for up to `top`.
    """
    projects = list(_with_root(folder, top)) if names else []
    sources: dict[str, list[Table]] = {}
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
        for index in uv_settings.with_absolute_indexes(it.uv_table, it.folder).get("index", [])
        if index.get("name") in named
    }
    return {"sources": sources, "index": list(indexes.values())} if sources else {}


def joined(first: Table, second: Table) -> Table:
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


def _with_root(folder: Path, top: Path | None) -> Iterator[Project]:
    if not (folder / "pyproject.toml").is_file():
        return
    yield (own := Project(folder))
    parents = (it for it in folder.parents if top is None or it.is_relative_to(top))
    above = next((Project(it) for it in parents if (it / "pyproject.toml").is_file()), None)
    if above and "workspace" not in own.uv_table and folder in above.member_folders():
        yield above


def _absolute(name: str, source: Table, project: Project, root: Project) -> Table:
    marker = {"marker": source["marker"]} if "marker" in source else {}
    if source.get("workspace"):
        for member in (root, *map(Project, root.member_folders())):
            given = member.pyproject.get("project", {}).get("name", "")
            if canonicalize_name(given) == canonicalize_name(name):
                return {"path": str(member.folder)} | marker
        raise Gen2nixError(
            f"{project.folder.name} takes {name} from its workspace to build, and that has no such "
            "member. Fix tool.uv.sources there."
        )
    if "path" in source and "git" not in source:
        return {"path": str((project.folder / source["path"]).resolve())} | marker
    return source
