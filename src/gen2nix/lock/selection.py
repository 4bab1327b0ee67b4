"""What one environment installs on one platform."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gen2nix.generated.record import Record
from gen2nix.lock import select
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.lock.target import Target
from gen2nix.settings import Environment


@dataclass(frozen=True)
class Selection:
    target: Target
    environment: Sequence[Package]
    shell: Sequence[Package]


def from_lock(
    project: Project, settings: Environment, platforms: Sequence[str]
) -> Iterator[Selection]:
    pylock = for_shell = select.export(project, settings)
    if project.has_groups():
        for_shell = select.export(project, settings, default_groups=True)
    for platform in platforms:
        target = select.choose_target(project, (pylock, for_shell), settings, platform)
        yield Selection(
            target, *(select.from_lock(project, it, target) for it in (pylock, for_shell))
        )


def from_record(record: Record, platform: str) -> Selection:
    """For a check without uv, once the lock is known to be the recorded one."""
    shell = {package.name: package for package in (*record.packages, *record.shell)}
    target = Target(record.python, platform, record.glibc)
    return Selection(target, record.packages, [shell[name] for name in sorted(shell)])
