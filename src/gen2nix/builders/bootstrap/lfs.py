"""Knows the pointer that git has in place of a file in Git LFS. Nix often fetches only that."""

from pathlib import Path

LARGEST_POINTER = 1024
REMEDY = (
    "Run `git lfs pull`, and have Nix fetch such files: from Nix 2.27 on, with "
    "`inputs.self.lfs = true` in flake.nix."
)


def is_pointer(data: bytes) -> bool:
    return data.startswith(b"version https://git-lfs.github.com/spec/") and b"\noid " in data


def is_pointer_file(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size <= LARGEST_POINTER
    return is_small and is_pointer(path.read_bytes())
