"""Supplies what this host lacks to lock with: from the pinned system, or on a Mac from nixpkgs.

uv runs the backend of a source that does not state its metadata, outside any sandbox. And uv's own
builds of Python do not run on NixOS.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar, get_args

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.decide.needs.inputs import RUST
from gen2nix.decide.suppliers import is_only_for_linux
from gen2nix.fetch.store import Store
from gen2nix.gather import probe, trials
from gen2nix.gather.context import Context
from gen2nix.gather.requirements import Requirements
from gen2nix.inspect import logs
from gen2nix.model.artifacts import File
from gen2nix.model.constants import KEPT, MAC, Platform
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.facts import Hint
from gen2nix.model.needs import (
    Compilers,
    Input,
    Program,
    ProgramPackage,
    SystemDependency,
    SystemPackage,
)
from gen2nix.model.packages import Target
from gen2nix.model.pins import Pins
from gen2nix.model.text import some
from gen2nix.output.writing import make_state_directory
from gen2nix.project.uv_project import allowed_pythons
from gen2nix.providers.pinned import Pinned
from gen2nix.providers.pinned.pinning import Pinner
from gen2nix.tools import cargo, console, nix, uv

T = TypeVar("T")

_FAILED_PACKAGE = re.compile(r"Failed to (?:download and )?build `([\w.-]+)")
_USUAL_PROGRAMS = ("cc", "c++", "make", "pkg-config")


class _Prefixes(NamedTuple):
    programs: list[Path]
    libraries: list[Path]
    usual: list[Path]  # The host's own programs come before these.


class HostTools:
    """The runner of trial builds for uv's locking. It supplies a need through uv's variables."""

    def __init__(self, context: Context, earlier: Pins | None) -> None:
        self.python = uv.Host().python
        self._context = context
        self._pins = earlier
        self._needs: list[SystemDependency] = [Compilers("", "compilers", "build", "")]
        self._absences: list[str] = []
        self._packages: list[str] = []  # These were supplied, the latest first.
        self._variables: dict[str, str] = {}

    def run(self, command: Callable[[uv.Host], T]) -> T:
        try:
            return command(uv.Host(python=self.python, variables=self._variables))
        except BuildFailedError as error:
            match = _FAILED_PACKAGE.search(logs.plain(error.log))
            raise BuildFailedError(str(error), error.log, match[1] if match else "") from error

    def wanted(self, error: BuildFailedError) -> list[Hint]:
        given = [
            need for need in self._needs if need.package == error.package and need.system_package
        ]
        return trials.new_hints(error.log, given)

    def supply(self, package: str, hints: Sequence[Hint]) -> None:
        wanted = list(filter(None, map(catalog.of, hints))) + self._from_settings(package)
        for system_package in wanted:
            kind = Program if isinstance(system_package, ProgramPackage) else Input
            self._needs.append(kind(package, system_package.key, "build", "", system_package))
        names = some(system_package.key for system_package in wanted) or "compilers"
        console.say(f"uv needs {names} to lock {package}; taking that from the provider")
        self._packages = list(dict.fromkeys([package, *self._packages]))
        self._variables = self._build_variables()

    def fall_back(self, error: BuildFailedError, unmet: Sequence[Hint]) -> bool:
        name = error.package
        lacks_usual = name not in self._packages and not all(map(shutil.which, _USUAL_PROGRAMS))
        if not lacks_usual and not self._from_settings(name):
            absent = "".join(f"{absence}. " for absence in self._absences)
            raise BuildFailedError(f"{error}\n{absent}{trials.remedy(name)}", error.log) from error
        self.supply(name, [])
        return True

    def _from_settings(self, package: str) -> list[SystemPackage]:
        """Returns what `build-inputs` names, unless the package has that already."""
        named: list[SystemPackage] = []
        if package not in self._packages:
            for name in data.rules(package, self._context.settings).build_inputs:
                named += catalog.of_setting(name)
        return named

    def path_with_rust(self, package: str, exact: Program | None) -> str:
        """Returns a search path for pinning crates, where the plan has no Rust that runs here."""
        need = exact or Program(package, RUST, "build", "", catalog.program(RUST))
        self._needs.append(need)
        path = self._build_variables()["PATH"]
        if self._absences:  # The path ends with the host's own, whose Rust must not step in.
            why = f" ({need.evidence})" if need.evidence else ""
            remedy = need.remedy or "Check the mirror in your .condarc."
            raise Gen2nixError(
                f"cannot pin the crates of {package}{why}. {self._absences[0]}. {remedy}"
            )
        return path

    def _pinned_prefixes(self) -> _Prefixes:
        target = _host_target(self._context)
        store, requirements, tools = _fetch_tools(self._context, target)
        offer = Pinned(target, store, self._pins, requirements.tool).offer(self._needs)
        self._pins = pins = offer.pins or Pins(format=0)
        self._absences = [f"It needs {key}, but {why}" for key, why in offer.absences.items()]

        def build(names: Iterable[str]) -> list[Path]:
            return [
                _build_layer(target, tools, pins, name) for name in names if name in pins.layers
            ]

        programs = build(name for name in pins.layers if name.startswith("program-"))
        # uv builds several sources in one run, and the one that failed last comes first.
        libraries = build(f"development-{package}" for package in self._packages)
        usual = build(["shell"] if shutil.which("cc") else ["shell", "compilers"])
        return _Prefixes(programs, libraries, usual)

    def _nixpkgs_prefixes(self) -> _Prefixes:
        """A Mac's own `cc` may be only an offer to install one, so nixpkgs' comes before it."""
        attributes = [["stdenv.cc"], ["gnumake"], ["pkg-config"]]
        for need in self._needs:
            if need.system_package and not is_only_for_linux(need.name, need.system_package):
                attributes += [need.system_package.nixpkgs, need.system_package.nixpkgs_with]
        return _Prefixes([], [_join_from_nixpkgs(self._context, attributes)], [])

    def _build_variables(self) -> dict[str, str]:
        is_mac = nix.HOST_PLATFORM == MAC
        programs, libraries, usual = self._nixpkgs_prefixes() if is_mac else self._pinned_prefixes()
        path = _prepended("PATH", programs + libraries, "bin")
        variables = {
            "PATH": ":".join([path, *(f"{layer}/bin" for layer in usual)]),
            "PKG_CONFIG_PATH": _prepended(
                "PKG_CONFIG_PATH", libraries, "lib/pkgconfig", "share/pkgconfig"
            ),
            "CMAKE_PREFIX_PATH": _prepended("CMAKE_PREFIX_PATH", libraries, "."),
            "CPATH": _prepended("CPATH", libraries, "include"),
            "LIBRARY_PATH": _prepended("LIBRARY_PATH", libraries, "lib"),
        }
        variables = {variable: value for variable, value in variables.items() if value}
        if any((prefix / "bin/cargo").exists() for prefix in programs + libraries):
            variables |= cargo.OWN_RUST  # Its empty values turn the user's own settings off.
        return variables


def build_python(context: Context, earlier: Pins | None) -> str:
    """Builds a Python for uv to lock with, and returns its path."""
    target = _host_target(context)
    program = f"bin/python{target.flavour}"
    # The root leads to a file that names the Python, since build backends would follow a link to
    # a directory and pack all that is in it.
    link = context.root / KEPT / f"python{target.python}"
    if link.exists():
        return f"{link.read_text()}/{program}"
    console.say(f"This host has no Python {target.flavour} for uv; building conda-forge's")
    if target.is_mac:
        with nix.query("pythonOfNixpkgs") as function:
            request = _on_a_mac(context) | {"python": target.flavour}
            built = nix.build(function, request, f"get Python {target.flavour} from nixpkgs")
    else:
        store, requirements, tools = _fetch_tools(context, target)
        pinner = Pinner(store, target, target.os_version, earlier, requirements.tool)
        pinner.pin_python()
        built = _build_layer(target, tools, pinner.finish(fetch=True), "python")
    make_state_directory(context.root)
    nix.keep([built], link)
    return f"{built}/{program}"


def _on_a_mac(context: Context) -> dict[str, object]:
    return {"system": MAC, "nixpkgs": probe.nixpkgs_path(context.root, MAC)}


def _join_from_nixpkgs(context: Context, attributes: list[list[str]]) -> Path:
    with nix.query("joinedFromNixpkgs") as function:
        request = _on_a_mac(context) | {"attributes": attributes}
        return nix.build(function, request, "get the tools that uv needs from nixpkgs")


def _prepended(variable: str, layers: list[Path], *directories: str) -> str:
    entries: list[str] = []
    for layer in layers:
        entries += [str(layer / directory) for directory in directories]
    return ":".join(filter(None, [*entries, os.environ.get(variable)]))


def _host_target(context: Context) -> Target:
    newest = context.newest_python
    versions = allowed_pythons(context.project, context.settings.python, newest, is_locked=False)
    if nix.HOST_PLATFORM not in get_args(Platform):
        raise Gen2nixError(
            "uv lacks a Python or a library to lock with, and gen2nix supplies none on "
            f"{nix.HOST_PLATFORM}. Run `uv lock` to see which, and install that."
        )
    oldest = data.system().mac.versions if nix.HOST_PLATFORM == MAC else data.system().glibcs
    return Target(versions[0], nix.HOST_PLATFORM, oldest[0])


def _fetch_tools(context: Context, target: Target) -> tuple[Store, Requirements, Sequence[File]]:
    """Fetches what builds a layer, into a store of its own, since even a check may need one."""
    store = Store(context.root, context.store.urls)
    store.client.learn_from_project(context.project.directory)
    requirements = Requirements(replace(context, store=store), target)
    tools = requirements.step_tools()
    store.ensure(tools)
    return store, requirements, tools


def _build_layer(target: Target, tools: Sequence[File], pins: Pins, name: str) -> Path:
    """Builds a layer of the pinned system, before there is a plan."""
    plan = {
        "platform": target.platform,
        "python": target.flavour,
        "tools": {tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in tools},
    }
    with nix.query("layer") as function:
        request = {"plan": plan, "pins": pins.plain(), "name": name}
        return nix.build(function, request, f"build the provider's {name}")
