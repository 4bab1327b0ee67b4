"""Describes each package as Nix is to build it."""

from collections.abc import Mapping
from dataclasses import replace

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.decide import cuda
from gen2nix.decide.assign import Decision
from gen2nix.decide.cuda import Choice, gpus
from gen2nix.decide.needs import runtime
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.packages import Node, Packages, reachable
from gen2nix.model.plan import (
    BuildEntry,
    ComponentEntry,
    DirectoryEntry,
    Entry,
    LocalSource,
    Resolved,
    ShimEntry,
    TrialEntry,
)
from gen2nix.model.record import History, Reads, answers_key

_USES = {(True, False): "environment", (False, True): "shell", (False, False): "build"}
_LARGE = 4
_UNWEIGHED = 64  # NVIDIA's wheels and compiled sources are taken to be so large.
_SUPPLIERS = {"system": "From the system:", "wheel": "From the wheel:", "open": "The wheel's, or"}


def of_packages(resolved: Resolved, decision: Decision) -> dict[str, Entry]:
    packages = resolved.packages
    wheel_links = {
        id: {n: s.package for n, s in sorted(it.supplies.items()) if s.package and s.package != id}
        for id, it in decision.links.items()
    }
    edges = {id: set(it.values()) for id, it in wheel_links.items()}
    # NVIDIA's compilers look for one another beside their own real files.
    compilers = {node.id for node in packages.environment if node.is_compiler}
    groups = find_cycles(edges | {id: edges[id] | compilers for id in compilers})
    cycle_of = {id: [id] for id in edges} | {id: group for group in groups for id in group}
    in_environment = {node.id for node in packages.environment}
    in_shell = {node.id for node in packages.shell}

    entries = {}
    for id, node in sorted(packages.nodes.items()):
        links, rules, cycle = decision.links[id], node.rules, cycle_of[id]
        at_run_time = {
            "variables": rules.variables,
            "caches": rules.caches,
            "driverDirectories": rules.driver_directories,
            "writable": rules.writable,
        }
        entry = replace(
            _origin(node, resolved.local),
            name=node.name if node.name != id else None,
            use=_USES.get((id in in_environment, id in in_shell)),
            megabytes=_megabytes(node) if id in in_environment else 0,
            pruned=gpus.pruned_kernels(node, packages.settings, decision.cuda),
            links={name: other for name, other in wheel_links[id].items() if other not in cycle},
            cycle=cycle[1:] if cycle[0] == id else (),
            part_of=cycle[0] if cycle[0] != id else None,
            system_libraries=links.system_libraries(),
            loads=sorted(links.loads),
            program_loads=runtime.opened_by_programs(node, links.loads),
            programs=sorted(links.programs),
            untouched=rules.untouched,
            writable_copy=rules.writable_copy,
            optional_plugins=list(links.plugins),
            copies=links.copies,
            ignore_missing=rules.ignore_missing,
            driver=links.driver,
            host_drivers=bool(links.host_drivers),
            priority=rules.priority,
            at_run_time={key: table for key, table in at_run_time.items() if table},
        )
        if id in decision.components:
            entry = _as_component(entry, node, decision.components[id])
        if id in packages.builds:
            entry = _as_built(entry, node, packages, cycle_of, decision)
        entries[id] = entry
    return entries


def _megabytes(node: Node) -> int:
    """Weighs a package for the image's layers, so roughly that few bumps change the result."""
    is_compiled = "c" in node.languages and not isinstance(node.artifact, LocalDirectory)
    size = _UNWEIGHED if node.component or is_compiled else (node.facts.size or 0) // 2**20
    return 2 ** (size.bit_length() - 1) if size >= _LARGE else 0


def _origin(node: Node, local: Mapping[str, LocalSource]) -> Entry:
    artifact = node.artifact
    if isinstance(artifact, LocalDirectory):
        return _of_directory(node, artifact, local[node.id])
    origin = {artifact.source: artifact.label}
    return Entry(
        version=node.version or "0.0.0",
        wheel=origin.get("wheel"),
        sdist=origin.get("sdist"),
        git=origin.get("git"),
        sha256=artifact.sha256,
        subdirectory=artifact.subdirectory,
    )


def _of_directory(node: Node, directory: LocalDirectory, source: LocalSource) -> Entry:
    reads = source.reads or Reads()
    history = reads.history or History()
    # A version in the package's code is not written down, since an edit changes it.
    version = node.version or history.version or "dynamic"
    trial = TrialEntry(
        is_complete=reads.is_complete,
        is_repository=history.is_repository,
        git=answers_key(history.answers),
        later_git=answers_key(history.later),
        commit=history.source.plain() if history.source else None,
        lfs=reads.lfs,
        links=source.links,
        requires_dist=reads.requires_dist,
    )
    if source.path is None:
        place = source.place if source.place != "." else ""
        return Entry(version=version, local=trial, sha256=source.copy, subdirectory=place)
    files = DirectoryEntry(
        path=source.path,
        top=source.top,
        place=source.top and source.place,
        exclude=source.exclude,
        entries=reads.entries if reads.is_complete else (),
        outside=reads.outside,
        copy=source.copy,
        submodules=source.submodules,
    )
    entry = Entry(version=version, directory=files, local=trial)
    if directory.editable and "c" in node.languages:
        return replace(entry, editable="compiled", steering=reads.steering)
    editable = "layout" if source.is_static else "whole"
    return replace(entry, editable=editable) if directory.editable else entry


def _as_component(entry: Entry, node: Node, choice: Choice) -> Entry:
    # CUDA's libraries open one another by bare name.
    exposed = not node.is_compiler and bool(node.offers)
    comment = f"{_SUPPLIERS[choice.supplier]} {choice.reason}."
    entry = replace(entry, comment=comment, exposed=exposed)
    name, shim = node.component or "", node.facts.shim
    if choice.rule is None or shim is None:
        return entry
    attrs = data.cuda().components[name].nixpkgs
    rule = ComponentEntry(name, choice.rule, node.version, attrs)
    libraries = [f.path for f in node.facts.elf if names.is_library(f.name)]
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
    entry: Entry, node: Node, packages: Packages, cycle_of: dict[str, list[str]], decision: Decision
) -> Entry:
    build, is_compiled = packages.builds[node.id], "c" in node.languages
    cuda = "cuda" in node.languages and decision.cuda is not None
    installed = {other.id for other in (*packages.environment, *packages.shell)}
    candidates = [other for other in build.requires if other.id in installed]
    candidates += [other for other in packages.environment if cuda and other.component]
    may_link = {
        other.id
        for other in candidates
        if is_compiled and not other.is_compiler and any(n.startswith("lib") for n in other.offers)
    }
    how = BuildEntry(
        backend=build.source.backend,
        backend_path=build.source.backend_path,
        compilers=is_compiled,
        cuda=cuda,
        cargo=build.crates is not None,
        inputs=sorted(decision.links[node.id].inputs),
        programs=sorted(decision.links[node.id].tools),
        env=dict(sorted(build.env.items())),
        config_settings=dict(sorted(build.config_settings.items())),
        requires=sorted({id for other in build.requires for id in cycle_of[other.id]}),
    )
    return replace(entry, may_link=sorted(may_link), build=how)


def find_cycles(links: Mapping[str, set[str]]) -> list[list[str]]:
    """Returns each group of two or more packages that all reach one another, sorted."""
    reach = {package: set(reachable(package, links)) for package in links if links[package]}
    groups = {
        tuple(sorted({package, *(o for o in others if package in reach.get(o, ()))}))
        for package, others in reach.items()
    }
    return [list(group) for group in sorted(groups) if len(group) > 1]
