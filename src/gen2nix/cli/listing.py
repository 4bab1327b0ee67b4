"""`gen2nix list`."""

from argparse import Namespace
from pathlib import Path

from gen2nix.cli import FINE
from gen2nix.project import select, settings
from gen2nix.project.uv_project import Project
from gen2nix.tools import console

_COLUMNS = ("name", "version", "source", "file")


def run(arguments: Namespace) -> int:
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
