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


def project_root() -> str:
    return os.environ.get("GEN2NIX_PROJECT_ROOT", "")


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
