"""Decides which of a shell's UV_* variables may reach uv. The quick check imports this."""

import os

# Each would change what our own flags mean, or concerns only `uv sync`.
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
# These concern the machine, the network or logins, and cannot change a lock.
_HARMLESS = (
    "UV_AUTH_",
    "UV_BREAK_SYSTEM_PACKAGES",
    "UV_CACHE_DIR",
    "UV_COMPILE_BYTECODE",
    "UV_CONCURRENT_",
    "UV_CREDENTIALS_DIR",
    "UV_ENV_FILE",
    "UV_GITHUB_",
    "UV_HTTP_",
    "UV_INSECURE_HOST",
    "UV_INSTALL",
    "UV_INTERNAL_",
    "UV_KEYRING_PROVIDER",
    "UV_LINK_MODE",
    "UV_LOCK_TIMEOUT",
    "UV_MANAGED_PYTHON",
    "UV_NATIVE_TLS",
    "UV_NO_CACHE",
    "UV_NO_MANAGED_PYTHON",
    "UV_NO_PROGRESS",
    "UV_OFFLINE",
    "UV_PUBLISH_",
    "UV_PYTHON",
    "UV_REQUEST_TIMEOUT",
    "UV_RUN_",
    "UV_SYSTEM_",
    "UV_TOOL_",
    "UV_VENV_",
)


def passed() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}


def shaping() -> dict[str, str]:
    """Returns the variables that uv gets and that can change its lock. An unknown one counts."""
    return {
        name: value
        for name, value in sorted(passed().items())
        if value
        and name.startswith("UV_")
        and not name.startswith(_HARMLESS)
        and not name.endswith(("_USERNAME", "_PASSWORD"))
    }
