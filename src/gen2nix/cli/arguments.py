"""The commands and their flags."""

import argparse
import os
import re
from collections.abc import Callable


def _like(pattern: str, example: str, prefix: str = "") -> Callable[[str], str]:
    def check(text: str) -> str:
        text = text if text.startswith(prefix) else prefix + text
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"{text!r} should look like {example}")
        return text

    return check


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gen2nix",
        description="Turns uv.lock into Nix derivations.",
        epilog="Exit status: 0 fine, 1 a check found something, 2 could not do the job.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _add_shared(parser, os.getcwd(), None)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, text: str, module: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        sub.set_defaults(module=module or name)
        _add_shared(sub, argparse.SUPPRESS, argparse.SUPPRESS)
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub

    init = command("init", "add the settings and a flake to a uv project")
    systems = ["pinned", "nixpkgs"]
    init.add_argument("--system", choices=systems, help="who supplies Python and CUDA")
    init.add_argument("--envrc", action="store_true", help="also write an .envrc for direnv")

    update = command("update", "lock if needed, then regenerate nix/generated")
    update.add_argument("--frozen", action="store_true", help="take uv.lock as it is")
    update.add_argument("--check", action="store_true", help="only say whether it is stale")

    listing = command("list", "show what the lock selects; offline", "listing")
    listing.add_argument("--python", type=_like(r"3\.\d+(\.\d+)?t?", "3.12"), metavar="V")
    listing.add_argument("--platform", choices=["x86_64-linux", "aarch64-linux"])
    listing.add_argument("--glibc", type=_like(r"2\.\d+", "2.34"), metavar="V")
    for flag in ("extra", "group", "member"):
        listing.add_argument(f"--{flag}", action="append", dest=f"{flag}s", metavar="NAME")

    why = command("why", "show who supplies a library, who needs it, and why")
    why.add_argument("name", nargs="?", metavar="LIBRARY|PACKAGE")
    why.add_argument("--summary", action="store_true", help="a short table, by supplier")

    gpus = command("gpus", "show which packages have kernels for which GPUs")
    gpu = _like(r"sm_\d{2,3}[af]?", "sm_90", "sm_")
    gpus.add_argument("--target", action="append", type=gpu, metavar="SM", help="exit 1 on a gap")
    for sub in (why, gpus):
        sub.add_argument("--platform", choices=["x86_64-linux", "aarch64-linux"])

    doctor = command("doctor", "check this host against the environment")
    traced = "after `--`: run it in the environment, and list what it did not find"
    doctor.add_argument("command", nargs="*", metavar="COMMAND", help=traced)

    exclude = command("exclude", "for plain uv: the wheels that a host's CUDA toolkit can replace")
    exclude.add_argument("--toolkit", required=True, metavar="DIR")
    mode = exclude.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="put the list into pyproject.toml")
    mode.add_argument("--check", action="store_true", help="judge the list that is there")
    return parser.parse_args(argv)


def _add_shared(parser: argparse.ArgumentParser, project: str, env: str | None) -> None:
    where = "the folder with pyproject.toml (default: this one)"
    parser.add_argument(
        "--project", type=os.path.realpath, default=project, metavar="DIR", help=where
    )
    parser.add_argument("--env", default=env, metavar="NAME", help="one of tool.gen2nix.envs")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import PackageNotFoundError, version

        try:
            print("gen2nix", version("gen2nix"))
        except PackageNotFoundError:
            print("gen2nix, run from its source")
        parser.exit()
