"""Points a checkout's venv, and with it the shells that run there, at this profile."""

import os

from ..uv_variables import is_on
from . import KEPT, STATE, read, settings, stop

MARK = "made-by-gen2nix"  # uv removes this file when it puts a venv of its own in that place.


def main(arguments: list[str]) -> None:
    """Does the last step of `gen2nix sync`."""
    root, exactness = arguments
    try:
        obstacle = point_checkout(root, with_dot_venv=True, exact=exactness == "exact")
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


def shell_link(root: str) -> str:
    """Returns the link that `sync` moves. It is the garbage-collector root too."""
    return f"{root}/{KEPT}/shells/{settings['name']}"


def note_origin(root: str, traits: list[str]) -> None:
    """Tells `sync` which shell was entered, so that it builds that one again."""
    path = f"{shell_link(root)}.origin"
    text = " ".join(traits).encode()
    if read(path) != text:
        with open(path, "wb") as stream:
            stream.write(text)


def shell_venv(root: str) -> str:
    """Returns `.venv`, unless that is the user's own or may follow another environment."""
    dot_venv = f"{root}/.venv"
    if settings["isOnlyEnvironment"] and _is_ours(dot_venv) and not is_off():
        return dot_venv
    return _private_venv(root)


def _private_venv(root: str) -> str:
    return f"{root}/{KEPT}/venvs/{settings['name']}"


def point_checkout(root: str, *, with_dot_venv: bool, exact: bool = False) -> str | None:
    """Returns what stands in the way of `.venv`, if anything. `exact` drops what others added."""
    _point_link(root)
    if settings["generatedData"] or os.path.exists(f"{root}/{KEPT}/generated-data.json"):
        from . import venv

        venv.copy_generated_data(root)
    # A shell that is still running may have the private one.
    private = _private_venv(root)
    if shell_venv(root) == private or os.path.exists(private):
        _point_venv(root, private, exact)
    dot_venv = f"{root}/.venv"
    if with_dot_venv and not _is_ours(dot_venv):
        return (
            f"{dot_venv} is your own, and was left alone. For editors to see the dev "
            "environment, remove or rename it, and run `gen2nix sync`"
        )
    if with_dot_venv:
        _point_venv(root, dot_venv, exact)
    return None


def _is_ours(place: str) -> bool:
    if os.path.islink(place):
        return False
    is_empty = os.path.isdir(place) and not os.listdir(place)
    return is_empty or os.path.exists(f"{place}/{MARK}") or not os.path.exists(place)


def _signature(root: str) -> bytes:
    """A link is made again in a checkout that has moved, since Nix knows roots by their path."""
    return os.fsencode(f"{settings['profile']}\n{root}\n")


def _point_link(root: str) -> None:
    link = shell_link(root)
    if read(f"{link}.txt") == _signature(root) and os.path.exists(link):
        return
    import shutil
    import subprocess
    from pathlib import Path

    os.makedirs(os.path.dirname(link), exist_ok=True)
    Path(root, STATE, ".gitignore").write_text("*\n")
    new_link = f"{link}.{os.getpid()}"
    os.symlink(settings["profile"], new_link)
    os.replace(new_link, link)
    Path(f"{link}.txt").unlink(missing_ok=True)
    command = ["nix-store", "--realise", settings["profile"], "--indirect", "--add-root", link]
    # `nix develop --ignore-environment` hides Nix, and then the next entry adds the root.
    if shutil.which("nix-store") and not subprocess.run(command, capture_output=True).returncode:
        Path(f"{link}.txt").write_bytes(_signature(root))


def _point_venv(root: str, place: str, exact: bool) -> None:
    mark = f"{place}/{MARK}"
    if not exact and read(mark) == _signature(root):
        return
    import fcntl
    from pathlib import Path

    from . import venv

    with open(f"{root}/{KEPT}/venv.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # An editor and a terminal may enter the shell at once.
        os.makedirs(place, exist_ok=True)
        Path(mark).write_bytes(b"")  # The signature comes last, so half a venv is written again.
        Path(place, ".gitignore").write_text("*\n")
        venv.write(root, Path(place), shell_link(root), exact=exact)
        Path(mark).write_bytes(_signature(root))
