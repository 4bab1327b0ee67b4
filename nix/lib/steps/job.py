"""What a step knows of its derivation."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
SITE_PACKAGES = f"lib/{PYTHON}/site-packages"
MANIFEST = "nix-support/gen2nix-libraries.json"


class Job(NamedTuple):
    attrs: dict[str, Any]
    out: Path
    work: Path

    @classmethod
    def load(cls) -> Job:
        work = Path(os.environ["NIX_BUILD_TOP"])
        source = Path(os.environ.get("gen2nixAttrsPath") or work / ".attrs.json")  # noqa: SIM112
        attrs = json.loads(source.read_bytes())
        return cls(attrs, Path(os.environ["out"]), work)  # noqa: SIM112

    @property
    def site(self) -> Path:
        return self.out / SITE_PACKAGES

    def strings(self, name: str) -> list[str]:
        return list(self.attrs.get(name) or [])

    def paths(self, name: str) -> list[Path]:
        return [Path(item) for item in self.strings(name)]


def cores() -> int:
    return int(os.environ.get("NIX_BUILD_CORES", "0")) or len(os.sched_getaffinity(0))


def offered_libraries(package: Path) -> dict[str, Path]:
    """File name to folder: from the manifest of one of our packages, or else from its lib/."""
    manifest = package / MANIFEST
    if manifest.exists():
        return {name: Path(folder) for name, folder in json.loads(manifest.read_bytes()).items()}
    folder = package / "lib"
    return dict.fromkeys(sorted(os.listdir(folder)), folder) if folder.is_dir() else {}


def offer_libraries(package: Path, libraries: dict[str, Path]) -> None:
    manifest = package / MANIFEST
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text(json.dumps({name: str(libraries[name]) for name in sorted(libraries)}))
