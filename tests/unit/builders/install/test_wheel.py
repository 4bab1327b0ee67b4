"""A wheel is installed as `installer` and uv install it, or refused where uv refuses it."""

import csv
import io
import sys
import tempfile
import zipfile
from pathlib import Path

import installer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile
from support.project import run
from support.wheels import wheel

from gen2nix.builders.bootstrap.job import PYTHON, BuildError, Job
from gen2nix.builders.install import wheel as wheel_step

SCHEMES = ["purelib", "platlib", "scripts", "headers", "data"]
DIRECTORIES = st.sampled_from(["", "a/", "a/b c/", *(f"a-1.0.data/{name}/" for name in SCHEMES)])
NAMES = st.sampled_from(["x.py", "é.txt", 'q"uo,te', "tool"])
CONTENTS = st.sampled_from([b"", b"text\r\n", b"#!python\nprint()\n", b"\x7fELF runs"])
MODULE = {"a/__init__.py": "def one(): print(1)\ndef two(): print(2)\n"}


def is_executable(path):
    return bool(path.stat().st_mode & 0o100)


def installed(job):
    """Returns each file's content and whether it runs. RECORD's rows may come in any order."""
    files = {}
    for path in job.out.rglob("*"):
        if path.is_file() and path.name != "RECORD":
            files[str(path.relative_to(job.out))] = (path.read_bytes(), is_executable(path))
    with (job.site / "a-1.0.dist-info/RECORD").open(encoding="utf-8", newline="") as record:
        return files, sorted(row for row in csv.reader(record) if "INSTALLER" not in row[0])


@settings(max_examples=60)
@given(st.dictionaries(NAMES, st.tuples(DIRECTORIES, CONTENTS)), st.booleans())
def test_a_wheel_is_installed_as_installer_does_it(members, has_script):
    files = {directory + name: content for name, (directory, content) in members.items()}
    name, data = wheel("a", files, scripts={"run-a": "a:main"} if has_script else None)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, name)
        path.write_bytes(data)
        ours = Job({}, Path(scratch, "ours"), Path(scratch))
        theirs = Job({}, Path(scratch, "theirs"), Path(scratch))
        wheel_step.install(ours, path, name, sys.executable)
        schemes = {
            "purelib": str(theirs.site),
            "platlib": str(theirs.site),
            "scripts": str(theirs.out / "bin"),
            "headers": str(theirs.out / f"include/site/{PYTHON}/a"),
            "data": str(theirs.out),
        }
        with WheelFile.open(path) as source:
            destination = SchemeDictionaryDestination(schemes, sys.executable, "posix")
            installer.install(source, destination, {"INSTALLER": b"gen2nix\n"})
        for script in theirs.out.glob("bin/*"):  # pip does this too.
            script.chmod(0o755)
        assert installed(ours) == installed(theirs)


def test_the_data_directory_is_found_when_the_file_name_is_spelled_otherwise(tmp_path):
    name, data = wheel("Mixed", {"Mixed-1.0.data/scripts/tool": "#!/bin/sh"})
    (tmp_path / "wheel").write_bytes(data)
    job = Job({}, tmp_path / "out", tmp_path)
    wheel_step.install(job, tmp_path / "wheel", name.lower(), sys.executable)
    assert (job.out / "bin/tool").read_text() == "#!/bin/sh"


def test_a_repeated_entry_point_that_is_no_script_does_no_harm(tmp_path):
    name, data = wheel("a", {"a-1.0.dist-info/entry_points.txt": "[plugins]\nx = a\nx = a\n"})
    (tmp_path / "wheel").write_bytes(data)
    job = Job({}, tmp_path / "out", tmp_path)
    wheel_step.install(job, tmp_path / "wheel", name, sys.executable)
    assert (job.site / "a-1.0.dist-info/entry_points.txt").read_text().count("x = a") == 2


def contents(prefix):
    """Returns whether each file runs, and what each script prints. A directory has None."""
    results = {}
    for path in prefix.rglob("*"):
        name = str(path.relative_to(prefix))
        if path.parent.name == "bin":
            site = next(prefix.glob("lib/*/site-packages"))
            variables = {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
            results[name] = run([path], env=variables).stdout
        elif ".dist-info" not in name and name != ".lock":
            results[name] = is_executable(path) if path.is_file() else None
    return results


def by_uv_and_us(directory, files, modes=None):
    """Returns what each has installed, or None where it refuses."""
    name, data = wheel("a", MODULE | files)
    path = directory / name
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(path, "w") as copy,
    ):
        for member in source.infolist():
            content = source.read(member)
            member.external_attr = (modes or {}).get(member.filename, 0o100644) << 16
            copy.writestr(member, content)
    flags = ["--no-cache", "--no-index", f"--python={sys.executable}", f"--prefix={directory}/uv"]
    done = run([sys.executable, "-m", "uv", "pip", "install", *flags, path], status=None)
    theirs = None if done.returncode else contents(directory / "uv")
    try:
        wheel_step.install(Job({}, directory / "ours", directory), path, name, sys.executable)
    except BuildError as error:
        assert f"{name} cannot be installed" in str(error)
        return theirs, None
    return theirs, contents(directory / "ours")


def test_scripts_modes_and_odd_directories(tmp_path):
    files = {
        "a-1.0.dist-info/entry_points.txt": "[console_scripts]\nx = a:one",
        "a-1.0.data/scripts/x": "#!/bin/sh\necho old",
        "a-1.0.data/scripts/x-script.py": "#!/bin/sh\necho old",
        "a-1.0.data/data/share/empty/": "",
        "a/tool": "#!/bin/sh",
        "a/empty/": "",
        "a/__pycache__/table.bin": "data",
    }
    theirs, ours = by_uv_and_us(tmp_path, files, {"a/tool": 0o755})
    assert ours == theirs
    assert ours["bin/x"] == "1\n"


@pytest.mark.parametrize(
    ("text", "scripts"),
    [
        ("[console_scripts]\nx = a:one\nx = a:two", {"x": "2"}),
        (
            "[console_scripts]\nx = a:one\n[other]\n[console_scripts]\nY = a:two",
            {"x": "1", "Y": "2"},
        ),
        ("  [console_scripts]\n  x =\n      a:one\n", {"x": "1"}),
        ("stray = line\n[gui_scripts]\r\nx=a : one [extra]  # why\r\n; more", {"x": "1"}),
        ("[console_scripts]\nx:y = a:one\n[other]\nno value\np = 100%", {"x:y": "1"}),
        ("[console_scripts]\nx = a", None),
        ("[console_scripts]\nx\n  y", None),
        ("[console_scripts]\n= a:one", None),
        ("[console_scripts]\nx = a:one()", None),
        ("[console_scripts]\n../../x = a:one", None),
        (b"[console_scripts]\n\xe9 = a:one", None),
    ],
)
def test_odd_entry_points(tmp_path, text, scripts):
    """Newer versions of uv refuse some files that older ones take."""
    theirs, ours = by_uv_and_us(tmp_path, {"a-1.0.dist-info/entry_points.txt": text})
    assert theirs in (ours, None)
    if scripts is None:
        assert ours is None
        return
    printed = {}
    for name, output in ours.items():
        if name.startswith("bin/"):
            printed[name.removeprefix("bin/")] = output.strip()
    assert printed == scripts
