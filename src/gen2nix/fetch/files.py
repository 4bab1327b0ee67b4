"""Fetches packages and learns their facts, several at a time."""

import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from gen2nix import console
from gen2nix.errors import Gen2nixError, StaleError
from gen2nix.fetch import cache
from gen2nix.fetch.credentials import Netrc, without_credentials
from gen2nix.fetch.download import check_other_hashes, download, download_together, in_groups
from gen2nix.inspection import source, wheel
from gen2nix.inspection.facts import REVISION, Facts
from gen2nix.lock.select import Package
from gen2nix.programs import nix, process

_AT_A_TIME = 8


def store_path(package: Package) -> Path:
    return nix.store_path(package.file or "source", package.sha256 or "", tree=not package.file)


def facts_key(package: Package) -> str:
    return f"{package.sha256}/{package.subdirectory}".rstrip("/")


class Files:
    """With `offline`, whatever would need the network or a wheel's content raises StaleError."""

    def __init__(
        self, root: Path, facts: dict[str, Facts], addresses: dict[str, str], *, offline: bool
    ) -> None:
        self.root = root
        self.facts = facts
        self.addresses = addresses
        self.offline = offline
        self.netrc = Netrc()

    def require_network(self, why: str) -> None:
        if self.offline:
            raise StaleError(why)

    def note_address(self, sha256: str, address: str) -> None:
        self.netrc.learn_from_text(address)
        if address.startswith("/"):
            address = "path:" + os.path.relpath(address, self.root)
        self.addresses[sha256] = without_credentials(address)

    def still_valid(self, packages: Sequence[Package], earlier: Sequence[Package]) -> list[Package]:
        """The earlier files but those that were replaced under their names since.

        Like uv, this refuses a replaced file whose hash is in the lock.
        """
        locked = {package.file: package for package in packages if package.is_replaceable}
        known = [self.identify(package, earlier) for package in locked.values()]
        had = {package.sha256 for package in earlier}
        suspects = [p for p in known if p.sha256 and (p.sha256 in had or not p.is_remote)]
        changed = self._find_replaced(suspects)
        for package in changed:
            self.require_network(f"{package.file} was replaced")
            if locked[package.file].sha256:
                raise Gen2nixError(
                    f"{package.file} was replaced, and uv.lock has the hash of the earlier file. "
                    f"If that is meant, run `uv lock -P {package.name}`."
                )
        return [package for package in earlier if package.file not in {p.file for p in changed}]

    def note_validators(self, packages: Sequence[Package], earlier: Sequence[Package]) -> None:
        """Asks for the new files once, so that `still_valid` has something to compare with."""
        had = {package.sha256 for package in earlier}
        new = {
            p.file: p for p in packages if p.is_replaceable and p.is_remote and p.sha256 not in had
        }
        self._find_replaced(list(new.values()))

    def _find_replaced(self, packages: Sequence[Package]) -> list[Package]:
        if not packages:
            return []
        from gen2nix.fetch import replaced  # Its HTTP client is slow to import, and seldom needed.

        for package in packages:
            self.netrc.learn_from_text(package.address or "")
        return replaced.find(packages, self.netrc.path(), offline=self.offline)

    def identify(self, package: Package, earlier: Sequence[Package]) -> Package:
        """Fills in a hash that the lock lacks, where it can be had without a download."""
        address = package.address or ""
        if package.sha256 or package.path is not None:
            return package
        if package.file and os.path.isfile(address):
            with open(address, "rb") as stream:
                known: str | None = hashlib.file_digest(stream, "sha256").hexdigest()
        else:
            same = (p for p in earlier if (p.file, p.rev) == (package.file, package.rev))
            known = next((p.sha256 for p in same if p.name == package.name), None)
        return package.model_copy(update={"sha256": known})

    def inspect(self, packages: Sequence[Package], platform: str) -> list[Package]:
        """Returns the packages with their hashes. Opens only those whose facts are unknown."""
        unknown = [p for p in packages if p.path is None and not self._is_known(p, platform)]
        if unknown:
            self.require_network(f"{console.some(p.name for p in unknown)} changed")

        def learn(package: Package) -> None:
            if not self._is_known(package, platform):
                facts = _open(package, platform)
                cache.save("facts", [REVISION, facts_key(package), platform], facts.plain())
                self.facts[f"{platform}/{facts_key(package)}"] = facts

        hashed = self._each("Fetching and inspecting", unknown, learn)
        result = [hashed.get(id(package), package) for package in packages]
        for package in result:
            if package.sha256 and package.address:
                self.note_address(package.sha256, package.address)
        return result

    def facts_of(self, package: Package, platform: str) -> Facts:
        return self.facts[f"{platform}/{facts_key(package)}"]

    def ensure(self, packages: Sequence[Package]) -> None:
        """Fetches those of these files that the store lacks."""
        paths = {store_path(package): package for package in packages}
        absent = [paths[path] for path in sorted(nix.missing(paths))]
        self._each("Fetching", absent, lambda package: None)

    def _each(
        self, what: str, packages: list[Package], use: Callable[[Package], None]
    ) -> dict[int, Package]:
        """Fetches what the store lacks, and uses each as it arrives. Stops at the first failure.

        Packages go by their `id`. The ones that come back have their hashes.
        """
        if not packages:
            return {}
        for package in packages:
            self.netrc.learn_from_text(package.address or "")
        netrc = self.netrc.path()
        missing = nix.missing(store_path(p) for p in packages if p.sha256)
        hashed, stopped = {}, threading.Event()

        def work(group: list[Package]) -> None:
            absent = [p for p in group if not p.sha256 or store_path(p) in missing]
            have_all = len(absent) > 1 and download_together(absent, netrc)
            for package in group:
                if stopped.is_set():
                    return
                is_here = have_all or package not in absent
                hashed[id(package)] = package if is_here else self._fetch(package, netrc)
                use(hashed[id(package)])
                advance()

        pool = ThreadPoolExecutor(_AT_A_TIME)
        try:
            with console.progress(what, len(packages)) as advance:
                for done in as_completed([pool.submit(work, it) for it in in_groups(packages)]):
                    done.result()
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
            process.stop_all()
        return hashed

    def _is_known(self, package: Package, platform: str) -> bool:
        key = f"{platform}/{facts_key(package)}"
        if package.sha256 and key not in self.facts and not self.offline:
            cached = cache.load("facts", [REVISION, facts_key(package), platform])
            if cached is not None:
                self.facts[key] = Facts.model_validate(cached)
        return key in self.facts

    def _fetch(self, package: Package, netrc: str | None) -> Package:
        address = package.address or self.addresses[package.sha256 or ""]
        if address.startswith("path:"):
            address = os.path.normpath(self.root / address.removeprefix("path:"))
        if package.rev:
            sha256 = nix.tree_hash(nix.fetch_git(without_credentials(address), package.rev))
            if package.sha256 not in (None, sha256):
                raise Gen2nixError(
                    f"commit {package.rev[:12]} of {package.name} has other content than before "
                    "(git filters or submodules?). Delete its entry in record.json to accept it."
                )
            return package.model_copy(update={"sha256": sha256})
        name = package.file or ""
        fetched = package.model_copy(update={"sha256": download(package, address, netrc)})
        check_other_hashes(store_path(fetched), name, package.other_hashes)
        return fetched


def _open(package: Package, platform: str) -> Facts:
    path = store_path(package)
    if package.source == "wheel":
        return wheel.inspect(path, package.file or "", package.name, platform)
    label = package.file or f"{package.name}@{package.rev}"
    return Facts(file=label, source=source.inspect(path, label, package.subdirectory))
