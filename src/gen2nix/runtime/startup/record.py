"""usage: python -m _gen2nix.record DIR COMMAND [ARGS]

Runs a command with empty caches, and saves what it compiled into DIR, for `gen2nix warm`.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from . import WARM_CACHE, gpus, settings, warm

# torch starts the bytes of each pickled tensor with this number, and names this file in an archive.
_TENSORS = (b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19", b"/data.pkl")
_SECRET_NAME = re.compile(r"TOKEN(?!IZER)|SECRET|PASSW|CREDENTIAL|KEY$|KEY_ID$", re.IGNORECASE)
_SHORTEST_SECRET = 8  # A shorter value occurs in binary files by chance.
_HUB_TOKEN = re.compile(rb"\bhf_[A-Za-z0-9]{34}\b")


class RecordingError(Exception):
    """The message names the cause and the next step."""


def record(out: Path, command: list[str]) -> None:
    host = gpus.host()
    if host is None:
        raise RecordingError(
            "NVIDIA's driver shows no GPU here. Record on the GPU that will serve, and give a "
            "container `--gpus all`."
        )
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()) or not os.access(out, os.W_OK):
        raise RecordingError(f"{out} should be an empty directory that this user can write to.")
    directory = warm.directory_for(host)
    if directory.exists():
        shutil.rmtree(directory)
    _run(command, directory)

    files = sorted(_save(directory, out))
    if not files:
        raise RecordingError(
            f"{command[0]} compiled nothing that can be saved. Let it do its usual work, and unset "
            "any variable of yours that moves a cache, such as TRITON_CACHE_DIR."
        )
    run = {
        "key": warm.key_of(host),
        "fingerprint": settings["fingerprint"],
        "gpu": ", ".join(sorted(host.gpus)),
        "driver": host.driver,
        "files": files,
    }
    (out / warm.RUN).write_text(json.dumps(run, indent=2), encoding="utf-8")
    print(f"gen2nix: saved {len(files)} files in {out}", file=sys.stderr)


def _run(command: list[str], directory: Path) -> None:
    """A server never ends by itself, so one that is told to stop has done well."""
    variables = os.environ | {WARM_CACHE: str(directory)}
    variables["PATH"] = f"{os.path.dirname(sys.executable)}:{variables.get('PATH', os.defpath)}"
    # In a session of its own, it gets each signal once, whether a terminal or a runtime sends it.
    child = subprocess.Popen(command, env=variables, start_new_session=True)
    signals = []

    def forward(number: int, _frame: object) -> None:
        signals.append(number)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, number)

    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, forward)
    if child.wait() and not signals:
        raise RecordingError(f"{command[0]} exited with {child.returncode}, so nothing was saved.")


def _save(directory: Path, out: Path) -> Iterator[str]:
    secrets = []
    for variable, value in os.environ.items():
        if _SECRET_NAME.search(variable) and len(value) >= _SHORTEST_SECRET:
            secrets.append(os.fsencode(value))
    for file in _compiled_files(directory):
        name = str(file.relative_to(directory))
        content = file.read_bytes()
        if any(marker in content for marker in _TENSORS):
            print(f"gen2nix: left out {name}, which holds a tensor's values", file=sys.stderr)
        elif any(secret in content for secret in secrets) or _HUB_TOKEN.search(content):
            print(f"gen2nix: left out {name}, which holds a secret", file=sys.stderr)
        else:
            if name.endswith(".json"):
                content = content.replace(warm.in_json(directory), warm.PLACEHOLDER)
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(content)
            yield name


def _compiled_files(directory: Path) -> Iterator[Path]:
    """Yields only what data/packages.toml lists, since a cache may hold models and prompts too."""
    for cache, globs in settings["warm"].items():
        for parent, _, names in os.walk(directory / cache):
            for file in (Path(parent, name) for name in names):
                relative = str(file.relative_to(directory / cache))
                matching = [glob for glob in globs if fnmatchcase(relative, glob.removeprefix("!"))]
                if matching and not matching[-1].startswith("!") and not file.is_symlink():
                    yield file


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        record(Path(sys.argv[1]), sys.argv[2:])
    except RecordingError as error:
        sys.exit(f"gen2nix: {error}")
    except OSError as error:
        sys.exit(f"gen2nix: {error.filename}: {error.strerror}. Fix that and run this again.")


if __name__ == "__main__":
    main()
