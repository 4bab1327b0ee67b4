"""Finds credentials that a project has written into the URLs of its files."""

import re
from collections.abc import Iterator
from pathlib import Path

from gen2nix.model.artifacts import is_public
from gen2nix.tools.textfiles import read_toml, text_of

ADVICE = (
    "Take them out of the URL. Credentials belong in UV_INDEX_<NAME>_USERNAME and _PASSWORD, in "
    "`uv auth login` or in ~/.netrc, and those for git in its credential helper."
)

_URL = re.compile(r"""https?://(?:([^\s/"']*)@)?[^\s"',;]*""")
_VARIABLE = re.compile(r"\$\{\w+\}")
_SHORTEST_TOKEN = 20  # A user name such as "oauth2accesstoken" only tells a keyring whom to ask.
_KEYS = (
    *("build-system.requires", "dependency-groups", "project.dependencies"),
    *("project.optional-dependencies", "tool.pdm.source", "tool.poetry.source", "tool.uv"),
)


def are_in(value: object) -> bool:
    """Tells whether a text, or any text in TOML data, has such a URL."""
    for text in _texts(value):
        for url in _URL.finditer(text):
            user, _, password = _VARIABLE.sub("", url[1] or "").partition(":")
            has_token = not is_public(url[0]) and not _VARIABLE.search(url[0])
            if password or len(user) >= _SHORTEST_TOKEN or has_token:
                return True
    return False


def are_in_file(path: Path) -> bool:
    """Takes a pyproject.toml or a requirements file."""
    if path.suffix != ".toml":
        return are_in(re.sub(r"(?m)(^|\s)#.*", "", text_of(path)))
    document = read_toml(path) if path.is_file() else {}
    for key in _KEYS:
        value: object = document
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if are_in(value):
            return True
    return False


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
