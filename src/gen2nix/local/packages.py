"""Asks local packages' backends what they need, with a trial build where nothing else tells."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gen2nix import console
from gen2nix.decide.inputs import Node
from gen2nix.errors import Gen2nixError, StaleError
from gen2nix.fetch import cache
from gen2nix.generated import FOLDER, stamp
from gen2nix.generated.record import Asked, Reads
from gen2nix.local import discovery, history
from gen2nix.local.checkouts import Checkouts
from gen2nix.local.mirror import Mirror
from gen2nix.local.reads import Verdict, judge
from gen2nix.local.site import Site
from gen2nix.local.trace import Trace, observe
from gen2nix.local.tree import ancestry, is_below, join
from gen2nix.local.trial import Trial
from gen2nix.plan.builds import Build
from gen2nix.programs import process

_OF_GIT = (".gitattributes", ".gitignore")


@dataclass(frozen=True)
class Answer:
    asked: Asked  # It has no `reads` yet if the backend first needs more requirements.
    warnings: Sequence[str] = ()
    watched: Sequence[stamp.Subject] = ()  # what the answer rests on
    unmarked: Sequence[Path] = ()
    copied: Sequence[str] = ()


class LocalPackages(ExitStack):
    """In a check, a recorded answer is trusted where it can be."""

    def __init__(self, checkouts: Checkouts) -> None:
        super().__init__()
        self._root = checkouts.root
        self._offline = checkouts.read_only
        self._mirrors: dict[Path, Mirror] = {}

    def ask(
        self,
        node: Node,
        site: Site,
        build: Build,
        earlier: Asked | None,
        tools: Callable[[], dict[str, Any]],
    ) -> Answer:
        """`earlier` is the recorded answer, whatever its question was."""
        name, tree = node.package.name, site.tree
        reads = earlier.reads if earlier else None
        past = reads.history if reads else None
        is_same = earlier is not None and earlier.question == build.question
        if self._offline and not is_same:
            raise StaleError(f"the build settings of {name} changed")
        if self._offline and not history.is_current(tree, past):
            raise StaleError(f"git's tags changed, which {name} takes its version from")

        key = [stamp.own_digest(), str(site.folder), build.question, history.tags(tree, past)]
        key += [other.package.sha256 for other in build.requires]
        stored = cache.load("trials", key)
        trace = Trace(**stored) if stored else None
        if trace is None and self._offline and earlier and reads and _can_trust(site, reads):
            return Answer(earlier)
        is_costly = "c" in node.languages
        if (
            trace is None
            or not trace.holds(tree, is_costly=is_costly)
            or (trace.failure and not self._offline)
        ):
            trace = self._try(node, site, build, tools)
            if tuple(trace.requires) == build.answer:
                cache.save("trials", key, asdict(trace))
        asked = Asked(question=build.question, requires=tuple(trace.requires))
        if asked.requires != build.answer:
            return Answer(asked)

        verdict = judge(name, site, trace, node.rules.sources)
        update = {"history": history.record(tree, trace, past if is_same else None)}
        verdict = replace(verdict, reads=verdict.reads.model_copy(update=update))
        return _answer(asked, site, trace, verdict)

    def _try(
        self, node: Node, site: Site, build: Build, tools: Callable[[], dict[str, Any]]
    ) -> Trace:
        name = node.package.name
        trial = Trial(name, site.place, build, node.package.editable, tools(), self._mirror(site))
        console.say(f"Trying the build of {name}, to see what it needs")
        run = trial.run()
        if run.requires is None:
            raise Gen2nixError(
                f"the build backend of {name} fails:\n{process.tail(run.failure or '', 30)}\n"
                "If it lacks a library, a Python package or a variable, set system-libraries, "
                f"build-requires or env in [tool.gen2nix.packages.{name}]."
            )
        return observe(trial, run, site)

    def _mirror(self, site: Site) -> Mirror:
        tree = site.tree
        if tree.top not in self._mirrors:
            scratch = tempfile.TemporaryDirectory(prefix="gen2nix-", ignore_cleanup_errors=True)
            ours = tree.relative(self._root / FOLDER)
            left_out = {ours, *(it for it in ancestry(ours) if tree.entries(it) == [ours])}
            mirror = Mirror(tree, Path(self.enter_context(scratch)).resolve() / "tree", left_out)
            if tree is site.flake and discovery.pin_for(self._root) is None:
                # A stand-in for our output shows whether the user's own wheels would take it.
                (mirror.top / ours).mkdir(parents=True, exist_ok=True)
                (mirror.top / ours / stamp.SOURCES).write_text('{"gen2nix": "stand-in"}')
            self._mirrors[tree.top] = mirror
        self._mirrors[tree.top].fill((), set(ancestry(site.place)))
        return self._mirrors[tree.top]


def _can_trust(site: Site, reads: Reads) -> bool:
    """Whether the checkout has no file of its own, as a fresh clone, that the wheel might take."""
    tree = site.tree
    if tree is not site.flake:
        return (
            site.is_in_flake and site.flake.status(site.flake.relative(site.folder)) == "submodule"
        )
    taken = {*reads.outside, *(join(site.place, entry) for entry in reads.entries)}
    hidden = [path for path in tree.untracked if site.is_own(path) or is_below(path, taken)]
    hidden += [path for path in tree.ignored if is_below(path, taken)]
    return not site.is_ignored and not tree.without_litter(hidden)


def _answer(asked: Asked, site: Site, trace: Trace, verdict: Verdict) -> Answer:
    top, reads = site.tree.top, verdict.reads
    watched: list[stamp.Subject] = [("listing", str(top / folder)) for folder in trace.listings]
    watched += [("file", str(top / path)) for path in (*trace.scripts, *reads.copied)]
    folders = {it for folder in trace.listings for it in ancestry(folder)}
    watched += [("file", str(top / it / name)) for it in folders for name in _OF_GIT]
    watched += [("tags", str(top))] if reads.history and reads.history.tags else []
    if site.tree is site.flake:
        watched += [("tracked", os.path.normpath(top / it)) for it in (site.place, *reads.outside)]
    return Answer(
        asked.model_copy(update={"reads": reads}),
        verdict.warnings,
        watched,
        [top / path for path in verdict.unmarked],
        [str(top / path) for path in reads.copied],
    )
