"""Gives the sandbox /bin/sh and a /usr."""

import ctypes
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..bootstrap.files import merge

_CLONE_NEWNS_NEWUSER = 0x00020000 | 0x10000000
_MS_BIND_REC = 0x1000 | 0x4000


def provide_usr(
    work: Path, shell: Path, usr: Mapping[str, Sequence[Path]], rest: Path | None = None
) -> None:
    """Gives a build /bin/sh, and a /usr of links to its inputs, where many scripts look by name.

    Debian's Nix has neither in its sandbox, and only a trusted user may add them. So the build
    moves into a mount namespace of its own: the same tree, with these links more, and with
    links to what the `rest` has beyond them.
    """
    if os.path.exists("/usr/bin/env") or sys.platform != "linux":
        return
    if os.fork() == 0:  # A child tries first, since a failure half-way cannot be undone.
        try:
            _enter_namespace(work, shell, usr, rest)
            os._exit(0)
        finally:
            os._exit(1)
    if os.wait()[1]:
        print("note: user namespaces are off, so this build has no /usr")
    else:
        _enter_namespace(work, shell, usr, rest)


def _enter_namespace(
    work: Path, shell: Path, usr: Mapping[str, Sequence[Path]], rest: Path | None
) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    user = os.getuid()
    group = os.getgid()
    directory = os.getcwd()
    if libc.unshare(_CLONE_NEWNS_NEWUSER):
        raise OSError(ctypes.get_errno(), "cannot make a user namespace")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")

    root = work / ".root"
    root.mkdir(exist_ok=True)
    _mount(libc, b"tmpfs", root, b"tmpfs", 0)
    for entry in Path("/").iterdir():
        if rest and entry.name == "etc":
            shutil.copytree(entry, root / "etc", symlinks=True)
        elif entry.is_dir() and entry.name not in ("bin", "usr"):
            (root / entry.name).mkdir()
            _mount(libc, bytes(entry), root / entry.name, None, _MS_BIND_REC)
    for name, directories in usr.items():
        merge(directories, root / "usr" / name)
    if rest:
        merge([rest], root)
        (root / "bin").unlink()
        (root / "bin").symlink_to("usr/bin")
    else:
        (root / "usr/lib64").symlink_to("lib")
        (root / "bin").mkdir()
        for name in ("sh", "bash"):
            (root / "bin" / name).symlink_to(shell)
    os.chroot(root)
    os.chdir(directory)


def _mount(libc: ctypes.CDLL, source: bytes, target: Path, kind: bytes | None, flags: int) -> None:
    if libc.mount(source, bytes(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), f"cannot mount {target}")
