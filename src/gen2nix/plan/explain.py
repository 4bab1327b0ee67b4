"""A draft's decisions as the rows that `why` shows. Pure."""

from gen2nix.decide import components
from gen2nix.generated.record import LibraryRow, merged
from gen2nix.plan.draft import Draft

_RUN_TIME = "opened by name at run time"
_PLUGIN = "only optional plug-ins need it, and they are left as they are"


def library_rows(draft: Draft) -> tuple[LibraryRow, ...]:
    decision = draft.decision
    installed = {node.id: node for node in (*draft.environment, *draft.shell)}
    rows = []

    def note(library: str, supplier: str, package: str | None, reason: str, *who: str) -> None:
        if package in decision.components:
            choice = decision.components[package]
            supplier, reason = choice.supplier, choice.reason
        row = {"library": library, "supplier": supplier, "package": package, "reason": reason}
        rows.append(LibraryRow.model_validate(row | {"needed_by": who}))

    for id, node in installed.items():
        links = decision.links[id]
        for library, supply in links.supplies.items():
            note(library, supply.supplier, supply.package, supply.reason, id)
        for library in links.loads:
            note(library, "system", None, _RUN_TIME, id)
        for library in {name for lacking in links.plugins.values() for name in lacking}:
            note(library, "none", None, _PLUGIN, id)
        if id in decision.components:
            for library in components.versioned(node.offers):
                note(library, "wheel", id, "")

    return merged(rows)
