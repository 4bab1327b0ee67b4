"""Turns plans into the generated files. Nothing here has an effect, and text stays text.

Whatever a bump changes stands between lines that name its package and stay, so that git merges two
branches that bump different packages.
"""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any

from pydantic.alias_generators import to_camel

from gen2nix.model.artifacts import Download, facts_key
from gen2nix.model.constants import (
    ASSETS,
    FACTS,
    FORMAT,
    GENERATOR,
    HEADER,
    INPUTS,
    LIBRARY,
    PINS,
    RECORD,
    SOURCES,
)
from gen2nix.model.credentials import is_public
from gen2nix.model.facts import REVISION, Facts
from gen2nix.model.plan import Gathered, Plan
from gen2nix.model.record import EnvironmentInputs

Contents = dict[str, bytes]

_JSON_WIDTH = 160
_KEYWORDS = {"assert", "else", "if", "in", "inherit", "let", "or", "rec", "then", "with"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "${": "\\${", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


@dataclass(frozen=True)
class NixCode:
    """Nix code of our own, which is not quoted. It must never hold text from outside."""

    text: str


def render(plans: Sequence[Plan], gathered: Gathered) -> Contents:
    contents = dict(gathered.kept.contents)
    used = list(gathered.kept.downloads)
    for plan in plans:
        contents |= plan_files(plan)
        used += downloads_of(plan)
    used.sort(key=_download_order)
    return contents | {
        FACTS: _facts_file(used, gathered.facts),
        INPUTS: _inputs_file(gathered),
        SOURCES: sources_file(used, gathered.urls, gathered.facts),
        "default.nix": entry_point(contents),
    }


def plan_files(plan: Plan) -> Contents:
    texts = {
        "plan.nix": f"{HEADER}{to_nix(plan.nix)}\n",
        RECORD: to_json(plan.record.to_stored(), open_levels=3),
    }
    if plan.pins:
        texts[PINS] = to_json(plan.pins.plain())
    if plan.resolved.assets:
        texts[ASSETS] = to_json(plan.resolved.assets.plain(), open_levels=4)
    directory = f"{plan.resolved.name}/{plan.nix.platform}"
    return {f"{directory}/{name}": text.encode() for name, text in texts.items()}


def downloads_of(plan: Plan) -> list[tuple[str, Download]]:
    """Pairs each with the platform that it was inspected for. Most kinds of file have none."""
    used = [(plan.nix.platform, download) for download in plan.record.downloads()]
    if plan.pins:
        used += [("", download) for download in plan.pins.downloads()]
    if plan.resolved.assets:
        used += [("", download) for download in plan.resolved.assets.downloads()]
    return used


def _download_order(used: tuple[str, Download]) -> tuple[str, str, str]:
    platform, download = used
    return download.name, getattr(download, "file", ""), facts_key(download, platform)


def _facts_file(used: Iterable[tuple[str, Download]], facts: Mapping[str, Facts]) -> bytes:
    files: dict[str, dict[str, Any]] = {}
    for platform, download in used:
        key = facts_key(download, platform)
        if key in facts:
            files.setdefault(download.name, {})[key] = facts[key].plain()
    stored = {"format": FORMAT, "revision": REVISION, "files": files}
    return to_json(stored, open_levels=3).encode()


def _inputs_file(gathered: Gathered) -> bytes:
    entries = dict(gathered.kept.inputs)
    locked_by = GENERATOR if gathered.is_locked else None
    for resolved in gathered.resolved:
        inputs = dict(resolved.committed_inputs)
        entries[resolved.name] = EnvironmentInputs(locked_by=locked_by, inputs=inputs)
    environments = {name: entries[name].plain() for name in sorted(entries)}
    stored = {"format": FORMAT, "generator": gathered.kept.generator, "environments": environments}
    return to_json(stored, open_levels=6).encode()


def sources_file(
    used: Iterable[tuple[str, Download]], urls: Mapping[str, str], facts: Mapping[str, Facts] = {}
) -> bytes:
    stored: dict[str, Any] = {"format": FORMAT, "urls": {}}
    for platform, download in used:
        url = urls.get(download.sha256)
        if url and is_public(url):
            stored["urls"].setdefault(download.name, {})[download.sha256] = url
        known = facts.get(facts_key(download, platform))
        if known and known.crlf:
            stored.setdefault("crlf", {})[download.sha256] = list(known.crlf)
    return to_json(stored, open_levels=6).encode()


def entry_point(
    paths: Iterable[str], root: str | None = None, *, reports_overlay: bool = False
) -> bytes:
    """Returns default.nix. Only a directory outside its project needs to be told the `root`."""
    plans: dict[str, dict[str, NixCode]] = {}
    for path in sorted(paths):
        if path.endswith("/plan.nix"):
            name, platform, _ = path.split("/")
            plans.setdefault(name, {})[platform] = NixCode(f"./{name}/{platform}")
    arguments = {
        "root": NixCode("../.." if root is None else f"/. + {nix_string(root)}"),
        "generated": NixCode("./."),
        "plans": plans,
    }
    function = "queries.reportingOverlay" if reports_overlay else "generated"
    return f"{HEADER}(import ./{LIBRARY}).{function} {to_nix(arguments)}\n".encode()


def nix_string(text: str) -> str:
    return '"' + re.sub(r'\\|"|\$\{|[\n\r\t]', lambda match: _ESCAPES[match[0]], text) + '"'


def to_nix(value: object, indent: str = "") -> str:
    """Writes Python data as Nix, laid out as nixfmt does."""
    inner = indent + "  "
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int():
            return str(value) if value >= 0 else f"({value})"
        case str():
            return nix_string(value)
        case NixCode():
            return value.text
        case _ if is_dataclass(value):
            return to_nix(_attributes(value), indent)
        case dict() if value:
            lines = [_binding(key, item, inner) for key, item in value.items()]
            return "{\n" + "".join(lines) + indent + "}"
        case dict():
            return "{ }"
        case [] | [str()]:
            return "[ " + "".join(f"{to_nix(item)} " for item in value) + "]"
        case list() | tuple():
            lines = [f"{inner}{to_nix(item, inner)}\n" for item in value]
            return "[\n" + "".join(lines) + indent + "]"
    raise TypeError(f"no Nix for {value!r}")


def _attributes(record: Any) -> dict[str, object]:
    """Leaves out an optional field that is None, and any other with a default that is empty."""
    attributes = {}
    for field in fields(record):
        value = getattr(record, field.name)
        is_required = field.default is MISSING and field.default_factory is MISSING
        is_set = value is not None if field.default is None else bool(value)
        if (is_required or is_set) and field.name != "comment":
            attributes[to_camel(field.name)] = value
    return attributes


def _binding(key: str, value: object, indent: str) -> str:
    lines = textwrap.wrap(getattr(value, "comment", ""), 98 - len(indent))
    comment = "".join(f"{indent}# {line}\n" for line in lines)
    is_plain = re.fullmatch(r"[A-Za-z_][\w-]*", key, re.ASCII) and key not in _KEYWORDS
    return f"{comment}{indent}{key if is_plain else nix_string(key)} = {to_nix(value, indent)};\n"


def to_json(value: object, open_levels: int = 1) -> str:
    """Returns JSON. Below `open_levels`, what fits on a line stays on one, for small diffs."""
    return _json_layout(value, "", open_levels) + "\n"


def _json_layout(value: object, indent: str, open_levels: int) -> str:
    if not isinstance(value, dict | list) or not value:
        return json.dumps(value)
    if open_levels <= 0 and len(flat := json.dumps(value)) <= _JSON_WIDTH:
        return flat
    inner = indent + "  "
    lines = []
    if isinstance(value, dict):
        for key, item in value.items():
            lines.append(f"{inner}{json.dumps(key)}: {_json_layout(item, inner, open_levels - 1)}")
    else:
        lines = [inner + _json_layout(item, inner, open_levels - 1) for item in value]
    start, end = "{}" if isinstance(value, dict) else "[]"
    return f"{start}\n" + ",\n".join(lines) + f"\n{indent}{end}"
