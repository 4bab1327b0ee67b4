"""Reads what a layer holds, from its packages in the store."""

import re
from collections.abc import Sequence

from gen2nix.fetch.store import store_path
from gen2nix.model.conda import name_in, split_file_name
from gen2nix.model.pins import Layer, Pins
from gen2nix.model.providers import ProgramProvider, Provider
from gen2nix.providers.pinned import archive

OFFERING = ("python", "libraries", "component")  # Packages may link these kinds of layer.


def with_offers(pins: Pins, layer: Layer, providers: Sequence[Provider]) -> Layer:
    """Adds the layer's libraries, and its programs of each provider."""
    # A build tool may be a library alone, as libclang is.
    programs = {
        it.key: names
        for it in providers
        if (names := _programs(pins, layer, it))
        or (isinstance(it, ProgramProvider) and it.when == "build")
    }
    return layer.model_copy(update={"offers": _libraries(pins, layer), "programs": programs})


def with_kernels(pins: Pins, layer: Layer) -> Layer:
    """A component's libraries run in place of a wheel's, which is then never downloaded."""
    paths = (store_path(pins.download(file)) for file in layer.files)
    found = tuple(file for path in paths for file in archive.kernels(path))
    return layer.model_copy(update={"kernels": found})


def _programs(pins: Pins, layer: Layer, provider: Provider) -> tuple[str, ...]:
    """Returns all programs of the provider's own package, and its row's from any other."""
    named, found = {*provider.programs, *getattr(provider, "vague", ())}, set[str]()
    for file in layer.files:
        present = archive.files_in(store_path(pins.download(file)), "bin")
        is_own = split_file_name(file)[0] == name_in(provider.conda)
        found.update(it for it in present if (is_own and it[0] != ".") or it in named)
    return tuple(sorted(found or (named if layer.kind == "compilers" else ())))


def _libraries(pins: Pins, layer: Layer) -> tuple[str, ...]:
    files = layer.files if layer.kind in OFFERING else ()
    names = {name for it in files for name in archive.libraries(store_path(pins.download(it)))}
    # Nothing links libfoo.so.1.2.345 by that name.
    return tuple(sorted(n for n in names if not re.search(r"\.so\.\d+\.\d+\.[1-9]", n)))
