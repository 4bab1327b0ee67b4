"""The command line. Each command is a module of this package, imported only when it runs."""

import errno
import importlib
import os
import signal
import sys

from gen2nix.cli.arguments import parse
from gen2nix.errors import Gen2nixError

FINE, FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130


def main(argv: list[str] | None = None) -> int:
    arguments = parse(argv)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        status: int = importlib.import_module(f"gen2nix.cli.{arguments.module}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _stop("interrupted. Nothing was lost: run this again to go on.", INTERRUPTED)
    except BrokenPipeError:
        os._exit(FINE)
    except Gen2nixError as error:
        return _stop(str(error), FAILED)
    except OSError as error:
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
        where = f"{error.filename}: " if error.filename else ""
        return _stop(f"{where}{error.strerror or error}. {remedy} and run this again.", FAILED)
    return status


def _stop(message: str, status: int) -> int:
    import threading

    from gen2nix import console
    from gen2nix.programs import process

    process.stop_all()
    console.say(f"error: {message}")
    if threading.active_count() > 1:  # a download's thread would hold up the exit
        os._exit(status)
    return status
