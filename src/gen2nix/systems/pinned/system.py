"""Turns needs into the sets of layers to pin, and the pins into an offer."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from gen2nix import knowledge
from gen2nix.errors import Gen2nixError
from gen2nix.model.artifacts import File
from gen2nix.model.conda import name_in, split_file_name
from gen2nix.model.needs import Cuda, CudaComponent, Glibc, Library, Need, Solved
from gen2nix.model.pins import Pins
from gen2nix.model.target import Target
from gen2nix.programs import nix
from gen2nix.store.store import Store
from gen2nix.systems.pinned import layers
from gen2nix.systems.pinned.pinning import Pinner
from gen2nix.text import numbers


class Pinned:
    def __init__(
        self, target: Target, store: Store, earlier: Pins | None, lock_tool: Callable[[str], File]
    ) -> None:
        known = knowledge.system().pythons
        if target.series not in known:
            raise Gen2nixError(
                f"the pinned system has Python {known[0]} to {known[-1]}, not {target.series}. "
                "Change the `python` setting or .python-version."
            )
        self._target, self._store, self._pins, self._lock_tool = target, store, earlier, lock_tool

    def offer(self, needs: Sequence[Need]) -> Solved:
        glibc, system = _glibc(self._target, needs), knowledge.system()
        pinner = Pinner(self._store, self._target, glibc, self._pins, self._lock_tool)
        solver, runtime, sets = pinner.solver, pinner.pin_python(), system.conda
        on_base = [f"python {runtime.version}", f"glibc {glibc}"]
        shell = partial(layers.programs, solver, "shell", sets.shell, sets.shell_optional)
        pinner.pin("shell", sets.shell, shell)

        lacking = (need.provider for need in needs if need.name not in runtime.offers)
        if specs := sorted({provider.conda for provider in lacking if provider}):
            earlier = self._pins.layers.get("libraries") if self._pins else None
            solve = partial(layers.libraries, solver, specs, runtime, earlier)
            pinner.pin("libraries", [*on_base, *specs], solve)

        if release := next((need.name for need in needs if isinstance(need, Cuda)), None):
            versions = {it.name: it.version for it in needs if isinstance(it, CudaComponent)}
            wanted = sorted(f"{name} {version}" for name, version in versions.items())
            request = [*on_base, f"cuda {release}", *wanted]
            pinner.pin("cuda", request, partial(layers.cuda, solver, release, versions, runtime))
        toolkit = pinner.pins.layers.get("cuda-toolkit")
        cuda = toolkit.version if toolkit else None
        gcc = knowledge.cuda().releases.get(cuda or "", system.gcc)
        compilers = partial(layers.compilers, solver, gcc, runtime)
        pinner.pin("compilers", [*on_base, f"gcc {gcc}"], compilers)

        self._pins = pins = pinner.finish(fetch=self._target.platform == nix.HOST_PLATFORM)
        parts = {name: it for name, it in pins.layers.items() if it.kind == "component"}
        places = _places(pins, needs)
        unmet = {it.name: it.provider for it in needs if it.provider and it.name not in places}
        return Solved(
            places=places,
            absences={name: _absence(pins, it.conda) for name, it in unmet.items()},
            cuda=cuda,
            versions={name: layer.version or "" for name, layer in parts.items()},
            component_sonames={name: frozenset(layer.offers) for name, layer in parts.items()},
            pins=pins,
            warnings=list(_warnings(pins, release, cuda, self._target.platform)),
        )


def _glibc(target: Target, needs: Sequence[Need]) -> str:
    """Returns the system's oldest glibc that the wheels' tags and their files' symbols accept."""
    known = knowledge.system().glibcs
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


def _places(pins: Pins, needs: Sequence[Need]) -> dict[str, str]:
    """Finds a library's layer by its file name, and any other need's by its package."""
    places: dict[str, str] = {}
    others = [(it.name, it.provider) for it in needs if not isinstance(it, Library)]
    for name in filter(pins.layers.__contains__, ("python", "libraries", *pins.layers)):
        layer = pins.layers[name]
        packages = {split_file_name(file)[0] for file in layer.files}
        held = (need for need, it in others if it and name_in(it.conda) in packages)
        places = dict.fromkeys((*layer.offers, *held), name) | places
    return places


def _absence(pins: Pins, spec: str) -> str:
    """Says why the package that should supply a need does not."""
    for kind in filter(pins.layers.__contains__, ("python", "libraries")):
        for name, version, _ in map(split_file_name, pins.layers[kind].files):
            if name == name_in(spec):
                return f"the pinned {name} {version} lacks it"
    return f"conda-forge has no {spec} that fits the platform and the other pins"


def _warnings(pins: Pins, wanted: str | None, cuda: str | None, platform: str) -> Iterator[str]:
    if cuda and cuda != wanted:
        yield f"CUDA_HOME is {cuda}, the nearest to {wanted} that the system has"
    if wanted and not cuda:
        yield f"no CUDA_HOME: the channel has no toolkit for CUDA {wanted} on {platform}"
    if "shell" not in pins.layers:
        yield f"the channel has no bash for {platform}, so no dev shell and no source builds there"
