"""A `git` for the sandbox, which has no repository.

Questions about history get the answers that `update` recorded. Lists of files come from the source
itself, which holds what git tracks, so that a file added since then is not missed.
"""

import hashlib
import json
import os
import re
import shlex
import sys
import tarfile
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..bootstrap.job import BuildError
from .jobs import SourceJob, TrialJob

_TOP, _NUL = "@top-of-the-checkout@", "@nul@"  # Nix's strings cannot hold a NUL.
_LISTINGS = ("archive", "check-attr", "check-ignore", "ls-files", "ls-tree")
_NOT_TRACKED = {"-o", "--others", "-i", "--ignored", "-d", "--deleted", "-m", "--modified"}
_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")

_PLACEHOLDER = re.compile(r"@later-commit:(\d+)@")
# `gen2nix init` writes these tables, and a release stays one when it gets them.
_TABLES_OF_INIT = re.compile(rb"(?m)^\[tool\.(?:gen2nix|setuptools)\b.*\n(?:(?!\[).*\n)*")


def question(words: Sequence[str], cwd: str, top: Path, package: Path) -> str:
    """Returns the command as text that is the same wherever the checkout lies."""
    return portable(f"{os.path.relpath(cwd, package)}$ git {shlex.join(words)}", top)


def portable(text: str, top: Path) -> str:
    return text.replace(str(top), _TOP).replace("\0", _NUL)


def is_listing(words: Sequence[str]) -> bool:
    return _split(words, ".")[0] in _LISTINGS


def install(job: SourceJob, learnt: TrialJob, top: Path, package: Path) -> Path:
    """Returns the directory with the program. Call it before the backend adds files to the source."""
    directory = job.work / "git-replay"
    directory.mkdir()
    paths = (path for path in sorted(top.rglob("*")) if path.parent != top / ".git")
    files = [str(path) for path in paths if path.is_symlink() or path.is_file()]
    state = [learnt.is_repository, learnt.is_complete, _answers(job, learnt, top), files]
    (directory / "state.json").write_text(json.dumps(state))
    (directory / "git").write_text(
        f"#!{job.python} -IS\nimport sys\n"
        f"sys.path = {sys.path!r}\n"
        "from builders.source.git_replay import main\n"
        f"sys.exit(main({str(directory)!r}, {str(top)!r}, {str(package)!r}))\n"
    )
    (directory / "git").chmod(0o755)
    return directory


def _answers(job: SourceJob, learnt: TrialJob, top: Path) -> dict[str, object]:
    """Gives a source other than the recorded commit's the answers of a later commit."""
    # A compiled editable has stubs for its modules, so it cannot tell.
    if not learnt.commit or job.is_compiled:
        return learnt.git
    digest = source_digest(top, learnt.commit["paths"], learnt.commit.get("skipped", []))
    if digest == learnt.commit["digest"]:
        return learnt.git
    return dict(json.loads(with_hash(json.dumps(learnt.later_git), digest)))


def check_all_were_answered(work: Path, name: str) -> None:
    """Fails if git had no answer for the backend, which then falls back to a wrong version."""
    log = work / "git-replay/unanswered"
    if log.exists():
        raise BuildError(
            f"the build of {name} runs `{log.read_text()}`, which it did not when the plan was "
            "made. Run `gen2nix update`."
        )


def main(directory: str, top: str, package: str) -> int:
    is_repository, is_complete, answers, files = json.loads(
        Path(directory, "state.json").read_bytes()
    )
    words = sys.argv[1:]
    if is_repository and is_listing(words):
        # Given only --git-dir, git takes the directory that it runs in for the top of the checkout.
        options = {word.partition("=")[0] for word in words}
        cwd = top if "--git-dir" in options and "--work-tree" not in options else os.getcwd()
        return _list(files, top, *_split(words, cwd))
    answer = answers.get(question(words, os.getcwd(), Path(top), Path(package)))
    if answer is None:
        if is_complete:
            Path(directory, "unanswered").write_text(f"git {shlex.join(words)}")
        print("fatal: not a git repository: this is Nix's sandbox", file=sys.stderr)
        return 128
    for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
        stream.buffer.write(answer.get(name, "").replace(_TOP, top).replace(_NUL, "\0").encode())
    return int(answer.get("status", 0))


def _split(words: Sequence[str], cwd: str) -> tuple[str, list[str], str]:
    """Returns the subcommand, its arguments, and the directory that it runs in."""
    rest = list(words)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        value = rest.pop(0) if option in _WITH_VALUE and rest else ""
        if option == "-C":
            cwd = os.path.normpath(os.path.join(cwd, value))
    return (rest[0] if rest else "", rest[1:], cwd)


def _list(files: list[str], top: str, command: str, words: list[str], cwd: str) -> int:
    """Answers a listing. The source has no file that git ignores or leaves out of an export."""
    if command.startswith("check-"):
        if "--stdin" in words:
            sys.stdin.buffer.read()
        return int(command == "check-ignore")
    names = [os.path.relpath(file, cwd) for file in files if file.startswith(f"{cwd}/")]
    if command == "archive":
        return _archive(names, words)
    if _NOT_TRACKED & set(words) and not {"-c", "--cached"} & set(words):
        return 0
    paths = [word for word in words if not word.startswith(("-", ":")) and word != "HEAD"]
    paths = [os.path.relpath(os.path.join(cwd, path), cwd) for path in paths] or ["."]
    start = f"100644 {'0' * 40} 0\t" if {"-s", "--stage"} & set(words) else ""
    base = top if {"--full-name", "--full-tree"} & set(words) else cwd
    for name in names:
        if any(path == "." or fnmatchcase(f"{name}/", f"{path}/*") for path in paths):
            line = start + os.path.relpath(os.path.join(cwd, name), base)
            sys.stdout.buffer.write(os.fsencode(line + ("\0" if "-z" in words else "\n")))
    return 0


def _archive(names: list[str], words: list[str]) -> int:
    """Writes an archive of empty files, since backends want only the names."""
    prefix = words[words.index("--prefix") + 1] if "--prefix" in words else ""
    prefix = next((it.partition("=")[2] for it in words if it.startswith("--prefix=")), prefix)
    directories = {str(directory) for name in names for directory in Path(name).parents[:-1]}
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        for name in sorted([*directories, *names]):
            member = tarfile.TarInfo(prefix + name)
            member.type = tarfile.DIRTYPE if name in directories else tarfile.REGTYPE
            archive.addfile(member)
    return 0


# Tells the source of the commit that `update` saw from any other, without git.
#
# `update` and the build each run this on their own copy of the files.


def source_digest(top: Path, paths: Collection[str], skipped: Collection[str]) -> str:
    """Returns a digest of the files at or below the paths, whatever line ends a clone has."""
    whole = hashlib.sha256()
    for name in sorted({name for path in paths for name in _files(top, path, set(skipped))}):
        file = top / name
        data = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
        data = data.replace(b"\r\n", b"\n")
        if file.name == "pyproject.toml":
            data = b"\n".join(filter(None, _TABLES_OF_INIT.sub(b"", data + b"\n").splitlines()))
        whole.update(os.fsencode(name) + hashlib.sha256(data).digest())
    return whole.hexdigest()


def _files(top: Path, path: str, skipped: set[str]) -> Iterator[str]:
    if path in skipped or path.endswith((".egg-info", "__pycache__")):
        return
    if (top / path).is_symlink() or (top / path).is_file():
        yield path
    elif (top / path).is_dir():
        for name in os.listdir(top / path):
            yield from _files(top, f"{path}/{name}", skipped)


def without_hash(text: str, commit: str) -> str:
    """Puts a placeholder for each mention of a commit, whole or abbreviated."""

    def replace(match: "re.Match[str]") -> str:
        return f"@later-commit:{len(match[0])}@" if commit.startswith(match[0]) else match[0]

    return re.sub(r"[0-9a-f]{7,}", replace, text)


def with_hash(text: str, source_digest: str) -> str:
    return _PLACEHOLDER.sub(lambda match: source_digest[: int(match[1])], text)
