"""Gives the sandbox /bin/sh and a /usr, and runs the user's checks and kernel builds there."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..bootstrap.files import KERNELS, merge
from ..bootstrap.job import BuildError, Job, cores
from . import local

_CLONE_NEWNS_NEWUSER = 0x00020000 | 0x10000000
_MS_BIND_REC = 0x1000 | 0x4000


class CheckJob(Job):
    command: str
    shell: Path
    path: list[str]
    parts: list[dict[str, str]]  # Each is a tree, and its subdirectory in the checkout.
    generated_data: Path  # The file lists what the backends of editables wrote.
    project: str
    variables: dict[str, str]
    root: Path | None  # On Linux the check sees this tree, as a program in the image does.


class KernelJob(Job):
    kernel: str
    build_environment: Path
    program: Path
    shell: Path
    tools: list[Path]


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


def run_check(job: CheckJob) -> None:
    root = job.work / "source"
    home = job.work / "home"
    for part in job.parts:
        local.add(Path(part["tree"]), root / part["subdirectory"])
    for name, source in json.loads(job.generated_data.read_bytes()).items():
        if not (root / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, root / name)
    local.make_writable(root)
    home.mkdir()
    path = [*job.path, str(job.shell.parent), *os.environ.get("PATH", "").split(":")]
    directories = [Path(entry) for entry in path if os.path.isdir(entry)]
    provide_usr(job.work, job.shell, {"bin": directories}, job.root)
    variables = {
        "COLUMNS": "120",
        "GEN2NIX_PROJECT_ROOT": str(root),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": ":".join(map(str, directories)),
        "TERM": "dumb",
        "TMPDIR": str(job.work),
        "out": str(job.out),
        **job.variables,
    }
    command = [str(job.shell), "-e", "-o", "pipefail", "-c", job.command]
    if status := subprocess.call(command, cwd=root / job.project, env=variables):
        raise BuildError(f"`{job.command}` exited with {status}. It sees only what git tracks.")
    if not os.path.lexists(job.out):
        job.out.touch()


def build_kernel(job: KernelJob) -> None:
    directories = [package / "bin" for package in job.tools]
    provide_usr(job.work, job.shell, {"bin": directories})
    variables = {
        # nvcc puts its process id into the symbol table, so two builds would differ.
        "FLASHINFER_EXTRA_LDFLAGS": "-s",
        "HOME": str(job.work),
        "MAX_JOBS": str(cores()),
        "PATH": ":".join(map(str, directories)),
        "PYTHONHASHSEED": "0",
        "TMPDIR": str(job.work),
        "USER": "builder",
    }
    python = job.build_environment / "bin/python"
    arguments = [str(job.program), "build", job.kernel, str(job.out / KERNELS)]
    if subprocess.call([python, "-B", *arguments], env=variables):
        raise BuildError(f"{job.kernel!r} of the `precompile` setting was not built; see above.")
