"""`gen2nix run` for PEP 723 scripts."""

import codecs

import pytest
from support.project import flit_project
from support.wheels import wheel

BODY = "import dep, sys\nprint(dep.v, sys.argv[1:], sys.stdin.read())\nsys.exit(3)\n"


def script(lines, body=BODY, python="==3.12.*"):
    block = [f'requires-python = "{python}"', *lines.splitlines()]
    comments = [f"# {line}".rstrip() for line in block]
    return "\n".join(["# /// script", *comments, "# ///", body])


@pytest.fixture
def with_index(index):
    index.add(wheel("dep", {"dep.py": "v = 1"}))
    return f'dependencies = ["dep"]\n\n[[tool.uv.index]]\nurl = "{index.url}"\ndefault = false'


def test_a_script_runs_with_its_arguments_and_again_with_neither_nix_nor_uv(project, with_index):
    project.write({"a b.py": script(with_index)})
    words = ["run", "a b.py", "--json", "-h", "--", "x y"]
    expected = "1 ['--json', '-h', '--', 'x y'] in\n"
    assert project.gen2nix(*words, input="in", status=3).stdout == expected
    assert [path.name for path in project.directory.iterdir()] == ["a b.py"]

    saved = script(with_index, "# An edit.\n" + BODY).replace("\n", "\r\n")
    project.write({"a b.py": codecs.BOM_UTF8 + saved.encode()})
    again = project.gen2nix(
        *words, input="in", status=3, env={"GEN2NIX_NIX": "no", "GEN2NIX_UV": "no"}
    )
    assert (again.stdout, again.stderr) == (expected, "")


def test_the_lock_of_a_script_decides_and_is_left_as_it_is(project, index, with_index):
    project.write({"a.py": script(with_index, "import dep; print(dep.v)")})
    project.uv("lock", "--script", "a.py")
    lock = (project.directory / "a.py.lock").read_bytes()
    index.add(wheel("dep", {"dep.py": "v = 2"}, version="2.0"))
    assert project.gen2nix("run", "a.py").stdout == "1\n"
    assert (project.directory / "a.py.lock").read_bytes() == lock
    project.uv("lock", "--script", "a.py", "--upgrade", "--refresh")
    locked = {"UV_LOCKED": "1"}
    assert project.gen2nix("run", "a.py", env=locked).stdout == "2\n"
    project.edit('["dep"]', '["dep<2"]', "a.py")
    assert "does not take the lock" in project.gen2nix("run", "a.py", env=locked, status=2).stderr


def test_a_directory_beside_it_and_the_settings_around_it_count(project, index):
    index.add(wheel("dep", {"dep.py": "v = 1"}))
    lines = 'dependencies = ["dep", "near"]\ntool.uv.sources.near.path = "../near"\ntool.gen2nix.variables.A = "b"'
    body = "import dep, near, os; print(dep.v, near.v, os.environ['A'])"
    project.write({"bin/a.py": script(lines, body), "uv.toml": f'[[index]]\nurl = "{index.url}"'})
    project.write({"near/pyproject.toml": flit_project("near"), "near/near.py": "v = 2"})
    assert project.gen2nix("run", "bin/a.py").stdout == "1 2 b\n"
    project.write({"near/near.py": "v = 3"})
    assert project.gen2nix("run", "bin/a.py").stdout == "1 3 b\n"


def test_a_range_of_pythons_need_not_all_fit(project):
    lines = 'dependencies = ["zipp==3.21.0"]'  # That release needs Python 3.9.
    project.write(
        {"a.py": script(lines, "import sys, zipp; print(sys.version[:4])", ">=3.8,<3.13")}
    )
    assert project.gen2nix("run", "a.py").stdout == "3.12\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "a.py is no file"),
        ("# /// script\n# dependencies = []\nprint()", "end it with `# ///`"),
        (script("dependencies = [six]"), "a.py is not valid TOML"),
        (script('dependencies = "six"'), "a.py"),
        (script("tool.gen2nix.jitt = true"), "a.py: tool.gen2nix.jitt: unknown key"),
        (script("tool.uv.sources = 1"), "a.py: tool.uv.sources has a form"),
    ],
)
def test_a_bad_script_is_named(project, text, message):
    project.write({"a.py": text} if text else {"b.py": ""})
    stderr = project.gen2nix("run", "a.py", status=2).stderr
    assert message in stderr
    assert "gen2nix/scripts" not in stderr  # The project in the cache means nothing to the user.
