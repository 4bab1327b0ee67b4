"""Describes Python packages, conda packages and crates as components of CycloneDX."""

import base64
import json
import re
import tarfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

import tomli
from packageurl import PackageURL
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.fetch.store import store_path
from gen2nix.model.artifacts import Artifact, File, GitTree, GitUrl, LocalDirectory
from gen2nix.model.pins import CHANNEL, Pins, name_in, split_file_name
from gen2nix.model.record import Crate
from gen2nix.model.text import numbers
from gen2nix.providers.pinned import archive

# auditwheel adds a hash to the name of each library that it copies into a ".libs" directory.
_LIBRARY = re.compile(r"(.+?)(?:[-.][0-9a-f]{8})*(?:\.\d+)*\.so((?:\.\d+)*)")
_LONGEST_NAME = 80  # A longer `License` field holds the licence's whole text.


@dataclass
class SbomComponent:
    name: str
    version: str
    purl: str
    sha256: str = ""
    licences: Sequence[str] = ()
    properties: set[tuple[str, str]] = field(default_factory=set)
    parts: Sequence["SbomComponent"] = ()
    needs: set[str] = field(default_factory=set)  # These are the package URLs of others.

    def plain(self, reference: str = "") -> dict[str, Any]:
        """Several wheels may bundle one library, so a part's reference starts with its owner's."""
        reference = reference or self.purl
        parts = enumerate(self.parts)
        described = {
            "type": "library",
            "bom-ref": reference,
            "name": self.name,
            "version": self.version,
            "purl": self.purl,
            "hashes": [{"alg": "SHA-256", "content": self.sha256}] if self.sha256 else [],
            "licenses": _licence_entries(self.licences),
            "properties": [
                {"name": f"gen2nix:{k}", "value": v} for k, v in sorted(self.properties)
            ],
            "components": [part.plain(f"{reference}|{number}") for number, part in parts],
        }
        return {key: value for key, value in described.items() if value}


def purl(kind: str, name: str, version: str, **qualifiers: str) -> str:
    return str(PackageURL(kind, None, name, version or None, qualifiers))


def _licence_entries(texts: Iterable[str]) -> list[dict[str, Any]]:
    """CycloneDX takes either one SPDX expression, or a list of names."""
    listed = list(dict.fromkeys(filter(None, texts)))
    joined = listed[0] if len(listed) == 1 else " AND ".join(f"({it})" for it in listed)
    try:
        return [{"expression": canonicalize_license_expression(joined)}]
    except InvalidLicenseExpression:
        return [{"license": {"name": name}} for name in listed]


def describe_wheel(
    installed: Distribution, artifact: Artifact | None, address: str
) -> SbomComponent:
    name, version, sha256 = installed.name, installed.version, ""
    match artifact:
        case File():
            url, sha256 = purl("pypi", name, version, file_name=artifact.file), artifact.sha256
        case GitTree():
            origin = f"git+{GitUrl.parse(address).url}@{artifact.rev}" * bool(address)
            url = purl("pypi", name, version, vcs_url=origin)
        case LocalDirectory():  # A scanner must not take a local package for the public one of its name.
            url = purl("generic", name, version)
        case _:
            url = purl("pypi", name, version)
    is_nvidias = data.component_of(canonicalize_name(name))  # Its libraries are its own.
    parts = [] if is_nvidias else [*_bundled_libraries(installed), *_declared(installed)]
    return SbomComponent(name, version, url, sha256, _licences(installed), parts=parts)


def _licences(installed: Distribution) -> list[str]:
    fields = installed.metadata.get_all
    texts = [it.strip() for it in fields("License") or () if it != "UNKNOWN"]
    classifiers = (it for it in fields("Classifier") or () if it.startswith("License ::"))
    return (
        fields("License-Expression")
        or [it for it in texts if 0 < len(it) <= _LONGEST_NAME]
        or [it.split(" :: ")[-1] for it in classifiers]
        or [it.partition("\n")[0][:_LONGEST_NAME] for it in texts]
    )


def _bundled_libraries(installed: Distribution) -> Iterator[SbomComponent]:
    """Yields the libraries that are bundled, or have a version. The rest are the package's own."""
    for file in sorted(installed.files or ()):
        match = _LIBRARY.fullmatch(file.name)
        is_bundled = match and (match[2] or file.parent.name.endswith(".libs"))
        # A copy of a CUDA library may have become a link to the environment's.
        if match and is_bundled and not Path(str(file.locate())).is_symlink():
            digest = file.hash.value if file.hash and file.hash.mode == "sha256" else ""
            sha256 = base64.urlsafe_b64decode(f"{digest}==").hex()
            # The numbers in a library's name are not its project's version.
            part = SbomComponent(
                match[1], "", purl("generic", match[1], ""), sha256 * (len(sha256) == 64)
            )
            part.properties.add(("file", str(file)))
            yield part


def _declared(installed: Distribution) -> Iterator[SbomComponent]:
    """Yields what the wheel's own bills list (PEP 770), such as its crates."""
    bills = (it for it in sorted(installed.files or ()) if it.match("*.dist-info/sboms/*.json"))
    for file in bills:
        try:
            parts = list(map(_declared_part, json.loads(file.read_binary()).get("components", [])))
        except (AttributeError, LookupError, TypeError, ValueError):
            continue  # PEP 770 allows any format.
        yield from (it for it in parts if it.name != installed.name)


def _declared_part(listed: dict[str, Any]) -> SbomComponent:
    name, version = str(listed["name"]), str(listed.get("version", ""))
    hashes = (it["content"] for it in listed.get("hashes", []) if it["alg"] == "SHA-256")
    licences = (it.get("license", it) for it in listed.get("licenses", []))
    return SbomComponent(
        name,
        version,
        str(listed.get("purl") or purl("generic", name, version)),
        next((it for it in hashes if re.fullmatch("[0-9a-fA-F]{64}", it)), ""),
        [str(it.get("expression") or it.get("id") or it.get("name", "")) for it in licences],
    )


def describe_conda(pins: Pins, layer: str, present: Sequence[str]) -> list[SbomComponent]:
    """`present` has the layers in the closure. A layer's own packages meet its needs first."""
    files = (file for name in (*present, layer) for file in pins.layers[name].files)
    by_name = {split_file_name(file)[0]: file for file in files}
    found = []
    for file in pins.layers[layer].files:
        index = archive.info(store_path(pins.download(file)), "index.json")
        names = map(name_in, index.get("depends", []))
        name, version, _ = split_file_name(file)
        component = SbomComponent(name, version, _conda_purl(pins, file), pins.files[file].sha256)
        component.licences = [index.get("license") or ""]
        component.needs = {_conda_purl(pins, by_name[it]) for it in names if it in by_name}
        if pins.layers[layer].kind == "libc":  # No scanner would look for glibc under that name.
            component.parts = [SbomComponent("glibc", version, purl("generic", "glibc", version))]
        found.append(component)
    return found


def offering(pins: Pins, layer: str, sonames: Collection[str]) -> list[str]:
    """Returns the package URLs of those packages in a layer that have one of the libraries."""
    paths = {file: store_path(pins.download(file)) for file in pins.layers[layer].files}
    return [
        _conda_purl(pins, it)
        for it in paths
        if not set(sonames).isdisjoint(_conda_libraries(paths[it]))
    ]


_conda_libraries = cache(archive.libraries)


def _conda_purl(pins: Pins, file: str) -> str:
    name, version, build = split_file_name(file)
    place = {"channel": CHANNEL, "subdir": pins.files[file].subdir or ""}
    kind = "conda" if file.endswith(".conda") else "tar.bz2"
    return purl("conda", name, version, build=build, type=kind, **place)


def describe_crates(crates: Sequence[Crate]) -> Iterator[SbomComponent]:
    for crate in crates:
        manifest = _manifest(crate)
        # Before cargo took SPDX's words, a slash stood for OR.
        licence = str(manifest["package"].get("license", "")).replace("/", " OR ")
        sha256 = "" if crate.manifest else crate.sha256
        needs = {
            _crate_purl(it)
            for name, wanted in _needs(manifest)
            for it in _fit(crates, name, wanted)
        }
        yield SbomComponent(
            crate.name, crate.version, _crate_purl(crate), sha256, [licence], needs=needs
        )


def _crate_purl(crate: Crate) -> str:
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
