"""Gives a build /bin/sh and /usr/bin/env, which make, ninja, nvcc and many scripts call.

Debian's Nix has neither in its sandbox, and only a trusted user may add them. So the build moves
into a mount namespace of its own: the same tree, with these two links more.
"""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path

_CLONE_NEWNS_NEWUSER = 0x00020000 | 0x10000000
_MS_BIND_REC = 0x1000 | 0x4000


def provide_shell(work: Path, shell: Path, tools: Sequence[Path]) -> None:
    if os.path.exists("/usr/bin/env"):
        return
    if os.fork() == 0:  # A child tries first, since a failure half-way cannot be undone.
        try:
            _enter(work, shell, tools)
            os._exit(0)
        finally:
            os._exit(1)
    if os.wait()[1]:
        print("note: user namespaces are off, so this build has no /usr/bin/env")
    else:
        _enter(work, shell, tools)


def _enter(work: Path, shell: Path, tools: Sequence[Path]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    user, group, folder = os.getuid(), os.getgid(), os.getcwd()
    if libc.unshare(_CLONE_NEWNS_NEWUSER):
        raise OSError(ctypes.get_errno(), "cannot make a user namespace")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")

    root = work / ".root"
    root.mkdir(exist_ok=True)
    _mount(libc, b"tmpfs", root, b"tmpfs", 0)
    for entry in Path("/").iterdir():
        if entry.is_dir() and entry.name not in ("bin", "usr"):
            (root / entry.name).mkdir()
            _mount(libc, bytes(entry), root / entry.name, None, _MS_BIND_REC)
    links = {"bin/sh": shell, "bin/bash": shell}
    for tool in tools:
        if (tool / "bin/env").exists():
            links["usr/bin/env"] = tool / "bin/env"
    for name, target in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    os.chroot(root)
    os.chdir(folder)


def _mount(libc: ctypes.CDLL, source: bytes, target: Path, kind: bytes | None, flags: int) -> None:
    if libc.mount(source, bytes(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), f"cannot mount {target}")
