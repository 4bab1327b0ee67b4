"""`gen2nix list` and `gen2nix sbom`, which say what an environment holds."""

from argparse import Namespace
from pathlib import Path

from gen2nix.cli import FINE
from gen2nix.cli.current import Current
from gen2nix.extras.sbom import Inventory, Sbom
from gen2nix.fetch.store import Store
from gen2nix.gather import probe
from gen2nix.model.errors import Gen2nixError
from gen2nix.project import select, settings, tree
from gen2nix.project.uv_project import Project
from gen2nix.tools import console, nix

_COLUMNS = ("name", "version", "source", "file")


def run_list(arguments: Namespace) -> int:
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
