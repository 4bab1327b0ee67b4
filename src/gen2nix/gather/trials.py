"""Builds a source in the sandbox, and learns from each failure what to give the next build."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gen2nix.data import catalog
from gen2nix.fetch import cache
from gen2nix.gather import probe
from gen2nix.gather.context import Context
from gen2nix.inspect import logs, wheel
from gen2nix.model.artifacts import File, LocalDirectory
from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.facts import Hint
from gen2nix.model.needs import Input, Program, Solved, SystemDependency
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import Resolved
from gen2nix.model.record import TrialResult
from gen2nix.model.text import numbers, some
from gen2nix.tools import console, nix, process
from gen2nix.tools.textfiles import text_of

MOST_TRIES = 8

_KINDS = {"header": "header", "module": "pkg-config module", "cmake": "CMake package"}
_KINDS |= {"program": "program"}
_GO_MODULES = "GOPROXY=off"


def new_hints(log: str, given: Iterable[SystemDependency]) -> list[Hint]:
    """Returns what the log asks for and the build was not given. Its plain reports come first."""
    has = {
        (type(it.system_package), it.name): it.oldest if isinstance(it, Program) else ""
        for it in given
    }
    for hints in (logs.absent(log), logs.mentioned(log)):
        rows = {(type(row), row.key): it for it in [*hints][::-1] if (row := catalog.of(it))}
        new = [c for k, c in rows.items() if k not in has or numbers(c.oldest) > numbers(has[k])]
        if new:
            return new
    return []


def named(hint: Hint) -> str:
    return (
        f"Rust {hint.oldest}"
        if hint.oldest
        else f"the {_KINDS.get(hint.kind, 'library')} {hint.name}"
    )


def remedy(package: str) -> str:
    return (
        'Name the system\'s package that has what it lacks, as build-inputs = ["PACKAGE"] in '
        f"[tool.gen2nix.packages.{package}]."
    )


class Trials:
    def __init__(self, context: Context, learnt: Mapping[str, TrialResult]) -> None:
        self._context, self.learnt = context, dict(learnt)
        self._tries: dict[str, int] = {}
        self._first_logs: dict[str, str] = {}  # These are of builds that lacked nothing.
        self.failures: dict[str, str] = {}

    def due(self, packages: Packages) -> Iterator[str]:
        """Yields the fetched sources that are yet to be built. CUDA code takes too long."""
        for id, build in packages.builds.items():
            node, outcome = packages.nodes[id], build.trial.outcome
            is_native = "c" in node.languages or build.source.runs_programs
            if (
                isinstance(node.artifact, LocalDirectory)
                or "cuda" in node.languages
                or not is_native
            ):
                continue
            may_retry = self._context.store.may_fetch and id not in self.failures
            is_open = outcome == "failed" and may_retry and not self.is_overridden(node)
            if node.rules.trial and (outcome is None or is_open):
                yield id

    def build(self, resolved: Resolved, id: str) -> None:
        store, learnt = self._context.store, resolved.packages.builds[id].trial
        store.require_fetching(f"the build of {id} changed")
        console.say(f"Building {id}, to see what it needs")
        try:
            result = probe.build_attribute(store, resolved, id, "compiled", f"build {id}")
        except BuildFailedError as error:
            if not (
                self.learn(resolved, id, error.log) or self._try_fallbacks(resolved, id, error.log)
            ):
                self.learnt[id] = TrialResult(
                    cache_key=learnt.cache_key, hints=learnt.hints, outcome="failed"
                )
                ending = process.tail(self._first_logs[id], 30)
                self.failures[id] = f"{id} does not build. Its log ends:\n{ending}"
            return
        links = _links(result, resolved, id)
        self.learnt[id] = learnt.model_copy(update={"outcome": "built", "links": links})
        cache.save("compiled", self._key(id), str(result))

    def learn(self, resolved: Resolved, id: str, log: str) -> bool:
        """Tells whether another try is worth it. A need that cannot be met is an error."""
        node, learnt = resolved.packages.nodes[id], resolved.packages.builds[id].trial
        if not self._context.store.may_fetch or not node.rules.trial:
            return False
        given = (it for it in resolved.needs if it.package == id and it.when == "build")
        new = [it for it in new_hints(log, given) if it not in learnt.hints]
        new = [it for it in new if (row := catalog.of(it)) and not node.goes_without(row, it.name)]
        self._tries[id] = self._tries.get(id, 0) + 1
        if new and self._tries[id] < MOST_TRIES:
            console.say(f"{id} asks for {some(map(named, new))}; trying again with that")
            update = {"hints": (*learnt.hints, *new), "outcome": None, "links": None}
            self.learnt[id] = learnt.model_copy(update=update)
            return True
        if logs.needs_nightly(log) and not self.is_overridden(node):
            raise Gen2nixError(
                f"{id} needs a nightly Rust, and the system has only stable releases. Its log "
                f"ends:\n{process.tail(log, 30)}\nTo have a stable Rust take nightly features, set "
                f'env = {{ RUSTC_BOOTSTRAP = "1" }} in [tool.gen2nix.packages.{node.name}].'
            )
        lacking = [*new, *logs.absent(log), *(it for it in learnt.hints if _lacks(resolved, it))]
        if (lacking or _GO_MODULES in log) and not (
            learnt.exclude_newer or self.is_overridden(node)
        ):
            raise Gen2nixError(_unmet(resolved, node, lacking, log, is_worn_out=bool(new)))
        return False

    def _try_fallbacks(self, resolved: Resolved, id: str, log: str) -> bool:
        """Tries what a source may need that is older than the system: older versions first.

        A lenient compiler would also pass a call that no longer fits its library.
        """
        node, learnt = resolved.packages.nodes[id], resolved.packages.builds[id].trial
        is_first, log = id not in self._first_logs, self._first_logs.setdefault(id, log)
        day = node.artifact.uploaded if isinstance(node.artifact, File) else ""
        own = (it for it in resolved.needs if it.package == id and it.when == "build")
        has_any = any(isinstance(it, Input | Program) for it in own)
        may_go_back = day and has_any and isinstance(resolved.offer, Solved)
        if self.is_overridden(node) or learnt.permissive:
            return False
        if is_first and may_go_back and logs.may_be_of_a_version(log):
            console.say(f"{id} fails; trying again with the libraries and tools of {day}, its day")
            self.learnt[id] = TrialResult(
                cache_key=learnt.cache_key, hints=learnt.hints, exclude_newer=day
            )
        elif logs.is_of_strictness(log):
            console.say(f"{id} has C code that only older compilers take; trying -fpermissive")
            self.learnt[id] = TrialResult(
                cache_key=learnt.cache_key, hints=learnt.hints, permissive=True
            )
        else:
            return False
        return True

    def results(self, packages: Packages) -> list[Path]:
        """Returns the wheels that trials have built, which `nix build` is to find in the store."""
        kept = (cache.load("compiled", self._key(id)) for id in packages.builds)
        paths = {Path(path) for path in kept if path}
        return sorted(paths - nix.missing(paths))

    def _key(self, id: str) -> list[str]:
        return [str(self._context.root), self._context.name, id]

    def is_overridden(self, node: Node) -> bool:
        """No trial has the flake's overrides, so its failure says nothing of such a package."""
        flake, ours = self._context.checkouts.flake, self._context.root / GENERATED
        files = (flake.top / path for path in flake.unignored(".") if path.endswith(".nix"))
        texts = (text_of(file) for file in files if not file.is_relative_to(ours))
        named = re.compile(rf"""[\w)]\s*\."?{re.escape(node.id)}(?![\w-])""")
        return any("overrideAttrs" in text and named.search(text) for text in texts)


def _lacks(resolved: Resolved, hint: Hint) -> bool:
    row = catalog.of(hint)
    return (
        isinstance(resolved.offer, Solved)
        and row is not None
        and row.key in resolved.offer.absences
    )


def _links(result: Path, resolved: Resolved, id: str) -> tuple[str, ...]:
    """Returns the sonames that the result links, and those of its inputs that it may open."""
    inputs = {it.name for it in resolved.needs if it.package == id and isinstance(it, Input)}
    linked, named = wheel.built_libraries(result, resolved.packages.target.platform)
    opened = {it for it in named if (row := catalog.of_soname(it)) and row.key in inputs}
    return tuple(sorted(linked | opened))


def _unmet(
    resolved: Resolved, node: Node, lacking: list[Hint], log: str, *, is_worn_out: bool
) -> str:
    ending = process.tail(log, 30)
    if _GO_MODULES in log:
        return (
            f"{node.id} needs Go modules that its source does not carry, and gen2nix fetches none. "
            f"Its log ends:\n{ending}\nLock a version that has a wheel or a vendor directory."
        )
    row = catalog.of(lacking[0])
    cause = f"which the system's {row.key} does not supply" if row else "which no table knows"
    if row and isinstance(resolved.offer, Solved) and row.key in resolved.offer.absences:
        cause = f"but {resolved.offer.absences[row.key]}"
    cause = f"even after {MOST_TRIES} tries" if is_worn_out else cause
    advice = f"{remedy(node.name)} If an override supplies it, set trial = false there."
    if lacking[0].oldest:
        advice = "Lock an older version, or take a newer nixpkgs."
    return f"{node.id} needs {named(lacking[0])}, {cause}. Its log ends:\n{ending}\n{advice}"
