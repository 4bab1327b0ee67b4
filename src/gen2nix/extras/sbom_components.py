"""Describes Python packages, conda packages and crates as components of CycloneDX."""

import base64
import json
import re
import tarfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import Distribution, PackagePath
from pathlib import Path
from typing import Any

import tomli
from packageurl import PackageURL
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.fetch.store import store_path
from gen2nix.inspect import licences
from gen2nix.model.artifacts import Artifact, File, GitTree, GitUrl, LocalDirectory
from gen2nix.model.credentials import without_credentials
from gen2nix.model.packages import matches_any
from gen2nix.model.pins import CHANNEL, Pins, name_in, split_file_name
from gen2nix.model.record import Crate
from gen2nix.model.text import numbers
from gen2nix.providers.pinned import archive

# auditwheel adds a hash to the name of each library that it copies into a ".libs" directory.
_LIBRARY = re.compile(r"(.+?)(?:[-.][0-9a-f]{8})*(?:\.\d+)*\.so((?:\.\d+)*)")
_GLIBC_RPM = re.compile(
    r"(?P<vendor>almalinux|rockylinux)\S*?/(?P<release>\d+(?:\.\d+)?)/\S*"
    r"/glibc-(?P<version>\d\S*)\.(?P<arch>\w+)\.rpm"
)

_conda_libraries = cache(archive.libraries)


@dataclass
class SbomComponent:
    name: str
    version: str
    purl: str
    sha256: str = ""
    licences: Sequence[str] = ()
    properties: set[tuple[str, str]] = field(default_factory=set)
    parts: Sequence["SbomComponent"] = ()  # Trivy reads nothing nested, so these are listed too.
    needs: set[str] = field(default_factory=set)  # The package URLs of other components.
    cpe: str = ""
    kind: str = "library"
    more_hashes: Sequence[str] = ()  # A model has one for each file of its weights.
    references: Mapping[str, str] = field(default_factory=dict)  # Each kind of link has its URL.

    def plain(self) -> dict[str, Any]:
        hashes = dict.fromkeys([self.sha256, *self.more_hashes])
        described = {
            "type": self.kind,
            "bom-ref": self.purl,
            "name": self.name,
            "version": self.version,
            "purl": self.purl,
            "cpe": self.cpe,
            "hashes": [{"alg": "SHA-256", "content": sha256} for sha256 in hashes if sha256],
            "licenses": _licence_entries(self.licences),
            "externalReferences": [
                {"type": kind, "url": url} for kind, url in self.references.items()
            ],
            "properties": [
                {"name": f"gen2nix:{key}", "value": value} for key, value in sorted(self.properties)
            ],
        }
        return {key: value for key, value in described.items() if value}


def purl(kind: str, name: str, version: str, **qualifiers: str) -> str:
    return str(PackageURL(kind, None, name, version or None, qualifiers))


def cpe(name: str, version: str) -> str:
    """Returns the name by which scanners look a package of the system up, or "" if it has none."""
    table = data.read("cpes.toml")
    if not version or matches_any(name, table["none"]):
        return ""
    vendor, product = "*", name
    for known, globs in table["products"].items():
        if matches_any(name, globs):
            vendor, product = known.split(":")
            break
    product, version = (re.sub(r"[^\w.-]", r"\\\g<0>", text) for text in (product, version))
    return f"cpe:2.3:a:{vendor}:{product}:{version}:*:*:*:*:*:*:*"


def _public_part(url: str) -> str:
    """Returns a URL without credentials. Of a directory, only that it is one leaves the machine."""
    if not url.startswith(("http:", "https:", "ssh:")):
        return "file:"
    return without_credentials(url).partition("?")[0]


def _licence_entries(texts: Iterable[str]) -> list[dict[str, Any]]:
    """CycloneDX takes either one SPDX expression, or a list of names."""
    listed = list(dict.fromkeys(filter(None, texts)))
    joined = listed[0] if len(listed) == 1 else " AND ".join(f"({text})" for text in listed)
    try:
        return [{"expression": canonicalize_license_expression(joined)}]
    except InvalidLicenseExpression:
        return [{"license": {"name": name}} for name in listed]


def describe_wheel(
    installed: Distribution, artifact: Artifact | None, source_url: str, index: str
) -> SbomComponent:
    """`index` is empty for the public one, whose packages a bare package URL stands for."""
    repository = _public_part(index) if index else ""
    name = installed.name
    version = installed.version
    sha256 = ""
    match artifact:
        case File():
            url = purl("pypi", name, version, file_name=artifact.file, repository_url=repository)
            sha256 = artifact.sha256
        case GitTree() if source_url:
            origin = f"git+{GitUrl.parse(source_url).url}@{artifact.rev}"
            url = purl("pypi", name, version, vcs_url=origin)
        case LocalDirectory():
            # A scanner must not take a local package for the public one of its name.
            url = purl("generic", name, version)
        case _:
            url = purl("pypi", name, version, repository_url=repository)
    parts = []
    # The libraries in one of NVIDIA's wheels are the package itself.
    if not data.component_of(canonicalize_name(name)):
        parts = [*_bundled_libraries(installed), *_declared_parts(installed)]
    named = list(licences.named(installed.metadata))
    return SbomComponent(name, version, url, sha256, named, parts=parts)


def _bundled_libraries(installed: Distribution) -> Iterator[SbomComponent]:
    """Yields the libraries that are bundled, or have a version. The rest are the package's own."""
    for file in sorted(installed.files or ()):
        match = _LIBRARY.fullmatch(file.name)
        if match is None:
            continue
        name, version = match.groups()
        is_bundled = version or file.parent.name.endswith(".libs")
        # A copy of a CUDA library may have become a link to the environment's.
        if is_bundled and not Path(str(file.locate())).is_symlink():
            # The numbers in a library's name are not its project's version.
            sha256 = _recorded_sha256(file)
            url = purl("generic", name, "", checksum=sha256 and f"sha256:{sha256}")
            part = SbomComponent(name, "", url, sha256)
            part.properties.add(("file", str(file)))
            yield part


def _recorded_sha256(file: PackagePath) -> str:
    """Returns the file's hash in RECORD, or nothing if that is no SHA-256."""
    if file.hash is None or file.hash.mode != "sha256":
        return ""
    sha256 = base64.urlsafe_b64decode(f"{file.hash.value}==").hex()
    return sha256 if len(sha256) == 64 else ""


def _declared_parts(installed: Distribution) -> Iterator[SbomComponent]:
    """Yields what the wheel's own SBOMs list (PEP 770), such as its crates."""
    for file in sorted(installed.files or ()):
        if not file.match("*.dist-info/sboms/*.json"):
            continue
        try:
            entries = json.loads(file.read_binary()).get("components", [])
            parts = [_declared_part(entry) for entry in _flattened(entries)]
        except (AttributeError, LookupError, TypeError, ValueError):
            continue  # PEP 770 allows any format.
        for part in parts:
            if part.name != installed.name:
                yield part


def _flattened(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    flat = list(entries)
    for entry in flat:  # The loop also reaches what it appends.
        flat += entry.get("components", [])
    return flat


def _declared_part(entry: dict[str, Any]) -> SbomComponent:
    name = str(entry["name"])
    version = str(entry.get("version", ""))
    url = str(entry.get("purl") or purl("generic", name, version))
    licences = [_declared_licence(choice) for choice in entry.get("licenses", [])]
    sha256 = ""
    for digest in entry.get("hashes", []):
        if digest["alg"] == "SHA-256" and re.fullmatch("[0-9a-fA-F]{64}", digest["content"]):
            sha256 = digest["content"]
            break
    return SbomComponent(name, version, url, sha256, licences, cpe=str(entry.get("cpe") or ""))


def _declared_licence(choice: dict[str, Any]) -> str:
    licence = choice.get("license", choice)
    for key in ("expression", "id", "name"):
        if licence.get(key):
            return str(licence[key])
    return ""


def describe_conda(pins: Pins, layer: str, present: Sequence[str]) -> list[SbomComponent]:
    """`present` has the layers in the closure. A layer's own packages meet its needs first."""
    file_by_name = {}
    for other_layer in (*present, layer):
        for file in pins.layers[other_layer].files:
            file_by_name[split_file_name(file)[0]] = file
    components = []
    for file in pins.layers[layer].files:
        index = archive.info(store_path(pins.download(file)), "index.json")
        name, version, _ = split_file_name(file)
        component = SbomComponent(name, version, _conda_purl(pins, file), pins.files[file].sha256)
        component.licences = [index.get("license") or ""]
        for dependency in map(name_in, index.get("depends", [])):
            if dependency in file_by_name:
                component.needs.add(_conda_purl(pins, file_by_name[dependency]))
        if pins.layers[layer].kind == "libc":  # No scanner would look for glibc under that name.
            component.parts = [_glibc(store_path(pins.download(file)), version)]
        else:
            component.cpe = cpe(name, version)
        components.append(component)
    return components


def _glibc(sysroot: Path, version: str) -> SbomComponent:
    """Names the distribution's build, whose release number says which faults are fixed."""
    match = _GLIBC_RPM.search(archive.recipe(sysroot))
    if match is None:
        url = purl("generic", "glibc", version)
        return SbomComponent("glibc", version, url, cpe=cpe("glibc", version))
    vendor = match["vendor"].replace("rockylinux", "rocky")  # Package URLs call it so.
    qualifiers = {"arch": match["arch"], "distro": f"{vendor}-{match['release']}"}
    url = str(PackageURL("rpm", vendor, "glibc", match["version"], qualifiers))
    return SbomComponent("glibc", match["version"], url)


def offering(pins: Pins, layer: str, sonames: Collection[str]) -> list[str]:
    """Returns the package URLs of those packages in a layer that have one of the libraries."""
    purls = []
    for file in pins.layers[layer].files:
        libraries = _conda_libraries(store_path(pins.download(file)))
        if set(sonames).intersection(libraries):
            purls.append(_conda_purl(pins, file))
    return purls


def _conda_purl(pins: Pins, file: str) -> str:
    name, version, build = split_file_name(file)
    subdir = pins.files[file].subdir or ""
    kind = "conda" if file.endswith(".conda") else "tar.bz2"
    return purl("conda", name, version, build=build, type=kind, channel=CHANNEL, subdir=subdir)


def describe_crates(crates: Sequence[Crate]) -> Iterator[SbomComponent]:
    for crate in crates:
        manifest = _manifest(crate)
        # Before cargo took SPDX's words, a slash stood for OR.
        licence = str(manifest["package"].get("license", "")).replace("/", " OR ")
        sha256 = "" if crate.manifest else crate.sha256
        needs = set[str]()
        for name, requirement in _crate_dependencies(manifest):
            needs.update(map(_crate_purl, _matching_crates(crates, name, requirement)))
        yield SbomComponent(
            crate.name, crate.version, _crate_purl(crate), sha256, [licence], needs=needs
        )


def _crate_purl(crate: Crate) -> str:
    url, _, rev = crate.origin.partition("#")
    kind, _, address = url.partition("+")
    if kind == "git":
        return purl("cargo", crate.name, crate.version, vcs_url=f"{url.partition('?')[0]}@{rev}")
    return purl(
        "cargo", crate.name, crate.version, repository_url=address and _public_part(address)
    )


def _manifest(crate: Crate) -> dict[str, Any]:
    if crate.manifest:
        return tomli.loads(crate.manifest)
    with tarfile.open(store_path(crate.download)) as tar:
        stream: Any = tar.extractfile(f"{crate.name}-{crate.version}/Cargo.toml")
        return tomli.loads(stream.read().decode("utf-8-sig"))


def _crate_dependencies(manifest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for table in (manifest, *manifest.get("target", {}).values()):
        for kind in ("dependencies", "build-dependencies"):
            for name, need in table.get(kind, {}).items():
                details = need if isinstance(need, dict) else {"version": need}
                yield details.get("package", name), details.get("version", "")


def _matching_crates(crates: Sequence[Crate], name: str, requirement: str) -> list[Crate]:
    """Of several versions, cargo takes the one that agrees up to the first number above zero."""
    prefix: tuple[int, ...] = ()
    for number in numbers(requirement):
        prefix += (number,)
        if number > 0:
            break
    named = [crate for crate in crates if crate.name == name]
    compatible = [crate for crate in named if numbers(crate.version)[: len(prefix)] == prefix]
    return compatible or named
