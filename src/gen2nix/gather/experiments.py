"""Finds out which files a wheel depends on, by building it without them."""

from collections.abc import Sequence

from gen2nix.gather.trial import Run, Trial

_MOST_RUNS = 12


class Experiments:
    def __init__(self, trial: Trial, run: Run) -> None:
        self._trial = trial
        self._wheel = run.wheel
        self._unstable: set[str] | None = None
        self._runs = 0

    def changed_without(self, paths: Sequence[str]) -> set[str]:
        """Returns the files of the wheel that come, go or differ without the paths."""
        changed = self._difference(paths)
        if changed and self._unstable is None:  # A date or a path in a file differs in every build.
            self._unstable = self._difference([])
        return changed - (self._unstable or set())

    def essential(self, paths: Sequence[str]) -> list[str]:
        """Halves the list to find the few paths that matter. Any left untested count too."""
        if self._runs >= _MOST_RUNS:
            return list(paths)
        if not paths or not self.changed_without(paths):
            return []
        if len(paths) == 1:
            return list(paths)
        middle = len(paths) // 2
        return [*self.essential(paths[:middle]), *self.essential(paths[middle:])]

    def _difference(self, without: Sequence[str]) -> set[str]:
        self._runs += 1
        other = self._trial.run_without(without).wheel
        names = {name for name, _ in other.items() ^ self._wheel.items()}
        return {name for name in names if not name.endswith(".dist-info/RECORD")}
