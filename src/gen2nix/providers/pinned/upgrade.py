"""`update --upgrade-system` solves sets of layers again, and holds what was not named."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from gen2nix.model.conda import exactly, split_file_name
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import Pins
from gen2nix.model.text import some, suggestion
from gen2nix.providers.pinned.solver import Solver
from gen2nix.tools import console


@dataclass
class Upgrade:
    globs: Sequence[str]  # Without any, all packages may move.
    solved: set[str] = field(default_factory=set)  # One run solves each set again only once.

    def frees(self, file: str) -> bool:
        name = split_file_name(file)[0]
        return not self.globs or any(fnmatchcase(name, glob) for glob in self.globs)

    def tell_held_back(
        self, solver: Solver, before: Collection[str], after: Collection[str]
    ) -> None:
        """Names the pins that keep a named package from its newest version."""
        held = exactly(it for it in before if not self.frees(it))
        # No upgrade takes Python to another series.
        pythons = (version for name, version, _ in map(split_file_name, after) if name == "python")
        series = [f"python={it.rpartition('.')[0]}.*" for it in pythons]
        for name, version, _ in map(split_file_name, filter(self.frees, after) if held else ()):
            newer = f"{name}>{version}"
            if found := solver.best([newer, *series], [[it] for it in held]):
                granted = exactly(package.fn for package in found)
                if moved := [it.partition("=")[0] for it in held if it not in granted]:
                    console.say(
                        f"note: {newer} would move {some(moved, 8)} too. Name those as well."
                    )


def check_names(globs: Sequence[str], pinned: Iterable[Pins]) -> None:
    names = sorted({split_file_name(it)[0] for pins in pinned for it in _conda_files(pins)})
    if not names:
        raise Gen2nixError(
            "there is no pinned system to upgrade. Run `gen2nix update` first; on the nixpkgs "
            "system, run `nix flake update`."
        )
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in names):
            hint = suggestion(glob, names) or " pins.json lists its packages."
            raise Gen2nixError(f"the pinned system has no {glob!r}.{hint}")


def moves(before: Pins, after: Pins) -> list[tuple[str, str | None, str | None]]:
    """Returns each package that differs in a layer, with its old and its new version."""
    found = set()
    for layer in before.layers.keys() | after.layers.keys():
        old, new = (_builds(pins, layer) for pins in (before, after))
        for name in (it for it in old.keys() | new.keys() if old.get(it) != new.get(it)):
            was, now = old.get(name, ()), new.get(name, ())
            shown = 2 if was[:1] == now[:1] else 1  # The build is shown where it alone differs.
            found.add((name, " ".join(was[:shown]), " ".join(now[:shown])))
    return [(name, was or None, now or None) for name, was, now in sorted(found)]


def _conda_files(pins: Pins) -> Iterator[str]:
    return (file for file, pin in pins.files.items() if pin.subdir)


def _builds(pins: Pins, layer: str) -> dict[str, tuple[str, ...]]:
    files = pins.layers[layer].files if layer in pins.layers else ()
    parts = (split_file_name(file) for file in files if pins.files[file].subdir)
    return {name: (version, build) for name, version, build in parts}
