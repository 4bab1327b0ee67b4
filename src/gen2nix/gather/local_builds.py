"""Asks local packages' backends what they need, with a trial build where nothing else tells."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gen2nix.fetch import cache
from gen2nix.fetch.store import Store
from gen2nix.gather import history
from gen2nix.gather.reads import Verdict, judge
from gen2nix.gather.scratch_checkout import ScratchCheckout
from gen2nix.gather.trace import Trace, observe
from gen2nix.gather.trial import Trial
from gen2nix.inspect.hints import is_code
from gen2nix.model.artifacts import LocalDirectory, downloads
from gen2nix.model.constants import GENERATED, SOURCES
from gen2nix.model.errors import BuildFailedError, StaleError
from gen2nix.model.packages import Build, Node
from gen2nix.model.plan import Watched
from gen2nix.model.record import BackendResult, Reads
from gen2nix.pipeline import stamp
from gen2nix.project import starting
from gen2nix.project.local_package import LocalPackage
from gen2nix.project.tree import ancestry, is_below, join
from gen2nix.tools import console, process

_OF_GIT = (".gitattributes", ".gitignore")


@dataclass(frozen=True)
class Tried:
    answer: BackendResult  # It has no `reads` yet if the backend first needs more requirements.
    warnings: Sequence[str] = ()
    watched: Watched = field(default_factory=Watched)
    failures: Sequence[str] = ()
    log: str | None = None  # Only a build that failed has one.


class LocalPackages(ExitStack):
    """Runs the trials of local packages. A check trusts a recorded answer where it can."""

    def __init__(self, root: Path, store: Store) -> None:
        super().__init__()
        self._root, self._store = root, store
        self._mirrors: dict[Path, ScratchCheckout] = {}

    def ask(
        self,
        node: Node,
        site: LocalPackage,
        build: Build,
        earlier: BackendResult | None,
        tools: Callable[[], dict[str, Any]],
        given: Sequence[str],
    ) -> Tried:
        """Asks the backend, which is `given` some packages of the system.

        `earlier` is the recorded answer, whatever its question was.
        """
        name, tree = node.name, site.tree
        reads = earlier.reads if earlier else None
        past = reads.history if reads else None
        is_same = earlier is not None and earlier.cache_key == build.cache_key
        is_check = not self._store.may_fetch
        if not is_same:
            self._store.require_fetching(f"the build settings of {name} changed")
        has_same_tags = history.is_current(tree, past)
        if is_check and not has_same_tags:
            raise StaleError(f"git's tags changed, which {name} takes its version from")

        key = [stamp.own_digest(), str(site.directory), build.cache_key, history.tags(tree, past)]
        key += [it.sha256 for it in downloads(other.artifact for other in build.requires)]
        key += [*given, build.crates.cache_key if build.crates else ""]
        stored = cache.load("trials", key)
        trace = Trace(**stored) if stored else None
        if trace is None and is_check and earlier and reads and _can_trust(site, reads):
            return Tried(earlier)
        is_current = trace is not None and trace.holds(tree, is_costly="c" in node.languages)
        if trace is None or not (is_current and has_same_tags) or (trace.failure and not is_check):
            trace = self._try(node, site, build, tools)
            if tuple(trace.requires) == build.answer:
                cache.save("trials", key, asdict(trace))
        answer = BackendResult(cache_key=build.cache_key, requires=tuple(trace.requires))
        if answer.requires != build.answer:
            return Tried(answer)

        verdict = judge(name, site, trace, node.rules, reads)
        update = {"history": history.record(site, trace, verdict.reads, past if is_same else None)}
        verdict = replace(verdict, reads=verdict.reads.model_copy(update=update))
        return _answer(answer, site, trace, verdict)

    def _try(
        self, node: Node, site: LocalPackage, build: Build, tools: Callable[[], dict[str, Any]]
    ) -> Trace:
        name = node.name
        is_editable = isinstance(node.artifact, LocalDirectory) and node.artifact.editable
        trial = Trial(name, site.place, build, is_editable, tools(), self._mirror(site))
        console.say(f"Trying the build of {name}, to see what it needs")
        run = trial.run()
        if run.requires is None:
            raise BuildFailedError(
                f"the build backend of {name} fails:\n{process.tail(run.failure or '', 30)}\n"
                "If it lacks a library, a Python package or a variable, set build-inputs, "
                f"build-requires or env in [tool.gen2nix.packages.{name}].",
                run.failure or "",
            )
        return observe(trial, run, site)

    def _mirror(self, site: LocalPackage) -> ScratchCheckout:
        tree = site.tree
        if tree.top not in self._mirrors:
            scratch = tempfile.TemporaryDirectory(prefix="gen2nix-", ignore_cleanup_errors=True)
            ours = tree.relative(self._root / GENERATED)
            left_out = {ours, *(it for it in ancestry(ours) if tree.entries(it) == [ours])}
            mirror = ScratchCheckout(
                tree, Path(self.enter_context(scratch)).resolve() / "tree", left_out
            )
            if tree is site.flake and starting.setuptools_settings(self._root) is None:
                # A stand-in for our output shows whether the user's own wheels would take it.
                (mirror.top / ours).mkdir(parents=True, exist_ok=True)
                (mirror.top / ours / SOURCES).write_text('{"gen2nix": "stand-in"}')
            self._mirrors[tree.top] = mirror
        self._mirrors[tree.top].fill((), set(ancestry(site.place)))
        return self._mirrors[tree.top]


def _can_trust(site: LocalPackage, reads: Reads) -> bool:
    """Tells whether the checkout, like a fresh clone, has no private file the wheel may take."""
    tree, flake = site.tree, site.flake
    if tree is not flake:
        return site.is_in_flake and flake.status(flake.relative(site.directory)) == "submodule"
    taken = {*reads.outside, *(join(site.place, entry) for entry in reads.entries)}
    hidden = [path for path in tree.untracked if site.is_own(path) or is_below(path, taken)]
    hidden += [path for path in tree.ignored if is_below(path, taken)]
    return reads.is_complete and not site.is_ignored and not tree.without_tool_output(hidden)


def _answer(answer: BackendResult, site: LocalPackage, trace: Trace, verdict: Verdict) -> Tried:
    top, reads = site.tree.top, verdict.reads
    watched: list[stamp.Subject] = [
        ("listing", str(top / directory)) for directory in trace.listings
    ]
    watched += [("file", str(top / path)) for path in (*trace.scripts, *reads.copied)]
    if "c" in site.source.languages:  # A new #include may be a new need.
        watched += [("file", str(top / path)) for path in site.files if is_code(path)]
    directories = {it for directory in trace.listings for it in ancestry(directory)}
    watched += [("file", str(top / it / name)) for it in directories for name in _OF_GIT]
    watched += [("tags", str(top))] if reads.history and reads.history.tags else []
    if site.tree is site.flake:
        watched += [("tracked", os.path.normpath(top / it)) for it in (site.place, *reads.outside)]
    unseen = [str(top / path) for path in reads.copied]
    untracked = [str(top / path) for path in verdict.untracked]
    answer = answer.model_copy(update={"reads": reads})
    inputs = Watched(watched, unseen, untracked)
    return Tried(answer, verdict.warnings, inputs, verdict.failures, trace.failure)
