"""Finds the libraries that ELF files link or `system-libraries` names. Wheels may supply them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from gen2nix.data import catalog
from gen2nix.decide import cuda, plugins
from gen2nix.decide.suppliers import Suppliers, Supply
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import Library, SystemDependency
from gen2nix.model.packages import Node, Packages, matches_any

OPENED = "opened by name at run time"
_MOST_PROBLEMS = 20


class Linked(Library):
    """`link` judges this need, since whether a file can do without it depends on other files."""


@dataclass
class Links:
    """What one package links, opens and lacks."""

    supplies: dict[str, Supply] = field(default_factory=dict)
    loads: dict[str, str] = field(default_factory=dict)  # The values are the evidence.
    plugins: dict[str, list[str]] = field(default_factory=dict)  # Each file lacks these libraries.
    unloaded: dict[str, str] = field(default_factory=dict)  # Each module has its package.
    copies: dict[str, str] = field(default_factory=dict)  # Each file repeats this CUDA library.
    # The evidence is kept by library, for NVIDIA's driver and for those that open other drivers.
    gpu_driver: dict[str, str] = field(default_factory=dict)
    host_drivers: dict[str, str] = field(default_factory=dict)
    bash: str = ""  # This is the evidence that the package starts /bin/bash.
    # The evidence is kept by the system package's key.
    inputs: dict[str, str] = field(default_factory=dict)
    tools: dict[str, str] = field(default_factory=dict)
    programs: dict[str, str] = field(default_factory=dict)

    @property
    def driver(self) -> bool:
        return bool(self.gpu_driver)

    def system_libraries(self) -> list[str]:
        return sorted(name for name, supply in self.supplies.items() if supply.supplier == "system")


def linked_needs(packages: Packages, _: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    table = catalog.libraries(packages.settings)
    for package_id, links in link(packages, lambda _: True).items():
        for name, supply in links.supplies.items():
            is_met = supply.supplier != "system"
            yield Linked(package_id, name, "build", supply.reason, table.get(name), is_met=is_met)
        for name in links.loads:
            yield Linked(package_id, name, "run", OPENED, table.get(name))


def link(packages: Packages, system_has: Callable[[str], bool]) -> dict[str, Links]:
    """Finds each package's suppliers, in the first scope that has the package."""
    release = cuda.wheels_release(packages)
    python = packages.target.flavour
    links: dict[str, Links] = {}
    problems: list[str] = []
    for scope in packages.scopes:
        suppliers = Suppliers(packages, scope, release, system_has)
        linked_by_others: set[str] = set()
        for node in scope:
            linked_by_others |= node.links - node.offers
        for node in scope:
            if node.id not in links:
                links[node.id] = _link_package(node, suppliers, linked_by_others, python, problems)
    if problems:
        lines = problems[:_MOST_PROBLEMS]
        if len(problems) > _MOST_PROBLEMS:
            lines.append(f"and {len(problems) - _MOST_PROBLEMS} more")
        raise Gen2nixError("\n".join(lines))
    return links


def is_ignored(node: Node, library: str) -> bool:
    return matches_any(library, node.rules.ignore_missing)


def _link_package(
    node: Node, suppliers: Suppliers, linked_by_others: set[str], python: str, problems: list[str]
) -> Links:
    """Adds to `problems` instead of raising, so that one error can list them all."""
    files = [file for file in node.facts.elf if not matches_any(file.path, node.rules.untouched)]
    unmet = _unlinked_files(node, files, suppliers, ())
    chosen, rejected = plugins.choose_alternatives(node, unmet, suppliers)
    chosen |= set(filter(suppliers.is_usual, plugins.needs_of_opened_files(node))) - rejected
    if chosen:
        unmet = _unlinked_files(node, files, suppliers, chosen)
    unloaded = plugins.unloaded_files(node, unmet, suppliers.is_unknown)
    optional = plugins.optional_files(
        node, unmet, linked_by_others, suppliers.is_rare, python, rejected, unloaded
    )
    required_files = [file for file in files if file.path not in optional]

    links = Links(plugins={path: unmet[path] for path in sorted(optional)})
    for file in files:
        if file.is_extension and file.path in unloaded:
            links.unloaded[file.path] = unloaded[file.path]
    for file in required_files:
        for library in file.needs:
            is_required = not is_ignored(node, library)
            if supply := suppliers.find(node, library, required=is_required):
                links.supplies[library] = supply
            elif is_required:
                problems.append(_describe_unmet(node, f"{file.path} needs", library, suppliers))
    _replace_copies(node, links, suppliers)

    for file in required_files:
        if file.damage:
            problems.append(
                f"{node.facts.file}: {file.path} is damaged: {file.damage}. Lock another version, "
                "or, if the file is never used, list it in "
                f"tool.gen2nix.packages.{node.name}.optional."
            )

    for library in node.rules.system_libraries:
        if suppliers.is_left_out(library):
            continue
        supply = suppliers.find(node, library, required=True)
        if supply is None:
            problems.append(_describe_unmet(node, "system-libraries names", library, suppliers))
        elif node.facts.source or supply.supplier != "system":
            links.supplies[library] = supply
        elif library not in links.supplies:
            links.loads[library] = OPENED

    return links


def _unlinked_files(
    node: Node, files: Sequence[ElfFile], suppliers: Suppliers, chosen: Collection[str]
) -> dict[str, list[str]]:
    """Returns the files that do not link as things stand, each with what it lacks."""
    unmet = {}
    for file in files:
        lacking = []
        for library in file.needs:
            if is_ignored(node, library):
                continue
            if not suppliers.find(node, library, required=library in chosen):
                lacking.append(library)
        if lacking or file.damage:
            unmet[file.path] = lacking
    return unmet


def _replace_copies(node: Node, links: Links, suppliers: Suppliers) -> None:
    """Links the originals of the CUDA libraries that the wheel has copies of."""
    for file in node.facts.elf:
        if file.name not in links.supplies:
            continue
        if original := suppliers.original_of(node, file):
            soname, supply = original
            links.copies[file.path] = soname
            del links.supplies[file.name]
            links.supplies[soname] = supply


def _describe_unmet(node: Node, who: str, library: str, suppliers: Suppliers) -> str:
    table = f"tool.gen2nix.packages.{node.name}"
    if suppliers.is_declined(node, library):
        return (
            f"{node.name}: {who} {library}, which `without` names. Take it out of "
            f"{table}.without, or, if that file is never used, list it in {table}.ignore-missing."
        )
    lack = "its usual package lacks here" if suppliers.is_known(library) else "no wheel has"
    return (
        f"{node.name}: {who} {library}, which {lack}. Name the provider's package for it, as "
        f'system-packages = {{ "{library}" = "PACKAGE" }} in [tool.gen2nix], or, if it is never '
        f"used, list it in {table}.ignore-missing."
    )
