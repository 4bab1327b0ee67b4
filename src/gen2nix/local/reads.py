"""Decides how each file that a backend read reaches the build in Nix."""

import glob
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gen2nix.constants import FOLDER
from gen2nix.local import steering
from gen2nix.local.site import Site
from gen2nix.local.trace import Trace
from gen2nix.local.tree import ancestry, is_below, join
from gen2nix.lock.project import Project
from gen2nix.model.record import Reads
from gen2nix.programs import process
from gen2nix.text import some


@dataclass(frozen=True)
class Verdict:
    reads: Reads
    unmarked: Sequence[str] = ()  # git must be told of these files.
    warnings: Sequence[str] = ()


def judge(name: str, site: Site, trace: Trace, sources: Sequence[str]) -> Verdict:
    """Judges the reads. Files of the `sources` setting count as read whatever the trial shows."""
    tree = site.tree
    matches = {pattern: _matches(site, pattern) for pattern in sources}
    named = [path for paths in matches.values() for path in paths]
    read = {path for path in trace.read if (tree.top / path).exists()}
    read -= _links_of_neighbours(site, read)
    read |= {p for it in named for p in (tree.unignored(it) if (tree.top / it).is_dir() else [it])}
    wanted = {*trace.shipped, *named}

    copied, unmarked, left_out = set(), set(), set()
    for path in read:
        status = tree.status(path)
        if status == "ignored" and not site.is_ignored and not is_below(path, wanted):
            left_out.add(path)
        elif tree is not site.flake or status not in ("tracked", "untracked"):
            copied.add(path)
        elif status == "untracked":
            unmarked.add(path)
        elif _is_changed_by_export(site, path, path in wanted):
            copied.add(path)
    read -= left_out

    whole = {*trace.listed, *named}
    own = site.inside(path for path in read if site.is_own(path))
    outside = {_widen(site, path, whole) for path in read if not site.is_own(path)}
    has_dynamic_dependencies = not trace.failure and Project.has_dynamic_dependencies(site.folder)
    reads = Reads(
        entries=tuple(sorted({path.split("/")[0] for path in own})),
        outside=tuple(sorted({*outside, *trace.probed})),
        requires_dist=tuple(trace.requires_dist) if has_dynamic_dependencies else None,
        copied=tuple(sorted(copied)),
        steering=steering.modules(site, trace, read, named),
        is_complete=trace.failure is None,
    )
    warnings = list(_warnings(name, site, trace, sorted(left_out), read))
    if idle := [repr(pattern) for pattern, paths in matches.items() if not paths]:
        setting = f"tool.gen2nix.packages.{name}.sources"
        warnings.append(f"{setting}: {some(idle)} is not in the checkout")
    return Verdict(reads, sorted(unmarked), warnings)


def _matches(site: Site, pattern: str) -> list[str]:
    found = glob.glob(pattern, root_dir=site.folder, include_hidden=True)
    paths = (join(site.place, path) for path in found)
    return [path for path in paths if path.split("/")[0] not in ("..", "")]


def _links_of_neighbours(site: Site, read: set[str]) -> set[str]:
    """Returns other members' links, which often share a file, unless one of ours leads there."""
    links = {path for path in read if (site.tree.top / path).is_symlink()}
    theirs = set(filter(site.is_of_a_neighbour, links))
    targets = {site.tree.target(link) for link in links - theirs}
    on_the_way = {it for target in targets for it in ancestry(target)}
    return {link for link in theirs if link not in on_the_way and not is_below(link, targets)}


def _is_changed_by_export(site: Site, path: str, is_shipped: bool) -> bool:
    """Tells whether `git archive` alters it. Lix and Nix before 2.20 export clean trees so."""
    exports = site.tree.exports
    if is_below(path, exports["export-ignore"]):
        return posixpath.basename(path) != ".gitignore"  # It only names what is not there anyway.
    return is_shipped and path in exports["export-subst"]


def _widen(site: Site, path: str, listed: set[str]) -> str:
    """Widens a path to a folder that the backend lists, so that a new file in it is not missed."""
    for folder in list(ancestry(path))[1:]:
        if folder not in listed or site.is_own(folder) or is_below(site.place, {folder}):
            break
        path = folder
    return path


def _warnings(
    name: str, site: Site, trace: Trace, left_out: list[str], read: set[str]
) -> Iterator[str]:
    tree = site.tree
    if trace.failure:
        untracked = [p for p in site.files if tree.status(p) == "untracked" and p not in read]
        unknown = site.inside(untracked)
        hint = f" If it needs {some(unknown)}, run `git add` on that." if unknown else ""
        yield (
            f"the trial build of {name} fails, so it is not known which files its wheel "
            f"takes.{hint} The build said:\n{process.tail(trace.failure, 15)}"
        )
    if left_out:
        yield (
            f"the build of {name} reads {some(site.inside(left_out))}, which git ignores, and Nix "
            f"builds it without. If that is no secret, run `git add -f` on it, or name it in "
            f"tool.gen2nix.packages.{name}.sources"
        )
    taken = {it for path in read for it in ancestry(path)} - {site.place}
    for module in sorted(tree.submodules.intersection(trace.listed)):
        if not tree.entries(module) and posixpath.dirname(module) in taken:
            yield f"{name} lacks the submodule {module}. Run `git submodule update --init`"
    if trace.reads_git:
        yield (
            f"the build of {name} looks into .git by itself, which Nix's sandbox lacks, so its "
            "wheel differs from uv's. Have it run `git` instead"
        )
    if trace.takes_our_files:
        yield (
            f"outside Nix, the wheel of {name} takes files of {FOLDER}. Exclude that folder in "
            "the settings of its build backend"
        )
