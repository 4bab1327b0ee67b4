"""`uv` in a dev shell. It locks and reads as ever, and what it would install, Nix builds."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from . import become, launcher, links, read, say, settings, stop, uv_words
from .uv_words import Option

Options = dict[str, list[Option]]
Process = subprocess.Popen[bytes]

_EDITS = ("add", "remove", "version")
_READS = ("pip check", "pip freeze", "pip list", "pip show", "pip tree")
_WRITES = ("pip install", "pip sync", "pip uninstall")
# These options of `uv sync` choose what is installed, which here the settings do.
_SELECTING = (
    *("--all-extras", "--all-groups", "--extra", "--group", "--package", "--python"),
    *("--no-default-groups", "--no-dev", "--no-editable", "--no-extra", "--no-group"),
    *("--no-install-", "--only-"),
)
# `uv lock` takes every other option of `uv sync` but these.
_OF_SYNC_ALONE = (
    *("--active", "--all-packages", "--compile-bytecode", "--dev", "--exact", "--inexact"),
    *("--no-active", "--no-compile-bytecode", "--output-format", "--reinstall"),
)


def main(words: list[str]) -> None:
    uv, command = [settings["uv"], *words], uv_words.command(words)
    if os.environ.get("UV_PROJECT_ENVIRONMENT", "").startswith(f"{settings['store']}/"):
        del os.environ["UV_PROJECT_ENVIRONMENT"]  # A program that `uv run` started has it.
    if command == "run":
        own = {k: v for k, v in os.environ.items() if k not in ("UV_PYTHON", "VIRTUAL_ENV")}
        become(uv, own | {"UV_PROJECT_ENVIRONMENT": settings["environment"], "UV_NO_SYNC": "1"})
    if command not in (*_EDITS, *_READS, *_WRITES, "sync"):
        become(uv)
    options = uv_words.options(words, command)
    if options.keys() & {"--help", "--script"}:
        become(uv)
    if command.startswith("pip "):
        _pip(uv, command, options)
    elif not _is_for_this_project(options):
        become(uv)
    elif command == "sync":
        _sync(options)
    else:
        _edit(uv, command, options)


def _root() -> str:
    return os.environ.get("GEN2NIX_PROJECT_ROOT", "")


def _project() -> str:
    return os.path.realpath(os.path.join(_root(), settings["project"]))


def _words(options: Options, names: Iterable[str]) -> list[str]:
    return [word for name in names for it in options.get(name, ()) for word in it.words]


def _is_for_this_project(options: Options) -> bool:
    command = [settings["uv"], "workspace", "dir", *_words(options, ("--directory", "--project"))]
    answer = os.fsdecode(subprocess.run(command, capture_output=True).stdout).removesuffix("\n")
    return bool(_root() and answer) and os.path.realpath(answer) == _project()


def _pip(uv: list[str], command: str, options: Options) -> None:
    named = options["--python"][-1].value if "--python" in options else None
    venv = None if "--system" in options else os.environ.get("VIRTUAL_ENV")
    if options.keys() & {"--prefix", "--target"}:
        become(uv)
    if (place := named or venv) and _is_foreign(place):
        become(uv, {name: value for name, value in os.environ.items() if name != "UV_PYTHON"})
    if command in _WRITES:
        instead = {"pip install": "uv add", "pip uninstall": "uv remove"}.get(command, "uv sync")
        stop(
            f"this environment is in the Nix store, where `uv {command}` cannot write. Run "
            f"`{instead}` instead, or name a venv of your own with --python"
        )
    variables = os.environ | {"UV_PYTHON": f"{settings['environment']}/bin/python"}
    done = subprocess.run(uv, env=variables, stdout=subprocess.PIPE)
    # No build knows where the checkout is, so editables have this in its place.
    root = Path(_root()).absolute()
    text = done.stdout.replace(b"file:///$GEN2NIX_PROJECT_ROOT", root.as_uri().encode())
    sys.stdout.buffer.write(text.replace(b"/$GEN2NIX_PROJECT_ROOT", bytes(root)))
    sys.exit(done.returncode)


def _is_foreign(place: str) -> bool:
    """Tells whether a Python, or its folder, is a venv that gen2nix did not make."""
    path = Path(place).absolute()
    folder = (path if path.is_dir() else path.parent.parent).resolve()
    is_ours = folder.is_relative_to(settings["store"]) or (folder / links.MARK).exists()
    return (folder / "pyvenv.cfg").exists() and not is_ours


def _edit(uv: list[str], command: str, options: Options) -> None:
    if links.is_off() or options.keys() & {"--dry-run", "--frozen", "--no-sync"}:
        become(uv)
    # gen2nix starts up meanwhile, and goes on once it is given any input.
    before, sync = read(f"{_project()}/uv.lock"), _start("sync", "--after")
    status = subprocess.call(uv)
    if status or (command == "version" and read(f"{_project()}/uv.lock") == before):
        if sync:
            sync.kill()  # It has done nothing yet.
        sys.exit(status)
    _follow(sync, "pyproject.toml and uv.lock have the change, and this shell does not")
    is_same = _installed(settings["profile"]) == _installed(links.shell_link(_root()))
    if is_same and options.keys() & {"--group", "--optional"}:
        say("only the `extras` and `groups` of [tool.gen2nix], and uv's default groups, are here")


def _installed(profile: str) -> set[str]:
    return {it.name for it in Path(profile).glob("environment/lib/*/site-packages/*.dist-info")}


def _sync(options: Options) -> None:
    if selecting := [name for name in options if name.startswith(_SELECTING)]:
        stop(
            f"`uv sync {selecting[0]}` cannot choose for this shell. Set `extras`, `groups`, "
            "`members` or `python` in [tool.gen2nix] of pyproject.toml, and run `uv sync`"
        )
    if options.keys() & {"--check", "--dry-run"}:
        status = _finish(_start("update", "--check"))
        sys.exit(0 if status == 1 and "--check" not in options else status)
    flags = _words(options, (name for name in options if not name.startswith(_OF_SYNC_ALONE)))
    # gen2nix locks too, and can get a Python or a compiler for that, but it takes no flags of uv's.
    is_ours = (flags or links.is_off()) and "--frozen" not in options
    if is_ours and (status := subprocess.call([settings["uv"], "lock", *flags])):
        sys.exit(status)
    if links.is_off():
        say("GEN2NIX_NO_SYNC is set, so only the lock is current. `gen2nix sync` does the rest")
    else:
        sync = _start("sync", *options.keys() & {"--frozen"})
        _follow(sync, "this shell has its earlier packages")


def _follow(sync: Process | None, otherwise: str) -> None:
    if status := _finish(sync):
        say(f"{otherwise}. Once that is settled, run `uv sync`")
        sys.exit(status)


def _start(*arguments: str) -> Process | None:
    """Starts gen2nix. uv reports on standard error, and scripts may read what else it prints."""
    if (program := launcher.find()) is None:
        return None
    command = [*program, *arguments, "--project", _root()]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr)


def _finish(gen2nix: Process | None) -> int:
    if gen2nix is None:
        say(f"that takes gen2nix itself, which is not installed. {launcher.HOW_TO_GET}")
        return 2
    gen2nix.communicate(b"go")
    return gen2nix.returncode
