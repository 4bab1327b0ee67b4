"""Runs as a dev shell starts, and prints the shell code that sets it up."""

import os
import sys

from . import KEPT, links, read, say, settings


def main(arguments: list[str]) -> None:
    process, changed = arguments
    root, profile = _find_root(), settings["profile"]
    if changed := changed or (_changed_out_of_sight(root) if root else ""):
        say(f"nix/generated is stale ({changed} changed); run `gen2nix update`")
    if not root and settings["hasEditables"]:
        say("enter the shell from inside the project to import it")
    # `nix develop ../this` may have been run in another project.
    if root and links.has_this_plan(root):
        try:
            link = links.point_shell(root)
            links.provide_generated_data(root)
            profile = profile if ":" in link else link  # PATH has no way to quote a colon.
            if not links.is_off() and (obstacle := links.point_dot_venv(root)):
                say(obstacle)
        except OSError as error:
            say(f"{links.explain(error, root)}; until then this shell and .venv follow no sync")

    directories = ":".join(f"{it}/bin" for it in (profile, *settings["toolchain"]))
    lines = [f'PATH={_quote(directories)}:"$PATH"']
    variables = {name: it for name, it in settings["defaults"].items() if name not in os.environ}
    variables |= {"GEN2NIX_PROJECT_ROOT": root, "GEN2NIX_SHELL": settings["name"]}
    variables["SHELL"] = _users_shell(process)
    lines += [f"{name}={_quote(value)}" for name, value in variables.items()]
    sys.stdout.buffer.write(os.fsencode("".join(f"export {line}\n" for line in lines)))


def _quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _find_root() -> str:
    directory = os.getcwd()
    while not os.path.isdir(os.path.join(directory, "nix/generated", settings["name"])):
        if directory == "/":
            return ""
        directory = os.path.dirname(directory)
    return directory


def _changed_out_of_sight(root: str) -> str:
    """Returns a changed untracked input. Nix cannot judge those, so `update` lists them."""
    for entry in os.fsdecode(read(f"{root}/{KEPT}/unseen/{settings['name']}")).split("\0"):
        known, _, path = entry.partition(" ")
        if path and _digest(os.path.join(root, path)) != known:
            return path
    return ""


def _digest(path: str) -> str:
    import hashlib  # That takes 5 ms, and most projects have no such input.

    return hashlib.sha256(read(path)).hexdigest()


def _users_shell(process: str) -> str:
    """Nix has replaced SHELL with the sandbox's, but the kernel knows what bash started with."""
    entries = os.fsdecode(read(f"/proc/{process}/environ")).split("\0")
    shells = [it.removeprefix("SHELL=") for it in entries if it.startswith("SHELL=")]
    shells += [f"{directory}/bash" for directory in os.environ.get("PATH", "").split(":")]
    usable = (it for it in shells if it.startswith("/") and os.access(it, os.X_OK))
    return str(next(usable, settings["bash"]))
