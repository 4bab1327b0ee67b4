"""Fetches one commit of a git repository with its submodules, or one file of a commit."""

import os
import shutil
import tempfile
from pathlib import Path

from gen2nix.fetch.client import Client
from gen2nix.model.artifacts import Download, File, GitTree, GitUrl
from gen2nix.model.credentials import without_user
from gen2nix.model.errors import Gen2nixError
from gen2nix.runtime.freshness import file_digest
from gen2nix.tools import git, nix, process

# The files must be the same on every machine, whatever its user prefers.
_SETTINGS = {
    "core.autocrlf": "false",
    "core.eol": "lf",
    "core.symlinks": "true",
    "core.attributesFile": os.devnull,
    "core.hooksPath": os.devnull,
}
_LFS_SETTINGS = {"filter.lfs.process": "git-lfs filter-process", "filter.lfs.required": "true"}


def fetch(download: Download, url: str, client: Client) -> str:
    """Puts the tree or the file into the store, and returns its hash."""
    if shutil.which("git") is None:
        raise Gen2nixError(f"{download.name} comes from a git repository. Install git.")
    git_url = GitUrl.parse(client.credentials.added_to(url))
    if isinstance(download, File):
        return _fetch_file(download, git_url)
    return _fetch_tree(download, git_url.url)


def _fetch_tree(tree: GitTree, url: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        directory = check_out(url, tree.rev, Path(scratch), lfs=tree.lfs)
        if tree.sha256 and tree.sha256 != nix.tree_hash(directory):
            raise Gen2nixError(
                f"commit {tree.rev[:12]} of {tree.name} has other content than before "
                "(git filters or submodules?). Delete its entry in record.json to accept it."
            )
        return nix.add_tree(directory)


def _fetch_file(file: File, git_url: GitUrl) -> str:
    commit = f"commit {git_url.rev[:12]} of {file.name}"
    with tempfile.TemporaryDirectory() as scratch:
        tree = check_out(git_url.url, git_url.rev, Path(scratch), lfs=git_url.lfs).resolve()
        path = (tree / git_url.path).resolve()
        sha256 = file_digest(path) if path.is_relative_to(tree) else None
        if sha256 is None:
            raise Gen2nixError(f"{commit} has no file {git_url.path}. Fix tool.uv.sources.")
        if file.sha256 not in ("", sha256):
            raise Gen2nixError(
                f"the hash of {git_url.path} in {commit} is not the locked one. "
                f"If that is meant, run `uv lock -P {file.name}`."
            )
        nix.add_files([path.rename(Path(scratch, nix.store_name(file.file)))])
    return sha256


def check_out(url: str, rev: str, directory: Path, *, lfs: bool) -> Path:
    """Returns a new tree in the directory, with submodules and without `.git`."""
    public_url = without_user(url)
    if lfs and git.run(directory, "lfs", "version").returncode:
        raise Gen2nixError(f"{public_url} is locked with `lfs = true`. Install git-lfs.")
    tree = directory / "source"
    tree.mkdir()
    empty_template = directory / "template"  # The user's own template may hold attributes.
    empty_template.mkdir()
    settings = _SETTINGS | _credential_settings(url)
    if lfs:
        settings |= _LFS_SETTINGS
    variables = _as_variables(settings) | {
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_LFS_SKIP_SMUDGE": "0" if lfs else "1",
        "GIT_TEMPLATE_DIR": str(empty_template),
        "GIT_TERMINAL_PROMPT": "0",
    }

    def run_or_stop(*arguments: str) -> None:
        result = git.run(tree, *arguments, variables=variables)
        if result.returncode:
            remedy = "Check the URL and your credentials; if the commit is gone, lock another."
            raise Gen2nixError(
                f"cannot fetch {rev[:12]} from {public_url}:\n{process.tail(result.stderr)}\n"
                + process.remedy(result.stderr, remedy)
            )

    run_or_stop("init", "--quiet")
    run_or_stop("remote", "add", "--", "origin", public_url)
    # Not every server hands out a commit by its hash, or without its history.
    if git.run(tree, "fetch", "--depth=1", "--", "origin", rev, variables=variables).returncode:
        run_or_stop("fetch", "--quiet", "origin", "+refs/*:refs/fetched/*")
    run_or_stop("switch", "--quiet", "--detach", "--end-of-options", rev)
    run_or_stop("submodule", "--quiet", "update", "--init", "--recursive")
    shutil.rmtree(tree / ".git")
    for submodule_link in list(tree.rglob(".git")):
        submodule_link.unlink()
    return tree


def _credential_settings(url: str) -> dict[str, str]:
    """Has git use the URL's credentials for its whole server, where submodules may lie."""
    if url == without_user(url):
        return {}
    server = "/".join(url.split("/")[:3]) + "/"
    return {
        f"url.{url}.insteadOf": without_user(url),
        f"url.{server}.insteadOf": without_user(server),
    }


def _as_variables(settings: dict[str, str]) -> dict[str, str]:
    """Adds settings to those in the environment, which keeps credentials off the disk."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return variables
