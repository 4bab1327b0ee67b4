"""Goes through a closure, and gives each store path the components that it holds."""

import json
import uuid
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from pydantic import BaseModel, ValidationError

from gen2nix import data
from gen2nix.extras import sbom_assets, sbom_components
from gen2nix.extras.sbom_components import SbomComponent, purl
from gen2nix.fetch.store import Store, store_path
from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.assets import Assets
from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import reachable
from gen2nix.model.pins import Pins
from gen2nix.model.record import Record
from gen2nix.providers.pinned.channel import Channel
from gen2nix.tools import nix


class _InventoryPackage(BaseModel):
    path: str
    source: str
    replaced: bool
    cycle: list[str]  # These packages link this one in turn, and so lie in its path.


class _NixPackage(BaseModel):
    name: str
    version: str
    licences: list[str]


class Inventory(BaseModel):
    """What nix/lib/inventory.nix says of a built environment."""

    project: str
    version: str  # It is empty if only the project's build can tell.
    roots: list[str]  # The environment comes first.
    packages: dict[str, _InventoryPackage]
    site: str  # Each package has its modules in this directory.
    python: str
    compilers: str
    toolchain: list[str]  # The environment carries these, of the compilers and the toolkit.
    layers: dict[str, str]
    described: dict[str, _NixPackage]

    @classmethod
    def read(cls, path: Path) -> "Inventory":
        """The project's own copy of the library wrote it, which may be another version's."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise Gen2nixError(
                f"another version of gen2nix wrote {GENERATED}, and this report needs more than "
                "its files tell. Run `gen2nix update`."
            ) from error


class Sbom:
    def __init__(
        self,
        inventory: Inventory,
        record: Record,
        pins: Pins | None,
        store: Store,
        indexes: Mapping[tuple[str, str], str],
    ) -> None:
        self._indexes = indexes
        self._inventory = inventory
        self._record = record
        self._pins = pins
        self._store = store
        self._closure = nix.closure(inventory.roots)
        self._layer_names = {
            path: name for name, path in inventory.layers.items() if path in self._closure
        }
        self._by_purl: dict[str, SbomComponent] = {}
        self._by_path: dict[str, list[SbomComponent]] = {}
        self._by_package: dict[str, list[SbomComponent]] = {}  # What supplies each Python package.

    def document(
        self, dependencies: Mapping[str, set[str]], assets: Assets | None
    ) -> dict[str, Any]:
        """`dependencies` has the lock's edges between Python packages."""
        packages = self._inventory.packages.values()
        environment = self._inventory.roots[0]
        package_paths = {package.path for package in packages}
        if assets:
            self._add_assets(assets)
        described = {environment, *package_paths, *self._layer_names, *self._by_path}
        nix_paths = sorted(self._closure.keys() - described)

        self._add_layers()
        for path in nix_paths:
            self._add(path, [self._describe_nix_path(path)])
        for package in packages:
            for installed in _distributions_in(package.path):
                if package.replaced:
                    self._add_replaced(package.path, installed)
                else:
                    self._add_package(package.path, installed)

        self._add_references(nix_paths)
        self._add_references(package.path for package in packages if not package.replaced)
        self._add_dependencies(dependencies)
        name = self._inventory.project
        own = self._by_package.get(name)
        version = own[0].version if own else self._inventory.version
        return _document(name, version, [self._by_purl[url] for url in sorted(self._by_purl)])

    def _register(self, components: Iterable[SbomComponent]) -> list[SbomComponent]:
        """Returns the one object that stands for each component's package URL."""
        return [self._by_purl.setdefault(component.purl, component) for component in components]

    def _add(self, path: str, components: Iterable[SbomComponent]) -> list[SbomComponent]:
        added = self._register(components)
        for component in added:
            parts = self._register(component.parts)
            component.needs.update(part.purl for part in parts)
            for part in parts:
                part.properties.add(("part-of", component.purl))
            for held in (component, *parts):
                held.properties.add(("store-path", path))
        self._by_path.setdefault(path, []).extend(added)
        return added

    def _add_assets(self, assets: Assets) -> None:
        for name, pinned in assets.models.items():
            (model,) = self._register([sbom_assets.describe_model(name, pinned, self._store.urls)])
            for path, file in pinned.downloads(name).items():
                part = sbom_assets.describe_model_file(model, path, file)
                part.properties.add(("store-path", str(store_path(file))))
                model.needs.update(added.purl for added in self._register([part]))
                self._by_path.setdefault(str(store_path(file)), []).append(model)
        for variable, data_file in assets.data.items():
            file = data_file.download(variable)
            self._add(str(store_path(file)), [sbom_assets.describe_data(file, self._store.urls)])

    def _add_layers(self) -> None:
        pins = self._pins
        if not pins:
            return
        layers = list(self._layer_names.values())
        files = set[str]()
        for layer in layers:
            files.update(pins.layers[layer].files)
        Channel().fetch(self._store, pins, sorted(files))
        for path, layer in self._layer_names.items():
            self._add(path, sbom_components.describe_conda(pins, layer, layers))

    def _describe_nix_path(self, path: str) -> SbomComponent:
        """Describes a package of nixpkgs or of an override, or a part that gen2nix builds."""
        output = Path(path).name
        package = self._inventory.described.get(path)
        if package is None:
            package = _NixPackage(name=output.partition("-")[2], version="", licences=[])
        url = purl("nix", package.name, package.version, output=output)
        sha256 = self._closure[path].sha256
        cpe = sbom_components.cpe(package.name, package.version)
        return SbomComponent(package.name, package.version, url, sha256, package.licences, cpe=cpe)

    def _add_package(self, path: str, installed: Distribution) -> None:
        name = canonicalize_name(installed.name)
        artifact = self._built_artifact(name)
        url = self._store.urls.get(getattr(artifact, "sha256", ""), "")
        index = self._indexes.get((name, artifact.version or ""), "") if artifact else ""
        described = sbom_components.describe_wheel(installed, artifact, url, index)
        (component,) = self._add(path, [described])
        self._by_package[name] = [component]

        trial_result = self._record.trial_results.get(name)
        if trial_result and trial_result.exclude_newer:
            component.properties.add(("built-with-versions-of", trial_result.exclude_newer))
        if pinned := self._record.cargo.get(name):
            self._store.ensure(crate.download for crate in pinned.crates)
            crates = self._register(sbom_components.describe_crates(pinned.crates))
            component.needs |= _roots(crates)

    def _built_artifact(self, name: str) -> Artifact | None:
        """Returns the package's locked artifact, unless an override builds another file."""
        package = self._inventory.packages.get(name)
        source = package.source if package else ""
        for artifact in self._record.packages:
            if artifact.name != name:
                continue
            if isinstance(artifact, File) and source and source != str(store_path(artifact)):
                return None
            return artifact
        return None

    def _add_replaced(self, path: str, installed: Distribution) -> None:
        """A shim holds only links, so what they lead to stands in the wheel's place."""
        name = canonicalize_name(installed.name)
        conda_name = data.cuda().components[data.component_of(name) or ""].conda
        suppliers = self._components_in(self._closure[path].references)
        if self._pins:
            suppliers = [supplier for supplier in suppliers if supplier.name == conda_name]
        for supplier in suppliers:
            supplier.properties.add(("replaces", purl("pypi", name, installed.version)))
        self._by_package[name] = self._add(path, suppliers)

    def _components_in(self, paths: Iterable[str]) -> list[SbomComponent]:
        components = []
        for path in paths:
            components += self._by_path.get(path, [])
        return components

    def _add_references(self, paths: Iterable[str]) -> None:
        """Adds the edges that the store knows of."""
        for path in paths:
            # Which of a layer's many packages is meant, only the needed libraries tell.
            references = self._closure[path].references - {path, *self._layer_names}
            needs = {component.purl for component in self._components_in(references)}
            for component in self._by_path.get(path, ()):
                component.needs |= needs

    def _add_dependencies(self, dependencies: Mapping[str, set[str]]) -> None:
        """Adds the edges from each Python package to others, and to the libraries that it links."""
        for name, components in self._by_package.items():
            component = components[0]
            if not component.purl.startswith(("pkg:pypi/", "pkg:generic/")):
                continue
            for dependency in dependencies.get(name, ()):
                suppliers = self._by_package.get(dependency, ())
                component.needs.update(supplier.purl for supplier in suppliers)
            component.needs.update(self._system_needs(name))

    def _system_needs(self, name: str) -> list[str]:
        pins = self._pins
        if not pins:
            return []
        sonames = set()
        for row in self._record.libraries:
            if row.supplier == "system" and name in row.needed_by:
                sonames.add(row.library)
        # Only its build shows what a source links.
        if trial_result := self._record.trial_results.get(name):
            sonames.update(trial_result.links or ())
        purls = []
        for layer in self._layer_names.values():
            if sonames.intersection(pins.layers[layer].offers):
                purls += sbom_components.offering(pins, layer, sonames)
        return purls


def _distributions_in(path: str) -> Iterable[Distribution]:
    sites = Path(path).glob("lib/python*/site-packages")
    return distributions(path=[str(site) for site in sites])


def _roots(components: list[SbomComponent]) -> set[str]:
    """Returns few components from which all the others can be reached."""
    edges = {component.purl: component.needs for component in components}
    needed = set[str]().union(*edges.values())
    # What nothing needs comes first. A component that is still not reached lies in a cycle.
    candidates = sorted(edges, key=lambda url: url in needed)
    roots = set()
    reached = set[str]()
    for url in candidates:
        if url not in reached:
            roots.add(url)
            reached.update(reachable(url, edges))
    return roots


def _document(name: str, version: str, components: list[SbomComponent]) -> dict[str, Any]:
    """With no date, and a serial number made of the content, one closure gives one text."""
    edges = {name: _roots(components)}
    for component in components:
        edges[component.purl] = component.needs - {component.purl}
    root = {"type": "application", "bom-ref": name, "name": name}
    if version:
        root["version"] = version
    content = {
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "gen2nix"}]},
            "component": root,
        },
        "components": [component.plain() for component in components],
        "dependencies": [{"ref": ref, "dependsOn": sorted(needs)} for ref, needs in edges.items()],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content))
    header = {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial.urn}
    return header | {"version": 1} | content
