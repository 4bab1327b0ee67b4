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
_TIMEOUT_SECONDS = 300
_REMEDY = "Check the network, and the proxy, mirror and `ssl_verify` in your .condarc."
# rattler passes over a form of the index only after a 404, and a bucket answers with 403.
_INDEX_FORMS = (
    rattler.SourceConfig(),
    rattler.SourceConfig(sharded_enabled=False),
    rattler.SourceConfig(sharded_enabled=False, zstd_enabled=False, bz2_enabled=False),
)


def default_url() -> str:
    return rattler.Channel(CHANNEL).base_url.rstrip("/")


class CondaMirror:
    """One URL of conda-forge. The index stays in memory, so a further solve takes 30 ms."""

    def __init__(self, url: str, connection: Connection, has_credentials: bool) -> None:
        self._url = url
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # rattler writes an index's URL beside it, so an index behind credentials is not kept.
        cache_directory = None if has_credentials else _writable_cache_directory()
        directory = cache_directory or Path(self._scratch.name)
        with self._explaining_errors():
            self._channel = rattler.Channel(url)
            client = _client(connection)
            self._gateways = [
                rattler.Gateway(directory, form, client=client) for form in _INDEX_FORMS
            ]

    def solve(self, specs: Sequence[str], platform: str, glibc: str) -> list[CondaPackage] | None:
        """Returns the solution, or None if the channel cannot meet the specs."""
        try:
            with self._explaining_errors():
                while len(self._gateways) > 1:
                    try:
                        return self._solve_with_first_gateway(specs, platform, glibc)
                    except exceptions.GatewayError as error:
                        if "error sending request" in str(error):
                            raise  # A server that does not answer has no other form either.
                    del self._gateways[0]
                return self._solve_with_first_gateway(specs, platform, glibc)
        except exceptions.SolverError:
            return None
        finally:  # An error can end the process with no clean-up.
            for path in Path(self._scratch.name).iterdir():
                if path.is_file():
                    path.unlink(missing_ok=True)

    def version_on(self, day: str, spec: str, platform: str) -> str | None:
        """Returns the highest version by that day, if it is not the highest of all."""
        records = []
        with self._explaining_errors():
            query = self._gateways[0].query(
                [self._channel], _subdirs(platform), [_match_spec(spec)], recursive=False
            )
            for subdir_records in asyncio.run(query):
                records += subdir_records
        old_versions = [record.version for record in records if str(record.timestamp)[:10] <= day]
        if not old_versions:
            return None
        highest = max(old_versions)
        return str(highest) if any(record.version > highest for record in records) else None

    def _solve_with_first_gateway(
        self, specs: Sequence[str], platform: str, glibc: str
    ) -> list[CondaPackage]:
        virtual_packages = [
            _virtual_package("__unix", "0"),
            _virtual_package("__linux", LINUX),
            _virtual_package("__glibc", glibc),
            _virtual_package("__archspec", "1", platform.split("-")[0]),
        ]
        solving = rattler.solve(
            [self._channel],
            list(map(_match_spec, specs)),
            self._gateways[0],
            _subdirs(platform),
            virtual_packages=virtual_packages,
            channel_relations="disabled",
        )
        return list(map(_conda_package, asyncio.run(solving)))

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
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
            remedy = process.remedy(cause, _REMEDY)
            raise Gen2nixError(f"cannot read {self._url}:\n{cause}\n{remedy}") from None


def _writable_cache_directory() -> Path | None:
    """Returns None if the cache cannot be written, which then only costs time."""
    directory = cache.directory() / "repodata"
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return directory if os.access(directory, os.W_OK) else None


def _client(connection: Connection) -> rattler.Client:
    variables = {}
    if connection.proxy:
        variables = {"HTTP_PROXY": connection.proxy, "HTTPS_PROXY": connection.proxy}
    if connection.certificates:
        name = "SSL_CERT_DIR" if os.path.isdir(connection.certificates) else "SSL_CERT_FILE"
        variables[name] = connection.certificates
    settings = {"tls-root-certs": "system", "tls-no-verify": not connection.verifies}
    config = rattler.Config.from_toml(tomlkit.dumps(settings))
    with _process_variables(variables):
        return rattler.Client.from_config(config, timeout=_TIMEOUT_SECONDS)


@contextmanager
def _process_variables(variables: dict[str, str]) -> Iterator[None]:
    """Sets variables for rattler's client, which has no argument for a certificate.

    Other threads read `os.environ` meanwhile, which `putenv` leaves alone.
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


def _subdirs(platform: str) -> list[rattler.Subdir]:
    return [rattler.Subdir(SUBDIRS[platform]), rattler.Subdir("noarch")]


def _virtual_package(name: str, version: str, build: str = "0") -> rattler.GenericVirtualPackage:
    return rattler.GenericVirtualPackage(
        rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
    )


def _match_spec(text: str) -> rattler.MatchSpec:
    try:
        return rattler.MatchSpec(text)
    except exceptions.InvalidMatchSpecError as error:
        raise Gen2nixError(
            f"{text!r} names no conda package ({error}). Fix the `system-packages` setting."
        ) from None


def _conda_package(record: rattler.RepoDataRecord) -> CondaPackage:
    if record.sha256 is None:
        raise Gen2nixError(f"the mirror gives no SHA-256 for {record.file_name}. {_REMEDY}")
    return CondaPackage(
        name=record.name.normalized,
        version=str(record.version),
        fn=record.file_name,
        subdir=record.subdir,
        sha256=record.sha256.hex(),
        size=record.size or 0,
        depends=tuple(record.depends),
    )
