"""Keeps what git told a backend, at one commit and at a later one, until a tag changes.

A commit changes those answers too. Were they renewed for that, committing the output of `update`
would make it stale at once, and two branches would conflict in it. So a build gets the first
answers if its source is that commit's, and else the later ones, which give a dev version.
"""

import hashlib
import re
import tempfile
from pathlib import Path

from gen2nix.builders.source import git_replay
from gen2nix.gather.trace import ABOUT_TAGS, Trace
from gen2nix.model.record import CommitSource, GitAnswer, History, Reads
from gen2nix.project.local_package import LocalPackage
from gen2nix.project.tree import Tree, is_below, join
from gen2nix.tools import git

_EXACT = "exact"
_ABOUT_ONE_COMMIT = re.compile(r"\b[0-9a-f]{7,}\b")


def tags(tree: Tree, earlier: History | None) -> str | None:
    """Returns the nearest tag, a hash of all tags up to this commit, and the nearest's commit."""
    if not tree.has_git:
        return None
    nearest, names = git.tags(tree.top)
    head = git.commit_of(tree.top, "HEAD")
    place = git.commit_of(tree.top, f"refs/tags/{nearest}") if nearest else "nowhere"
    start = f"{nearest} {hashlib.sha256(repr(names).encode()).hexdigest()[:16]}"
    if before := earlier and earlier.tags:
        # The tag may be moved onto the commit that holds this output, and its version stays.
        is_kept = before in (f"{start} {place}", f"{start} {_EXACT}")
        # A shallow clone, as CI makes, lacks tags without having lost any.
        if is_kept or (git.is_shallow(tree.top) and nearest in ("", before.split(" ")[0])):
            return before
    return f"{start} {_EXACT if place == head else place}" if head else "no commit"


def is_current(tree: Tree, earlier: History | None) -> bool:
    if earlier is None or earlier.tags is None:
        return True
    if earlier.tags != tags(tree, earlier):
        return False
    nearest = earlier.tags.split(" ")[0]
    tagged = git.commit_of(tree.top, f"refs/tags/{nearest}") if nearest else ""
    if not tagged or not earlier.tags.endswith(_EXACT):
        return True
    # The tag may have been moved onto other code.
    known = earlier.source
    return known is not None and known.digest == _digest(tree, tagged, known)


def record(
    site: LocalPackage, trace: Trace, reads: Reads, earlier: History | None
) -> History | None:
    if not trace.uses_git:
        return None
    tree = site.tree
    answers, later = _answers(trace.git), _answers(trace.later_git)
    if earlier and earlier.is_repository == tree.has_git and is_current(tree, earlier):
        answers, source = _joined(earlier.answers, answers), earlier.source
        later = _joined(earlier.later, later) if source else {}
    else:
        earlier, source = None, _source(site, trace, reads) if later else None
    uses_tags = any(map(ABOUT_TAGS.search, answers))
    return History(
        is_repository=tree.has_git,
        tags=tags(tree, earlier) if uses_tags else None,
        version=((earlier.version if earlier else None) or trace.version) if uses_tags else None,
        answers=dict(sorted(answers.items())),
        source=source,
        later=dict(sorted(later.items())),
    )


def _answers(plain: dict[str, dict[str, object]]) -> dict[str, GitAnswer]:
    return {question: GitAnswer.model_validate(answer) for question, answer in plain.items()}


def _joined(earlier: dict[str, GitAnswer], new: dict[str, GitAnswer]) -> dict[str, GitAnswer]:
    return {text: it for text, it in new.items() if not _ABOUT_ONE_COMMIT.search(text)} | earlier


def _source(site: LocalPackage, trace: Trace, reads: Reads) -> CommitSource:
    """Describes the commit's files that the wheel comes from, less those that Nix may alter."""
    tree = site.tree
    paths = {*(join(site.place, entry) for entry in reads.entries), *reads.outside}
    copied = (path for path in reads.copied if not is_below(path, tree.submodules))
    altered = {path for marked in tree.exports.values() for path in marked}
    links = (path for path in tree.tracked if is_below(path, paths) and tree.leads_out(path))
    others = {*copied, *altered, *links, *tree.submodules, *site.nested, *trace.generated}
    skipped = sorted(path for path in others if is_below(path, paths))
    source = CommitSource(paths=tuple(sorted(paths)), skipped=tuple(skipped))
    return source.model_copy(update={"digest": _digest(tree, trace.head, source)})


def _digest(tree: Tree, revision: str, source: CommitSource) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        git.export(tree.top, revision, source.paths, Path(scratch, "tree"))
        return git_replay.source_digest(Path(scratch, "tree"), source.paths, source.skipped)
