"""Says what was decided and what deserves a look, for `why` and for `update`."""

from collections.abc import Iterator

from gen2nix.decide import components
from gen2nix.decide.assign import Decision
from gen2nix.gpu import coverage
from gen2nix.model.artifacts import Folder, is_public
from gen2nix.model.needs import Solved
from gen2nix.model.packages import Packages
from gen2nix.model.record import LibraryRow, merged
from gen2nix.model.resolved import Resolved
from gen2nix.text import some

_PLUGIN = "only optional plug-ins need it, and they are left as they are"


def library_rows(packages: Packages, decision: Decision) -> tuple[LibraryRow, ...]:
    installed = {node.id: node for node in (*packages.environment, *packages.shell)}
    rows = []

    def note(library: str, supplier: str, package: str | None, reason: str, *who: str) -> None:
        if package and package in decision.components:
            choice = decision.components[package]
            supplier, reason = choice.supplier, choice.reason
        row = {"library": library, "supplier": supplier, "package": package, "reason": reason}
        rows.append(LibraryRow.model_validate(row | {"needed_by": who}))

    for id, node in installed.items():
        links = decision.links[id]
        for library, supply in links.supplies.items():
            note(library, supply.supplier, supply.package, supply.reason, id)
        for library, evidence in links.loads.items():
            note(library, "system", None, evidence, id)
        for library in {name for lacking in links.plugins.values() for name in lacking}:
            note(library, "none", None, _PLUGIN, id)
        if id in decision.components:
            for library in components.versioned(node.offers):
                note(library, "wheel", id, "")

    return merged(rows)


def warnings(resolved: Resolved, decision: Decision) -> Iterator[str]:
    packages, settings = resolved.packages, resolved.packages.settings
    yield from (choice.warning for choice in decision.components.values() if choice.warning)
    yield from resolved.offer.warnings if isinstance(resolved.offer, Solved) else ()
    artifacts = ((id, node.artifact) for id, node in packages.nodes.items())
    addresses = {id: it.address for id, it in artifacts if not isinstance(it, Folder)}
    if private := [id for id, address in addresses.items() if not is_public(address)]:
        yield (
            f"the address of {some(private)} may hold a token and is not written down, so each "
            "machine must run `gen2nix update` before it builds"
        )
    for name in sorted(settings.packages.keys() - {node.name for node in packages.nodes.values()}):
        yield f"tool.gen2nix.packages.{name} names no package of this environment"
    gaps = coverage.gaps({node.name: node.facts for node in packages.environment}, settings.gpus)
    for package, target in sorted({(gap.package, gap.target) for gap in gaps}):
        yield f"{package} lacks kernels for {target}; see `gen2nix gpus --target {target}`"
    yield from resolved.warnings


def notes(packages: Packages, decision: Decision) -> Iterator[str]:
    for node in packages.environment:
        if plugins := decision.links[node.id].plugins:
            lacking = sorted({library for libraries in plugins.values() for library in libraries})
            count = f"{len(plugins)} optional plug-in{'s' * (len(plugins) > 1)}"
            yield f"{node.id}: {count} left unlinked, for want of {some(lacking) or 'a whole file'}"
