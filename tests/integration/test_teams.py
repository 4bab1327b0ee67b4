"""A binary cache, another builder and the daemon, with nothing but Nix's own commands."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from support.project import GEN2NIX, UNSHARE, python, run
from support.wheels import library, loader, wheel

pytestmark = pytest.mark.small


@pytest.fixture
def team(project, index, unique):
    files = {
        "lib/__init__.py": loader("libf.so", "f") + unique,
        "lib/libf.so": library("libf.so", value=8),
    }
    index.add(wheel("lib", files, requires=["pure"]), wheel("pure", {"pure.py": unique}))
    return project.create(["lib"], index=index)


def test_from_a_binary_cache_into_an_empty_store(team, tmp_path):
    environment = team.update_and_build()
    cache = f"file://{tmp_path}/cache?compression=none"
    other = tmp_path / "other"
    team.nix("copy", "--to", cache, ".#default")
    try:
        team.nix("copy", "--no-check-sigs", "--from", cache, "--to", other, environment)
        script = f"""
        mount --bind {other}/nix /nix
        env -i {environment}/bin/python -c 'import lib; print(lib.value)'
        """
        assert run([*UNSHARE, script]).stdout == "8\n"
        assert not list(other.glob("nix/store/*.drv"))
    finally:
        run(["chmod", "-R", "u+w", other], status=None)


def test_another_store_builds_as_a_remote_builder(team, tmp_path):
    team.gen2nix("update")
    other = tmp_path / "other"
    try:
        team.nix("build", "--max-jobs", "0", "--builders", f"local?root={other} x86_64-linux")
        assert list(other.glob("nix/store/*-lib-1.0"))
    finally:
        run(["chmod", "-R", "u+w", other], status=None)
    assert python(team.directory / "result", "import lib; print(lib.value)") == "8"


@pytest.fixture
def daemon():
    """The URL of a Nix daemon of the test's own."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        socket = Path(directory, "socket")
        variables = os.environ | {"NIX_DAEMON_SOCKET_PATH": str(socket), "NIX_REMOTE": "local"}
        with subprocess.Popen(["nix-daemon"], env=variables) as server:
            try:
                while not socket.exists():
                    assert server.poll() is None
                    time.sleep(0.05)
                yield f"unix://{socket}"
            finally:
                server.terminate()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can start a daemon and become another user")
def test_as_an_ordinary_user_through_the_daemon(team, index, daemon, unique):
    # The user may read anything, as the tests' Python may lie in root's home, but not write.
    reads = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *reads]
    index.login = "ann:secret"
    with tempfile.TemporaryDirectory() as home:
        run(["cp", "-r", team.directory, home])
        Path(home, ".netrc").write_text("machine 127.0.0.1 login ann password secret\n")
        run(["chown", "-R", "65534:65534", home])
        variables = {"HOME": home, "XDG_CACHE_HOME": f"{home}/.cache", "NIX_REMOTE": daemon}
        variables["UV_CACHE_DIR"] = f"{home}/.cache/uv"

        def as_user(*command, status=0):
            return run([*become, *command], cwd=f"{home}/app", env=variables, status=status).stdout

        as_user("touch", "/nix/var/nix/db/big-lock", status=1)
        as_user(*GEN2NIX, "update")
        as_user("nix", "build")
        code = "import lib, os; print(lib.value, os.getuid())"
        assert as_user("result/bin/python", "-c", code) == "8 65534\n"
        assert as_user("nix", "develop", "--command", "python", "-c", code) == "8 65534\n"
        as_user(*GEN2NIX, "update", "--check")

        # The daemon warns this user of the options for downloads, which must not hide the cause.
        late = index.add(wheel("late", {"late.py": unique}))
        as_user(sys.executable, "-m", "uv", "add", "--no-sync", "late")
        index.login = None
        index.faults[late] = [500]
        variables["UV_HTTP_RETRIES"] = "0"
        done = run(
            [*become, *GEN2NIX, "update", "--frozen"], cwd=f"{home}/app", env=variables, status=2
        )
        details = done.stderr.partition("error: cannot fetch late")[2].splitlines()[1:-1]
        assert details == ["  HTTP error 500"]
