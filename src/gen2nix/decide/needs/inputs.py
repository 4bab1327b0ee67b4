"""Finds the libraries and the programs that a source is built with."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gen2nix.data import catalog
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Hint, Toolchain
from gen2nix.model.needs import (
    Input,
    Library,
    Opened,
    Program,
    ProgramPackage,
    SystemDependency,
    SystemPackage,
)
from gen2nix.model.packages import Build, Node, Packages
from gen2nix.model.text import numbers

_FORTRANS = "libgfortran.so.5"

RUST = "rust"  # This is the name of its row in programs.toml.

_VARIABLE = "RUSTUP_TOOLCHAIN"
_RELEASE = re.compile(r"(?:stable|(\d+\.\d+(?:\.\d+)?))(?:-\w+-unknown-linux-gnu)?")
# Builds point cargo at the pinned crates with its --config, which no earlier release has.
_OLDEST = "1.63"


def build_needs(
    packages: Packages, found: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    for id, build in packages.builds.items():
        node, asked = packages.nodes[id], dict[tuple[type, str], SystemDependency]()
        named = (it for it in found if it.package == id and it.when == "build" and not it.is_met)
        for need in (*_set(node, list(named)), *_found(packages, node, build)):
            known = asked.setdefault((type(need), need.name), need)
            if isinstance(need, Program) and isinstance(known, Program):
                oldest = max(known.oldest, need.oldest, key=numbers)
                asked[Program, need.name] = replace(known, oldest=oldest)
        usual_rust = asked.get((Program, RUST))
        if isinstance(usual_rust, Program):
            exact = exact_rust(node, build.env, usual_rust.oldest)
            asked[Program, RUST] = exact or usual_rust
        day = build.trial.exclude_newer
        dated = f"; as of {day}, since the source fails with newer versions" if day else ""
        yield from (
            replace(it, exclude_newer=day, evidence=it.evidence + dated) for it in asked.values()
        )
        inputs = [need for need in asked.values() if isinstance(need, Input)]
        yield from _at_run_time(id, list(inputs), build.trial.links)


def _need(
    node: Node, row: SystemPackage, evidence: str, hint: Hint | None = None
) -> SystemDependency:
    """What looking found may be optional to the build, so the system is free to lack it."""
    if isinstance(row, ProgramPackage):
        oldest = hint.oldest if hint else ""
        is_optional = hint is not None and hint.name != "cargo"
        return Program(node.id, row.key, "build", evidence, row, (), is_optional, oldest=oldest)
    return Input(node.id, row.key, "build", evidence, row, is_optional=hint is not None)


def _set(node: Node, named: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    for need in named:
        if isinstance(need, Library) and need.system_package:
            yield _need(node, need.system_package, f"system-libraries names {need.name}")
    for name in node.rules.build_inputs:
        yield from (_need(node, it, "build-inputs names it") for it in catalog.of_setting(name))


def _found(packages: Packages, node: Node, build: Build) -> Iterator[SystemDependency]:
    seen = [it for it in packages.hints(node) if it.when == "build"]
    seen += [
        Hint(kind="crate", name=name, evidence=f"Cargo.lock has the crate {name}")
        for name in build.crate_names
    ]
    from_python = {other.name for other in build.requires}  # cmake and swig come as wheels too.
    for hint in (*seen, *build.trial.hints):
        row = catalog.of(hint)
        if row is None or node.goes_without(row, hint.name):
            continue
        if not (isinstance(row, ProgramPackage) and row.key in from_python and hint in seen):
            yield _need(node, row, hint.evidence, hint)
        if isinstance(row, ProgramPackage) and row.is_compiler:
            runtime = catalog.libraries(packages.settings)[_FORTRANS]
            yield _need(node, runtime, f"{row.key} links it", hint)


def _at_run_time(
    id: str, inputs: list[SystemDependency], links: Sequence[str] | None
) -> Iterator[SystemDependency]:
    """Leaves out of the environment what the build looked for and its result does not link."""
    rows = [catalog.of_soname(soname) for soname in links or ()]
    # A library may have reached the build only through another, which is now left out.
    linked: dict[str, SystemPackage] = {row.key: row for row in rows if row and inputs}
    for need in inputs:
        if need.system_package and (links is None or not all(rows) or not need.is_optional):
            linked[need.name] = need.system_package
    for key in sorted(linked):
        yield Opened(id, key, "run", "it is built with it", linked[key], is_optional=True)


def exact_rust(node: Node, env: Mapping[str, str], oldest: str = "") -> Program | None:
    """Returns the need for one version of Rust, or None if the system's usual one will do.

    `env` has the variables of the build, and `oldest` is what its crates need at least.
    """
    row, source = catalog.program(RUST), node.facts.source
    toolchain = (source and source.toolchain) or Toolchain()
    if node.goes_without(row):
        return None
    channel, asker = toolchain.channel, toolchain.file
    if env.get(_VARIABLE):
        channel, asker = env[_VARIABLE], _VARIABLE
    elif not toolchain.is_valid:
        raise Gen2nixError(
            f"{asker} of {node.id} is no toolchain file that rustup reads, or is a link that "
            f"leads out of the source. {_remedy(node, asker)}"
        )
    if not channel:
        return None

    request, remedy = f"{asker} of {node.id} asks for Rust {channel}", _remedy(node, asker)
    release = _RELEASE.fullmatch(channel)
    if release is None:
        raise Gen2nixError(
            f"{request}, and the system has only stable releases. {remedy} If its code needs "
            'nightly features, add RUSTC_BOOTSTRAP = "1" to that table.'
        )
    version = release[1]
    if version is None:
        return None
    if numbers(version) < numbers(_OLDEST):
        raise Gen2nixError(f"{request}, and gen2nix builds with {_OLDEST} or later. {remedy}")
    if numbers(version) < numbers(oldest)[: len(numbers(version))]:
        raise Gen2nixError(f"{request}, and its crates need {oldest} or later. {remedy}")
    # Under a name of its own, it stands beside the Rust of the other sources.
    name = f"{RUST}-{version}"
    row = row.model_copy(update={"name": name, "conda": f"{row.conda}={version}"})
    evidence = f"{asker} asks for it"
    return Program(node.id, name, "build", evidence, row, remedy=remedy, version=version)


def _remedy(node: Node, asker: str) -> str:
    table = f"[tool.gen2nix.packages.{node.name}]"
    if asker == _VARIABLE:
        return f'Set {_VARIABLE} to "stable" or to another version, in `env` of {table}.'
    return (
        f'Change that file, or overrule it with env = {{ {_VARIABLE} = "stable" }} in {table}; '
        "a version may stand there too."
    )
