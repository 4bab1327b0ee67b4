"""The build steps' own logic, outside Nix."""

import csv
import sys
import tempfile
from pathlib import Path

import installer
from hypothesis import given, settings
from hypothesis import strategies as st
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile
from support.wheels import wheel

from gen2nix.builders.bootstrap import job
from gen2nix.builders.bootstrap.job import PYTHON, Job
from gen2nix.builders.install import wheel as wheel_step

SCHEMES = ["purelib", "platlib", "scripts", "headers", "data"]
DIRECTORIES = st.sampled_from(["", "a/", "a/b c/", *(f"a-1.0.data/{name}/" for name in SCHEMES)])
NAMES = st.sampled_from(["x.py", "é.txt", 'q"uo,te', "tool"])
CONTENTS = st.sampled_from([b"", b"text\r\n", b"#!python\nprint()\n", b"\x7fELF runs"])


@given(st.lists(st.integers(1, 500)), st.integers(1, 100), st.integers(100, 400))
def test_batches_hold_each_item_once_and_differ_by_one_item_at_most(weights, least, most):
    batches = job.batches(((w, i) for i, w in enumerate(weights)), least, most)
    assert sorted(index for batch in batches for index in batch) == list(range(len(weights)))
    totals = [sum(weights[index] for index in batch) for batch in batches]
    assert all(totals)
    assert all(0 <= totals[0] - total <= max(weights) for total in totals)
    assert all(total < 2 * most + max(weights) for total in totals)


def installed(job):
    """Each file's content and whether it runs. RECORD's rows may come in any order."""
    files = {
        str(path.relative_to(job.out)): (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in job.out.rglob("*")
        if path.is_file() and path.name != "RECORD"
    }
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
        ours, theirs = (Job({}, Path(scratch, it), Path(scratch)) for it in "12")
        wheel_step.install(ours, path, name, sys.executable)
        directories = [theirs.site, theirs.site, "bin", f"include/site/{PYTHON}/a", ""]
        schemes = {
            s: str(theirs.out / directory)
            for s, directory in zip(SCHEMES, directories, strict=True)
        }
        with WheelFile.open(path) as source:
            destination = SchemeDictionaryDestination(schemes, sys.executable, "posix")
            installer.install(source, destination, {"INSTALLER": b"gen2nix\n"})
        for script in theirs.out.glob("bin/*"):  # as pip does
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
