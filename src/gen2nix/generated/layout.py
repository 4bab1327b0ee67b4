"""Puts the plans of several environments together as the files of one generated folder."""

import json
import posixpath
from collections.abc import Mapping

from gen2nix.fetch.files import facts_key
from gen2nix.generated import FORMAT, nixtext
from gen2nix.generated.folder import HEADER, PLAN_FILES
from gen2nix.generated.record import Record
from gen2nix.generated.stamp import SOURCES
from gen2nix.inspection.facts import REVISION, Facts
from gen2nix.system.pins import Pins
from gen2nix.textfiles import to_json

Contents = dict[str, bytes]


def plan_files(folder: str, plan: object, record: Record, pins: Pins | None) -> Contents:
    texts = {
        "plan.nix": HEADER + nixtext.render(plan) + "\n",
        "record.json": to_json(record.plain()),
    }
    if pins:
        texts["pins.json"] = to_json(pins.plain())
    return {f"{folder}/{name}": text.encode() for name, text in texts.items()}


def environment_of(path: str) -> str | None:
    """Whose plan the file belongs to."""
    parts = path.split("/")
    return parts[0] if len(parts) == 3 and parts[2] in PLAN_FILES else None


def is_foreign(path: str) -> bool:
    """A file that someone else put there, and that stays."""
    own = path in ("default.nix", "facts.json", SOURCES) or path.startswith("lib/")
    return not own and environment_of(path) is None


def entry_point(plans: Contents, library: str = "./lib") -> Contents:
    folders: dict[str, dict[str, nixtext.Code]] = {}
    for path in sorted(plans):
        if posixpath.basename(path) == "plan.nix":
            environment, platform, _ = path.split("/")
            folders.setdefault(environment, {})[platform] = nixtext.Code(
                f"./{environment}/{platform}"
            )
    arguments = {"root": nixtext.Code("../.."), "generated": nixtext.Code("./."), "plans": folders}
    return {"default.nix": f"{HEADER}import {library} {nixtext.render(arguments)}\n".encode()}


def used_hashes(plans: Contents) -> tuple[set[str], set[str]]:
    """The keys of the facts, and the hashes of the files, that these plans use."""
    facts, hashes = set[str](), set[str]()
    for path, data in plans.items():
        try:
            if path.endswith("/record.json"):
                packages = Record.model_validate_json(data).everything()
                facts |= {f"{path.split('/')[1]}/{facts_key(package)}" for package in packages}
                hashes |= {package.sha256 for package in packages if package.sha256}
            elif path.endswith("/pins.json"):
                hashes |= {file["sha256"] for file in json.loads(data)["files"].values()}
        except ValueError:
            continue  # of another environment, whose own update will mend it
    return facts, hashes


def facts_file(facts: Mapping[str, Facts], used: set[str]) -> Contents:
    keys = sorted(used & facts.keys(), key=lambda key: (facts[key].file.lower(), key))
    files = {key: facts[key].plain() for key in keys}
    return {
        "facts.json": to_json({"format": FORMAT, "revision": REVISION, "files": files}).encode()
    }
