"""What an environment holds: `gen2nix list`, `gen2nix sbom`, and what the other reports read.

The two commands import their own modules late, since those would slow `gpus` by 0.2 s.
"""

from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gen2nix.cli import FINE
from gen2nix.decide import cuda
from gen2nix.model.artifacts import downloads, facts_key
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.model.record import Record
from gen2nix.model.settings import Environment
from gen2nix.output.directory import Generated
from gen2nix.project import settings
from gen2nix.tools import console, nix

_COLUMNS = ("name", "version", "source", "file")


@dataclass(frozen=True)
class Current:
    """The generated environment that a reporting command is about."""

    name: str
    settings: Environment
    platform: str
    generated: Generated
    record: Record

    @classmethod
    def load(cls, arguments: Namespace) -> "Current":
        root = Path(arguments.project)
        name, chosen = settings.first(settings.load(root), arguments.env)
        if getattr(arguments, "platform", None):
            platform = arguments.platform
        elif nix.HOST_PLATFORM in chosen.platforms:
            platform = nix.HOST_PLATFORM
        else:
            platform = chosen.platforms[0]
        generated = Generated(root)
        record = generated.record(name, platform)
        if record is None:
            raise Gen2nixError(f"{name} is not generated for {platform}. Run `gen2nix update`.")
        return cls(name, chosen, platform, generated, record)

    def facts(self) -> dict[str, Facts]:
        """Returns the facts of each package by its name. Local directories have none."""
        stored = self.generated.facts()
        facts = {}
        for download in downloads(self.record.packages):
            key = facts_key(download, self.platform)
            if key in stored:
                facts[download.name] = stored[key]
            elif download.source == "wheel":  # No report takes anything from a source's facts.
                raise Gen2nixError("nix/generated/facts.json is incomplete. Run `gen2nix update`.")

        pins = self.generated.pins(self.name, self.platform)
        replaced = {row.package for row in self.record.libraries if row.supplier == "system"}
        for name in facts:
            if name in replaced:
                facts[name] = cuda.as_supplied(name, facts[name], pins)
        return facts


def run_list(arguments: Namespace) -> int:
    from gen2nix.project import select
    from gen2nix.project.uv_project import Project

    root = Path(arguments.project)
    name, chosen = settings.first(settings.load(root), arguments.env)
    for key in ("python", "glibc", "extras", "groups", "members"):
        if value := getattr(arguments, key):
            chosen = chosen.model_copy(update={key: value})
    project = Project(root / chosen.project)
    pylock = select.export(project, chosen)
    platform = arguments.platform or chosen.platforms[0]
    newest = partial(Generated(root).newest_python, name)
    target, (packages,) = select.choose_target(project, [pylock], chosen, platform, newest)
    rows = []
    for package in packages:
        rows.append({column: getattr(package, column, None) for column in _COLUMNS})
    if arguments.json:
        console.print_json(rows)
    else:
        console.say(f"{len(rows)} packages for {target}")
        table = []
        for row in rows:
            table.append([cell or "-" for cell in row.values()])
        console.print_table(_COLUMNS, table)
    return FINE


def run_sbom(arguments: Namespace) -> int:
    from gen2nix.extras.sbom import Inventory, Sbom
    from gen2nix.fetch.store import Store
    from gen2nix.gather import probe
    from gen2nix.project import tree
    from gen2nix.project.uv_project import Project

    root = Path(arguments.project)
    current = Current.load(arguments)
    if current.platform != nix.HOST_PLATFORM:
        raise Gen2nixError(f"an SBOM is read from the build. Run this on {current.platform}.")
    project = Project(root / current.settings.project)
    if not project.lock_path.is_file():
        raise Gen2nixError(f"{project.lock_path} does not exist. Run `gen2nix update`.")

    part = "image.inventory" if arguments.image else "inventory"
    with tree.visible_to_nix(root) as flake:
        built = probe.build_part(flake, current.name, current.settings, part)
    inventory = Inventory.model_validate_json(built.read_bytes())
    pins = current.generated.pins(current.name, current.platform)
    store = Store(root, current.generated.urls())
    sbom = Sbom(inventory, current.record, pins, store)
    console.print_json(sbom.document(current.name, project.dependencies()))
    return FINE
