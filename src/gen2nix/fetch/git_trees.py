"""Fetches one commit of a git repository with its submodules, or one file of a commit."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from gen2nix.fetch.client import Client
from gen2nix.model.artifacts import Download, File, GitTree, GitUrl
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import without_user
from gen2nix.tools import git, nix, process

# The files must be the same on every machine, whatever its user prefers.
_SETTINGS = {
    "core.autocrlf": "false",
    "core.eol": "lf",
    "core.symlinks": "true",
    "core.attributesFile": os.devnull,
    "core.hooksPath": os.devnull,
}
_LFS = {"filter.lfs.process": "git-lfs filter-process", "filter.lfs.required": "true"}


def fetch(download: Download, address: str, client: Client) -> str:
    """Puts the tree or the file into the store, and returns its hash."""
    if shutil.which("git") is None:
        raise Gen2nixError(f"{download.name} comes from a git repository. Install git.")
    parsed = GitUrl.parse(client.credentials.added_to(address))
    return _file(download, parsed) if isinstance(download, File) else _tree(download, parsed.url)


def _tree(tree: GitTree, url: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        directory = check_out(url, tree.rev, Path(scratch), lfs=tree.lfs)
        if not tree.sha256 or tree.sha256 == nix.tree_hash(directory):
            return nix.add_tree(directory)
    raise Gen2nixError(
        f"commit {tree.rev[:12]} of {tree.name} has other content than before "
        "(git filters or submodules?). Delete its entry in record.json to accept it."
    )


def _file(file: File, address: GitUrl) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        tree = check_out(address.url, address.rev, Path(scratch), lfs=address.lfs).resolve()
        path, where = (tree / address.path).resolve(), f"commit {address.rev[:12]} of {file.name}"
        if not (path.is_relative_to(tree) and path.is_file()):
            raise Gen2nixError(f"{where} has no file {address.path}. Fix tool.uv.sources.")
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        if file.sha256 not in ("", sha256):
            raise Gen2nixError(
                f"the hash of {address.path} in {where} is not the locked one. "
                f"If that is meant, run `uv lock -P {file.name}`."
            )
        nix.add_files([path.rename(Path(scratch, nix.store_name(file.file)))])
    return sha256


def check_out(url: str, rev: str, directory: Path, *, lfs: bool) -> Path:
    """Returns a new tree in the directory, with submodules and without `.git`."""
    public = without_user(url)
    if lfs and git.run(directory, "lfs", "version").returncode:
        raise Gen2nixError(f"{public} is locked with `lfs = true`. Install git-lfs.")
    tree, template = directory / "source", directory / "template"
    tree.mkdir()
    template.mkdir()
    variables = _as_variables(_SETTINGS | (_LFS if lfs else {}), _login(url, public)) | {
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_LFS_SKIP_SMUDGE": "0" if lfs else "1",
        "GIT_TEMPLATE_DIR": str(template),
        "GIT_TERMINAL_PROMPT": "0",
    }

    def do(*arguments: str) -> None:
        result = git.run(tree, *arguments, variables=variables)
        if result.returncode:
            remedy = "Check the address and your login; if the commit is gone, lock another."
            raise Gen2nixError(
                f"cannot fetch {rev[:12]} from {public}:\n{process.tail(result.stderr)}\n"
                + process.remedy(result.stderr, remedy)
            )

    do("init", "--quiet")
    do("remote", "add", "--", "origin", public)
    # Not every server hands out a commit by its hash, or without its history.
    if git.run(tree, "fetch", "--depth=1", "--", "origin", rev, variables=variables).returncode:
        do("fetch", "--quiet", "origin", "+refs/*:refs/fetched/*")
    do("switch", "--quiet", "--detach", "--end-of-options", rev)
    do("submodule", "--quiet", "update", "--init", "--recursive")
    shutil.rmtree(tree / ".git")
    for link in list(tree.rglob(".git")):
        link.unlink()
    return tree


def _login(url: str, public: str) -> dict[str, str]:
    """Has git use the address's login for its whole server, where submodules may lie."""
    if url == public:
        return {}
    server, public_server = ("/".join(it.split("/")[:3]) + "/" for it in (url, public))
    return {f"url.{url}.insteadOf": public, f"url.{server}.insteadOf": public_server}


def _as_variables(*tables: dict[str, str]) -> dict[str, str]:
    """Adds settings to the environment's own, which keeps a login off the disk."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    settings = [setting for table in tables for setting in table.items()]
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
