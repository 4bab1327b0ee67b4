"""Runs as a dev shell starts, and prints the shell code that sets it up."""

import os
import pwd
import sys

from . import KEPT, links, read, say, settings


def main(arguments: list[str]) -> None:
    process, project, *overlay = arguments
    root = _find_root(project)
    profile = settings["profile"]
    venv = settings["environment"]
    if not root and settings["hasEditables"]:
        say("enter the shell from inside the project's repository to import it")
    # `nix develop ../this` may have been run in another project.
    if root and links.has_this_plan(root):
        if changed := _changed_input(root):
            say(f"nix/generated is stale ({changed} changed); run `gen2nix update`")
        try:
            if obstacle := links.point_checkout(root, with_dot_venv=not links.is_off()):
                say(obstacle)
            links.note_origin(root, ["no-flake" if os.path.isabs(project) else "flake", *overlay])
            if ":" not in root:  # PATH has no way to quote a colon.
                profile = links.shell_link(root)
                venv = links.shell_venv(root)
        except OSError as error:
            say(f"{links.explain(error, root)}; until then this shell and .venv follow no sync")

    prefixes = [profile, venv, f"{profile}/programs", *settings["toolchain"]]
    path = ":".join(f"{prefix}/bin" for prefix in prefixes)
    lines = [f'PATH={_quote(path)}:"$PATH"']
    variables = {
        name: value for name, value in settings["defaults"].items() if name not in os.environ
    }
    # Another shell that has this one in its `inputsFrom` gets none of the derivation's variables.
    if os.environ.get("GEN2NIX_HAS_VARIABLES") != settings["profile"]:
        variables |= settings["shellVariables"]
    variables |= {
        "GEN2NIX_PROJECT_ROOT": root,
        "GEN2NIX_SHELL": settings["name"],
        "SHELL": _users_shell(process),
        "VIRTUAL_ENV": venv,
    }
    lines += [f"{name}={_quote(value)}" for name, value in variables.items()]
    code = "".join(f"export {line}\n" for line in lines) + "unset GEN2NIX_HAS_VARIABLES\n"
    sys.stdout.buffer.write(os.fsencode(code))


def _quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _find_root(project: str) -> str:
    """Takes the project's path from the top of its repository, or an absolute one."""
    directory = os.getcwd()
    while True:
        root = os.path.normpath(os.path.join(directory, project))
        if os.path.isdir(os.path.join(root, "nix/generated", settings["name"])):
            return root
        if directory == "/":
            return ""
        directory = os.path.dirname(directory)


def _changed_input(root: str) -> str:
    """Returns a file that is not as the plan saw it. Unlike Nix, this sees untracked ones too."""
    committed = f"{root}/nix/generated/inputs.json"
    untracked = f"{root}/{KEPT}/untracked-inputs/{settings['name']}.json"
    # Parsing the inputs would slow each entry down by half, so their dates say when it is needed.
    note = f"{root}/{KEPT}/shells/{settings['name']}.fresh"
    dates, *paths = os.fsdecode(read(note)).split("\0")
    if paths[:1] == [committed] and dates == _dates(paths):
        return ""
    import json
    from contextlib import suppress

    from .. import freshness

    try:
        recorded = json.loads(read(committed))["environments"][settings["name"]]["inputs"]
        recorded |= json.loads(read(untracked) or "{}")
    except (ValueError, KeyError):
        return "nix/generated/inputs.json"
    paths = [committed, untracked, *(f"{root}/{freshness.path_of(name)}" for name in recorded)]
    dates = _dates(paths)
    snapshot = freshness.Snapshot(root, settings["inputKeys"])
    changed = snapshot.changed(recorded)
    if stale := snapshot.first_stale(changed, recorded):
        return stale
    with suppress(OSError), open(note, "wb") as stream:
        stream.write(b"" if changed else os.fsencode("\0".join([dates, *paths])))
    return ""


def _dates(paths: list[str]) -> str:
    return repr([os.stat(path).st_ctime_ns if os.path.exists(path) else None for path in paths])


def _users_shell(process: str) -> str:
    """Nix has replaced SHELL with the sandbox's, but Linux knows what bash started with."""
    if settings["platform"].endswith("-darwin"):
        shells = [pwd.getpwuid(os.getuid()).pw_shell]
    else:
        entries = os.fsdecode(read(f"/proc/{process}/environ")).split("\0")
        shells = [entry.removeprefix("SHELL=") for entry in entries if entry.startswith("SHELL=")]
    shells += [f"{directory}/bash" for directory in os.environ.get("PATH", "").split(":")]
    for shell in shells:
        if shell.startswith("/") and os.access(shell, os.X_OK):
            return shell
    return str(settings["bash"])
