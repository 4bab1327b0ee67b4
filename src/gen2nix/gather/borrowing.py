"""Takes over what a source's builds showed on another platform, where this one cannot be built."""

from collections.abc import Sequence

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
