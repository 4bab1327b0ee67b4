"""Asks each build backend what it needs, once the sources that it is built with have answered."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from gen2nix.gather import probe
from gen2nix.gather.context import Context
from gen2nix.gather.crates import CratePinner
from gen2nix.gather.describe import describe
from gen2nix.gather.local_builds import Tried
from gen2nix.gather.trial import checked_answer
from gen2nix.gather.trials import Trials
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.errors import BuildFailedError, Gen2nixError, StaleError
from gen2nix.model.packages import Packages
from gen2nix.model.plan import LocalSource, Resolved, Watched
from gen2nix.model.record import BackendResult, Record
from gen2nix.project.local_package import LocalPackage
from gen2nix.tools import console
from gen2nix.tools.nix import HOST_PLATFORM


class Backends:
    def __init__(
        self,
        context: Context,
        platform: str,
        stored: Record | None,
        same: Record | None,
        borrowed: Resolved | None,
    ) -> None:
        """`same` is the stored record if that is for this Python. Crates stay pinned for any."""
        self._context, self._platform = context, platform
        self._recorded = same.answers if same else {}
        self._is_native = platform == HOST_PLATFORM
        self._tried: dict[str, Tried] = {}
        self._sources: dict[str, LocalSource] = {}
        self.answers = {**self._recorded, **(borrowed.answers if borrowed else {})}
        lent = borrowed.packages.builds.items() if borrowed else ()
        learnt = same.trial_results if same and same.system == context.settings.system else {}
        # Newer requirements may not build what the earlier ones did.
        for id in filter(context.renews_build_of, learnt):
            learnt = learnt | {id: learnt[id].model_copy(update={"outcome": None})}
        self.trials = Trials(context, learnt | {id: it.trial for id, it in lent})
        crates = {id: it.crates for id, it in lent if it.crates}
        self.crates = CratePinner(context, stored.cargo if stored else {}, crates)

    def current(self, packages: Packages) -> dict[str, BackendResult]:
        """Returns the answers whose questions still stand."""
        questions = {id: build.cache_key for id, build in packages.builds.items()}
        return {id: it for id, it in self.answers.items() if it.cache_key == questions.get(id)}

    def sources(self, packages: Packages) -> dict[str, LocalSource]:
        answers, store = self.current(packages), self._context.store
        for id, site in self._sites(packages).items():
            if id not in self._sources:
                is_settled = id in (self._tried if self._is_native else answers)
                reads = answers[id].reads if is_settled else None
                is_final = is_settled or not self._is_native
                self._sources[id] = describe(id, site, reads, store, is_final=is_final)
        return dict(sorted(self._sources.items()))

    def compiled(self, packages: Packages) -> list[str]:
        is_wanted = self._is_native and self._context.store.may_fetch
        return list(map(str, self.trials.results(packages))) if is_wanted else []

    def watched(self, packages: Packages, sources: Mapping[str, LocalSource]) -> Iterator[Watched]:
        yield from self.crates.watched(packages)
        yield Watched(is_whole=not self.trials.failures)
        yield from (tried.watched for tried in self._tried.values())
        yield Watched(is_whole=all(it.reads and it.reads.is_complete for it in sources.values()))

    def warnings(self, packages: Packages, sources: Mapping[str, LocalSource]) -> Iterator[str]:
        for id, source in sources.items():
            yield from source.warnings
            if source.reads is None:
                yield (
                    f"{id} cannot be tried for {self._platform} here, so its build gets only what "
                    f"git tracks in its directory. Add {HOST_PLATFORM} to the `platforms` setting"
                )
        yield from (warning for tried in self._tried.values() for warning in tried.warnings)
        yield from (text for text, is_excused in self._failed(packages) if is_excused)

    def failures(self, packages: Packages) -> Iterator[str]:
        yield from (text for text, is_excused in self._failed(packages) if not is_excused)

    def _failed(self, packages: Packages) -> Iterator[tuple[str, bool]]:
        """Yields each failure, and whether the user has said that the real build differs."""
        for id, build in packages.builds.items():
            node, texts = packages.nodes[id], list[str]()
            if id in self._tried:
                texts += self._tried[id].failures
            elif build.trial.outcome == "failed" and node.rules.trial:
                texts.append(self.trials.failures.get(id, f"{id} does not build"))
            for text in texts:
                if self.trials.is_overridden(node):
                    yield f"{text}\nThat is without your override, which may fix it", True
                elif node.rules.trial:
                    where = f"[tool.gen2nix.packages.{node.name}]"
                    remedy = f"Fix that. If an override does, set trial = false in {where}."
                    yield f"{text}\n{remedy}", False
                else:
                    yield text, True

    def ask_next(self, resolved: Resolved) -> bool:
        """Takes each source one step further. Returns whether any had a step left."""
        packages = resolved.packages
        builds, sites = packages.builds, self._sites(packages)
        rust = {id for id, it in builds.items() if it.source.manifests and it.crates is None}
        if not self._is_native:
            for id in sorted(rust):
                self.crates.pin(resolved, id)
            return bool(rust)
        unasked = (builds.keys() - resolved.answers.keys()) | (sites.keys() - self._tried.keys())
        waiting = rust | unasked | set(self.trials.due(packages))
        ready = [id for id in waiting if not waiting & {node.id for node in builds[id].requires}]
        # Compiling comes last, since what the other steps find may still move Python's pins.
        for id in sorted((rust | unasked).intersection(ready) or ready):
            try:
                if id in rust:
                    self.crates.pin(resolved, id)
                elif id in sites:
                    self._try_local(resolved, id, sites[id])
                elif id in unasked:
                    self._ask(resolved, id)
                else:
                    self.trials.build(resolved, id)
            except BuildFailedError as error:
                if not self.trials.learn(resolved, id, error.log):
                    raise
        return bool(ready)

    def _ask(self, resolved: Resolved, id: str) -> None:
        store = self._context.store
        store.require_fetching(f"the build of {id} changed")
        console.say(f"Asking for the build requirements of {id}")
        file = probe.build_attribute(
            store, resolved, id, "requirements", f"ask {id} for its build requirements"
        )
        requires = checked_answer(id, json.loads(file.read_bytes()))
        self.answers[id] = BackendResult(
            cache_key=resolved.packages.builds[id].cache_key, requires=requires
        )

    def _try_local(self, resolved: Resolved, id: str, site: LocalPackage) -> None:
        node, build = resolved.packages.nodes[id], resolved.packages.builds[id]
        tools, earlier = partial(self._trial_tools, resolved, id), self._recorded.get(id)
        given = sorted(it.name for it in resolved.needs if it.package == id and it.when == "build")
        tried = self._context.local.ask(node, site, build, earlier, tools, given)
        if tried.log and self.trials.learn(resolved, id, tried.log):
            return
        self.answers[id] = tried.answer
        if tried.answer.reads:
            self._tried[id] = tried
            del self._sources[id]

    def _sites(self, packages: Packages) -> dict[str, LocalPackage]:
        return {
            id: self._context.checkouts.site(self._context.project, node.artifact.path)
            for id, node in packages.nodes.items()
            if isinstance(node.artifact, LocalDirectory)
        }

    def _trial_tools(self, resolved: Resolved, id: str) -> dict[str, Any]:
        """Returns the Python and the variables that a local package is built with."""
        store, doing = self._context.store, f"build the tools that {id} is built with"
        try:
            tools = probe.build_attribute(store, resolved, id, "trialTools", doing)
        except Gen2nixError as error:
            if store.may_fetch:
                raise
            raise StaleError(
                f"{id} has files that git does not track, and this machine cannot yet try "
                "whether its wheel takes them"
            ) from error
        return dict(json.loads((tools / "tools.json").read_bytes()))
