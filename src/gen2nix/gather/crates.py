"""Pins the crates of each Rust source. The system's cargo fetches them, by the user's mirror."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import tomli

from gen2nix.builders.install import archives
from gen2nix.builders.source.cargo import other_rust
from gen2nix.decide.needs import inputs
from gen2nix.fetch.store import store_path
from gen2nix.gather import probe
from gen2nix.gather.context import Context
from gen2nix.gather.host_tools import HostTools
from gen2nix.inspect.source import toolchain_candidates
from gen2nix.model.artifacts import GitTree, LocalDirectory
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import Program
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import Resolved, Watched
from gen2nix.model.record import Crate, Crates
from gen2nix.project.local_package import LocalPackage
from gen2nix.tools import cargo, cargo_settings, console, nix
from gen2nix.tools.cargo import Locked
from gen2nix.tools.textfiles import text_of

OF_CARGO = ("Cargo.toml", "Cargo.lock")


class CratePinner:
    def __init__(
        self, context: Context, earlier: Mapping[str, Crates], fetched: Mapping[str, Crates]
    ) -> None:
        """The crates of `fetched` were pinned in this run, for another platform."""
        self._context, self._store = context, context.store
        self._known, self._fetched = {**earlier, **fetched}, set(fetched)

    def current(self, node: Node, env: Mapping[str, str]) -> Crates | None:
        """Returns the pins if they still stand, and this machine has their files and addresses."""
        known, store = self._known.get(node.id), self._store
        if known is None or "rust" not in node.languages or self._is_to_renew(node):
            return None
        exact = inputs.exact_rust(node, env)
        now = self._question(node), self._settings_digest(node), exact.version if exact else ""
        if (known.cache_key, known.settings, known.rust) != now:
            return None
        if store.may_fetch and node.id not in self._fetched:
            if any(it.sha256 not in store.urls for it in known.crates):
                return None
            if nix.missing(store_path(it.download) for it in known.crates):
                return None
        return known

    def names(self, node: Node) -> list[str]:
        """Returns the crates that were last pinned, even if those pins no longer stand."""
        known = self._known.get(node.id)
        return [crate.name for crate in known.crates] if known and "rust" in node.languages else []

    def watched(self, packages: Packages) -> Iterator[Watched]:
        for _, site in self._local_sources(packages):
            directories = {file.parent for file in local_files(site, OF_CARGO)}
            files = [directory / name for directory in directories for name in OF_CARGO]
            files += [
                *toolchain_candidates(site.outermost, site.directory),
                *settings_files(site),
            ]
            yield Watched([("file", str(file)) for file in files])

    def overruling_files(self, packages: Packages) -> Iterator[Path]:
        """Yields the files in whose place a build takes what was pinned.

        It would not notice an edit of them, so Nix must.
        """
        for node, site in self._local_sources(packages):
            yield from toolchain_candidates(site.outermost, site.directory)
            pins = packages.builds[node.id].crates
            for name in pins.locks if pins else ():
                lock = Path(os.path.normpath(site.directory / name))
                # A backend that uv ran in this update may have left a lock, which is no edit.
                if site.tree.is_shared(lock) or not lock.exists():
                    yield lock

    def pin(self, resolved: Resolved, id: str) -> None:
        node, build = resolved.packages.nodes[id], resolved.packages.builds[id]
        self._store.require_fetching(f"the crates of {id} changed")
        exact = inputs.exact_rust(node, build.env)
        path = self._path(resolved, id, exact)
        console.say(f"Fetching the crates of {id}")
        locked, locks = list[Locked](), dict[str, str]()
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve() / "tree"
            # cargo runs where it would under uv, and so reads the same settings.
            if isinstance(node.artifact, LocalDirectory):
                site = self._site(node.artifact)
                refuse_shared_credentials(id, site)
                directory, cwd, roots = (
                    copy_local(site, top),
                    site.directory,
                    [top, site.tree.top],
                )
            else:
                self._store.ensure([node.artifact])
                copy_fetched(store_path(node.artifact), top)
                directory = cwd = top / node.artifact.subdirectory
                roots = [top]
            given = {file: text_of(file) for file in top.rglob("Cargo.lock")}
            advice = ""
            if self._restore_locks(node, directory, top):
                advice = f" `gen2nix update --upgrade-build {node.name}` locks its crates anew."
            tool = cargo.Cargo(id, path, cwd, roots, build.env, advice)
            for manifest in build.source.manifests:
                lock, found = tool.fetch(directory / manifest)
                locked += found
                if text_of(lock) != given.get(lock):
                    locks[os.path.relpath(lock, directory)] = text_of(lock)
            registries = tool.registries(list(top.rglob("Cargo.toml")))
            source_names = cargo_settings.source_names(tool.own_settings())
            added = self._add([it for it in locked if not it.is_vendored], self._known.get(id))
            crates = {(crate.name, crate.version, crate.origin): crate for crate in added}
        origins = {crate.origin for crate in crates.values()}
        self._known[id] = Crates(
            cache_key=self._question(node),
            crates=tuple(crates[key] for key in sorted(crates)),
            locks=locks,
            settings=self._settings_digest(node),
            rust=exact.version if exact else "",
            registries=registries,
            source_names={url: name for url, name in source_names.items() if url in origins},
            vendored=tuple(sorted({crate.origin for crate in locked if crate.is_vendored})),
        )
        self._fetched.add(id)

    def _is_to_renew(self, node: Node) -> bool:
        """Tells whether the user wants newer crates than those that cargo once locked for it."""
        known = self._known.get(node.id)
        if known is None or not known.locks or node.id in self._fetched:
            return False
        return self._context.renews_build_of(node.name)

    def _restore_locks(self, node: Node, directory: Path, top: Path) -> bool:
        """Puts back the locks that cargo made or completed before. Tells whether there was one."""
        known, is_restored = self._known.get(node.id), False
        if known is None or self._is_to_renew(node):
            return False
        is_unchanged = known.cache_key == self._question(node)
        for name, text in known.locks.items():
            lock = (directory / name).resolve()
            is_inside = lock.is_relative_to(top) and lock.parent.is_dir()
            if is_inside and _stands_for(text, text_of(lock), is_unchanged=is_unchanged):
                lock.write_text(text, encoding="utf-8")
                is_restored = True
        return is_restored

    def _path(self, resolved: Resolved, id: str, exact: Program | None) -> str:
        """Returns a search path with the Rust that builds the source, if that runs here."""
        if resolved.packages.target.platform == nix.HOST_PLATFORM:
            tools = probe.build_attribute(
                self._store, resolved, id, "trialTools", f"build the Rust for {id}"
            )
            path = str(json.loads((tools / "tools.json").read_bytes())["variables"]["PATH"])
            if exact and (found := other_rust(exact.version, path)):
                raise Gen2nixError(
                    f"{id} needs Rust {exact.version} ({exact.evidence}), but your nixpkgs has "
                    f"{found}. {exact.remedy} The pinned system has most versions."
                )
            if shutil.which("cargo", path=path):  # It has none if an override is to bring one.
                return path
        earlier = self._context.generated.pins(self._context.name, nix.HOST_PLATFORM)
        return HostTools(self._context, earlier).path_with_rust(id, exact)

    def _question(self, node: Node) -> str:
        artifact = node.artifact
        if not isinstance(artifact, LocalDirectory):
            return artifact.sha256[:16]
        return _digest(local_files(self._site(artifact), OF_CARGO))

    def _settings_digest(self, node: Node) -> str:
        if not isinstance(node.artifact, LocalDirectory):
            return ""
        return _digest(shared_settings(self._site(node.artifact)))

    def _site(self, directory: LocalDirectory) -> LocalPackage:
        return self._context.checkouts.site(self._context.project, directory.path)

    def _local_sources(self, packages: Packages) -> Iterator[tuple[Node, LocalPackage]]:
        for node in packages.nodes.values():
            if "rust" in node.languages and isinstance(node.artifact, LocalDirectory):
                yield node, self._site(node.artifact)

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
            if it.url and crate.sha256 not in store.urls:
                store.note_url(crate.sha256, it.url)
            yield crate
        nix.add_files([files[path] for path in sorted(nix.missing(files))])
        if wrong := sorted(files[path] for path in nix.missing(files)):
            raise Gen2nixError(f"{wrong[0]} has not the hash of Cargo.lock. Delete that file.")

    def _from_git(self, crate: Crate, locked: Locked, trees: dict[str, str]) -> Crate:
        rev, sha256 = crate.origin.rpartition("#")[2], trees.get(crate.origin, "")
        tree = GitTree(name=crate.name, source="git", rev=rev, sha256=sha256, url=locked.url)
        if not sha256 or nix.missing([store_path(tree)]):
            (fetched,) = self._store.fetch(
                f"Fetching {crate.name}", [tree], lambda _: None
            ).values()
            tree = tree.model_copy(update={"sha256": fetched.sha256})
        trees[crate.origin] = tree.sha256
        if not (store_path(tree) / locked.subdirectory / "Cargo.toml").is_file():
            raise Gen2nixError(
                f"commit {rev[:12]} of {locked.url} has no {locked.subdirectory}/Cargo.toml, "
                f"where cargo found {crate.name}. Delete git/checkouts in CARGO_HOME."
            )
        place = {"subdirectory": locked.subdirectory, "manifest": locked.manifest}
        return crate.model_copy(update={"sha256": tree.sha256, **place})


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(repr(list(map(text_of, files))).encode()).hexdigest()[:16]


def _stands_for(stored: str, own: str, *, is_unchanged: bool) -> bool:
    """Tells whether a lock that cargo made or completed still stands for the source's own.

    cargo may have dropped crates from that one, which is right until the source changes.
    """
    try:
        stored_crates, own_crates = (tomli.loads(it).get("package", []) for it in (stored, own))
    except tomli.TOMLDecodeError:
        return False  # cargo names the fault.
    kept = {(it["name"], it["version"], it.get("source")) for it in stored_crates}
    local = {name for name, _, source in kept if source is None}
    for crate in own_crates:
        is_lost = (crate.get("name"), crate.get("version"), crate.get("source")) not in kept
        # In an older record, a [patch] of the project may have put a directory in a crate's place.
        if "source" in crate and is_lost and (not is_unchanged or crate["name"] in local):
            return False
    return True


def settings_files(site: LocalPackage) -> list[Path]:
    levels = [
        it for it in (site.directory, *site.directory.parents) if it.is_relative_to(site.tree.top)
    ]
    return [level / name for level in levels for name in cargo_settings.FILES]


def shared_settings(site: LocalPackage) -> list[Path]:
    """Leaves out an ignored file, which may hold tokens and which no teammate has."""
    return [it for it in settings_files(site) if it.is_file() and site.tree.is_shared(it)]


def refuse_shared_credentials(id: str, site: LocalPackage) -> None:
    for file in shared_settings(site):
        if cargo_settings.has_credentials(file):
            raise Gen2nixError(
                f"{file} has credentials, and the build of {id} would copy it into the store. "
                "Move them to CARGO_HOME, as `cargo login` does, or have git ignore that file."
            )


def _local_paths(site: LocalPackage) -> list[str]:
    """A crate may belong to a workspace, or depend on one, anywhere in its checkout."""
    return sorted({*site.files, *site.tree.without_tool_output(site.tree.unignored("."))})


def local_files(site: LocalPackage, endings: tuple[str, ...]) -> list[Path]:
    files = (site.tree.top / path for path in _local_paths(site) if path.endswith(endings))
    return [file for file in files if file.is_file()]


def copy_local(site: LocalPackage, top: Path) -> Path:
    """Copies what cargo needs to lock, since it writes the lock. Returns the package's copy."""
    for file in local_files(site, (*OF_CARGO, ".rs")):
        copy = top / file.relative_to(site.tree.top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"" if file.suffix == ".rs" else file.read_bytes())
    for path in _local_paths(site):
        link = site.tree.top / path
        if link.is_symlink() and link.is_dir() and not site.tree.leads_out(path):
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).symlink_to(os.readlink(link))
    return top / site.place


def copy_fetched(source: Path, top: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, top, symlinks=True)
    else:
        archives.unpack(source, top.with_name("unpacked")).rename(top)
    for path in (it for it in (top, *top.rglob("*")) if not it.is_symlink()):
        path.chmod(path.stat().st_mode | 0o200)
