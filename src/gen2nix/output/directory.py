"""Reads nix/generated, and tells our files there from the user's."""

import json
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_args

from gen2nix.model.artifacts import Download
from gen2nix.model.constants import BUILDERS, FORMAT, GENERATED, HEADER, LIBRARY, SOURCES
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import REVISION, Facts
from gen2nix.model.pins import Pins
from gen2nix.model.plan import Kept
from gen2nix.model.record import Record, Sources
from gen2nix.model.settings import Platform
from gen2nix.output import migrate
from gen2nix.tools import console, library

T = TypeVar("T")

_DAMAGE = (ValueError, KeyError, TypeError, AttributeError)
PLAN_FILES = ("plan.nix", "record.json", "pins.json")
_SHARED_FILES = {"facts.json": "files", SOURCES: "urls"}  # A file of ours always has its key.
_ATTRIBUTES = ".gitattributes"
# Line ends would otherwise differ between clones, and with them every derivation.
_OUR_ATTRIBUTES = [
    f"/{name} linguist-generated gitlab-generated text eol=lf".encode()
    for name in (LIBRARY, BUILDERS)
]


def environment_of(path: str) -> str | None:
    """Returns the environment whose plan the file belongs to."""
    parts = path.split("/")
    is_plan = len(parts) == 3 and parts[1] in get_args(Platform) and parts[2] in PLAN_FILES
    return parts[0] if is_plan else None


class Generated:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.path = root / GENERATED
        self._records: dict[tuple[str, str], Record | None] = {}

    def read_again(self) -> None:
        """Forgets what was read before another process replaced the directory."""
        self._records.clear()
        for cached in ("sources", "_facts"):
            vars(self).pop(cached, None)

    def record(self, environment: str, platform: str) -> Record | None:
        if (environment, platform) not in self._records:
            name = f"{environment}/{platform}/record.json"
            self._records[environment, platform] = self._read(name, Record.from_stored)
        return self._records[environment, platform]

    def pins(self, environment: str, platform: str) -> Pins | None:
        name = f"{environment}/{platform}/pins.json"
        pins = self._read(name, Pins.model_validate)
        if pins and (fault := pins.fault()):
            raise Gen2nixError(
                f"{GENERATED}/{name} {fault}. Restore it with git, or delete it to solve anew."
            )
        return pins

    def environments(self) -> set[str]:
        return {name for path in self.own_files() if (name := environment_of(path))}

    def platforms(self, environment: str) -> list[str]:
        return sorted(plan.parent.name for plan in (self.path / environment).glob("*/plan.nix"))

    @cached_property
    def sources(self) -> Sources:
        return self._read(SOURCES, Sources.model_validate) or Sources()

    def urls(self) -> dict[str, str]:
        return {key: url for it in self.sources.urls.values() for key, url in it.items()}

    def facts(self) -> dict[str, Facts]:
        return dict(self._facts)

    @cached_property
    def _facts(self) -> dict[str, Facts]:
        def parse(stored: dict[str, Any]) -> dict[str, Facts]:
            groups = stored["files"].values() if stored["revision"] == REVISION else []
            return {key: Facts.model_validate(it) for group in groups for key, it in group.items()}

        return self._read("facts.json", parse) or {}

    def kept(self, others: Collection[str]) -> Kept:
        """Returns what stays of the other environments, with the files that all share."""
        contents = {p: data for p, data in self.contents().items() if environment_of(p) in others}
        downloads: list[tuple[str, Download]] = []
        for path in contents:
            with suppress(*_DAMAGE):  # The update of its own environment will write it anew.
                if path.endswith("/record.json"):
                    record = Record.from_stored(self._load(path))
                    downloads += [(path.split("/")[1], it) for it in record.downloads()]
                elif path.endswith("/pins.json"):
                    downloads += [("", it) for it in Pins(**self._load(path)).downloads()]
        sources = Sources(
            written_by={name: it for name, it in self.sources.written_by.items() if name in others},
            inputs={name: it for name, it in self.sources.inputs.items() if name in others},
        )
        shared = library.bundle() | {_ATTRIBUTES: self._attributes()}
        return Kept(contents | shared, downloads, sources)

    def _attributes(self) -> bytes:
        """Returns .gitattributes, with any lines of the user's after ours, so that theirs win."""
        lines = self._bytes(_ATTRIBUTES).splitlines()
        return b"".join(line + b"\n" for line in dict.fromkeys([*_OUR_ATTRIBUTES, *lines]))

    def own_files(self) -> set[str]:
        """Returns the files that some version of gen2nix wrote, relative to the directory."""
        plans = (str(path.relative_to(self.path)) for path in self.path.glob("*/*/*"))
        names = set(filter(environment_of, plans))
        entry = self._bytes("default.nix")
        is_written = HEADER.strip().encode() in entry
        names |= {name for name in _SHARED_FILES if self._is_ours(name, is_written)}
        if is_written or not entry:
            names.add("default.nix")
        if is_written or b"@generated by gen2nix" in self._bytes(LIBRARY):
            names |= {LIBRARY, BUILDERS}
        names |= {_ATTRIBUTES, *migrate.earlier_library(self.path, entry if is_written else b"")}
        return {name for name in names if (self.path / name).is_file()}

    def contents(self) -> dict[str, bytes]:
        return {name: self._bytes(name) for name in self.own_files()}

    def check_can_write(self, names: Iterable[str] = ("default.nix", *_SHARED_FILES)) -> None:
        for path in (self.path.parent, self.path):
            if path.is_symlink():
                raise Gen2nixError(
                    f"{path} is a link, and neither git nor a flake finds the project through "
                    "one. Make it a real directory."
                )
        ours = self.own_files()
        for name in names:
            above = (it for it in (self.path / name).parents if it.is_relative_to(self.path.parent))
            in_the_way = [it for it in above if it.is_symlink() or it.is_file()]
            if name not in ours and os.path.lexists(self.path / name):
                in_the_way.append(self.path / name)
            if in_the_way:
                raise Gen2nixError(
                    f"{in_the_way[0]} was not written by gen2nix, which needs that name. "
                    "Move it elsewhere."
                )

    def _bytes(self, name: str) -> bytes:
        return (self.path / name).read_bytes() if (self.path / name).is_file() else b""

    def _is_ours(self, name: str, is_written: bool) -> bool:
        try:
            stored = json.loads(self._bytes(name))
        except ValueError:  # A merge conflict leaves a file of ours like this.
            return is_written
        key = _SHARED_FILES[name]
        return isinstance(stored, dict) and "format" in stored and (is_written or key in stored)

    def _load(self, name: str) -> dict[str, Any]:
        stored = json.loads(self._bytes(name))
        if stored["format"] > FORMAT:
            raise Gen2nixError(
                f"{self.path / name} has format {stored['format']}, and this gen2nix knows up to "
                f"{FORMAT}. Upgrade gen2nix."
            )
        return migrate.to_current(os.path.basename(name), stored)

    def _read(self, name: str, parse: Callable[[dict[str, Any]], T]) -> T | None:
        try:
            return parse(self._load(name)) if (self.path / name).is_file() else None
        except _DAMAGE:
            console.warn(
                f"{GENERATED}/{name} is damaged (a merge conflict?); `update` writes it anew"
            )
            return None
