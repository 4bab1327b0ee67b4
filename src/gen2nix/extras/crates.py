"""Describes the crates that a package was built from."""

import tarfile
from collections.abc import Iterator, Sequence
from typing import Any

import tomli

from gen2nix.extras.component import Component, purl
from gen2nix.fetch.store import store_path
from gen2nix.model.learnt import Crate
from gen2nix.model.text import numbers


def describe(crates: Sequence[Crate]) -> Iterator[Component]:
    for crate in crates:
        manifest = _manifest(crate)
        # Before cargo took SPDX's words, a slash stood for OR.
        licence = str(manifest["package"].get("license", "")).replace("/", " OR ")
        sha256 = "" if crate.manifest else crate.sha256
        needs = {
            _purl(it) for name, wanted in _needs(manifest) for it in _fit(crates, name, wanted)
        }
        yield Component(crate.name, crate.version, _purl(crate), sha256, [licence], needs=needs)


def _purl(crate: Crate) -> str:
    url, _, rev = crate.origin.partition("#")
    origin = f"{url.partition('?')[0]}@{rev}" if url.startswith("git+") else ""
    return purl("cargo", crate.name, crate.version, vcs_url=origin)


def _manifest(crate: Crate) -> dict[str, Any]:
    if crate.manifest:
        return tomli.loads(crate.manifest)
    with tarfile.open(store_path(crate.download)) as archive:
        stream: Any = archive.extractfile(f"{crate.name}-{crate.version}/Cargo.toml")
        return tomli.loads(stream.read().decode("utf-8-sig"))


def _needs(manifest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for table in (manifest, *manifest.get("target", {}).values()):
        for kind in ("dependencies", "build-dependencies"):
            for name, need in table.get(kind, {}).items():
                details = need if isinstance(need, dict) else {"version": need}
                yield details.get("package", name), details.get("version", "")


def _fit(crates: Sequence[Crate], name: str, wanted: str) -> list[Crate]:
    """Of several versions, cargo takes the one that agrees up to the first number above zero."""
    named, asked = [it for it in crates if it.name == name], numbers(wanted)
    length = next((place + 1 for place, number in enumerate(asked) if number), len(asked))
    return [it for it in named if numbers(it.version)[:length] == asked[:length]] or named
