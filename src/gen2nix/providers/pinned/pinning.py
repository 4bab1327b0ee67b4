"""Solves the sets of layers whose request changed, and keeps the rest as they are."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import filterfalse

from gen2nix import data
from gen2nix.fetch.store import Store
from gen2nix.model.artifacts import File
from gen2nix.model.constants import FORMAT
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.model.pins import Layer, LayerSet, Pin, Pins, exactly, split_file_name
from gen2nix.model.text import some, suggestion
from gen2nix.providers.pinned import archive, layers
from gen2nix.providers.pinned.channel import Channel, Solver
from gen2nix.providers.pinned.layers import Solution
from gen2nix.tools import console


def base_request(target: Target, glibc: str) -> tuple[str, ...]:
    return f"python {target.python}", f"glibc {glibc}"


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


class Pinner:
    def __init__(
        self,
        store: Store,
        target: Target,
        glibc: str,
        earlier: Pins | None,
        lock_tool: Callable[[str], File],
        upgrade: Upgrade | None = None,
        channel: Channel | None = None,
    ) -> None:
        self._store, self._target, self._upgrade = store, target, upgrade
        self._earlier = earlier or Pins(format=FORMAT)
        self._patchelf_wheel = partial(lock_tool, data.system().patchelf_wheel)
        self.solver = Solver(channel or Channel(), target.platform, glibc)
        self.pins = Pins(format=FORMAT)
        self.postponed: frozenset[str] = frozenset()  # `finish` left these files for Nix to fetch.

    def pin_python(self) -> Layer:
        sets, solver, pins = data.system().conda, self.solver, self.pins
        request = base_request(self._target, solver.glibc)
        self.pin("base", request, partial(layers.base, target=self._target))

        def patchelf(solver: Solver) -> Solution:
            solution = layers.programs(solver, "patchelf", [sets.patchelf], [])
            if not solution.layers:
                wheel = self._patchelf_wheel()
                pins.files[wheel.file] = Pin(sha256=wheel.sha256)
                solution.layers["patchelf"] = Layer(kind="programs", files=(wheel.file,))
            return solution

        self.pin("patchelf", [sets.patchelf], patchelf)
        return pins.layers["python"]

    def pin(
        self,
        name: str,
        request: Sequence[str],
        solve: Callable[[Solver], Solution],
        *,
        anew: bool = False,
    ) -> None:
        earlier, pins, upgrade = self._earlier, self.pins, self._upgrade_of(name, request)
        if (
            not (anew or upgrade)
            and name in earlier.sets
            and earlier.sets[name].request == tuple(request)
        ):
            pins.sets[name] = earlier.sets[name]
            for kept in earlier.sets[name].layers:
                pins.layers[kept] = earlier.layers[kept]
                pins.files.update({file: earlier.files[file] for file in pins.layers[kept].files})
            return
        self._store.require_fetching(f"the system's {name} changed")
        console.say(f"Solving the system's {name} for {self._target.platform}")
        solution = self._renew(name, solve, upgrade) if upgrade else solve(self.solver)
        used = {file for layer in solution.layers.values() for file in layer.files}
        for package in solution.packages:
            if package.fn in used:
                pin = Pin(sha256=package.sha256, subdir=package.subdir, size=package.size)
                pins.files[package.fn] = pin
                self.solver.channel.note(self._store, pins, package.fn)
        if solution.providers or any(
            it.kind in archive.OFFERING for it in solution.layers.values()
        ):
            self._fetch(used)
        if name != "base" and "python" in solution.layers:
            moved = set(solution.layers["python"].files) - set(pins.layers["python"].files)
            console.say(f"note: for the {name}, Python's own now has {', '.join(sorted(moved))}")
        for number, (layer_name, layer) in enumerate(solution.layers.items()):
            wanted = solution.providers if number == 0 else ()
            pins.layers[layer_name] = archive.with_offers(pins, layer, wanted)
        own = [it for it in solution.layers if it != "python" or name == "base"]
        pins.sets[name] = LayerSet(request=tuple(request), layers=tuple(own))

    def _upgrade_of(self, name: str, request: Sequence[str]) -> Upgrade | None:
        """Returns the upgrade if it reaches a set that would else stay as it is."""
        upgrade, earlier = self._upgrade, self._earlier
        if upgrade is None or name in upgrade.solved or name not in earlier.sets:
            return None
        # What is solved beside Python must fit its new files, and names its new version.
        is_beside = name != "base" and request[0].startswith("python ")
        if earlier.sets[name].request[is_beside:] != tuple(request[is_beside:]):
            return None
        follows = is_beside and earlier.layers["python"].files != self.pins.layers["python"].files
        return upgrade if follows or any(map(upgrade.frees, self._files(name))) else None

    def _renew(self, name: str, solve: Callable[[Solver], Solution], upgrade: Upgrade) -> Solution:
        before = [it for it in self._files(name) if self._earlier.files[it].subdir]
        solver = replace(self.solver, held=exactly(filterfalse(upgrade.frees, before)))
        solution = solve(solver) if not solver.held or solver.solve([]) else Solution({}, [])
        if not solution.layers.keys() >= set(self._earlier.sets[name].layers):
            raise Gen2nixError(
                f"the channel no longer has what the system's {name} needs beside its other pins. "
                "Run `gen2nix update --upgrade-system` with no name."
            )
        after = {file for layer in solution.layers.values() for file in layer.files}
        upgrade.tell_held_back(self.solver, before, after)
        upgrade.solved.add(name)
        return solution

    def preferred(self, name: str) -> list[str]:
        """Returns the earlier files of a set, but for those that are to be upgraded."""
        upgrade = self._upgrade
        return [it for it in self._files(name) if not (upgrade and upgrade.frees(it))]

    def _files(self, name: str) -> list[str]:
        layers = self._earlier.sets[name].layers if name in self._earlier.sets else ()
        return sorted({file for it in layers for file in self._earlier.layers[it].files})

    def earlier_version(self, layer: str) -> str:
        return (self._earlier.layers[layer].version or "") if layer in self._earlier.layers else ""

    def finish(self, *, fetch: bool, idle: Collection[str] = ()) -> Pins:
        """Finds the addresses of pins that came without sources.json, and may fill the store.

        The `idle` layers may never be built, so their files are left to Nix if it can fetch them.
        """
        store, pins = self._store, self.pins
        for file in pins.files.keys() - {file for it in pins.layers.values() for file in it.files}:
            del pins.files[file]
        for name, pin in pins.files.items():
            if store.may_fetch and pin.sha256 not in store.urls:
                if pin.subdir is None:
                    self._patchelf_wheel()
                else:
                    self.solver.channel.note(store, pins, name)
        if in_store := store.may_fetch and fetch:
            self.postponed = self._postponable(idle)
            self._fetch(pins.files.keys() - self.postponed)
        found = archive.provide_seeds(pins, self.solver.platform, self._earlier, in_store=in_store)
        pins.seeds.update(found)
        if store.may_fetch:
            self._note_kernels()
        for name, layer in pins.layers.items():
            is_program = name.startswith("program-") and layer.kind == "programs"
            if is_program or layer.kind in ("libraries", "development"):
                pins.layers[name] = layers.with_expectations(layer)
        return pins.model_copy(update={"files": dict(sorted(pins.files.items()))})

    def _postponable(self, idle: Collection[str]) -> frozenset[str]:
        store, pins = self._store, self.pins
        needed = {file for name, it in pins.layers.items() if name not in idle for file in it.files}
        others = frozenset(pins.files.keys() - needed)
        addresses = [store.urls[pins.files[file].sha256] for file in others]
        is_open = others and self.solver.channel.is_open_to_nix(store, addresses)
        return others if is_open else frozenset()

    def _note_kernels(self) -> None:
        pins = self.pins
        new = {
            n: it for n, it in pins.layers.items() if it.kind == "component" and it.kernels is None
        }
        self._fetch([file for layer in new.values() for file in layer.files])
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            read = pool.map(partial(archive.with_kernels, pins), new.values())
            pins.layers.update(zip(new, read, strict=True))

    def _fetch(self, files: Collection[str]) -> None:
        store, pins = self._store, self.pins
        if wheels := [file for file in files if pins.files[file].subdir is None]:
            store.ensure(map(pins.download, wheels))
        self.solver.channel.fetch(store, pins, [file for file in files if file not in wheels])


def check_upgrade_names(globs: Sequence[str], pinned: Iterable[Pins]) -> None:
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
