"""Picks each package's file from what uv exports."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.model.artifacts import Artifact, File, GitTree, GitUrl, LocalDirectory
from gen2nix.model.constants import MAC
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.model.settings import Environment
from gen2nix.model.text import numbers, some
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
    for name in members:
        if name not in project.members:
            raise Gen2nixError(
                f"{name} is no member of {project.directory}. "
                f"Choose from {some(project.members, 20)}."
            )
    flags = [f"--package={name}" for name in members] or ["--all-packages"]
    flags += [f"--extra={name}" for name in settings.extras]
    flags += [f"--group={name}" for name in settings.groups]
    if not default_groups:
        flags.append("--no-default-groups")
    chosen = {name: project.members[name] for name in members or project.members}
    pylock = _export(project, flags)

    # The export leaves out members that are not installed, and the versions of directories.
    entries = pylock.setdefault("packages", [])
    for member, entry in chosen.items():
        if "virtual" in entry["source"]:
            directory = {"path": local_path(entry), "virtual": True}
            entries.append({"name": member, "directory": directory})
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
    artifacts = []
    lacking = []
    for entry in pylock.get("packages", []):
        if not target.accepts(entry.get("marker")):
            continue
        if artifact := _pick(project, entry, target, no_binary(entry["name"])):
            artifacts.append(artifact)
        else:
            lacking.append(f"{entry['name']} {entry.get('version', '')}")
    if lacking:
        raise NoFileError(
            f"the lock has neither a wheel nor an sdist of {some(lacking)} for {target}. "
            f"Change the `python`, `{'macos' if target.is_mac else 'glibc'}` or `platforms` "
            "setting, or lock another version. A marker such as `; sys_platform == 'linux'` keeps "
            "a dependency to the platforms that have it."
        )
    return sorted(artifacts, key=lambda artifact: artifact.name)


def _select_each(
    project: Project, pylocks: Sequence[Pylock], target: Target
) -> list[list[Artifact]]:
    no_binary = partial(project.uv_flag_for, "no-binary")
    return [select(project, pylock, target, no_binary) for pylock in pylocks]


def choose_target(
    project: Project,
    pylocks: Sequence[Pylock],
    settings: Environment,
    platform: str,
    newest: Callable[[], str] = str,
) -> tuple[Target, list[list[Artifact]]]:
    """Picks the newest Python, and the oldest glibc or macOS, that build the fewest sdists.

    Returns the target with what each of the locks selects for it.
    """
    if platform == MAC:
        versions = [settings.macos] if settings.macos else data.system().mac.versions
    else:
        versions = [settings.glibc] if settings.glibc else data.system().glibcs
    targets = []
    for python in uv_project.allowed_pythons(project, settings.python, newest):
        targets += [Target(python, platform, version) for version in versions]

    selections = {}
    for target in targets:
        try:
            selections[target] = _select_each(project, pylocks, target)
        except NoFileError:
            continue
        if _count_sdists(selections[target]) == 0:
            break
    if not selections:
        # No target fits. Selecting again raises the error of the one that came closest.
        closest = max(targets, key=lambda target: numbers(target.os_version))
        return closest, _select_each(project, pylocks, closest)
    best = min(selections, key=lambda target: _count_sdists(selections[target]))
    return best, selections[best]


def _count_sdists(selections: list[list[Artifact]]) -> int:
    return [artifact.source for artifact in chain(*selections)].count("sdist")


def _pick(
    project: Project, entry: dict[str, Any], target: Target, no_binary: bool
) -> Artifact | None:
    if directory := entry.get("directory"):
        return LocalDirectory(
            name=entry["name"],
            version=entry.get("version"),
            source="workspace" if directory.get("member") else "path",
            path=directory["path"],
            editable=directory.get("editable", False),
            virtual=directory.get("virtual", False),
        )
    if vcs := entry.get("vcs"):
        rev = vcs["commit-id"]
        lfs = any(url.lfs for url, _ in _git_sources(project, entry) if url.rev == rev)
        return GitTree(
            name=entry["name"],
            version=entry.get("version"),
            source="git",
            rev=rev,
            lfs=lfs,
            url=str(GitUrl(vcs["url"], lfs)),
            subdirectory=vcs.get("subdirectory", ""),
        )
    return _pick_file(project, entry, target, no_binary)


def _pick_file(
    project: Project, entry: dict[str, Any], target: Target, no_binary: bool
) -> File | None:
    listed = list(entry.get("wheels", []))
    listed += [entry[key] for key in ("sdist", "archive") if key in entry]
    if not listed and (file_in_git := _file_in_git(project, entry)):
        fits = file_in_git.source == "sdist" or target.best_wheel([file_in_git.file])
        return file_in_git if fits else None

    files = {_file_name(file): file for file in listed}
    sdists = [name for name in files if not name.endswith(".whl")]
    wheel = target.best_wheel(name for name in files if name.endswith(".whl"))
    if sdists and (no_binary or not wheel):
        name = sdists[0]
    elif wheel:
        name = wheel
    else:
        return None

    file = files[name]
    other_hashes = dict(file.get("hashes", {}))
    sha256 = _checked_hash(other_hashes.pop("sha256", ""), name)
    url = _url_or_path(project, file)
    has_hash = bool(sha256 or other_hashes)
    return File(
        name=entry["name"],
        version=entry.get("version"),
        source="wheel" if name == wheel else "sdist",
        file=name,
        sha256=sha256,
        subdirectory=file.get("subdirectory", ""),
        url=url,
        is_replaceable="archive" in entry or url.startswith("/") or not has_hash,
        size=file.get("size", 0),
        uploaded=str(file.get("upload-time", ""))[:10],
        other_hashes=other_hashes,
    )


def _checked_hash(sha256: str, file: str) -> str:
    sha256 = sha256.lower().removeprefix(_NO_HASH)
    if sha256 and not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise Gen2nixError(f"the lock's hash of {file} is no SHA-256. Run `uv lock --refresh`.")
    return sha256


def _git_sources(
    project: Project, entry: dict[str, Any]
) -> Iterator[tuple[GitUrl, dict[str, Any]]]:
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
    sources = [(url, locked) for url, locked in _git_sources(project, entry) if url.path]
    if not sources:
        return None
    if len(sources) > 1:
        raise Gen2nixError(
            f"{entry['name']} comes from several files in git, and uv's export does not say which "
            "is for what. Keep one `path` in tool.uv.sources, or name the files by `url`."
        )
    url, locked = sources[0]
    name = posixpath.basename(url.path)
    if locked.get("sdist"):
        file = locked["sdist"]
    elif locked.get("wheels"):
        file = locked["wheels"][0]
    else:
        file = {}
    return File(
        name=entry["name"],
        version=entry.get("version"),
        source="wheel" if name.endswith(".whl") else "sdist",
        file=name,
        sha256=_checked_hash(file.get("hash", "").removeprefix("sha256:"), name),
        url=str(url),
    )


def _file_name(file: dict[str, Any]) -> str:
    path = unquote(urlsplit(file["url"]).path) if "url" in file else file["path"]
    published = posixpath.basename(path)  # uv normalises the `name` of a wheel.
    if published.endswith(".whl") or "name" not in file:
        return published
    return str(posixpath.basename(file["name"]))


def _url_or_path(project: Project, file: dict[str, Any]) -> str:
    url: str = file.get("url", "")
    if url and not url.startswith("file:"):
        return url
    path: str = file.get("path") or unquote(urlsplit(url).path)
    return os.path.normpath(project.directory / path)


@contextmanager
def scratch_copy(project: Path) -> Iterator[Path]:
    """Yields a copy of the project in which pyproject.toml and uv.lock may be changed.

    All else is a link, in the directories above too, so that relative paths keep their meaning.
    """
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
