"""Solves with py-rattler. Only a run that needs it imports this module, which takes 0.1 s."""

import asyncio
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import rattler
import tomlkit
from rattler import exceptions

from gen2nix.fetch import cache
from gen2nix.fetch.client import Connection
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import CHANNEL, LINUX, SUBDIRS, CondaPackage
from gen2nix.tools import process

# rattler limits a whole request, and cannot tell a stalled one from a slow one.
_INDEX_TIMEOUT = 300
_CHECK = "Check the network, and the proxy, mirror and `ssl_verify` in your .condarc."
# rattler passes over a form of the index only after a 404, and a bucket answers with 403.
_INDEX_FORMS = (
    rattler.SourceConfig(),
    rattler.SourceConfig(sharded_enabled=False),
    rattler.SourceConfig(sharded_enabled=False, zstd_enabled=False, bz2_enabled=False),
)


def default_address() -> str:
    return rattler.Channel(CHANNEL).base_url.rstrip("/")


class CondaMirror:
    """One address of conda-forge. It keeps the index in memory, so a further solve takes 30 ms."""

    def __init__(self, address: str, connection: Connection, has_login: bool) -> None:
        self._address = address
        # rattler writes an index's address beside it, so an index behind a login is not kept.
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        directory = (None if has_login else _cache_directory()) or Path(self._scratch.name)
        with self._reading():
            self._channel = rattler.Channel(address)
            client = self._client(connection)
            self._gateways = [rattler.Gateway(directory, it, client=client) for it in _INDEX_FORMS]

    def solve(self, specs: Sequence[str], platform: str, glibc: str) -> list[CondaPackage] | None:
        """Returns the solution, or None if the channel cannot meet the specs."""
        machine = [
            _virtual("__unix", "0"),
            _virtual("__linux", LINUX),
            _virtual("__glibc", glibc),
            _virtual("__archspec", "1", platform.split("-")[0]),
        ]

        def attempt() -> list[CondaPackage]:
            solving = rattler.solve(
                [self._channel],
                [_spec(spec) for spec in specs],
                self._gateways[0],
                [rattler.Subdir(SUBDIRS[platform]), rattler.Subdir("noarch")],
                virtual_packages=machine,
                channel_relations="disabled",
            )
            return [_package(record) for record in asyncio.run(solving)]

        try:
            with self._reading():
                while len(self._gateways) > 1:
                    try:
                        return attempt()
                    except exceptions.GatewayError as error:
                        if "error sending request" in str(error):
                            raise  # A server that does not answer has no other form either.
                    del self._gateways[0]
                return attempt()
        except exceptions.SolverError:
            return None
        finally:  # An error can end the process with no clean-up.
            for file in filter(Path.is_file, Path(self._scratch.name).iterdir()):
                file.unlink(missing_ok=True)

    def version_on(self, day: str, spec: str, platform: str) -> str | None:
        """Returns the highest version by that day, if it is not the highest of all."""
        subdirs = [rattler.Subdir(SUBDIRS[platform]), rattler.Subdir("noarch")]
        with self._reading():
            asking = self._gateways[0].query([self._channel], subdirs, [_spec(spec)], False)
            records = [record for listed in asyncio.run(asking) for record in listed]
        then = max((it.version for it in records if str(it.timestamp)[:10] <= day), default=None)
        return str(then) if then and any(it.version > then for it in records) else None

    def _client(self, connection: Connection) -> rattler.Client:
        variables = {}
        if connection.proxy:
            variables = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), connection.proxy)
        if path := connection.certificates:
            variables["SSL_CERT_DIR" if os.path.isdir(path) else "SSL_CERT_FILE"] = path
        settings = {"tls-root-certs": "system", "tls-no-verify": not connection.verifies}
        config = rattler.Config.from_toml(tomlkit.dumps(settings))
        with _environment(variables):
            return rattler.Client.from_config(config, timeout=_INDEX_TIMEOUT)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (
            exceptions.GatewayError,
            exceptions.InvalidChannelError,
            exceptions.InvalidUrlError,
            exceptions.IoError,
            OSError,
            RuntimeError,
        ) as error:
            cause = process.tail(str(error), 6)
            remedy = process.remedy(cause, _CHECK)
            raise Gen2nixError(f"cannot read {self._address}:\n{cause}\n{remedy}") from None


def _cache_directory() -> Path | None:
    """Returns None if it cannot be written, which then only costs time."""
    directory = cache.directory() / "repodata"
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return directory if os.access(directory, os.W_OK) else None


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """A client reads these variables as it is made, and has no argument for a certificate.

    Other threads read `os.environ` meanwhile, which these calls leave alone.
    """
    for name, value in variables.items():
        os.putenv(name, value)
    try:
        yield
    finally:
        for name in variables:
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)


def _virtual(name: str, version: str, build: str = "0") -> rattler.GenericVirtualPackage:
    return rattler.GenericVirtualPackage(
        rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
    )


def _spec(text: str) -> rattler.MatchSpec:
    try:
        return rattler.MatchSpec(text)
    except exceptions.InvalidMatchSpecError as error:
        raise Gen2nixError(
            f"{text!r} names no conda package ({error}). Mend the `system-packages` setting."
        ) from None


def _package(record: rattler.RepoDataRecord) -> CondaPackage:
    if record.sha256 is None:
        raise Gen2nixError(f"the channel gives no SHA-256 for {record.file_name}. {_CHECK}")
    return CondaPackage(
        name=record.name.normalized,
        version=str(record.version),
        fn=record.file_name,
        subdir=record.subdir,
        sha256=record.sha256.hex(),
        size=record.size or 0,
        depends=tuple(record.depends),
    )
