"""Solves the sets of layers whose request changed, and keeps the rest as they are."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial

from gen2nix import console, knowledge
from gen2nix.constants import FORMAT
from gen2nix.model.artifacts import File
from gen2nix.model.conda import SUBDIRS, split_file_name
from gen2nix.model.pins import Layer, LayerSet, Pin, Pins
from gen2nix.model.target import Target
from gen2nix.programs import nix
from gen2nix.store.store import Store, store_path
from gen2nix.systems.pinned import archive, layers
from gen2nix.systems.pinned.channel import Channel
from gen2nix.systems.pinned.layers import Solution
from gen2nix.systems.pinned.solver import Solver

_OFFERING = ("python", "libraries", "component")


class Pinner:
    def __init__(
        self,
        store: Store,
        target: Target,
        glibc: str,
        earlier: Pins | None,
        lock_tool: Callable[[str], File],
    ) -> None:
        self._store, self._target = store, target
        self._earlier = earlier or Pins(format=FORMAT)
        self._patchelf_wheel = partial(lock_tool, knowledge.system().patchelf_wheel)
        self.solver = Solver(Channel(), target.platform, glibc)
        self.pins = Pins(format=FORMAT)

    def pin_python(self) -> Layer:
        sets, solver, pins = knowledge.system().conda, self.solver, self.pins
        request = [f"python {self._target.python}", f"glibc {solver.glibc}"]
        self.pin("base", request, partial(layers.base, solver, self._target))

        def patchelf() -> Solution:
            solution = layers.programs(solver, "patchelf", [sets.patchelf], [])
            if not solution.layers:
                wheel = self._patchelf_wheel()
                pins.files[wheel.file] = Pin(sha256=wheel.sha256)
                solution.layers["patchelf"] = Layer(kind="programs", files=(wheel.file,))
            return solution

        self.pin("patchelf", [sets.patchelf], patchelf)
        suffix = f"_{SUBDIRS[solver.platform]}"
        for file in (*pins.layers["libc"].files, *pins.layers["python"].files):
            name = split_file_name(file)[0].removesuffix(suffix)
            if name in (*sets.seeds, "sysroot"):
                earlier, sha256 = self._earlier.seeds.get(name), pins.files[file].sha256
                kept = earlier if earlier and earlier.sha256 == sha256 else None
                pins.seeds[name] = kept or archive.unpack_seed(file, sha256)
        return pins.layers["python"]

    def pin(self, name: str, request: Sequence[str], solve: Callable[[], Solution]) -> None:
        earlier, pins = self._earlier, self.pins
        if name in earlier.sets and earlier.sets[name].request == tuple(request):
            pins.sets[name] = earlier.sets[name]
            for kept in earlier.sets[name].layers:
                pins.layers[kept] = earlier.layers[kept]
                pins.files.update({file: earlier.files[file] for file in pins.layers[kept].files})
            return
        self._store.require_fetching(f"the system's {name} changed")
        console.say(f"Solving the system's {name} for {self._target.platform}")
        solution = solve()
        used = {file for layer in solution.layers.values() for file in layer.files}
        for package in solution.packages:
            if package.fn in used:
                pins.files[package.fn] = Pin(sha256=package.sha256, subdir=package.subdir)
                self.solver.channel.note(self._store, pins, package.fn)
        self._fetch(used)
        for layer_name, layer in solution.layers.items():
            pins.layers[layer_name] = layer.model_copy(update={"offers": self._offers(layer)})
        pins.sets[name] = LayerSet(request=tuple(request), layers=tuple(solution.layers))

    def finish(self, *, fetch: bool) -> Pins:
        """Finds the addresses of pins that came without sources.json, and may fill the store."""
        store, pins = self._store, self.pins
        for name, pin in pins.files.items():
            # Earlier versions wrote a mirror's token down as micromamba masks it.
            if store.may_fetch and "/t/***" in store.addresses.get(pin.sha256, "/t/***"):
                if pin.subdir is None:
                    self._patchelf_wheel()
                else:
                    self.solver.channel.note(store, pins, name)
        if store.may_fetch and fetch:
            self._fetch(pins.files)
            seeds = {path: it for it in pins.seeds.values() for path in archive.seed_paths(it)}
            for seed in {seeds[path] for path in nix.missing(seeds)}:
                archive.unpack_seed(f"{seed.name}.conda", seed.sha256)
        if "libraries" in pins.layers:
            pins.layers["libraries"] = layers.with_expectations(pins.layers["libraries"])
        return pins.model_copy(update={"files": dict(sorted(pins.files.items()))})

    def _fetch(self, files: Collection[str]) -> None:
        store, pins = self._store, self.pins
        if wheels := [file for file in files if pins.files[file].subdir is None]:
            store.ensure(map(pins.download, wheels))
        self.solver.channel.fetch(store, pins, [file for file in files if file not in wheels])

    def _offers(self, layer: Layer) -> tuple[str, ...]:
        if layer.kind not in _OFFERING:
            return ()
        paths = (store_path(self.pins.download(file)) for file in layer.files)
        names = {name for path in paths for name in archive.libraries(path)}
        # Nothing links libfoo.so.1.2.345 by that name.
        return tuple(sorted(n for n in names if not re.search(r"\.so\.\d+\.\d+\.[1-9]", n)))
