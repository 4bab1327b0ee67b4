"""Tells a renamed environment, which keeps its pins, from a new one beside a removed one."""

import posixpath
from pathlib import Path

from gen2nix.model.record import Record
from gen2nix.model.settings import Environment
from gen2nix.model.target import Target
from gen2nix.output.directory import Generated
from gen2nix.project import pythons
from gen2nix.project.uv_project import Project


def find(root: Path, environments: dict[str, Environment], generated: Generated) -> dict[str, str]:
    """Returns the stored name of each environment that has been renamed."""
    stored, renamed = generated.environments(), {}
    for new in sorted(environments.keys() - stored):
        fitting = []
        for old in sorted(stored - environments.keys()):
            records = [generated.record(old, platform) for platform in generated.platforms(old)]
            if any(record and _fits(record, root, environments[new]) for record in records):
                fitting.append(old)
        if len(fitting) == 1:
            renamed[new] = fitting[0]
    return renamed


def _fits(record: Record, root: Path, settings: Environment) -> bool:
    project = posixpath.normpath(settings.project)
    if record.system != settings.system or record.project not in (None, project):
        return False
    allowed = pythons.candidates(Project(root / project), settings.python, is_locked=False)
    flavours = {Target(python, "", "").flavour for python in allowed}
    return Target(record.python, "", "").flavour in flavours
