"""Runs the steps that a derivation names, each with its typed record, on every core."""

import gc
import importlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}{sys.abiflags}"

T = TypeVar("T")

_ENOUGH_BATCHES = 8  # So many batches keep several cores busy, however little there is to do.


class BuildError(Exception):
    """The message names the cause and the next step."""


class Job:
    """A subclass declares the attributes that a step reads, and Nix spells them in camel case.

    Only what overrides set has a default, so whatever the library misspells fails as missing.
    nixpkgs drops a null attribute, so "" stands for None. An override's null counts as nothing.
    """

    def __init__(self, attrs: dict[str, Any], out: Path, work: Path) -> None:
        self.out = out
        self.work = work
        self.site = out / "lib" / PYTHON / "site-packages"
        for name, kind in get_type_hints(type(self)).items():
            key = re.sub(r"_(.)", lambda match: match[1].upper(), name)
            if key in attrs:
                setattr(self, name, _convert(key, attrs[key], kind))
            elif not hasattr(self, name):
                raise BuildError(f"the derivation has no `{key}`, only {', '.join(sorted(attrs))}")


def _convert(key: str, value: Any, kind: Any) -> Any:
    """Checks an attribute's value against the field's annotation, and turns text into paths."""
    outer_type = get_origin(kind) or kind
    inner_types = get_args(kind)
    if outer_type is UnionType:  # Every union is `X | None`.
        if value in ("", None):
            return None
        return _convert(key, value, inner_types[0])
    if value is None and outer_type in (list, dict):
        value = outer_type()
    json_type = str if kind is Path else outer_type
    if not isinstance(value, json_type):
        shown = f"{json.dumps(value):.80}"
        raise BuildError(f"`{key}` has {shown} for a {outer_type.__name__}. Fix the override.")
    if outer_type is list:
        return [_convert(key, item, inner_types[0]) for item in value if item is not None]
    return Path(value) if kind is Path else value


def main(steps: list[str]) -> None:
    """Runs the steps, each named as `group.module.function`, with any argument after a colon."""
    work = Path(os.environ["NIX_BUILD_TOP"])
    out = Path(os.environ["out"])  # noqa: SIM112
    file = Path(os.environ.get("gen2nixAttrsPath") or work / ".attrs.json")  # noqa: SIM112
    attrs = json.loads(file.read_bytes())
    try:
        for step in steps:
            full_name, *arguments = step.split(":")
            module, _, name = full_name.rpartition(".")
            function = getattr(importlib.import_module(f"..{module}", __package__), name)
            # The imports ran without the collector, and it need not look at them later either.
            # That saves 20 ms in each derivation, and so 4 s in a cold build of vLLM.
            gc.freeze()
            gc.enable()
            job_class = get_type_hints(function)["job"]
            function(job_class(attrs, out, work), *arguments)
    except BuildError as error:
        sys.exit(f"error: {error}")


def cores() -> int:
    if given := int(os.environ.get("NIX_BUILD_CORES", "0")):
        return given
    if hasattr(os, "sched_getaffinity"):  # Only Linux can keep a process to some of the cores.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def batches(weighed: Iterable[tuple[int, T]], least: int, most: int) -> list[list[T]]:
    """Deals the items out, heaviest first, into batches that weigh from about `least` to `most`.

    The cores play no part, so all machines deal alike.
    """
    heaviest_first = sorted(weighed, key=lambda pair: -pair[0])
    items = [item for _, item in heaviest_first]
    total = sum(weight for weight, _ in heaviest_first)
    count = min(total // least, _ENOUGH_BATCHES)
    count = max(count, total // most, 1)
    count = min(count, len(items))
    return [items[start::count] for start in range(count)]


def for_each(work: Callable[[T], None], items: Sequence[T]) -> None:
    """Gives each item a fresh fork.

    Bytecode depends on what its process compiled before, so a pool of long-lived workers would
    make the output depend on their scheduling.
    """
    if len(items) == 1:
        work(items[0])
        return
    statuses = set()
    running = 0
    for item in items:
        if running == cores():
            statuses.add(os.wait()[1])
            running -= 1
        if any(statuses):
            break
        _start_fork(work, item)
        running += 1
    for _ in range(running):
        statuses.add(os.wait()[1])
    if any(map(os.WIFSIGNALED, statuses)):
        raise BuildError("a part of the build was killed. If memory ran out, lower Nix's `cores`.")
    if any(statuses):
        sys.exit(1)  # The part that failed has said why.


def _start_fork(work: Callable[[T], None], item: T) -> None:
    if os.fork():
        return
    status = 1
    try:
        work(item)
        status = 0
    except Exception as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(status)
