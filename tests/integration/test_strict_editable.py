"""setuptools' strict editable mode, which makes a tree of links to the package's files."""

import json

from support.project import SETUPTOOLS


def test_a_strict_editable_follows_the_checkout_and_says_where_that_is(project):
    member = f'[project]\nname = "a"\nversion = "1"\n{SETUPTOOLS}'
    project.write(
        {"my a/pyproject.toml": member, "my a/src/a/__init__.py": "from .text import value"}
    )
    project.write({"my a/src/a/text.py": "value = 'before'", "my a/src/space/b.py": ""})
    project.write({"my a/src/space/data.txt": "kept", "my a/MANIFEST.in": "graft src"})
    more = '[tool.uv]\nworkspace.members = ["my a"]\nconfig-settings.editable_mode = "strict"'
    project.create(more=more).gen2nix("update")
    project.develop("true")
    project.write({"my a/src/a/text.py": "value = 'after'"})
    code = """
import a, importlib.metadata
print(a.value, importlib.metadata.distribution("a").read_text("direct_url.json"))
"""
    value, origin = project.develop("python", "-P", "-c", code).stdout.split(" ", 1)
    assert value == "after"
    url = (project.directory / "my a").as_uri()
    assert json.loads(origin) == {"url": url, "dir_info": {"editable": True}}
    code = """
import importlib.resources, space.b
print(importlib.resources.files("space").joinpath("data.txt").read_text())
"""
    assert project.develop("python", "-P", "-c", code).stdout == "kept\n"
