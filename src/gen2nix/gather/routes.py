"""A route says where `tool.uv.sources` sends some of one build's requirements."""

import hashlib
import os
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from gen2nix.builders.install import archives
from gen2nix.fetch.store import store_path
from gen2nix.gather.context import Context
from gen2nix.model.artifacts import Download, Folder, GitAddress, GitTree
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Node
from gen2nix.pipeline import stamp
from gen2nix.project import sources
from gen2nix.project.sources import Table
from gen2nix.tools import console
from gen2nix.tools.textfiles import read_toml


@dataclass(frozen=True)
class Routes:
    local: Table  # The user's own files give these.
    fetched: Download | None = None  # This source gives more, but only a store that fetches has it.
    names: Collection[str] = ()

    @classmethod
    def of(cls, context: Context, node: Node, own: set[str], extra: set[str]) -> "Routes":
        """As in uv, the package routes its own requirements, and the project the extra ones."""
        folder, artifact = context.project.folder, node.artifact
        local = sources.table(folder, extra)
        if isinstance(artifact, Folder):
            return cls(
                sources.joined(sources.table((folder / artifact.path).resolve(), own), local)
            )
        names = own.intersection((node.facts.source and node.facts.source.routed) or ())
        return cls(local, artifact if names else None, names)

    def paths(self) -> list[Path]:
        listed = (it for all in self.local.get("sources", {}).values() for it in all)
        return [Path(it["path"]) for it in listed if "path" in it and "git" not in it]

    def digest(self, project: Path) -> str:
        """Is the same in every checkout, and changes when the requirements must be locked again."""
        if not self.local and not self.fetched:
            return ""
        text = console.redact_addresses(repr(self.local.get("sources")))
        for path in sorted(self.paths(), reverse=True):
            text = text.replace(repr(str(path)), os.path.relpath(path, project.resolve()))
            text += _content(path)
        for url in (it["url"] for it in self.local.get("index", [])):
            is_folder = url.startswith("/")
            text += os.path.relpath(url, project) if is_folder else console.redact_addresses(url)
        text += self.fetched.sha256 if self.fetched else ""
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def table(self, context: Context) -> Table:
        if self.fetched is None:
            return self.local
        context.store.ensure([self.fetched])
        with tempfile.TemporaryDirectory() as scratch:
            top = store_path(self.fetched)
            top = top if top.is_dir() else archives.unpack(top, Path(scratch).resolve() / "tree")
            own = sources.table(top / self.fetched.subdirectory, self.names, top)
        for name, listed in own.get("sources", {}).items():
            for source in (it for it in listed if "path" in it and "git" not in it):
                source |= _inside(context, self.fetched, name, Path(source.pop("path")), top)
        return sources.joined(own, self.local)


def _inside(context: Context, fetched: Download, name: str, path: Path, top: Path) -> Table:
    """Names a folder of a git source by that source's commit."""
    if isinstance(fetched, GitTree) and path.is_relative_to(top) and path.is_dir():
        url = GitAddress.parse(fetched.address or context.store.addresses[fetched.sha256]).url
        source = {"git": context.store.client.logins.added_to(url), "rev": fetched.rev}
        return source | {"subdirectory": str(path.relative_to(top))}
    raise Gen2nixError(
        f"{fetched.name} takes {name} from a path to build, which gen2nix can follow only to a "
        f"folder of a git source. Take {fetched.name} from git, from a local folder, or as a wheel."
    )


def _content(path: Path) -> str:
    if (path / "pyproject.toml").is_file():
        return repr(read_toml(path / "pyproject.toml").get("project", {}).get("dependencies"))
    return stamp.digest(str(path)) or ""
