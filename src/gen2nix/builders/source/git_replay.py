"""Records what git tells a backend, and repeats that where there is no repository.

Commands about history get the results that `update` recorded. Lists of files come from the source
itself, which holds what git tracks, so that a file added since then is not missed.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..bootstrap.job import BuildError
from .jobs import SourceJob, TrialJob

_ROOT = "@top-of-the-checkout@"
_NUL = "@nul@"  # Nix's strings cannot hold a NUL.
_LATER_COMMIT = re.compile(r"@later-commit:(\d+)@")
_LISTINGS = ("archive", "check-attr", "check-ignore", "ls-files", "ls-tree")
_NOT_TRACKED = {"-o", "--others", "-i", "--ignored", "-d", "--deleted", "-m", "--modified"}
_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
# `gen2nix init` writes these tables, and a release stays one when it gets them.
_TABLES_OF_INIT = re.compile(rb"(?m)^\[tool\.(?:gen2nix|setuptools)\b.*\n(?:(?!\[).*\n)*")


class Wrapper(NamedTuple):
    """A program named git, in a directory of its own that goes first on a backend's PATH."""

    directory: Path
    root: Path  # The repository's files lie here.
    package: Path
    shell: str
    python: str

    def install_recorder(self, real_git: str) -> None:
        self._install("record", {"git": real_git})

    def install_replay(self, results: Mapping[str, object], *, is_repository: bool) -> None:
        """Call this before the backend adds files to the source."""
        files = []
        for path in sorted(self.root.rglob("*")):
            if path.parent != self.root / ".git" and (path.is_symlink() or path.is_file()):
                files.append(str(path))
        self._install(
            "replay", {"results": results, "is_repository": is_repository, "files": files}
        )

    def _install(self, function: str, state: Mapping[str, object]) -> None:
        self.directory.mkdir()
        paths = {"root": str(self.root), "package": str(self.package)}
        (self.directory / "state.json").write_text(json.dumps({**state, **paths}))
        code = (
            f"import sys; sys.path = {sys.path!a}; from {__name__} import {function}; "
            f"sys.exit({function}({str(self.directory)!a}))"
        )
        command = shlex.join([self.python, "-ISB", "-c", code])
        (self.directory / "git").write_bytes(os.fsencode(f'#!{self.shell}\nexec {command} "$@"\n'))
        (self.directory / "git").chmod(0o755)

    def recorded(self) -> list[tuple[list[str], str, dict[str, object]]]:
        """Returns the arguments, the portable command and the result of each call."""
        log = self.directory / "calls"
        return list(map(json.loads, log.read_bytes().splitlines())) if log.exists() else []

    def unanswered(self) -> str | None:
        """Returns a command that the replay had no result for, if there was one."""
        log = self.directory / "unanswered"
        return log.read_text() if log.exists() else None


def is_listing(words: Sequence[str]) -> bool:
    return _split(words, ".")[0] in _LISTINGS


def install(job: SourceJob, trial: TrialJob, root: Path, package: Path) -> Path:
    """Installs the replay for a build, and returns the directory with the program."""
    wrapper = Wrapper(job.work / "git-replay", root, package, str(job.shell), job.python)
    wrapper.install_replay(_results_for(job, trial, root), is_repository=trial.is_repository)
    if not trial.is_complete:
        (wrapper.directory / "incomplete").touch()
    return wrapper.directory


def _results_for(job: SourceJob, trial: TrialJob, root: Path) -> dict[str, object]:
    """Gives a source other than the recorded commit's the results of a later commit."""
    # A compiled editable has stubs for its modules, so it cannot tell.
    if not trial.commit or job.is_compiled:
        return trial.git
    digest = source_digest(root, trial.commit["paths"], trial.commit.get("skipped", []))
    if digest == trial.commit["digest"]:
        return trial.git
    text = _LATER_COMMIT.sub(lambda match: digest[: int(match[1])], json.dumps(trial.later_git))
    return dict(json.loads(text))


def check_all_were_answered(work: Path, name: str) -> None:
    """Fails if git had no result for the backend, which then falls back to a wrong version."""
    log = work / "git-replay/unanswered"
    # A trial build that failed has not shown all that the backend asks.
    if log.exists() and not log.with_name("incomplete").exists():
        raise BuildError(
            f"the build of {name} runs `{log.read_text()}`, which it did not when the plan was "
            "made. Run `gen2nix update`."
        )


def record(directory: str) -> int:
    state = json.loads(Path(directory, "state.json").read_bytes())
    words = sys.argv[1:]
    # Apple's git only starts the real one, which it would look for in nixpkgs' SDK.
    for variable in ("DEVELOPER_DIR", "SDKROOT"):
        os.environ.pop(variable, None)
    done = subprocess.run([state["git"], *words], capture_output=True, check=False)
    result = {
        "status": done.returncode,
        "stdout": _portable(done.stdout.decode(errors="replace"), state["root"]),
        "stderr": _portable(done.stderr.decode(errors="replace"), state["root"]),
    }
    with Path(directory, "calls").open("a", encoding="ascii") as log:
        log.write(json.dumps([words, _command(words, state), result]) + "\n")
    sys.stdout.buffer.write(done.stdout)
    sys.stderr.buffer.write(done.stderr)
    return done.returncode


def replay(directory: str) -> int:
    state = json.loads(Path(directory, "state.json").read_bytes())
    root = state["root"]
    words = sys.argv[1:]
    if state["is_repository"] and is_listing(words):
        # Given only --git-dir, git takes the directory that it runs in for the checkout's root.
        options = {word.partition("=")[0] for word in words}
        cwd = root if "--git-dir" in options and "--work-tree" not in options else os.getcwd()
        return _list(state["files"], root, *_split(words, cwd))
    result = state["results"].get(_command(words, state))
    if result is None:
        Path(directory, "unanswered").write_text(f"git {shlex.join(words)}")
        print("fatal: not a git repository: this is Nix's sandbox", file=sys.stderr)
        return 128
    for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
        stream.buffer.write(result.get(name, "").replace(_ROOT, root).replace(_NUL, "\0").encode())
    return int(result.get("status", 0))


def _command(words: Sequence[str], state: Mapping[str, str]) -> str:
    """Returns the command as text that is the same wherever the checkout lies."""
    cwd = os.path.relpath(os.getcwd(), state["package"])
    return _portable(f"{cwd}$ git {shlex.join(words)}", state["root"])


def _portable(text: str, root: str) -> str:
    return text.replace(root, _ROOT).replace("\0", _NUL)


def _split(words: Sequence[str], cwd: str) -> tuple[str, list[str], str]:
    """Returns the subcommand, its arguments, and the directory that it runs in."""
    rest = list(words)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        value = rest.pop(0) if option in _OPTIONS_WITH_VALUE and rest else ""
        if option == "-C":
            cwd = os.path.normpath(os.path.join(cwd, value))
    return (rest[0] if rest else "", rest[1:], cwd)


def _list(files: list[str], root: str, command: str, words: list[str], cwd: str) -> int:
    """Answers a listing. The source has no file that git ignores or leaves out of an export."""
    if command.startswith("check-"):
        if "--stdin" in words:
            sys.stdin.buffer.read()
        return 1 if command == "check-ignore" else 0
    names = [os.path.relpath(file, cwd) for file in files if file.startswith(f"{cwd}/")]
    if command == "archive":
        return _archive(names, words)
    if _NOT_TRACKED & set(words) and not {"-c", "--cached"} & set(words):
        return 0
    paths = [word for word in words if not word.startswith(("-", ":")) and word != "HEAD"]
    paths = [os.path.relpath(os.path.join(cwd, path), cwd) for path in paths] or ["."]
    start = f"100644 {'0' * 40} 0\t" if {"-s", "--stage"} & set(words) else ""
    end = "\0" if "-z" in words else "\n"
    base = root if {"--full-name", "--full-tree"} & set(words) else cwd
    for name in names:
        if any(path == "." or fnmatchcase(f"{name}/", f"{path}/*") for path in paths):
            shown = os.path.relpath(os.path.join(cwd, name), base)
            sys.stdout.buffer.write(os.fsencode(start + shown + end))
    return 0


def _archive(names: list[str], words: list[str]) -> int:
    """Writes an archive of empty files, since backends want only the names."""
    prefix = words[words.index("--prefix") + 1] if "--prefix" in words else ""
    for word in words:
        if word.startswith("--prefix="):
            prefix = word.removeprefix("--prefix=")
    directories: set[str] = set()
    for name in names:
        directories.update(map(str, Path(name).parents[:-1]))
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        for name in sorted([*directories, *names]):
            member = tarfile.TarInfo(prefix + name)
            member.type = tarfile.DIRTYPE if name in directories else tarfile.REGTYPE
            archive.addfile(member)
    return 0


def source_digest(root: Path, paths: Collection[str], skipped: Collection[str]) -> str:
    """Returns a digest of the files at or below the paths, whatever line ends a clone has.

    `update` and the build each compute it on their own copy of the files. That tells the source of
    the recorded commit from any other, without git.
    """
    names: set[str] = set()
    for path in paths:
        names.update(_files(root, path, set(skipped)))
    whole = hashlib.sha256()
    for name in sorted(names):
        file = root / name
        data = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
        data = data.replace(b"\r\n", b"\n")
        if file.name == "pyproject.toml":
            data = b"\n".join(filter(None, _TABLES_OF_INIT.sub(b"", data + b"\n").splitlines()))
        whole.update(os.fsencode(name) + hashlib.sha256(data).digest())
    return whole.hexdigest()


def _files(root: Path, path: str, skipped: set[str]) -> Iterator[str]:
    if path in skipped or path.endswith((".egg-info", "__pycache__")):
        return
    if (root / path).is_symlink() or (root / path).is_file():
        yield path
    elif (root / path).is_dir():
        for name in os.listdir(root / path):
            yield from _files(root, f"{path}/{name}", skipped)


def without_hash(text: str, commit: str) -> str:
    """Puts a placeholder for each mention of a commit, whole or abbreviated."""

    def replace(match: "re.Match[str]") -> str:
        return f"@later-commit:{len(match[0])}@" if commit.startswith(match[0]) else match[0]

    return re.sub(r"[0-9a-f]{7,}", replace, text)
