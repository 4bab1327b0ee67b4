"""Gives Nix a copy of the project where it cannot take the checkout itself."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gen2nix.tools import git, scratch

# Nix makes a URL of a repository's path. Some versions refuse other characters, or end it at them.
_SAFE_PATH = re.compile(r"[\w/.+@~-]+", re.ASCII)


@contextmanager
def to_nix(root: Path, untracked: Sequence[str] = ()) -> Iterator[Path]:
    """Yields the flake's directory, where Nix sees what git tracks and the `untracked` files.

    A build takes its files by their content, so it gives the same store paths in a copy.
    """
    # An editable reads these from the checkout, and they would lie in the store for all to read.
    untracked = [path for path in untracked if not os.path.basename(path).startswith(".env")]
    if _SAFE_PATH.fullmatch(str(root)) and not untracked:
        yield root
        return
    from gen2nix.project.checkouts import Checkouts  # `sync` is 0.4 s quicker without this import.

    tree = Checkouts(root).flake
    paths = {*(tree.tracked if tree.has_git else tree.walk(".")), *untracked}
    with scratch.for_this_run():
        copy = Path(tempfile.mkdtemp(), "source")
        present = [path for path in paths if os.path.lexists(tree.top / path)]
        for path in present:
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tree.top / path, copy / path, follow_symlinks=False)
        if tree.has_git:
            git.init(copy)
            git.intend_to_add(copy, present)
        yield copy / root.relative_to(tree.top)
