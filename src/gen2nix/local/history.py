"""Keeps what git told a backend until a tag changes.

A commit changes those answers too. Were they renewed for that, committing the output of `update`
would make it stale at once, and two branches would conflict in it.
"""

import hashlib
import re

from gen2nix.local.trace import Trace
from gen2nix.local.tree import Tree
from gen2nix.model.record import GitAnswer, History
from gen2nix.programs import git

_EXACT = "exact"
_ABOUT_TAGS = re.compile(r"\b(describe|for-each-ref|log|rev-list|tag)\b")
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
    return earlier is None or earlier.tags is None or earlier.tags == tags(tree, earlier)


def record(tree: Tree, trace: Trace, earlier: History | None) -> History | None:
    if not trace.uses_git:
        return None
    answers = {text: GitAnswer.model_validate(answer) for text, answer in trace.git.items()}
    if earlier and earlier.is_repository == tree.has_git and is_current(tree, earlier):
        new = {text: it for text, it in answers.items() if not _ABOUT_ONE_COMMIT.search(text)}
        answers = new | earlier.answers
    else:
        earlier = None
    uses_tags = any(map(_ABOUT_TAGS.search, answers))
    return History(
        is_repository=tree.has_git,
        tags=tags(tree, earlier) if uses_tags else None,
        version=((earlier.version if earlier else None) or trace.version) if uses_tags else None,
        answers=dict(sorted(answers.items())),
    )
