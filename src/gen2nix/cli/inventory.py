"""What an environment holds: `gen2nix list`, `gen2nix sbom`, and what the other reports read.

The two commands import their own modules late, since those would slow `gpus` by 0.2 s.
"""

from argparse import Namespace
from dataclasses import dataclass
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
        usual = nix.HOST_PLATFORM if nix.HOST_PLATFORM in chosen.platforms else chosen.platforms[0]
        platform = getattr(arguments, "platform", None) or usual
        generated = Generated(root)
        record = generated.record(name, platform)
        if record is None:
            raise Gen2nixError(f"{name} is not generated for {platform}. Run `gen2nix update`.")
        return cls(name, chosen, platform, generated, record)

    def facts(self) -> dict[str, Facts]:
        """Returns the facts of each package by its name. Local directories have none."""
        known = self.generated.facts()
        keys = {it.name: facts_key(it, self.platform) for it in downloads(self.record.packages)}
        if not known.keys() >= set(keys.values()):
            raise Gen2nixError("nix/generated/facts.json is incomplete. Run `gen2nix update`.")
        pins = self.generated.pins(self.name, self.platform)
        replaced = {row.package for row in self.record.libraries if row.supplier == "system"}
        return {
            name: cuda.as_supplied(name, known[key], pins) if name in replaced else known[key]
            for name, key in keys.items()
        }


def run_list(arguments: Namespace) -> int:
    from gen2nix.project import select
    from gen2nix.project.uv_project import Project

    root = Path(arguments.project)
    _, chosen = settings.first(settings.load(root), arguments.env)
    flags = ("python", "glibc", "extras", "groups", "members")
    given = {key: value for key in flags if (value := getattr(arguments, key))}
    chosen = chosen.model_copy(update=given)
    project = Project(root / chosen.project)
    pylock = select.export(project, chosen)
    platform = arguments.platform or chosen.platforms[0]
    target, (packages,) = select.choose_target(project, [pylock], chosen, platform)
    rows = [{column: getattr(package, column, None) for column in _COLUMNS} for package in packages]
    if arguments.json:
        console.print_json(rows)
    else:
        console.say(f"{len(rows)} packages for {target}")
        console.print_table(_COLUMNS, ([cell or "-" for cell in row.values()] for row in rows))
    return FINE


def run_sbom(arguments: Namespace) -> int:
    from gen2nix.extras.sbom import Inventory, Sbom
    from gen2nix.fetch.store import Store
    from gen2nix.gather import probe
    from gen2nix.project import tree
    from gen2nix.project.uv_project import Project

    root, current = Path(arguments.project), Current.load(arguments)
    name, generated = current.name, current.generated
    if current.platform != nix.HOST_PLATFORM:
        raise Gen2nixError(f"a bill is read from the build. Run this on {current.platform}.")
    project = Project(root / current.settings.project)
    if not project.lock_path.is_file():
        raise Gen2nixError(f"{project.lock_path} does not exist. Run `gen2nix update`.")

    part = "image.inventory" if arguments.image else "inventory"
    with tree.visible_to_nix(root) as flake:
        built = probe.build_part(flake, name, current.settings, part)
    inventory = Inventory.model_validate_json(built.read_bytes())
    pins, store = generated.pins(name, current.platform), Store(root, generated.urls())
    bill = Sbom(inventory, current.record, pins, store)
    console.print_json(bill.document(name, project.dependencies()))
    return FINE
