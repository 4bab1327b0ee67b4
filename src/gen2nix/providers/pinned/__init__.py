"""The pinned provider turns needs into sets of conda-forge layers, which nix/lib builds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from gen2nix import data
from gen2nix.fetch.store import Store
from gen2nix.model.artifacts import File
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import (
    Compilers,
    Cuda,
    CudaComponent,
    Glibc,
    Input,
    Library,
    LibraryPackage,
    Program,
    ProgramPackage,
    Solved,
    SystemDependency,
    SystemPackage,
)
from gen2nix.model.packages import Target
from gen2nix.model.pins import Layer, Pins, name_in, split_file_name
from gen2nix.model.text import numbers
from gen2nix.providers.pinned import archive, layers
from gen2nix.providers.pinned.channel import Channel, Solver
from gen2nix.providers.pinned.pinning import Pinner, Upgrade, base_request, moves
from gen2nix.tools import nix


class Pinned:
    def __init__(
        self,
        target: Target,
        store: Store,
        earlier: Pins | None,
        lock_tool: Callable[[str], File],
        upgrade: Sequence[str] | None = None,
    ) -> None:
        known = data.system().pythons
        if target.series not in known:
            raise Gen2nixError(
                f"the pinned system has Python {known[0]} to {known[-1]}, not {target.series}. "
                "Change the `python` setting or .python-version."
            )
        self._target, self._store, self._pins, self._lock_tool = target, store, earlier, lock_tool
        self._upgrade, self._first = None if upgrade is None else Upgrade(upgrade), earlier
        self._channel = Channel(is_cached=upgrade is None)  # It holds the index once that is read.
        self._undated: dict[str, Pins | None] = {}  # Each source's day came after these pins.

    def _follow_days(self, needs: Sequence[SystemDependency]) -> None:
        """Takes the pins back if older versions were tried for a source, and did not help it."""
        dated = {need.package for need in needs if need.exclude_newer}
        for id in [it for it in self._undated if it not in dated][::-1]:
            self._pins = self._undated.pop(id)
        self._undated |= dict.fromkeys(sorted(dated - self._undated.keys()), self._pins)

    def prepare(self) -> None:
        """Pins and fetches what every plan starts from, unless that must wait for the needs."""
        target, earlier = self._target, self._pins
        if target.platform != nix.HOST_PLATFORM or self._upgrade or not self._store.may_fetch:
            return
        glibc = _glibc(target, ())  # Few wheels need a newer one than their tags say.
        if earlier and "base" in earlier.sets:
            is_same = earlier.sets["base"].request == base_request(target, glibc)
            if not is_same or all(archive.seed_path(it).exists() for it in earlier.seeds.values()):
                return
        pins = self._start(glibc).finish(fetch=True)
        self._pins = earlier or pins

    def _start(self, glibc: str) -> Pinner:
        sets = data.system().conda
        pinner = Pinner(
            self._store,
            self._target,
            glibc,
            self._pins,
            self._lock_tool,
            self._upgrade,
            self._channel,
        )
        pinner.pin_python()
        shell = partial(
            layers.programs, name="shell", required=sets.shell, optional=sets.shell_optional
        )
        pinner.pin("shell", sets.shell, shell)
        return pinner

    def offer(self, needs: Sequence[SystemDependency]) -> Solved:
        self._follow_days(needs)
        glibc, system = _glibc(self._target, needs), data.system()
        pinner = self._start(glibc)
        runtime = pinner.pins.layers["python"]
        on_base = [
            f"python {runtime.version}{'t' * self._target.is_free_threaded}",
            f"glibc {glibc}",
        ]
        _pin_libraries(pinner, needs, on_base)
        runtime = pinner.pins.layers["python"]

        if release := next((need.name for need in needs if isinstance(need, Cuda)), None):
            versions = {it.name: it.version for it in needs if isinstance(it, CudaComponent)}
            wanted = sorted(f"{name} {version}" for name, version in versions.items())
            request = [*on_base, f"cuda {release}", *wanted]
            pinner.pin("cuda", request, lambda it: layers.toolkit(it, release, versions, runtime))
        gcc = data.cuda().releases.get(pinner.pins.cuda or "", system.gcc)
        compilers = partial(layers.compilers, newest=gcc, runtime=runtime)
        pinner.pin("compilers", [*on_base, f"gcc {gcc}"], compilers)
        _pin_programs(pinner, needs)

        idle = [] if any(isinstance(it, Compilers) for it in needs) else ["compilers"]
        is_here = self._target.platform == nix.HOST_PLATFORM
        self._pins = pins = pinner.finish(fetch=is_here, idle=idle)
        return replace(
            offer_of_pins(pins, needs, self._target.platform),
            postponed=pinner.postponed,
            moves=moves(self._first, pins) if self._upgrade and self._first else (),
        )


def _pin_libraries(
    pinner: Pinner, needs: Sequence[SystemDependency], on_base: Sequence[str]
) -> None:
    runtime, specs, inputs = pinner.pins.layers["python"], set[str](), dict[str, set[str]]()
    for need in needs:
        if need.system_package and isinstance(need, Input):
            inputs.setdefault(need.package, set()).update(
                [need.system_package.conda, *need.system_package.conda_with]
            )
        elif (
            need.system_package
            and not isinstance(need, Program)
            and need.name not in runtime.offers
        ):
            specs.add(need.system_package.conda)
            specs.update(
                need.system_package.runs_with
                if isinstance(need.system_package, LibraryPackage)
                else ()
            )
    # A second copy of a package would add all its libraries to the closure again.
    programs = {
        it.name: it.system_package for it in needs if type(it) is Program and it.when == "run"
    }
    shared = [
        it for _, it in sorted(programs.items()) if it and {it.conda, *it.conda_with} <= specs
    ]
    by_source = {id: sorted(inputs[id]) for id in sorted(inputs)}
    request = [*sorted(specs), *(f"programs of {it.key}" for it in shared)]
    request += [f"to build {id}: {' '.join(listed)}" for id, listed in by_source.items()]
    dated = (it for it in needs if isinstance(it, Input) and it.exclude_newer)
    latest_first = sorted(dated, key=lambda it: it.exclude_newer, reverse=True)
    days = {it.system_package.conda: it.exclude_newer for it in latest_first if it.system_package}
    request += [f"{spec} as of {day}" for spec, day in sorted(days.items())]

    def solve(solver: Solver) -> layers.Solution:
        earlier = pinner.preferred("libraries")
        found = layers.libraries(solver, sorted(specs), by_source, runtime, earlier, days)
        return replace(found, providers=shared if "libraries" in found.layers else ())

    if request:
        pinner.pin("libraries", [*on_base, *request], solve)


def _pin_programs(pinner: Pinner, needs: Sequence[SystemDependency]) -> None:
    programs, pins = [it for it in needs if isinstance(it, Program)], pinner.pins
    shared = pins.layers["libraries"].programs if "libraries" in pins.layers else {}
    # A build must not depend on the libraries' layer, which any new library changes.
    rows = {
        it.name: it.system_package for it in programs if it.when == "build" or it.name not in shared
    }
    for key, row in ((key, row) for key, row in sorted(rows.items()) if row):
        name = f"program-{key}"
        request = [f"glibc {pinner.solver.glibc}", row.conda, *row.conda_with]
        oldest = max((it.oldest for it in programs if it.name == key), key=numbers)
        if isinstance(row, ProgramPackage) and row.is_compiler:
            gcc = pins.layers["compilers"]
            solve = partial(layers.compiler, provider=row, compilers=gcc)
            pinner.pin(name, [*request, f"gcc {gcc.version}"], solve)
        else:
            is_too_old = numbers(pinner.earlier_version(name)) < numbers(oldest)
            day = min(
                (it.exclude_newer for it in programs if it.name == key and it.exclude_newer),
                default="",
            )
            need = next(it for it in programs if it.name == key)
            if need.version:  # What the source asks for outranks the versions of its day.
                day = ""
            kept = _of_that_version(pinner, need)
            solve = partial(layers.program, provider=row, oldest=oldest, day=day, kept=kept)
            pinner.pin(name, request + [f"as of {day}"] * bool(day), solve, anew=is_too_old)


def _of_that_version(pinner: Pinner, need: Program) -> list[str]:
    """Returns the files that were pinned for any version, if they are of the one now asked for."""
    usual = "program-" + need.name.removesuffix(f"-{need.version}")
    wanted = numbers(need.version)
    is_new = not pinner.earlier_version(f"program-{need.name}")
    if wanted and is_new and numbers(pinner.earlier_version(usual))[: len(wanted)] == wanted:
        return pinner.preferred(usual)
    return []


def _glibc(target: Target, needs: Sequence[SystemDependency]) -> str:
    """Returns the system's oldest glibc that the wheels' tags and their files' symbols accept."""
    known = data.system().glibcs
    wanted = {"the `glibc` setting": target.glibc}
    wanted |= {need.evidence: need.name for need in needs if isinstance(need, Glibc)}
    who = max(wanted, key=lambda name: numbers(wanted[name]))
    fit = next((glibc for glibc in known if numbers(glibc) >= numbers(wanted[who])), None)
    if fit is None:
        raise Gen2nixError(
            f"{who} needs glibc {wanted[who]}, and the pinned system has {known[-1]} at most. "
            'Set system = "nixpkgs", or a lower `glibc`.'
        )
    return fit


def offer_of_pins(pins: Pins, needs: Sequence[SystemDependency], platform: str) -> Solved:
    parts = {name: it for name, it in pins.layers.items() if it.kind == "component"}
    release = next((need.name for need in needs if isinstance(need, Cuda)), None)
    solved = Solved(
        places=_places(pins, needs),
        inputs=_inputs(pins, needs),
        programs=_programs(pins, needs),
        cuda=pins.cuda,
        versions={name: layer.version or "" for name, layer in parts.items()},
        component_sonames={name: frozenset(layer.offers) for name, layer in parts.items()},
        pins=pins,
        warnings=list(_warnings(pins, release, platform)),
    )
    unmet = (it for it in needs if it.system_package and not solved.meets(it))
    return replace(solved, absences={it.name: _absence(pins, it) for it in unmet})


def _holds(layer: Layer, provider: SystemPackage | None) -> bool:
    packages = {split_file_name(file)[0] for file in layer.files}
    return provider is not None and name_in(provider.conda) in packages


def _lacking(layer: Layer | None, need: SystemDependency) -> list[str]:
    """Returns those packages of a library and of its headers that a source's layer lacks."""
    packages = {split_file_name(file)[0] for file in layer.files} if layer else set()
    specs = (
        [need.system_package.conda, *need.system_package.conda_with] if need.system_package else []
    )
    return [spec for spec in specs if name_in(spec) not in packages]


def _inputs(pins: Pins, needs: Sequence[SystemDependency]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for need in (it for it in needs if isinstance(it, Input)):
        layer = pins.layers.get(f"development-{need.package}")
        if layer and not _lacking(layer, need):
            found.setdefault(need.package, set()).add(need.name)
    return found


def _programs(pins: Pins, needs: Sequence[SystemDependency]) -> dict[str, str]:
    found = {}
    for key in (it.name for it in needs if isinstance(it, Program)):
        for name in ("libraries", f"program-{key}"):
            if name in pins.layers and key in pins.layers[name].programs:
                found[key] = name
    return found


def _places(pins: Pins, needs: Sequence[SystemDependency]) -> dict[str, str]:
    """Finds a library's layer by its file name, and any other need's by its package."""
    places: dict[str, str] = {}
    others = [it for it in needs if not isinstance(it, Library | Input | Program)]
    for name in filter(pins.layers.__contains__, ("python", "libraries", *pins.layers)):
        layer = pins.layers[name]
        held = (
            it.name
            for it in others
            if name in ("python", "libraries") and _holds(layer, it.system_package)
        )
        places = dict.fromkeys((*layer.offers, *held), name) | places
    return places


def _absence(pins: Pins, need: SystemDependency) -> str:
    """Says why the package that should supply a need does not."""
    spec = need.system_package.conda if need.system_package else need.name
    if isinstance(need, Program):
        if f"program-{need.name}" in pins.layers:
            return f"conda-forge's {spec} has no program"
        return f"conda-forge has no {spec}{' ' * bool(need.oldest)}{need.oldest} for the platform"
    if isinstance(need, Input):
        spec = _lacking(pins.layers.get(f"development-{need.package}"), need)[0]
        return f"conda-forge has no {spec} that fits the platform and the other pins"
    for kind in filter(pins.layers.__contains__, ("python", "libraries")):
        for name, version, _ in map(split_file_name, pins.layers[kind].files):
            if name == name_in(spec):
                return f"the pinned {name} {version} lacks it"
    return f"conda-forge has no {spec} that fits the platform and the other pins"


def _warnings(pins: Pins, wanted: str | None, platform: str) -> Iterator[str]:
    cuda = pins.cuda
    if cuda and cuda != wanted:
        yield f"CUDA_HOME is {cuda}, the nearest to {wanted} that the system has"
    if wanted and not cuda:
        yield f"no CUDA_HOME: the channel has no toolkit for CUDA {wanted} on {platform}"
    if "shell" not in pins.layers:
        yield f"the channel has no bash for {platform}, so no dev shell and no source builds there"
