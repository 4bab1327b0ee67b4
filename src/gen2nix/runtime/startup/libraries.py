"""Leads code that opens a library by name to the store, or to the host's GPU driver."""

import os
import sys

from . import not_found, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PAM = ("pam", "pam_misc", "pamc")


def find_driver(name: str = "libcuda.so.1") -> "str | None":
    """Returns where the loader will find a library of the host's GPU driver, and loads none."""
    if not settings.get("driverFinder"):
        return None
    import ctypes

    find = ctypes.CDLL(settings["driverFinder"]).gen2nix_find_driver
    find.restype = ctypes.c_char_p
    path = find(os.fsencode(name))
    return os.fsdecode(path) if path else None


def _find_library(name: str) -> "str | None":
    """Answers from the store and LD_LIBRARY_PATH, not from the host's ldconfig."""
    stem = f"lib{name}.so"
    directories: list[str] = settings["libraries"]
    users = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    for directory in [*directories, *filter(os.path.isdir, users)]:
        files = [file for file in os.listdir(directory) if file.startswith(f"{stem}.")]
        if files:
            return os.path.join(directory, min(files, key=lambda file: (len(file), file)))
        if os.path.exists(os.path.join(directory, stem)):
            return os.path.join(directory, stem)
    if name in _PAM and settings.get("driverFinder"):
        return f"{stem}.0"
    driver = find_driver(stem) if name in ("cuda", "nvidia-ml") else None
    if driver:
        return driver
    not_found.add(name)
    if report_directory := os.environ.get("GEN2NIX_REPORT"):
        from .report import note

        note(report_directory, "library", stem, sys._getframe(1).f_code.co_filename)
    return None


def fix_find_library(module: "Any") -> None:
    find_on_host = module.find_library

    def find_on_a_mac(name: str) -> "str | None":
        """The host has the frameworks, and the C library."""
        for directory in settings["libraries"]:
            for file in (f"lib{name}.dylib", f"{name}.dylib", name):
                if os.path.isfile(os.path.join(directory, file)):
                    return os.path.join(directory, file)
        path: str | None = find_on_host(name)
        return path

    module.find_library = find_on_a_mac if settings["isMac"] else _find_library


def fix_ctypes(module: "Any") -> None:
    """Finds bare names even where _ctypes has a RUNPATH, which hides the interpreter's path."""
    dlopen = module._dlopen

    def open_library(name: "Any", *rest: "Any") -> "Any":
        try:
            return dlopen(name, *rest)
        except OSError:
            if isinstance(name, str) and "/" not in name:
                for directory in settings["libraries"]:
                    if os.path.exists(os.path.join(directory, name)):
                        return dlopen(os.path.join(directory, name), *rest)
            raise

    module._dlopen = open_library


def fix_gi(module: "Any") -> None:
    """Has PyGObject read GI_TYPELIB_PATH, which is then put back for the host's programs."""
    before = os.environ.get("GI_TYPELIB_PATH")
    directories = settings["typelibs"]
    if before:
        directories = [before, *directories]
    os.environ["GI_TYPELIB_PATH"] = ":".join(directories)
    module.Repository.get_default()
    if before is None:
        del os.environ["GI_TYPELIB_PATH"]
    else:
        os.environ["GI_TYPELIB_PATH"] = before
