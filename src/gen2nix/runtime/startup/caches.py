"""Gives packages that compile at run time their directories, most in the user's cache."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from . import cache, set_default, settings
from .libraries import find_driver


@contextmanager
def _if_writable() -> Iterator[None]:
    """Passes over a cache that is not writable. The package will say so if it must compile."""
    with suppress(OSError):
        yield


def _link(target: str, link: str) -> None:
    """Makes a link, safely even where several processes start at once."""
    os.makedirs(os.path.dirname(link), exist_ok=True)
    if not os.path.lexists(link):
        with suppress(FileExistsError):
            os.symlink(target, link)


@_if_writable()
def name_driver_directory(_module: Any, variable: str) -> None:
    """Names a directory with the driver alone: the host's would bring its libc to the linker."""
    driver = find_driver()
    if driver:
        directory = cache("driver" + driver.replace("/", "-"))
        for name in ("libcuda.so.1", "libcuda.so"):
            _link(driver, os.path.join(directory, name))
        set_default(variable, directory)


@_if_writable()
def make_writable(module: Any, attribute: str) -> None:
    """Points a module's directory in the store at a writable tree of links to its files."""
    value = getattr(module, attribute, None)
    if not value:
        return
    source = os.path.realpath(value)
    if not source.startswith(settings["store"]):
        return
    package = source.removeprefix(settings["store"]).split("/")[1]
    mirror = cache(package)
    marker = os.path.join(mirror, ".complete")
    if not os.path.exists(marker):
        for directory, _, files in os.walk(source):
            mirrored = mirror + directory.removeprefix(source)
            for file in files:
                _link(os.path.join(directory, file), os.path.join(mirrored, file))
        _link(source, marker)
    setattr(module, attribute, type(value)(mirror))


def name_kernel_directory(module: Any, attribute: str) -> None:
    """Points a module at the kernels that the `precompile` setting has built."""
    setattr(module, attribute, Path(settings["kernels"]))


def set_cache(module: Any, attribute: str) -> None:
    setattr(module, attribute, cache(settings["caches"][f"{module.__name__}:{attribute}"]))
