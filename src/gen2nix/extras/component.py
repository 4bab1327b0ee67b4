"""A component is one line of the bill. This module knows how CycloneDX spells it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from packageurl import PackageURL
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression


@dataclass
class Component:
    name: str
    version: str
    purl: str
    sha256: str = ""
    licences: Sequence[str] = ()
    properties: set[tuple[str, str]] = field(default_factory=set)
    parts: Sequence["Component"] = ()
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
            "licenses": _licences(self.licences),
            "properties": [
                {"name": f"gen2nix:{k}", "value": v} for k, v in sorted(self.properties)
            ],
            "components": [part.plain(f"{reference}|{number}") for number, part in parts],
        }
        return {key: value for key, value in described.items() if value}


def purl(kind: str, name: str, version: str, **qualifiers: str) -> str:
    return str(PackageURL(kind, None, name, version or None, qualifiers))


def _licences(texts: Iterable[str]) -> list[dict[str, Any]]:
    """CycloneDX takes either one SPDX expression, or a list of names."""
    listed = list(dict.fromkeys(filter(None, texts)))
    joined = listed[0] if len(listed) == 1 else " AND ".join(f"({it})" for it in listed)
    try:
        return [{"expression": canonicalize_license_expression(joined)}]
    except InvalidLicenseExpression:
        return [{"license": {"name": name}} for name in listed]
