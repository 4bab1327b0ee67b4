"""A trial builds a local package's wheel in a mirror of its checkout, with the real build's tools.

It runs outside Nix's sandbox, as under uv, since the files must not enter the store before it is
known which of them the wheel takes.
"""

import hashlib
import json
import os
import shlex
import shutil
import signal
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyproject_hooks import BackendUnavailable, BuildBackendHookCaller, HookMissing

from gen2nix.builders.source import cargo, git_replay
from gen2nix.gather.scratch_checkout import ScratchCheckout
from gen2nix.gather.watch import Accesses, watch
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Build
from gen2nix.model.record import GitAnswer
from gen2nix.tools import git, process

_TEMPORARY = ("HOME", "TEMP", "TEMPDIR", "TMP", "TMPDIR")


def checked_answer(package: str, *answers: object) -> tuple[str, ...]:
    """Returns the requirements that a backend's hooks gave, and refuses any other answer."""
    texts: set[str] = set()
    for answer in answers:
        if not isinstance(answer, list) or not all(isinstance(item, str) for item in answer):
            raise Gen2nixError(
                f"the build backend of {package} answers {answer!r:.200}, and not a list of "
                "requirements. Fix the backend, or lock another version."
            )
        texts.update(answer)
    return tuple(sorted(texts))


class _BackendError(Exception):
    """The text is the backend's own output."""


@dataclass
class Run:
    """What one run of the backend showed."""

    requires: tuple[str, ...] | None = None  # It is None if the backend failed before it said.
    accesses: Accesses = field(default_factory=Accesses)
    wheel: dict[str, str] = field(default_factory=dict)  # This holds the hash of each file.
    metadata: bytes = b""
    version: str | None = None
    git: dict[str, GitAnswer] = field(default_factory=dict)
    uses_git: bool = False
    failure: str | None = None


@dataclass(frozen=True)
class Trial:
    name: str
    place: str  # This is the package's path from the top of the checkout.
    build: Build
    is_editable: bool
    tools: dict[str, Any]  # The step `describe_tools` writes these.
    mirror: ScratchCheckout

    def run(self) -> Run:
        """Runs the backend, but stops before the wheel if it asks for more requirements."""
        while True:
            run = self.run_without([])
            # A file that is opened by name leaves no trace in a directory that was put off.
            listed = None if run.failure else run.accesses.listed
            if not self.mirror.fill(run.accesses.read, listed):
                return run

    def run_without(self, paths: Sequence[str]) -> Run:
        with self.mirror.hiding(paths):
            run = self._once()
            self.mirror.restore(run.accesses.changed)
        return run

    def _once(self) -> Run:
        run, top = Run(), self.mirror.top
        with tempfile.TemporaryDirectory(dir=top.parent) as directory:
            scratch = Path(directory)
            (scratch / "pauses").mkdir()
            backend = self._backend(scratch)
            with watch(top, scratch / "pauses") as run.accesses:
                # The mirror takes back only what is written while it is watched.
                cargo.write_locks(self.tools["cargo"].get("locks", {}), top / self.place, top)
                try:
                    self._call(backend, run, scratch)
                except (_BackendError, BackendUnavailable, HookMissing) as error:
                    said = str(error) or type(error).__name__
                    run.failure = said.replace(str(top), str(self.mirror.tree.top))
            self._read_git_log(scratch / "git.log", run)
        return run

    def _call(self, backend: BuildBackendHookCaller, run: Run, scratch: Path) -> None:
        settings = self.build.config_settings or None
        answers = [backend.get_requires_for_build_wheel(settings)]
        if self.is_editable:
            answers.append(backend.get_requires_for_build_editable(settings))
        # A backend may stop asking for a program once it has it, so earlier answers stand.
        run.requires = checked_answer(self.name, list(self.build.answer), *answers)
        if run.requires != self.build.answer:
            return
        (scratch / "dist").mkdir()
        file = backend.build_wheel(str(scratch / "dist"), settings)
        try:
            run.version = file.split("-")[1]
            with zipfile.ZipFile(scratch / "dist" / file) as wheel:
                for name in (name for name in wheel.namelist() if not name.endswith("/")):
                    run.wheel[name] = hashlib.sha256(wheel.read(name)).hexdigest()
                    if name.endswith(".dist-info/METADATA"):
                        run.metadata = wheel.read(name)
        except (AttributeError, IndexError, FileNotFoundError, zipfile.BadZipFile) as error:
            raise Gen2nixError(
                f"the build backend of {self.name} answers {file!r}, which is no wheel. "
                "Fix the backend, or name another in [build-system]."
            ) from error

    def _backend(self, scratch: Path) -> BuildBackendHookCaller:
        cores = str(len(os.sched_getaffinity(0)))
        variables = {
            **self.tools["variables"],
            **dict.fromkeys(_TEMPORARY, str(scratch)),
            # nixpkgs' compiler ignores the directories that lie outside this one and the store.
            "NIX_BUILD_TOP": str(self.mirror.top.parent),
            **dict.fromkeys(("CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS"), cores),
            **git.WITHOUT_SETTINGS,
            "GIT_CEILING_DIRECTORIES": str(self.mirror.top.parent),
            **self.build.env,
            "PATH": f"{_install_recorder(scratch)}:{self.tools['variables']['PATH']}",
        }
        if pins := self.tools["cargo"]:
            variables |= cargo.prepare(pins, scratch / "cargo", variables["PATH"], "/bin/sh")

        def run(
            cmd: Sequence[str],
            cwd: str | None = None,
            extra_environ: Mapping[str, str] | None = None,
        ) -> None:
            env = {**variables, **(extra_environ or {})}
            done = process.run(cmd, cwd=Path(cwd or "."), env=env, slow=f"the build of {self.name}")
            if done.returncode < 0:  # That says nothing of the package, so nothing is recorded.
                cause = signal.strsignal(-done.returncode)
                raise Gen2nixError(
                    f"the build backend of {self.name} was ended by signal {-done.returncode} "
                    f"({cause}). If the machine ran out of memory, free some; then run this again."
                )
            if done.returncode:
                said = done.stdout + done.stderr
                raise _BackendError(said.strip() or f"(nothing; it exited with {done.returncode})")

        source, directory = self.build.source, str(self.mirror.top / self.place)
        python = self.tools["python"]
        try:
            return BuildBackendHookCaller(
                directory, source.backend, source.backend_path, run, python
            )
        except ValueError as error:
            raise Gen2nixError(f"backend-path of {self.name}: {error}. Fix that.") from error

    def _read_git_log(self, log: Path, run: Run) -> None:
        top = self.mirror.top
        run.uses_git = log.exists()
        for call in map(json.loads, log.read_bytes().splitlines() if run.uses_git else []):
            if not (self.mirror.tree.has_git and git_replay.is_listing(call["words"])):
                question = git_replay.question(call["words"], call["cwd"], top, top / self.place)
                texts = {key: git_replay.portable(call[key], top) for key in ("stdout", "stderr")}
                run.git.setdefault(question, GitAnswer(status=call["status"], **texts))


def _install_recorder(scratch: Path) -> Path:
    directory = scratch / "bin"
    directory.mkdir()
    if real := shutil.which("git"):
        recorder = Path(__file__).with_name("git_recorder.py")
        words = [sys.executable, "-IS", recorder, real, scratch / "git.log", scratch / "pauses"]
        (directory / "git").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        (directory / "git").chmod(0o755)
    return directory
