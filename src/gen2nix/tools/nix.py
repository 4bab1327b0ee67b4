"""Nix holds the files, and evaluates and builds what `update` must see the result of."""

import hashlib
import json
import os
import re
import tempfile
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.tools import console, library, process

OLDEST = "2.8"
_HOST = os.uname()
HOST_PLATFORM = f"{_HOST.machine.replace('arm64', 'aarch64')}-{_HOST.sysname.lower()}"
STORE_ELSEWHERE = "Nix keeps its store somewhere other than /nix/store, so no environment could run"
STORE_REMEDY = (
    "Without /nix it takes ~/.local/share/nix/root: install Nix with its daemon, or have root "
    "create /nix for you. Otherwise unset NIX_REMOTE, or `store` in nix.conf."
)
_CHECK_SET_UP = "`gen2nix doctor` checks Nix's set-up."
_CHECK_FLAKE = (
    "If that is in your flake or its overlay, correct it there and run this again. "
    f"Otherwise {_CHECK_SET_UP}"
)
# Nix says the second from 2.29 on.
_BUILD_FAILED = re.compile(r"builder for '|Cannot build '[^\n]*\n\s*Reason: builder ")
_NO_OUTPUT = re.compile("does not provide attribute")
_LOST_OUTPUT = re.compile("requires non-existent output .* from input derivation .*")
_BASE32 = "0123456789abcdfghijklmnpqrsvwxyz"
_PATHS_PER_CALL = 500
_UNSET_JOBS = 54321

LOG_FLAGS = ("--log-format", "internal-json")

# These are Nix's numbers for the kinds of activities, of their results, and of messages.
_COPY, _BUILD = 100, 105
_LOG_LINE, _PROGRESS = 101, 105
_WARNING = 1
_LINES_OF_A_FAILURE = 25
_BUILD_STEP = re.compile(r"\s*\[ *(\d+/\d+|\d+%)\]")
_SECONDS_BETWEEN_PROGRESS = 10
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

# Each pass of planning asks about the same paths, at 20 ms a call.
_seen_valid: set[Path] = set()


@cache
def executable() -> str:
    remedy = "Install Nix (on Debian and Ubuntu: apt install nix-bin nix-setup-systemd)."
    return process.find("nix", OLDEST, remedy)


def version() -> str:
    """Returns the version, and the name of a fork. Lix's numbers start at 2.90."""
    line = process.run([executable(), "--version"]).stdout.partition("\n")[0]
    fork = re.search(r"\((Lix|Determinate Nix [^)]*)", line)
    return line.split()[-1] + (f" ({fork[1]})" if fork else "")


def has_store_on_disk() -> bool:
    """Tells whether a new store path can be opened. If Nix fails, its next use will say why."""
    result = call('builtins.toFile "gen2nix-probe"', str(uuid.uuid4()), "eval")
    return bool(result.returncode) or os.path.exists(json.loads(result.stdout))


@cache
def require() -> None:
    """Stops before any work if there is no Nix whose files gen2nix could open."""
    if not has_store_on_disk():
        raise Gen2nixError(f"{STORE_ELSEWHERE}. {STORE_REMEDY}")


@cache
def can_build(platform: str, *, remotely: bool = True) -> bool:
    """Tells whether Nix builds for the platform: by itself, by emulation or on a remote builder.

    Only Nix knows what its daemon is set to, and which builders answer. So it gets a build that
    fails at once if it is started at all.
    """
    if platform == HOST_PLATFORM:
        return True
    probe = 'system: derivation { name = "gen2nix-probe"; inherit system; builder = "/none"; }'
    flags = ["--no-link"] if remotely else ["--no-link", "--builders", ""]
    return bool(_BUILD_FAILED.search(call(probe, platform, "build", *flags).stderr))


@cache
def _job_flags() -> list[str]:
    """Asks for all cores, unless a setting of the user's or of the machine's says otherwise.

    Nix shows its default of 1 just as it would show theirs. So it gets a directory of settings in
    which a mark of ours stands before the machine's, and any setting replaces that mark.
    """
    machines = Path(os.environ.get("NIX_CONF_DIR", "/etc/nix"), "nix.conf")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "nix.conf").write_text(f"max-jobs = {_UNSET_JOBS}\n!include {machines}\n")
        shown = run("show-config", env=os.environ | {"NIX_CONF_DIR": scratch}).stdout
    return ["--max-jobs", "auto"] if f"max-jobs = {_UNSET_JOBS}" in shown.splitlines() else []


def run(
    *arguments: str | Path, log: Callable[[str], str] | None = None, **options: Any
) -> process.Result:
    """`log` is `BuildLog()` or a `download_log`."""
    command = [executable(), "--extra-experimental-features", "nix-command flakes"]
    if log:
        return process.follow([*command, *LOG_FLAGS, *arguments], log, **options)
    return process.run([*command, *arguments], **options)


def _output(result: process.Result, doing: str, usual: str = _CHECK_SET_UP) -> str:
    if result.returncode:
        if _BUILD_FAILED.search(result.stderr):
            usual = "Fix that and run this again."
        remedy = process.remedy(result.stderr, usual)
        raise Gen2nixError(f"Nix cannot {doing}:\n{process.tail(result.stderr, 40)}\n{remedy}")
    return result.stdout.strip()


def _classic(name: str, doing: str, *arguments: str | Path) -> str:
    return _output(process.run([Path(executable()).with_name(name), *arguments]), doing)


def store_name(name: str) -> str:
    """Returns a name that the store takes. It must agree with `storeName` in nix/lib/util.nix."""
    return re.sub(r"[^A-Za-z0-9+._=-]+", "_", name)[:180]


def store_path(name: str, sha256: str, *, tree: bool = False) -> Path:
    """Returns where the store has a file, or a directory, of this name and hash."""
    store = os.environ.get("NIX_STORE_DIR", "/nix/store")
    name = store_name(name)
    if tree:
        described = f"source:sha256:{sha256}"
    else:
        inner = hashlib.sha256(f"fixed:out:sha256:{sha256}:".encode()).hexdigest()
        described = f"output:out:sha256:{inner}"
    digest = hashlib.sha256(f"{described}:{store}:{name}".encode()).digest()
    folded = int.from_bytes(digest[:20], "little") ^ int.from_bytes(digest[20:], "little")
    text = "".join(_BASE32[folded >> shift & 31] for shift in range(155, -1, -5))
    return Path(store, f"{text}-{name}")


def missing(paths: Iterable[Path]) -> set[Path]:
    """Returns the paths that the store lacks. An interrupted copy is on the disk yet missing."""
    listed = set(paths)
    absent = {path for path in listed if not path.exists()}
    present = sorted(listed - absent - _seen_valid)
    for start in range(0, len(present), _PATHS_PER_CALL):
        batch = present[start : start + _PATHS_PER_CALL]
        flags = ["--check-validity", "--print-invalid"]
        absent.update(map(Path, _classic("nix-store", "read its store", *flags, *batch).split()))
    _seen_valid.update(listed - absent)
    return absent


class PathInfo(NamedTuple):
    sha256: str  # The hash and the size are those of its archive.
    size: int
    references: set[str]


def closure(roots: Sequence[str]) -> dict[str, PathInfo]:
    """Unlike the JSON of `nix path-info`, this text has kept its form in every version."""
    paths = _classic("nix-store", "list a closure", "--query", "--requisites", *roots).split()
    listing = _classic("nix-store", "read its store", "--dump-db", *paths)
    lines = iter(listing.splitlines())
    found = {}
    for path in lines:
        sha256, size, _deriver, count = islice(lines, 4)
        found[path] = PathInfo(sha256, int(size), set(islice(lines, int(count))))
    return found


def add_tree(directory: Path) -> str:
    """Copies a directory into the store under its own name, and returns its hash."""
    _classic(
        "nix-store", f"store {directory.name}", "--add-fixed", "--recursive", "sha256", directory
    )
    return tree_hash(directory)


def add_files(files: Sequence[Path]) -> None:
    """Copies files into the store under their own names.

    `nix-store --add-fixed` would hash each four times, and take 2.8 times as long.
    """
    add = "file: builtins.path { inherit (file) name; path = /. + file.path; recursive = false; }"
    listed = [{"name": file.name, "path": str(file.resolve())} for file in files]
    if listed:
        evaluate(f"map ({add})", listed, f"store {files[0].name}")


def tree_hash(directory: Path) -> str:
    return _classic("nix-hash", f"hash {directory.name}", "--type", "sha256", directory)


def call(expression: str, argument: object, *command: str, **options: Any) -> process.Result:
    """Applies a Nix function to a value, which travels as JSON and so stays data."""
    with tempfile.NamedTemporaryFile("w", suffix=".json", encoding="utf-8") as file:
        json.dump(argument, file, ensure_ascii=False)
        file.flush()
        applied = f'({expression}) (builtins.fromJSON (builtins.readFile (builtins.getEnv "ARG")))'
        options["env"] = {**os.environ, **options.get("env", {}), "ARG": file.name}
        # Nix 2.8 stops after it has rebuilt a package of which garbage collection had left some
        # outputs (NixOS/nix#6572). The package is whole by then, so each run gets further.
        stops = set()
        while True:
            result = run(*command, "--impure", "--json", "--expr", applied, **options)
            stop = _LOST_OUTPUT.search(result.stderr) if result.returncode else None
            if stop is None or stop[0] in stops:
                return result
            stops.add(stop[0])


@contextmanager
def query(name: str) -> Iterator[str]:
    """Yields an expression for a function of nix/lib/queries.nix."""
    with tempfile.TemporaryDirectory() as scratch:
        path = json.dumps(str(library.write(Path(scratch))), ensure_ascii=False).replace("$", "\\$")
        yield f"(import (/. + {path})).queries.{name}"


def evaluate(expression: str, argument: object, doing: str, *flags: str) -> Any:
    return json.loads(_output(call(expression, argument, "eval", *flags), doing))


def build(expression: str, argument: object, doing: str) -> Path:
    flags = ["--no-link", "--print-build-logs", *_job_flags()]
    result = call(expression, argument, "build", *flags, slow=f"Nix to {doing}")
    if result.returncode and (failure := _BUILD_FAILED.search(result.stderr)):
        log = result.stderr[: failure.start()].removesuffix("error: ")
        remedy = process.remedy(log, "")
        message = f"Nix cannot {doing}:\n{process.tail(log, 32)}\n{remedy}".rstrip()
        raise Gen2nixError(message) if remedy else BuildFailedError(message, log)
    return _built(result, doing)


def apply_to_output(flake: Path, kind: str, function: str, doing: str) -> Any:
    """Applies a function to the flake's outputs of one kind. Returns None if it has none here."""
    # The cache saves nothing here, and Nix 2.8's can hold an attribute that does not exist.
    flags = ["--json", "--no-eval-cache", "--no-warn-dirty", "--no-write-lock-file"]
    output = f".#{kind}.{HOST_PLATFORM}"
    result = run("eval", *flags, output, "--apply", function, cwd=flake, log=BuildLog())
    if result.returncode and _NO_OUTPUT.search(result.stderr):
        return None
    return json.loads(_output(result, doing, _CHECK_FLAKE))


def build_shown(expression: str, argument: object, doing: str, *, side_by_side: bool) -> Path:
    flags = ["--no-link", *_job_flags()] if side_by_side else ["--no-link"]
    return _built(call(expression, argument, "build", *flags, log=BuildLog()), doing)


def _built(result: process.Result, doing: str) -> Path:
    return Path(json.loads(_output(result, doing))[0]["outputs"]["out"])


def keep(paths: Sequence[Path], link: Path) -> str:
    """Guards the paths against garbage collection, for as long as the link stays."""
    expression = 'paths: builtins.toFile "gen2nix-files" (toString (map builtins.storePath paths))'
    doing = "keep the fetched files (if they were just collected, run this again)"
    listing: str = evaluate(expression, sorted(map(str, set(paths))), doing)
    add_root(Path(listing), link, doing)
    return listing


def add_root(path: Path, link: Path, doing: str) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    _classic("nix-store", doing, "--realise", path, "--indirect", "--add-root", link)


def _event(line: str) -> Any:
    return json.loads(line.removeprefix("@nix ")) if line.startswith("@nix {") else None


def _name_of(path: str) -> str:
    return path.rpartition("/")[2].partition("-")[2].removesuffix(".drv")


class BuildLog:
    """Names each derivation as its work starts, and returns the text of a warning or an error."""

    def __init__(self) -> None:
        self._paths: dict[int, str] = {}
        self._next_progress = 0.0
        self._logs: dict[int, deque[str]] = defaultdict(lambda: deque(maxlen=_LINES_OF_A_FAILURE))

    def __call__(self, line: str) -> str:
        match _event(line):
            case None:
                return line
            case {"action": "start", "id": activity, "type": kind, "fields": [path, *_]}:
                if kind in (_COPY, _BUILD):
                    self._paths[activity] = path
                    console.say(f"{'Building' if kind == _BUILD else 'Copying'} {_name_of(path)}")
            case {"action": "result", "id": activity, "type": kind, "fields": [text]}:
                if kind == _LOG_LINE:
                    self._logs[activity].append(text)
                    self._show_progress(activity, text)
            case {"action": "msg", "level": level, "msg": text} if level <= _WARNING:
                # In this format, Nix leaves the end of a failed build's log out of its message.
                lines = [text]
                for activity, path in self._paths.items():
                    if path in text:
                        lines += [f"  > {logged}" for logged in self._logs.pop(activity, ())]
                return _COLOUR.sub("", "\n".join([*lines, ""]))
        return ""

    def _show_progress(self, activity: int, text: str) -> None:
        """Repeats ninja's or make's count now and then, since a source can compile for an hour."""
        count = _BUILD_STEP.match(_COLOUR.sub("", text))
        if count and activity in self._paths and time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + _SECONDS_BETWEEN_PROGRESS
            console.say(f"  {_name_of(self._paths[activity])}: {count[1]}")


def download_log(file: str, line: str) -> str:
    match _event(line):
        case {"action": "result", "type": kind, "fields": [size, *_]} if kind == _PROGRESS and size:
            console.note_received(file, size)
    return ""
