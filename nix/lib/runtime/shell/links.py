"""Points a checkout's two links at this profile: the running shells' and `.venv`."""

import os

from . import KEPT, STATE, read, settings, stop

VENV = f"{KEPT}/venv"
MARK = "made-by-gen2nix"  # uv removes this file when it puts a venv of its own in that place.


def main(arguments: list[str]) -> None:
    """Does the last step of `gen2nix sync`."""
    (root,) = arguments
    try:
        point_shell(root)
        obstacle = point_dot_venv(root, anew=True)
    except OSError as error:
        stop(f"{error.filename}: {error.strerror}. Fix that and run this again")
    print(obstacle or "", end="")


def is_off() -> bool:
    return os.environ.get("GEN2NIX_NO_SYNC", "").lower() not in ("", "0", "false", "no", "off")


def shell_link(root: str) -> str:
    return f"{root}/{KEPT}/shells/{settings['name']}"


def _signature(root: str) -> bytes:
    """A link is made again in a checkout that has moved, since Nix knows roots by their path."""
    return os.fsencode(f"{settings['profile']}\n{root}\n")


def point_shell(root: str) -> str:
    """Returns the link that shells have on their PATH. It is the garbage-collector root too."""
    link = shell_link(root)
    if read(f"{link}.txt") == _signature(root) and os.path.exists(link):
        return link
    import shutil
    import subprocess
    from pathlib import Path

    os.makedirs(os.path.dirname(link), exist_ok=True)
    Path(root, STATE, ".gitignore").write_text("*\n")
    os.symlink(settings["profile"], scratch := f"{link}.{os.getpid()}")
    os.replace(scratch, link)
    Path(f"{link}.txt").unlink(missing_ok=True)
    command = ["nix-store", "--realise", settings["profile"], "--indirect", "--add-root", link]
    # `nix develop --ignore-environment` hides Nix, and then the next entry adds the root.
    if shutil.which("nix-store") and not subprocess.run(command, capture_output=True).returncode:
        Path(f"{link}.txt").write_bytes(_signature(root))
    return link


def point_dot_venv(root: str, *, anew: bool = False) -> str | None:
    """Returns what stands in the way, if anything. `anew` drops what plain uv has added."""
    link, folder = f"{root}/.venv", f"{root}/{VENV}"
    mark = read(f"{folder}/{MARK}")
    is_linked = os.path.islink(link) and os.readlink(link) == VENV
    if os.path.lexists(link) and not (is_linked and (mark or not os.path.exists(link))):
        return (
            f"{link} is your own, and was left alone. For editors to see the dev environment, "
            "remove or rename it, and run `gen2nix sync`"
        )
    if anew or not is_linked or mark != _signature(root):
        from . import dot_venv

        dot_venv.write(root, folder, {MARK: _signature(root)})
        dot_venv.link(root, VENV)
    return None
