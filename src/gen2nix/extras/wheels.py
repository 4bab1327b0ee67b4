"""Describes an installed Python package, and what its wheel bundles."""

import base64
import json
import re
from collections.abc import Iterator
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gen2nix.data import knowledge
from gen2nix.extras.component import Component, purl
from gen2nix.model.artifacts import Artifact, File, Folder, GitAddress, GitTree

# auditwheel adds a hash to the name of each library that it copies into a ".libs" folder.
_LIBRARY = re.compile(r"(.+?)(?:[-.][0-9a-f]{8})*(?:\.\d+)*\.so((?:\.\d+)*)")
_LONGEST_NAME = 80  # A longer `License` field holds the licence's whole text.


def describe(installed: Distribution, artifact: Artifact | None, address: str) -> Component:
    name, version, sha256 = installed.name, installed.version, ""
    match artifact:
        case File():
            url, sha256 = purl("pypi", name, version, file_name=artifact.file), artifact.sha256
        case GitTree():
            origin = f"git+{GitAddress.parse(address).url}@{artifact.rev}" * bool(address)
            url = purl("pypi", name, version, vcs_url=origin)
        case Folder():  # A scanner must not take a local package for the public one of its name.
            url = purl("generic", name, version)
        case _:
            url = purl("pypi", name, version)
    is_nvidias = knowledge.component_of(canonicalize_name(name))  # Its libraries are its own.
    parts = [] if is_nvidias else [*_libraries(installed), *_declared(installed)]
    return Component(name, version, url, sha256, _licences(installed), parts=parts)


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


def _libraries(installed: Distribution) -> Iterator[Component]:
    """Yields the libraries that are bundled, or have a version. The rest are the package's own."""
    for file in sorted(installed.files or ()):
        match = _LIBRARY.fullmatch(file.name)
        is_bundled = match and (match[2] or file.parent.name.endswith(".libs"))
        # A copy of a CUDA library may have become a link to the environment's.
        if match and is_bundled and not Path(str(file.locate())).is_symlink():
            digest = file.hash.value if file.hash and file.hash.mode == "sha256" else ""
            sha256 = base64.urlsafe_b64decode(f"{digest}==").hex()
            # The numbers in a library's name are not its project's version.
            part = Component(
                match[1], "", purl("generic", match[1], ""), sha256 * (len(sha256) == 64)
            )
            part.properties.add(("file", str(file)))
            yield part


def _declared(installed: Distribution) -> Iterator[Component]:
    """Yields what the wheel's own bills list (PEP 770), such as its crates."""
    bills = (it for it in sorted(installed.files or ()) if it.match("*.dist-info/sboms/*.json"))
    for file in bills:
        try:
            parts = list(map(_declared_part, json.loads(file.read_binary()).get("components", [])))
        except (AttributeError, LookupError, TypeError, ValueError):
            continue  # PEP 770 allows any format.
        yield from (it for it in parts if it.name != installed.name)


def _declared_part(listed: dict[str, Any]) -> Component:
    name, version = str(listed["name"]), str(listed.get("version", ""))
    hashes = (it["content"] for it in listed.get("hashes", []) if it["alg"] == "SHA-256")
    licences = (it.get("license", it) for it in listed.get("licenses", []))
    return Component(
        name,
        version,
        str(listed.get("purl") or purl("generic", name, version)),
        next((it for it in hashes if re.fullmatch("[0-9a-fA-F]{64}", it)), ""),
        [str(it.get("expression") or it.get("id") or it.get("name", "")) for it in licences],
    )
