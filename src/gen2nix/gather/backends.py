"""Asks each build backend what it needs, once the sources that it is built with have answered."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from gen2nix.builders.bootstrap import names
from gen2nix.gather import local_plan, probe
from gen2nix.gather.borrowing import Confirmations, find_loan
from gen2nix.gather.context import Context
from gen2nix.gather.crates import CratePinner
from gen2nix.gather.local_backend import checked_requirements
from gen2nix.gather.local_builds import LocalResult
from gen2nix.gather.trials import PlanTrials, run_trial
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.errors import BuildFailedError, Gen2nixError, StaleError
from gen2nix.model.needs import build_needs
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import LocalSource, Resolved, Watched
from gen2nix.model.record import BackendResult, Record
from gen2nix.project.checkouts import LocalPackage
from gen2nix.tools import console, nix


class _NoWheelError(BuildFailedError):
    """A local package's backend runs, and makes no wheel. The plan is written all the same."""

    def __init__(self, package_id: str, result: LocalResult) -> None:
        super().__init__("\n".join(result.failures), result.log or "", package_id)
        self.result = result


class Backends:
    def __init__(
        self,
        context: Context,
        platform: str,
        stored: Record | None,
        same_python: Record | None,
        others: Sequence[Resolved],
        plan_again: Callable[[], object],
    ) -> None:
        """`same_python` is the stored record if that is for this Python. Crates stay for any.

        The `others` are the plans of further platforms, which can lend their results.
        """
        self._context = context
        self._platform = platform
        self._is_native = platform == nix.HOST_PLATFORM
        self._others = others
        self._recorded = same_python.backends if same_python else {}
        self._local_results: dict[str, LocalResult] = {}
        self._sources: dict[str, LocalSource] = {}
        self._taken_over: set[str] = set()  # These sources get no build here.
        self._untried: set[str] = set()  # No result was to be had for these of them.
        self._outdated: set[str] = set()  # Only an earlier one was, for these local packages.
        self.results = dict(self._recorded)

        trial_results = {}
        if same_python and same_python.system == context.settings.system:
            trial_results = dict(same_python.trial_results)
        is_built_here = context.store.builds_for(platform)
        self._loans = Confirmations(
            platform, self._recorded if is_built_here else {}, trial_results
        )
        self._to_ask_again = set(self._loans.pending)
        for package_id, result in trial_results.items():
            # Newer requirements may not build what the recorded ones did.
            is_renewed = is_built_here and context.renews_build_of(package_id)
            if is_renewed or package_id in self._loans.pending:
                trial_results[package_id] = result.model_copy(update={"outcome": None})
        crates = {}
        for other in others:
            for package_id, build in other.packages.builds.items():
                if build.crates:
                    crates[package_id] = build.crates
        self.trials = PlanTrials(context, trial_results, plan_again)
        self.crates = CratePinner(context, stored.cargo if stored else {}, crates)

    def current(self, packages: Packages) -> dict[str, BackendResult]:
        """Returns the results whose cache keys still stand."""
        current = {}
        for package_id, build in packages.builds.items():
            result = self.results.get(package_id)
            if result and result.cache_key == build.cache_key:
                current[package_id] = result
        return current

    def sources(self, packages: Packages) -> dict[str, LocalSource]:
        results = self.current(packages)
        for package_id, package in self._local_packages(packages).items():
            if package_id not in self._sources:
                is_settled = package_id in self._local_results or package_id in self._taken_over
                result = results.get(package_id) if is_settled else None
                self._sources[package_id] = local_plan.describe(
                    package_id,
                    package,
                    result.files if result else None,
                    self._context.store,
                    is_final=is_settled,
                )
        return dict(sorted(self._sources.items()))

    def compiled(self, packages: Packages) -> list[str]:
        is_wanted = self._context.store.builds_for(self._platform)
        return list(map(str, self.trials.outputs(packages))) if is_wanted else []

    def watched(self, packages: Packages, sources: Mapping[str, LocalSource]) -> Iterator[Watched]:
        yield from self.crates.watched(packages)
        for result in self._local_results.values():
            yield result.watched
        are_complete = all(source.files and source.files.is_complete for source in sources.values())
        # An override may excuse a failure, and no input covers the flake's code.
        has_failures = bool(self.trials.failures or self._untried) or any(self._failures(packages))
        yield Watched(is_whole=are_complete and not has_failures and not self._outdated)

    def warnings(self, sources: Mapping[str, LocalSource]) -> Iterator[str]:
        for source in sources.values():
            yield from source.warnings
        for package_id in sorted(self._outdated):
            yield (
                f"{package_id} cannot be tried here, so its build for {self._platform} gets the "
                f"files that it last needed. Add {nix.HOST_PLATFORM} to the `platforms` setting"
            )
        for result in self._local_results.values():
            yield from result.warnings

    def verdicts(self, packages: Packages) -> tuple[list[str], list[str]]:
        """Returns the failures that the user has excused, and the others."""
        excused = []
        failures = []
        for package_id, text in self._failures(packages):
            node = packages.nodes[package_id]
            if not node.rules.trial:
                excused.append(text)
            elif self.trials.is_overridden(node):
                excused.append(f"{text}\nThat is without your override, which may fix it")
            else:
                table = f"[tool.gen2nix.packages.{node.name}]"
                remedy = f"Fix that. If an override does, set trial = false in {table}."
                failures.append(f"{text}\n{remedy}")
        for package_id in sorted(self._untried & packages.builds.keys()):
            node = packages.nodes[package_id]
            if node.rules.trial:
                failures.append(self._explain_untried(node))
        return excused, failures

    def _explain_untried(self, node: Node) -> str:
        platform = self._platform
        if isinstance(node.artifact, LocalDirectory):
            other_way = f"add {nix.HOST_PLATFORM} to `platforms`, if the package is for that too"
        else:
            other_way = "give Nix a remote builder for it, in `builders` of nix.conf"
        if not names.is_mac(platform) and not names.is_mac(nix.HOST_PLATFORM):
            other_way += ", or set up qemu with `extra-platforms`"
        return (
            f"{node.id} is built from source for {platform}, and only a trial build shows what it "
            f"needs, which this machine cannot run. Run `gen2nix update` on {platform}, or "
            f"{other_way}. To skip that build, set trial = false in "
            f"[tool.gen2nix.packages.{node.name}]."
        )

    def _failures(self, packages: Packages) -> Iterator[tuple[str, str]]:
        for package_id, build in packages.builds.items():
            if package_id in self._local_results:
                for text in self._local_results[package_id].failures:
                    yield package_id, text
            elif build.trial.outcome == "failed" and packages.nodes[package_id].rules.trial:
                recorded = f"{package_id} does not build on {self._platform}"
                yield package_id, self.trials.failures.get(package_id, recorded)

    def take_next_steps(self) -> bool:
        """Takes each source of the latest plan one step further. Tells whether any had one left."""
        packages = self.trials.resolved.packages
        unpinned = set()
        for package_id, build in packages.builds.items():
            if build.source.manifests and build.crates is None:
                unpinned.add(package_id)
        local = self._local_packages(packages)
        unasked = packages.builds.keys() - self.trials.resolved.backends.keys()
        unasked |= self._to_ask_again & packages.builds.keys()
        unasked |= local.keys() - self._local_results.keys()
        waiting = unpinned | ((unasked | set(self.trials.due())) - self._taken_over)
        ready = set()
        for package_id in waiting:
            if waiting.isdisjoint(node.id for node in packages.builds[package_id].requires):
                ready.add(package_id)
        # Compiling comes last, since what the other steps find may still move Python's pins.
        for package_id in sorted((ready & (unpinned | unasked)) or ready):
            if package_id in unpinned:
                self.crates.pin(self.trials.resolved, package_id)
            elif not self._is_built_here(package_id, packages):
                self._take_over(package_id, packages)
            elif package_id in local:
                self._try_local(package_id, local[package_id])
            elif package_id in unasked:
                run_trial(partial(self._ask, package_id), self.trials)
            else:
                self.trials.compile(package_id)
        return bool(ready) or self._loans.settle(packages, self.results, self.trials.results)

    def _is_built_here(self, package_id: str, packages: Packages) -> bool:
        if self._is_native:
            return True
        if not self._context.store.builds_for(self._platform):
            return False
        if not isinstance(packages.nodes[package_id].artifact, LocalDirectory):
            return True
        # A local package's trial finds its files, which are the same on every platform. It runs
        # outside Nix, and so on no remote builder.
        has_loan = find_loan(self._others, packages, package_id) is not None
        return not has_loan and nix.can_build(self._platform, remotely=False)

    def _take_over(self, package_id: str, packages: Packages) -> None:
        """Fills in what the record lacks. What it has stays, so that all hosts write one plan."""
        node = packages.nodes[package_id]
        is_local = isinstance(node.artifact, LocalDirectory)
        recorded = self.current(packages).get(package_id)
        trial = packages.builds[package_id].trial
        self._taken_over.add(package_id)
        self._sources.pop(package_id, None)
        loan = find_loan(self._others, packages, package_id)
        has_failed_there = recorded and not recorded.is_borrowed and trial.outcome == "failed"
        if has_failed_there:
            return
        if loan is None and is_local and recorded:
            self._outdated.add(package_id)
        elif loan is None:
            self._untried.add(package_id)
            if node.rules.trial:
                self._context.store.require_fetching(f"the build of {package_id} changed")
        elif is_local:
            self.results[package_id], self.trials.results[package_id] = loan.of_local(recorded)
        else:
            console.say(
                f"note: {package_id} cannot be built for {self._platform} here, so that plan takes "
                f"what its build needed on {loan.platform}"
            )
            backend = recorded or loan.backend()
            self.results[package_id] = backend.model_copy(update={"is_borrowed": True})
            self.trials.results[package_id] = loan.trial()

    def _ask(self, package_id: str) -> None:
        store = self._context.store
        resolved = self.trials.resolved
        store.require_fetching(f"the build of {package_id} changed")
        console.say(f"Asking for the build requirements of {package_id}")
        doing = f"ask {package_id} for its build requirements"
        file = probe.build_attribute(store, resolved, package_id, "requirements", doing)
        build = resolved.packages.builds[package_id]
        # A backend may stop asking for a program once it has it.
        asked = checked_requirements(
            package_id, list(build.requested), json.loads(file.read_bytes())
        )
        self.results[package_id] = BackendResult(cache_key=build.cache_key, requires=asked)
        self._to_ask_again.discard(package_id)

    def _try_local(self, package_id: str, package: LocalPackage) -> None:
        def build() -> LocalResult:
            resolved = self.trials.resolved
            result = self._context.local_builds.run(
                resolved.packages.nodes[package_id],
                package,
                resolved.packages.builds[package_id],
                self._recorded.get(package_id),
                partial(self._trial_tools, package_id),
                sorted(need.name for need in build_needs(resolved.needs, package_id)),
            )
            if result.log:
                raise _NoWheelError(package_id, result)
            return result

        try:
            result = run_trial(build, self.trials)
        except _NoWheelError as error:
            result = error.result
        self.results[package_id] = result.backend
        if result.backend.files:
            self._local_results[package_id] = result
            del self._sources[package_id]

    def _local_packages(self, packages: Packages) -> dict[str, LocalPackage]:
        local = {}
        for node in packages.nodes.values():
            if isinstance(node.artifact, LocalDirectory):
                local[node.id] = self._context.local_package(node.artifact)
        return local

    def _trial_tools(self, package_id: str) -> dict[str, Any]:
        """Returns the Python and the variables that a local package is built with."""
        store = self._context.store
        doing = f"build the tools that {package_id} is built with"
        try:
            tools = probe.build_attribute(
                store, self.trials.resolved, package_id, "trialTools", doing
            )
        except Gen2nixError as error:
            if store.may_fetch:
                raise
            raise StaleError(
                f"{package_id} has files that git does not track, and this machine cannot yet try "
                "whether its wheel takes them"
            ) from error
        return dict(json.loads((tools / "tools.json").read_bytes()))
