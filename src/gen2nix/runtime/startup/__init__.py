"""Runs at each start of an environment's Python, so it imports only what is loaded or built in.

`start` sets the variables that run-time compilers need, and fixes a few modules when, and only if,
they are imported. The build appends a call of it with the environment's settings. The other
modules of this package are imported when they are needed.
"""

import atexit
import os
import pwd
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

# Python, the loader and glibc read the variables with these prefixes before any of our code runs.
_READ_FIRST = ("GLIBC_TUNABLES", "LC_", "LD_", "LOCPATH", "MALLOC_", "PYTHON")

RECORDINGS = "GEN2NIX_WARM"  # An image's variable names the directory with its warm caches.
WARM_CACHE = "GEN2NIX_WARM_CACHE"  # By this, the first Python tells its children where it put one.

settings: "dict[str, Any]" = {}
not_found: "set[str]" = set()  # `find_library` had no answer for these names.
_fixes_by_module: "dict[str, list[Callable[[Any], None]]]" = {}


class _ImportWatcher:
    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name in settings["writableCopies"]:
            from .read_only import find_copy

            return find_copy(name, settings["writableCopies"][name])
        if name not in _fixes_by_module:
            return None
        watcher: Any = _ImportWatcher
        for finder in sys.meta_path[sys.meta_path.index(watcher) + 1 :]:
            if not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                break
        else:
            return None
        loader: Any = spec.loader
        if hasattr(loader, "path"):  # Such a loader serves one file, so it is ours to change.
            execute = loader.exec_module

            def execute_and_fix(module: "Any") -> None:
                execute(module)
                for fix in _fixes_by_module[name]:
                    fix(module)

            loader.exec_module = execute_and_fix
        return spec


def _fix_metadata(module: "Any") -> None:
    """Fills the checkout's path into the direct_url.json of editables, which no build knows."""
    from pathlib import Path

    read_text = module.PathDistribution.read_text
    root = Path(os.environ.get("GEN2NIX_PROJECT_ROOT", "")).absolute().as_uri()

    def read(distribution: "Any", filename: str) -> "Any":
        text = read_text(distribution, filename)
        if text and filename == "direct_url.json":
            return text.replace("file:///$GEN2NIX_PROJECT_ROOT", root)
        return text

    module.PathDistribution.read_text = read


def _replace(module: "Any", name: str, wrapper: "Any") -> None:
    """Does what functools.wraps would, which costs an import at each start."""
    function = getattr(module, name)
    wrapper.__name__ = name
    wrapper.__qualname__ = name
    wrapper.__module__ = module.__name__
    wrapper.__doc__ = function.__doc__
    wrapper.__wrapped__ = function
    setattr(module, name, wrapper)


def _ask_the_host(module: "Any", name: str, failure: "type[Exception]", fallback: str) -> None:
    """Has a failed lookup ask the host's own glibc, through a function of `name_services`."""
    lookup = getattr(module, name)

    def lookup_with_fallback(*arguments: "Any", **options: "Any") -> "Any":
        try:
            return lookup(*arguments, **options)
        except failure as error:
            from . import name_services

            ask_host = getattr(name_services, fallback)
            if result := ask_host(module, error, lookup, *arguments, **options):
                return result
            raise

    _replace(module, name, lookup_with_fallback)


def _fix_grp(module: "Any") -> None:
    for name in ("getgrgid", "getgrnam"):
        _ask_the_host(module, name, KeyError, "find_group")


def _fix_socket(module: "Any") -> None:
    for name in ("getaddrinfo", "gethostbyname"):
        _ask_the_host(module, name, OSError, "find_host")


def _fix_exec(name: str) -> None:
    execute = getattr(os, name)

    def execute_with_fallback(path: "Any", argv: "Any", *rest: "Any", **options: "Any") -> None:
        from .programs import command_for

        if command := command_for(path, argv):
            path = command[0]
            argv = command
        execute(path, argv, *rest, **options)

    _replace(os, name, execute_with_fallback)


def _explain_failure() -> None:
    # After a KeyboardInterrupt, an import could change the exit status.
    error = getattr(sys, "last_value", None)
    if isinstance(error, Exception):
        from .report import explain

        explain(error)


def cache_home() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "gen2nix")


def cache_root() -> str:
    """Returns a directory that belongs to this very toolchain, or to a warm cache that fits."""
    warm = os.environ.get(WARM_CACHE, "")
    if os.path.basename(warm).startswith(f"warm-{settings['fingerprint']}-"):
        return warm
    return os.path.join(cache_home(), "jit", settings["toolchain"])


def cache(name: str) -> str:
    return os.path.join(cache_root(), name)


def set_default(variable: str, value: str) -> None:
    """Sets a variable unless the user has. A value from another environment is replaced."""
    if variable not in os.environ or "/gen2nix/jit/" in os.environ[variable]:
        os.environ[variable] = value


def after_import(name: str, fix: "Callable[[Any], None]") -> None:
    _fixes_by_module.setdefault(name, []).append(fix)
    if name in sys.modules:  # Another package's .pth file may have run before this module.
        fix(sys.modules[name])


def _lazy(file: str, function: str, *arguments: str) -> "Callable[[Any], None]":
    """Wraps a fix in another module of this package, which is imported only to run it."""

    def fix(module: "Any") -> None:
        fixes = __import__(f"{__name__}.{file}", fromlist=[function])
        getattr(fixes, function)(module, *arguments)

    return fix


def _fix_standard_library() -> None:
    after_import("ctypes", _lazy("libraries", "fix_ctypes"))
    after_import("ctypes.util", _lazy("libraries", "fix_find_library"))
    if sys.version_info >= (3, 14):
        after_import("pathlib", _lazy("read_only", "fix_pathlib"))
    after_import("shutil", _lazy("read_only", "fix_shutil"))
    after_import("zipfile", _lazy("read_only", "fix_zipfile"))
    if os.environ.get("GEN2NIX_PROJECT_ROOT"):
        after_import("importlib.metadata", _fix_metadata)
    if settings["certificates"]:
        after_import("ssl", _lazy("certificates", "fix_ssl"))
    if not settings["isMac"]:  # A Mac's programs all share the host's C library.
        _fix_for_our_glibc()


def _fix_for_our_glibc() -> None:
    for name in ("getpwnam", "getpwuid"):
        _ask_the_host(pwd, name, KeyError, "find_user")
    after_import("grp", _fix_grp)
    after_import("socket", _fix_socket)
    if not (os.path.exists("/bin/bash") and os.path.exists(usual_loader())):
        after_import("subprocess", _lazy("programs", "fix_subprocess"))
        for name in ("execv", "execve"):
            _fix_exec(name)


def usual_loader() -> str:
    """Returns the loader that a program for any other Linux asks for."""
    name: str = settings["loader"].rpartition("/")[2]
    return f"/lib64/{name}" if "x86-64" in name else f"/lib/{name}"


def _make_up_for_the_host() -> None:
    if settings["timeZones"] and not os.path.exists("/usr/share/zoneinfo"):
        os.environ.setdefault("TZDIR", settings["timeZones"])
        if "TZ" in os.environ:  # glibc has looked for that zone, and does again only for another.
            for zone in ("UTC0", os.environ["TZ"]):
                os.environ["TZ"] = zone
                time.tzset()
    if settings.get("curls") and not os.path.exists(settings["certificates"][0]):
        from .certificates import load_curl

        load_curl()


def _restart_with(defaults: "dict[str, str]") -> None:
    """Starts Python anew if it lacks a variable that it, the loader or glibc has read by now."""
    early = {}
    for name, value in defaults.items():
        is_read_first = name.startswith(_READ_FIRST) or name in ("LANG", "TZ")
        if is_read_first and name not in os.environ:
            early[name] = value
    if early and not _is_embedded():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | early)


def _is_embedded() -> bool:
    """A program that embeds Python is not ours to restart. Few of them pass it their arguments."""
    if settings["isMac"]:
        return not sys.orig_argv
    return os.path.realpath("/proc/self/exe") != os.path.realpath(sys.executable)


def _set_variables() -> None:
    os.environ.update(settings.get("variables", {}))
    for variable, value in settings.get("defaults", {}).items():
        os.environ.setdefault(variable, value)
    for variable, directories in settings.get("hostDirectories", {}).items():
        if existing := ":".join(filter(os.path.isdir, directories)):
            os.environ.setdefault(variable, existing)
    for variable, name in settings.get("caches", {}).items():
        module, _, attribute = variable.partition(":")
        if attribute:  # The package reads no variable for this cache.
            after_import(module, _lazy("caches", "set_cache", attribute))
        else:
            set_default(variable, cache(name))
    if settings.get("path"):
        ours = [*settings["path"], os.path.dirname(sys.executable)]
        inherited = os.environ.get("PATH", os.defpath).split(":")
        os.environ["PATH"] = ":".join(dict.fromkeys(ours + inherited))


def _fix_packages() -> None:
    if settings["typelibs"]:
        after_import("gi._gi", _lazy("libraries", "fix_gi"))
    for module, variable in settings.get("driverDirectories", {}).items():
        after_import(module, _lazy("caches", "name_driver_directory", variable))
    for module, attribute in settings.get("writable", {}).items():
        after_import(module, _lazy("caches", "make_writable", attribute))
    for module, attribute in settings.get("kernelDirectories", {}).items():
        after_import(module, _lazy("caches", "name_kernel_directory", attribute))
    for module, fix in settings.get("fixes", {}).items():
        after_import(module, _lazy(*fix.split(".")))
    for module in settings["prunedModules"]:
        after_import(module, _lazy("gpus", "warn_if_pruned"))


def start(environment_settings: "dict[str, Any]") -> None:
    settings.update(environment_settings)
    _restart_with(settings.get("defaults", {}))
    if settings["venvBase"]:  # `venv`, virtualenv and uv all make their environments from this.
        sys._base_executable = settings["venvBase"]  # type: ignore[attr-defined]
    watcher: Any = _ImportWatcher
    sys.meta_path.insert(0, watcher)
    if settings["patchStdlib"]:
        _fix_standard_library()
    if recordings := os.environ.pop(RECORDINGS, ""):
        from .warm import restore

        restore(recordings)
    _set_variables()
    _make_up_for_the_host()
    _fix_packages()
    atexit.register(_explain_failure)
    if directory := os.environ.get("GEN2NIX_REPORT"):
        from .report import watch_writes

        watch_writes(directory)
