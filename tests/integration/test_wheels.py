"""Odd wheels are installed as uv installs them, or refused where uv refuses them."""

import io
import json
import sys
import zipfile

import pytest
from support.project import SETUPTOOLS, run
from support.wheels import wheel

from gen2nix.builders.bootstrap.job import BuildError, Job
from gen2nix.builders.install import wheel as wheel_step

MODULE = {"a/__init__.py": "def one(): print(1)\ndef two(): print(2)\n"}


def contents(prefix):
    """Whether each file runs, and what each script prints. A directory has None."""
    found = {}
    for path in prefix.rglob("*"):
        name = str(path.relative_to(prefix))
        if path.parent.name == "bin":
            env = {"PYTHONPATH": str(next(prefix.glob("lib/*/site-packages")))}
            found[name] = run([path], env=env | {"PYTHONDONTWRITEBYTECODE": "1"}).stdout
        elif ".dist-info" not in name and name != ".lock":
            found[name] = bool(path.stat().st_mode & 0o100) if path.is_file() else None
    return found


def by_uv_and_us(directory, files, modes=None):
    """Returns what each has installed, or None where it refuses."""
    name, data = wheel("a", MODULE | files)
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(directory / name, "w") as copy,
    ):
        for member in source.infolist():
            content = source.read(member)
            member.external_attr = (modes or {}).get(member.filename, 0o100644) << 16
            copy.writestr(member, content)
    flags = ["--no-cache", "--no-index", f"--python={sys.executable}", f"--prefix={directory}/uv"]
    done = run(
        [sys.executable, "-m", "uv", "pip", "install", *flags, directory / name], status=None
    )
    theirs = None if done.returncode else contents(directory / "uv")
    try:
        wheel_step.install(
            Job({}, directory / "ours", directory), directory / name, name, sys.executable
        )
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
    assert scripts == (ours and {n[4:]: it.strip() for n, it in ours.items() if n[:4] == "bin/"})


def test_a_strict_editable_follows_the_checkout_and_says_where_that_is(project):
    member = f'[project]\nname = "a"\nversion = "1"\n{SETUPTOOLS}'
    project.write({"my a/pyproject.toml": member, "my a/src/a/__init__.py": "from .text import v"})
    project.write({"my a/src/a/text.py": "v = 'before'", "my a/src/space/b.py": ""})
    project.write({"my a/src/space/data.txt": "kept", "my a/MANIFEST.in": "graft src"})
    more = '[tool.uv]\nworkspace.members = ["my a"]\nconfig-settings.editable_mode = "strict"'
    project.create(more=more).gen2nix("update")
    project.develop("true")
    project.write({"my a/src/a/text.py": "v = 'after'"})
    code = "import a, importlib.metadata as m; print(a.v, m.distribution('a').read_text('direct_url.json'))"
    value, origin = project.develop("python", "-P", "-c", code).stdout.split(" ", 1)
    assert value == "after"
    url = (project.directory / "my a").as_uri()
    assert json.loads(origin) == {"url": url, "dir_info": {"editable": True}}
    code = "import importlib.resources as r, space.b; print(r.files('space').joinpath('data.txt').read_text())"
    assert project.develop("python", "-P", "-c", code).stdout == "kept\n"
