"""Puts one plan together from what was gathered for it."""

import posixpath
from collections.abc import Mapping

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.decide import cuda, cycles, entries, explain, trim
from gen2nix.decide.assign import Decision, assign
from gen2nix.decide.cuda import gpus
from gen2nix.decide.needs import drivers
from gen2nix.model.artifacts import Artifact, Download, downloads
from gen2nix.model.constants import FORMAT
from gen2nix.model.needs import Deferred
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import AssetsEntry, Entry, ImageEntry, NixPlan, Plan, Resolved, TrimEntry
from gen2nix.model.record import Record
from gen2nix.model.text import as_regex


def decide(resolved: Resolved) -> Plan:
    packages = resolved.packages
    offer = resolved.offer
    decision = assign(packages, resolved.needs, offer)
    # The pinned toolkit may be only the nearest to the environment's release.
    release = decision.cuda if isinstance(offer, Deferred) else offer.cuda
    targets = gpus.targets(packages, release, offer.architectures)
    cycle_of = cycles.of_packages(packages, decision)
    wheels = _ranked_wheels(packages, decision, cycle_of)
    nix_plan = _nix_plan(resolved, decision, cycle_of, wheels, targets)
    return Plan(
        resolved=resolved,
        nix=nix_plan,
        record=_record(resolved, decision, nix_plan.packages),
        pins=None if isinstance(offer, Deferred) else offer.pins,
        artifacts=artifacts(resolved),
        wheels=wheels,
        failures=list(explain.failures(resolved)),
        warnings=[*explain.warnings(resolved, decision), *targets.warnings],
        notes=list(explain.notes(packages, decision)),
    )


def artifacts(resolved: Resolved) -> list[Download]:
    """Returns what to fetch. A wheel that nixpkgs may replace is left to Nix if it can fetch it."""
    spared = ("system", "open") if resolved.nix_can_fetch else ("system",)
    choices = cuda.choose(resolved.packages, resolved.offer)
    wanted: list[Artifact] = []
    for node in resolved.packages.nodes.values():
        if node.id not in choices or choices[node.id].supplier not in spared:
            wanted.append(node.artifact)
    wanted += resolved.tools
    for build in resolved.packages.builds.values():
        if build.crates:
            wanted += [crate.download for crate in build.crates.crates]
    return downloads(wanted)


def _ranked_wheels(packages: Packages, decision: Decision, cycle_of: cycles.Cycles) -> list[Node]:
    """Returns the wheels that are installed, in the order of nix/lib/environment.nix."""
    wheels = []
    for node in packages.environment:
        choice = decision.components.get(node.id)
        is_replaced = choice is not None and choice.supplier == "system"
        if node.artifact.source == "wheel" and not is_replaced:
            wheels.append(node)
    return cycles.ranked(wheels, cycle_of)


def _nix_plan(
    resolved: Resolved,
    decision: Decision,
    cycle_of: cycles.Cycles,
    wheels: list[Node],
    targets: gpus.Targets,
) -> NixPlan:
    packages = resolved.packages
    settings = packages.settings
    offer = resolved.offer
    libraries = set(decision.system_libraries())
    for links in decision.links.values():
        libraries.update(name for name in links.inputs if name in offer.places)
    scripts = _scripts(resolved)
    project = posixpath.normpath(settings.project)
    trimmed = {}
    if settings.image.trim:
        has_toolkit = packages.has_toolkit and decision.cuda is not None
        trimmed = trim.of_packages(wheels, has_toolkit)
    planned = entries.of_packages(resolved, decision, cycle_of, trimmed)
    name = resolved.metadata.get("name")
    return NixPlan(
        format=FORMAT,
        pname=name and canonicalize_name(name),
        version=_version(resolved, planned),
        system=settings.system,
        platform=packages.target.platform,
        python=packages.target.flavour,
        cuda=decision.cuda,
        jit=packages.jit,
        without_toolkit=settings.jit == "c",
        plain_stdlib=not settings.patch_stdlib,
        imports=[module for module in settings.imports if _is_here(module, resolved)],
        scripts=scripts,
        project=None if project == "." else project,
        members=sorted(map(canonicalize_name, settings.members)),
        image=_image(resolved),
        command=settings.command or (_own_script(resolved) if len(scripts) > 1 else []),
        checks=dict(sorted(settings.checks.items())),
        variables=dict(sorted(settings.variables.items())),
        assets=AssetsEntry(data.models().other_caches) if resolved.assets else None,
        gpus=targets.architectures,
        pruned_for=settings.gpus if any(entry.pruned for entry in planned.values()) else (),
        architectures=targets.variables,
        kernels=gpus.kernels_to_precompile(packages, targets),
        toolkit=offer.toolkit if isinstance(offer, Deferred) else None,
        system_libraries={name: offer.places[name] for name in sorted(libraries)},
        system_programs=dict(sorted(offer.programs.items())),
        programs=sorted(decision.own.programs),
        shell_programs=sorted(decision.shell.programs),
        loads=sorted(decision.own.loads),
        driver=decision.own.driver,
        host_drivers=bool(decision.own.host_drivers),
        tools={tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in resolved.tools},
        uv=packages.uv.id,
        packages=planned,
    )


def _is_here(module: str, resolved: Resolved) -> bool:
    return module.partition(".")[0] not in resolved.absent_modules


def _version(resolved: Resolved, planned: Mapping[str, Entry]) -> str | None:
    """Returns the project's version, unless only its build can tell."""
    for node in resolved.packages.environment:
        entry = planned[node.id]
        if node.artifact.label == "." and entry.local:
            return None if entry.local.commit or entry.version == "dynamic" else entry.version
    return resolved.metadata.get("version")


def _image(resolved: Resolved) -> ImageEntry:
    settings = resolved.packages.settings
    globs = settings.image.files
    files = None if globs is None else {glob: as_regex(glob) for glob in sorted(globs)}
    project_name = resolved.project_name if resolved.name == "default" else None
    capabilities = drivers.capabilities(resolved.packages, resolved.needs)
    trimmed = None
    if settings.image.trim:
        unused = trim.unused_libraries(resolved.packages.environment, settings.system_libraries)
        trimmed = TrimEntry(unused, data.system().trimmed_of_compilers)
    return ImageEntry(
        project_name=project_name,
        files=files,
        with_credentials=resolved.with_credentials,
        capabilities=capabilities,
        trim=trimmed,
        zstd=settings.image.compression == "zstd",
        name=settings.image.name,
        tag=settings.image.tag,
        ports=sorted(set(settings.image.ports)),
        labels=dict(sorted(settings.image.labels.items())),
    )


def _scripts(resolved: Resolved) -> list[str]:
    scripts: set[str] = set()
    for node in resolved.packages.environment:
        if node.id in resolved.local:
            scripts.update(resolved.local[node.id].scripts)
    return sorted(scripts)


def _own_script(resolved: Resolved) -> list[str]:
    """Picks among several scripts: the root's only one, or the one of the root's name."""
    for node in resolved.packages.environment:
        if node.artifact.label == ".":
            scripts = resolved.local[node.id].scripts
            same_name = [script for script in scripts if canonicalize_name(script) == node.name]
            candidates = same_name or list(scripts)
            return candidates if len(candidates) == 1 else []
    return []


def _record(resolved: Resolved, decision: Decision, planned: Mapping[str, Entry]) -> Record:
    selection = resolved.selection
    packages = resolved.packages
    target = packages.target
    in_environment = set(map(_identity, selection.environment))
    shell = [artifact for artifact in selection.shell if _identity(artifact) not in in_environment]

    trial_results = {}
    cargo = {}
    for package_id, build in sorted(packages.builds.items()):
        if build.trial.hints or build.trial.outcome:
            trial_results[package_id] = build.trial
        if build.crates:
            cargo[package_id] = build.crates
    pruned = {}
    cuda_sources = []
    for node in packages.environment:
        if decision.cuda and "cuda" in node.languages:
            cuda_sources.append(node.id)
        if kernels := planned[node.id].pruned:
            pruned[node.name] = tuple(kernels)
    with_nvcc = [node for node in packages.nodes.values() if "cuda" in node.languages]

    return Record(
        format=FORMAT,
        system=packages.settings.system,
        project=posixpath.normpath(packages.settings.project),
        python=target.python,
        glibc=None if target.is_mac else target.os_version,
        macos=target.os_version if target.is_mac else None,
        cuda=decision.cuda,
        jit=packages.jit,
        packages=tuple(selection.environment),
        shell=tuple(shell),
        locked=dict(sorted(resolved.locked.items())),
        backends=dict(sorted(resolved.backends.items())),
        trial_results=trial_results,
        cargo=cargo,
        pruned=pruned,
        cuda_sources=tuple(cuda_sources),
        nvcc_builds=len(with_nvcc) + len(packages.settings.precompile) if decision.cuda else 0,
        libraries=explain.library_rows(packages, decision),
    )


def _identity(artifact: Artifact) -> tuple[str, str | None, str]:
    return artifact.name, artifact.version, artifact.label
