"""A trial build runs a backend, and adds what its log asks for until it builds.

`run_trial` is the one loop for that. It serves fetched sources, local packages and uv's locking,
each of which passes a `Runner` that knows how to supply more.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from gen2nix.data import catalog
from gen2nix.fetch import cache
from gen2nix.gather import probe
from gen2nix.gather.context import Context
from gen2nix.inspect import logs, wheel
from gen2nix.model.artifacts import File, LocalDirectory
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.facts import Hint
from gen2nix.model.needs import Input, Program, Solved, SystemDependency, build_needs
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import Resolved
from gen2nix.model.record import TrialResult
from gen2nix.model.text import numbers, some
from gen2nix.tools import console, nix, process

T = TypeVar("T")

MOST_TRIES = 8

_KIND_NAMES = {
    "cmake": "CMake package",
    "header": "header",
    "module": "pkg-config module",
    "program": "program",
}
_WITHOUT_GPUS = 'A build sees no GPU. Name yours in [tool.gen2nix], as in gpus = ["sm_90"].'
_GO_MODULES = "GOPROXY=off"


class Runner(Protocol):
    def wanted(self, error: BuildFailedError) -> list[Hint]:
        """Returns what the log asks for that the next build could be given."""

    def supply(self, package: str, hints: Sequence[Hint]) -> None: ...

    def fall_back(self, error: BuildFailedError, unmet: Sequence[Hint]) -> bool:
        """Changes something else, and tells whether it did. It may raise a better error."""


def run_trial(build: Callable[[], T], runner: Runner) -> T:
    failures = Counter[str]()
    while True:
        try:
            return build()
        except BuildFailedError as error:
            failures[error.package] += 1
            hints = runner.wanted(error)
            if hints and failures[error.package] < MOST_TRIES:
                wanted = some(map(_describe, hints))
                console.say(f"{error.package} asks for {wanted}; trying again with that")
                runner.supply(error.package, hints)
            elif not runner.fall_back(error, hints):
                raise


def new_hints(log: str, given: Iterable[SystemDependency]) -> list[Hint]:
    """Returns what the log asks for and the build was not given. Its plain reports come first."""
    versions = {}
    for need in given:
        oldest = need.oldest if isinstance(need, Program) else ""
        versions[type(need.system_package), need.name] = numbers(oldest)
    for hints in (logs.absent(log), logs.mentioned(log)):
        by_package = {}
        for hint in reversed(list(hints)):
            if package := catalog.of(hint):
                by_package[type(package), package.key] = hint
        new = []
        for key, hint in by_package.items():
            if key not in versions or numbers(hint.oldest) > versions[key]:
                new.append(hint)
        if new:
            return new
    return []


def remedy(package: str) -> str:
    return (
        'Name the provider\'s package that has what it lacks, as build-inputs = ["PACKAGE"] in '
        f"[tool.gen2nix.packages.{package}]."
    )


def _describe(hint: Hint) -> str:
    if hint.oldest:
        return f"Rust {hint.oldest}"
    return f"the {_KIND_NAMES.get(hint.kind, 'library')} {hint.name}"


class PlanTrials:
    """The runner for the sources of a plan. It supplies a need by planning again with its hint."""

    resolved: Resolved  # The loop sets this to its latest plan.

    def __init__(
        self, context: Context, results: Mapping[str, TrialResult], plan_again: Callable[[], object]
    ) -> None:
        self.results = dict(results)
        self.failures: dict[str, str] = {}
        self._context = context
        self._plan_again = plan_again
        self._compiling: str | None = None
        self._first_logs: dict[str, str] = {}  # These logs are of builds that lacked nothing.
        self._overridden: set[str] | None = None

    def due(self) -> list[str]:
        """Returns the fetched sources that are yet to be tried."""
        due = []
        for package_id, build in self.resolved.packages.builds.items():
            node = self.resolved.packages.nodes[package_id]
            is_native = "c" in node.languages or build.source.runs_programs
            is_local = isinstance(node.artifact, LocalDirectory)
            if is_local or not is_native or not node.rules.trial:
                continue
            may_retry = self._context.store.may_fetch and package_id not in self.failures
            has_failed = build.trial.outcome == "failed"
            if build.trial.outcome is None or (
                has_failed and may_retry and not self.is_overridden(node)
            ):
                due.append(package_id)
        return due

    def compile(self, package_id: str) -> None:
        store = self._context.store
        store.require_fetching(f"the build of {package_id} changed")

        # CUDA code takes too long to compile, so its trial runs only the preprocessor.
        packages = self.resolved.packages
        is_cuda = "cuda" in packages.nodes[package_id].languages and not packages.target.is_mac

        def build() -> Path:
            if is_cuda:
                console.say(f"Looking for the headers that {package_id} includes")
                attribute = "headerCheck"
            else:
                console.say(f"Building {package_id}, to see what it needs")
                attribute = "compiled"
            doing = f"build {package_id}"
            return probe.build_attribute(store, self.resolved, package_id, attribute, doing)

        self._compiling = None if is_cuda else package_id
        try:
            output = run_trial(build, self)
        except BuildFailedError as error:
            self._start_anew(package_id, outcome="failed")
            ending = process.tail(self._first_logs.get(package_id, error.log), 30)
            self.failures[package_id] = f"{package_id} does not build. Its log ends:\n{ending}"
            if is_cuda and not self.resolved.packages.settings.gpus:
                self.failures[package_id] += f"\n{_WITHOUT_GPUS}"
            return
        finally:
            self._compiling = None
        if is_cuda:
            self._start_anew(package_id, outcome="preprocessed")
            return
        update = {"outcome": "built", "links": self._links(output, package_id)}
        self.results[package_id] = self._result(package_id).model_copy(update=update)
        cache.save("compiled", self._cache_key(packages, package_id), str(output))

    def wanted(self, error: BuildFailedError) -> list[Hint]:
        node = self.resolved.packages.nodes[error.package]
        if not self._may_learn(node):
            return []
        wanted = []
        for hint in new_hints(error.log, build_needs(self.resolved.needs, node.id)):
            package = catalog.of(hint)
            is_new = hint not in self._result(node.id).hints
            if is_new and package and not node.declines(package, hint.name):
                wanted.append(hint)
        return wanted

    def supply(self, package: str, hints: Sequence[Hint]) -> None:
        result = self._result(package)
        update = {"hints": (*result.hints, *hints), "outcome": None, "links": None}
        self.results[package] = result.model_copy(update=update)
        self._plan_again()

    def fall_back(self, error: BuildFailedError, unmet: Sequence[Hint]) -> bool:
        node = self.resolved.packages.nodes[error.package]
        if not self._may_learn(node) or self.is_overridden(node):
            return False
        self._refuse_unmet(node, error.log, unmet)
        if node.id != self._compiling or not self._try_fallbacks(node, error.log):
            return False
        self._plan_again()
        return True

    def _may_learn(self, node: Node) -> bool:
        return self._context.store.may_fetch and node.rules.trial

    def _refuse_unmet(self, node: Node, log: str, unmet: Sequence[Hint]) -> None:
        ending = f"Its log ends:\n{process.tail(log, 30)}\n"
        if logs.needs_nightly(log):
            raise Gen2nixError(
                f"{node.id} needs a nightly Rust, and the provider has only stable ones. {ending}"
                'To have a stable Rust take nightly features, set env = { RUSTC_BOOTSTRAP = "1" } '
                f"in [tool.gen2nix.packages.{node.name}]."
            )
        result = self._result(node.id)
        if result.exclude_newer:
            return
        if _GO_MODULES in log:
            raise Gen2nixError(
                f"{node.id} needs Go modules that its source does not carry, and gen2nix fetches "
                f"none. {ending}Lock a version that has a wheel or a vendor directory."
            )
        lacking = [*unmet, *logs.absent(log), *filter(self._absence, result.hints)]
        if not lacking:
            return
        hint = lacking[0]
        if unmet:
            cause = f"even after {MOST_TRIES} tries"
        elif absence := self._absence(hint):
            cause = f"but {absence}"
        elif package := catalog.of(hint):
            cause = f"which the provider's {package.key} does not supply"
        else:
            cause = "which no table knows"
        advice = f"{remedy(node.name)} If an override supplies it, set trial = false there."
        if hint.oldest:
            advice = "Lock an older version, or take a newer nixpkgs."
        raise Gen2nixError(f"{node.id} needs {_describe(hint)}, {cause}. {ending}{advice}")

    def _absence(self, hint: Hint) -> str | None:
        """Returns why the provider lacks what the hint asks for, if it does."""
        package = catalog.of(hint)
        offer = self.resolved.offer
        return offer.absences.get(package.key) if package and isinstance(offer, Solved) else None

    def _try_fallbacks(self, node: Node, log: str) -> bool:
        """Tries what a source may need that is older than the system: older versions first.

        A permissive compiler would also pass a call that no longer fits its library.
        """
        is_first = node.id not in self._first_logs
        log = self._first_logs.setdefault(node.id, log)
        if self._result(node.id).permissive:
            return False
        day = node.artifact.uploaded if isinstance(node.artifact, File) else ""
        needs = build_needs(self.resolved.needs, node.id)
        uses_system_packages = any(isinstance(need, Input | Program) for need in needs)
        may_go_back = day and uses_system_packages and isinstance(self.resolved.offer, Solved)
        if is_first and may_go_back and logs.may_blame_a_version(log):
            console.say(
                f"{node.id} fails; trying again with the libraries and tools of {day}, its day"
            )
            self._start_anew(node.id, exclude_newer=day)
            return True
        if logs.blames_old_c(log):
            console.say(f"{node.id} has C code that only older compilers take; trying -fpermissive")
            self._start_anew(node.id, permissive=True)
            return True
        return False

    def _result(self, package_id: str) -> TrialResult:
        return self.resolved.packages.builds[package_id].trial

    def _start_anew(self, package_id: str, **fields: object) -> None:
        """Keeps only the hints of a source's result, and sets these fields."""
        result = self._result(package_id)
        kept = TrialResult(cache_key=result.cache_key, hints=result.hints)
        self.results[package_id] = kept.model_copy(update=fields)

    def _links(self, output: Path, package_id: str) -> tuple[str, ...]:
        """Returns the sonames that the output links, and those of its inputs that it may open."""
        needs = build_needs(self.resolved.needs, package_id)
        inputs = {need.name for need in needs if isinstance(need, Input)}
        linked, named = wheel.built_libraries(output, self.resolved.packages.target.platform)
        sonames = set(linked)
        for soname in named:
            package = catalog.of_soname(soname)
            if package and package.key in inputs:
                sonames.add(soname)
        return tuple(sorted(sonames))

    def outputs(self, packages: Packages) -> list[Path]:
        """Returns the wheels that trials have built, which `nix build` is to find in the store."""
        paths = set()
        for package_id in packages.builds:
            if path := cache.load("compiled", self._cache_key(packages, package_id)):
                paths.add(Path(path))
        return sorted(paths - nix.missing(paths))

    def _cache_key(self, packages: Packages, package_id: str) -> list[str]:
        return [str(self._context.root), self._context.name, packages.target.platform, package_id]

    def is_overridden(self, node: Node) -> bool:
        """No trial has the flake's overrides, so its failure says nothing of such a package."""
        if self._overridden is None:
            self._overridden = probe.overridden_in_plan(self._context, self.resolved)
        return node.id in self._overridden
