"""`gen2nix` in a dev shell: the one on the PATH, or else the one that last updated the checkout."""

import os

from . import KEPT, become, read, stop

HOW_TO_GET = (
    "Install it with `uv tool install` and the address of its git repository or wheel; this "
    "shell has uv"
)


def main(arguments: list[str]) -> None:
    become([*(find() or stop(f"gen2nix itself is not installed. {HOW_TO_GET}")), *arguments])


def find() -> list[str] | None:
    tools = os.environ.get("UV_TOOL_BIN_DIR") or os.path.expanduser("~/.local/bin")
    for directory in (*os.get_exec_path(), tools):
        is_of_a_shell = os.path.exists(f"{directory}/../libexec/gen2nix_shell")
        if not is_of_a_shell and os.access(f"{directory}/gen2nix", os.X_OK):
            return [f"{directory}/gen2nix"]
    python = os.fsdecode(read(f"{os.environ.get('GEN2NIX_PROJECT_ROOT')}/{KEPT}/interpreter"))
    return [python, "-P", "-m", "gen2nix"] if os.access(python, os.X_OK) else None
