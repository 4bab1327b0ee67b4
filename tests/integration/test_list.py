"""`gen2nix list` against what uv installs."""

import hashlib
import json
import sys
import tomllib
from urllib.parse import unquote

import pytest
import tomlkit
from support.project import REPOSITORY, Project, run
from support.wheels import wheel

from gen2nix.tools import uv

LOCKS = REPOSITORY.parent / "shared/locks"


def selections(marks_of_further=()):
    cases = []
    for path in sorted(LOCKS.glob("*/expected.json")):
        for number, selection in enumerate(json.loads(path.read_text())):
            marks = marks_of_further if number else ()
            name = f"{path.parent.name}-{number}"
            cases.append(pytest.param(path.parent, selection, id=name, marks=marks))
    return cases or [pytest.param(None, None, marks=pytest.mark.skip(reason=f"{LOCKS} is absent"))]


def choices(selection):
    extras = [f"--extra={name}" for name in selection["extras"]]
    return extras + [f"--group={name}" for name in selection["groups"]]


@pytest.mark.parametrize(("directory", "selection"), selections())
def test_real_locks(directory, selection):
    flags = [f"--{key}={selection[key]}" for key in ("python", "platform", "glibc")]
    flags += choices(selection)
    rows = Project(directory).json("list", *flags, env={"UV_OFFLINE": "1"})
    dependencies = [row for row in rows if row["source"] != "workspace"]
    listed = [[row["name"], row["version"], row["file"] or "-"] for row in dependencies]
    assert listed == selection["packages"]
    assert any(row["source"] == "workspace" for row in rows)


def with_stubs(entry, directory):
    """Returns an entry of a pylock.toml whose files are stubs, each of which names the real one."""
    name = entry["name"]
    files = [*entry.get("wheels", []), entry.get("sdist") or entry.get("archive") or {}]
    real_names = [unquote(file.get("url", "-")).rpartition("/")[2] for file in files]
    if not (files[-1] or "vcs" in entry or "directory" in entry):
        real_names.pop()
    version = entry.get("version", "0")
    stubs = []
    for real in real_names:
        # No tag ranks below this one, just as no wheel ranks below a source.
        tag = "-".join(real[:-4].split("-")[2:]) if real.endswith(".whl") else "py30-none-any"
        file, data = wheel(name, {f"chosen/{name}": real}, version=version, tag=tag)
        (directory / file).write_bytes(data)
        stubs.append({"path": file, "hashes": {"sha256": hashlib.sha256(data).hexdigest()}})
    marker = {"marker": entry["marker"]} if "marker" in entry else {}
    return {"name": name, "version": version, "wheels": stubs, **marker}


def chosen_by_uv(directory, selection, macos, scratch):
    """Returns the file that uv installs of each package on a Mac, or None if it refuses."""
    export = ["export", "--frozen", "--format=pylock.toml", "--all-packages", "--no-default-groups"]
    export += ["--no-emit-workspace", f"--python={sys.executable}", *choices(selection)]
    offline = {"UV_OFFLINE": "1", "UV_NO_CACHE": "1", "MACOSX_DEPLOYMENT_TARGET": macos}
    pylock = tomllib.loads(run([uv.executable(), *export], cwd=directory, env=offline).stdout)
    pylock["packages"] = [with_stubs(entry, scratch) for entry in pylock["packages"]]
    del pylock["requires-python"]
    (scratch / "pylock.toml").write_text(tomlkit.dumps(pylock))
    install = ["pip", "install", "-r", "pylock.toml", "--target=.", f"--python={sys.executable}"]
    install += [
        f"--python-version={selection['python']}.99",
        "--python-platform=aarch64-apple-darwin",
    ]
    done = run([uv.executable(), *install], cwd=scratch, env=offline, status=None)
    if done.returncode:
        assert "platform" in done.stderr, done.stderr
        return None
    return {path.name: path.read_text() for path in (scratch / "chosen").iterdir()}


@pytest.mark.parametrize("macos", [pytest.param("13.0", marks=pytest.mark.heavy), "15.0"])
@pytest.mark.parametrize(("directory", "selection"), selections(pytest.mark.heavy))
def test_real_locks_on_a_mac(directory, selection, macos, tmp_path):
    expected = chosen_by_uv(directory, selection, macos, tmp_path)
    flags = [f"--python={selection['python']}", "--platform=aarch64-darwin", f"--macos={macos}"]
    flags += [*choices(selection), "--json"]
    status = 2 if expected is None else 0
    done = Project(directory).gen2nix("list", *flags, env={"UV_OFFLINE": "1"}, status=status)
    if expected is not None:
        rows = [row for row in json.loads(done.stdout) if row["source"] != "workspace"]
        assert {row["name"]: row["file"] or "-" for row in rows} == expected


def test_a_newer_lock_is_refused_by_name(tmp_path):
    project = Project(tmp_path)
    project.write(
        {"pyproject.toml": '[project]\nname = "a"\nversion = "1"', "uv.lock": "version = 2"}
    )
    for command in ("list", "update"):
        assert "lock format version 2" in project.gen2nix(command, status=2).stderr
    assert (tmp_path / "uv.lock").read_text() == "version = 2"
