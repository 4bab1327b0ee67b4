"""Runs an environment as another user, or on a mock host: a new root with only the store."""

import os
import shlex
import shutil
import tempfile
from functools import cache

from support.project import UNSHARE, Project, run
from support.wheels import compile_c

FOREIGN = b"the host's own, which must never be opened"
_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Whoever else runs the tests is root only in the namespace, and gives up its rights there.
_ORDINARY = _NOBODY if os.getuid() == 0 else ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


@cache
def mock(name, needs, runpath="", code="int f(void) { return 1; }"):
    links = {need: empty(need) for need in needs.split()}
    flags = ["-nostdlib"]
    if runpath:
        flags.append(f"-Wl,--enable-new-dtags,-rpath,{runpath}")
    return compile_c(code, name=name, links=links, flags=flags)


@cache
def empty(name):
    return compile_c("", name=name, flags=["-nostdlib"])


def on_host(root, environment, files, code, variables=()):
    Project(root).write(files)
    for directory in ("nix", "proc", "home", "tmp"):
        (root / directory).mkdir(parents=True, exist_ok=True)
    python = environment / "bin/python"
    start = "import os, sys; os.chroot('.'); os.execv(sys.argv[1], sys.argv[1:])"
    command = ["env", "-i", "HOME=/home", *variables, python, "-c", start, python, "-c", code]
    mounts = "mount --rbind /nix nix && mount --rbind /proc proc"
    done = run([*UNSHARE, f"{mounts} && exec {shlex.join(map(str, command))}"], cwd=root)
    assert done.stderr == ""
    return done.stdout.splitlines()


def as_a_user(environment, code, host="true", *, box=False, variables=(), **options):
    """Runs under `env -i`, after the `host` script. Root itself could write into the store.

    With `box`, the host has no more than NixOS or a minimal image has.
    """
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        command = [*_ORDINARY, *(_box() if box else ()), "env", "-i", *variables]
        command += [f"HOME={home}", f"TMPDIR={home}", f"{environment}/bin/python", "-c", code]
        script = f"{host}; exec {shlex.join(command)}"
        return run([*UNSHARE, script], cwd=home, timeout=600, **options)


def _box():
    command = ["bwrap", "--ro-bind", "/nix", "/nix", "--ro-bind", "/etc", "/etc"]
    command += ["--bind", "/tmp", "/tmp", "--dev", "/dev", "--proc", "/proc"]
    for name in ("/bin/sh", "/usr/bin/env"):
        command += ["--ro-bind", shutil.which("busybox"), name]
    return command
