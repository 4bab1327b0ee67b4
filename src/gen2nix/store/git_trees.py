"""Fetches one commit of a git repository, with its submodules."""

from gen2nix.errors import Gen2nixError
from gen2nix.model.artifacts import GitTree
from gen2nix.programs import nix
from gen2nix.store.credentials import without_credentials


def fetch(tree: GitTree, address: str, _netrc: str | None) -> str:
    sha256 = nix.tree_hash(nix.fetch_git(without_credentials(address), tree.rev))
    if tree.sha256 not in ("", sha256):
        raise Gen2nixError(
            f"commit {tree.rev[:12]} of {tree.name} has other content than before "
            "(git filters or submodules?). Delete its entry in record.json to accept it."
        )
    return sha256
