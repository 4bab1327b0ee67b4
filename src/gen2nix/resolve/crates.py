"""Pins the crates of each Rust source. The system's cargo fetches them, by the user's mirror."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gen2nix import console
from gen2nix.errors import Gen2nixError
from gen2nix.model.artifacts import Folder, GitTree
from gen2nix.model.learnt import Crate, Crates
from gen2nix.model.packages import Node, Packages
from gen2nix.model.resolved import Resolved, Watched
from gen2nix.nixlib.steps.install import archives
from gen2nix.programs import cargo, nix
from gen2nix.programs.cargo import Locked
from gen2nix.resolve import probe
from gen2nix.resolve.context import Context
from gen2nix.resolve.host_tools import HostTools
from gen2nix.store.store import store_path
from gen2nix.text import without_user
from gen2nix.textfiles import read_toml, text_of

_OF_CARGO = ("Cargo.toml", "Cargo.lock")


class CratePinner:
    def __init__(
        self, context: Context, earlier: Mapping[str, Crates], fetched: Mapping[str, Crates]
    ) -> None:
        """The crates of `fetched` were pinned in this run, for another platform."""
        self._context, self._store = context, context.store
        self._known, self._fetched = {**earlier, **fetched}, set(fetched)

    def current(self, node: Node) -> Crates | None:
        """Returns the pins if they still stand, and this machine has their files and addresses."""
        known, store = self._known.get(node.id), self._store
        if known is None or "rust" not in node.languages or known.question != self._question(node):
            return None
        if store.may_fetch and node.id not in self._fetched:
            if any(it.sha256 not in store.addresses for it in known.crates):
                return None
            if nix.missing(store_path(it.download) for it in known.crates):
                return None
        return known

    def watched(self, packages: Packages) -> Iterator[Watched]:
        for node in packages.nodes.values():
            if "rust" in node.languages and isinstance(node.artifact, Folder):
                folders = {it.parent for it in self._local_files(node.artifact, _OF_CARGO)}
                yield Watched([("file", str(it / name)) for it in folders for name in _OF_CARGO])

    def pin(self, resolved: Resolved, id: str) -> None:
        node, known = resolved.packages.nodes[id], self._known.get(id)
        self._store.require_fetching(f"the crates of {id} changed")
        path = self._path(resolved, id)
        console.say(f"Fetching the crates of {id}")
        crates, locks = dict[tuple[str, ...], Crate](), dict[str, str]()
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve() / "tree"
            folder, home = self._lay_out(node, top)
            given = {it: text_of(it) for it in top.rglob("Cargo.lock")}
            # What cargo made before is kept for a source that still has no lock.
            for name, text in known.locks.items() if known else ():
                lock = Path(os.path.normpath(folder / name))
                if lock.is_relative_to(top) and lock.parent.is_dir() and lock not in given:
                    lock.write_text(text, encoding="utf-8")
            tool = cargo.Cargo(id, path, home)
            manifests = resolved.packages.builds[id].source.manifests
            for manifest in () if _is_vendored(folder, top) else manifests:
                lock, locked = tool.fetch(folder / manifest)
                if text_of(lock) != given.get(lock):
                    locks[os.path.relpath(lock, folder)] = text_of(lock)
                crates |= {(it.name, it.version, it.origin): it for it in self._add(locked, known)}
        pinned = tuple(crates[key] for key in sorted(crates))
        self._known[id] = Crates(question=self._question(node), crates=pinned, locks=locks)
        self._fetched.add(id)

    def _path(self, resolved: Resolved, id: str) -> str:
        """Returns a search path with the Rust that builds the source, if that runs here."""
        if resolved.packages.target.platform != nix.HOST_PLATFORM:
            earlier = self._context.generated.pins(self._context.name, nix.HOST_PLATFORM)
            return HostTools(self._context, earlier).path_with_rust()
        tools = probe.build(self._store, resolved, id, "trialTools", f"build the Rust for {id}")
        return str(json.loads((tools / "tools.json").read_bytes())["variables"]["PATH"])

    def _question(self, node: Node) -> str:
        artifact = node.artifact
        if not isinstance(artifact, Folder):
            return artifact.sha256[:16]
        texts = [text_of(file) for file in self._local_files(artifact, _OF_CARGO)]
        return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]

    def _local_files(self, folder: Folder, endings: tuple[str, ...]) -> list[Path]:
        """A crate may belong to a workspace, or depend on one, anywhere in its checkout."""
        site = self._context.checkouts.site(self._context.project, folder.path)
        paths = sorted({*site.files, *site.tree.without_litter(site.tree.unignored("."))})
        files = (site.tree.top / path for path in paths if path.endswith(endings))
        return [file for file in files if file.is_file()]

    def _lay_out(self, node: Node, top: Path) -> tuple[Path, Path]:
        """Makes a copy that cargo may write to. Returns the package, and where to run cargo."""
        artifact, project = node.artifact, self._context.project
        if isinstance(artifact, Folder):
            site = self._context.checkouts.site(project, artifact.path)
            for file in self._local_files(artifact, (*_OF_CARGO, ".rs", *cargo.SETTINGS)):
                copy = top / file.relative_to(site.tree.top)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(b"" if file.suffix == ".rs" else file.read_bytes())
            return top / site.place, site.folder
        self._store.ensure([artifact])
        source = store_path(artifact)
        if source.is_dir():
            shutil.copytree(source, top, symlinks=True)
        else:
            archives.unpack(source, top.with_name("unpacked")).rename(top)
        for path in (it for it in (top, *top.rglob("*")) if not it.is_symlink()):
            path.chmod(path.stat().st_mode | 0o200)
        return top / artifact.subdirectory, project.folder

    def _add(self, locked: list[Locked], known: Crates | None) -> Iterator[Crate]:
        """Puts the crates into the store, from cargo's cache or from their repositories."""
        store, files = self._store, {}
        trees = {it.origin: it.sha256 for it in known.crates} if known else {}
        for it in locked:
            crate = Crate(name=it.name, version=it.version, sha256=it.checksum, origin=it.origin)
            if it.file is None:
                crate = self._from_git(crate, it, trees)
            else:
                files[store_path(crate.download)] = it.file
            if it.address and crate.sha256 not in store.addresses:
                store.note_address(crate.sha256, it.address)
            yield crate
        nix.add_files([files[path] for path in sorted(nix.missing(files))])
        if wrong := sorted(files[path] for path in nix.missing(files)):
            raise Gen2nixError(f"{wrong[0]} has not the hash of Cargo.lock. Delete that file.")

    def _from_git(self, crate: Crate, locked: Locked, trees: dict[str, str]) -> Crate:
        origin = f"git+{without_user(crate.origin.removeprefix('git+'))}"
        rev, sha256 = origin.rpartition("#")[2], trees.get(origin, "")
        tree = GitTree(
            name=crate.name, source="git", rev=rev, sha256=sha256, address=locked.address
        )
        if not sha256 or nix.missing([store_path(tree)]):
            (fetched,) = self._store.fetch(
                f"Fetching {crate.name}", [tree], lambda _: None
            ).values()
            tree = tree.model_copy(update={"sha256": fetched.sha256})
        trees[origin], top = tree.sha256, store_path(tree)
        for manifest in sorted(top.rglob("Cargo.toml"), key=lambda it: (len(it.parts), it)):
            with suppress(Gen2nixError):  # A repository may hold templates, which are no TOML.
                if read_toml(manifest).get("package", {}).get("name") == crate.name:
                    update = {"subdirectory": str(manifest.parent.relative_to(top))}
                    update |= {"sha256": tree.sha256, "origin": origin, "manifest": locked.manifest}
                    return crate.model_copy(update=update)
        raise Gen2nixError(f"{locked.address} has no crate {crate.name}. Fix Cargo.lock.")


def _is_vendored(folder: Path, top: Path) -> bool:
    above = (it for it in (folder, *folder.parents) if it.is_relative_to(top))
    texts = (text_of(it / name) for it in above for name in cargo.SETTINGS)
    return any(re.search(r"(?m)^\s*directory\s*=", text) for text in texts)
