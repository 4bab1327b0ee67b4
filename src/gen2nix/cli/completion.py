"""`gen2nix completion`."""

from argparse import Namespace

import shtab

from gen2nix.cli import FINE
from gen2nix.cli.arguments import make_parser


def run(arguments: Namespace) -> int:
    paths = {"DIR": shtab.DIRECTORY, "SCRIPT.py [ARGS]": shtab.FILE}
    print(shtab.complete(make_parser(paths), arguments.shell))
    return FINE
