"""Points the running shells and `.venv` of a checkout at this profile."""

import os

from . import KEPT, STATE, is_on, read, settings, stop

MARK = "made-by-gen2nix"  # uv removes this file when it puts a venv of its own in that place.
_LINKED_VENV = f"{KEPT}/venv"  # Format 2 made `.venv` a link to this.


def main(arguments: list[str]) -> None:
    """Does the last step of `gen2nix sync`."""
    root, exactness = arguments
    try:
        point_shell(root)
        provide_generated_data(root)
        obstacle = point_dot_venv(root, exact=exactness == "exact")
    except OSError as error:
        stop(f"{explain(error, root)}, and run this again")
    print(obstacle or "", end="")


def explain(error: OSError, root: str) -> str:
    """All that is written lies in the checkout, whichever file the error names."""
    import errno

    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{root}: {error.strerror}. Free some space there"
    return f"{error.filename2 or error.filename or root}: {error.strerror}. Fix that"


def is_off() -> bool:
    return is_on("GEN2NIX_NO_SYNC")


def has_this_plan(root: str) -> bool:
    plan = read(f"{root}/nix/generated/{settings['name']}/{settings['platform']}/plan.nix")
    return plan.splitlines() == read(settings["plan"]).splitlines()


def provide_generated_data(root: str) -> None:
    if settings["generatedData"] or os.path.exists(f"{root}/{KEPT}/generated-data.json"):
        from . import generated_data

        generated_data.write(root)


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


def point_dot_venv(root: str, *, exact: bool = False) -> str | None:
    """Returns what stands in the way, if anything. `exact` drops what plain uv has added."""
    venv = f"{root}/.venv"
    mark = f"{venv}/{MARK}"
    if not exact and read(mark) == _signature(root):
        return None
    import fcntl
    from pathlib import Path

    from . import dot_venv

    with open(f"{root}/{KEPT}/venv.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # An editor and a terminal may enter the shell at once.
        _replace_link(venv)
        is_empty = os.path.isdir(venv) and not os.listdir(venv)
        is_ours = os.path.exists(mark) or is_empty or not os.path.lexists(venv)
        if os.path.islink(venv) or not is_ours:
            return (
                f"{venv} is your own, and was left alone. For editors to see the dev "
                "environment, remove or rename it, and run `gen2nix sync`"
            )
        os.makedirs(venv, exist_ok=True)
        Path(mark).write_bytes(b"")  # The signature comes last, so half a venv is written again.
        Path(venv, ".gitignore").write_text("*\n")
        dot_venv.write(root, exact=exact)
        Path(mark).write_bytes(_signature(root))
    return None


def _replace_link(venv: str) -> None:
    """Puts a directory in place of our earlier link, which plain uv fails on once it dangles."""
    if os.path.islink(venv) and os.readlink(venv) == _LINKED_VENV:
        target = os.path.realpath(venv)
        os.unlink(venv)
        if os.path.isdir(target):
            os.rename(target, venv)
