"""Takes the credentials out of a script's settings for uv, which are written into the cache."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import without_user
from gen2nix.project import credentials
from gen2nix.tools import console, uv_variables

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
