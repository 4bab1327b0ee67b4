"""Solves against conda-forge and fetches from it, by the mirror that this machine uses."""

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
from gen2nix.runtime import uv_variables
from gen2nix.tools import console, nix

if TYPE_CHECKING:
    from gen2nix.providers.pinned.rattler import CondaMirror

Alternatives = Sequence[str]  # Specs for one package, of which the first that fits is taken.

# py-rattler has these words for a server out of reach.
_UNREACHABLE = re.compile(r"dns error|tcp connect error|timed out")
_SECRET = re.compile(r"://[^/]*?([^/:]*)@|/t/([^/]+)")


class Channel:
    """A channel reads no setting and no index before it must, since most runs solve nothing."""

    def __init__(self, *, is_cached: bool = True) -> None:
        """`is_cached` lets an earlier run's solution serve while this machine is offline."""
        self._is_cached = is_cached
        self._is_offline = uv_variables.is_on("UV_OFFLINE")
        self._has_warned = False
        self._solutions: dict[str, list[CondaPackage]] = {}
        self._mirrors: dict[str, CondaMirror] = {}

    @cached_property
    def _condarc(self) -> condarc.Condarc:
        settings = condarc.read()
        for url in settings.mirrors():
            for password, token in _SECRET.findall(url):
                console.keep_secret(password or token)
                console.keep_secret(unquote(password or token))
        return settings

    @cached_property
    def url(self) -> str:
        """Returns the first mirror that answers, with credentials, or else conda-forge's own."""
        urls = self._condarc.mirrors()
        if not urls:
            return str(_import_rattler().default_url())
        for url in urls[:-1]:
            with suppress(Gen2nixError):
                if self._mirror(url).solve(["tzdata"], "x86_64-linux", "2.34"):
                    return url
        return urls[-1]

    def solve(self, specs: Sequence[str], platform: str, glibc: str) -> list[CondaPackage] | None:
        """Returns the solution, or None if the channel cannot meet the specs."""
        public_urls = [_SECRET.sub("", url) for url in self._condarc.mirrors()]
        cache_key = repr([public_urls, platform, glibc, sorted(specs)])
        if cache_key not in self._solutions:
            self._solutions[cache_key] = self._solve_or_reuse(cache_key, specs, platform, glibc)
        return self._solutions[cache_key] or None

    def version_on(self, day: str, spec: str, platform: str) -> str | None:
        return self._mirror(self.url).version_on(day, spec, platform)

    def note_url(self, store: Store, pins: Pins, file: str) -> None:
        pin = pins.files[file]
        store.note_url(pin.sha256, f"{self.url}/{pin.subdir}/{file}")

    def fetch(self, store: Store, pins: Pins, files: Sequence[str]) -> None:
        """Fetches those packages that the store lacks, from this machine's mirror if it has one."""
        by_path = {store_path(pins.download(file)): file for file in files}
        missing = sorted(by_path[path] for path in nix.missing(by_path))
        if not missing:
            return
        recorded_urls = dict(store.urls)
        if self._has_connection_settings():
            prefix = request_url(f"{self.url}/")
            store.client.connections[prefix] = self._condarc.connection(self.url)
        if self._has_connection_settings() or self._condarc.mirrors():
            for file in missing:
                self.note_url(store, pins, file)
        store.ensure(map(pins.download, missing), "Fetching from conda-forge")
        store.urls.update(recorded_urls)  # One machine's mirror is no reason to change the team's.

    def is_open_to_nix(self, store: Store, urls: Iterable[str]) -> bool:
        """Tells whether a build can fetch the URLs, without our credentials and proxies."""
        has_proxy = urllib.request.getproxies_environment().keys() - {"no"}
        if has_proxy or not store.nix_can_fetch or self._has_connection_settings():
            return False
        mirrors = tuple(self._condarc.mirrors())
        for url in urls:
            if not url.startswith("http") or (mirrors and not url.startswith(mirrors)):
                return False
            if store.client.is_needed(url) or any(in_netrc(url)):
                return False
        return True

    def _solve_or_reuse(
        self, cache_key: str, specs: Sequence[str], platform: str, glibc: str
    ) -> list[CondaPackage]:
        stored = cache.load("solutions", cache_key) if self._is_cached else None
        earlier = list(map(CondaPackage.model_validate, stored or ()))
        if earlier and self._is_offline:
            self._warn_offline()
            return earlier
        try:
            solution = self._mirror(self.url).solve(specs, platform, glibc)
        except Gen2nixError as error:
            if not (earlier and _UNREACHABLE.search(str(error))):
                raise
            self._is_offline = True  # Every further solve would wait for its own retries.
            self._warn_offline()
            return earlier
        packages = sorted(solution or [], key=lambda package: package.name)
        if packages:
            cache.save("solutions", cache_key, [package.plain() for package in packages])
        return packages

    def _warn_offline(self) -> None:
        if not self._has_warned:
            console.warn(
                "this machine is offline, so the project gets the pins of an earlier run. Once it "
                "is online, `gen2nix update --upgrade-system` takes the newest."
            )
        self._has_warned = True

    def _has_connection_settings(self) -> bool:
        """Tells whether .condarc sets a proxy or certificates, which Nix would know nothing of."""
        return self._condarc.sets_connection and self.url.startswith("http")

    def _mirror(self, url: str) -> "CondaMirror":
        if url not in self._mirrors:
            has_credentials = bool(_SECRET.search(url))
            connection = self._condarc.connection(url)
            self._mirrors[url] = _import_rattler().CondaMirror(url, connection, has_credentials)
        return self._mirrors[url]


def _import_rattler() -> ModuleType:
    try:
        from gen2nix.providers.pinned import rattler
    except ImportError as error:
        raise Gen2nixError(
            f"py-rattler, which solves conda-forge's packages, does not import ({error}). Install "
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
        if not version:
            return spec
        narrowed = f"{name_in(spec)}<={version}"
        return narrowed if self.solve([narrowed, *beside]) else spec

    def best(
        self, required: Sequence[str], optional: Sequence[Alternatives]
    ) -> list[CondaPackage] | None:
        """Takes all the optional packages it can. Returns None only if a required one fails."""
        everything = self.solve([*required, *_first_choices(optional)])
        if everything or not optional or self.solve(required) is None:
            return everything
        return self.solve(self._add_fitting(list(required), optional))

    def _add_fitting(self, specs: list[str], optional: Sequence[Alternatives]) -> list[str]:
        """Adds each optional package that fits. Few do not, so halving the list saves solves."""
        if len(optional) == 1:
            for spec in optional[0]:
                if self.solve([*specs, spec]):
                    return [*specs, spec]
            return specs
        with_all = [*specs, *_first_choices(optional)]
        if self.solve(with_all):
            return with_all
        middle = len(optional) // 2
        with_first_half = self._add_fitting(specs, optional[:middle])
        return self._add_fitting(with_first_half, optional[middle:])


def _first_choices(optional: Sequence[Alternatives]) -> list[str]:
    return [alternatives[0] for alternatives in optional]
