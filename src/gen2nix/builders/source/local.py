"""Lays out a local package's files as they lie in its checkout."""

import json
import os
import shutil
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

from ..bootstrap import lfs
from ..bootstrap.job import BuildError
from ..install import archives
from . import metadata
from .jobs import Source, Trial

_PLACEHOLDER = b"$Format:"  # git's export-subst fills in this placeholder.
FIRST_ZIP_DATE = 315532800  # Zip files cannot hold the store's date of 1970.


def tree(job: Source) -> Path:
    """Returns the checkout's top. The package is always at `source`, which may link into it."""
    return job.work / ("source" if job.place == "." else "tree")


def trial(job: Source) -> Trial | None:
    return Trial(json.loads(job.local.read_bytes()), job.out, job.work) if job.local else None


def unpack(job: Source, learnt: Trial) -> Path:
    top = tree(job)
    folder = top / job.place
    for part, target in ((job.src, folder), (job.surroundings, top), (job.unseen, top)):
        if part:
            add(part, target)
    if folder != top:
        (job.work / "source").symlink_to(folder)

    if learnt.is_repository:
        (top / ".git").mkdir(exist_ok=True)
        (top / ".git/HEAD").touch()
    if learnt.is_complete and job.editable is None:
        _check_links(folder, learnt.entries, learnt.links)
        _refuse_pointers(job, [name for name in learnt.lfs if lfs.is_pointer_file(top / name)])
    return top


def check_wheel(job: Source, learnt: Trial, dist: Path) -> None:
    """Finds what evaluation cannot: new dynamic dependencies, and a new file in Git LFS."""
    if job.editable is not None:
        return
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        found = metadata.requirements(wheel.read(f"{archives.dist_info(wheel)}/METADATA"))
        small = (it.filename for it in wheel.infolist() if it.file_size <= lfs.LARGEST_POINTER)
        checked = (it for it in small if not any(fnmatchcase(it, glob) for glob in job.untouched))
        _refuse_pointers(job, [name for name in checked if lfs.is_pointer(wheel.read(name))])
    if learnt.requires_dist not in (None, found):
        raise BuildError(
            f"nix/generated is stale (the dependencies of {job.pname} changed). "
            "Run `gen2nix update`."
        )


def _refuse_pointers(job: Source, names: list[str]) -> None:
    if names:
        raise BuildError(
            f"{job.pname} has only the Git LFS pointer of {', '.join(names[:4])}. {lfs.REMEDY} Or "
            f"name the file in tool.gen2nix.packages.{job.pname}.sources and run `gen2nix update`, "
            "which copies it."
        )


def add(source: Path, target: Path) -> None:
    """Adds the files that the target lacks. Empty folders are left out, as git has none."""
    for here, folders, files in os.walk(source):
        folder = target / os.path.relpath(here, source)
        if folder.is_symlink():  # It led out of the flake, and these are the files behind it.
            folder.unlink()
        for name in files + [name for name in folders if os.path.islink(f"{here}/{name}")]:
            folder.mkdir(parents=True, exist_ok=True)
            if _is_wanted(Path(here, name), folder / name):
                (folder / name).unlink(missing_ok=True)
                shutil.copy(Path(here, name), folder / name, follow_symlinks=False)


def make_writable(tree: Path) -> None:
    for path in [tree, *tree.rglob("*")]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
            os.utime(path, (FIRST_ZIP_DATE, FIRST_ZIP_DATE))


def _is_wanted(file: Path, present: Path) -> bool:
    if present.is_symlink() or not present.exists() or lfs.is_pointer_file(present):
        return True
    # Older versions of Nix export a clean checkout with `git archive`, which fills in placeholders.
    are_files = file.is_file() and present.is_file()
    has_placeholder = are_files and _PLACEHOLDER in file.read_bytes()
    return has_placeholder and _PLACEHOLDER not in present.read_bytes()


def _check_links(folder: Path, entries: list[str], known: dict[str, str]) -> None:
    """Backends pass over a link that leads nowhere, and the wheel would lack a file."""
    for entry in entries:
        for path in (folder / entry, *(folder / entry).rglob("*")):
            name = str(path.relative_to(folder))
            if path.is_symlink() and not path.exists() and known.get(name) != os.readlink(path):
                raise BuildError(
                    f"{name} is a link to {os.readlink(path)}, which the plan does not give this "
                    "build. Run `gen2nix update`."
                )
