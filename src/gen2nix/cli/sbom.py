"""`gen2nix sbom`."""

from argparse import Namespace
from pathlib import Path

from gen2nix.cli import FINE
from gen2nix.cli.current import Current
from gen2nix.extras.sbom import Bill, Inventory
from gen2nix.fetch.store import Store
from gen2nix.gather import probe
from gen2nix.model.errors import Gen2nixError
from gen2nix.project import visible
from gen2nix.project.uv_project import Project
from gen2nix.tools import console, nix


def run(arguments: Namespace) -> int:
    root, current = Path(arguments.project), Current.load(arguments)
    name, generated = current.name, current.generated
    if current.platform != nix.HOST_PLATFORM:
        raise Gen2nixError(f"a bill is read from the build. Run this on {current.platform}.")
    project = Project(root / current.settings.project)
    if not project.lock_path.is_file():
        raise Gen2nixError(f"{project.lock_path} does not exist. Run `gen2nix update`.")

    part = "image.inventory" if arguments.image else "inventory"
    with visible.to_nix(root) as flake:
        built = probe.build_part(flake, name, current.settings, part)
    inventory = Inventory.model_validate_json(built.read_bytes())
    pins, store = generated.pins(name, current.platform), Store(root, generated.addresses())
    bill = Bill(inventory, current.record, pins, store)
    console.print_json(bill.document(name, project.dependencies()))
    return FINE
