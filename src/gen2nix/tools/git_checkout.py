"""Checks out one commit of a remote repository as uv does, with the user's own ways to log in."""

import os
import shutil
from pathlib import Path

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import without_user
from gen2nix.tools import git, process

# The files must be the same on every machine, whatever its user prefers.
_SETTINGS = {
    "core.autocrlf": "false",
    "core.eol": "lf",
    "core.symlinks": "true",
    "core.attributesFile": os.devnull,
    "core.hooksPath": os.devnull,
}
_LFS = {"filter.lfs.process": "git-lfs filter-process", "filter.lfs.required": "true"}
_NO_CONVERSION = "* -text -ident -filter -working-tree-encoding\n"


def check_out(url: str, rev: str, folder: Path, *, lfs: bool, convert: bool = True) -> Path:
    """Returns a new tree in the folder, with submodules and without `.git`.

    `convert` applies .gitattributes, as git does by default.
    """
    public = without_user(url)
    if lfs and git.run(folder, "lfs", "version").returncode:
        raise Gen2nixError(f"{public} is locked with `lfs = true`. Install git-lfs.")
    tree, template = folder / "source", folder / "template"
    tree.mkdir()
    (template / "info").mkdir(parents=True)
    (template / "info/attributes").write_text("" if convert else _NO_CONVERSION)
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
