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

# The exit statuses.
FINE = 0
FOUND = 1  # A check found something.
FAILED = 2
INTERRUPTED = 130


class _Stream(io.FileIO):
    """A standard stream that remembers a failed write, in place of raising it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # The reader has all that it wanted.
            pass
        except OSError as error:
            self.failure = error
        return len(data)


def _replace_stream(name: str, descriptor: int) -> _Stream:
    old = getattr(sys, name)
    if old:
        file = _Stream(descriptor, "w", closefd=False)
        encoding = old.encoding
    else:  # The stream was closed when Python started.
        file = _Stream(os.devnull, "w")
        encoding = None
    buffer = io.BufferedWriter(file)
    setattr(sys, name, io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True))
    return file


def main(argv: list[str] | None = None) -> int:
    output = _replace_stream("stdout", 1)
    _replace_stream("stderr", 2)
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.default_int_handler)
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
