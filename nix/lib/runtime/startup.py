"""Runs at each start of an environment's Python, so it imports only what is loaded already.

It sets the variables that run-time compilers need, and fixes a few modules when, and only if,
they are imported. The build appends a call of `start` with the environment's settings.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

settings: "dict[str, Any]" = {}
_after_import: "dict[str, Callable[[Any], None]]" = {}


class _ImportWatcher:
    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        fix = _after_import.get(name)
        if fix is None:
            return None
        watcher: Any = _ImportWatcher
        for finder in sys.meta_path[sys.meta_path.index(watcher) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                break
        else:
            return None
        loader: Any = spec.loader
        if hasattr(loader, "path"):  # This loader serves one file, so it is ours to change.
            execute = loader.exec_module
            loader.exec_module = lambda module: (execute(module), fix(module))[0]
        return spec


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
    """Answers from the store, where the standard function asks the host's ldconfig."""
    stem = f"lib{name}.so"
    folders: list[str] = settings["libraries"]
    for folder in folders:
        files = [file for file in os.listdir(folder) if file.startswith(f"{stem}.")]
        if files:
            return os.path.join(folder, min(files, key=lambda file: (len(file), file)))
        if os.path.exists(os.path.join(folder, stem)):
            return os.path.join(folder, stem)
    return find_driver(stem) if name in ("cuda", "nvidia-ml") else None


def _fix_ctypes(module: "Any") -> None:
    """Finds bare names even where _ctypes has a RUNPATH, which hides the interpreter's path."""
    dlopen = module._dlopen

    def open_library(name: "Any", *rest: "Any") -> "Any":
        try:
            return dlopen(name, *rest)
        except OSError:
            if isinstance(name, str) and "/" not in name:
                for folder in settings["libraries"]:
                    if os.path.exists(os.path.join(folder, name)):
                        return dlopen(os.path.join(folder, name), *rest)
            raise

    module._dlopen = open_library


def _fix_ssl(_module: "Any") -> None:
    if not os.path.exists("/etc/ssl/certs/ca-certificates.crt"):
        os.environ.setdefault("NIX_SSL_CERT_FILE", settings["certificates"])


def _fix_metadata(module: "Any") -> None:
    """Fills the checkout's place into the direct_url.json of editables, which no build knows."""
    from pathlib import Path

    read_text = module.PathDistribution.read_text
    root = Path(os.environ.get("GEN2NIX_PROJECT_ROOT", "")).absolute().as_uri()

    def read(distribution: "Any", filename: str) -> "Any":
        text = read_text(distribution, filename)
        is_origin = text and filename == "direct_url.json"
        return text.replace("file:///$GEN2NIX_PROJECT_ROOT", root) if is_origin else text

    module.PathDistribution.read_text = read


def _cache(name: str) -> str:
    """Returns a cache folder that belongs to this very toolchain."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "gen2nix", "jit", settings["toolchain"], name)


def _set_default(variable: str, value: str) -> None:
    """Sets a variable unless the user has. A value from another environment is replaced."""
    if "/gen2nix/jit/" in os.environ.get(variable, "/gen2nix/jit/"):
        os.environ[variable] = value


def _link(target: str, link: str) -> None:
    """Makes a link, safely even where several processes start at once."""
    os.makedirs(os.path.dirname(link), exist_ok=True)
    if not os.path.lexists(link):
        try:  # noqa: SIM105 (contextlib is not loaded yet)
            os.symlink(target, link)
        except FileExistsError:
            pass


def _name_driver_folder(variable: str) -> None:
    """Names a folder with the driver alone: the host's own would bring its libc to the linker."""
    driver = find_driver()
    if driver:
        folder = _cache("driver" + driver.replace("/", "-"))
        for name in ("libcuda.so.1", "libcuda.so"):
            _link(driver, os.path.join(folder, name))
        _set_default(variable, folder)


def _make_writable(module: "Any", attribute: str) -> None:
    """Points a module's folder in the store at a writable tree of links to its files."""
    value = getattr(module, attribute, None)
    source = os.path.realpath(value) if value else ""
    if value is None or not source.startswith(settings["store"]):
        return
    mirror = _cache(source.removeprefix(settings["store"]).split("/")[1])
    done = os.path.join(mirror, ".complete")
    if not os.path.exists(done):
        for folder, _, files in os.walk(source):
            for file in files:
                _link(os.path.join(folder, file), mirror + folder[len(source) :] + "/" + file)
        _link(source, done)
    setattr(module, attribute, type(value)(mirror))


def _fix(module: str, action: "Callable[[Any, str], None]", argument: str) -> None:
    def fix(loaded: "Any") -> None:
        try:  # noqa: SIM105
            action(loaded, argument)
        except OSError:
            pass  # The cache is not writable. The package will say so itself if it must compile.

    _after_import[module] = fix


def start(given: "dict[str, Any]") -> None:
    settings.update(given)
    os.environ.update(given.get("variables", {}))
    for variable, value in given.get("defaults", {}).items():
        os.environ.setdefault(variable, value)
    for variable, folders in given.get("hostFolders", {}).items():
        if found := ":".join(filter(os.path.isdir, folders)):
            os.environ.setdefault(variable, found)
    for variable, name in given.get("caches", {}).items():
        _set_default(variable, _cache(name))
    if given.get("path"):
        ours = [*given["path"], os.path.dirname(sys.executable)]
        theirs = os.environ.get("PATH", os.defpath).split(":")
        os.environ["PATH"] = ":".join(dict.fromkeys(ours + theirs))

    _after_import["ctypes"] = _fix_ctypes
    _after_import["ctypes.util"] = lambda module: setattr(module, "find_library", _find_library)
    if os.environ.get("GEN2NIX_PROJECT_ROOT"):
        _after_import["importlib.metadata"] = _fix_metadata
    if given.get("certificates"):
        _after_import["ssl"] = _fix_ssl
    for module, variable in given.get("driverFolders", {}).items():
        _fix(module, lambda _, name: _name_driver_folder(name), variable)
    for module, attribute in given.get("writable", {}).items():
        _fix(module, _make_writable, attribute)
    watcher: Any = _ImportWatcher
    sys.meta_path.insert(0, watcher)
