"""Finds the libraries and the programs that a source is built with."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gen2nix.data import catalog
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Hint
from gen2nix.model.needs import (
    Input,
    Library,
    Opened,
    Program,
    ProgramPackage,
    SystemDependency,
    SystemPackage,
    build_needs,
)
from gen2nix.model.packages import Build, Node, Packages
from gen2nix.model.text import numbers

RUST = "rust"  # programs.toml has a row of this name.

_FORTRAN_RUNTIME = "libgfortran.so.5"
_RUSTUP_VARIABLE = "RUSTUP_TOOLCHAIN"
_RUST_RELEASE = re.compile(r"(?:stable|(\d+\.\d+(?:\.\d+)?))(?:-\w+-unknown-linux-gnu)?")
# Builds point cargo at the pinned crates with its --config, which no earlier release has.
_OLDEST_RUST = "1.63"


def source_needs(
    packages: Packages, needs: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    for package_id, build in packages.builds.items():
        node = packages.nodes[package_id]
        linked = build_needs(needs, package_id)
        requested = _merge([*_from_settings(node, linked), *_from_hints(packages, node, build)])
        rust = requested.get((Program, RUST))
        if isinstance(rust, Program):
            requested[Program, RUST] = exact_rust(node, build.env, rust.oldest) or rust

        day = build.trial.exclude_newer
        note = f"; as of {day}, since the source fails with newer versions" if day else ""
        for need in requested.values():
            yield replace(need, exclude_newer=day, evidence=need.evidence + note)
        inputs = [need for need in requested.values() if isinstance(need, Input)]
        yield from _at_run_time(package_id, inputs, build.trial.links)
        yield from _embedded(requested.values(), build.trial.links or ())


def _embedded(
    requested: Iterable[SystemDependency], links: Sequence[str]
) -> Iterator[SystemDependency]:
    """Keeps a build's program whose library the result links, as with an embedded language."""
    for need in requested:
        if isinstance(need.system_package, ProgramPackage):
            for library in set(need.system_package.embeds).intersection(links):
                yield replace(need, when="run", evidence=f"it links {library}")


def _merge(needs: Sequence[SystemDependency]) -> dict[tuple[type, str], SystemDependency]:
    """Keeps the first need of each kind and name, with the highest `oldest` of a program."""
    merged: dict[tuple[type, str], SystemDependency] = {}
    for need in needs:
        first = merged.setdefault((type(need), need.name), need)
        if isinstance(need, Program) and isinstance(first, Program):
            oldest = max(first.oldest, need.oldest, key=numbers)
            merged[Program, need.name] = replace(first, oldest=oldest)
    return merged


def _need(
    node: Node, row: SystemPackage, evidence: str, hint: Hint | None = None
) -> SystemDependency:
    """What a hint names may be optional to the build, so the provider is free to lack it."""
    if isinstance(row, ProgramPackage):
        oldest = hint.oldest if hint else ""
        is_optional = hint is not None and hint.name != "cargo"
        return Program(
            node.id, row.key, "build", evidence, row, is_optional=is_optional, oldest=oldest
        )
    return Input(node.id, row.key, "build", evidence, row, is_optional=hint is not None)


def _from_settings(node: Node, linked: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    """A source has no ELF file, so whatever it links comes from its `system-libraries`."""
    for need in linked:
        if isinstance(need, Library) and need.system_package and not need.is_met:
            yield _need(node, need.system_package, f"system-libraries names {need.name}")
    for name in node.rules.build_inputs:
        for row in catalog.of_setting(name):
            yield _need(node, row, "build-inputs names it")


def _from_hints(packages: Packages, node: Node, build: Build) -> Iterator[SystemDependency]:
    source_hints = [hint for hint in packages.hints(node) if hint.when == "build"]
    for crate in build.crate_names:
        evidence = f"Cargo.lock has the crate {crate}"
        source_hints.append(Hint(kind="crate", name=crate, evidence=evidence))
    requirements = {requirement.name for requirement in build.requires}

    for hint in (*source_hints, *build.trial.hints):
        row = catalog.of(hint)
        if row is None or node.declines(row, hint.name):
            continue
        # cmake and swig come as wheels too, which will do unless a trial build says otherwise.
        comes_as_wheel = isinstance(row, ProgramPackage) and row.key in requirements
        if not (comes_as_wheel and hint in source_hints):
            yield _need(node, row, hint.evidence, hint)
        if isinstance(row, ProgramPackage) and row.is_compiler:
            runtime = catalog.libraries(packages.settings)[_FORTRAN_RUNTIME]
            yield _need(node, runtime, f"{row.key} links it", hint)


def _at_run_time(
    package_id: str, inputs: Sequence[SystemDependency], links: Sequence[str] | None
) -> Iterator[SystemDependency]:
    """Leaves out of the environment what the build looked for and its result does not link.

    `links` has the sonames that the result of a trial build links, if there was one.
    """
    if not inputs:
        return
    linked_rows = [catalog.of_soname(soname) for soname in links or ()]
    knows_all_links = links is not None and all(linked_rows)
    # A library may have reached the build only through another, which is now left out.
    kept: dict[str, SystemPackage] = {row.key: row for row in linked_rows if row}
    for need in inputs:
        if need.system_package and not (knows_all_links and need.is_optional):
            kept[need.name] = need.system_package
    for key in sorted(kept):
        yield Opened(package_id, key, "run", "it is built with it", kept[key], is_optional=True)


def exact_rust(node: Node, env: Mapping[str, str], oldest: str = "") -> Program | None:
    """Returns the need for one version of Rust, or None if the provider's usual one will do.

    `env` has the variables of the build, and `oldest` is what its crates need at least.
    """
    row = catalog.program(RUST)
    if node.declines(row):
        return None
    channel, origin = _rust_channel(node, env)
    if not channel:
        return None

    request = f"{origin} of {node.id} asks for Rust {channel}"
    remedy = _remedy(node, origin)
    release = _RUST_RELEASE.fullmatch(channel)
    if release is None:
        raise Gen2nixError(
            f"{request}, and the provider has only stable releases. {remedy} If its code needs "
            'nightly features, add RUSTC_BOOTSTRAP = "1" to that table.'
        )
    version = release[1]
    if version is None:
        return None
    parts = numbers(version)
    if parts < numbers(_OLDEST_RUST):
        raise Gen2nixError(f"{request}, and gen2nix builds with {_OLDEST_RUST} or later. {remedy}")
    if parts < numbers(oldest)[: len(parts)]:
        raise Gen2nixError(f"{request}, and its crates need {oldest} or later. {remedy}")
    # A name of its own lets this version stand beside the Rust of the other sources.
    name = f"{RUST}-{version}"
    row = row.model_copy(update={"name": name, "conda": f"{row.conda}={version}"})
    evidence = f"{origin} asks for it"
    return Program(node.id, name, "build", evidence, row, remedy=remedy, version=version)


def _rust_channel(node: Node, env: Mapping[str, str]) -> tuple[str, str]:
    """Returns the channel that rustup would take, and the variable or the file that names it."""
    if env.get(_RUSTUP_VARIABLE):
        return env[_RUSTUP_VARIABLE], _RUSTUP_VARIABLE
    toolchain = node.facts.source.toolchain if node.facts.source else None
    if toolchain is None:
        return "", ""
    if not toolchain.is_valid:
        raise Gen2nixError(
            f"{toolchain.file} of {node.id} is no toolchain file that rustup reads, or is a link "
            f"that leads out of the source. {_remedy(node, toolchain.file)}"
        )
    return toolchain.channel, toolchain.file


def _remedy(node: Node, origin: str) -> str:
    table = f"[tool.gen2nix.packages.{node.name}]"
    if origin == _RUSTUP_VARIABLE:
        return f'Set {_RUSTUP_VARIABLE} to "stable" or to another version, in `env` of {table}.'
    return (
        f'Change that file, or overrule it with env = {{ {_RUSTUP_VARIABLE} = "stable" }} in '
        f"{table}; a version may stand there too."
    )
