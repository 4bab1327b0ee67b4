"""Says what the pins offer for each need, and why they lack the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gen2nix.model.conda import name_in, split_file_name
from gen2nix.model.needs import Cuda, Input, Library, Need, Program, Solved
from gen2nix.model.pins import Layer, Pins
from gen2nix.model.providers import Provider


def of_pins(pins: Pins, needs: Sequence[Need], platform: str) -> Solved:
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
    unmet = (it for it in needs if it.provider and not solved.meets(it))
    return replace(solved, absences={it.name: _absence(pins, it) for it in unmet})


def _holds(layer: Layer, provider: Provider | None) -> bool:
    packages = {split_file_name(file)[0] for file in layer.files}
    return provider is not None and name_in(provider.conda) in packages


def _lacking(layer: Layer | None, need: Need) -> list[str]:
    """Returns those packages of a library and of its headers that a source's layer lacks."""
    packages = {split_file_name(file)[0] for file in layer.files} if layer else set()
    specs = [need.provider.conda, *need.provider.conda_with] if need.provider else []
    return [spec for spec in specs if name_in(spec) not in packages]


def _inputs(pins: Pins, needs: Sequence[Need]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for need in (it for it in needs if isinstance(it, Input)):
        layer = pins.layers.get(f"development-{need.package}")
        if layer and not _lacking(layer, need):
            found.setdefault(need.package, set()).add(need.name)
    return found


def _programs(pins: Pins, needs: Sequence[Need]) -> dict[str, str]:
    found = {}
    for key in (it.name for it in needs if isinstance(it, Program)):
        for name in ("libraries", f"program-{key}"):
            if name in pins.layers and key in pins.layers[name].programs:
                found[key] = name
    return found


def _places(pins: Pins, needs: Sequence[Need]) -> dict[str, str]:
    """Finds a library's layer by its file name, and any other need's by its package."""
    places: dict[str, str] = {}
    others = [it for it in needs if not isinstance(it, Library | Input | Program)]
    for name in filter(pins.layers.__contains__, ("python", "libraries", *pins.layers)):
        layer = pins.layers[name]
        held = (
            it.name
            for it in others
            if name in ("python", "libraries") and _holds(layer, it.provider)
        )
        places = dict.fromkeys((*layer.offers, *held), name) | places
    return places


def _absence(pins: Pins, need: Need) -> str:
    """Says why the package that should supply a need does not."""
    spec = need.provider.conda if need.provider else need.name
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
