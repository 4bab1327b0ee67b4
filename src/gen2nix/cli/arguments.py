"""The commands, their flags, and their completion in a shell."""

import argparse
import os
from argparse import Namespace
from collections.abc import Mapping
from typing import Any, get_args

from gen2nix import __version__
from gen2nix.model.constants import GENERATED, Platform, ProviderName
from gen2nix.model.text import GLIBC_PATTERN, GPU_PATTERN, MACOS_PATTERN, PYTHON_PATTERN, matching

_PLATFORMS = get_args(Platform)
_UPGRADES = {
    "--upgrade-system": "take newer builds of these packages from conda-forge, or of all",
    "--upgrade-build": "take newer build requirements and crates for these packages, or for all",
    "--upgrade-models": "take the newest version of these models and data files, or of all",
}


_python_version = matching(PYTHON_PATTERN, "3.12", argparse.ArgumentTypeError)
_macos_version = matching(MACOS_PATTERN, "14.0", argparse.ArgumentTypeError)
_glibc_version = matching(GLIBC_PATTERN, "2.34", argparse.ArgumentTypeError)


def _gpu_name(text: str) -> str:
    """Takes 90 for sm_90."""
    check = matching(GPU_PATTERN, "sm_90", argparse.ArgumentTypeError)
    return check("sm_" + text.removeprefix("sm_"))


def parse(argv: list[str] | None) -> argparse.Namespace:
    arguments = make_parser().parse_args(argv)
    if not arguments.project:
        arguments.project = _find_project(arguments.name_of_command)
    return arguments


def _find_project(command: str) -> str:
    """Returns this directory, or as uv does the project above, if gen2nix has been used there."""
    here = os.getcwd()
    if command == "init":
        return here
    directory = here
    while directory != "/" and not os.path.exists(f"{directory}/pyproject.toml"):
        directory = os.path.dirname(directory)
    return directory if os.path.isdir(f"{directory}/{GENERATED}") else here


def make_parser(completers: Mapping[str, object] = {}) -> argparse.ArgumentParser:
    """`completers` says how a shell completes each kind of path."""

    def add_path(parser: argparse.ArgumentParser, name: str, **options: Any) -> None:
        action = parser.add_argument(name, **options)
        vars(action)["complete"] = completers.get(options["metavar"])  # shtab reads this.

    def add_shared(parser: argparse.ArgumentParser, default: str | None) -> None:
        where = "the directory with pyproject.toml (default: this one, or the project above it)"
        add_path(
            parser, "--project", type=os.path.realpath, default=default, metavar="DIR", help=where
        )
        parser.add_argument(
            "--env", default=default, metavar="NAME", help="an environment of [tool.gen2nix.envs]"
        )

    parser = argparse.ArgumentParser(
        prog="gen2nix",
        description="Builds a uv project with Nix. Start with `gen2nix init`.",
        epilog="Exit status: 0 success, 1 a check found something, 2 failure.",
    )
    parser.add_argument("--version", action="version", version=f"gen2nix {__version__}")
    add_shared(parser, None)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, text: str, handler: str = "") -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=text, description=text)
        subparser.set_defaults(name_of_command=name, handler=handler or f"{name}.run")
        if name not in ("completion", "run"):
            add_shared(subparser, argparse.SUPPRESS)
            subparser.add_argument("--json", action="store_true", help="print the result as JSON")
        return subparser

    init = command("init", "add the settings and a flake to a uv project, or start one")
    providers = get_args(ProviderName)
    init.add_argument(
        "--system",
        choices=providers,
        help="who supplies Python and libraries; pinned is conda-forge",
    )
    init.add_argument("--envrc", action="store_true", help="also write an .envrc for direnv")

    update = command("update", "lock if needed, then regenerate nix/generated")
    update.add_argument(
        "--check", action="store_true", help="change nothing, and exit with 1 if it is stale"
    )
    for flag, text in _UPGRADES.items():
        update.add_argument(flag, nargs="*", action="extend", metavar="NAME", help=text)
    sync = command("sync", "update, build the dev environment, and point .venv at it")
    sync.add_argument(
        "--inexact", action="store_true", help="keep packages that another tool put into .venv"
    )
    for flag in ("--after", "--if-changed"):  # The dev shell's uv passes these.
        sync.add_argument(flag, action="store_true", help=argparse.SUPPRESS)
    for subparser in (update, sync):
        subparser.add_argument("--frozen", action="store_true", help="take uv.lock as it is")

    script = command("run", "run a PEP 723 script in an environment built for it")
    script.usage = "gen2nix run SCRIPT.py [ARGS]"
    add_path(script, "words", nargs=argparse.REMAINDER, metavar="SCRIPT.py [ARGS]")

    listing = command("list", "show what the lock selects; offline", "inventory.run_list")
    listing.add_argument("--python", type=_python_version, metavar="V", help="such as 3.12")
    listing.add_argument("--platform", choices=_PLATFORMS, help="by default this host's")
    listing.add_argument("--glibc", type=_glibc_version, metavar="V", help="such as 2.34")
    listing.add_argument("--macos", type=_macos_version, metavar="V", help="such as 14.0")
    for flag in ("extra", "group", "member"):
        text = f"also select this {flag}" if flag != "member" else "select only these members"
        listing.add_argument(
            f"--{flag}", action="append", dest=f"{flag}s", metavar="NAME", help=text
        )

    why = command("why", "show who supplies a library, who needs it, and why")
    why.add_argument("name", nargs="?", metavar="LIBRARY|PACKAGE", help="by default, all")
    why.add_argument("--summary", action="store_true", help="a short table, by supplier")

    gpus = command("gpus", "show which packages have kernels for which GPUs", "inventory.run_gpus")
    gpus.add_argument(
        "--target",
        action="append",
        type=_gpu_name,
        metavar="SM",
        help="a GPU to check, such as sm_90",
    )

    kernels = command(
        "kernels",
        "list what FlashInfer has compiled, as the `precompile` setting",
        "inventory.run_kernels",
    )
    add_path(
        kernels, "directories", nargs="*", metavar="DIR", help="a cache (default: this user's)"
    )

    sbom = command(
        "sbom",
        "build the environment, and print its SBOM as CycloneDX",
        "inventory.run_sbom",
    )
    sbom.add_argument("--image", action="store_true", help="add what only its image has")

    command("size", "build the environment, and show where its bytes are", "inventory.run_size")

    warm = command("warm", "put what one run on a GPU has compiled into the image")
    recorded = "what `python -m _gen2nix.record DIR COMMAND` saved in the image"
    add_path(warm, "recording", metavar="DIR", help=recorded)

    for subparser in (why, gpus, warm):
        subparser.add_argument("--platform", choices=_PLATFORMS, help="whose plan to use")

    doctor = command("doctor", "check this host against the environment")
    traced = "after `--`: run it in the environment, and list what it did not find"
    doctor.add_argument("command", nargs="*", metavar="COMMAND", help=traced)

    exclude = command("exclude", "for plain uv: the wheels that a host's CUDA toolkit can replace")
    add_path(exclude, "--toolkit", required=True, metavar="DIR", help="such as /usr/local/cuda")
    mode = exclude.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="put the list into pyproject.toml")
    mode.add_argument("--check", action="store_true", help="exit with 1 if that list is wrong")

    completion = command(
        "completion",
        "print the completion script for a shell",
        "arguments.run_completion",
    )
    completion.add_argument("shell", choices=["bash", "fish", "zsh"])
    return parser


def run_completion(arguments: Namespace) -> int:
    import shtab  # No other command is to wait for this import.

    paths = {"DIR": shtab.DIRECTORY, "SCRIPT.py [ARGS]": shtab.FILE}
    print(shtab.complete(make_parser(paths), arguments.shell))
    return 0
