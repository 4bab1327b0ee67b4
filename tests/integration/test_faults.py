"""Each fault gives a clear message and a non-zero status, and leaves the earlier output whole."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.project import GEN2NIX, UNSHARE, python, run
from support.wheels import library, tar, wheel

IMPATIENT = {"UV_HTTP_RETRIES": "1", "UV_HTTP_TIMEOUT": "3"}
NEW = "new-1.0-py3-none-any.whl"


class Bump:
    """A generated project, locked with one more package that `update` has yet to fetch."""

    def __init__(self, project, index, built):
        self.project = project
        self.index = index
        index.add(wheel("old", {"old.py": ""}), built)
        project.create(["old"], index=index).gen2nix("update")
        self.before = project.snapshot()
        project.edit('["old"]', '["old", "new"]')
        project.uv("lock")

    def fails_with(self, *words, **options):
        message = self.project.gen2nix("update", status=2, **options).stderr
        assert all(word in message for word in words), message
        assert self.project.snapshot() == self.before

    def start(self):
        return subprocess.Popen(
            [*GEN2NIX, "update"],
            cwd=self.project.directory,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def recovers(self):
        self.index.faults.clear()
        assert python(self.project.update_and_build(), "import new; print(new.x)") == "1"


@pytest.fixture
def bump(project, index, unique):
    files = {"new.py": f"x = 1\n{unique}", "padding": os.urandom(50_000)}
    return Bump(project, index, wheel("new", files))


def test_a_failing_server(bump):
    for fault, words in [
        (401, ["HTTP 401", ".netrc", "UV_INDEX_LOCAL_PASSWORD"]),
        (404, ["HTTP 404", "uv lock --refresh"]),
        (500, ["HTTP error 500", "2 attempts"]),
        (b"<html>Please log in</html>", ["hash is not the locked one", "proxy"]),
        (wheel("new", {"new.py": "x = 2"})[1], ["hash is not the locked one"]),
        ("cut", ["2 attempts"]),
        ("stall", ["Timeout", "2 attempts"]),
    ]:
        bump.index.faults[NEW] = [fault]
        bump.fails_with(NEW, *words, env=IMPATIENT)
    bump.recovers()


def test_a_passing_failure_is_retried(bump):
    bump.index.faults[NEW] = [500, 500, "cut", None]
    assert "+ new: 1.0" in bump.project.gen2nix("update").stdout


@pytest.mark.small
def test_small_files_come_together_and_a_failing_one_is_named(project, index, unique, tmp_path):
    names = [f"small{number}" for number in range(5)]
    # The faulty file is the largest, so it comes first and leaves a whole group for the next run.
    files = [index.add(wheel(names[0], {f"{names[0]}.py": unique, "padding": os.urandom(1000)}))]
    for name in names[1:]:
        files.append(index.add(wheel(name, {f"{name}.py": unique})))
    project.create(names, index=index).uv("lock")
    index.faults[files[0]] = [b"<html>Please log in</html>"]
    message = project.gen2nix("update", status=2).stderr
    assert files[0] in message
    assert "hash is not the locked one" in message

    index.faults.clear()
    log = tmp_path / "log"
    for program in Path(shutil.which("nix")).parent.glob("nix*"):
        wrapper = tmp_path / program.name
        wrapper.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec {program} "$@"\n')
        wrapper.chmod(0o755)
    project.gen2nix("update", env={"GEN2NIX_NIX": str(tmp_path / "nix")})
    assert log.read_text().count("recursive = false") == 1  # One call adds them all.
    assert "--name small" not in log.read_text()
    assert python(project.build(), f"import {', '.join(names)}; print('all')") == "all"


def test_a_page_in_place_of_a_wheel_without_a_hash(project, index, unique):
    index.hashes = False
    bump = Bump(project, index, wheel("new", {"new.py": f"x = 1\n{unique}"}))
    lock = (project.directory / "uv.lock").read_text()
    project.write({"uv.lock": re.sub(r", hash = .*", " },", lock)})
    index.faults[NEW] = [b"<html>Please log in</html>"]
    bump.fails_with(NEW, "is not a wheel")
    bump.recovers()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_during_a_download_and_a_second_update(bump, stop):
    bump.index.faults[NEW] = ["stall"]
    with bump.start() as first:
        try:
            assert bump.index.stalling.wait(60)
            bump.fails_with("another `gen2nix update` is running")
        finally:
            os.killpg(first.pid, stop)
        message = first.communicate(timeout=20)[1]
    assert first.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in message
    assert bump.project.snapshot() == bump.before
    bump.recovers()


def test_a_kill_at_any_moment_leaves_the_old_output_or_the_new(bump):
    seen = []
    for tenths in range(1, 200):
        with bump.start() as update:
            time.sleep(tenths / 10)
            if update.poll() == 0:
                break
            os.killpg(update.pid, signal.SIGKILL)
        seen.append(bump.project.snapshot())
    assert bump.before in seen
    assert all(state in (bump.before, bump.project.snapshot()) for state in seen)
    bump.recovers()


@pytest.mark.parametrize("full", ["$TMPDIR", ".gen2nix"])
def test_a_full_disk(bump, full, tmp_path):
    (tmp_path / "tmp").mkdir()
    script = f'mount -t tmpfs -o size=16k full "{full}" && exec {shlex.join(GEN2NIX)} update'
    command = [*UNSHARE, script]
    result = run(
        command, cwd=bump.project.directory, env={"TMPDIR": str(tmp_path / "tmp")}, status=2
    )
    assert "ree some space" in result.stderr
    assert "Traceback" not in result.stderr
    assert bump.project.snapshot() == bump.before
    bump.recovers()


def test_a_damaged_cache_and_damaged_output_are_made_again(bump, tmp_path):
    project = bump.project
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "UV_NO_CACHE": "1"}
    project.gen2nix("update", env=env)
    whole = project.snapshot()
    entries = [path for path in (tmp_path / "cache/gen2nix").rglob("*") if path.is_file()]
    assert entries
    for path in entries:
        path.write_bytes(path.read_bytes().replace(b"new-1.0", b"bad-1.0"))
    project.write({"nix/generated/facts.json": "<<<<<<< HEAD"})
    assert "facts.json is damaged" in project.gen2nix("update", env=env).stderr
    assert project.snapshot() == whole


def test_missing_and_old_programs(bump, tmp_path):
    old = tmp_path / "old"
    old.write_text("#!/bin/sh\necho program 0.1.0\n")
    old.chmod(0o755)
    for program in ("uv", "nix"):
        variable = f"GEN2NIX_{program.upper()}"
        bump.fails_with(f"{program} was not found", env={variable: str(tmp_path / "absent")})
        bump.fails_with(f"{program} 0.1.0 is too old", env={variable: str(old)})


INFO = {"new-1.0/PKG-INFO": "Metadata-Version: 2.2\nName: new\nVersion: 1.0\n"}
HOSTILE = {
    "parent": (wheel("new", {"../outside.py": ""}), "'../outside.py' leads outside"),
    "absolute": (wheel("new", {"/tmp/outside.py": ""}), "'/tmp/outside.py' leads outside"),
    "truncated": (
        wheel("new", {"new/libcut.so": library("libcut.so")[:3000]}),
        "libcut.so is damaged",
    ),
    "link": (
        ("new-1.0.tar.gz", tar(INFO, {"new-1.0/out": "../../etc"})),
        "'new-1.0/out' leads outside",
    ),
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_hostile_archives_are_refused(project, index, kind):
    built, words = HOSTILE[kind]
    index.add(built)
    declared = '[[tool.uv.dependency-metadata]]\nname = "new"\nversion = "1.0"'
    project.create(["new"], index=index, more=declared)
    assert words in project.gen2nix("update", status=2).stderr
    assert not project.generated.exists()
