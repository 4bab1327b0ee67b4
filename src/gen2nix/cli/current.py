"""The generated environment that a reporting command is about."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from gen2nix import data
from gen2nix.decide import cuda
from gen2nix.model.artifacts import downloads, facts_key
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.model.record import Record
from gen2nix.model.settings import Environment
from gen2nix.output.directory import Generated
from gen2nix.project import settings
from gen2nix.runtime.freshness import Snapshot
from gen2nix.tools import nix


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
        platform = platform_of(arguments, chosen)
        generated = Generated(root)
        record = generated.record(name, platform)
        if record is None:
            raise Gen2nixError(f"{name} is not generated for {platform}. Run `gen2nix update`.")
        return cls(name, chosen.on(platform), platform, generated, record)

    def staleness(self) -> str | None:
        """Says what has changed since `update`. A report that builds learns that from Nix."""
        stored = self.generated.inputs.get(self.name)
        recorded = stored.inputs if stored else {}  # Formats 1 and 2 have no inputs.json.
        snapshot = Snapshot(str(self.generated.root), data.read("inputs.toml"))
        if path := snapshot.first_stale(snapshot.changed(recorded), recorded):
            return f"{path} has changed since {self.name} was generated. Run `gen2nix update`."
        return None

    def build(self, *part: str) -> Path:
        """Builds the environment, or an attribute of it."""
        from gen2nix.pipeline import outputs
        from gen2nix.project import tree

        if self.platform != nix.HOST_PLATFORM:
            raise Gen2nixError(f"this needs the built environment. Run it on {self.platform}.")
        with tree.visible_to_nix(self.generated.root) as flake:
            return outputs.build_part(flake, self.name, self.settings, *part)

    def evaluate(self, *part: str) -> str:
        """Returns an attribute of the environment that is text."""
        from gen2nix.pipeline import outputs

        where = self.generated.path, self.name, self.settings, self.platform
        return str(outputs.evaluate_part(*where, *part))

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


def platform_of(arguments: Namespace, chosen: Environment) -> str:
    if named := getattr(arguments, "platform", None):
        return str(named)
    return nix.HOST_PLATFORM if nix.HOST_PLATFORM in chosen.platforms else chosen.platforms[0]
