"""Puts the plans of several environments together as the files of one generated folder.

Whatever a bump changes stands between lines that name its package and stay, so that git merges two
branches that bump different packages.
"""

import json
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from gen2nix.fetch.credentials import public_address
from gen2nix.fetch.files import facts_key
from gen2nix.generated import FORMAT, migrate, nixtext
from gen2nix.generated.folder import HEADER, Sources
from gen2nix.generated.record import Record
from gen2nix.generated.stamp import SOURCES
from gen2nix.inspection.facts import REVISION, Facts
from gen2nix.lock.select import Package
from gen2nix.system.pins import Pins
from gen2nix.textfiles import to_json

Contents = dict[str, bytes]


def plan_files(folder: str, plan: object, record: Record, pins: Pins | None) -> Contents:
    texts = {
        "plan.nix": HEADER + nixtext.render(plan) + "\n",
        "record.json": to_json(record.to_stored(), open_levels=3),
    }
    if pins:
        texts["pins.json"] = to_json(pins.plain())
    return {f"{folder}/{name}": text.encode() for name, text in texts.items()}


def entry_point(plans: Contents, library: str) -> Contents:
    folders: dict[str, dict[str, nixtext.Code]] = {}
    for path in sorted(plans):
        if posixpath.basename(path) == "plan.nix":
            environment, platform, _ = path.split("/")
            folders.setdefault(environment, {})[platform] = nixtext.Code(
                f"./{environment}/{platform}"
            )
    arguments = {"root": nixtext.Code("../.."), "generated": nixtext.Code("./."), "plans": folders}
    return {"default.nix": f"{HEADER}import {library} {nixtext.render(arguments)}\n".encode()}


def shared_files(
    plans: Contents,
    facts: Mapping[str, Facts],
    addresses: Mapping[str, str],
    sources: Sources,
) -> Contents:
    """facts.json and sources.json, with only what these plans use."""
    used_facts: dict[str, dict[str, Any]] = {}
    used_addresses: dict[str, dict[str, str]] = {}
    for platform, package in sorted(_files_of(plans), key=_order):
        if (key := f"{platform}/{facts_key(package)}") in facts:
            used_facts.setdefault(package.name, {})[key] = facts[key].plain()
        if package.sha256 and (address := public_address(addresses.get(package.sha256, ""))):
            used_addresses.setdefault(package.name, {})[package.sha256] = address
    sources = sources.model_copy(update={"addresses": used_addresses})
    stored_facts = {"format": FORMAT, "revision": REVISION, "files": used_facts}
    return {
        "facts.json": to_json(stored_facts, open_levels=3).encode(),
        SOURCES: to_json(sources.model_dump(), open_levels=6).encode(),
    }


def _order(item: tuple[str, Package]) -> tuple[str, ...]:
    return item[1].name, item[1].file or "", item[0], facts_key(item[1])


def _files_of(plans: Contents) -> Iterator[tuple[str, Package]]:
    """Each with the platform that it was inspected for, or with none if it is of the system."""
    for path, data in plans.items():
        try:
            if path.endswith("/record.json"):
                record = Record.from_stored(migrate.to_current("record.json", json.loads(data)))
                yield from ((path.split("/")[1], package) for package in record.everything())
            elif path.endswith("/pins.json"):
                yield from (("", package) for package in Pins.model_validate_json(data).downloads())
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # It is of another environment, whose own update will mend it.
