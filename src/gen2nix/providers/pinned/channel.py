"""conda-forge as this machine reaches it."""

import re
import urllib.request
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING
from urllib.parse import unquote

from gen2nix.fetch import cache
from gen2nix.fetch.client import request_url
from gen2nix.fetch.credentials import in_netrc
from gen2nix.fetch.store import Store, store_path
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import CondaPackage, Pins, name_in
from gen2nix.providers.pinned import condarc
from gen2nix.tools import console, nix, uv_variables

Request = Sequence[str]  # These specs are tried in turn.


if TYPE_CHECKING:
    from gen2nix.providers.pinned.rattler import CondaMirror

# These are the words of py-rattler for a server out of reach.
_UNREACHABLE = re.compile(r"dns error|tcp connect error|timed out")
_SECRET = re.compile(r"://[^/]*?([^/:]*)@|/t/([^/]+)")


class Channel:
    """It reads no setting and no index before it must, since most runs solve nothing."""

    def __init__(self, *, is_cached: bool = True) -> None:
        """`is_cached` lets an earlier run's solution serve while this machine is offline."""
        self._is_cached = is_cached
        self._is_offline = uv_variables.is_on("UV_OFFLINE")
        self._has_warned = False
        self._solved: dict[str, list[CondaPackage]] = {}
        self._opened: dict[str, CondaMirror] = {}

    @cached_property
    def _condarc(self) -> condarc.Condarc:
        found = condarc.read()
        for secret in _secrets(*found.mirrors()):
            console.keep_secret(secret)
            console.keep_secret(unquote(secret))
        return found

    @cached_property
    def url(self) -> str:
        """Returns the first mirror that answers, with its login, or else conda-forge's own."""
        mirrors = self._condarc.mirrors()
        for mirror in mirrors[:-1]:
            with suppress(Gen2nixError):
                if self._open(mirror).solve(["tzdata"], nix.HOST_PLATFORM, "2.34"):
                    return mirror
        return mirrors[-1] if mirrors else str(_in_process().default_address())

    def solve(self, specs: Sequence[str], platform: str, glibc: str) -> list[CondaPackage] | None:
        """Returns the solution, or None if the channel cannot meet the specs."""
        mirrors = self._condarc.mirrors()
        without_logins = [_SECRET.sub("", mirror) for mirror in mirrors]
        key = [without_logins, platform, glibc, sorted(specs)]
        if repr(key) not in self._solved:
            self._solved[repr(key)] = self._solve_or_reuse(key, specs, platform, glibc)
        return self._solved[repr(key)] or None

    def _solve_or_reuse(
        self, key: object, specs: Sequence[str], platform: str, glibc: str
    ) -> list[CondaPackage]:
        stored = cache.load("solutions", key) if self._is_cached else None
        earlier = [CondaPackage.model_validate(package) for package in stored or ()]
        if earlier and self._is_offline:
            return self._reused(earlier)
        try:
            found = self._open(self.url).solve(specs, platform, glibc)
        except Gen2nixError as error:
            if not (earlier and _UNREACHABLE.search(str(error))):
                raise
            self._is_offline = True  # Every further solve would wait for its own retries.
            return self._reused(earlier)
        packages = sorted(found or [], key=lambda package: package.name)
        if packages:
            cache.save("solutions", key, [package.plain() for package in packages])
        return packages

    def _reused(self, earlier: list[CondaPackage]) -> list[CondaPackage]:
        if not self._has_warned:
            console.warn(
                "this machine is offline, so the system gets the pins of an earlier run. Once it "
                "is online, `gen2nix update --upgrade-system` takes the newest."
            )
        self._has_warned = True
        return earlier

    def version_on(self, day: str, spec: str, platform: str) -> str | None:
        return self._open(self.url).version_on(day, spec, platform)

    def note(self, store: Store, pins: Pins, file: str) -> None:
        store.note_url(pins.files[file].sha256, self._url_of(pins, file))

    def fetch(self, store: Store, pins: Pins, files: Sequence[str]) -> None:
        """Fetches those packages that the store lacks, from this machine's mirror if it has one."""
        paths = {store_path(pins.download(file)): file for file in files}
        missing = sorted(paths[path] for path in nix.missing(paths))
        if not missing:
            return
        if self._is_beyond_nix():
            store.client.connections[request_url(f"{self.url}/")] = self._condarc.connection(
                self.url
            )
        recorded = dict(store.urls)
        for file in missing if self._condarc.mirrors() or self._is_beyond_nix() else ():
            self.note(store, pins, file)
        store.ensure(map(pins.download, missing), "Fetching the system")
        store.urls.update(recorded)  # One machine's mirror is no reason to change the team's.

    def is_open_to_nix(self, store: Store, addresses: Iterable[str]) -> bool:
        """Tells whether a build can fetch these. Nix's daemon lacks our logins and proxies."""
        has_proxy = urllib.request.getproxies_environment().keys() - {"no"}
        if has_proxy or not store.nix_can_fetch or self._is_beyond_nix():
            return False
        ours = tuple(self._condarc.mirrors() or [""])
        return all(
            it.startswith("http")
            and it.startswith(ours)
            and not (store.client.is_needed(it) or any(in_netrc(it)))
            for it in addresses
        )

    def _is_beyond_nix(self) -> bool:
        """Tells whether .condarc sets up the connection, which Nix would know nothing of."""
        settings = self._condarc
        is_set = settings.proxy_servers or settings.certificates or not settings.verifies
        return bool(is_set) and self.url.startswith("http")

    def _url_of(self, pins: Pins, file: str) -> str:
        return f"{self.url}/{pins.files[file].subdir}/{file}"

    def _open(self, address: str) -> "CondaMirror":
        if address not in self._opened:
            has_login = bool(_secrets(address))
            self._opened[address] = _in_process().CondaMirror(
                address, self._condarc.connection(address), has_login
            )
        return self._opened[address]


def _secrets(*addresses: str) -> list[str]:
    return [password or token for it in addresses for password, token in _SECRET.findall(it)]


def _in_process() -> ModuleType:
    try:
        from gen2nix.providers.pinned import rattler
    except ImportError as error:
        raise Gen2nixError(
            f"py-rattler, which solves the pinned system, does not import ({error}). Install "
            "gen2nix again."
        ) from None
    return rattler


@dataclass(frozen=True)
class Solver:
    channel: Channel
    platform: str
    glibc: str
    held: Sequence[str] = ()  # Every solution must meet these specs too.

    def solve(self, specs: Sequence[str]) -> list[CondaPackage] | None:
        return self.channel.solve([*specs, *self.held], self.platform, self.glibc)

    def exclude_newer(self, day: str, spec: str, beside: Sequence[str] = ()) -> str:
        """Narrows the spec to the versions of that day, if one of them can still be had."""
        version = self.channel.version_on(day, spec, self.platform) if day else None
        narrowed = f"{name_in(spec)}<={version}"
        return narrowed if version and self.solve([narrowed, *beside]) else spec

    def best(
        self, required: Sequence[str], optional: Sequence[Request]
    ) -> list[CondaPackage] | None:
        """Grants all the requests it can. Returns None only if what is required cannot be had."""
        everything = self.solve([*required, *(request[0] for request in optional)])
        if everything or not optional or self.solve(required) is None:
            return everything
        return self.solve(self._grant(list(required), optional))

    def _grant(self, granted: list[str], optional: Sequence[Request]) -> list[str]:
        """Halves the list, since few requests fail."""
        if len(optional) == 1:
            return next(([*granted, s] for s in optional[0] if self.solve([*granted, s])), granted)
        hopeful = [*granted, *(request[0] for request in optional)]
        if self.solve(hopeful):
            return hopeful
        middle = len(optional) // 2
        return self._grant(self._grant(granted, optional[:middle]), optional[middle:])
