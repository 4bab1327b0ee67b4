"""Decides which of a shell's UV_* variables may reach uv, and which of those can change a lock.

A no-op `update` and the dev shell's `uv run` wait for this module, so it imports little.
"""

import hashlib
import os
import re
from collections.abc import Mapping

# Each would change what our own flags mean, or concerns only `uv sync`. gen2nix itself obeys
# UV_FROZEN and UV_LOCKED.
_DROPPED = (
    "UV_DEV",
    "UV_FROZEN",
    "UV_LOCKED",
    "UV_NO_DEFAULT_GROUPS",
    "UV_NO_DEV",
    "UV_NO_EDITABLE",
    "UV_NO_GROUP",
    "UV_NO_INSTALL_",
    "UV_NO_PROJECT",
    "UV_NO_SOURCES",
    "UV_NO_SYNC",
    "UV_ONLY_INSTALL_",
    "UV_PROJECT",
    "UV_WORKING_DIR",
    "VIRTUAL_ENV",
)
# Each concerns the machine, the network or credentials, and cannot change a lock.
_HARMLESS = (
    "UV_API_KEY",
    "UV_AUTH_",
    "UV_AZURE_",
    "UV_BREAK_SYSTEM_PACKAGES",
    "UV_CACHE_DIR",
    "UV_COMPILE_BYTECODE",
    "UV_CONCURRENT_",
    "UV_CREDENTIALS_DIR",
    "UV_ENV_FILE",
    "UV_GCS_",
    "UV_GITHUB_",
    "UV_HIDE_BUILD_OUTPUT",
    "UV_HTTP_",
    "UV_INSECURE_HOST",
    "UV_INSTALL",
    "UV_INTERNAL_",
    "UV_KEYRING_PROVIDER",
    "UV_LINK_MODE",
    "UV_LOCK_TIMEOUT",
    "UV_LOG_CONTEXT",
    "UV_MANAGED_PYTHON",
    "UV_NATIVE_TLS",
    "UV_NO_CACHE",
    "UV_NO_ENV_FILE",
    "UV_NO_HF_TOKEN",
    "UV_NO_MANAGED_PYTHON",
    "UV_NO_PROGRESS",
    "UV_NO_WRAP",
    "UV_OFFLINE",
    "UV_PIP_",
    "UV_PUBLISH_",
    "UV_PYTHON",
    "UV_REQUEST_TIMEOUT",
    "UV_RUN_",
    "UV_S3_",
    "UV_SYSTEM_",
    "UV_TLS_",
    "UV_TOOL_",
    "UV_VENV_",
)
# Each holds the URLs of indexes, between spaces or commas.
INDEXES = ("UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_INDEX", "UV_INDEX_URL")
_IN_URL = r"\$\{([A-Z0-9_]+)\}"


def passed(added: Mapping[str, str] = {}) -> dict[str, str]:
    """`added` has variables that count as if the shell had them."""
    variables = {**os.environ, **added}
    return {name: value for name, value in variables.items() if not name.startswith(_DROPPED)}


def is_harmless(name: str) -> bool:
    return name.startswith(_HARMLESS) or name.endswith(("_USERNAME", "_PASSWORD"))


def affecting_the_lock(added: Mapping[str, str] = {}) -> dict[str, str]:
    """Returns the variables that uv gets and that can change its lock. An unknown one counts."""
    variables = {}
    for name, value in sorted(passed(added).items()):
        if value and name.startswith("UV_") and not is_harmless(name):
            variables[name] = value
    return variables


def circumstances(root: str, added: Mapping[str, str] = {}) -> str:
    """Returns a digest of the checkout's place and of variables, which may hold credentials."""
    facts = [root, affecting_the_lock(added), os.environ.get("HF_ENDPOINT")]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def indexes() -> list[dict[str, str]]:
    """Returns the indexes that the shell names, as uv's settings would."""
    text = " ".join(os.environ.get(variable, "") for variable in INDEXES)
    matches = re.findall(r"(?:([\w.-]+)=)?(https?://\S+?)(?=,https?:|,[./]|\s|$)", text)
    return [{"name": name, "url": url} for name, url in matches]


def is_on(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "on", "t", "true", "y", "yes")


def expanded(url: str) -> str:
    """Fills in each ${NAME} that the shell has, as uv does in a URL."""
    return re.sub(_IN_URL, lambda match: os.environ.get(match[1], match[0]), url)


def names_in(url: str) -> list[str]:
    return re.findall(_IN_URL, url)
