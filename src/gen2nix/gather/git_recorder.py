"""Runs as `git` in a trial build: calls the real one, and writes down what it answered."""

import json
import os
import subprocess
import sys
import tempfile


def main(git: str, log: str, pauses: str, *words: str) -> int:
    # git reads the whole tree, and none of that is the backend's doing.
    with tempfile.NamedTemporaryFile(dir=pauses):
        done = subprocess.run([git, *words], capture_output=True, check=False)
    call = {
        "words": words,
        "cwd": os.getcwd(),
        "status": done.returncode,
        "stdout": done.stdout.decode(errors="replace"),
        "stderr": done.stderr.decode(errors="replace"),
    }
    with open(log, "a", encoding="ascii") as stream:
        stream.write(json.dumps(call) + "\n")
    sys.stdout.buffer.write(done.stdout)
    sys.stderr.buffer.write(done.stderr)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
