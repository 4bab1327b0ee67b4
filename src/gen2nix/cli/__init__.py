"""The command line. A command's module is imported only when it runs."""

import errno
import importlib
import io
import os
import signal
import sys
from typing import Any

from gen2nix.cli.arguments import parse
from gen2nix.model.errors import Gen2nixError, StaleError

FINE, FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130


class _Stream(io.FileIO):
    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # The reader has all that it wanted.
            pass
        except OSError as error:
            self.failure = error
        return len(data)


def _replace_streams() -> _Stream:
    """Returns standard output's file, which remembers a write that failed."""
    files = []
    for number, name in ((1, "stdout"), (2, "stderr")):
        old = getattr(sys, name)
        file = _Stream(number, "w", closefd=False) if old else _Stream(os.devnull, "w")
        encoding = old.encoding if old else None
        buffer = io.BufferedWriter(file)
        text = io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)
        setattr(sys, name, text)
        files.append(file)
    return files[0]


def main(argv: list[str] | None = None) -> int:
    output = _replace_streams()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        arguments = parse(argv)
        module, _, function = arguments.handler.partition(".")
        handler = getattr(importlib.import_module(f"gen2nix.cli.{module}"), function)
        status: int = handler(arguments)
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

    from gen2nix.tools import console, process

    process.stop_all()
    console.progress_bars.stop()
    console.say(f"error: {message}")
    # A download's thread would hold up the exit, and the solver's would panic during it.
    if threading.active_count() > 1 or status == INTERRUPTED:
        os._exit(status)
    return status
