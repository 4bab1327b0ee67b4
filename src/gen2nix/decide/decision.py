"""Decides, for every package of a plan, who supplies each library that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from gen2nix import knowledge
from gen2nix.decide import components, plugins
from gen2nix.decide.components import Choice
from gen2nix.decide.inputs import Node, Offer
from gen2nix.decide.suppliers import BASELINE, Suppliers, Supply, toolkit_sonames
from gen2nix.errors import Gen2nixError
from gen2nix.nixlib.steps import names
from gen2nix.settings import Environment, suggestion

_MOST_PROBLEMS = 20


@dataclass
class Links:
    """What one package links, opens and does without."""

    supplies: dict[str, Supply] = field(default_factory=dict)
    loads: set[str] = field(default_factory=set)  # of the system, opened at run time
    plugins: dict[str, list[str]] = field(default_factory=dict)  # file: the libraries that it lacks
    copies: dict[str, str] = field(default_factory=dict)  # file: the CUDA library that it repeats
    driver: bool = False

    def system_libraries(self) -> list[str]:
        return sorted(name for name, supply in self.supplies.items() if supply.supplier == "system")


@dataclass(frozen=True)
class Decision:
    cuda: str | None
    jit: bool
    components: dict[str, Choice]
    links: dict[str, Links]

    def system_libraries(self) -> set[str]:
        return {name for it in self.links.values() for name in (*it.system_libraries(), *it.loads)}


def decide(
    scopes: Sequence[Sequence[Node]],
    dependencies: Mapping[str, set[str]],
    settings: Environment,
    python: str,
    offer: Offer | None,
) -> Decision:
    """The first scope is the environment. A package is decided in the first scope that has it."""
    nodes = {node.id: node for scope in scopes for node in scope}
    wheels_release = components.release_of(scopes[0]) or components.release_of(nodes.values())
    links: dict[str, Links] = {}
    problems: list[str] = []
    for scope in scopes:
        suppliers = Suppliers(scope, dependencies, settings, python, wheels_release, offer)
        linked = {
            need
            for n in scope
            for file in n.facts.elf
            for need in file.needs
            if need not in n.offers
        }
        for node in scope:
            if node.id not in links:
                links[node.id] = _link(node, suppliers, linked, python, problems)
    if problems:
        more = len(problems) - _MOST_PROBLEMS
        raise Gen2nixError("\n".join(problems[:_MOST_PROBLEMS] + [f"and {more} more"] * (more > 0)))
    _check_keys(settings, nodes, links)

    release = wheels_release or _release_without_wheels(links)
    jit = any(node.rules.jit for node in scopes[0]) if settings.jit is None else settings.jit
    choices = {
        node.id: components.choose(node, wheels_release, settings, offer)
        for node in nodes.values()
        if node.component and node.package.source == "wheel"
    }
    return Decision(release, jit, choices, links)


def _link(
    node: Node, suppliers: Suppliers, linked: set[str], python: str, problems: list[str]
) -> Links:
    def is_ignored(library: str) -> bool:
        return any(fnmatchcase(library, pattern) for pattern in node.rules.ignore_missing)

    unmet = {}
    for file in node.facts.elf:
        lacking = [
            n for n in file.needs if not (is_ignored(n) or suppliers.find(node, n, required=False))
        ]
        if lacking or file.damage:
            unmet[file.path] = lacking
    optional = plugins.optional_files(node, unmet, linked, suppliers.is_rare, python)

    links = Links(plugins={path: unmet[path] for path in sorted(optional)})
    wanted = [(f.path, n) for f in node.facts.elf if f.path not in optional for n in f.needs]
    for path, library in wanted:
        if supply := suppliers.find(node, library, required=not is_ignored(library)):
            links.supplies[library] = supply
        elif not is_ignored(library):
            problems.append(_unmet(node, f"{path} needs", library, suppliers))
    for file in node.facts.elf:
        if file.name in links.supplies and (original := suppliers.original_of(node, file)):
            links.copies[file.path], supply = original
            del links.supplies[file.name]
            links.supplies[links.copies[file.path]] = supply
    problems += [
        f"{node.facts.file}: {file.path} is damaged: {file.damage}. Lock another version, or, if "
        f"the file is never used, list it in tool.gen2nix.packages.{node.package.name}.optional."
        for file in node.facts.elf
        if file.damage and file.path not in optional
    ]

    built = ["libgomp.so.1", *BASELINE] if "c" in node.languages else []
    for library in [*node.rules.system_libraries, *built]:
        supply = suppliers.find(node, library, required=True)
        if library in built:
            links.supplies[library] = Supply("system", "the system's compiler links it")
        elif supply is None:
            problems.append(_unmet(node, "system-libraries names", library, suppliers))
        elif node.facts.source or supply.supplier != "system":
            links.supplies[library] = supply
        elif library not in links.supplies:
            links.loads.add(library)

    opened = [*node.facts.loads, *node.rules.loads]
    links.loads |= {soname for name in opened if (soname := suppliers.soname_for(node, name))}
    links.loads -= links.supplies.keys()
    needs = [need for file in node.facts.elf for need in file.needs]
    links.driver |= (
        node.rules.driver
        or node.component is not None
        or any(map(names.is_driver, [*needs, *opened]))
        or any(file.kernels for file in node.facts.elf)
        or any(need in toolkit_sonames(None) for need in links.supplies)
    )
    return links


def _unmet(node: Node, who: str, library: str, suppliers: Suppliers) -> str:
    table = f"tool.gen2nix.packages.{node.package.name}"
    lack = "its usual package lacks here" if suppliers.is_known(library) else "no wheel has"
    return (
        f"{node.package.name}: {who} {library}, which {lack}. Name the system's package for it, as "
        f'system-packages = {{ "{library}" = "PACKAGE" }} in [tool.gen2nix], or, if it is never '
        f"used, list it in {table}.ignore-missing."
    )


def _release_without_wheels(links: dict[str, Links]) -> str | None:
    toolkit, defaults = toolkit_sonames(None), knowledge.cuda().default_release
    wanted = {name for it in links.values() for name in (*it.system_libraries(), *it.loads)}
    majors = [m for m in defaults if wanted & toolkit.keys() <= toolkit_sonames(m).keys()]
    if not wanted & toolkit.keys():
        return None
    if not majors:
        raise Gen2nixError(
            f"{', '.join(sorted(wanted & toolkit.keys()))} are of different CUDA versions, and "
            "the system has one toolkit. Add NVIDIA's wheels for one of them to the project."
        )
    return defaults[min(majors)]


def _check_keys(settings: Environment, nodes: dict[str, Node], links: dict[str, Links]) -> None:
    cuda = knowledge.cuda().components
    libraries = {name for node in nodes.values() for name in node.offers}
    libraries |= {name for it in links.values() for name in it.supplies}
    known = {*cuda, *(name.removeprefix("cuda-") for name in cuda)}
    known |= {node.package.name for node in nodes.values() if node.component}
    known |= {name for library in libraries for name in components.setting_names(library)}
    for key in sorted(settings.libraries.keys() - known):
        raise Gen2nixError(
            f"libraries.{key} names no CUDA component and no library of this environment."
            + (suggestion(key, sorted(known)) or " `gen2nix why` lists them.")
        )
