"""`gen2nix list`."""

from argparse import Namespace
from pathlib import Path

from gen2nix import console, settings
from gen2nix.cli import FINE
from gen2nix.lock import select
from gen2nix.lock.project import Project

_COLUMNS = ("name", "version", "source", "file")


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    _, chosen = settings.first(settings.load(root), arguments.env)
    given = {
        key: getattr(arguments, key) for key in ("python", "glibc", "extras", "groups", "members")
    }
    chosen = chosen.model_copy(update={key: value for key, value in given.items() if value})
    project = Project(root / chosen.project)
    pylock = select.export(project, chosen)
    target = select.choose_target(
        project, [pylock], chosen, arguments.platform or chosen.platforms[0]
    )
    packages = select.from_lock(project, pylock, target)
    rows = [{column: getattr(package, column, None) for column in _COLUMNS} for package in packages]
    if arguments.json:
        console.print_json(rows)
    else:
        console.say(f"{len(rows)} packages for {target}")
        console.print_table(_COLUMNS, ([cell or "-" for cell in row.values()] for row in rows))
    return FINE
