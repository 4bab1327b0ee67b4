"""Finds out what a CUDA toolkit in a folder really has."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from gen2nix.builders.bootstrap import names
from gen2nix.data import knowledge
from gen2nix.decide.cuda import components
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import Solved
from gen2nix.model.packages import Node
from gen2nix.model.text import numbers
from gen2nix.tools import process

_FOLDERS = ("lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64")


class Toolkit:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.libraries: dict[str, Path] = {}
        for path in (path for pattern in _FOLDERS for path in sorted(folder.glob(f"{pattern}/*"))):
            if names.is_library(path.name) and path.is_file():
                self.libraries.setdefault(path.name, path)
        self._listed: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            listing = json.loads((folder / "version.json").read_bytes())
            self._listed = {name: entry["version"] for name, entry in listing.items()}
        self.release = self._release()

    def _release(self) -> str:
        header = self.folder / "include/cuda_runtime_api.h"
        text = header.read_text(errors="replace") if header.is_file() else ""
        if match := re.search(r"#define CUDART_VERSION\s+(\d+)", text):
            return f"{int(match[1]) // 1000}.{int(match[1]) % 1000 // 10}"
        runtimes = (self._in_file_name(n) for n in self.libraries if n.startswith("libcudart.so"))
        version = self._listed.get("cuda") or next(filter(None, runtimes), None)
        if version is None:
            raise Gen2nixError(
                f"{self.folder} is no CUDA toolkit: it has no libcudart and no headers. "
                "Give --toolkit a folder such as /usr/local/cuda."
            )
        return ".".join(version.split(".")[:2])

    def _in_file_name(self, soname: str) -> str | None:
        version = self.libraries[soname].resolve().name.partition(".so.")[2]
        return version if "." in version else None

    def offer_for(self, node: Node) -> Solved:
        """Returns the toolkit's side of the comparison with one of NVIDIA's wheels."""
        name, wheel = node.component or "", node.version
        component = knowledge.cuda().components[name]
        present = components.versioned(node.offers & self.libraries.keys())
        if not present:
            return Solved(cuda=self.release)
        listed = [self._listed.get(key) for key in component.nixpkgs]
        # CUPTI's and NVTX's files are numbered in another way than their wheels.
        versions = filter(None, map(self._in_file_name, present))
        in_names = [it for it in versions if numbers(it)[0] == numbers(wheel)[0]]
        version = next(filter(None, listed), None) or max(in_names, key=len, default=None)
        if version is None:
            version = wheel if component.kind == "toolkit" else "0 (it does not say which)"
        elif f"{wheel}.".startswith(f"{version}."):
            version = wheel
        return Solved({}, self.release, {name: version}, {name: frozenset(self.libraries)})

    def folders_unknown_to_loader(self, sonames: list[str]) -> list[str]:
        ldconfig = "/sbin/ldconfig"
        cache = process.run([ldconfig, "-p"]).stdout if os.path.exists(ldconfig) else ""
        known = {os.path.dirname(line.rpartition(" => ")[2]) for line in cache.splitlines()}
        known |= set(os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        real = {os.path.realpath(folder) for folder in known if folder}
        needed = {str(self.libraries[soname].parent) for soname in sonames}
        return sorted(folder for folder in needed if os.path.realpath(folder) not in real)
