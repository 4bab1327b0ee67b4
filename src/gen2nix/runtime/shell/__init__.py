"""The programs of a dev shell. Each starts here, with the settings of the shell's profile.

Entering a shell waits for `enter`, so a module imports what is slow only when it needs that.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, NoReturn

STATE = ".gen2nix"
KEPT = f"{STATE}/.hatch"
HOW_TO_GET_GEN2NIX = (
    "Install it with `uv tool install` and the URL of its git repository or wheel; this shell "
    "has uv"
)

settings: "dict[str, Any]" = {}


def start(entry_point: str, given: "dict[str, Any]") -> None:
    module, _, function = entry_point.partition(".")
    settings.update(given)
    try:
        getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)


def say(message: str) -> None:
    print(f"gen2nix: {message}", file=sys.stderr, flush=True)


def stop(message: str) -> "NoReturn":
    say(message)
    sys.exit(2)


def is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "f", "false", "n", "no", "off")


def read(path: str) -> bytes:
    """Returns a file's content, or nothing if it is not there."""
    try:
        with open(path, "rb") as stream:
            return stream.read()
    except OSError:
        return b""


def become(command: "Sequence[str]", variables: "Mapping[str, str]" = os.environ) -> "NoReturn":
    import signal

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execve(command[0], list(command), variables)


def find_gen2nix() -> list[str] | None:
    """Returns the one on the PATH, or else the one that last updated the checkout."""
    tools = os.environ.get("UV_TOOL_BIN_DIR") or os.path.expanduser("~/.local/bin")
    for directory in (*os.get_exec_path(), tools):
        is_in_a_profile = os.path.exists(f"{directory}/../libexec/gen2nix_shell")
        if not is_in_a_profile and os.access(f"{directory}/gen2nix", os.X_OK):
            return [f"{directory}/gen2nix"]
    python = os.fsdecode(read(f"{os.environ.get('GEN2NIX_PROJECT_ROOT')}/{KEPT}/interpreter"))
    return [python, "-P", "-m", "gen2nix"] if os.access(python, os.X_OK) else None
