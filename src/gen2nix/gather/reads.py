"""Decides how each file that a backend read reaches the build in Nix."""

import glob
import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gen2nix.gather import build_time_modules
from gen2nix.gather.trace import Trace
from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.record import Reads
from gen2nix.model.settings import Rules
from gen2nix.model.text import some
from gen2nix.project.local_package import LocalPackage
from gen2nix.project.tree import Tree, ancestry, is_below, join
from gen2nix.project.uv_project import Project
from gen2nix.tools import process


@dataclass(frozen=True)
class Verdict:
    reads: Reads
    untracked: Sequence[str] = ()  # The user must tell git of these files.
    warnings: Sequence[str] = ()
    failures: Sequence[str] = ()


def judge(
    name: str, site: LocalPackage, trace: Trace, rules: Rules, earlier: Reads | None
) -> Verdict:
    """Judges the reads. Files of the `sources` setting count as read whatever the trial shows."""
    tree = site.tree
    named = [path for it in rules.sources for path in _matches(name, site, it, earlier)]
    read = {path for path in trace.read if (tree.top / path).exists()}
    read -= _links_of_neighbours(site, read)
    read |= {p for it in named for p in (tree.unignored(it) if (tree.top / it).is_dir() else [it])}
    wanted = {*trace.shipped, *named}

    private = set() if site.is_ignored else set(filter(tree.is_ignored, read))
    left_out = {path for path in private if not is_below(path, named)}
    read -= left_out
    # A failed trial does not show which of the files that it read are needed.
    if not trace.failure:
        _refuse_ignored(name, _unless_without(site, left_out, rules))
    _refuse_absent_submodules(name, site, trace, read, rules)

    copied, untracked = set(), set()
    for path in read:
        status = tree.status(path)
        is_named_lfs = path in tree.exports["filter"] and is_below(path, named)
        if tree is not site.flake or status not in ("tracked", "untracked"):
            copied.add(path)
        elif status == "untracked":
            untracked.add(path)
        elif is_named_lfs or _is_changed_by_export(site, path, path in wanted):
            copied.add(path)

    whole = {*trace.listed, *named}
    own = site.inside(path for path in read if site.is_own(path))
    outside = {_widen(site, path, whole) for path in read if not site.is_own(path)}
    has_dynamic_dependencies = not trace.failure and Project.has_dynamic_dependencies(
        site.directory
    )
    reads = Reads(
        entries=tuple(sorted({path.split("/")[0] for path in own})),
        outside=tuple(sorted({*outside, *trace.probed})),
        requires_dist=tuple(trace.requires_dist) if has_dynamic_dependencies else None,
        copied=tuple(sorted(copied)),
        lfs=tuple(sorted(read & tree.exports["filter"])),
        steering=build_time_modules.modules(site, trace, read, named),
        is_complete=trace.failure is None,
    )
    warnings = []
    if trace.takes_our_files:
        warnings.append(
            f"outside Nix, the wheel of {name} takes files of {GENERATED}. Exclude that directory in "
            "the settings of its build backend"
        )
    needed = [] if trace.failure else sorted(untracked)
    return Verdict(reads, needed, warnings, list(_failures(name, trace)))


def _matches(name: str, site: LocalPackage, pattern: str, earlier: Reads | None) -> list[str]:
    """A clone may lack the ignored files that a pattern names, and the plan would lose them."""
    tree, whole = site.tree, join(glob.escape(site.place), pattern)
    found = glob.glob(pattern, root_dir=site.directory, include_hidden=True)
    paths = [join(site.place, path) for path in found]
    paths = [path for path in paths if path.split("/")[0] not in ("..", "")]
    copied = earlier.copied if earlier else ()
    before = [path for path in copied if any(fnmatchcase(it, whole) for it in ancestry(path))]
    has_lost_all = before and not any(os.path.lexists(tree.top / path) for path in before)
    # Files that are built anew may come back under other names.
    if has_lost_all and not any(map(tree.is_ignored, _files_below(tree, paths))):
        absent = some(site.inside(before))
    elif not paths:
        absent = repr(pattern)
    else:
        return paths
    raise Gen2nixError(
        f"tool.gen2nix.packages.{name}.sources names {absent}, which this checkout lacks. Put "
        f"that in place, or take {pattern!r} out of the setting."
    )


def _files_below(tree: Tree, paths: list[str]) -> Iterator[str]:
    for path in paths:
        yield from tree.walk(path) if (tree.top / path).is_dir() else [path]


def _unless_without(site: LocalPackage, paths: Iterable[str], rules: Rules) -> list[str]:
    """Returns the paths, from the package's directory, that the `without` setting does not name."""
    return [
        path
        for path in site.inside(paths)
        if not any(fnmatchcase(it, glob) for it in ancestry(path) for glob in rules.without)
    ]


def _refuse_ignored(name: str, paths: list[str]) -> None:
    if paths:
        raise Gen2nixError(
            f"the wheel of {name} depends on {some(paths)}, which git ignores, and anyone can "
            f"read Nix's store. In [tool.gen2nix.packages.{name}], name that in `without` to build "
            "without it, or, if it is no secret, in `sources`."
        )


def _refuse_absent_submodules(
    name: str, site: LocalPackage, trace: Trace, read: set[str], rules: Rules
) -> None:
    tree = site.tree
    taken = {it for path in read for it in ancestry(path)} - {site.place}
    listed = tree.submodules.intersection(trace.listed)
    empty = (it for it in listed if not tree.entries(it) and posixpath.dirname(it) in taken)
    if absent := _unless_without(site, empty, rules):
        raise Gen2nixError(
            f"{name} lacks the submodule {some(absent)}. Run `git submodule update --init`, or "
            f"name it in tool.gen2nix.packages.{name}.without."
        )


def _links_of_neighbours(site: LocalPackage, read: set[str]) -> set[str]:
    """Returns other members' links, which often share a file, unless one of ours leads there."""
    links = {path for path in read if (site.tree.top / path).is_symlink()}
    theirs = set(filter(site.is_of_a_neighbour, links))
    targets = {site.tree.target(link) for link in links - theirs}
    on_the_way = {it for target in targets for it in ancestry(target)}
    return {link for link in theirs if link not in on_the_way and not is_below(link, targets)}


def _is_changed_by_export(site: LocalPackage, path: str, is_shipped: bool) -> bool:
    """Tells whether `git archive` alters it. Lix and Nix before 2.20 export clean trees so."""
    exports = site.tree.exports
    if is_below(path, exports["export-ignore"]):
        return posixpath.basename(path) != ".gitignore"  # It only names what is not there anyway.
    return is_shipped and path in exports["export-subst"]


def _widen(site: LocalPackage, path: str, listed: set[str]) -> str:
    """Widens a path to a directory that the backend lists, so that a new file in it is not missed."""
    for directory in list(ancestry(path))[1:]:
        if directory not in listed or site.is_own(directory) or is_below(site.place, {directory}):
            break
        path = directory
    return path


def _failures(name: str, trace: Trace) -> Iterator[str]:
    if trace.failure:
        yield f"the trial build of {name} fails. It said:\n{process.tail(trace.failure, 15)}"
    if trace.reads_git:
        yield (
            f"the build of {name} looks into .git by itself, which Nix's sandbox lacks, so its "
            "wheel would differ from uv's. It could run `git` instead."
        )
