"""Puts one plan together from what was gathered for it."""

import posixpath

from packaging.utils import canonicalize_name

from gen2nix.decide import cuda, entries, explain
from gen2nix.decide.assign import Decision, assign
from gen2nix.decide.cuda import gpus
from gen2nix.model.artifacts import Download, downloads
from gen2nix.model.constants import FORMAT
from gen2nix.model.needs import Deferred
from gen2nix.model.plan import ImageEntry, NixPlan, Plan, Resolved
from gen2nix.model.record import Record
from gen2nix.model.text import as_regex


def decide(resolved: Resolved) -> Plan:
    packages, offer = resolved.packages, resolved.offer
    decision = assign(packages, resolved.needs, offer)
    replaced = {id for id, choice in decision.components.items() if choice.supplier == "system"}
    wheels = (n for n in packages.environment if n.artifact.source == "wheel")
    # This is the order of nix/lib/environment.nix.
    ranked = sorted(wheels, key=lambda node: (node.rules.priority, node.id), reverse=True)
    # The pinned toolkit may be only the nearest to the environment's release.
    targets = gpus.targets(packages, decision.cuda if isinstance(offer, Deferred) else offer.cuda)
    return Plan(
        resolved=resolved,
        nix=_for_nix(resolved, decision, targets),
        record=_record(resolved, decision),
        pins=None if isinstance(offer, Deferred) else offer.pins,
        artifacts=artifacts(resolved),
        wheels=[node for node in ranked if node.id not in replaced],
        failures=list(explain.failures(resolved)),
        warnings=[*explain.warnings(resolved, decision), *targets.warnings],
        notes=list(explain.notes(packages, decision)),
    )


def artifacts(resolved: Resolved) -> list[Download]:
    """Returns what to fetch. A wheel that nixpkgs may replace is left to Nix if it can fetch it."""
    spared = ("system", "open") if resolved.nix_can_fetch else ("system",)
    choices = cuda.choose(resolved.packages, resolved.offer)
    skipped = {id for id, choice in choices.items() if choice.supplier in spared}
    nodes = (node for id, node in resolved.packages.nodes.items() if id not in skipped)
    pinned = (build.crates for build in resolved.packages.builds.values() if build.crates)
    crates = (crate.download for it in pinned for crate in it.crates)
    return [*downloads(node.artifact for node in nodes), *resolved.tools, *crates]


def _for_nix(resolved: Resolved, decision: Decision, targets: gpus.Targets) -> NixPlan:
    packages, settings, offer = resolved.packages, resolved.packages.settings, resolved.offer
    local = [resolved.local[node.id] for node in packages.environment if node.id in resolved.local]
    inputs = {name for it in decision.links.values() for name in it.inputs if name in offer.places}
    scripts = sorted({script for source in local for script in source.scripts})
    return NixPlan(
        format=FORMAT,
        system=settings.system,
        settings=resolved.settings_digest,
        platform=packages.target.platform,
        python=packages.target.flavour,
        cuda=decision.cuda,
        jit=decision.jit,
        imports=settings.imports,
        scripts=scripts,
        project=None if (directory := posixpath.normpath(settings.project)) == "." else directory,
        members=sorted(map(canonicalize_name, settings.members)),
        image=_image(resolved),
        command=settings.command or (_own_script(resolved) if len(scripts) > 1 else []),
        checks=dict(sorted(settings.checks.items())),
        variables=dict(sorted(settings.variables.items())),
        gpus=targets.architectures,
        architectures=targets.variables,
        kernels=gpus.kernels_to_precompile(packages, targets),
        toolkit=offer.toolkit if isinstance(offer, Deferred) else None,
        system_libraries={
            name: offer.places[name] for name in sorted(decision.system_libraries() | inputs)
        },
        system_programs=dict(sorted(offer.programs.items())),
        programs=sorted(decision.own.programs),
        shell_programs=sorted(decision.shell.programs),
        loads=sorted(decision.own.loads),
        driver=decision.own.driver,
        host_drivers=bool(decision.own.host_drivers),
        tools={tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in resolved.tools},
        uv=packages.uv.id,
        packages=entries.of_packages(resolved, decision),
    )


def _image(resolved: Resolved) -> ImageEntry:
    globs = resolved.packages.settings.image.files
    files = None if globs is None else {glob: as_regex(glob) for glob in sorted(globs)}
    project_name = resolved.project_name if resolved.name == "default" else None
    return ImageEntry(project_name, files, resolved.with_credentials)


def _own_script(resolved: Resolved) -> list[str]:
    """Picks among several scripts: the root's only one, or the one of the root's name."""
    for root in (it for it in resolved.packages.environment if it.artifact.label == "."):
        scripts = resolved.local[root.id].scripts
        fits = [it for it in scripts if canonicalize_name(it) == root.name] or list(scripts)
        return fits if len(fits) == 1 else []
    return []


def _record(resolved: Resolved, decision: Decision) -> Record:
    selection, builds = resolved.selection, sorted(resolved.packages.builds.items())
    in_environment = {(it.name, it.version, it.label) for it in selection.environment}
    shell = (it for it in selection.shell if (it.name, it.version, it.label) not in in_environment)
    return Record(
        format=FORMAT,
        system=resolved.packages.settings.system,
        project=posixpath.normpath(resolved.packages.settings.project),
        python=selection.target.python,
        glibc=selection.target.glibc,
        cuda=decision.cuda,
        jit=decision.jit,
        packages=tuple(selection.environment),
        shell=tuple(shell),
        locked=dict(sorted(resolved.locked.items())),
        answers=dict(sorted(resolved.answers.items())),
        trial_results={id: it.trial for id, it in builds if it.trial.hints or it.trial.outcome},
        cargo={id: it.crates for id, it in builds if it.crates},
        pruned={
            node.name: tuple(pruned)
            for node in resolved.packages.environment
            if (pruned := gpus.pruned_kernels(node, resolved.packages.settings, decision.cuda))
        },
        libraries=explain.library_rows(resolved.packages, decision),
    )
