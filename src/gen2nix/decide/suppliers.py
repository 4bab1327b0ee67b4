"""Finds the supplier of one library for one package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.cuda import first_forcing_key, setting_names
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import SystemPackage
from gen2nix.model.packages import Node, Packages, matches_any, reachable


@dataclass(frozen=True)
class Supply:
    supplier: Literal["system", "wheel", "driver"]
    reason: str
    package: str | None = None


def is_only_for_linux(name: str, row: SystemPackage | None) -> bool:
    """Tells whether a Mac goes without a library or a program, whoever names it."""
    if names.is_of_the_host(name) or name in data.toolkit_sonames(None):
        return True
    return row is not None and matches_any(row.key, data.system().mac.left_out)


class Suppliers:
    """The suppliers within reach of the packages of one scope."""

    def __init__(
        self,
        packages: Packages,
        scope: Sequence[Node],
        release: str | None,
        system_has: Callable[[str], bool],
    ) -> None:
        python = packages.target.flavour
        self._dependencies = packages.dependencies
        self._settings = packages.settings
        self._is_offered = system_has
        self._table = catalog.libraries(packages.settings)
        self._toolkit = data.toolkit_sonames(release)
        self._has_release = release is not None
        self._libpython = {f"libpython{python}.so", f"libpython{python}.so.1.0", "libpython3.so"}
        self._scope = scope
        self._is_mac = packages.target.is_mac
        self._wheels: dict[str, list[Node]] = {}
        # Each checksum of a CUDA component's library has the library's name and the wheel's id.
        self._originals: dict[str | None, tuple[str, str]] = {}
        for node in scope:
            for library in node.offers:
                self._wheels.setdefault(library, []).append(node)
            for file in node.facts.elf:
                if node.component and file.checksum and file.name in node.offers:
                    self._originals[file.checksum] = (file.name, node.id)

    def original_of(self, node: Node, file: ElfFile) -> tuple[str, Supply] | None:
        """Finds the CUDA library that the file is an exact copy of, so that it is loaded once."""
        if node.component or file.checksum not in self._originals:
            return None
        name, owner = self._originals[file.checksum]
        return name, Supply("wheel", "the wheel's own file is a copy of it", owner)

    def is_known(self, library: str) -> bool:
        return library in self._table or library in self._toolkit or library in self._libpython

    def is_left_out(self, library: str) -> bool:
        return self._is_mac and is_only_for_linux(library, self._table.get(library))

    def is_declined(self, node: Node, library: str) -> bool:
        """Tells whether `without` keeps this library of the system from the package."""
        row = self._table.get(library)
        if row is None or library in names.BASELINE or library in node.rules.system_libraries:
            return False
        return node.declines(row, library)

    def is_rare(self, library: str) -> bool:
        """Tells whether the library is part of a large stack, which no plug-in may bring in."""
        return library in self._table and self._table[library].on_request

    def is_usual(self, library: str) -> bool:
        return library in self._table and not self._table[library].on_request

    def is_unknown(self, library: str) -> bool:
        return not self.is_known(library) and catalog.is_unknown(library)

    def rank(self, node: Node, library: str, *, may_be_rare: bool) -> tuple[int, int] | None:
        """Ranks the versions of a library. One prefix holds one, so the most linked comes first."""
        row = self._table.get(library)
        if row is None or node.declines(row, library) or not self._system_has(library):
            return None
        if row.on_request and not may_be_rare:
            return None
        rows = catalog.library_rows()
        position = rows.index(row) if row in rows else -1  # The user's own row comes first.
        users = [other for other in self._scope if library in other.links]
        return -len(users), position

    def find(self, node: Node, library: str, *, required: bool) -> Supply | None:
        forcing_key = first_forcing_key(setting_names(library), self._settings)
        wheels = self._wheels.get(library, [])
        if names.is_driver(library):
            return Supply("driver", "the driver must match the host's kernel module")
        if names.is_pam(library) and not wheels and library not in self._table:
            return Supply("driver", "PAM must be the one that knows the host's modules")
        if forcing_key is not None and not any(wheel.component for wheel in wheels):
            return self._forced(node, library, forcing_key)
        if library in node.offers:
            return Supply("wheel", "the wheel that needs it has it", node.id)
        # One wheel's copy of what all expect of the system must not serve the others.
        if wheels and library not in names.BASELINE and library not in self._libpython:
            return self._nearest(node, wheels)
        if self.is_declined(node, library):
            return None
        is_requested = required or library in node.rules.system_libraries
        if self._system_has(library) and (is_requested or not self._needs_request(library)):
            reason = "wheels expect it of the provider" if wheels else "no wheel has it"
            return Supply("system", reason)
        return None

    def _needs_request(self, library: str) -> bool:
        """Tells whether a plug-in that links the library is too little reason to bring it in."""
        if self.is_rare(library):
            return True
        if library in self._toolkit and not self._has_release:
            return True
        return library in self._table and not self._table[library].is_assumed

    def _system_has(self, library: str) -> bool:
        return self.is_known(library) and self._is_offered(library)

    def _nearest(self, node: Node, wheels: list[Node]) -> Supply:
        """Picks the nearest wheel, preferring a CUDA component's own so nothing loads twice."""
        components = [wheel for wheel in wheels if wheel.component]
        by_name = {wheel.name: wheel for wheel in components or wheels}
        for name in reachable(node.name, self._dependencies):
            if name in by_name:
                return Supply("wheel", "a dependency has it", by_name[name].id)
        return Supply("wheel", "another wheel of the environment has it", by_name[min(by_name)].id)

    def _forced(self, node: Node, library: str, key: str) -> Supply:
        choice = self._settings.libraries[key]
        reason = f"set by libraries.{key}"
        wheels = [node] if library in node.offers else self._wheels.get(library, [])
        if choice == "system" and self._system_has(library):
            return Supply("system", reason)
        if choice == "wheel" and wheels:
            return Supply("wheel", reason, self._nearest(node, wheels).package)
        lack = "no wheel has" if choice == "wheel" else "the provider has no"
        raise Gen2nixError(
            f'libraries.{key} = "{choice}" cannot work: {lack} {library}. Set it to "auto".'
        )
