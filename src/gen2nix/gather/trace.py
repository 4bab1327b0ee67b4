"""A trace is what a package's trial build showed. This also tells for how long it holds."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gen2nix.builders.source import git_replay, local
from gen2nix.gather.experiments import Experiments
from gen2nix.gather.trial import Run, Trial
from gen2nix.inspect.hints import COMPILED, HEADERS
from gen2nix.inspect.source import has_build_script
from gen2nix.pipeline.stamp import digest
from gen2nix.project.local_package import LocalPackage
from gen2nix.project.tool_output import listing
from gen2nix.project.tree import Tree, ancestry, is_below, join
from gen2nix.project.uv_project import Project
from gen2nix.tools import git

ABOUT_TAGS = re.compile(r"\b(describe|for-each-ref|log|rev-list|tag)\b")
# No run is spent on asking whether a build needs these.
_OF_A_BUILD = (
    *COMPILED,
    *HEADERS,
    *(".py", ".cmake", ".gitignore", "CMakeLists.txt", "MANIFEST.in", "meson.build"),
    *("hatch.toml", "pyproject.toml", "setup.cfg", ".rs", "Cargo.toml", "Cargo.lock"),
)


@dataclass(frozen=True)
class Trace:
    """A trace is plain data, since the user's cache keeps it. Paths are from the checkout's top."""

    requires: Sequence[str]
    read: Sequence[str] = ()  # These are files, and the links that lead to them.
    shipped: Sequence[str] = ()  # The wheel holds these files of `read` unchanged.
    probed: Sequence[str] = ()  # The mere presence of these paths outside the package counts.
    generated: Sequence[str] = ()  # The wheel has its own version of these untracked files.
    reads_git: bool = False  # The backend looks into .git by itself.
    requires_dist: Sequence[str] = ()  # These are digests of the wheel's dependencies.
    listed: Sequence[str] = ()
    listings: dict[str, dict[str, str]] = field(default_factory=dict)  # The build touched these.
    scripts: dict[str, str | None] = field(default_factory=dict)  # These files steer the build.
    ignored: Sequence[str] = ()  # git ignored these entries of `listings`.
    version: str | None = None
    git: dict[str, dict[str, Any]] = field(default_factory=dict)
    later_git: dict[str, dict[str, Any]] = field(default_factory=dict)
    head: str = ""  # git gave its answers at this commit.
    uses_git: bool = False
    takes_our_files: bool = False
    failure: str | None = None

    def holds(self, tree: Tree, *, is_costly: bool) -> bool:
        """Tells whether it is current. A costly build is not redone for a file it gets anyway."""
        for directory, before in self.listings.items():
            now = listing(str(tree.top / directory))
            new = [
                join(directory, name) for name, target in now.items() if before.get(name) != target
            ]
            is_given = all(it in tree.tracked and not (tree.top / it).is_symlink() for it in new)
            if now != before and not (is_costly and is_given):
                return False
        if self.uses_git and _ignored(tree, self.listings) != list(self.ignored):
            return False
        return all(digest(str(tree.top / path)) == known for path, known in self.scripts.items())


def observe(trial: Trial, run: Run, site: LocalPackage) -> Trace:
    tree, ours = site.tree, trial.mirror.left_out
    read = {path for path in run.accesses.read if not is_below(path, ours)}
    takes_our_files = read != run.accesses.read
    hashes = {path: digest(str(tree.top / path)) for path in read}
    in_wheel = set(run.wheel.values())
    shipped = {p for p in read if hashes[p] in in_wheel or _is_quoted(tree, p, run.metadata)}
    experiments = Experiments(trial, run)
    if run.wheel:
        read -= _leftovers(site, shipped, hashes, run, experiments)
        read -= _needless(site, read - shipped, experiments)
        shipped &= read

    # Dynamic dependencies may stand in a file that the wheel holds too.
    is_costly, inert = "c" in site.source.languages, shipped
    if Project.has_dynamic_dependencies(site.directory):
        inert = {path for path in shipped if is_costly and path.endswith(".py")}
    steering = (
        path
        for path in read - inert
        if posixpath.splitext(path)[1] not in (*COMPILED, *HEADERS, ".rs")
        and posixpath.basename(path) != "pyproject.toml"  # Only some of its keys count.
    )
    links = _links_to(read, trial, run)
    probed = _probed(trial, run, site, read | links, experiments)
    touched = run.accesses.listed | {posixpath.dirname(path) or "." for path in read | links}
    touched = {trial.place, *(directory for directory in touched if not is_below(directory, ours))}
    listings = {directory: listing(str(tree.top / directory)) for directory in touched}
    head = git.commit_of(trial.mirror.top, "HEAD") if tree.has_git and run.git else ""
    return Trace(
        requires=run.requires or (),
        read=sorted(read | links),
        shipped=sorted(shipped | links),
        probed=[path for path in probed if path != ".git"],
        generated=_generated(tree, run, read) if run.uses_git else (),
        reads_git=".git" in probed,
        requires_dist=local.requirement_digests(run.metadata),
        listed=sorted(run.accesses.listed),
        listings=listings,
        ignored=_ignored(tree, listings) if run.uses_git else (),
        scripts={path: hashes[path] for path in steering},
        version=run.version,
        git={question: answer.plain() for question, answer in run.git.items()},
        later_git=_one_commit_later(trial, run, head),
        head=head,
        uses_git=run.uses_git,
        takes_our_files=takes_our_files,
        failure=run.failure,
    )


def _one_commit_later(trial: Trial, run: Run, head: str) -> dict[str, dict[str, Any]]:
    """Returns what git tells the backend after one more commit, if that can be anything else."""
    is_about_history = any(
        ABOUT_TAGS.search(question) or head[:7] in answer.stdout
        for question, answer in run.git.items()
    )
    if not head or not is_about_history:
        return {}
    with git.one_commit_later(trial.mirror.top) as later:
        answers = trial.run_without([]).git
    text = json.dumps({question: answer.plain() for question, answer in answers.items()})
    return dict(json.loads(git_replay.without_hash(text, later)))


def _generated(tree: Tree, run: Run, read: set[str]) -> list[str]:
    """Returns files such as _version.py, which uv's own builds leave in a checkout."""
    endings = tuple(f"/{name}" for name in run.wheel)
    return sorted(path for path in tree.untracked - read if f"/{path}".endswith(endings))


def _ignored(tree: Tree, listings: dict[str, dict[str, str]]) -> list[str]:
    paths = {join(directory, name) for directory, names in listings.items() for name in names}
    return sorted(paths.intersection(tree.ignored))


def _leftovers(
    site: LocalPackage,
    shipped: set[str],
    hashes: dict[str, str | None],
    run: Run,
    experiments: Experiments,
) -> set[str]:
    """Returns the ignored files of the wheel that the build makes anyway."""
    ignored = sorted(p for p in shipped if site.tree.is_ignored(p) and not site.is_ignored)
    changed = experiments.changed_without(ignored) if ignored else set()
    kept = {sha256 for name, sha256 in run.wheel.items() if name not in changed}
    return {path for path in ignored if hashes[path] in kept - {run.wheel.get(n) for n in changed}}


def _needless(site: LocalPackage, unshipped: set[str], experiments: Experiments) -> set[str]:
    """Returns the private files, such as .env, that the backend reads to no effect."""
    tree, suspects = site.tree, []
    for path in sorted(unshipped):
        status = tree.status(path)
        is_private = status in ("untracked", "ignored") or not (tree.has_git or site.is_in_flake)
        is_hidden = tree.is_ignored(path) and not site.is_ignored
        if is_hidden or (is_private and not path.endswith(_OF_A_BUILD)):
            suspects.append(path)
    return set(suspects) - set(experiments.essential(suspects))


def _probed(
    trial: Trial, run: Run, site: LocalPackage, read: set[str], experiments: Experiments
) -> list[str]:
    """Finds the paths whose mere existence a build script tests, which inotify does not report.

    The script is run without all that its build would not be given. Compiled code takes too long.
    """
    if not run.wheel or "c" in site.source.languages or not has_build_script(site.directory):
        return []
    top, reached = trial.mirror.top, {it for path in (*read, site.place) for it in ancestry(path)}
    above = list(ancestry(site.place))[1:]
    beside = {join(directory, name) for directory in above for name in os.listdir(top / directory)}
    present = (path for path in beside | site.nested if os.path.lexists(top / path))
    others = set(filter(site.tree.holds_tracked, present))
    others |= {".git"} if site.tree.has_git and not run.uses_git else set()
    others -= reached
    outermost = (path for path in others if not is_below(posixpath.dirname(path) or ".", others))
    return experiments.essential(sorted(outermost))


def _is_quoted(tree: Tree, path: str, metadata: bytes) -> bool:
    """Tells whether the file is in the wheel as the end of its metadata, as a readme is."""
    file = tree.top / path
    if not file.is_file() or not 0 < file.stat().st_size <= len(metadata):
        return False
    text = file.read_bytes().replace(b"\r\n", b"\n").strip()
    return bool(text) and text in metadata.partition(b"\n\n")[2]


def _links_to(read: set[str], trial: Trial, run: Run) -> set[str]:
    """Finds the links that were read by their targets, since the kernel reports real names."""
    mirror, place = trial.mirror, trial.place
    reached = {it for path in read for it in ancestry(path)} - set(ancestry(place))
    found = set()
    for link in mirror.links:
        target = os.path.relpath(os.path.realpath(mirror.top / link), mirror.top)
        directory = posixpath.dirname(link) or "."
        is_likely = (
            mirror.tree.status(link) == "tracked"
            or (directory != place and directory in run.accesses.listed)
            or (is_below(link, {place}) and not is_below(target, {place}))
        )
        if target in reached and is_likely:
            found.add(link)
    return found
