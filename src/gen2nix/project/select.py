"""Picks each package's file from what uv exports."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.model.artifacts import Artifact, File, GitTree, GitUrl, LocalDirectory
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.model.settings import Environment
from gen2nix.model.text import some
from gen2nix.project import uv_project
from gen2nix.project.uv_project import Project, local_path
from gen2nix.tools import uv
from gen2nix.tools.textfiles import read_text

Pylock = dict[str, Any]

# Writing a lock of 3,500 lines out again as TOML would take 0.8 s for each export.
_UNHASHED = re.compile(r'(?m)^(\s*(?:sdist = |wheels = \[)?\{ url = "[^"]*")(?!.*hash = )')
_NO_HASH = "0" * 64


class NoFileError(Gen2nixError):
    """The lock has nothing of some package that this target can install."""


def export(project: Project, settings: Environment, *, default_groups: bool = False) -> Pylock:
    members = [canonicalize_name(name) for name in settings.members]
    if unknown := [name for name in members if name not in project.members]:
        raise Gen2nixError(
            f"{unknown[0]} is no member of {project.directory}. "
            f"Choose from {some(project.members, 20)}."
        )
    flags = [f"--package={name}" for name in members] or ["--all-packages"]
    flags += [f"--extra={name}" for name in settings.extras]
    flags += [f"--group={name}" for name in settings.groups]
    chosen = {name: project.members[name] for name in members or project.members}
    pylock = _export(project, flags if default_groups else [*flags, "--no-default-groups"])

    # The export leaves out members that are not installed, and the versions of directories.
    entries = pylock.setdefault("packages", [])
    entries += [
        {"name": name, "directory": {"path": local_path(entry), "virtual": True}}
        for name, entry in chosen.items()
        if "virtual" in entry["source"]
    ]
    locked = project.lock.get("package", [])
    versions = {entry["name"]: entry.get("version") for entry in locked if local_path(entry)}
    for entry in entries:
        if "directory" in entry:
            entry["version"] = versions.get(entry["name"])
            entry["directory"]["member"] = entry["name"] in project.members
    return pylock


def _export(project: Project, flags: list[str]) -> Pylock:
    """Exports with dummy hashes, since uv would download every file that has no hash."""
    text, count = _UNHASHED.subn(rf'\1, hash = "sha256:{_NO_HASH}"', read_text(project.lock_path))
    if not count:
        return uv.export(project.directory, flags)
    with scratch_copy(project.directory) as copy:
        (copy / "uv.lock").write_text(text, encoding="utf-8")
        return uv.export(copy, flags)


def select(
    project: Project, pylock: Pylock, target: Target, no_binary: Callable[[str], bool]
) -> list[Artifact]:
    markers = pylock.get("environments")
    if markers and not any(map(target.accepts, markers)):
        raise NoFileError(
            f"{project.lock_path} is not for {target}, only for {' or '.join(markers)}. "
            "Widen tool.uv.environments, or change the `platforms` or `python` setting."
        )
    entries = [entry for entry in pylock.get("packages", []) if target.accepts(entry.get("marker"))]
    picked = [(e, _pick(project, e, target, no_binary(e["name"]))) for e in entries]
    if lacking := [f"{e['name']} {e.get('version', '')}" for e, package in picked if not package]:
        raise NoFileError(
            f"the lock has neither a wheel nor an sdist of {some(lacking)} for {target}. "
            "Change the `python`, `glibc` or `platforms` setting, or lock another version."
        )
    return sorted((package for _, package in picked if package), key=lambda package: package.name)


def from_lock(project: Project, pylock: Pylock, target: Target) -> list[Artifact]:
    return select(project, pylock, target, lambda name: project.uv_flag_for("no-binary", name))


def choose_target(
    project: Project, pylocks: Sequence[Pylock], settings: Environment, platform: str
) -> tuple[Target, list[list[Artifact]]]:
    """Picks the newest Python, with the oldest glibc, of those that build the fewest sdists.

    Returns it with what each of the locks selects for it.
    """
    targets = [
        Target(python, platform, glibc)
        for python in uv_project.allowed_pythons(project, settings.python)
        for glibc in ([settings.glibc] if settings.glibc else data.system().glibcs)
    ]
    selected, sdists = {}, {}
    for target in targets:
        try:
            selected[target] = [from_lock(project, pylock, target) for pylock in pylocks]
        except NoFileError:
            continue
        sdists[target] = sum(it.source == "sdist" for part in selected[target] for it in part)
        if not sdists[target]:
            break
    hopeful = max(targets, key=lambda target: target.glibc)  # An error is about this target.
    best = min(sdists, key=sdists.__getitem__, default=hopeful)
    return best, selected.get(best) or [from_lock(project, pylock, best) for pylock in pylocks]


def _pick(
    project: Project, entry: dict[str, Any], target: Target, no_binary: bool
) -> Artifact | None:
    named = {"name": entry["name"], "version": entry.get("version")}
    if directory := entry.get("directory"):
        return LocalDirectory(
            **named,
            source="workspace" if directory.get("member") else "path",
            path=directory["path"],
            editable=directory.get("editable", False),
            virtual=directory.get("virtual", False),
        )
    if vcs := entry.get("vcs"):
        lfs = any(it.lfs for it, _ in _in_git(project, entry) if it.rev == vcs["commit-id"])
        return GitTree(
            **named,
            source="git",
            rev=vcs["commit-id"],
            lfs=lfs,
            url=str(GitUrl(vcs["url"], lfs)),
            subdirectory=vcs.get("subdirectory", ""),
        )
    listed = [*entry.get("wheels", []), *(entry[k] for k in ("sdist", "archive") if k in entry)]
    if not listed and (file_in_git := _file_in_git(project, entry)):
        fits = file_in_git.source == "sdist" or target.best_wheel([file_in_git.file])
        return file_in_git if fits else None
    files = {_file_name(file): file for file in listed}
    sdist = next((name for name in files if not name.endswith(".whl")), None)
    wheel = target.best_wheel(name for name in files if name.endswith(".whl"))
    name = sdist if sdist and (no_binary or not wheel) else wheel
    if name is None:
        return None
    file = files[name]
    hashes = dict(file.get("hashes", {}))
    sha256 = _checked(hashes.pop("sha256", ""), name)
    address = _address(project, file)
    return File(
        **named,
        source="sdist" if name == sdist else "wheel",
        file=name,
        sha256=sha256,
        subdirectory=file.get("subdirectory", ""),
        url=address,
        is_replaceable="archive" in entry or address.startswith("/") or not (sha256 or hashes),
        size=file.get("size", 0),
        uploaded=str(file.get("upload-time", ""))[:10],
        other_hashes=hashes,
    )


def _checked(sha256: str, file: str) -> str:
    sha256 = sha256.lower().removeprefix(_NO_HASH)
    if sha256 and not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise Gen2nixError(f"the lock's hash of {file} is no SHA-256. Run `uv lock --refresh`.")
    return sha256


def _in_git(project: Project, entry: dict[str, Any]) -> Iterator[tuple[GitUrl, dict[str, Any]]]:
    """Yields a package's git sources from uv.lock, since the export has no `lfs` and no `path`."""
    for locked in project.lock.get("package", []):
        is_same = locked["name"] == entry["name"] and "git" in locked["source"]
        if is_same and entry.get("version") in (None, locked.get("version")):
            rest, _, rev = locked["source"]["git"].partition("#")
            url, _, query = rest.partition("?")
            options = dict(parse_qsl(query))
            lfs = options.get("lfs") == "true"
            yield GitUrl(url, lfs, rev, options.get("path", "")), locked


def _file_in_git(project: Project, entry: dict[str, Any]) -> File | None:
    found = [(address, locked) for address, locked in _in_git(project, entry) if address.path]
    if not found:
        return None
    if len(found) > 1:
        raise Gen2nixError(
            f"{entry['name']} comes from several files in git, and uv's export does not say which "
            "is for what. Keep one `path` in tool.uv.sources, or name the files by `url`."
        )
    address, locked = found[0]
    name = posixpath.basename(address.path)
    file = locked.get("sdist") or (locked.get("wheels") or [{}])[0]
    return File(
        name=entry["name"],
        version=entry.get("version"),
        source="wheel" if name.endswith(".whl") else "sdist",
        file=name,
        sha256=_checked(file.get("hash", "").removeprefix("sha256:"), name),
        url=str(address),
    )


def _file_name(file: dict[str, Any]) -> str:
    path = unquote(urlsplit(file["url"]).path) if "url" in file else file["path"]
    name = posixpath.basename(path)  # This is the published name, while uv normalises `name`.
    return name if name.endswith(".whl") or "name" not in file else posixpath.basename(file["name"])


def _address(project: Project, file: dict[str, Any]) -> str:
    url: str = file.get("url", "")
    if url and not url.startswith("file:"):
        return url
    return os.path.normpath(project.directory / (file.get("path") or unquote(urlsplit(url).path)))


@contextmanager
def scratch_copy(project: Path) -> Iterator[Path]:
    """Copies those two files, and links all else, the directories above too, for relative paths."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = project.resolve()
        copy = Path(scratch, *directory.parts[1:])
        copy.mkdir(parents=True)
        for name in ("pyproject.toml", "uv.lock"):
            with suppress(FileNotFoundError):
                shutil.copyfile(directory / name, copy / name)
        for level in (directory, *directory.parents):
            with suppress(PermissionError):
                for entry in level.iterdir():
                    link = Path(scratch, *entry.parts[1:])
                    if not os.path.lexists(link):
                        link.symlink_to(entry)
        yield copy
