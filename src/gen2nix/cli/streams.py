"""Standard streams whose trouble cannot cut a command short or change its verdict."""

import io
import os
import sys
from typing import Any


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


def replace() -> _Stream:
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
