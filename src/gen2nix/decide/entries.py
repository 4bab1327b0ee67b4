"""Describes each package as Nix is to build it."""

from collections.abc import Mapping
from dataclasses import replace

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.decide import cuda, cycles
from gen2nix.decide.assign import Decision
from gen2nix.decide.cuda import Choice, gpus
from gen2nix.decide.needs import runtime
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.packages import Node, Packages
from gen2nix.model.plan import (
    BuildEntry,
    ComponentEntry,
    DirectoryEntry,
    Entry,
    LocalSource,
    Resolved,
    ShimEntry,
    TrialEntry,
    TrimmedEntry,
)
from gen2nix.model.record import History, SourceFiles, git_results_key

# The keys tell whether the environment and the dev shell have a package. Most are in both.
_USES = {(True, False): "environment", (False, True): "shell", (False, False): "build"}
_LARGE_MEGABYTES = 4
_ASSUMED_MEGABYTES = 64  # NVIDIA's wheels and compiled sources are taken to be so large.
_SUPPLIERS = {"system": "From the provider:", "wheel": "From the wheel:", "open": "The wheel's, or"}


def of_packages(
    resolved: Resolved,
    decision: Decision,
    cycle_of: cycles.Cycles,
    trimmed: Mapping[str, TrimmedEntry],
) -> dict[str, Entry]:
    packages = resolved.packages
    in_environment = {node.id for node in packages.environment}
    in_shell = {node.id for node in packages.shell}

    entries = {}
    for _, node in sorted(packages.nodes.items()):
        links = decision.links[node.id]
        cycle = [member.id for member in cycle_of[node.id]]
        others = cycles.wheel_links(node.id, decision).items()
        pruning = gpus.pruning(node, packages.settings, decision.cuda)
        entry = replace(
            _origin(node, resolved.local),
            name=node.name if node.name != node.id else None,
            use=_USES.get((node.id in in_environment, node.id in in_shell)),
            megabytes=_megabytes(node) if node.id in in_environment else 0,
            pruned=pruning.architectures,
            cut=pruning.files,
            pruned_modules=node.modules if pruning.architectures else (),
            trimmed=trimmed.get(node.id),
            links={soname: other for soname, other in others if other not in cycle},
            cycle=cycle[1:] if cycle[0] == node.id else (),
            part_of=cycle[0] if cycle[0] != node.id else None,
            system_libraries=links.system_libraries(),
            loads=sorted(links.loads),
            program_loads=runtime.opened_by_programs(node, links.loads),
            programs=sorted(links.programs),
            untouched=node.rules.untouched,
            writable_copy=node.rules.writable_copy,
            optional_plugins=list(links.plugins),
            unloaded=links.unloaded,
            copies=links.copies,
            ignore_missing=node.rules.ignore_missing,
            driver=links.driver,
            host_drivers=bool(links.host_drivers),
            bash=bool(links.bash),
            priority=cycle_of[node.id][-1].rules.priority,
            at_run_time=_at_run_time(node),
        )
        if node.id in decision.components:
            entry = _as_component(entry, node, decision.components[node.id])
        if node.id in packages.builds:
            entry = _as_built(entry, node, packages, cycle_of, decision)
        entries[node.id] = entry
    return entries


def _at_run_time(node: Node) -> dict[str, Mapping[str, object]]:
    tables: dict[str, Mapping[str, object]] = {
        "variables": node.rules.variables,
        "caches": node.rules.caches,
        "warm": node.rules.warm,
        "driverDirectories": node.rules.driver_directories,
        "fixes": node.rules.fixes,
        "writable": node.rules.writable,
    }
    return {key: table for key, table in tables.items() if table}


def _megabytes(node: Node) -> int:
    """Weighs a package for the image's layers, so roughly that few bumps change the result."""
    is_compiled = "c" in node.languages and not isinstance(node.artifact, LocalDirectory)
    size = _ASSUMED_MEGABYTES if node.component or is_compiled else node.facts.size // 2**20
    return 2 ** (size.bit_length() - 1) if size >= _LARGE_MEGABYTES else 0


def _origin(node: Node, local: Mapping[str, LocalSource]) -> Entry:
    artifact = node.artifact
    if isinstance(artifact, LocalDirectory):
        return _local_entry(node, artifact, local[node.id])
    origin = {artifact.source: artifact.label}
    return Entry(
        version=node.version or "0.0.0",
        wheel=origin.get("wheel"),
        sdist=origin.get("sdist"),
        git=origin.get("git"),
        sha256=artifact.sha256,
        subdirectory=artifact.subdirectory,
    )


def _local_entry(node: Node, artifact: LocalDirectory, source: LocalSource) -> Entry:
    files = source.files or SourceFiles()
    history = files.history or History()
    # A version in the package's code is not written down, since an edit changes it.
    version = node.version or history.version or "dynamic"
    trial = TrialEntry(
        is_complete=files.is_complete,
        is_repository=history.is_repository,
        git=git_results_key(history.results),
        later_git=git_results_key(history.later),
        commit=history.source.plain() if history.source else None,
        lfs=files.lfs,
        links=source.links,
        requires_dist=files.requires_dist,
    )
    if source.path is None:
        subdirectory = "" if source.subdirectory == "." else source.subdirectory
        return Entry(version=version, local=trial, sha256=source.copy, subdirectory=subdirectory)
    directory = DirectoryEntry(
        path=source.path,
        repo_root=source.repo_root,
        subdirectory=source.subdirectory if source.repo_root else None,
        exclude=source.exclude,
        entries=files.entries if files.is_complete else (),
        extent=None if files.extent == "entries" else files.extent,
        outside=files.outside,
        copy=source.copy,
        submodules=source.submodules,
    )
    entry = Entry(version=version, directory=directory, local=trial)
    if not artifact.editable:
        return entry
    if "c" in node.languages:
        return replace(entry, editable="compiled", build_time_modules=files.build_time_modules)
    return replace(entry, editable="layout" if source.is_static else "whole")


def _as_component(entry: Entry, node: Node, choice: Choice) -> Entry:
    # CUDA's libraries open one another by bare name.
    exposed = not node.is_compiler and bool(node.offers)
    comment = f"{_SUPPLIERS[choice.supplier]} {choice.reason}."
    entry = replace(entry, comment=comment, exposed=exposed)
    name = node.component or ""
    shim = node.facts.shim
    if choice.rule is None or shim is None:
        return entry
    attrs = data.cuda().components[name].nixpkgs
    rule = ComponentEntry(name, choice.rule, node.version, attrs)
    libraries = [file.path for file in node.facts.elf if names.is_library(file.name)]
    return replace(
        entry,
        component=rule if choice.supplier == "open" else ComponentEntry(name),
        shim=ShimEntry(
            sonames=cuda.versioned(node.offers),
            libraries=sorted([*libraries, *shim.archives]),
            includes=shim.includes,
            modules=shim.modules,
            dist_info=shim.dist_info,
            metadata=shim.metadata,
        ),
    )


def _as_built(
    entry: Entry, node: Node, packages: Packages, cycle_of: cycles.Cycles, decision: Decision
) -> Entry:
    build = packages.builds[node.id]
    uses_cuda = "cuda" in node.languages and decision.cuda is not None
    requires: set[str] = set()
    for requirement in build.requires:
        requires.update(member.id for member in cycle_of[requirement.id])
    build_entry = BuildEntry(
        backend=build.source.backend,
        backend_path=build.source.backend_path,
        compilers="c" in node.languages,
        cuda=uses_cuda,
        cargo=build.crates is not None,
        inputs=sorted(decision.links[node.id].inputs),
        programs=sorted(decision.links[node.id].tools),
        env=dict(sorted(build.env.items())),
        config_settings=dict(sorted(build.config_settings.items())),
        requires=sorted(requires),
    )
    return replace(entry, may_link=_may_link(node, packages, uses_cuda), build=build_entry)


def _may_link(node: Node, packages: Packages, uses_cuda: bool) -> list[str]:
    """Returns the installed packages whose libraries a source's compiled code can link."""
    if "c" not in node.languages:
        return []
    installed = {other.id for other in packages.installed}
    candidates = [other for other in packages.builds[node.id].requires if other.id in installed]
    if uses_cuda:
        candidates += [other for other in packages.environment if _is_from_nvidia(other)]
    linkable = set()
    for other in candidates:
        if not other.is_compiler and any(name.startswith("lib") for name in other.offers):
            linkable.add(other.id)
    return sorted(linkable)


def _is_from_nvidia(node: Node) -> bool:
    """NVIDIA's wheels of libraries install into one directory, also those that no table names."""
    return bool(node.component) or any(file.path.startswith("nvidia/") for file in node.facts.elf)
