"""Lays out a source's files as they lie in its checkout, and checks the wheel that they give."""

import hashlib
import json
import os
import re
import shutil
import zipfile
from email.parser import BytesHeaderParser
from fnmatch import fnmatchcase
from pathlib import Path

from ..bootstrap import files
from ..bootstrap.job import BuildError, Job
from ..install import archives
from .jobs import SourceJob, TrialJob

_PLACEHOLDER = b"$Format:"  # git's export-subst fills in this placeholder.
FIRST_ZIP_DATE = 315532800  # Zip files cannot hold the store's date of 1970.


def tree(job: SourceJob) -> Path:
    """Returns the checkout's root. The package is always at `source`, which may link into it."""
    return job.work / ("source" if job.repo_subdirectory == "." else "tree")


def trial(job: SourceJob) -> TrialJob | None:
    return TrialJob(json.loads(job.local.read_bytes()), job.out, job.work) if job.local else None


def unpack(job: SourceJob, trial_result: TrialJob) -> Path:
    root = tree(job)
    directory = root / job.repo_subdirectory
    for part, target in (
        (job.src, directory),
        (job.surroundings, root),
        (job.untracked_inputs, root),
    ):
        if part:
            add(part, target)
    if directory != root:
        (job.work / "source").symlink_to(directory)

    if trial_result.is_repository:
        (root / ".git").mkdir(exist_ok=True)
        (root / ".git/HEAD").touch()
    if trial_result.is_complete and job.editable is None:
        _check_links(directory, trial_result.entries, trial_result.links)
        _refuse_pointers(
            job, [name for name in trial_result.lfs if files.is_lfs_pointer_file(root / name)]
        )
    return root


def check_wheel(job: SourceJob, trial_result: TrialJob, dist: Path) -> None:
    """Finds what evaluation cannot: new dynamic dependencies, and a new file in Git LFS."""
    if job.editable is not None:
        return
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        found = requirement_digests(wheel.read(f"{archives.dist_info(wheel)}/METADATA"))
        _refuse_pointers(job, _pointers_in(wheel, job.untouched))
    if trial_result.requires_dist not in (None, found):
        raise BuildError(
            f"nix/generated is stale (the dependencies of {job.pname} changed). "
            "Run `gen2nix update`."
        )


def _pointers_in(wheel: zipfile.ZipFile, untouched: list[str]) -> list[str]:
    pointers = []
    for member in wheel.infolist():
        if member.file_size > files.LARGEST_LFS_POINTER:
            continue
        is_meant = any(fnmatchcase(member.filename, glob) for glob in untouched)
        if not is_meant and files.is_lfs_pointer(wheel.read(member)):
            pointers.append(member.filename)
    return pointers


def _refuse_pointers(job: SourceJob, names: list[str]) -> None:
    if names:
        raise BuildError(
            f"{job.pname} has only the Git LFS pointer of {', '.join(names[:4])}. "
            f"{files.LFS_REMEDY} Or name the file in tool.gen2nix.packages.{job.pname}.sources "
            "and run `gen2nix update`, which copies it."
        )


def add(source: Path, target: Path) -> None:
    """Adds the files that the target lacks. Empty directories are left out, as git has none."""
    for here, directories, names in os.walk(source):
        directory = target / os.path.relpath(here, source)
        if directory.is_symlink():  # The link led out of the flake, and these files lay behind it.
            directory.unlink()
        links = [name for name in directories if os.path.islink(f"{here}/{name}")]
        for name in names + links:
            directory.mkdir(parents=True, exist_ok=True)
            if _is_wanted(Path(here, name), directory / name):
                (directory / name).unlink(missing_ok=True)
                shutil.copy(Path(here, name), directory / name, follow_symlinks=False)


def make_writable(tree: Path) -> None:
    for path in [tree, *tree.rglob("*")]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
            os.utime(path, (FIRST_ZIP_DATE, FIRST_ZIP_DATE))


def _is_wanted(file: Path, present: Path) -> bool:
    if present.is_symlink() or not present.exists() or files.is_lfs_pointer_file(present):
        return True
    # Older versions of Nix export a clean checkout with `git archive`, which fills in placeholders.
    are_files = file.is_file() and present.is_file()
    has_placeholder = are_files and _PLACEHOLDER in file.read_bytes()
    return has_placeholder and _PLACEHOLDER not in present.read_bytes()


def _check_links(directory: Path, entries: list[str], known: dict[str, str]) -> None:
    """Backends pass over a link that leads nowhere, and the wheel would lack a file."""
    for entry in entries:
        for path in (directory / entry, *(directory / entry).rglob("*")):
            name = str(path.relative_to(directory))
            if path.is_symlink() and not path.exists() and known.get(name) != os.readlink(path):
                raise BuildError(
                    f"{name} is a link to {os.readlink(path)}, which the plan does not give this "
                    "build. Run `gen2nix update`."
                )


def requirement_digests(metadata: bytes) -> list[str]:
    """Returns digests, since a URL may hold a token. The package's version does not count."""
    headers = BytesHeaderParser().parsebytes(metadata)
    own_version = f"=={headers['Version']}"
    texts = {text.replace(own_version, "") for text in headers.get_all("Requires-Dist", [])}
    return [hashlib.sha256(text.encode()).hexdigest()[:16] for text in sorted(texts)]


class LineEndsJob(Job):
    src: Path
    crlf: list[str]


def convert_line_ends(job: LineEndsJob) -> None:
    """Ends the listed files' lines with CRLF. Nix then checks the hash of the whole tree."""
    shutil.copytree(job.src, job.out, symlinks=True)
    listed = set(job.crlf)
    for path in job.out.rglob("*"):
        if str(path.relative_to(job.out)) in listed and not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
            path.write_bytes(re.sub(rb"\r?\n", b"\r\n", path.read_bytes()))
