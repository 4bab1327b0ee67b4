"""Puts the plans of several environments together as the files of one generated directory.

Whatever a bump changes stands between lines that name its package and stay, so that git merges two
branches that bump different packages.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gen2nix.model.artifacts import Download, facts_key, is_public
from gen2nix.model.constants import FORMAT, HEADER, LIBRARY, SOURCES
from gen2nix.model.facts import REVISION, Facts
from gen2nix.model.plan import Gathered, Plan
from gen2nix.model.record import Sources
from gen2nix.output import syntax
from gen2nix.output.syntax import to_json

Contents = dict[str, bytes]


def render(plans: Sequence[Plan], gathered: Gathered) -> Contents:
    kept = gathered.kept
    contents, used = dict(kept.contents), list(kept.downloads)
    for plan in plans:
        contents |= plan_files(plan)
        used += downloads_of(plan)
    used.sort(key=lambda it: (it[1].name, getattr(it[1], "file", ""), facts_key(it[1], it[0])))

    facts: dict[str, dict[str, Any]] = {}
    for platform, download in used:
        if (key := facts_key(download, platform)) in gathered.facts:
            facts.setdefault(download.name, {})[key] = gathered.facts[key].plain()
    stored_facts = {"format": FORMAT, "revision": REVISION, "files": facts}
    inputs = kept.sources.inputs | {it.name: it.inputs for it in gathered.resolved}
    writers = {it.name: gathered.writer for it in gathered.resolved if gathered.writer}
    sources = Sources(
        written_by=dict(sorted((kept.sources.written_by | writers).items())),
        inputs=dict(sorted(inputs.items())),
    )
    return contents | {
        "facts.json": to_json(stored_facts, open_levels=3).encode(),
        SOURCES: sources_file(sources, used, gathered.urls, gathered.facts),
        "default.nix": entry_point(contents),
    }


def plan_files(plan: Plan) -> Contents:
    texts = {
        "plan.nix": HEADER + syntax.to_nix(plan.nix) + "\n",
        "record.json": to_json(plan.record.to_stored(), open_levels=3),
    }
    if plan.pins:
        texts["pins.json"] = to_json(plan.pins.plain())
    directory = f"{plan.resolved.name}/{plan.nix.platform}"
    return {f"{directory}/{name}": text.encode() for name, text in texts.items()}


def downloads_of(plan: Plan) -> list[tuple[str, Download]]:
    """Pairs each with the platform that it was inspected for. The system's files have none."""
    of_system = [("", it) for it in plan.pins.downloads()] if plan.pins else []
    return [(plan.nix.platform, it) for it in plan.record.downloads()] + of_system


def sources_file(
    sources: Sources,
    used: Iterable[tuple[str, Download]],
    addresses: Mapping[str, str],
    facts: Mapping[str, Facts] = {},
) -> bytes:
    found: dict[str, dict[str, str]] = {}
    crlf: dict[str, list[str]] = {}
    for platform, download in used:
        if (address := addresses.get(download.sha256)) and is_public(address):
            found.setdefault(download.name, {})[download.sha256] = address
        if (known := facts.get(facts_key(download, platform))) and known.crlf:
            crlf[download.sha256] = list(known.crlf)
    stored = sources.model_dump() | {"urls": found} | ({"crlf": crlf} if crlf else {})
    return to_json(stored, open_levels=6).encode()


def entry_point(paths: Iterable[str], root: str | None = None) -> bytes:
    """Returns default.nix. Only a directory outside its project needs to be told the `root`."""
    plans: dict[str, dict[str, syntax.NixCode]] = {}
    for name, platform, _ in (it.split("/") for it in sorted(paths) if it.endswith("/plan.nix")):
        plans.setdefault(name, {})[platform] = syntax.NixCode(f"./{name}/{platform}")
    arguments = {
        "root": syntax.NixCode("../.." if root is None else f"/. + {syntax.nix_string(root)}"),
        "generated": syntax.NixCode("./."),
        "plans": plans,
    }
    return f"{HEADER}(import ./{LIBRARY}).generated {syntax.to_nix(arguments)}\n".encode()
