"""Pins the crates of each Rust source. The system's cargo fetches them, by the user's mirror."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import tomli

from gen2nix.builders.install import archives
from gen2nix.builders.source.cargo import other_rust
from gen2nix.builders.source.local import make_writable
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
from gen2nix.model.text import short_hash
from gen2nix.project.checkouts import LocalPackage
from gen2nix.tools import cargo, cargo_settings, console, nix
from gen2nix.tools.cargo import Locked
from gen2nix.tools.textfiles import text_of

_CARGO_FILES = ("Cargo.toml", "Cargo.lock")


class CratePinner:
    def __init__(
        self, context: Context, earlier: Mapping[str, Crates], fetched: Mapping[str, Crates]
    ) -> None:
        """The crates of `fetched` were pinned in this run, for another platform."""
        self._context = context
        self._store = context.store
        self._known = {**earlier, **fetched}
        self._fetched = set(fetched)

    def current(self, node: Node, env: Mapping[str, str]) -> Crates | None:
        """Returns the pins if they still stand, and this machine has their files and URLs."""
        known = self._known.get(node.id)
        store = self._store
        if known is None or "rust" not in node.languages or self._is_to_renew(node):
            return None
        exact = inputs.exact_rust(node, env)
        now = self._cache_key(node), self._settings_digest(node), exact.version if exact else ""
        if (known.cache_key, known.settings, known.rust) != now:
            return None
        if store.may_fetch and node.id not in self._fetched:
            if any(crate.sha256 not in store.urls for crate in known.crates):
                return None
            if nix.missing(store_path(crate.download) for crate in known.crates):
                return None
        return known

    def names(self, node: Node) -> list[str]:
        """Returns the crates that were last pinned, even if those pins no longer stand."""
        known = self._known.get(node.id)
        return [crate.name for crate in known.crates] if known and "rust" in node.languages else []

    def watched(self, packages: Packages) -> Iterator[Watched]:
        for _, package in self._local_sources(packages):
            files = [*toolchain_candidates(package.outermost, package.directory)]
            files += _settings_files(package)
            for directory in {file.parent for file in _local_files(package, _CARGO_FILES)}:
                files += [directory / name for name in _CARGO_FILES]
            yield Watched([package.input_name("bytes", str(file)) for file in files])

    def overruling_files(self, packages: Packages) -> Iterator[Path]:
        """Yields the files in whose place a build takes what was pinned.

        The build would not notice an edit of them, so Nix must.
        """
        for node, package in self._local_sources(packages):
            yield from toolchain_candidates(package.outermost, package.directory)
            pins = packages.builds[node.id].crates
            for name in pins.locks if pins else ():
                lock = Path(os.path.normpath(package.directory / name))
                # A backend that uv ran in this update may have left a lock, which is no edit.
                if package.tree.is_shared(lock) or not lock.exists():
                    yield lock

    def pin(self, resolved: Resolved, package_id: str) -> None:
        node = resolved.packages.nodes[package_id]
        build = resolved.packages.builds[package_id]
        self._store.require_fetching(f"the crates of {package_id} changed")
        exact = inputs.exact_rust(node, build.env)
        path = self._path(resolved, package_id, exact)
        console.say(f"Fetching the crates of {package_id}")
        locked: list[Locked] = []
        locks: dict[str, str] = {}
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve() / "tree"
            # cargo runs where it would under uv, and so reads the same settings.
            if isinstance(node.artifact, LocalDirectory):
                package = self._context.local_package(node.artifact)
                _refuse_shared_credentials(package_id, package)
                directory = _copy_local(package, root)
                cwd = package.directory
                roots = [root, package.tree.root]
            else:
                self._store.ensure([node.artifact])
                _copy_fetched(store_path(node.artifact), root)
                directory = cwd = root / node.artifact.subdirectory
                roots = [root]
            original_locks = {file: text_of(file) for file in root.rglob("Cargo.lock")}
            advice = ""
            if self._restore_locks(node, directory, root):
                advice = f" `gen2nix update --upgrade-build {node.name}` locks its crates anew."
            tool = cargo.Cargo(package_id, path, cwd, roots, build.env, advice)
            for manifest in build.source.manifests:
                lock, found = tool.fetch(directory / manifest)
                locked += found
                if text_of(lock) != original_locks.get(lock):
                    locks[os.path.relpath(lock, directory)] = text_of(lock)
            registries = tool.registries(list(root.rglob("Cargo.toml")))
            source_names = cargo_settings.source_names(tool.own_settings())
            to_add = [crate for crate in locked if not crate.is_vendored]
            added = self._add(to_add, self._known.get(package_id))
            crates = {(crate.name, crate.version, crate.origin): crate for crate in added}
        origins = {crate.origin for crate in crates.values()}
        self._known[package_id] = Crates(
            cache_key=self._cache_key(node),
            crates=tuple(crates[key] for key in sorted(crates)),
            locks=locks,
            settings=self._settings_digest(node),
            rust=exact.version if exact else "",
            registries=registries,
            source_names={url: name for url, name in source_names.items() if url in origins},
            vendored=tuple(sorted({crate.origin for crate in locked if crate.is_vendored})),
        )
        self._fetched.add(package_id)

    def _is_to_renew(self, node: Node) -> bool:
        """Tells whether the user wants newer crates than those that cargo once locked for it."""
        known = self._known.get(node.id)
        if known is None or not known.locks or node.id in self._fetched:
            return False
        return self._context.renews_build_of(node.name)

    def _restore_locks(self, node: Node, directory: Path, root: Path) -> bool:
        """Puts back the locks that cargo made or completed before. Tells whether there was one."""
        known = self._known.get(node.id)
        is_restored = False
        if known is None or self._is_to_renew(node):
            return False
        is_unchanged = known.cache_key == self._cache_key(node)
        for name, text in known.locks.items():
            lock = (directory / name).resolve()
            is_inside = lock.is_relative_to(root) and lock.parent.is_dir()
            if is_inside and _stands_for(text, text_of(lock), is_unchanged=is_unchanged):
                lock.write_text(text, encoding="utf-8")
                is_restored = True
        return is_restored

    def _path(self, resolved: Resolved, package_id: str, exact: Program | None) -> str:
        """Returns a search path with the Rust that builds the source, if that runs here."""
        if resolved.packages.target.platform == nix.HOST_PLATFORM:
            tools = probe.build_attribute(
                self._store, resolved, package_id, "trialTools", f"build the Rust for {package_id}"
            )
            path = str(json.loads((tools / "tools.json").read_bytes())["variables"]["PATH"])
            if exact and (found := other_rust(exact.version, path)):
                raise Gen2nixError(
                    f"{package_id} needs Rust {exact.version} ({exact.evidence}), but your "
                    f"nixpkgs has {found}. {exact.remedy} conda-forge has most versions."
                )
            if shutil.which(
                "cargo", path=path
            ):  # The path has none if an override is to bring one.
                return path
        stored_name = self._context.stored_name(self._context.name)
        earlier = self._context.generated.pins(stored_name, nix.HOST_PLATFORM)
        return HostTools(self._context, earlier).path_with_rust(package_id, exact)

    def _cache_key(self, node: Node) -> str:
        artifact = node.artifact
        if not isinstance(artifact, LocalDirectory):
            return artifact.sha256[:16]
        return _digest(_local_files(self._context.local_package(artifact), _CARGO_FILES))

    def _settings_digest(self, node: Node) -> str:
        if not isinstance(node.artifact, LocalDirectory):
            return ""
        return _digest(_shared_settings(self._context.local_package(node.artifact)))

    def _local_sources(self, packages: Packages) -> Iterator[tuple[Node, LocalPackage]]:
        for node in packages.nodes.values():
            if "rust" in node.languages and isinstance(node.artifact, LocalDirectory):
                yield node, self._context.local_package(node.artifact)

    def _add(self, locked: list[Locked], known: Crates | None) -> Iterator[Crate]:
        """Puts the crates into the store, from cargo's cache or from their repositories."""
        store = self._store
        files = {}
        trees = {crate.origin: crate.sha256 for crate in known.crates} if known else {}
        for entry in locked:
            crate = Crate(
                name=entry.name, version=entry.version, sha256=entry.checksum, origin=entry.origin
            )
            if entry.file is None:
                crate = self._from_git(crate, entry, trees)
            else:
                files[store_path(crate.download)] = entry.file
            if entry.url and crate.sha256 not in store.urls:
                store.note_url(crate.sha256, entry.url)
            yield crate
        nix.add_files([files[path] for path in sorted(nix.missing(files))])
        if wrong := sorted(files[path] for path in nix.missing(files)):
            raise Gen2nixError(
                f"{wrong[0]} does not match its hash in Cargo.lock. Delete that file."
            )

    def _from_git(self, crate: Crate, locked: Locked, trees: dict[str, str]) -> Crate:
        rev = crate.origin.rpartition("#")[2]
        sha256 = trees.get(crate.origin, "")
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
        location = {"subdirectory": locked.subdirectory, "manifest": locked.manifest}
        return crate.model_copy(update={"sha256": tree.sha256, **location})


def _digest(files: Iterable[Path]) -> str:
    return short_hash(repr(list(map(text_of, files))))


def _stands_for(stored: str, own: str, *, is_unchanged: bool) -> bool:
    """Tells whether a lock that cargo made or completed still stands for the source's own.

    cargo may have dropped crates from that one, which is right until the source changes.
    """
    try:
        stored_crates = tomli.loads(stored).get("package", [])
        own_crates = tomli.loads(own).get("package", [])
    except tomli.TOMLDecodeError:
        return False  # cargo names the fault.
    kept = {(crate["name"], crate["version"], crate.get("source")) for crate in stored_crates}
    local = {name for name, _, source in kept if source is None}
    for crate in own_crates:
        is_lost = (crate.get("name"), crate.get("version"), crate.get("source")) not in kept
        # A directory in a crate's place comes from a [patch] that is not the source's own.
        if "source" in crate and is_lost and (not is_unchanged or crate["name"] in local):
            return False
    return True


def _settings_files(package: LocalPackage) -> list[Path]:
    files = []
    for directory in (package.directory, *package.directory.parents):
        if directory.is_relative_to(package.tree.root):
            files += [directory / name for name in cargo_settings.FILES]
    return files


def _shared_settings(package: LocalPackage) -> list[Path]:
    """Leaves out an ignored file, which may hold tokens and which no teammate has."""
    return [
        file for file in _settings_files(package) if file.is_file() and package.tree.is_shared(file)
    ]


def _refuse_shared_credentials(package_id: str, package: LocalPackage) -> None:
    for file in _shared_settings(package):
        if cargo_settings.has_credentials(file):
            raise Gen2nixError(
                f"{file} has credentials, and the build of {package_id} would copy it into the "
                "store. Move them to CARGO_HOME, as `cargo login` does, or have git ignore that "
                "file."
            )


def _local_paths(package: LocalPackage) -> list[str]:
    """A crate may belong to a workspace, or depend on one, anywhere in its checkout."""
    return sorted({*package.files, *package.tree.without_tool_output(package.tree.unignored("."))})


def _local_files(package: LocalPackage, endings: tuple[str, ...]) -> list[Path]:
    files = (package.tree.root / path for path in _local_paths(package) if path.endswith(endings))
    return [file for file in files if file.is_file()]


def _copy_local(package: LocalPackage, root: Path) -> Path:
    """Copies what cargo needs to lock, since it writes the lock. Returns the package's copy."""
    for file in _local_files(package, (*_CARGO_FILES, ".rs")):
        copy = root / file.relative_to(package.tree.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"" if file.suffix == ".rs" else file.read_bytes())
    for path in _local_paths(package):
        link = package.tree.root / path
        if link.is_symlink() and link.is_dir() and not package.tree.leads_out(path):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).symlink_to(os.readlink(link))
    return root / package.subdirectory


def _copy_fetched(source: Path, root: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, root, symlinks=True)
    else:
        archives.unpack(source, root.with_name("unpacked")).rename(root)
    make_writable(root)
