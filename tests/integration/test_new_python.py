"""A Python that no table names: the channel's newest, through each command."""

import json

from support.images import Box
from support.project import HATCH, SETUPTOOLS, python, run_bare
from support.wheels import wheel

from gen2nix import data
from gen2nix.builders.bootstrap import files
from gen2nix.model.text import numbers
from gen2nix.providers import pinned

COPY = """
import dep, os, pathlib, tempfile
copy = pathlib.Path(dep.__file__).parent.copy(tempfile.mkdtemp() + "/dep", preserve_metadata=True)
for path in (copy, copy / "__init__.py"):
    print(oct(path.stat().st_mode & 0o777), path.stat().st_mtime > 1)
"""
WHERE = "import app, dep, fast, sys; print(sys.version_info[1], app.value, fast.value)"


def planned_python(project):
    return json.loads((project.generated / "default/x86_64-linux/record.json").read_bytes())[
        "python"
    ]


def test_sync_the_shell_editables_the_build_and_the_image(project, index, tmp_path, monkeypatch):
    index.add(wheel("dep", {"dep/__init__.py": ""}))
    setup = "from setuptools import *\nsetup(packages=['fast'], ext_modules=[Extension('fast.c', ['c.c'])])"
    project.write(
        {
            "src/app/__init__.py": "value = 1",
            "member/pyproject.toml": f'[project]\nname = "fast"\nversion = "1"\n{SETUPTOOLS}',
            "member/setup.py": setup,
            "member/c.c": "int f(void) { return 0; }",
            "member/fast/__init__.py": "value = 3",
        }
    )
    workspace = '[tool.uv]\nworkspace.members = ["member"]\nsources.fast.workspace = true\n'
    project.create(["dep", "fast"], index=index, python=">=3.12", more=HATCH + workspace)
    project.gen2nix("sync")
    minor = numbers(pinned.newest_python("x86_64-linux"))[1]
    assert planned_python(project) == f"3.{minor}"
    assert minor >= 15

    project.track()
    environment = project.build()
    assert python(environment, WHERE) == f"{minor} 1 3"
    assert python(environment, COPY).split() == ["0o755", "True", "0o644", "True"]
    assert Box(project.build(".#default.image"), tmp_path / "box").python(WHERE) == f"{minor} 1 3"

    project.write({"src/app/__init__.py": "value = 20", "member/fast/__init__.py": "value = 40"})
    assert python(project.directory / ".venv", WHERE) == f"{minor} 20 40"
    assert project.develop("python", "-c", WHERE).stdout.strip() == f"{minor} 20 40"

    # From 3.18 on only the .start file counts, which this Python already prefers.
    with monkeypatch.context() as patch:
        patch.setattr("sys.version_info", (3, 18))
        files.write_pth(tmp_path / "a-b.pth", ["import sys; print('ran')"])
    (tmp_path / "a-b.pth").write_text("")
    code = f"import site; site.addsitedir({str(tmp_path)!r})"
    assert run_bare([environment / "bin/python", "-c", code]) == "ran"


def test_a_new_release_moves_no_environment_that_has_a_plan(project):
    usual = data.system().usual_python
    project.create(python=f">=3.12,<={usual}.99").gen2nix("update")
    project.edit(f",<={usual}.99", "")
    project.gen2nix("update")
    assert planned_python(project) == usual

    project.edit(">=3.12", ">=3.15")
    project.gen2nix("update")
    assert planned_python(project) == "3.15"


def test_a_python_that_the_channel_lacks_is_named(project):
    project.create().set('python = "3.49"')
    project.edit("==3.12.*", ">=3.12")
    assert "conda-forge has no Python 3.49" in project.gen2nix("update", status=2).stderr
