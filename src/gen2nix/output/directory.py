"""Reads nix/generated, and tells our files there from the user's."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_args

from gen2nix import __version__
from gen2nix.model.artifacts import Download
from gen2nix.model.assets import Assets
from gen2nix.model.constants import (
    ASSETS,
    BUILDERS,
    FACTS,
    FORMAT,
    GENERATED,
    HEADER,
    INPUTS,
    LIBRARY,
    PINS,
    RECORD,
    REGISTRY,
    SOURCES,
    Platform,
)
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import REVISION, Facts
from gen2nix.model.pins import Pins
from gen2nix.model.plan import Kept
from gen2nix.model.record import EnvironmentInputs, Record, Sources
from gen2nix.model.text import numbers
from gen2nix.output import flake, migrate
from gen2nix.tools import console, library

T = TypeVar("T")

_DAMAGE = (ValueError, KeyError, TypeError, AttributeError)
_PLAN_FILES = ("plan.nix", RECORD, PINS, ASSETS)
# A file of ours always has this key.
_SHARED_FILES = {FACTS: "files", INPUTS: "environments", SOURCES: "urls"}
_ATTRIBUTES = ".gitattributes"
# Line ends would otherwise differ between clones, and with them every derivation.
_OUR_ATTRIBUTES = "linguist-generated gitlab-generated text eol=lf"
# Our plans and JSON files are plain data, in which only strings and comments give a space meaning.
_TOKEN = re.compile(rb""""[^"\\]*(?:\\.[^"\\]*)*"|#.*|[\w./-]+|\S""")


def environment_of(path: str) -> str | None:
    """Returns the environment whose plan the file belongs to."""
    parts = path.split("/")
    is_plan = len(parts) == 3 and parts[1] in get_args(Platform) and parts[2] in _PLAN_FILES
    return parts[0] if is_plan else None


class Generated:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.path = root / GENERATED
        self._records: dict[tuple[str, str], Record | None] = {}

    def read_again(self) -> None:
        """Forgets what was read before another process replaced the directory."""
        self._records.clear()
        for cached in ("inputs", "stored_sources", "_facts"):
            vars(self).pop(cached, None)

    def record(self, environment: str, platform: str) -> Record | None:
        if (environment, platform) not in self._records:
            name = f"{environment}/{platform}/{RECORD}"
            self._records[environment, platform] = self._read(name, Record.from_stored)
        return self._records[environment, platform]

    def newest_python(self, name: str) -> str:
        """Returns the newest Python of the environment's plans, or "" if it has none."""
        return max((record.python for record in self.records(name)), key=numbers, default="")

    def records(self, environment: str) -> list[Record]:
        records = [self.record(environment, platform) for platform in self.platforms(environment)]
        return list(filter(None, records))

    def pins(self, environment: str, platform: str) -> Pins | None:
        name = f"{environment}/{platform}/{PINS}"
        pins = self._read(name, Pins.model_validate)
        if pins and (fault := pins.fault()):
            raise Gen2nixError(
                f"{GENERATED}/{name} {fault}. Restore it with git, or delete it to solve anew."
            )
        return pins

    def assets(self, environment: str, platform: str) -> Assets | None:
        """Refuses a damaged file, since writing it anew would move its pins."""
        name = f"{environment}/{platform}/{ASSETS}"
        try:
            return Assets.model_validate(self._load(name)) if (self.path / name).is_file() else None
        except _DAMAGE as error:
            raise Gen2nixError(
                f"{GENERATED}/{name} is damaged (a merge conflict?). Restore one side's with git, "
                "or delete it to pin its models and data anew."
            ) from error

    def assets_of(self, environment: str) -> Iterator[Assets]:
        """Yields those of each platform. They are alike, unless a merge has mixed them."""
        for file in sorted((self.path / environment).glob(f"*/{ASSETS}")):
            if assets := self.assets(environment, file.parent.name):
                yield assets

    def environments(self) -> set[str]:
        return set(filter(None, map(environment_of, self.own_files())))

    def platforms(self, environment: str) -> list[str]:
        return sorted(plan.parent.name for plan in (self.path / environment).glob("*/plan.nix"))

    @cached_property
    def stored_sources(self) -> Sources | None:
        """Returns None if the file is absent or damaged."""
        return self._read(SOURCES, Sources.model_validate)

    @property
    def sources(self) -> Sources:
        return self.stored_sources or Sources()

    @cached_property
    def inputs(self) -> dict[str, EnvironmentInputs]:
        def parse(stored: dict[str, Any]) -> dict[str, EnvironmentInputs]:
            entries = stored["environments"].items()
            return {name: EnvironmentInputs.model_validate(entry) for name, entry in entries}

        return self._read(INPUTS, parse) or {}

    def urls(self) -> dict[str, str]:
        """Returns the URL of each hash."""
        urls: dict[str, str] = {}
        for of_package in self.sources.urls.values():
            urls |= of_package
        return urls

    def facts(self, *, to_plan_from: bool = False) -> dict[str, Facts]:
        """Facts of another revision are good enough for a report, but not for a plan."""
        revision, facts = self._facts
        return {} if to_plan_from and revision != REVISION else dict(facts)

    @cached_property
    def _facts(self) -> tuple[int, dict[str, Facts]]:
        def parse(stored: dict[str, Any]) -> tuple[int, dict[str, Facts]]:
            facts = {}
            for of_package in stored["files"].values():
                for key, plain in of_package.items():
                    facts[key] = Facts.model_validate(plain)
            return stored["revision"], facts

        return self._read(FACTS, parse) or (REVISION, {})

    def kept(self, others: Collection[str]) -> Kept:
        """Returns what stays of the other environments, with the library, which all share."""
        contents = {}
        downloads: list[tuple[str, Download]] = []
        for path in sorted(self.own_files()):
            if environment_of(path) in others:
                contents[path] = self._bytes(path)
                with suppress(*_DAMAGE):  # The update of its own environment will write it anew.
                    downloads += self._downloads(path)
        inputs = {name: entry for name, entry in self.inputs.items() if name in others}
        shared = library.bundle() | {_ATTRIBUTES: self._attributes(), REGISTRY: flake.registry()}
        return Kept(contents | shared, downloads, inputs, self._generator())

    def _generator(self) -> dict[str, str]:
        """A gen2nix that has no URL keeps that of another with the same library."""
        url = library.own_url()
        if not url and all(self.has(name, data) for name, data in library.bundle().items()):
            with suppress(*_DAMAGE):
                url = json.loads(self._bytes(INPUTS))["generator"]["url"]
        return {"version": __version__} | ({"url": url} if url else {})

    def has(self, name: str, data: bytes) -> bool:
        """Tells whether a file says just that, however git or a formatter has laid it out."""
        present = self._bytes(name).replace(b"\r\n", b"\n")
        if present == data or not name.endswith((".json", ".nix")):
            return present == data
        is_alike = b"".join(present.split()) == b"".join(data.split())  # This is far quicker.
        return is_alike and _TOKEN.findall(present) == _TOKEN.findall(data)

    def as_formatted(self, contents: Mapping[str, bytes]) -> dict[str, bytes]:
        """Returns the contents, with a formatter's layout for each file that does not change."""
        formatted = dict(contents)
        for name, data in contents.items():
            present = self._bytes(name)
            if b"\r\n" not in present and self.has(name, data):
                formatted[name] = present
        return formatted

    def _downloads(self, path: str) -> list[tuple[str, Download]]:
        _, platform, name = path.split("/")
        if name == RECORD:
            record = Record.from_stored(self._load(path))
            return [(platform, download) for download in record.downloads()]
        if name == PINS:
            return [("", download) for download in Pins(**self._load(path)).downloads()]
        if name == ASSETS:
            return [("", download) for download in Assets(**self._load(path)).downloads()]
        return []

    def _attributes(self) -> bytes:
        """Returns .gitattributes. The user's lines follow ours, so that theirs win."""
        present = self._bytes(_ATTRIBUTES).replace(b"\r\n", b"\n")
        lines = [f"/{name} {_OUR_ATTRIBUTES}\n".encode() for name in (LIBRARY, BUILDERS)]
        return b"".join(line for line in lines if line not in present) + present

    def own_files(self) -> set[str]:
        """Returns the files that some version of gen2nix wrote, relative to the directory."""
        names = {str(path.relative_to(self.path)) for path in self.path.glob("*/*/*")}
        names = set(filter(environment_of, names))
        entry_point = self._bytes("default.nix")
        is_written = HEADER.strip().encode() in entry_point
        names |= {name for name in _SHARED_FILES if self._is_ours(name, is_written)}
        if is_written or not entry_point:
            names.add("default.nix")
        if f"import ./{LIBRARY}".encode() in entry_point or self._library_version():
            names |= {LIBRARY, BUILDERS}
        if self.has(REGISTRY, flake.registry()) or (is_written and LIBRARY in names):
            names.add(REGISTRY)
        names |= {
            _ATTRIBUTES,
            *migrate.earlier_library(self.path, entry_point if is_written else b""),
        }
        return {name for name in names if (self.path / name).is_file()}

    def contents(self) -> dict[str, bytes]:
        return {name: self._bytes(name) for name in self.own_files()}

    def check_can_write(
        self, names: Iterable[str] = ("default.nix", LIBRARY, BUILDERS, REGISTRY, *_SHARED_FILES)
    ) -> None:
        for path in (self.path.parent, self.path):
            if path.is_symlink():
                raise Gen2nixError(
                    f"{path} is a link, and neither git nor a flake finds the project through "
                    "one. Make it a real directory."
                )
        if numbers(version := self._library_version()) > numbers(__version__):
            raise Gen2nixError(
                f"gen2nix {version} wrote {GENERATED}, and this is gen2nix {__version__}, which "
                "would undo what is new there. Upgrade gen2nix."
            )
        ours = self.own_files()
        for name in names:
            if obstacle := self._obstacle(name, ours):
                raise Gen2nixError(
                    f"{obstacle} was not written by gen2nix, which needs that name. "
                    "Move it elsewhere."
                )

    def _obstacle(self, name: str, ours: set[str]) -> Path | None:
        path = self.path / name
        for above in path.parents:
            if above.is_relative_to(self.path.parent) and (above.is_symlink() or above.is_file()):
                return above
        is_link = name == _ATTRIBUTES and path.is_symlink()
        return path if is_link or (name not in ours and os.path.lexists(path)) else None

    def _library_version(self) -> str:
        match = re.match(rb"# @generated by gen2nix ([\d.]*\d)", self._bytes(LIBRARY))
        return match[1].decode() if match else ""

    def _bytes(self, name: str) -> bytes:
        return (self.path / name).read_bytes() if (self.path / name).is_file() else b""

    def _is_ours(self, name: str, is_written: bool) -> bool:
        try:
            stored = json.loads(self._bytes(name))
            return "format" in stored and (
                is_written or _SHARED_FILES[name] in migrate.to_current(name, stored)
            )
        except ValueError:  # A merge conflict leaves a file of ours like this.
            return is_written
        except _DAMAGE:
            return False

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
