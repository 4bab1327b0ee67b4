"""Takes over what a source's builds showed on another platform, until it is built on its own."""

from collections.abc import Mapping, Sequence

from gen2nix.fetch import cache
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.packages import Build, Node, Packages, Target
from gen2nix.model.plan import Resolved
from gen2nix.model.record import BackendResult, TrialResult


class Loan:
    """The results of one source in the `lender`'s plan, as they hold for another target."""

    def __init__(self, lender: Resolved, package_id: str, target: Target, build: Build) -> None:
        self._backend = lender.backends[package_id]
        self._trial = lender.packages.builds[package_id].trial
        self._target = target
        self._build = build
        self._is_other_os = lender.packages.target.is_mac != target.is_mac
        self.platform = lender.packages.target.platform

    def backend(self) -> BackendResult:
        requires = set(self._backend.requires)
        for node in self._build.requires if self._is_other_os else ():
            if self._target.is_mac:
                requires.difference_update(node.rules.requests_on_linux)
            else:
                requires.update(node.rules.requests_on_linux)
        update = {"cache_key": self._build.cache_key, "requires": tuple(sorted(requires))}
        return self._backend.model_copy(update=update)

    def trial(self) -> TrialResult:
        """Only what the build lacked, and whether it passed, holds with another compiler too."""
        trial = self._trial
        cache_key = self._build.trial.cache_key
        if not self._is_other_os:
            return trial.model_copy(update={"cache_key": cache_key})
        links = () if self._target.is_mac and trial.outcome == "built" else None
        return TrialResult(
            cache_key=cache_key, hints=trial.hints, outcome=trial.outcome, links=links
        )

    def of_local(self, recorded: BackendResult | None) -> tuple[BackendResult, TrialResult]:
        """A local package's files and headers change with its code, and the rest is as recorded."""
        lent = self.backend()
        if recorded is None:
            return lent, self.trial()
        has_wheel = lent.files is not None and lent.files.is_complete
        backend = recorded.model_copy(update={"files": lent.files}) if has_wheel else recorded
        hints = tuple(dict.fromkeys([*self._build.trial.hints, *self._trial.hints]))
        return backend, self._build.trial.model_copy(update={"hints": hints})


class Confirmations:
    """The borrowed results that this machine can build for, and has not yet seen confirmed.

    A result that holds stays in the record as it is, so only the user's cache knows of that.
    """

    def __init__(
        self,
        platform: str,
        backends: Mapping[str, BackendResult],
        trials: Mapping[str, TrialResult],
    ) -> None:
        self._platform = platform
        self.pending: dict[str, tuple[BackendResult, TrialResult | None]] = {}
        for package_id, backend in backends.items():
            trial = trials.get(package_id)
            if backend.is_borrowed and not cache.load("confirmed", self._key(backend, trial)):
                self.pending[package_id] = backend, trial

    def _key(self, backend: BackendResult, trial: TrialResult | None) -> list[object]:
        return [self._platform, backend.plain(), trial.plain() if trial else None]

    def settle(
        self, packages: Packages, backends: dict[str, BackendResult], trials: dict[str, TrialResult]
    ) -> bool:
        """Puts back those that the new results agree with. Tells whether there was one."""
        is_changed = False
        while self.pending:
            package_id, (backend, trial) = self.pending.popitem()
            build = packages.builds.get(package_id)
            if build and _agrees(build, backend, trial):
                backends[package_id] = backend
                trials[package_id] = trial or build.trial
                cache.save("confirmed", self._key(backend, trial), True)
                is_changed = True
        return is_changed


def _agrees(build: Build, backend: BackendResult, trial: TrialResult | None) -> bool:
    """Where the links are not known, the environment has every library that the build had."""
    own = build.trial
    borrowed = trial or TrialResult(cache_key=own.cache_key)
    if (build.cache_key, build.requested) != (backend.cache_key, backend.requires):
        return False
    if "failed" in (own.outcome, borrowed.outcome):
        return False
    # A Mac builds a source in full, of which Linux only preprocesses the CUDA code.
    alike = {"outcome": borrowed.outcome, "links": None if borrowed.links is None else own.links}
    return borrowed == own.model_copy(update=alike)


def find_loan(others: Sequence[Resolved], packages: Packages, package_id: str) -> Loan | None:
    """Looks for the very same source, first in the plans for the same operating system."""
    target = packages.target
    identity = _identity(packages.nodes[package_id])
    for lender in sorted(others, key=lambda other: other.packages.target.is_mac != target.is_mac):
        for other_id in lender.backends:
            if _identity(lender.packages.nodes[other_id]) == identity:
                return Loan(lender, other_id, target, packages.builds[package_id])
    return None


def _identity(node: Node) -> tuple[str, str]:
    artifact = node.artifact
    return node.name, artifact.path if isinstance(artifact, LocalDirectory) else artifact.sha256
