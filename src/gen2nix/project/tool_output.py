"""Litter is what tools leave behind in a checkout. It is no input of a wheel unless git tracks it.

The quick check of `update` imports this, so it imports nothing heavy.
"""

import os

_NAMES = {
    ".DS_Store",
    ".direnv",
    ".gen2nix",
    ".git",
    ".hg",
    ".ipynb_checkpoints",
    ".jj",
    ".pdm-build",
    ".venv",
    "__pycache__",
}
_ENDINGS = (".egg-info", ".pyc", ".swp", "~")
# Caches, virtual environments and build directories say what they are, whatever their names.
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-private")
_OF_SETUPTOOLS = ("bdist.", "lib.linux-", "temp.linux-")


def is_tool_output(path: str) -> bool:
    name = os.path.basename(path)
    if name in _NAMES or name.endswith(_ENDINGS):
        return True
    if os.path.islink(path):  # `nix build` leaves such a link.
        return os.readlink(path).startswith(os.environ.get("NIX_STORE_DIR", "/nix/store") + "/")
    if not os.path.isdir(path):
        return False
    if name == "build" and any(entry.startswith(_OF_SETUPTOOLS) for entry in _entries(path)):
        return True
    return any(os.path.exists(os.path.join(path, marker)) for marker in _MARKERS)


def listing(directory: str) -> dict[str, str]:
    """Returns the entries that a backend could take, each link with its target."""
    found = {}
    for name in sorted(_entries(directory)):
        path = os.path.join(directory, name)
        is_of_nix = name == "flake.lock" or (name == "nix" and _entries(path) == ["generated"])
        if not is_of_nix and not is_tool_output(path):
            found[name] = os.readlink(path) if os.path.islink(path) else ""
    return found


def _entries(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError:
        return []
