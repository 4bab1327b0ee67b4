"""Supplies from the pinned system what this host lacks to lock with.

uv runs the backend of a source that does not state its metadata, outside any sandbox.
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.decide.needs import inputs
from gen2nix.fetch.store import Store
from gen2nix.gather import trials
from gen2nix.gather.context import Context
from gen2nix.gather.requirements import Requirements
from gen2nix.inspect import logs
from gen2nix.model.artifacts import File
from gen2nix.model.constants import KEPT
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.needs import Compilers, Input, Program, ProgramPackage, SystemDependency
from gen2nix.model.packages import Target
from gen2nix.model.pins import Pins
from gen2nix.model.text import some
from gen2nix.output.writing import make_state_directory
from gen2nix.project import uv_project
from gen2nix.providers.pinned import Pinned
from gen2nix.providers.pinned.pinning import Pinner
from gen2nix.tools import cargo, console, nix

_FAILED = re.compile(r"Failed to (?:download and )?build `([\w.-]+)")
_USUAL = ("cc", "c++", "make", "pkg-config")


class HostTools:
    def __init__(self, context: Context, earlier: Pins | None) -> None:
        self._context, self._earlier = context, earlier
        self._needs: list[SystemDependency] = [Compilers("", "compilers", "build", "")]
        self._absences: list[str] = []
        self._tries: dict[str, int] = {}

    def after(self, error: BuildFailedError) -> dict[str, str]:
        """Returns the variables for uv's next try, or raises the error if no need is to blame."""
        match = _FAILED.search(logs.plain(error.log))
        name = match[1] if match else ""
        rules = data.rules(name, self._context.settings)
        self._tries[name] = self._tries.get(name, 0) + 1
        given = [it for it in self._needs if it.package == name and it.system_package]
        hints = trials.new_hints(error.log, given)
        rows = [row for hint in hints if (row := catalog.of(hint))]
        if is_first := self._tries[name] == 1:
            rows += [row for it in rules.build_inputs for row in catalog.of_setting(it)]
        lacks_usual = is_first and not all(map(shutil.which, _USUAL))
        if not (rows or lacks_usual) or self._tries[name] >= trials.MOST_TRIES:
            absent = "".join(f"{it}. " for it in self._absences)
            raise BuildFailedError(f"{error}\n{absent}{trials.remedy(name)}", error.log) from error
        kinds = (Program if isinstance(row, ProgramPackage) else Input for row in rows)
        self._needs += [
            kind(name, it.key, "build", "", it) for kind, it in zip(kinds, rows, strict=True)
        ]
        wanted = some(row.key for row in rows) or "compilers"
        console.say(f"uv needs {wanted} to lock {name}; taking that from the system")
        return self._variables(name)

    def path_with_rust(self, package: str, exact: Program | None) -> str:
        """Returns a search path for pinning crates, where the plan has no Rust that runs here."""
        need = exact or Program(package, inputs.RUST, "build", "", catalog.program(inputs.RUST))
        self._needs.append(need)
        path = self._variables("")["PATH"]
        if self._absences:  # The path ends with the host's own, whose Rust must not step in.
            why = f" ({need.evidence})" if need.evidence else ""
            remedy = need.remedy or "Check the mirror in your .condarc."
            raise Gen2nixError(
                f"cannot pin the crates of {package}{why}. {self._absences[0]}. {remedy}"
            )
        return path

    def _variables(self, name: str) -> dict[str, str]:
        target = _host_target(self._context)
        store, requirements, tools = _fetch_tools(self._context, target)
        offer = Pinned(target, store, self._earlier, requirements.tool).offer(self._needs)
        self._earlier = pins = offer.pins or Pins(format=0)
        self._absences = [f"It needs {key}, but {why}" for key, why in offer.absences.items()]

        def build(*names: str) -> list[Path]:
            present = (it for it in names if it in pins.layers)
            return [_build_layer(target, tools, pins, it) for it in present]

        programs = build(*(it for it in pins.layers if it.startswith("program-")))
        # uv builds several sources in one run, and the one that failed last comes first.
        libraries = build(*dict.fromkeys(f"development-{it}" for it in (name, *self._tries)))
        usual = build("shell", *(["compilers"] if shutil.which("cc") is None else []))

        def before(variable: str, layers: list[Path], *directories: str) -> str:
            ours = (str(layer / directory) for layer in layers for directory in directories)
            return ":".join(filter(None, [*ours, os.environ.get(variable)]))

        variables = {
            "PATH": ":".join(
                [before("PATH", programs + libraries, "bin"), *(f"{it}/bin" for it in usual)]
            ),
            "PKG_CONFIG_PATH": before(
                "PKG_CONFIG_PATH", libraries, "lib/pkgconfig", "share/pkgconfig"
            ),
            "CMAKE_PREFIX_PATH": before("CMAKE_PREFIX_PATH", libraries, "."),
            "CPATH": before("CPATH", libraries, "include"),
            "LIBRARY_PATH": before("LIBRARY_PATH", libraries, "lib"),
        }
        of_rust = cargo.OWN_RUST if "program-rust" in pins.layers else {}
        return {variable: value for variable, value in variables.items() if value} | of_rust


def _host_target(context: Context) -> Target:
    version = uv_project.allowed_pythons(context.project, context.settings.python, is_locked=False)[
        0
    ]
    return Target(version, nix.HOST_PLATFORM, data.system().glibcs[0])


def _fetch_tools(context: Context, target: Target) -> tuple[Store, Requirements, Sequence[File]]:
    """Fetches what builds a layer, into a store of its own, since even a check may need one."""
    store = Store(context.root, context.store.urls)
    store.client.learn_from_project(context.project.directory)
    requirements = Requirements(replace(context, store=store), target)
    tools = requirements.tools(data.system().tools_for(target.flavour))
    store.ensure(tools)
    return store, requirements, tools


def build_python(context: Context, earlier: Pins | None) -> str:
    target, root = _host_target(context), context.root
    # The root leads to a file that names the Python, since build backends would follow a link to
    # a directory and pack all that is in it.
    link, program = root / KEPT / f"python{target.python}", f"bin/python{target.flavour}"
    if link.exists():
        return f"{link.read_text()}/{program}"
    console.say(f"This host has no Python {target.flavour} for uv; building the system's")
    store, requirements, tools = _fetch_tools(context, target)
    pinner = Pinner(store, target, target.glibc, earlier, requirements.tool)
    pinner.pin_python()
    built = _build_layer(target, tools, pinner.finish(fetch=True), "python")
    make_state_directory(root)
    nix.keep([built], link)
    return f"{built}/{program}"


def _build_layer(target: Target, tools: Sequence[File], pins: Pins, name: str) -> Path:
    """Builds a layer of the pinned system, before there is a plan."""
    plan = {
        "platform": target.platform,
        "python": target.flavour,
        "tools": {tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in tools},
    }
    with nix.query("layer") as function:
        request = {"plan": plan, "pins": pins.plain(), "name": name}
        return nix.build(function, request, f"build the system's {name}")
