"""Fetches one commit of a git repository with its submodules, or one file of a commit."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from gen2nix.fetch.client import Client
from gen2nix.model.artifacts import Download, File, GitAddress, GitTree
from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import nix
from gen2nix.tools.git_checkout import check_out


def fetch(download: Download, address: str, client: Client) -> str:
    """Puts the tree or the file into the store, and returns its hash."""
    if shutil.which("git") is None:
        raise Gen2nixError(f"{download.name} comes from a git repository. Install git.")
    parsed = GitAddress.parse(client.logins.added_to(address))
    return _file(download, parsed) if isinstance(download, File) else _tree(download, parsed.url)


def _tree(tree: GitTree, url: str) -> str:
    # An earlier gen2nix recorded what Nix had fetched, which from 2.20 on converts no file.
    for convert in (True, False):
        with tempfile.TemporaryDirectory() as scratch:
            folder = check_out(url, tree.rev, Path(scratch), lfs=tree.lfs, convert=convert)
            if not tree.sha256 or tree.sha256 == nix.tree_hash(folder):
                return nix.add_tree(folder)
    raise Gen2nixError(
        f"commit {tree.rev[:12]} of {tree.name} has other content than before "
        "(git filters or submodules?). Delete its entry in record.json to accept it."
    )


def _file(file: File, address: GitAddress) -> str:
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
