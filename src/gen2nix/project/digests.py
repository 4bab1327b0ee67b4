"""Makes digests of what can change a plan, by which Nix refuses a stale one.

nix/lib/digests.nix does the same, and a property test holds the two together. Each digest has a
label that a bump does not change, so that two branches change lines that lie apart.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path

from gen2nix.data import read
from gen2nix.tools.textfiles import read_text, read_toml

Digests = dict[str, list[str]]
Leaf = tuple[str, str]  # A leaf is a dotted key and its value as text.

_PREFIXES = {"pyproject.toml": "", "uv.toml": "tool.uv", "hatch.toml": "tool.hatch"}
_IS_FETCHED = re.compile(r"name = [^{]*source = \{ (registry|git|url|path) ")
_NAME = re.compile(r'name = "([^"]*)"')


@cache
def _keys() -> dict[str, list[str]]:
    return read("inputs.toml")


def of_file(path: Path) -> Digests:
    if path.name in _PREFIXES:
        leaves = _watched(path, _keys()["selection"] + _keys()["build"])
        texts = [(_label(key, value), f"{key}={value}") for key, value in leaves]
    elif path.name == "uv.lock":
        texts = list(_of_lock(read_text(path)))
    else:
        lines = (line.partition("#")[0].strip(" \t") for line in _statements(read_text(path)))
        texts = [(_first_word(line), line) for line in lines]
    found: dict[str, set[str]] = {}
    for label, text in texts:
        found.setdefault(label, set()).add(_digest(text))
    return {label: sorted(found[label]) for label in sorted(found)}


def of_settings(root: Path, environment: str) -> str:
    """Returns one digest of the settings that apply to an environment."""
    leaves = [
        (key, value)
        for key, value in _leaves("", read_toml(root / "pyproject.toml"))
        if _is_below(key, [f"tool.gen2nix.envs.{environment}"])
        or (_is_below(key, ["tool.gen2nix"]) and not _is_below(key, ["tool.gen2nix.envs"]))
    ]
    texts = sorted({f"{key}={value}" for key, value in leaves})
    # Of all the lists, only a command depends on its order.
    texts += [
        f"{key}={value}"
        for key, value in sorted(leaves, key=itemgetter(0))
        if key.endswith(".command")
    ]
    return _digest("\n".join(texts))


def build_settings(directory: Path, requires: Sequence[str]) -> list[Leaf]:
    """Returns what steers a local package's backend. An unknown tool's table counts whole."""
    known = {key.split(".")[1] for key in _keys()["build"] if key.startswith("tool.")}
    paths = list(filter(Path.is_file, (directory / "pyproject.toml", directory / "hatch.toml")))
    tools = {name for path in paths[:1] for name in read_toml(path).get("tool", {})} - known
    keys = _keys()["build"] + [f"tool.{name}" for name in tools if name in str(requires)]
    return sorted(leaf for path in paths for leaf in _watched(path, keys))


def _watched(path: Path, keys: Sequence[str]) -> list[Leaf]:
    return [
        (key, value)
        for key, value in _leaves(_PREFIXES[path.name], read_toml(path))
        if _is_below(key, keys) and not _is_below(key, _keys()["except"])
    ]


def _is_below(key: str, keys: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{it}.") for it in keys)


def _leaves(key: str, value: object) -> Iterator[Leaf]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}" if key else name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(key, item)
    elif isinstance(value, str):
        yield key, value
    else:  # Nix cannot read dates, and prints floats in its own way.
        yield key, json.dumps(value) if isinstance(value, int) else "0"


def _label(key: str, value: str) -> str:
    return f"{key} {_first_word(value)}" if "dependenc" in key else key


def _first_word(text: str) -> str:
    return re.split(r"[^\w-]", text.strip())[0]


def _statements(text: str) -> list[str]:
    lines = text.replace("\r", "").split("\n")
    return [line for line in lines if line.lstrip(" \t")[:1] not in ("", "#")]


def _of_lock(text: str) -> Iterator[tuple[str, str]]:
    """Yields a text for each package, or each line of a local one, which branches may extend."""
    tidy = "\n".join(_statements(text)).replace("\n[", "\n\n[") + "\n"
    for block in tidy.split("\n\n[[package]]\n"):
        first = block[:200].partition("\n")[0]
        name = "".join(_NAME.findall(first))
        if _IS_FETCHED.match(block[:200]):
            yield name, block
        else:
            for line in _statements(block):
                yield " ".join([name, *_NAME.findall(line)[:1]]), f"{first} {line}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
