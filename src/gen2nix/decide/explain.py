"""Says what was decided and what deserves a look, for `why` and for `update`."""

from collections.abc import Iterable, Iterator

from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide import cuda
from gen2nix.decide.assign import Decision
from gen2nix.decide.cuda import coverage, gpus
from gen2nix.decide.needs import drivers, runtime
from gen2nix.decide.needs.linked import OPENED, Links, is_ignored
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.credentials import is_public
from gen2nix.model.needs import Compilers, Cuda, LibraryPackage, ProgramPackage, Solved
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import Resolved
from gen2nix.model.record import LibraryRow, merged
from gen2nix.model.text import some

_PLUGIN = "only optional plug-ins need it, and they are left as they are"
_IGNORED = "ignore-missing names it"
_ON_REQUEST = f"{OPENED}, but of a large stack, which only system-libraries brings in"


def library_rows(packages: Packages, decision: Decision) -> tuple[LibraryRow, ...]:
    rows: list[LibraryRow] = []
    for node in packages.installed:
        rows += _package_rows(node, decision)
    for library, evidence in decision.own.loads.items():
        rows.append(_row(library, "system", evidence))
    for library, evidence in decision.own.gpu_driver.items():
        rows.append(_row(library, "driver", evidence))
    for library, evidence in decision.own.host_drivers.items():
        if names.is_pam(library):
            rows.append(_row(library, "driver", evidence))
    unmet = {need.name for need in decision.unmet}
    known = catalog.libraries(packages.settings)
    for (package_id, library), reason in _reasons_for_lacking(packages, decision).items():
        is_offered = library in known and library not in unmet and reason != _IGNORED
        row = _row(library, "none", reason, package_id)
        rows.append(row.model_copy(update={"is_offered": is_offered}))
    rows += _input_and_program_rows(packages, decision)
    return merged(rows)


def _row(
    name: str,
    supplier: str,
    reason: str,
    needed_by: str = "",
    *,
    wheel: str | None = None,
    kind: str = "library",
) -> LibraryRow:
    return LibraryRow.model_validate(
        {
            "library": name,
            "supplier": supplier,
            "package": wheel,
            "reason": reason,
            "needed_by": [needed_by] if needed_by else [],
            "kind": kind,
        }
    )


def _package_rows(node: Node, decision: Decision) -> Iterator[LibraryRow]:
    """Yields the libraries that one package links or opens, or has as a CUDA component."""
    links = decision.links[node.id]
    for library, supply in links.supplies.items():
        if supply.supplier == "driver":
            continue
        if supply.package and supply.package in decision.components:
            choice = decision.components[supply.package]
            yield _row(library, choice.supplier, choice.reason, node.id, wheel=supply.package)
        else:
            yield _row(library, supply.supplier, supply.reason, node.id, wheel=supply.package)
    for library, evidence in links.gpu_driver.items():
        yield _row(library, "driver", evidence, node.id)
    for library, evidence in links.host_drivers.items():
        # The provider's library has a row of its own.
        if library in node.offers or names.is_pam(library):
            yield _row(library, "driver", evidence, node.id)
    for library, evidence in links.loads.items():
        if library not in links.inputs:
            yield _row(library, "system", evidence, node.id)
    if node.id in decision.components:
        choice = decision.components[node.id]
        for library in cuda.versioned(node.offers):
            yield _row(library, choice.supplier, choice.reason, wheel=node.id)


def _input_and_program_rows(packages: Packages, decision: Decision) -> Iterator[LibraryRow]:
    """Yields what sources are built with, the programs, and those that are only offered."""
    for name, evidence in (decision.shell.programs | decision.own.programs).items():
        yield _row(name, "system", evidence, kind="program")
    for package_id, links in decision.links.items():
        by_kind = {"input": links.inputs, "tool": links.tools, "program": links.programs}
        for kind, evidence_by_name in by_kind.items():
            for name, evidence in evidence_by_name.items():
                yield _row(name, "system", evidence, package_id, kind=kind)
        if links.bash:
            yield _row("bash", "system", links.bash, package_id, kind="program")
    for package_id, name, evidence in _absent_optional_programs(packages, decision):
        yield _row(name, "none", evidence, package_id, kind="program")


def _absent_optional_programs(
    packages: Packages, decision: Decision
) -> Iterator[tuple[str, str, str]]:
    """Yields each package's id with a program that it can use and lacks, and the evidence."""
    supplied: set[str] = set()
    for links in (*decision.links.values(), decision.own):
        supplied.update(links.programs)
    for node, hint, row in runtime.optional_uses(packages):
        if isinstance(row, ProgramPackage) and row.key not in supplied:
            yield node.id, row.key, hint.evidence


def _absent_optional_libraries(
    packages: Packages, decision: Decision
) -> Iterator[tuple[str, str, str]]:
    """Does the same for libraries, each by the name that `system-libraries` takes."""
    supplied = decision.system_libraries()
    for node, hint, row in runtime.optional_uses(packages):
        sonames = row.setting_names if isinstance(row, LibraryPackage) else []
        if sonames and supplied.isdisjoint([row.key, *sonames]):
            yield node.id, sonames[0], hint.evidence


def _reasons_for_lacking(packages: Packages, decision: Decision) -> dict[tuple[str, str], str]:
    """Returns the most telling reason for each package's id and each library that it lacks."""
    installed = packages.installed
    rare = [name for name, row in catalog.libraries(packages.settings).items() if row.on_request]
    in_wheels: set[str] = set()
    for node in installed:
        in_wheels |= node.offers
    # One search serves all packages, so none lacks the driver where another brings it in.
    has_driver = decision.own.driver or any(decision.links[node.id].driver for node in installed)

    reasons = {}  # A later reason is more telling, and replaces an earlier one.
    for package_id, library, evidence in _absent_optional_libraries(packages, decision):
        reasons[package_id, library] = f"{evidence}, but the package is not about it"
    for node in installed:
        links = decision.links[node.id]
        if not has_driver:
            for library, reason in drivers.withheld_libraries(node):
                reasons[node.id, library] = reason
        for sonames in runtime.opened_among(node, rare):
            if in_wheels.union(links.supplies, links.loads).isdisjoint(sonames):
                reasons[node.id, sonames[0]] = _ON_REQUEST
        for library in node.links - links.supplies.keys() - node.offers:
            if is_ignored(node, library):
                reasons[node.id, library] = _IGNORED
        for library in _lacked_by_plugins(links):
            reasons[node.id, library] = _PLUGIN
        for path, package in links.unloaded.items():
            for library in links.plugins.get(path, ()):
                reasons[node.id, library] = (
                    f"{path} needs it and is left unlinked, since `import {package}` works without"
                )
    for need in decision.unmet:
        reason = f"{need.cause}, and {_IGNORED}" if need.is_settled else need.cause
        reasons[need.package, need.name] = reason
    return reasons


def _lacked_by_plugins(links: Links) -> list[str]:
    sonames: set[str] = set()
    for lacking in links.plugins.values():
        sonames.update(lacking)
    return sorted(sonames)


def failures(resolved: Resolved) -> Iterator[str]:
    """Yields what is known to keep the plan from building."""
    yield from resolved.failures
    yield from gpus.mismatched_kernel_wheels(resolved.packages)
    offer = resolved.offer
    if not isinstance(offer, Solved) or offer.pins is None:
        return
    packages = resolved.packages
    checks = [f"the check {name}" for name in packages.settings.checks]
    kernels = ["`precompile`"] if packages.settings.precompile else []

    # Each layer has a description, and what cannot be built without it.
    layers = [("shell", "bash", [*packages.builds, *checks, *kernels])]
    if any(isinstance(need, Compilers) for need in resolved.needs):
        layers.append(("compilers", "compilers", ["the environment"]))
    if any(isinstance(need, Cuda) for need in resolved.needs):
        sources = [packages.nodes[package_id] for package_id in packages.builds]
        cuda_sources = [node.id for node in sources if "cuda" in node.languages]
        layers.append(("cuda-toolkit", "CUDA toolkit", [*cuda_sources, *kernels]))

    for layer, description, users in layers:
        if users and layer not in offer.pins.layers:
            yield (
                f"conda-forge has no {description} for {packages.target.platform}, so "
                f"{some(users)} cannot be built there. Take that out of `platforms`, or set "
                'system = "nixpkgs".'
            )


def warnings(resolved: Resolved, decision: Decision) -> Iterator[str]:
    packages = resolved.packages
    for choice in decision.components.values():
        if choice.warning:
            yield choice.warning
    if isinstance(resolved.offer, Solved):
        yield from resolved.offer.warnings
    yield from _unmet_warnings(packages, decision)
    yield from _unknown_hint_warnings(packages)
    if private := _with_private_urls(packages.nodes.values()):
        yield (
            f"the URL of {some(private)} may hold a token and is not written down, so each "
            "machine must run `gen2nix update` before it builds"
        )
    package_names = {node.name for node in packages.nodes.values()}
    for name in sorted(packages.settings.packages.keys() - package_names):
        yield f"tool.gen2nix.packages.{name} names no package of this environment"
    yield from _kernel_warnings(resolved, decision)
    yield from resolved.warnings


def _unmet_warnings(packages: Packages, decision: Decision) -> Iterator[str]:
    libraries: dict[tuple[str, str], list[str]] = {}
    for need in decision.unmet:
        if need.is_library and not need.is_settled:
            libraries.setdefault((need.package, need.cause), []).append(need.name)
    for (package_id, cause), lacking in libraries.items():
        table = f"tool.gen2nix.packages.{packages.nodes[package_id].name}"
        yield (
            f"{package_id} may need {', '.join(lacking)}, but {cause}. Name another package for "
            f'it, as system-packages = {{ "{lacking[0]}" = "PACKAGE" }} in [tool.gen2nix], or set '
            f'system = "nixpkgs", or, if it is never used, list it in {table}.ignore-missing'
        )
    for need in decision.unmet:
        if not need.is_library:
            yield (
                f"{need.package} may need {need.name}, but {need.cause}. If it does not, list "
                f"that in tool.gen2nix.packages.{packages.nodes[need.package].name}.without"
            )


def _unknown_hint_warnings(packages: Packages) -> Iterator[str]:
    for node in packages.nodes.values():
        settled = (*node.rules.without, *node.rules.build_inputs, *node.rules.programs)
        for hint in packages.hints(node):
            if catalog.of(hint) is None and hint.name not in settled:
                key = "build-inputs" if hint.when == "build" else "programs"
                yield (
                    f"{node.id} needs {hint.name} ({hint.evidence}), which no table knows. Name "
                    f"the provider's package in tool.gen2nix.packages.{node.name}.{key}, and "
                    f"{hint.name!r} in `without` there"
                )


def _with_private_urls(nodes: Iterable[Node]) -> list[str]:
    package_ids = []
    for node in nodes:
        if not isinstance(node.artifact, LocalDirectory) and not is_public(node.artifact.url):
            package_ids.append(node.id)
    return package_ids


def _kernel_warnings(resolved: Resolved, decision: Decision) -> Iterator[str]:
    pins = resolved.offer.pins if isinstance(resolved.offer, Solved) else None
    facts = {}
    for node in resolved.packages.environment:
        if node.facts.is_remote_metadata:
            facts[node.name] = cuda.as_supplied(node.name, node.facts, pins)
        else:
            facts[node.name] = node.facts
    gaps = coverage.gaps(facts, resolved.packages.settings.gpus, decision.cuda)
    for package, target in sorted({(gap.package, gap.target) for gap in gaps}):
        yield f"{package} lacks kernels for {target}; see `gen2nix gpus --target {target}`"


def notes(packages: Packages, decision: Decision) -> Iterator[str]:
    for node in packages.installed:
        links = decision.links[node.id]
        if links.plugins:
            count = len(links.plugins)
            noun = "plug-in" if count == 1 else "plug-ins"
            lacking = some(_lacked_by_plugins(links)) or "a whole file"
            yield f"{node.id}: {count} optional {noun} left unlinked, for lack of {lacking}"

    yield from gpus.notes_on_downloads(packages)

    users: dict[str, list[str]] = {}
    for package_id, program, _ in sorted(_absent_optional_programs(packages, decision)):
        users.setdefault(program, []).append(package_id)
    if users:
        listed = ", ".join(f"{name} (for {some(users[name], 2)})" for name in sorted(users))
        yield f"optional programs, which the `programs` setting adds: {listed}"
