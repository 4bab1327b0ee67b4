"""The generated environment that a reporting command is about."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from gen2nix.decide import cuda
from gen2nix.model.artifacts import downloads, facts_key
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.model.record import Record
from gen2nix.model.settings import Environment
from gen2nix.output.directory import Generated
from gen2nix.project import settings
from gen2nix.tools.nix import HOST_PLATFORM


@dataclass(frozen=True)
class Current:
    name: str
    settings: Environment
    platform: str
    generated: Generated
    record: Record

    @classmethod
    def load(cls, arguments: Namespace) -> "Current":
        root = Path(arguments.project)
        name, chosen = settings.first(settings.load(root), arguments.env)
        usual = HOST_PLATFORM if HOST_PLATFORM in chosen.platforms else chosen.platforms[0]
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
