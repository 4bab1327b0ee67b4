"""A Python for uv to lock with, on a host that has none that fits. uv's own do not run on NixOS."""

from gen2nix import console, knowledge
from gen2nix.fetch.files import Files
from gen2nix.generated import KEPT
from gen2nix.generated.library import LIBRARY
from gen2nix.generated.writing import make_state_folder
from gen2nix.lock.project import Project
from gen2nix.lock.target import HOST_PLATFORM, Target
from gen2nix.plan.requirements import Requirements
from gen2nix.programs import nix
from gen2nix.settings import Environment
from gen2nix.system import pinning
from gen2nix.system.pins import Pins

_PYTHON_LAYER = """
  a: let lib = /. + a.lib; in (import (lib + "/systems/pinned-layers.nix") {
    inherit (a) plan pins;
    sources = import (lib + "/sources.nix") { root = lib; generated = lib; };
    driverFinder = null;
  }).python
"""


def build(project: Project, settings: Environment, files: Files, earlier: Pins | None) -> str:
    system = knowledge.system()
    target = Target(project.python_candidates(settings.python)[0], HOST_PLATFORM, system.glibcs[0])
    # The root leads to a file that names the Python, since build backends would follow a link to
    # a folder and pack all that is in it.
    link, program = files.root / KEPT / f"python{target.python}", f"bin/python{target.series}"
    if link.exists():
        return f"{link.read_text()}/{program}"
    console.say(f"This host has no Python {target.series} for uv; building the system's")
    files = Files(files.root, files.facts, files.addresses, offline=False)
    files.netrc.learn_from_project(project.folder)
    requirements = Requirements(project, target, files, {})
    tools = requirements.lock(system.tools, ours=True)
    pins = pinning.Pinner(files, target, target.glibc, earlier).pin_python(requirements.patchelf)
    pinning.find_addresses(pins, files, requirements.patchelf)
    pinning.bring_into_store(pins, files)
    files.ensure(tools)
    plan = {
        "platform": target.platform,
        "python": target.series,
        "tools": {tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in tools},
    }
    arguments = {"lib": str(LIBRARY), "plan": plan, "pins": pins.plain()}
    layer = nix.build(_PYTHON_LAYER, arguments, f"build Python {target.series}")
    make_state_folder(files.root)
    nix.keep([layer], link)
    return f"{layer}/{program}"
