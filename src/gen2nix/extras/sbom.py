"""Goes through a closure, and gives each store path the components that it holds."""

import json
import uuid
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from pydantic import BaseModel

from gen2nix import data
from gen2nix.extras import sbom_components
from gen2nix.extras.sbom_components import SbomComponent, purl
from gen2nix.fetch.store import Store, store_path
from gen2nix.model.artifacts import File
from gen2nix.model.packages import reachable
from gen2nix.model.pins import Pins
from gen2nix.model.record import Record
from gen2nix.providers.pinned.channel import Channel
from gen2nix.tools import nix


class _Package(BaseModel):
    path: str
    source: str
    replaced: bool


class _Described(BaseModel):
    name: str
    version: str
    licences: list[str]


class Inventory(BaseModel):
    """nix/lib/inventory.nix writes this."""

    roots: list[str]  # The environment comes first.
    packages: dict[str, _Package]
    layers: dict[str, str]
    described: dict[str, _Described]


class Sbom:
    def __init__(
        self, inventory: Inventory, record: Record, pins: Pins | None, store: Store
    ) -> None:
        self._inventory, self._record, self._pins, self._store = inventory, record, pins, store
        self._closure = nix.closure(inventory.roots)
        self._layers = {path: it for it, path in inventory.layers.items() if path in self._closure}
        self._components: dict[str, SbomComponent] = {}
        self._at: dict[str, list[SbomComponent]] = {}  # The keys are store paths.
        self._by_name: dict[str, list[SbomComponent]] = {}  # These supply each Python package.

    def document(self, name: str, dependencies: Mapping[str, set[str]]) -> dict[str, Any]:
        """`dependencies` has the lock's edges between Python packages."""
        self._add_layers()
        paths = {it.path for it in self._inventory.packages.values()}
        others = sorted(self._closure.keys() - paths - {*self._layers, self._inventory.roots[0]})
        for path in others:
            self._add(path, [self._of_nix(path)])
        for package in self._inventory.packages.values():
            for installed in distributions(path=_sites(package.path)):
                add = self._add_replaced if package.replaced else self._add_package
                add(package.path, installed)
        self._add_edges(others, dependencies)
        return _document(name, [it for _, it in sorted(self._components.items())])

    def _add(self, path: str, components: Iterable[SbomComponent]) -> list[SbomComponent]:
        added = [self._components.setdefault(it.purl, it) for it in components]
        for component in added:
            component.properties.add(("store-path", path))
        self._at.setdefault(path, []).extend(added)
        return added

    def _add_layers(self) -> None:
        if pins := self._pins:
            present = list(self._layers.values())
            files = {file for name in present for file in pins.layers[name].files}
            Channel().fetch(self._store, pins, sorted(files))
            for path, name in self._layers.items():
                self._add(path, sbom_components.describe_conda(pins, name, present))

    def _of_nix(self, path: str) -> SbomComponent:
        """Describes a package of nixpkgs or of an override, or a part that gen2nix builds."""
        stem = Path(path).name.partition("-")[2]
        it = self._inventory.described.get(path, _Described(name=stem, version="", licences=[]))
        url = purl("nix", it.name, it.version, output=Path(path).name)
        return SbomComponent(it.name, it.version, url, self._closure[path].sha256, it.licences)

    def _add_package(self, path: str, installed: Distribution) -> None:
        name = canonicalize_name(installed.name)
        artifact = next((it for it in self._record.packages if it.name == name), None)
        source = self._inventory.packages[name].source if name in self._inventory.packages else ""
        if isinstance(artifact, File) and source not in ("", str(store_path(artifact))):
            artifact = None  # An override builds another file than the locked one.
        address = self._store.urls.get(getattr(artifact, "sha256", ""), "")
        self._by_name[name] = self._add(
            path, [sbom_components.describe_wheel(installed, artifact, address)]
        )
        if (learnt := self._record.trial_results.get(name)) and learnt.exclude_newer:
            self._by_name[name][0].properties.add(("built-with-versions-of", learnt.exclude_newer))
        if pinned := self._record.cargo.get(name):
            self._store.ensure(it.download for it in pinned.crates)
            added = [
                self._components.setdefault(it.purl, it)
                for it in sbom_components.describe_crates(pinned.crates)
            ]
            self._by_name[name][0].needs |= _tops(added)

    def _add_replaced(self, path: str, installed: Distribution) -> None:
        """A shim holds only links, so what they lead to stands in the wheel's place."""
        name = canonicalize_name(installed.name)
        known = data.cuda().components[data.component_of(name) or ""]
        linked = (it for other in self._closure[path].references for it in self._at.get(other, ()))
        suppliers = [it for it in linked if it.name == known.conda or not self._pins]
        for supplier in suppliers:
            supplier.properties.add(("replaces", purl("pypi", name, installed.version)))
        self._by_name[name] = self._add(path, suppliers)

    def _add_edges(self, others: list[str], dependencies: Mapping[str, set[str]]) -> None:
        packages = (it.path for it in self._inventory.packages.values() if not it.replaced)
        for path in (*others, *packages):
            # Which of a layer's many packages is meant, only the needed libraries tell.
            linked = self._closure[path].references - {path, *self._layers}
            for component in self._at.get(path, ()):
                component.needs |= {it.purl for other in linked for it in self._at.get(other, ())}
        for name, (component, *_) in self._by_name.items():
            if component.purl.startswith(("pkg:pypi/", "pkg:generic/")):
                needed = (self._by_name.get(other, ()) for other in dependencies.get(name, ()))
                component.needs |= {it.purl for suppliers in needed for it in suppliers}
                component.needs.update(self._system_needs(name))

    def _system_needs(self, name: str) -> Iterable[str]:
        if not (pins := self._pins):
            return []
        rows = [it for it in self._record.libraries if name in it.needed_by]
        sonames = {it.library for it in rows if it.supplier == "system"}
        if learnt := self._record.trial_results.get(
            name
        ):  # Only its build shows what a source links.
            sonames.update(learnt.links or ())
        layers = (it for it in self._layers.values() if sonames & set(pins.layers[it].offers))
        return [url for layer in layers for url in sbom_components.offering(pins, layer, sonames)]


def _sites(path: str) -> list[str]:
    return list(map(str, Path(path).glob("lib/python*/site-packages")))


def _tops(components: list[SbomComponent]) -> set[str]:
    """Returns few components from which all the others can be reached."""
    edges = {it.purl: it.needs for it in components}
    needed, tops, reached = set[str]().union(*edges.values()), set(), set[str]()
    for url in sorted(edges, key=needed.__contains__):
        if url not in reached:
            tops.add(url)
            reached.update(reachable(url, edges))
    return tops


def _document(name: str, components: list[SbomComponent]) -> dict[str, Any]:
    """It has no date, and a serial number of its content, so one closure gives one text."""
    edges = {name: _tops(components)} | {it.purl: it.needs - {it.purl} for it in components}
    content = {
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "gen2nix"}]},
            "component": {"type": "application", "bom-ref": name, "name": name},
        },
        "components": [it.plain() for it in components],
        "dependencies": [{"ref": ref, "dependsOn": sorted(it)} for ref, it in edges.items()],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content))
    header = {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial.urn}
    return header | {"version": 1} | content
