"""Solves the sets of layers whose request changed, and keeps the rest as they are."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial

from gen2nix import data
from gen2nix.fetch.store import Store
from gen2nix.model.artifacts import File
from gen2nix.model.constants import FORMAT
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Target, matches_any
from gen2nix.model.pins import Layer, LayerSet, Pin, Pins, exactly, name_in, split_file_name
from gen2nix.model.text import some, suggestion
from gen2nix.providers.pinned import archive, layers
from gen2nix.providers.pinned.channel import Channel, Solver
from gen2nix.providers.pinned.layers import Solution
from gen2nix.tools import console


def base_request(target: Target, glibc: str) -> tuple[str, ...]:
    return f"python {target.python}", f"glibc {glibc}"


@dataclass
class Upgrade:
    globs: Sequence[str]  # Without any glob, all packages may move.
    solved: set[str] = field(default_factory=set)  # One run solves each set again only once.

    def frees(self, file: str) -> bool:
        return not self.globs or matches_any(split_file_name(file)[0], self.globs)

    def held_specs(self, files: Iterable[str]) -> list[str]:
        """Returns the specs that keep in place each file that may not move."""
        return exactly(file for file in files if not self.frees(file))

    def report_held_back(self, solver: Solver, held: Sequence[str], files: Collection[str]) -> None:
        """Names the held pins that keep a named package from its newest version."""
        if not held:
            return
        same_series = []  # No upgrade takes Python to another series.
        for name, version, _ in map(split_file_name, files):
            if name == "python":
                same_series.append(f"python={version.rpartition('.')[0]}.*")
        for file in filter(self.frees, files):
            name, version, _ = split_file_name(file)
            newer = f"{name}>{version}"
            packages = solver.best([newer, *same_series], [[spec] for spec in held])
            if not packages:
                continue
            solved = exactly(package.fn for package in packages)
            if moved := [name_in(spec) for spec in held if spec not in solved]:
                console.say(f"note: {newer} would move {some(moved, 8)} too. Name those as well.")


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
        self._store = store
        self._target = target
        self._upgrade = upgrade
        self._earlier = earlier or Pins(format=FORMAT)
        self._lock_patchelf_wheel = partial(lock_tool, data.system().patchelf_wheel)
        self.solver = Solver(channel or Channel(), target.platform, glibc)
        self.pins = Pins(format=FORMAT)
        # `finish` leaves these files for Nix to fetch.
        self.postponed: frozenset[str] = frozenset()

    def pin_python(self) -> None:
        request = base_request(self._target, self.solver.glibc)
        self.pin("base", request, partial(layers.base, target=self._target))
        self.pin("patchelf", [data.system().conda.patchelf], self._solve_patchelf)

    def pin(
        self,
        name: str,
        request: Sequence[str],
        solve: Callable[[Solver], Solution],
        *,
        anew: bool = False,
    ) -> None:
        """Adds a set of layers to the pins, and solves it only if the earlier one will not do."""
        upgrade = self._upgrade_of(name, request)
        earlier_set = self._earlier.sets.get(name)
        if earlier_set and earlier_set.request == tuple(request) and not anew and not upgrade:
            self._keep_earlier(name)
            return
        self._store.require_fetching(f"the provider's {name} changed")
        console.say(f"Solving the provider's {name} for {self._target.platform}")
        solution = self._solve_upgraded(name, solve, upgrade) if upgrade else solve(self.solver)
        self._pin_files(solution)

        layer_names = list(solution.layers)
        if name != "base" and "python" in solution.layers:
            layer_names.remove("python")  # That layer stays in the base set.
            moved = set(solution.layers["python"].files) - set(self.pins.layers["python"].files)
            console.say(f"note: for the {name}, Python's own now has {', '.join(sorted(moved))}")
        for index, (layer_name, layer) in enumerate(solution.layers.items()):
            program_rows = solution.program_rows if index == 0 else ()
            self.pins.layers[layer_name] = archive.with_offers(self.pins, layer, program_rows)
        self.pins.sets[name] = LayerSet(request=tuple(request), layers=tuple(layer_names))

    def read_nvcc(self) -> None:
        """Notes in the toolkit's layer what its nvcc compiles for, and with which GCC."""
        layer = self.pins.layers.get("cuda-toolkit")
        if layer is None or layer.architectures:
            return
        globs = data.cuda().toolkit.nvcc
        files = [file for file in self.pins.files if matches_any(split_file_name(file)[0], globs)]
        if files:
            self._store.require_fetching("the provider's nvcc is yet to be read")
            self._find_missing_urls()
            self._fetch(files)
            self.pins.layers["cuda-toolkit"] = archive.with_nvcc(self.pins, layer, sorted(files))

    def preferred(self, name: str) -> list[str]:
        """Returns the earlier files of a set, but for those that are to be upgraded."""
        files = self._earlier_files(name)
        if self._upgrade is None:
            return files
        return [file for file in files if not self._upgrade.frees(file)]

    def earlier_version(self, layer_name: str) -> str:
        if layer_name not in self._earlier.layers:
            return ""
        return self._earlier.layers[layer_name].version or ""

    def finish(self, *, fetch: bool, idle: Collection[str] = ()) -> Pins:
        """Completes the pins, and with `fetch` fills the store.

        The `idle` layers may never be built, so their files are left to Nix if it can fetch them.
        """
        pins = self.pins
        for file in pins.files.keys() - _files_of(pins.layers.values()):
            del pins.files[file]
        if self._store.may_fetch:
            self._find_missing_urls()
        in_store = self._store.may_fetch and fetch
        if in_store:
            self.postponed = self._postponable_files(idle)
            self._fetch(pins.files.keys() - self.postponed)
        if incomplete := archive.incomplete_seeds(pins, self._earlier):
            self._store.require_fetching("the provider's seeds lack files")
            self._fetch(incomplete)
        seeds = archive.provide_seeds(pins, self.solver.platform, self._earlier, in_store=in_store)
        pins.seeds.update(seeds)
        if self._store.may_fetch:
            self._read_kernels()
        for name, layer in pins.layers.items():
            is_program = name.startswith("program-") and layer.kind == "programs"
            if is_program or layer.kind in ("libraries", "development", "python"):
                pins.layers[name] = layers.with_expectations(layer)
        return pins.model_copy(update={"files": dict(sorted(pins.files.items()))})

    def _solve_patchelf(self, solver: Solver) -> Solution:
        """Takes a static wheel where the channel has no patchelf."""
        solution = layers.programs(solver, "patchelf", [data.system().conda.patchelf], [])
        if not solution.layers:
            wheel = self._lock_patchelf_wheel()
            self.pins.files[wheel.file] = Pin(sha256=wheel.sha256)
            solution.layers["patchelf"] = Layer(kind="programs", files=(wheel.file,))
        return solution

    def _keep_earlier(self, name: str) -> None:
        self.pins.sets[name] = self._earlier.sets[name]
        for layer_name in self._earlier.sets[name].layers:
            layer = self._earlier.layers[layer_name]
            self.pins.layers[layer_name] = layer
            for file in layer.files:
                self.pins.files[file] = self._earlier.files[file]

    def _pin_files(self, solution: Solution) -> None:
        """Pins the solution's files, and fetches them if they must be read for what they offer."""
        files = _files_of(solution.layers.values())
        for package in solution.packages:
            if package.fn in files:
                pin = Pin(sha256=package.sha256, subdir=package.subdir, size=package.size)
                self.pins.files[package.fn] = pin
                self.solver.channel.note_url(self._store, self.pins, package.fn)
        is_linkable = any(
            layer.kind in archive.LINKABLE_KINDS for layer in solution.layers.values()
        )
        if is_linkable or solution.program_rows:
            self._fetch(files)

    def _upgrade_of(self, name: str, request: Sequence[str]) -> Upgrade | None:
        """Returns the upgrade if it reaches a set that would else stay as it is."""
        upgrade = self._upgrade
        if upgrade is None or name in upgrade.solved or name not in self._earlier.sets:
            return None
        # What is solved beside Python must fit its new files, and names its new version first.
        is_beside_python = name != "base" and request[0].startswith("python ")
        start = 1 if is_beside_python else 0
        if self._earlier.sets[name].request[start:] != tuple(request[start:]):
            return None
        if is_beside_python and self._has_python_moved():
            return upgrade
        return upgrade if any(map(upgrade.frees, self._earlier_files(name))) else None

    def _has_python_moved(self) -> bool:
        return self._earlier.layers["python"].files != self.pins.layers["python"].files

    def _solve_upgraded(
        self, name: str, solve: Callable[[Solver], Solution], upgrade: Upgrade
    ) -> Solution:
        conda_files = [
            file for file in self._earlier_files(name) if self._earlier.files[file].subdir
        ]
        held = upgrade.held_specs(conda_files)
        solver = replace(self.solver, held=held)
        are_held_available = not held or solver.solve([])
        solution = solve(solver) if are_held_available else Solution({}, [])
        if set(self._earlier.sets[name].layers) - solution.layers.keys():
            raise Gen2nixError(
                f"conda-forge no longer has builds for the {name} that fit the other pins. "
                "Run `gen2nix update --upgrade-system` with no name."
            )
        upgrade.report_held_back(self.solver, held, _files_of(solution.layers.values()))
        upgrade.solved.add(name)
        return solution

    def _earlier_files(self, name: str) -> list[str]:
        if name not in self._earlier.sets:
            return []
        layer_names = self._earlier.sets[name].layers
        return sorted(_files_of(self._earlier.layers[layer_name] for layer_name in layer_names))

    def _find_missing_urls(self) -> None:
        """Pins come without URLs where git ignores sources.json."""
        for file, pin in self.pins.files.items():
            if pin.sha256 in self._store.urls:
                continue
            if pin.subdir is None:
                self._lock_patchelf_wheel()  # Locking a tool notes its URL.
            else:
                self.solver.channel.note_url(self._store, self.pins, file)

    def _postponable_files(self, idle: Collection[str]) -> frozenset[str]:
        needed = _files_of(layer for name, layer in self.pins.layers.items() if name not in idle)
        files = frozenset(self.pins.files.keys() - needed)
        urls = [self._store.urls[self.pins.files[file].sha256] for file in files]
        if files and self.solver.channel.is_open_to_nix(self._store, urls):
            return files
        return frozenset()

    def _read_kernels(self) -> None:
        unread = {}
        for name, layer in self.pins.layers.items():
            if layer.kind == "component" and layer.kernels is None:
                unread[name] = layer
        self._fetch(_files_of(unread.values()))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            with_kernels = pool.map(partial(archive.with_kernels, self.pins), unread.values())
            self.pins.layers.update(zip(unread, with_kernels, strict=True))

    def _fetch(self, files: Collection[str]) -> None:
        wheels = [file for file in files if self.pins.files[file].subdir is None]
        self._store.ensure(map(self.pins.download, wheels))
        conda_files = [file for file in files if file not in wheels]
        self.solver.channel.fetch(self._store, self.pins, conda_files)


def _files_of(some_layers: Iterable[Layer]) -> set[str]:
    files: set[str] = set()
    for layer in some_layers:
        files.update(layer.files)
    return files


def check_upgrade_names(globs: Sequence[str], all_pins: Iterable[Pins]) -> None:
    conda_files = []
    for pins in all_pins:
        conda_files += [file for file, pin in pins.files.items() if pin.subdir]
    names = sorted(layers.package_names(conda_files))
    if not names:
        raise Gen2nixError(
            "no package of conda-forge is pinned. Run `gen2nix update` first; with nixpkgs, "
            "run `nix flake update`."
        )
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in names):
            hint = suggestion(glob, names) or " pins.json lists its packages."
            raise Gen2nixError(f"no package of conda-forge named {glob!r} is pinned.{hint}")


def moves(before: Pins, after: Pins) -> list[tuple[str, str | None, str | None]]:
    """Returns each package that differs in a layer, with its old and its new version."""
    changes = set()
    for layer_name in before.layers.keys() | after.layers.keys():
        old_packages = _versions_and_builds(before, layer_name)
        new_packages = _versions_and_builds(after, layer_name)
        for name in old_packages.keys() | new_packages.keys():
            old_version, old_build = old_packages.get(name, ("", ""))
            new_version, new_build = new_packages.get(name, ("", ""))
            if old_version != new_version:
                changes.add((name, old_version, new_version))
            elif old_build != new_build:
                changes.add((name, f"{old_version} {old_build}", f"{new_version} {new_build}"))
    return [(name, old or None, new or None) for name, old, new in sorted(changes)]


def _versions_and_builds(pins: Pins, layer_name: str) -> dict[str, tuple[str, str]]:
    if layer_name not in pins.layers:
        return {}
    packages = {}
    for file in pins.layers[layer_name].files:
        if pins.files[file].subdir:
            name, version, build = split_file_name(file)
            packages[name] = (version, build)
    return packages
