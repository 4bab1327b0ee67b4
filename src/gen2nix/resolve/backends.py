"""Asks each build backend what it needs, once the sources that it is built with have answered."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from gen2nix import console
from gen2nix.errors import Gen2nixError, StaleError
from gen2nix.local.describe import describe
from gen2nix.local.packages import Tried
from gen2nix.local.site import Site
from gen2nix.local.trial import checked_answer
from gen2nix.model.artifacts import Folder
from gen2nix.model.packages import Packages
from gen2nix.model.record import Answer
from gen2nix.model.resolved import LocalSource, Resolved, Watched
from gen2nix.programs.nix import HOST_PLATFORM
from gen2nix.resolve import probe
from gen2nix.resolve.context import Context


class Backends:
    def __init__(
        self,
        context: Context,
        platform: str,
        recorded: Mapping[str, Answer],
        borrowed: Mapping[str, Answer],
    ) -> None:
        self._context, self._platform, self._recorded = context, platform, recorded
        self._is_native = platform == HOST_PLATFORM
        self._tried: dict[str, Tried] = {}
        self._sources: dict[str, LocalSource] = {}
        self.answers = {**recorded, **borrowed}

    def current(self, packages: Packages) -> dict[str, Answer]:
        """Returns the answers whose questions still stand."""
        questions = {id: build.question for id, build in packages.builds.items()}
        return {id: it for id, it in self.answers.items() if it.question == questions.get(id)}

    def sources(self, packages: Packages) -> dict[str, LocalSource]:
        answers, store = self.current(packages), self._context.store
        for id, site in self._sites(packages).items():
            if id not in self._sources:
                is_settled = id in (self._tried if self._is_native else answers)
                reads = answers[id].reads if is_settled else None
                is_final = is_settled or not self._is_native
                self._sources[id] = describe(id, site, reads, store, is_final=is_final)
        return dict(sorted(self._sources.items()))

    def watched(self, sources: Mapping[str, LocalSource]) -> Iterator[Watched]:
        yield from (tried.watched for tried in self._tried.values())
        yield Watched(is_whole=all(it.reads and it.reads.is_complete for it in sources.values()))

    def warnings(self, sources: Mapping[str, LocalSource]) -> Iterator[str]:
        for id, source in sources.items():
            yield from source.warnings
            if source.reads is None:
                yield (
                    f"{id} cannot be tried for {self._platform} here, so its build gets only what "
                    f"git tracks in its folder. Add {HOST_PLATFORM} to the `platforms` setting"
                )
        yield from (warning for tried in self._tried.values() for warning in tried.warnings)

    def ask_next(self, resolved: Resolved) -> bool:
        """Returns whether any backend was left to ask."""
        if not self._is_native:
            return False
        context, packages = self._context, resolved.packages
        builds, sites = packages.builds, self._sites(packages)
        waiting = (builds.keys() - resolved.answers.keys()) | (sites.keys() - self._tried.keys())
        ready = [id for id in waiting if not waiting & {node.id for node in builds[id].requires}]
        for id in sorted(ready):
            if id in sites:
                tools, earlier = partial(self._trial_tools, resolved, id), self._recorded.get(id)
                tried = context.local.ask(packages.nodes[id], sites[id], builds[id], earlier, tools)
                self.answers[id] = tried.answer
                if tried.answer.reads:
                    self._tried[id] = tried
                    del self._sources[id]
            else:
                context.store.require_fetching(f"the build of {id} changed")
                console.say(f"Asking for the build requirements of {id}")
                doing = f"ask {id} for its build requirements"
                file = probe.build(context.store, resolved, id, "requirements", doing)
                requires = checked_answer(id, json.loads(file.read_bytes()))
                self.answers[id] = Answer(question=builds[id].question, requires=requires)
        return bool(ready)

    def _sites(self, packages: Packages) -> dict[str, Site]:
        return {
            id: self._context.checkouts.site(self._context.project, node.artifact.path)
            for id, node in packages.nodes.items()
            if isinstance(node.artifact, Folder)
        }

    def _trial_tools(self, resolved: Resolved, id: str) -> dict[str, Any]:
        """Returns the Python and the variables that a local package is built with."""
        store, doing = self._context.store, f"build the tools that {id} is built with"
        if store.may_fetch:  # This build may need the packages that were tried before it.
            paths = (path for it in self._tried.values() for path in it.watched.unmarked)
            self._context.checkouts.mark(map(Path, paths))
        try:
            tools = probe.build(store, resolved, id, "trialTools", doing)
        except Gen2nixError as error:
            if store.may_fetch:
                raise
            raise StaleError(
                f"{id} has files that git does not track, and this machine cannot yet try "
                "whether its wheel takes them"
            ) from error
        return dict(json.loads((tools / "tools.json").read_bytes()))
