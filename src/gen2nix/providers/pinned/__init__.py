"""The pinned provider turns needs into sets of conda-forge layers, which nix/lib builds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from gen2nix import data
from gen2nix.fetch.store import Store
from gen2nix.model.artifacts import File
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import (
    Compilers,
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
    needed_cuda,
)
from gen2nix.model.packages import Target
from gen2nix.model.pins import Layer, Pins, name_in, split_file_name
from gen2nix.model.text import numbers
from gen2nix.providers.pinned import archive, layers
from gen2nix.providers.pinned.channel import Channel, Solver
from gen2nix.providers.pinned.pinning import Pinner, Upgrade, base_request, moves
from gen2nix.tools import nix

# An environment loads its libraries from these layers, and the first that has one counts.
_RUN_TIME_LAYERS = ("python", "libraries")


@cache
def newest_python(platform: str) -> str:
    """Returns the channel's newest release. A solver takes no preview unless it is named."""
    packages = Solver(Channel(), platform, data.system().glibcs[0]).solve(["python"]) or []
    versions = {package.name: package.version for package in packages}
    return versions.get("python", "")


class Pinned:
    def __init__(
        self,
        target: Target,
        store: Store,
        earlier: Pins | None,
        lock_tool: Callable[[str], File],
        upgrade: Sequence[str] | None = None,
    ) -> None:
        self._target = target
        self._store = store
        self._lock_tool = lock_tool
        self._stored_pins = earlier
        self._pins = earlier
        self._upgrade = None if upgrade is None else Upgrade(upgrade)
        # All offers share one channel, since that holds the index in memory.
        self._channel = Channel(is_cached=upgrade is None)
        # Each source that takes older versions has the pins from before it did.
        self._pins_before_dating: dict[str, Pins | None] = {}

    def prepare(self) -> None:
        """Pins and fetches what every plan starts from, unless that must wait for the needs."""
        if self._target.platform != nix.HOST_PLATFORM or self._upgrade or not self._store.may_fetch:
            return
        glibc = _choose_glibc(self._target, ())  # Few wheels need a newer one than their tags say.
        earlier = self._pins
        if earlier and "base" in earlier.sets:
            if earlier.sets["base"].request != base_request(self._target, glibc):
                return
            if all(archive.seed_path(seed).exists() for seed in earlier.seeds.values()):
                return
        pins = self._pin_python_and_shell(glibc).finish(fetch=True)
        self._pins = earlier or pins

    def offer(self, needs: Sequence[SystemDependency]) -> Solved:
        self._undo_abandoned_dates(needs)
        glibc = _choose_glibc(self._target, needs)
        pinner = self._pin_python_and_shell(glibc)
        python = f"python {pinner.pins.layers['python'].version}"
        if self._target.is_free_threaded:
            python += "t"
        base = [python, f"glibc {glibc}"]
        _pin_libraries(pinner, needs, base)
        _pin_cuda(pinner, needs, base)
        _pin_compilers(pinner, base)
        _pin_programs(pinner, needs)

        compiles = any(isinstance(need, Compilers) for need in needs)
        is_built_here = self._store.builds_for(self._target.platform)
        pins = pinner.finish(fetch=is_built_here, idle=[] if compiles else ["compilers"])
        self._pins = pins
        offer = _offer_of_pins(pins, needs, self._target.platform)
        if self._upgrade and self._stored_pins:
            offer = replace(offer, moves=moves(self._stored_pins, pins))
        return replace(offer, postponed=pinner.postponed)

    def _undo_abandoned_dates(self, needs: Sequence[SystemDependency]) -> None:
        """Takes the pins back if older versions were tried for a source, and did not help it."""
        dated = {need.package for need in needs if need.exclude_newer}
        for package_id in reversed(list(self._pins_before_dating)):
            if package_id not in dated:
                self._pins = self._pins_before_dating.pop(package_id)
        for package_id in sorted(dated):
            self._pins_before_dating.setdefault(package_id, self._pins)

    def _pin_python_and_shell(self, glibc: str) -> Pinner:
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
        conda = data.system().conda
        solve = partial(
            layers.programs,
            name="shell",
            required=conda.shell,
            optional=conda.shell_optional,
            kept=pinner.preferred("shell"),
        )
        pinner.pin("shell", [*conda.shell, *conda.shell_optional], solve)
        return pinner


def _choose_glibc(target: Target, needs: Sequence[SystemDependency]) -> str:
    """Returns the provider's oldest glibc that the wheels' tags and their files' symbols accept."""
    minimums = {"the `glibc` setting": target.os_version}
    for need in needs:
        if isinstance(need, Glibc):
            minimums[need.evidence] = need.name
    strictest = max(minimums, key=lambda evidence: numbers(minimums[evidence]))
    glibcs = data.system().glibcs
    for glibc in glibcs:
        if numbers(glibc) >= numbers(minimums[strictest]):
            return glibc
    raise Gen2nixError(
        f"{strictest} needs glibc {minimums[strictest]}, and conda-forge has {glibcs[-1]} "
        'at most. Set system = "nixpkgs", or a lower `glibc`.'
    )


def _specs(row: SystemPackage) -> list[str]:
    return [row.conda, *row.conda_with]


def _pin_libraries(pinner: Pinner, needs: Sequence[SystemDependency], base: Sequence[str]) -> None:
    runtime = pinner.pins.layers["python"]
    specs, plugins = _library_specs(needs, runtime)
    shared_programs = _programs_among(specs, needs)
    inputs = _input_specs(needs)
    days = _earliest_days(needs)

    request = [*sorted([*specs, *plugins]), *(f"programs of {row.key}" for row in shared_programs)]
    for package_id, input_specs in inputs.items():
        request.append(f"to build {package_id}: {' '.join(input_specs)}")
    for spec, day in sorted(days.items()):
        request.append(f"{spec} as of {day}")

    def solve(solver: Solver) -> layers.Solution:
        earlier = pinner.preferred("libraries")
        solution = layers.libraries(solver, specs, plugins, inputs, runtime, earlier, days)
        if "libraries" in solution.layers:
            return replace(solution, program_rows=shared_programs)
        return solution

    if request:
        pinner.pin("libraries", [*base, *request], solve)


def _library_specs(
    needs: Sequence[SystemDependency], runtime: Layer
) -> tuple[list[str], list[str]]:
    """Returns the specs of the libraries that Python's own layer lacks, and of their plug-ins."""
    specs = set()
    plugins = set()
    for need in needs:
        row = need.system_package
        if not row or isinstance(need, Input | Program) or need.name in runtime.offers:
            continue
        specs.add(row.conda)
        if isinstance(row, LibraryPackage):
            plugins.update(row.runs_with)
    return sorted(specs), sorted(plugins - specs)


def _programs_among(specs: Sequence[str], needs: Sequence[SystemDependency]) -> list[SystemPackage]:
    """Returns the run-time programs whose packages the specs have already.

    A second copy of such a package would add all its libraries to the closure again.
    """
    rows = {}
    for need in needs:
        if type(need) is Program and need.when == "run":
            rows[need.name] = need.system_package
    shared = []
    for _, row in sorted(rows.items()):
        if row and set(_specs(row)) <= set(specs):
            shared.append(row)
    return shared


def _input_specs(needs: Sequence[SystemDependency]) -> dict[str, list[str]]:
    """Returns the specs of the libraries and headers that each source is built with."""
    inputs: dict[str, set[str]] = {}
    for need in needs:
        if need.system_package and isinstance(need, Input):
            inputs.setdefault(need.package, set()).update(_specs(need.system_package))
    return {package_id: sorted(inputs[package_id]) for package_id in sorted(inputs)}


def _earliest_days(needs: Sequence[SystemDependency]) -> dict[str, str]:
    """Returns the earliest `exclude_newer` that a source has for each spec."""
    days: dict[str, str] = {}
    for need in needs:
        if isinstance(need, Input) and need.exclude_newer and need.system_package:
            spec = need.system_package.conda
            days[spec] = min(need.exclude_newer, days.get(spec, need.exclude_newer))
    return days


def _pin_cuda(pinner: Pinner, needs: Sequence[SystemDependency], base: Sequence[str]) -> None:
    release = needed_cuda(needs)
    if not release:
        return
    versions = {need.name: need.version for need in needs if isinstance(need, CudaComponent)}
    components = sorted(f"{name} {version}" for name, version in versions.items())
    runtime = pinner.pins.layers["python"]
    solve = partial(layers.toolkit, release=release, versions=versions, runtime=runtime)
    pinner.pin("cuda", [*base, f"cuda {release}", *components], solve)
    pinner.read_nvcc()


def _pin_compilers(pinner: Pinner, base: Sequence[str]) -> None:
    gcc = data.system().gcc
    toolkit = pinner.pins.layers.get("cuda-toolkit")
    if toolkit and toolkit.gcc:
        gcc = min(gcc, toolkit.gcc)
    solve = partial(layers.compilers, newest=gcc, runtime=pinner.pins.layers["python"])
    pinner.pin("compilers", [*base, f"gcc {gcc}"], solve)


def _pin_programs(pinner: Pinner, needs: Sequence[SystemDependency]) -> None:
    programs = [need for need in needs if isinstance(need, Program)]
    libraries = pinner.pins.layers.get("libraries")
    in_libraries = libraries.programs if libraries else {}
    rows = {}
    for need in programs:
        # A build must not depend on the libraries' layer, which any new library changes.
        if need.when == "build" or need.name not in in_libraries:
            rows[need.name] = need.system_package
    for key, row in sorted(rows.items()):
        if row:
            _pin_program(pinner, row, [need for need in programs if need.name == key])


def _pin_program(pinner: Pinner, row: SystemPackage, needs: Sequence[Program]) -> None:
    """Pins a layer that meets all the needs for one program."""
    name = f"program-{needs[0].name}"
    request = [f"glibc {pinner.solver.glibc}", *_specs(row)]
    if isinstance(row, ProgramPackage) and row.is_compiler:
        gcc = pinner.pins.layers["compilers"]
        request.append(f"gcc {gcc.version}")
        pinner.pin(name, request, partial(layers.compiler, row=row, compilers=gcc))
        return

    day = ""
    days = [need.exclude_newer for need in needs if need.exclude_newer]
    if days and not needs[0].version:  # What the source asks for outranks the versions of its day.
        day = min(days)
        request.append(f"as of {day}")
    oldest = max((need.oldest for need in needs), key=numbers)
    is_too_old = numbers(pinner.earlier_version(name)) < numbers(oldest)
    kept = _reusable_files(pinner, needs[0])
    solve = partial(layers.program, row=row, oldest=oldest, day=day, kept=kept)
    pinner.pin(name, request, solve, anew=is_too_old)


def _reusable_files(pinner: Pinner, need: Program) -> list[str]:
    """Returns the files that were pinned for any version, if they are of the one now asked for."""
    version = numbers(need.version)
    if not version or pinner.earlier_version(f"program-{need.name}"):
        return []
    unversioned = "program-" + need.name.removesuffix(f"-{need.version}")
    if numbers(pinner.earlier_version(unversioned))[: len(version)] != version:
        return []
    return pinner.preferred(unversioned)


def _offer_of_pins(pins: Pins, needs: Sequence[SystemDependency], platform: str) -> Solved:
    components = {name: layer for name, layer in pins.layers.items() if layer.kind == "component"}
    offer = Solved(
        places=_places(pins, needs),
        inputs=_met_inputs(pins, needs),
        programs=_program_layers(pins, needs),
        cuda=pins.cuda,
        architectures=pins.layers["cuda-toolkit"].architectures if pins.cuda else (),
        versions={name: layer.version or "" for name, layer in components.items()},
        component_sonames={name: frozenset(layer.offers) for name, layer in components.items()},
        pins=pins,
        warnings=list(_warnings(pins, needed_cuda(needs), platform)),
    )
    absences = {}
    for need in needs:
        if need.system_package and not offer.meets(need):
            absences[need.name] = _why_absent(pins, need, need.system_package)
    return replace(offer, absences=absences)


def _places(pins: Pins, needs: Sequence[SystemDependency]) -> dict[str, str]:
    """Finds a library's layer by its file name, and any other need's by its package."""
    by_package = [need for need in needs if not isinstance(need, Library | Input | Program)]
    places: dict[str, str] = {}
    for layer_name in (*_RUN_TIME_LAYERS, *pins.layers):
        layer = pins.layers.get(layer_name)
        if layer is None:
            continue
        names = list(layer.offers)
        if layer_name in _RUN_TIME_LAYERS:
            packages = layers.package_names(layer.files)
            for need in by_package:
                if need.system_package and name_in(need.system_package.conda) in packages:
                    names.append(need.name)
        places = dict.fromkeys(names, layer_name) | places
    return places


def _met_inputs(pins: Pins, needs: Sequence[SystemDependency]) -> dict[str, set[str]]:
    inputs: dict[str, set[str]] = {}
    for need in needs:
        has_layer = f"development-{need.package}" in pins.layers
        if isinstance(need, Input) and has_layer and not _lacking_specs(pins, need):
            inputs.setdefault(need.package, set()).add(need.name)
    return inputs


def _lacking_specs(pins: Pins, need: Input) -> list[str]:
    """Returns those packages of a library and of its headers that the source's layer lacks."""
    if not need.system_package:
        return []
    layer = pins.layers.get(f"development-{need.package}")
    packages = layers.package_names(layer.files if layer else ())
    return [spec for spec in _specs(need.system_package) if name_in(spec) not in packages]


def _program_layers(pins: Pins, needs: Sequence[SystemDependency]) -> dict[str, str]:
    """Returns the layer of each program. A layer of its own wins over that of the libraries."""
    layer_names = {}
    for need in needs:
        if not isinstance(need, Program):
            continue
        for name in ("libraries", f"program-{need.name}"):
            if name in pins.layers and need.name in pins.layers[name].programs:
                layer_names[need.name] = name
    return layer_names


def _why_absent(pins: Pins, need: SystemDependency, row: SystemPackage) -> str:
    """Says why the package that should supply a need does not."""
    spec = row.conda
    if isinstance(need, Program):
        if f"program-{need.name}" in pins.layers:
            return f"conda-forge's {spec} has no program"
        if need.oldest:
            spec += f" {need.oldest}"
        return f"conda-forge has no {spec} for the platform"
    if isinstance(need, Input):
        spec = _lacking_specs(pins, need)[0]
    elif version := _run_time_version(pins, name_in(spec)):
        return f"the pinned {name_in(spec)} {version} lacks it"
    return f"conda-forge has no {spec} that fits the platform and the other pins"


def _run_time_version(pins: Pins, package_name: str) -> str | None:
    for layer_name in _RUN_TIME_LAYERS:
        if layer_name in pins.layers:
            for name, version, _ in map(split_file_name, pins.layers[layer_name].files):
                if name == package_name:
                    return version
    return None


def _warnings(pins: Pins, cuda_release: str | None, platform: str) -> Iterator[str]:
    if pins.cuda and pins.cuda != cuda_release:
        yield f"CUDA_HOME is {pins.cuda}, the nearest to {cuda_release} that the provider has"
    if cuda_release and not pins.cuda:
        yield f"no CUDA_HOME: conda-forge has no toolkit for CUDA {cuda_release} on {platform}"
    if "shell" not in pins.layers:
        yield f"conda-forge has no bash for {platform}, so no dev shell and no source builds there"
