"""Finds the libraries that ELF files link or `system-libraries` names. Wheels may supply them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from gen2nix.data import catalog
from gen2nix.decide import cuda, plugins
from gen2nix.decide.suppliers import Suppliers, Supply
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import Library, SystemDependency
from gen2nix.model.packages import Node, Packages

OPENED = "opened by name at run time"
_MOST_PROBLEMS = 20


class Linked(Library):
    """`link` judges this need, since whether a file can do without it depends on other files."""


@dataclass
class Links:
    """What one package links, opens and does without."""

    supplies: dict[str, Supply] = field(default_factory=dict)
    loads: dict[str, str] = field(default_factory=dict)  # The values are the evidence.
    plugins: dict[str, list[str]] = field(default_factory=dict)  # Each file lacks these libraries.
    copies: dict[str, str] = field(default_factory=dict)  # Each file repeats this CUDA library.
    # These have the evidence by library: of NVIDIA's driver, and of those that open other drivers.
    gpu_driver: dict[str, str] = field(default_factory=dict)
    host_drivers: dict[str, str] = field(default_factory=dict)
    # These have the evidence by the provider's name.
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
    for id, links in link(packages, lambda _: True).items():
        for name, supply in links.supplies.items():
            is_met = supply.supplier != "system"
            yield Linked(id, name, "build", supply.reason, table.get(name), is_met=is_met)
        yield from (Linked(id, name, "run", OPENED, table.get(name)) for name in links.loads)


def link(packages: Packages, system_has: Callable[[str], bool]) -> dict[str, Links]:
    """Finds each package's suppliers, in the first scope that has the package."""
    release = cuda.wheels_release(packages)
    links: dict[str, Links] = {}
    problems: list[str] = []
    for scope in packages.scopes:
        suppliers = Suppliers(packages, scope, release, system_has)
        linked = {name for node in scope for name in node.links - node.offers}
        for node in scope:
            if node.id not in links:
                links[node.id] = _link(node, suppliers, linked, packages.target.flavour, problems)
    if problems:
        more = len(problems) - _MOST_PROBLEMS
        raise Gen2nixError("\n".join(problems[:_MOST_PROBLEMS] + [f"and {more} more"] * (more > 0)))
    return links


def is_ignored(node: Node, library: str) -> bool:
    return any(fnmatchcase(library, pattern) for pattern in node.rules.ignore_missing)


def _is_untouched(node: Node, path: str) -> bool:
    return any(fnmatchcase(path, glob) for glob in node.rules.untouched)


def _lacking(
    node: Node, files: Sequence[ElfFile], suppliers: Suppliers, chosen: Collection[str]
) -> dict[str, list[str]]:
    """Returns the files that do not link as things stand, each with what it lacks."""
    unmet = {}
    for file in files:
        names = (name for name in file.needs if not is_ignored(node, name))
        lacking = [
            name for name in names if not suppliers.find(node, name, required=name in chosen)
        ]
        if lacking or file.damage:
            unmet[file.path] = lacking
    return unmet


def _link(
    node: Node, suppliers: Suppliers, linked: set[str], python: str, problems: list[str]
) -> Links:
    files = [file for file in node.facts.elf if not _is_untouched(node, file.path)]
    unmet = _lacking(node, files, suppliers, ())
    chosen, lost = plugins.choose_alternatives(node, unmet, suppliers)
    unmet = _lacking(node, files, suppliers, chosen) if chosen else unmet
    optional = plugins.optional_files(node, unmet, linked, suppliers.is_rare, python, lost)

    links = Links(plugins={path: unmet[path] for path in sorted(optional)})
    wanted = [(f.path, n) for f in files if f.path not in optional for n in f.needs]
    for path, library in wanted:
        if supply := suppliers.find(node, library, required=not is_ignored(node, library)):
            links.supplies[library] = supply
        elif not is_ignored(node, library):
            problems.append(_unmet(node, f"{path} needs", library, suppliers))
    for file in node.facts.elf:
        if file.name in links.supplies and (original := suppliers.original_of(node, file)):
            links.copies[file.path], supply = original
            del links.supplies[file.name]
            links.supplies[links.copies[file.path]] = supply
    problems += [
        f"{node.facts.file}: {file.path} is damaged: {file.damage}. Lock another version, or, if "
        f"the file is never used, list it in tool.gen2nix.packages.{node.name}.optional."
        for file in files
        if file.damage and file.path not in optional
    ]

    for library in node.rules.system_libraries:
        supply = suppliers.find(node, library, required=True)
        if supply is None:
            problems.append(_unmet(node, "system-libraries names", library, suppliers))
        elif node.facts.source or supply.supplier != "system":
            links.supplies[library] = supply
        elif library not in links.supplies:
            links.loads[library] = OPENED

    return links


def _unmet(node: Node, who: str, library: str, suppliers: Suppliers) -> str:
    table = f"tool.gen2nix.packages.{node.name}"
    if suppliers.is_declined(node, library):
        return (
            f"{node.name}: {who} {library}, which `without` names. Take it out of "
            f"{table}.without, or, if that file is never used, list it in {table}.ignore-missing."
        )
    lack = "its usual package lacks here" if suppliers.is_known(library) else "no wheel has"
    return (
        f"{node.name}: {who} {library}, which {lack}. Name the system's package for it, as "
        f'system-packages = {{ "{library}" = "PACKAGE" }} in [tool.gen2nix], or, if it is never '
        f"used, list it in {table}.ignore-missing."
    )
