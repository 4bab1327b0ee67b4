"""Keeps what git told a backend, at one commit and at a later one, until a tag changes.

A commit changes those results too. Were they renewed for that, committing the output of `update`
would make it stale at once, and two branches would conflict in it. So a build gets the first
results if its source is that commit's, and else the later ones, which give a dev version.
"""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from gen2nix.builders.source import git_replay
from gen2nix.gather.local_backend import Run
from gen2nix.model.record import CommitSource, GitResult, History, SourceFiles
from gen2nix.model.text import short_hash
from gen2nix.project.build_scripts import may_hold_secrets
from gen2nix.project.checkouts import LocalPackage
from gen2nix.project.tree import Tree, is_below
from gen2nix.tools import git

_EXACT = "exact"
_ABOUT_TAGS = re.compile(r"\b(describe|for-each-ref|log|rev-list|tag)\b")
_ABOUT_ONE_COMMIT = re.compile(r"\b[0-9a-f]{7,}\b")


@dataclass(frozen=True)
class Commits:
    """At which commit a trial build ran, and what git would say one commit later."""

    head: str = ""
    later: dict[str, GitResult] = field(default_factory=dict)
    generated: list[str] = field(default_factory=list)  # The backend writes these untracked files.


def is_about_commits(results: dict[str, GitResult], head: str) -> bool:
    """Tells whether another commit could change any of the results."""
    return any(
        _ABOUT_TAGS.search(command) or head[:7] in result.stdout
        for command, result in results.items()
    )


def tags(tree: Tree, earlier: History | None) -> str | None:
    """Returns the nearest tag, a hash of all tags up to this commit, and the nearest's commit."""
    if not tree.has_git:
        return None
    nearest, names = git.tags(tree.root)
    head = git.commit_of(tree.root, "HEAD")
    tagged = git.commit_of(tree.root, f"refs/tags/{nearest}") if nearest else "nowhere"
    start = f"{nearest} {short_hash(repr(names))}"
    if earlier and earlier.tags:
        # The tag may be moved onto the commit that holds this output, and its version stays.
        if earlier.tags in (f"{start} {tagged}", f"{start} {_EXACT}"):
            return earlier.tags
        # A shallow clone, as CI makes, lacks tags without having lost any.
        if git.is_shallow(tree.root) and nearest in ("", earlier.tags.split(" ")[0]):
            return earlier.tags
    if not head:
        return "no commit"
    return f"{start} {_EXACT if tagged == head else tagged}"


def is_current(tree: Tree, earlier: History | None) -> bool:
    if earlier is None or earlier.tags is None:
        return True
    if earlier.tags != tags(tree, earlier):
        return False
    nearest = earlier.tags.split(" ")[0]
    tagged = git.commit_of(tree.root, f"refs/tags/{nearest}") if nearest else ""
    if not tagged or not earlier.tags.endswith(_EXACT):
        return True
    # The tag may have been moved onto other code.
    source = earlier.source
    return source is not None and source.digest == _digest(tree, tagged, source)


def record(
    package: LocalPackage, run: Run, commits: Commits, files: SourceFiles, earlier: History | None
) -> History | None:
    if not run.uses_git:
        return None
    tree = package.tree
    if earlier and earlier.is_repository == tree.has_git and is_current(tree, earlier):
        results = _joined(earlier.results, run.git)
        source = earlier.source
        later = _joined(earlier.later, commits.later) if source else {}
        version = earlier.version or run.version
    else:
        earlier = None
        results = run.git
        source = _commit_source(package, commits, files) if commits.later else None
        later = commits.later
        version = run.version
    uses_tags = any(map(_ABOUT_TAGS.search, results))
    return History(
        is_repository=tree.has_git,
        tags=tags(tree, earlier) if uses_tags else None,
        version=version if uses_tags else None,
        results=dict(sorted(results.items())),
        source=source,
        later=dict(sorted(later.items())),
    )


def _joined(earlier: dict[str, GitResult], new: dict[str, GitResult]) -> dict[str, GitResult]:
    general = {command: new[command] for command in new if not _ABOUT_ONE_COMMIT.search(command)}
    return general | earlier


def _commit_source(package: LocalPackage, commits: Commits, files: SourceFiles) -> CommitSource:
    """Describes the commit's files that the wheel comes from, less those that Nix may alter."""
    tree = package.tree
    taken = package.taken(files)
    paths = set(taken)
    if files.extent != "entries":
        directory = "." if files.extent == "repository" else package.subdirectory
        paths |= set(filter(tree.holds_tracked, tree.entries(directory)))

    skipped = {*tree.submodules, *package.nested, *package.flake_paths, *commits.generated}
    skipped |= {path for path in files.copied if not is_below(path, tree.submodules)}
    for altered in tree.exports.values():
        skipped |= altered
    for path in tree.tracked:
        is_left_out = may_hold_secrets(path) and not is_below(path, taken)
        if is_below(path, paths) and (is_left_out or tree.leads_out(path)):
            skipped.add(path)
    source = CommitSource(
        paths=tuple(sorted(paths)),
        skipped=tuple(sorted(path for path in skipped if is_below(path, paths))),
    )
    return source.model_copy(update={"digest": _digest(tree, commits.head, source)})


def _digest(tree: Tree, revision: str, source: CommitSource) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        git.export(tree.root, revision, source.paths, Path(scratch, "tree"))
        return git_replay.source_digest(Path(scratch, "tree"), source.paths, source.skipped)
