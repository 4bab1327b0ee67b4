"""Runs a local package's backend on a scratch checkout, with the real build's tools.

The backend runs outside Nix's sandbox, as under uv, since no file may enter the store before it is
known that the wheel needs it.
"""

import hashlib
import shutil
import signal
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyproject_hooks import BackendUnavailable, BuildBackendHookCaller, HookMissing

from gen2nix.builders.bootstrap.job import cores
from gen2nix.builders.source import cargo, git_replay
from gen2nix.gather.scratch_checkout import ScratchCheckout
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Build
from gen2nix.model.record import GitResult
from gen2nix.project.tree import Tree
from gen2nix.tools import git, process

_TEMPORARY_VARIABLES = ("HOME", "TEMP", "TEMPDIR", "TMP", "TMPDIR")


@dataclass
class Run:
    """What one run of the backend showed."""

    requires: tuple[str, ...] | None = None  # None says that the backend failed before it told.
    wheel: dict[str, str] = field(default_factory=dict)  # Each file has its hash.
    metadata: bytes = b""
    version: str | None = None
    git: dict[str, GitResult] = field(default_factory=dict)
    uses_git: bool = False
    failure: str | None = None


class _BackendError(Exception):
    """The text is the backend's own output."""


@dataclass(frozen=True)
class Backend:
    name: str
    subdirectory: str
    build: Build
    is_editable: bool
    tools: dict[str, Any]  # The step `describe_tools` writes these.

    def run(self, checkout: ScratchCheckout, replaying: Run | None = None) -> Run:
        """Builds the wheel, but stops before that if the backend asks for more requirements.

        With `replaying`, git repeats the results of that run, as it will in the sandbox.
        """
        run = Run()
        root = checkout.directory.with_name("tree")
        with checkout.moved_to(root), _empty_directory(root.with_name("scratch")) as scratch:
            package = root / self.subdirectory
            package.mkdir(parents=True, exist_ok=True)
            cargo.write_locks(self.tools["cargo"].get("locks", {}), package, root)
            wrapper = git_replay.Wrapper(scratch / "git", root, package, "/bin/sh", sys.executable)
            if replaying:
                _install_replay(wrapper, replaying, checkout.tree)
            elif real_git := shutil.which("git"):
                wrapper.install_recorder(real_git)

            hooks = self._hooks(package, self._variables(root, scratch, wrapper))
            try:
                run.requires = replaying.requires if replaying else self._requires(hooks)
                if run.requires == self.build.requested:
                    self._build_wheel(hooks, run, scratch / "dist")
            except (_BackendError, BackendUnavailable, HookMissing) as error:
                output = str(error) or type(error).__name__
                run.failure = output.replace(str(root), str(checkout.tree.root))
            if command := wrapper.unanswered():
                run.failure = f"it runs `{command}` only outside its checkout"
            for words, command, result in wrapper.recorded():
                run.uses_git = True
                if not (checkout.tree.has_git and git_replay.is_listing(words)):
                    run.git.setdefault(command, GitResult.model_validate(result))
        return run

    def _requires(self, hooks: BuildBackendHookCaller) -> tuple[str, ...]:
        settings = self.build.config_settings or None
        results = [hooks.get_requires_for_build_wheel(settings)]
        if self.is_editable:
            results.append(hooks.get_requires_for_build_editable(settings))
        # A backend may stop asking for a program once it has it, so what it asked for before stays.
        return checked_requirements(self.name, list(self.build.requested), *results)

    def _build_wheel(self, hooks: BuildBackendHookCaller, run: Run, dist: Path) -> None:
        dist.mkdir()
        file = hooks.build_wheel(str(dist), self.build.config_settings or None)
        try:
            run.version = file.split("-")[1]
            with zipfile.ZipFile(dist / file) as wheel:
                for member in wheel.infolist():
                    if not member.is_dir():
                        run.wheel[member.filename] = hashlib.sha256(wheel.read(member)).hexdigest()
                    if member.filename.endswith(".dist-info/METADATA"):
                        run.metadata = wheel.read(member)
        except (AttributeError, IndexError, FileNotFoundError, zipfile.BadZipFile) as error:
            raise Gen2nixError(
                f"the build backend of {self.name} answers {file!r}, which is no wheel. "
                "Fix the backend, or name another in [build-system]."
            ) from error

    def _variables(self, root: Path, scratch: Path, wrapper: git_replay.Wrapper) -> dict[str, str]:
        variables = {
            **self.tools["variables"],
            **dict.fromkeys(_TEMPORARY_VARIABLES, str(scratch)),
            # nixpkgs' compiler ignores the directories that lie outside this one and the store.
            "NIX_BUILD_TOP": str(root.parent),
            **dict.fromkeys(("CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS"), str(cores())),
            **git.WITHOUT_SETTINGS,
            "GIT_CEILING_DIRECTORIES": str(root.parent),
            **self.build.env,
            "PATH": f"{wrapper.directory}:{self.tools['variables']['PATH']}",
        }
        if pins := self.tools["cargo"]:
            variables |= cargo.prepare(pins, scratch / "cargo", variables["PATH"], "/bin/sh")
        return variables

    def _hooks(self, package: Path, variables: dict[str, str]) -> BuildBackendHookCaller:
        def run_hook(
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
                output = (done.stdout + done.stderr).strip()
                raise _BackendError(output or f"(nothing; it exited with {done.returncode})")

        source = self.build.source
        try:
            return BuildBackendHookCaller(
                str(package), source.backend, source.backend_path, run_hook, self.tools["python"]
            )
        except ValueError as error:
            raise Gen2nixError(f"backend-path of {self.name}: {error}. Fix that.") from error


def checked_requirements(package: str, *results: object) -> tuple[str, ...]:
    """Returns the requirements that a backend's hooks gave, and refuses any other result."""
    requirements: set[str] = set()
    for result in results:
        if not isinstance(result, list) or not all(isinstance(item, str) for item in result):
            raise Gen2nixError(
                f"the build backend of {package} answers {result!r:.200}, and not a list of "
                "requirements. Fix the backend, or lock another version."
            )
        requirements.update(result)
    return tuple(sorted(requirements))


@contextmanager
def _empty_directory(path: Path) -> Iterator[Path]:
    """A random name would reach compiled code, and make equal builds differ."""
    path.mkdir(exist_ok=True)
    try:
        yield path
    finally:
        # Moving it aside works even if a tool has left read-only directories.
        with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as trash:
            path.rename(Path(trash, path.name))


def _install_replay(wrapper: git_replay.Wrapper, run: Run, tree: Tree) -> None:
    is_repository = run.uses_git and tree.has_git
    if is_repository:
        (wrapper.root / ".git").mkdir()
        (wrapper.root / ".git/HEAD").touch()
    results = {command: result.plain() for command, result in run.git.items()}
    wrapper.install_replay(results, is_repository=is_repository)
