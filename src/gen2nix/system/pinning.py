"""Solves the sets of the pinned system whose demands changed, and keeps the rest as they are."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gen2nix import console, knowledge
from gen2nix.decide import components
from gen2nix.decide.decision import Decision
from gen2nix.decide.inputs import Node
from gen2nix.errors import Gen2nixError
from gen2nix.fetch.files import Files, store_path
from gen2nix.generated import FORMAT
from gen2nix.lock.select import Package
from gen2nix.lock.target import Target
from gen2nix.programs import micromamba, nix
from gen2nix.programs.process import numbers
from gen2nix.settings import Environment
from gen2nix.system import archive, layers
from gen2nix.system.layers import Solution
from gen2nix.system.pins import File, Layer, Pins, Solved, as_download
from gen2nix.system.solver import Solver

_OFFERING = ("python", "libraries", "component")


def glibc_for(target: Target, nodes: Sequence[Node]) -> str:
    """The system's oldest that the wheels' tags and their files' symbols accept."""
    known = knowledge.system().glibcs
    needs = {"the `glibc` setting": target.glibc}
    needs |= {node.facts.file: node.facts.glibc for node in nodes if node.facts.glibc}
    who = max(needs, key=lambda name: numbers(needs[name]))
    fit = next((glibc for glibc in known if numbers(glibc) >= numbers(needs[who])), None)
    if fit is None:
        raise Gen2nixError(
            f"{who} needs glibc {needs[who]}, and the pinned system has {known[-1]} at most. "
            'Set system = "nixpkgs", or a lower `glibc`.'
        )
    return fit


class Pinner:
    def __init__(self, files: Files, target: Target, glibc: str, earlier: Pins | None) -> None:
        self._files = files
        self._target = target
        self._solver = Solver(target.platform, glibc)
        self._earlier = earlier or Pins(format=FORMAT)
        self._pins = Pins(format=FORMAT)

    def pin_python(self, patchelf_wheel: Callable[[], Package]) -> Pins:
        """Enough to run Python."""
        sets, solver = knowledge.system().conda, self._solver
        asked = [f"python {self._target.python}", f"glibc {solver.glibc}"]
        self._set("base", asked, partial(layers.base, solver, self._target))

        def patchelf() -> Solution:
            solution = layers.programs(solver, "patchelf", [sets.patchelf], [])
            if not solution.layers:
                wheel = patchelf_wheel()
                self._pins.files[wheel.file or ""] = File(sha256=wheel.sha256 or "")
                solution.layers["patchelf"] = Layer(kind="programs", files=(wheel.file or "",))
            return solution

        self._set("patchelf", [sets.patchelf], patchelf)
        for file in (*self._pins.layers["libc"].files, *self._pins.layers["python"].files):
            name = layers.split_file_name(file)[0].removesuffix(
                f"_{micromamba.SUBDIRS[solver.platform]}"
            )
            if name in (*sets.seeds, "sysroot"):
                earlier, sha256 = self._earlier.seeds.get(name), self._pins.files[file].sha256
                kept = earlier if earlier and earlier.sha256 == sha256 else None
                self._pins.seeds[name] = kept or archive.plant(file, sha256)
        return self._pins

    def pin_rest(self, decision: Decision, nodes: dict[str, Node], settings: Environment) -> Pins:
        system, cuda, solver = knowledge.system(), knowledge.cuda(), self._solver
        runtime = self._pins.layers["python"]
        on_base = [f"python {runtime.version}", f"glibc {solver.glibc}"]
        sets = system.conda
        shell = partial(layers.programs, solver, "shell", sets.shell, sets.shell_optional)
        self._set("shell", sets.shell, shell)

        table = knowledge.libraries(settings)
        lacking = (decision.system_libraries() & table.keys()) - set(runtime.offers)
        if specs := sorted({table[soname].conda for soname in lacking}):
            earlier = self._earlier.layers.get("libraries")
            solve = partial(layers.libraries, solver, specs, runtime, earlier)
            self._set("libraries", [*on_base, *specs], solve)

        if release := decision.cuda:
            versions = {
                node.component or "": node.package.version or ""
                for node in nodes.values()
                if node.id in decision.components
                and _may_come_from_system(node, decision, settings)
            }
            asked = [*on_base, f"cuda {release}", *sorted(f"{n} {v}" for n, v in versions.items())]
            self._set("cuda", asked, partial(layers.cuda, solver, release, versions, runtime))
        gcc = cuda.releases.get(self._pins.offer().cuda or "", system.gcc)
        self._set(
            "compilers", [*on_base, f"gcc {gcc}"], partial(layers.compilers, solver, gcc, runtime)
        )
        return self._pins.model_copy(update={"files": dict(sorted(self._pins.files.items()))})

    def _set(self, name: str, asked: Sequence[str], solve: Callable[[], Solution]) -> None:
        earlier, pins = self._earlier, self._pins
        if name in earlier.sets and earlier.sets[name].asked == tuple(asked):
            pins.sets[name] = earlier.sets[name]
            for kept in earlier.sets[name].layers:
                pins.layers[kept] = earlier.layers[kept]
                pins.files.update({file: earlier.files[file] for file in pins.layers[kept].files})
            return
        self._files.require_network(f"the system's {name} changed")
        console.say(f"Solving the system's {name} for {self._target.platform}")
        solution = solve()
        used = {file for layer in solution.layers.values() for file in layer.files}
        for package in solution.packages:
            if package.fn in used:
                pins.files[package.fn] = File(sha256=package.sha256, subdir=package.subdir)
                self._files.note_address(package.sha256, package.url)
        self._files.ensure([as_download(file, pins.files[file].sha256) for file in sorted(used)])
        for layer_name, layer in solution.layers.items():
            pins.layers[layer_name] = layer.model_copy(update={"offers": self._offers(layer)})
        pins.sets[name] = Solved(asked=tuple(asked), layers=tuple(solution.layers))

    def _offers(self, layer: Layer) -> tuple[str, ...]:
        if layer.kind not in _OFFERING:
            return ()
        paths = (store_path(as_download(f, self._pins.files[f].sha256)) for f in layer.files)
        names = {name for path in paths for name in archive.libraries(path)}
        # Nothing links libfoo.so.1.2.345 by that name.
        return tuple(sorted(n for n in names if not re.search(r"\.so\.\d+\.\d+\.[1-9]", n)))


def _may_come_from_system(node: Node, decision: Decision, settings: Environment) -> bool:
    """A component set to "wheel" counts too: CUDA_HOME has it, and must not change."""
    if decision.components[node.id].rule:
        return True
    kind = knowledge.cuda().components[node.component or ""].kind
    return kind == "toolkit" and components.setting_for(node, settings)[1] == "wheel"


def find_addresses(pins: Pins, files: Files, patchelf_wheel: Callable[[], Package]) -> None:
    """For pins that came without their sources.json."""
    for name, file in pins.files.items():
        if file.sha256 in files.addresses:
            continue
        if file.subdir is None:
            patchelf_wheel()
        else:
            files.note_address(file.sha256, f"{micromamba.channel_address()}/{file.subdir}/{name}")


def bring_into_store(pins: Pins, files: Files) -> list[Path]:
    """Returns every store path that a build of these pins starts from."""
    files.ensure(pins.downloads())
    seeds = {path: seed for seed in pins.seeds.values() for path in archive.seed_paths(seed)}
    for seed in {seeds[path] for path in nix.missing(seeds)}:
        archive.plant(f"{seed.name}.conda", seed.sha256)
    return [*map(store_path, pins.downloads()), *seeds]
