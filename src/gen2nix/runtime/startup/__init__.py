"""Runs at each start of an environment's Python, so it imports only what is loaded or built in.

It sets the variables that run-time compilers need, and fixes a few modules when, and only if,
they are imported. The build appends a call of `start` with the environment's settings. The other
modules of this package are imported when they are needed.
"""

import atexit
import os
import pwd
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

_READ_FIRST = ("GLIBC_TUNABLES", "LC_", "LD_", "LOCPATH", "MALLOC_", "PYTHON")

settings: "dict[str, Any]" = {}
_after_import: "dict[str, list[Callable[[Any], None]]]" = {}


class _ImportWatcher:
    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name in settings["writableCopies"]:
            from .read_only import find_copy

            return find_copy(name, settings["writableCopies"][name])
        if name not in _after_import:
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

            def execute_and_fix(module: "Any") -> None:
                execute(module)
                for fix in _after_import[name]:
                    fix(module)

            loader.exec_module = execute_and_fix
        return spec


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


def _ask_the_host(module: "Any", name: str, failure: "type[Exception]", kind: str) -> None:
    """Has a failed lookup of a user, a group or a host name ask the host's own glibc."""
    lookup = getattr(module, name)

    def look_up(*arguments: "Any", **options: "Any") -> "Any":
        try:
            return lookup(*arguments, **options)
        except failure as error:
            from . import name_services

            if found := getattr(name_services, kind)(module, error, lookup, *arguments, **options):
                return found
            raise

    look_up.__name__ = look_up.__qualname__ = name
    look_up.__module__, look_up.__doc__ = module.__name__, lookup.__doc__
    look_up.__dict__["__wrapped__"] = lookup
    setattr(module, name, look_up)


def _fix_grp(module: "Any") -> None:
    for name in ("getgrgid", "getgrnam"):
        _ask_the_host(module, name, KeyError, "group")


def _fix_socket(module: "Any") -> None:
    for name in ("getaddrinfo", "gethostbyname"):
        _ask_the_host(module, name, OSError, "host")


def _explain_failure() -> None:
    # After a KeyboardInterrupt, an import could change the exit status.
    if isinstance(error := getattr(sys, "last_value", None), Exception):
        from .report import explain

        explain(error)


def cache_home() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "gen2nix")


def cache(name: str) -> str:
    """Returns a cache directory that belongs to this very toolchain."""
    return os.path.join(cache_home(), "jit", settings["toolchain"], name)


def set_default(variable: str, value: str) -> None:
    """Sets a variable unless the user has. A value from another environment is replaced."""
    if "/gen2nix/jit/" in os.environ.get(variable, "/gen2nix/jit/"):
        os.environ[variable] = value


def _after(name: str, fix: "Callable[[Any], None]") -> None:
    _after_import.setdefault(name, []).append(fix)


def _lazy(file: str, function: str, *arguments: str) -> "Callable[[Any], None]":
    """Stands for a fix in another module of this package, which is imported only to run it."""

    def fix(module: "Any") -> None:
        getattr(__import__(f"{__name__}.{file}", fromlist=[function]), function)(module, *arguments)

    return fix


def _fix_standard_library() -> None:
    for name in ("getpwnam", "getpwuid"):
        _ask_the_host(pwd, name, KeyError, "user")
    _after("ctypes", _lazy("libraries", "fix_ctypes"))
    _after("ctypes.util", _lazy("libraries", "fix_find_library"))
    _after("grp", _fix_grp)
    _after("shutil", _lazy("read_only", "fix_shutil"))
    _after("socket", _fix_socket)
    _after("zipfile", _lazy("read_only", "fix_zipfile"))
    if os.environ.get("GEN2NIX_PROJECT_ROOT"):
        _after("importlib.metadata", _fix_metadata)
    if settings["certificates"]:
        _after("ssl", _fix_ssl)


def _restart_with(defaults: "dict[str, str]") -> None:
    """Starts Python anew if it lacks a variable that it, the loader or glibc has read by now."""
    early = {
        name: value
        for name, value in defaults.items()
        if name not in os.environ and (name.startswith(_READ_FIRST) or name in ("LANG", "TZ"))
    }
    # A program that embeds Python is not ours to restart.
    if early and os.path.realpath("/proc/self/exe") == os.path.realpath(sys.executable):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | early)


def start(given: "dict[str, Any]") -> None:
    settings.update(given)
    _restart_with(given.get("defaults", {}))
    watcher: Any = _ImportWatcher
    sys.meta_path.insert(0, watcher)
    _fix_standard_library()
    os.environ.update(given.get("variables", {}))
    for variable, value in given.get("defaults", {}).items():
        os.environ.setdefault(variable, value)
    for variable, directories in given.get("hostDirectories", {}).items():
        if found := ":".join(filter(os.path.isdir, directories)):
            os.environ.setdefault(variable, found)
    for variable, name in given.get("caches", {}).items():
        module, _, attribute = variable.partition(":")
        if attribute:
            _after(module, _lazy("caches", "set_cache", attribute))
        else:
            set_default(variable, cache(name))
    if given.get("path"):
        ours = [*given["path"], os.path.dirname(sys.executable)]
        theirs = os.environ.get("PATH", os.defpath).split(":")
        os.environ["PATH"] = ":".join(dict.fromkeys(ours + theirs))

    if given["typelibs"]:
        _after("gi._gi", _lazy("libraries", "fix_gi"))
    for module, variable in given.get("driverDirectories", {}).items():
        _after(module, _lazy("caches", "name_driver_directory", variable))
    for module, attribute in given.get("writable", {}).items():
        _after(module, _lazy("caches", "make_writable", attribute))

    atexit.register(_explain_failure)
    if directory := os.environ.get("GEN2NIX_REPORT"):
        from .report import watch_writes

        watch_writes(directory)
