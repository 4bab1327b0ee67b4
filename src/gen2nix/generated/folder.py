"""Reads nix/generated, and replaces it whole or not at all."""

import ctypes
import errno
import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from gen2nix import console
from gen2nix.errors import Gen2nixError
from gen2nix.generated import FOLDER, FORMAT, STATE
from gen2nix.generated.record import Record
from gen2nix.generated.stamp import SOURCES
from gen2nix.inspection.facts import REVISION, Facts
from gen2nix.model import Stored
from gen2nix.system.pins import Pins

M = TypeVar("M", bound=Stored)

HEADER = "# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.\n"
PLAN_FILES = ("plan.nix", "record.json", "pins.json")

LIBRARY = (Path(__file__).parent.parent / "nixlib").resolve()
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class Generated:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.path = root / FOLDER

    def record(self, environment: str, platform: str) -> Record | None:
        return self._model(Record, f"{environment}/{platform}/record.json")

    def pins(self, environment: str, platform: str) -> Pins | None:
        return self._model(Pins, f"{environment}/{platform}/pins.json")

    def platforms(self, environment: str) -> list[str]:
        return sorted(plan.parent.name for plan in (self.path / environment).glob("*/plan.nix"))

    def addresses(self) -> dict[str, str]:
        return dict(self._json(SOURCES).get("addresses", {}))

    def facts(self) -> dict[str, Facts]:
        stored = self._json("facts.json")
        if stored.get("revision") != REVISION:
            return {}
        try:
            return {key: Facts.model_validate(facts) for key, facts in stored["files"].items()}
        except (ValidationError, KeyError, AttributeError):
            return {}

    def contents(self) -> dict[str, bytes]:
        """Every file, by its path from the folder. A lib/ that is a link is the user's own."""
        found = (path for path in self.path.rglob("*") if path.is_file())
        kept = (path for path in found if "__pycache__" not in path.parts)
        return {str(path.relative_to(self.path)): path.read_bytes() for path in kept}

    def linked_library(self) -> str | None:
        """Where lib/ leads, if the project keeps the library itself and has made that a link."""
        link = self.path / "lib"
        target = os.readlink(link) if link.is_symlink() else ""
        return target if re.fullmatch(r"\.\.(/[\w.-]+)+", target) else None

    def check_is_ours(self) -> None:
        entry = self.path / "default.nix"
        if entry.is_file() and b"gen2nix" not in entry.read_bytes():
            raise Gen2nixError(f"{entry} was not written by gen2nix. Move that folder elsewhere.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        state = make_state_folder(self.root)
        with (state / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Gen2nixError(
                    f"another `gen2nix update` is running in {self.root}. Let it finish, then "
                    "run this again."
                ) from None
            replaced = state / "replaced"
            if replaced.is_dir() and not self.path.exists():
                replaced.rename(self.path)
            try:
                yield
            finally:
                shutil.rmtree(state / "staging", ignore_errors=True)

    def stage(self, contents: Mapping[str, bytes]) -> Path:
        """Writes a complete folder, as deep below the root as the real one, so that it builds."""
        staging = self.root / STATE / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        for name, data in contents.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(data)
        return staging

    def replace_with(self, staging: Path) -> None:
        if target := self.linked_library():
            (staging / "lib").symlink_to(target)
        self.path.parent.mkdir(exist_ok=True)
        if not self.path.exists():
            staging.rename(self.path)
        elif not _exchange(staging, self.path):
            replaced = staging.with_name("replaced")  # `locked` puts it back after a crash
            shutil.rmtree(replaced, ignore_errors=True)
            self.path.rename(replaced)
            staging.rename(self.path)
            shutil.rmtree(replaced)

    def _json(self, name: str) -> dict[str, Any]:
        path = self.path / name
        try:
            stored: dict[str, Any] = json.loads(path.read_bytes())
            version = int(stored["format"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            console.warn(f"{FOLDER}/{name} is damaged (a merge conflict?); `update` writes it anew")
            return {}
        if version > FORMAT:
            raise Gen2nixError(
                f"{path} has format {version}, and this gen2nix knows up to {FORMAT}. "
                "Upgrade gen2nix."
            )
        return stored

    def _model(self, model: type[M], name: str) -> M | None:
        try:
            return model.model_validate(self._json(name))
        except ValidationError:
            return None


def library_files() -> dict[str, bytes]:
    sources = (p for p in LIBRARY.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {f"lib/{path.relative_to(LIBRARY)}": path.read_bytes() for path in sources}


def make_state_folder(root: Path) -> Path:
    state = root / STATE
    state.mkdir(exist_ok=True)
    (state / ".gitignore").write_text("*\n")
    return state


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two folders in one step. False where the file system cannot."""
    swap = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if swap and swap(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0:
        return True
    if swap and ctypes.get_errno() not in (errno.EINVAL, errno.ENOSYS):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(second))
    return False
