"""Builds the environment of a PEP 723 script, from a project of its own in the user's cache."""

import fcntl
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomli
import tomlkit

from gen2nix.model import credentials
from gen2nix.model.credentials import without_user
from gen2nix.model.errors import Gen2nixError
from gen2nix.pipeline import outputs, stamp, update
from gen2nix.project import settings, uv_project
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import WRITTEN_DOWN, Project
from gen2nix.runtime import uv_variables
from gen2nix.tools import console, git, nix, uv, uv_settings

# A script takes uv's other settings from the project around it, but not these.
_PROJECT_KEYS = (
    "build-backend",
    "cache-keys",
    "conflicts",
    "constraint-dependencies",
    "default-groups",
    "dependency-groups",
    "dev-dependencies",
    "environments",
    "exclude-dependencies",
    "managed",
    "override-dependencies",
    "package",
    "required-environments",
    "sources",
    "workspace",
)
_OTHER_COMMANDS_KEYS = ("check-url", "pip", "publish-url", "python-install-mirror")
# Each setting is another way to write an index that has these keys.
_INDEX_SHORTHANDS: dict[str, dict[str, Any]] = {
    "find-links": {"format": "flat"},
    "extra-index-url": {},
    "index-url": {"default": True},
}


def build(script: str, block: bytes, lock: bytes, directory: str, link: str) -> None:
    """Points the link at the environment. The directory keeps versions and pins between edits."""
    root = Path(directory, "project")
    gc_root = Path(link)
    root.mkdir(parents=True, exist_ok=True)
    with Path(directory, "lock").open("w") as mutex:
        fcntl.flock(mutex, fcntl.LOCK_EX)  # The same script may be started twice at once.
        if gc_root.exists() and stamp.is_fresh(str(root), None, in_store=True):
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
            for variable, value in _move_credentials_to_variables(Path(script), pyproject).items():
                os.environ.setdefault(variable, value)
            _update(root, pyproject)
        except Gen2nixError as error:
            raise Gen2nixError(_reworded_for_script(str(error), root, script)) from error
        name, chosen = settings.first(settings.load(root), None)
        built = outputs.build_without_flake(root, name, chosen, shell=False)
        nix.add_root(built, gc_root, "keep the environment")
        for outdated in set(gc_root.parent.iterdir()) - {gc_root}:
            outdated.unlink()


def _reworded_for_script(message: str, root: Path, script: str) -> str:
    """The user knows nothing of the project in the cache, and `run` has no --frozen."""
    message = message.replace(str(root / "pyproject.toml"), script)
    message = message.replace(str(root), script)
    message = message.replace("pyproject.toml:", f"{script}:")
    return message.partition(", or use --frozen")[0].rstrip(".") + "."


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
        _, chosen = settings.first(settings.load(root), None)
        allowed = uv_project.allowed_pythons(Project(root), chosen.python, is_locked=False)
        newest = allowed[0].removesuffix("t")
        pyproject["project"]["requires-python"] = f"=={newest}.*"
        attempt()


def _pyproject(script: Path, block: bytes, lock: bytes) -> dict[str, Any]:
    metadata = _parse(block, f"the metadata of {script}")
    locked = _parse(lock, f"{script}.lock")
    tools = metadata.get("tool", {})
    if not isinstance(tools, dict) or not isinstance(tools.get("uv", {}), dict):
        raise Gen2nixError(f"{script}: tool.uv must be a table. Write it as [tool.uv].")
    project = {
        "name": "this-script",
        "version": "0",
        "requires-python": metadata.get("requires-python", locked.get("requires-python", ">=3.10")),
        "dependencies": metadata.get("dependencies", []),
    }
    uv_table = _uv_table(script, tools.get("uv", {}))
    gen2nix_table = tools.get("gen2nix", {})
    if isinstance(gen2nix_table, dict):
        gen2nix_table.setdefault("platforms", [nix.HOST_PLATFORM])
    return {"project": project, "tool": {"uv": uv_table, "gen2nix": gen2nix_table}}


def _uv_table(script: Path, table: dict[str, Any]) -> dict[str, Any]:
    """Joins the script's [tool.uv] with the settings around it, and makes its paths absolute."""
    table = uv_settings.checked(table, script, "tool.uv.")
    for entry in table.get("sources", {}).values():
        for source in uv_settings.listed(entry):
            if "path" in source:
                source["path"] = str((script.parent / str(source["path"])).resolve())
    table = uv_settings.with_absolute_indexes(table, script.parent)
    table = uv_settings.merged(table, _settings_around(script))
    system = nix.HOST_PLATFORM.partition("-")[2]
    # An empty workspace keeps uv from looking for one above the cache.
    return {"environments": [f"sys_platform == '{system}'"], "workspace": {}} | table


def _settings_around(script: Path) -> dict[str, Any]:
    files = uv_settings.nearest(script.parent)
    around = uv_settings.combined(files)
    left_out = {*_PROJECT_KEYS, *_OTHER_COMMANDS_KEYS}
    for file in files:
        tree = Checkouts(file.parent).flake
        private = sorted(around.keys() & WRITTEN_DOWN)
        is_shared = file.name == "pyproject.toml" or (tree.has_git and tree.is_shared(file))
        if private and not is_shared:
            console.warn(
                f"builds lack {' and '.join(private)} of {file}, since git does not share "
                "that file and it may hold secrets. Move what is no secret to the script"
            )
            left_out.update(private)
    return {key: value for key, value in around.items() if key not in left_out}


def _parse(data: bytes, what: str) -> dict[str, Any]:
    try:
        return tomli.loads(data.decode())
    except ValueError as error:
        raise Gen2nixError(f"{what} is not valid TOML in UTF-8: {error}. Fix that.") from error


def _move_credentials_to_variables(script: Path, pyproject: dict[str, Any]) -> dict[str, str]:
    """Removes credentials from a pyproject.toml, and returns variables that give them to uv."""
    uv_table = pyproject["tool"]["uv"]
    variables = {}
    for key in ("http-proxy", "https-proxy"):
        if credentials.are_in(uv_table.get(key)):
            variables[key.upper().replace("-", "_")] = uv_table.pop(key)

    # Only an index has a name, by which variables can give it credentials.
    if any(credentials.are_in(uv_table.get(key)) for key in _INDEX_SHORTHANDS):
        for key, options in _INDEX_SHORTHANDS.items():
            for url in uv_settings.listed(uv_table.pop(key, [])):
                uv_table.setdefault("index", []).append({"url": url, **options})
    for number, index in enumerate(uv_table.get("index", [])):
        index.pop("publish-url", None)
        if credentials.are_in(index["url"]):
            name = index.setdefault("name", f"private-{number}")
            variables |= _index_credentials(name, index["url"])
            index["url"] = without_user(index["url"])

    for key, value in {"dependencies": pyproject["project"]["dependencies"], **uv_table}.items():
        if credentials.are_in(value):
            raise Gen2nixError(
                f"{script}: a URL in `{key}` has credentials, which would be written into the "
                f"cache. {credentials.ADVICE}"
            )
    return variables


def _index_credentials(name: str, url: str) -> dict[str, str]:
    """Returns the variables that give uv the URL's credentials for the index of this name."""
    parts = urlsplit(uv_variables.expanded(url))
    prefix = credentials.index_prefix(name)
    variables = {f"{prefix}_USERNAME": unquote(parts.username or "")}
    if parts.password:
        password = unquote(parts.password)
        console.keep_secret(password)
        variables[f"{prefix}_PASSWORD"] = password
    return variables
