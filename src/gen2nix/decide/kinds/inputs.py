"""Finds the libraries and the programs that a source is built with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gen2nix.data import catalog
from gen2nix.decide import rust
from gen2nix.model.facts import Clue
from gen2nix.model.needs import Input, Library, Need, Opened, Program
from gen2nix.model.packages import Build, Node, Packages
from gen2nix.model.providers import ProgramProvider, Provider
from gen2nix.model.text import numbers

_FORTRANS = "libgfortran.so.5"


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    for id, build in packages.builds.items():
        node, asked = packages.nodes[id], dict[tuple[type, str], Need]()
        named = (it for it in found if it.package == id and it.when == "build" and not it.is_met)
        for need in (*_set(node, list(named)), *_found(packages, node, build)):
            known = asked.setdefault((type(need), need.name), need)
            if isinstance(need, Program) and isinstance(known, Program):
                oldest = max(known.oldest, need.oldest, key=numbers)
                asked[Program, need.name] = replace(known, oldest=oldest)
        usual_rust = asked.get((Program, rust.KEY))
        if isinstance(usual_rust, Program):
            exact_rust = rust.exact_need(node, build.env, usual_rust.oldest)
            asked[Program, rust.KEY] = exact_rust or usual_rust
        day = build.learnt.as_of
        dated = f"; as of {day}, since the source fails with newer versions" if day else ""
        yield from (replace(it, as_of=day, evidence=it.evidence + dated) for it in asked.values())
        inputs = [need for need in asked.values() if isinstance(need, Input)]
        yield from _at_run_time(id, list(inputs), build.learnt.links)


def _need(node: Node, row: Provider, evidence: str, clue: Clue | None = None) -> Need:
    """What looking found may be optional to the build, so the system is free to lack it."""
    if isinstance(row, ProgramProvider):
        oldest = clue.oldest if clue else ""
        is_optional = clue is not None and clue.name != "cargo"
        return Program(node.id, row.key, "build", evidence, row, (), is_optional, oldest=oldest)
    return Input(node.id, row.key, "build", evidence, row, is_optional=clue is not None)


def _set(node: Node, named: Sequence[Need]) -> Iterator[Need]:
    for need in named:
        if isinstance(need, Library) and need.provider:
            yield _need(node, need.provider, f"system-libraries names {need.name}")
    for name in node.rules.build_inputs:
        yield from (_need(node, it, "build-inputs names it") for it in catalog.of_setting(name))


def _found(packages: Packages, node: Node, build: Build) -> Iterator[Need]:
    seen = [it for it in packages.clues(node) if it.when == "build"]
    seen += [
        Clue(kind="crate", name=name, evidence=f"Cargo.lock has the crate {name}")
        for name in build.crate_names
    ]
    from_python = {other.name for other in build.requires}  # cmake and swig come as wheels too.
    for clue in (*seen, *build.learnt.clues):
        row = catalog.of(clue)
        if row is None or node.goes_without(row, clue.name):
            continue
        if not (isinstance(row, ProgramProvider) and row.key in from_python and clue in seen):
            yield _need(node, row, clue.evidence, clue)
        if isinstance(row, ProgramProvider) and row.is_compiler:
            runtime = catalog.libraries(packages.settings)[_FORTRANS]
            yield _need(node, runtime, f"{row.key} links it", clue)


def _at_run_time(id: str, inputs: list[Need], links: Sequence[str] | None) -> Iterator[Need]:
    """Leaves out of the environment what the build looked for and its result does not link."""
    rows = [catalog.of_soname(soname) for soname in links or ()]
    # A library may have reached the build only through another, which is now left out.
    linked: dict[str, Provider] = {row.key: row for row in rows if row and inputs}
    for need in inputs:
        if need.provider and (links is None or not all(rows) or not need.is_optional):
            linked[need.name] = need.provider
    for key in sorted(linked):
        yield Opened(id, key, "run", "it is built with it", linked[key], is_optional=True)
