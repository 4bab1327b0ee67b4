"""Describes the packages of the pinned system's layers."""

from collections.abc import Collection, Sequence
from functools import cache

from gen2nix.extras.component import Component, purl
from gen2nix.fetch.store import store_path
from gen2nix.model.conda import CHANNEL, name_in, split_file_name
from gen2nix.model.pins import Pins
from gen2nix.providers.pinned import archive


def describe(pins: Pins, layer: str, present: Sequence[str]) -> list[Component]:
    """`present` has the layers in the closure. A layer's own packages meet its needs first."""
    files = (file for name in (*present, layer) for file in pins.layers[name].files)
    by_name = {split_file_name(file)[0]: file for file in files}
    found = []
    for file in pins.layers[layer].files:
        index = archive.info(store_path(pins.download(file)), "index.json")
        names = map(name_in, index.get("depends", []))
        name, version, _ = split_file_name(file)
        component = Component(name, version, _purl(pins, file), pins.files[file].sha256)
        component.licences = [index.get("license") or ""]
        component.needs = {_purl(pins, by_name[it]) for it in names if it in by_name}
        if pins.layers[layer].kind == "libc":  # No scanner would look for glibc under that name.
            component.parts = [Component("glibc", version, purl("generic", "glibc", version))]
        found.append(component)
    return found


def offering(pins: Pins, layer: str, sonames: Collection[str]) -> list[str]:
    """Returns the package URLs of those packages in a layer that have one of the libraries."""
    paths = {file: store_path(pins.download(file)) for file in pins.layers[layer].files}
    return [_purl(pins, it) for it in paths if not set(sonames).isdisjoint(_libraries(paths[it]))]


_libraries = cache(archive.libraries)


def _purl(pins: Pins, file: str) -> str:
    name, version, build = split_file_name(file)
    place = {"channel": CHANNEL, "subdir": pins.files[file].subdir or ""}
    kind = "conda" if file.endswith(".conda") else "tar.bz2"
    return purl("conda", name, version, build=build, type=kind, **place)
