"""Says what was decided and what deserves a look, for `why` and for `update`."""

from collections.abc import Collection, Iterator

from gen2nix.data import catalog
from gen2nix.decide import cuda
from gen2nix.decide.assign import Decision
from gen2nix.decide.cuda import coverage
from gen2nix.decide.needs import drivers, runtime
from gen2nix.decide.needs.linked import OPENED, is_ignored
from gen2nix.model.artifacts import LocalDirectory, is_public
from gen2nix.model.needs import Compilers, Cuda, Solved
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import Resolved
from gen2nix.model.record import LibraryRow, merged
from gen2nix.model.text import some

_PLUGIN = "only optional plug-ins need it, and they are left as they are"
_IGNORED = "ignore-missing names it"
_ON_REQUEST = f"{OPENED}, but of a large stack, which only system-libraries brings in"


def library_rows(packages: Packages, decision: Decision) -> tuple[LibraryRow, ...]:
    installed = {node.id: node for node in packages.installed}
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
            if supply.supplier != "driver":
                note(library, supply.supplier, supply.package, supply.reason, id)
        for library, evidence in links.gpu_driver.items():
            note(library, "driver", None, evidence, id)
        for library, evidence in links.host_drivers.items():
            if library in node.offers:  # The system's library has a row of its own.
                note(library, "driver", None, evidence, id)
        for library, evidence in links.loads.items():
            if library not in links.inputs:
                note(library, "system", None, evidence, id)
        if id in decision.components:
            for library in cuda.versioned(node.offers):
                note(library, "wheel", id, "")

    for library, evidence in decision.own.loads.items():
        note(library, "system", None, evidence)
    for library, evidence in decision.own.gpu_driver.items():
        note(library, "driver", None, evidence)
    for id, library, reason in _lacking(packages, installed.values(), decision):
        note(library, "none", None, reason, id)
    return merged([*rows, *_other_rows(packages, decision)])


def _other_rows(packages: Packages, decision: Decision) -> Iterator[LibraryRow]:
    """Yields what sources are built with, the programs, and those that are only offered."""
    named = decision.shell.programs | decision.own.programs
    found: list[tuple[str, ...]] = [("program", "", "system", *it) for it in named.items()]
    for id, links in decision.links.items():
        kinds = {"input": links.inputs, "tool": links.tools, "program": links.programs}
        found += [(kind, id, "system", *it) for kind in kinds for it in kinds[kind].items()]
    found += [("program", id, "none", *it) for id, *it in _offers(packages, decision)]
    for kind, id, supplier, name, reason in found:
        row = {"library": name, "supplier": supplier, "reason": reason, "kind": kind}
        yield LibraryRow.model_validate(row | {"needed_by": [id] if id else []})


def _offers(packages: Packages, decision: Decision) -> list[tuple[str, str, str]]:
    has = {name for it in (*decision.links.values(), decision.own) for name in it.programs}
    offers = runtime.offers(packages)
    return [(node.id, row.key, hint.evidence) for node, hint, row in offers if row.key not in has]


def _lacking(
    packages: Packages, installed: Collection[Node], decision: Decision
) -> Iterator[tuple[str, str, str]]:
    """Yields each package with a library that it goes without, and the most telling reason."""
    rare = [name for name, row in catalog.libraries(packages.settings).items() if row.on_request]
    in_wheels = {name for node in installed for name in node.offers}
    # One search serves all packages, so none lacks the driver where another brings it in.
    has_driver = decision.own.driver or any(decision.links[node.id].driver for node in installed)
    reasons = {}
    for node in installed:
        links = decision.links[node.id]
        if not has_driver:
            for library, reason in drivers.passed_over(node):
                reasons[node.id, library] = reason
        for fits in runtime.opened_among(node, rare):
            if in_wheels.union(links.supplies, links.loads).isdisjoint(fits):
                reasons[node.id, fits[0]] = _ON_REQUEST
        for library in node.links - links.supplies.keys() - node.offers:
            if is_ignored(node, library):
                reasons[node.id, library] = _IGNORED
        reasons |= {(node.id, it): _PLUGIN for lacking in links.plugins.values() for it in lacking}
    for it in decision.unmet:
        reasons[it.package, it.name] = f"{it.cause}, and {_IGNORED}" if it.is_settled else it.cause
    yield from ((id, library, reason) for (id, library), reason in reasons.items())


def _unmet_warnings(packages: Packages, decision: Decision) -> Iterator[str]:
    names: dict[tuple[str, str], list[str]] = {}
    for it in (it for it in decision.unmet if it.is_library and not it.is_settled):
        names.setdefault((it.package, it.cause), []).append(it.name)
    for (id, cause), lacking in names.items():
        yield (
            f"{id} may need {', '.join(lacking)}, but {cause}. Name another package for it, as "
            f'system-packages = {{ "{lacking[0]}" = "PACKAGE" }} in [tool.gen2nix], or, if it is '
            f"never used, list it in tool.gen2nix.packages.{packages.nodes[id].name}.ignore-missing"
        )
    for it in (it for it in decision.unmet if not it.is_library):
        yield (
            f"{it.package} may need {it.name}, but {it.cause}. If it does not, list that in "
            f"tool.gen2nix.packages.{packages.nodes[it.package].name}.without"
        )
    for node in packages.nodes.values():
        settled = (*node.rules.without, *node.rules.build_inputs, *node.rules.programs)
        for hint in packages.hints(node):
            if catalog.of(hint) is None and hint.name not in settled:
                key = "build-inputs" if hint.when == "build" else "programs"
                yield (
                    f"{node.id} needs {hint.name} ({hint.evidence}), which no table knows. Name "
                    f"the system's package in tool.gen2nix.packages.{node.name}.{key}, and "
                    f"{hint.name!r} in `without` there"
                )


def failures(resolved: Resolved) -> Iterator[str]:
    """Yields what is known to keep the plan from building."""
    yield from resolved.failures
    packages, offer = resolved.packages, resolved.offer
    if not isinstance(offer, Solved) or offer.pins is None:
        return
    settings, nodes = packages.settings, packages.nodes
    checks = [f"the check {name}" for name in settings.checks]
    kernels = ["`precompile`"] if settings.precompile else []
    with_cuda = [id for id in packages.builds if "cuda" in nodes[id].languages]
    is_compiled = any(isinstance(need, Compilers) for need in resolved.needs)
    users = {
        ("shell", "bash"): [*packages.builds, *checks, *kernels],
        ("compilers", "compilers"): ["the environment"] if is_compiled else [],
        ("cuda-toolkit", "CUDA toolkit"): [*with_cuda, *kernels],
    }
    wants_cuda = any(isinstance(need, Cuda) for need in resolved.needs)
    for (layer, what), needing in users.items():
        if needing and layer not in offer.pins.layers and (wants_cuda or layer != "cuda-toolkit"):
            yield (
                f"the channel has no {what} for {packages.target.platform}, so {some(needing)} "
                'cannot be built there. Take that out of `platforms`, or set system = "nixpkgs".'
            )


def warnings(resolved: Resolved, decision: Decision) -> Iterator[str]:
    packages, settings = resolved.packages, resolved.packages.settings
    yield from (choice.warning for choice in decision.components.values() if choice.warning)
    yield from resolved.offer.warnings if isinstance(resolved.offer, Solved) else ()
    yield from _unmet_warnings(packages, decision)
    artifacts = ((id, node.artifact) for id, node in packages.nodes.items())
    addresses = {id: it.url for id, it in artifacts if not isinstance(it, LocalDirectory)}
    if private := [id for id, address in addresses.items() if not is_public(address)]:
        yield (
            f"the address of {some(private)} may hold a token and is not written down, so each "
            "machine must run `gen2nix update` before it builds"
        )
    for name in sorted(settings.packages.keys() - {node.name for node in packages.nodes.values()}):
        yield f"tool.gen2nix.packages.{name} names no package of this environment"
    pins = resolved.offer.pins if isinstance(resolved.offer, Solved) else None
    facts = {
        it.name: cuda.as_supplied(it.name, it.facts, pins)
        if it.facts.is_remote_metadata
        else it.facts
        for it in packages.environment
    }
    gaps = coverage.gaps(facts, settings.gpus, decision.cuda)
    for package, target in sorted({(gap.package, gap.target) for gap in gaps}):
        yield f"{package} lacks kernels for {target}; see `gen2nix gpus --target {target}`"
    yield from resolved.warnings


def notes(packages: Packages, decision: Decision) -> Iterator[str]:
    for node in packages.installed:
        if plugins := decision.links[node.id].plugins:
            lacking = sorted({library for libraries in plugins.values() for library in libraries})
            count = f"{len(plugins)} optional plug-in{'s' * (len(plugins) > 1)}"
            yield f"{node.id}: {count} left unlinked, for want of {some(lacking) or 'a whole file'}"
    users: dict[str, list[str]] = {}
    for id, name, _ in sorted(_offers(packages, decision)):
        users.setdefault(name, []).append(id)
    if listed := ", ".join(f"{name} (for {some(users[name], 2)})" for name in sorted(users)):
        yield f"optional programs, which the `programs` setting adds: {listed}"
