"""Runs git, which matters because a flake sees only the files that git knows."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import process

SUBMODULE = "160000"
WITHOUT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
# A git hook sets these, and they would lead every command to the hook's repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_WORK_TREE")
# Unlike `git tag`, this takes neither columns nor an order from the user's settings.
_MERGED_TAGS = ("--merged=HEAD", "--format=%(refname:strip=2)", "refs/tags")


def run(
    directory: Path, *arguments: str | Path, stdin: str = "", variables: Mapping[str, str] = {}
) -> process.Result:
    env = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    return process.run(["git", *arguments], cwd=directory, env=env | dict(variables), stdin=stdin)


def _query(directory: Path, *arguments: str) -> str:
    """Returns git's output, which is empty where there is no git, repository or answer."""
    if shutil.which("git") is None:
        return ""
    result = run(directory, *arguments)
    return "" if result.returncode else result.stdout


def _require(
    directory: Path, *arguments: str | Path, stdin: str = "", variables: Mapping[str, str] = {}
) -> str:
    result = run(directory, *arguments, stdin=stdin, variables=variables)
    if result.returncode:
        command = next(word for word in map(str, arguments) if re.fullmatch(r"\w[\w-]*", word))
        raise Gen2nixError(
            f"`git {command}` fails in {directory}:\n{process.tail(result.stderr)}\n"
            + process.remedy(result.stderr, "Fix that and run this again.")
        )
    return result.stdout


def _fields(text: str) -> list[str]:
    return text.split("\0")[:-1]


def init(directory: Path) -> None:
    if shutil.which("git"):
        _require(directory, "init", "--quiet")


def repository_root(directory: Path) -> Path | None:
    answer = _query(directory, "rev-parse", "--show-toplevel")
    return Path(answer.removesuffix("\n")) if answer else None


def ignoring_pattern(directory: Path, path: str) -> str | None:
    """Returns the line of an ignore file that hides the path. A tracked file has none."""
    if shutil.which("git") is None:
        return None
    fields = _fields(run(directory, "check-ignore", "-vz", "--stdin", stdin=f"{path}\0").stdout)
    return fields[2] if fields and not fields[2].startswith("!") else None


def is_ignored(directory: Path, path: str) -> bool:
    return ignoring_pattern(directory, path) is not None


def tracked(directory: Path) -> dict[str, str]:
    """Returns each tracked path with its mode."""
    entries = _fields(_require(directory, "ls-files", "-z", "--stage"))
    return {entry.partition("\t")[2]: entry.partition(" ")[0] for entry in entries}


def untracked(directory: Path) -> list[str]:
    return _fields(_require(directory, "ls-files", "-z", "--others", "--exclude-standard"))


def ignored(directory: Path) -> list[str]:
    flags = ["--others", "--ignored", "--exclude-standard", "--directory"]
    return _fields(_require(directory, "ls-files", "-z", *flags))


def with_attributes(directory: Path, paths: Sequence[str], *names: str) -> dict[str, set[str]]:
    stdin = "".join(f"{path}\0" for path in paths)
    fields = _fields(_require(directory, "check-attr", "-z", "--stdin", *names, stdin=stdin))
    found: dict[str, set[str]] = {name: set() for name in names}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value in ("set", "lfs"):
            found[name].add(path.removesuffix("/"))
    return found


def tags(directory: Path) -> tuple[str, list[str]]:
    """Returns the nearest tag, and all tags that lead up to the current commit."""
    names = sorted(_query(directory, "for-each-ref", *_MERGED_TAGS).split())
    return _query(directory, "describe", "--tags", "--abbrev=0").strip() if names else "", names


def commit_of(directory: Path, name: str) -> str:
    """Returns the commit, or nothing if the name has none, as HEAD before the first commit."""
    return _query(directory, "rev-parse", "--verify", f"{name}^{{commit}}").strip()


def is_shallow(directory: Path) -> bool:
    return _query(directory, "rev-parse", "--is-shallow-repository").strip() == "true"


def intend_to_add(directory: Path, paths: Sequence[str]) -> None:
    """Marks the files, ignored or not, without staging their content."""
    flags = ["--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"]
    _require(directory, "--literal-pathspecs", "add", *flags, stdin="\0".join(paths))


def refresh(directory: Path, paths: Collection[str]) -> None:
    """Updates the index for those files that differ from it in size and not in content."""
    modified = set(_fields(_require(directory, "ls-files", "-z", "--modified"))).intersection(paths)
    if not modified:
        return
    options = ["--literal-pathspecs", "-c", "core.safecrlf=false"]
    common = os.path.commonpath(modified) or "."
    differing = _require(
        directory, *options, "diff", "-z", "--numstat", "--no-renames", "--", common
    )
    same = modified - {entry.split("\t", 2)[2] for entry in _fields(differing)}
    if same:
        _require(directory, *options, "update-index", "-z", "--stdin", stdin="\0".join([*same, ""]))


def export(directory: Path, commit: str, paths: Sequence[str], target: Path) -> None:
    """Writes the commit's files at or below these paths into a new directory."""
    target.mkdir()
    variables = {"GIT_INDEX_FILE": f"{target}.index", "GIT_LFS_SKIP_SMUDGE": "1"}
    _require(directory, "read-tree", commit, variables=variables)
    listing = ["--literal-pathspecs", "ls-files", "-z", "--", *paths]
    files = _require(directory, *listing, variables=variables)
    flags = ["-z", "--stdin", f"--prefix={target}/"]
    _require(directory, "checkout-index", *flags, stdin=files, variables=variables)


@contextmanager
def one_commit_later(directory: Path) -> Iterator[str]:
    """Moves a scratch repository to a new, empty commit for a while, and yields its hash."""
    head = commit_of(directory, "HEAD")
    date = _require(directory, "log", "-1", "--format=%cI", variables=WITHOUT_SETTINGS).strip()
    variables = dict(WITHOUT_SETTINGS)
    for role in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{role}_NAME": "gen2nix", f"GIT_{role}_EMAIL": ""}
        variables[f"GIT_{role}_DATE"] = date
    flags = ["-p", head, "-m", "Later", "HEAD^{tree}"]
    later = _require(directory, "commit-tree", *flags, variables=variables).strip()
    _require(directory, "update-ref", "HEAD", later, variables=variables)
    yield later
    _require(directory, "update-ref", "HEAD", head, variables=variables)


def share_history(checkout: Path, directory: Path, ignored: Sequence[str]) -> None:
    """Gives an empty directory the checkout's commits and tags, and the same ignored paths."""
    flags = ["--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin"]
    _require(directory, "clone", *flags, "--config=status.showUntrackedFiles=no", checkout, ".")
    _require(directory, "config", "--remove-section", "remote.origin")
    lines = [re.sub(r"[\\*?\[ ]", r"\\\g<0>", f"/{path}\n") for path in ignored]
    (directory / ".git/info").mkdir(exist_ok=True)
    (directory / ".git/info/exclude").write_bytes(os.fsencode("".join(lines)))


def pass_for_head(directory: Path, paths: Sequence[str]) -> None:
    """Makes these files the content of the current commit, which keeps its hash and its tags.

    The checkout then counts as clean, so that work in progress does not reach a version.
    """

    def call(*arguments: str, stdin: str = "") -> str:
        return _require(directory, *arguments, stdin=stdin, variables=WITHOUT_SETTINGS)

    listed = "".join(f"{path}\0" for path in paths)
    call("read-tree", "--empty")
    call("update-index", "--add", "-z", "--stdin", stdin=listed)
    call("update-index", "--assume-unchanged", "-z", "--stdin", stdin=listed)
    if head := commit_of(directory, "HEAD"):
        rest = call("--no-replace-objects", "cat-file", "commit", head).partition("\n")[2]
        commit = f"tree {call('write-tree').strip()}\n{rest}"
        flags = ["-w", "-t", "commit", "--literally", "--stdin"]
        new = call("hash-object", *flags, stdin=commit).strip()
        ref = f"refs/replace/{head}"
        if new == head:
            call("update-ref", "-d", ref)
        else:
            call("update-ref", ref, new)
