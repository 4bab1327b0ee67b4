"""Builds the environment of a PEP 723 script, from a project of its own in the user's cache."""

import fcntl
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomli
import tomlkit

from gen2nix.gather import probe
from gen2nix.model import credentials
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import without_user
from gen2nix.pipeline import stamp, update
from gen2nix.project import settings, uv_project
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import WRITTEN_DOWN, Project
from gen2nix.tools import console, git, nix, uv, uv_settings, uv_variables

# A script takes uv's other settings from the project around it, but not these.
_OF_A_PROJECT = (
    *("build-backend", "cache-keys", "conflicts", "default-groups", "dependency-groups"),
    *("environments", "managed", "package", "required-environments", "sources", "workspace"),
    *(f"{it}-dependencies" for it in ("constraint", "dev", "exclude", "override")),
)
_OF_OTHER_COMMANDS = ("check-url", "pip", "publish-url", "python-install-mirror")


def build(script: str, block: bytes, lock: bytes, directory: str, link: str) -> None:
    """Points the link at the environment. The directory keeps versions and pins between edits."""
    root, kept = Path(directory, "project"), Path(link)
    root.mkdir(parents=True, exist_ok=True)
    with Path(directory, "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # The same script may be started twice at once.
        if kept.exists() and stamp.is_fresh(str(root), None, in_store=True):
            return
        # The project's own lock is only a cache, which this variable is not about.
        if lock and uv_variables.is_on("UV_LOCKED"):
            uv.check_lock_of_script(Path(script))
        os.environ.pop("UV_LOCKED", None)
        git.init(root)  # Otherwise a repository of the home directory would count as the project's.
        if lock:  # uv keeps the versions of a lock, also of one that has no project in it.
            (root / "uv.lock").write_bytes(lock)
        try:
            pyproject = _pyproject(Path(script), block, lock)
            os.environ |= move_to_variables(Path(script), pyproject) | os.environ.copy()
            _update(root, pyproject)
        except Gen2nixError as error:
            message = str(error).replace(str(root / "pyproject.toml"), script)
            message = message.replace(str(root), script).replace("pyproject.toml:", f"{script}:")
            raise Gen2nixError(
                message.partition(", or use --frozen")[0].rstrip(".") + "."
            ) from error
        built = probe.build_without_flake(
            root, *settings.first(settings.load(root), None), shell=False
        )
        nix.add_root(built, kept, "keep the environment")
        for earlier in set(kept.parent.iterdir()) - {kept}:
            earlier.unlink()


def _update(root: Path, pyproject: dict[str, Any]) -> None:
    def attempt() -> None:
        (root / "pyproject.toml").write_text(tomlkit.dumps(pyproject), encoding="utf-8")
        Checkouts(root).mark([root / "pyproject.toml", root / "uv.lock"])
        update.update(update.read_request(root, None, frozen=False), is_quiet=True)

    try:
        attempt()
    except Gen2nixError as error:
        # uv locks a project for every Python that it allows, and a script only for one.
        if "No solution found" not in str(error) or "Python" not in str(error):
            raise
        wanted = settings.first(settings.load(root), None)[1].python
        newest = uv_project.allowed_pythons(Project(root), wanted, is_locked=False)[0].removesuffix(
            "t"
        )
        pyproject["project"]["requires-python"] = f"=={newest}.*"
        attempt()


def _pyproject(script: Path, block: bytes, lock: bytes) -> dict[str, Any]:
    metadata, locked = _parse(block, f"the metadata of {script}"), _parse(lock, f"{script}.lock")
    tools = metadata.get("tool", {})
    if not isinstance(tools, dict) or not isinstance(own := tools.get("uv", {}), dict):
        raise Gen2nixError(f"{script}: tool.uv must be a table. Write it as [tool.uv].")
    own = uv_settings.checked(own, script, "tool.uv.")
    for entry in own.get("sources", {}).values():
        for source in (
            it for it in (entry if isinstance(entry, list) else [entry]) if "path" in it
        ):
            source["path"] = str((script.parent / str(source["path"])).resolve())
    around = _settings_around(script)
    for_uv = uv_settings.merged(uv_settings.with_absolute_indexes(own, script.parent), around)
    project = {
        "name": "this-script",
        "version": "0",
        "requires-python": metadata.get("requires-python", locked.get("requires-python", ">=3.10")),
        "dependencies": metadata.get("dependencies", []),
    }
    # An empty workspace keeps uv from looking for one above the cache.
    for_uv = {"environments": ["sys_platform == 'linux'"], "workspace": {}} | for_uv
    ours = tools.get("gen2nix", {})
    if isinstance(ours, dict):
        ours.setdefault("platforms", [nix.HOST_PLATFORM])
    return {"project": project, "tool": {"uv": for_uv, "gen2nix": ours}}


def _settings_around(script: Path) -> dict[str, Any]:
    files = uv_settings.nearest(script.parent)
    around = uv_settings.combined(files)
    left_out = {*_OF_A_PROJECT, *_OF_OTHER_COMMANDS}
    for file in files:
        tree, private = Checkouts(file.parent).flake, sorted(around.keys() & WRITTEN_DOWN)
        is_shared = file.name == "pyproject.toml" or (tree.has_git and tree.is_shared(file))
        if private and not is_shared:
            console.warn(
                f"builds go without {' and '.join(private)} of {file}, since git does not share "
                "that file and it may hold secrets. Move what is no secret to the script"
            )
            left_out.update(private)
    return {key: value for key, value in around.items() if key not in left_out}


def _parse(data: bytes, what: str) -> dict[str, Any]:
    try:
        return tomli.loads(data.decode())
    except ValueError as error:
        raise Gen2nixError(f"{what} is not valid TOML in UTF-8: {error}. Fix that.") from error


# Each is another way to write an index, with these keys.
_AS_INDEXES: dict[str, dict[str, Any]] = {
    "find-links": {"format": "flat"},
    "extra-index-url": {},
    "index-url": {"default": True},
}


def move_to_variables(script: Path, pyproject: dict[str, Any]) -> dict[str, str]:
    """Removes credentials from a pyproject.toml, and returns variables that give them to uv."""
    settings, variables = pyproject["tool"]["uv"], {}
    for key in ("http-proxy", "https-proxy"):
        if credentials.are_in(settings.get(key)):
            variables[key.upper().replace("-", "_")] = settings.pop(key)

    # Only an index has a name, by which variables can give it credentials.
    if any(credentials.are_in(settings.get(key)) for key in _AS_INDEXES):
        for key, more in _AS_INDEXES.items():
            urls = settings.pop(key, [])
            for url in [urls] if isinstance(urls, str) else urls:
                settings["index"] = [*settings.get("index", []), {"url": url, **more}]
    for number, index in enumerate(settings.get("index", [])):
        index.pop("publish-url", None)
        if credentials.are_in(index["url"]):
            parts = urlsplit(uv_variables.expanded(index["url"]))
            name = index.setdefault("name", f"private-{number}")
            prefix = "UV_INDEX_" + "".join(it if it.isalnum() else "_" for it in name).upper()
            variables[f"{prefix}_USERNAME"] = unquote(parts.username or "")
            if parts.password:
                variables[f"{prefix}_PASSWORD"] = unquote(parts.password)
                console.keep_secret(unquote(parts.password))
            index["url"] = without_user(index["url"])

    for key, value in {"dependencies": pyproject["project"]["dependencies"], **settings}.items():
        if credentials.are_in(value):
            raise Gen2nixError(
                f"{script}: a URL in `{key}` has credentials, which would be written into the "
                f"cache. {credentials.ADVICE}"
            )
    return variables
