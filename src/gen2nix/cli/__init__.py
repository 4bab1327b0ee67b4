"""The command line. Each command is a module of this package, imported only when it runs."""

import errno
import importlib
import os
import signal
import sys

from gen2nix.cli import streams
from gen2nix.cli.arguments import parse
from gen2nix.model.errors import Gen2nixError, StaleError

FINE, FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130


def main(argv: list[str] | None = None) -> int:
    output = streams.replace()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        arguments = parse(argv)
        status: int = importlib.import_module(f"gen2nix.cli.{arguments.module}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _stop("interrupted. Nothing was lost: run this again to go on.", INTERRUPTED)
    except (Gen2nixError, StaleError) as error:
        return _stop(str(error), FAILED)
    except OSError as error:
        return _stop(_explain(error, error.filename), FAILED)
    except Exception as error:  # Python's own status for this is 1, which here means "stale".
        if os.environ.get("GEN2NIX_TRACEBACK"):
            raise
        message = f"gen2nix has a fault of its own ({type(error).__name__}: {error})"
        return _stop(f"{message}. Please report it; GEN2NIX_TRACEBACK=1 shows where.", FAILED)
    if output.failure:
        return _stop(_explain(output.failure, "standard output"), FAILED)
    return status


def _explain(error: OSError, where: str | None) -> str:
    from gen2nix.tools import process

    cause = error.strerror or str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = process.free_space() if is_full else "Fix that and run this again."
    return f"{where}: {cause}. {remedy}" if where else f"{cause}. {remedy}"


def _stop(message: str, status: int) -> int:
    import threading

    from gen2nix.tools import console, process, progress

    process.stop_all()
    progress.bars.stop()
    console.say(f"error: {message}")
    # A download's thread would hold up the exit, and the solver's would panic during it.
    if threading.active_count() > 1 or status == INTERRUPTED:
        os._exit(status)
    return status
