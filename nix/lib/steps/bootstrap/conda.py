"""Unpacks conda packages into a prefix, and gives them what they expect of it."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .extract import extract_tar, extract_zip, is_zip
from .job import BuildError, Job

_BY_ENV = re.compile(rb"#! ?/usr/bin/env +([\w.]+)")


class Expectations(Job):
    links: dict[str, str]
    commands: list[list[str]]


def install(package: Path, prefix: Path, zstd: Sequence[str], dropped: Sequence[str]) -> None:
    """Moves the package's files into the prefix, with its placeholder for that replaced."""
    tree = Path(tempfile.mkdtemp())
    _extract(package, tree, zstd)
    if package.name.endswith(".whl"):  # A wheel brings a static program that the channel lacks.
        for program in tree.glob("*.data/scripts/*"):
            (prefix / "bin").mkdir(parents=True, exist_ok=True)
            Path(shutil.move(program, prefix / "bin")).chmod(0o755)
        return
    for entry in json.loads((tree / "info/paths.json").read_bytes())["paths"]:
        source, target = tree / entry["_path"], prefix / entry["_path"]
        if not os.path.lexists(source) or any(fnmatchcase(entry["_path"], p) for p in dropped):
            continue
        if "prefix_placeholder" in entry and not source.is_symlink():
            replace = replace_in_binary if entry.get("file_mode") == "binary" else bytes.replace
            old = entry["prefix_placeholder"].encode()
            source.write_bytes(replace(source.read_bytes(), old, bytes(prefix)))
        target.parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(target):
            shutil.move(source, target)
    shutil.rmtree(tree)


def adopt_scripts(prefix: Path) -> None:
    """Points scripts at the prefix's own interpreters, which conda would have put on PATH."""
    for script in (*prefix.glob("bin/*"), *prefix.glob("libexec/**/*")):
        if script.is_file() and not script.is_symlink():
            with script.open("rb") as stream:
                match = _BY_ENV.match(stream.read(128))
            if match and (interpreter := prefix / "bin" / match[1].decode()).exists():
                script.write_bytes(b"#!" + bytes(interpreter) + script.read_bytes()[match.end() :])


def meet_expectations(job: Expectations) -> None:
    """Runs what the packages' scripts would, and links what they look for and is elsewhere."""
    for program, *arguments in job.commands:
        command = [str(job.out / "bin" / program), *arguments]
        if subprocess.call(command, cwd=job.out, env={"HOME": str(job.work)}):
            raise BuildError(f"{program} fails as it sets up its package")
    for path, target in job.links.items():
        link = job.out / path
        # A hidden file only keeps an empty folder in its package.
        if link.is_dir() and all(name.startswith(".") for name in os.listdir(link)):
            shutil.rmtree(link)
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)


def replace_in_binary(data: bytes, old: bytes, new: bytes) -> bytes:
    """Replaces within each C string, and pads it so that nothing after it moves."""
    if len(new) > len(old):
        raise BuildError(f"the store path {new.decode()} is too long for a conda package")

    def pad(match: re.Match[bytes]) -> bytes:
        return match[0].replace(old, new).ljust(len(match[0]), b"\0")

    return re.sub(re.escape(old) + rb"[^\0]*", pad, data)


def _extract(package: Path, tree: Path, zstd: Sequence[str]) -> None:
    if not is_zip(package):
        with tarfile.open(package) as tarred:
            extract_tar(tarred, tree)
        return
    with zipfile.ZipFile(package) as zipped:
        extract_zip(zipped, tree)
    for part in list(tree.glob("*.tar.zst")):
        with (
            subprocess.Popen([*zstd, "-dcq", part], stdout=subprocess.PIPE) as process,
            tarfile.open(fileobj=process.stdout, mode="r|", bufsize=2**16) as tarred,
        ):
            extract_tar(tarred, tree)
        part.unlink()
