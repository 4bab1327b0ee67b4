"""The `checks`, `command`, `shell-programs` and `variables` settings, and `nix run`."""

import json

import pytest
from support.project import HATCH, REPOSITORY, closure, python, store_name
from support.wheels import wheel

ODD = "a 'b' \"c\" $HOME ${x} `d` \\ é\nnext"
SHOW = "import os, sys\ndef main(): print(ascii([os.environ.get('MODE'), *sys.argv[1:]]))"


@pytest.fixture
def app(project, index):
    index.add(wheel("devtool", {"devtool.py": ""}))
    project.write({"src/app/__init__.py": SHOW})
    more = f'[project.scripts]\nserve = "app:main"\n[dependency-groups]\ndev = ["devtool"]\n{HATCH}'
    # Each of these settings must reach the flake of the first release too.
    flake = (REPOSITORY / "tests/released/format-1/project/flake.nix").read_text()
    project.write({"flake.nix": flake})
    return project.create(index=index, more=more)


def test_nix_run_starts_the_one_script_or_the_command_and_says_if_it_cannot_choose(app):
    app.gen2nix("update")
    assert app.nix("run", ".", "--", "a b").stdout == "[None, 'a b']\n"
    app.edit("serve = ", 'other = "os:abort"\nserve = ')
    app.gen2nix("update")
    assert "several scripts: other, serve" in app.nix("run", status=1).stderr

    app.edit("serve = ", 'app = "app:main"\nserve = ')
    app.gen2nix("update")
    assert app.nix("run").stdout == "[None]\n"

    app.set(f'command = ["serve", "first", {json.dumps(ODD)}]')
    app.gen2nix("update")
    assert app.nix("run", ".", "--", "last").stdout == f"{[None, 'first', ODD, 'last']!a}\n"
    app.edit('"serve", "first"', '"first", "serve"')
    assert "stale" in app.nix("run", status=1).stderr
    app.gen2nix("update")
    assert "'first', which is no program" in app.nix("run", status=1).stderr


def test_without_a_script_nix_run_starts_python(base):
    assert base.nix("run", ".", "--", "-c", "print(6 * 7)").stdout == "42\n"


def test_variables_are_defaults_and_stay_text(app):
    app.set(f"variables = {{ MODE = {json.dumps(ODD)} }}")
    built = app.update_and_build()
    assert python(built, "import app; app.main()") == ascii([ODD])
    assert python(built, "import app; app.main()", {"MODE": "mine"}) == "['mine']"
    assert app.develop("sh", "-c", 'printf %s "$MODE"').stdout == ODD
    assert app.develop("sh", "-c", 'printf %s "$MODE"', env={"MODE": ""}).stdout == ""


def test_shell_programs_are_in_the_running_shell_and_nowhere_else(app):
    before = app.update_and_build()
    script = """
    echo 'shell-programs = ["jq"]' >> pyproject.toml
    uv sync
    realpath $(which jq)
    jq -n 1+1
    """
    path, value = app.develop("bash", "-ec", script).stdout.split()
    assert path.startswith("/nix/store/")
    assert value == "2"
    added = set(closure(app.build())) - set(closure(before))
    assert [path for path in added if "jq" in store_name(path)] == []
    assert "shell-programs" in app.gen2nix("why", "jq").stdout


def test_checks_run_in_the_checkout_with_the_dev_groups(app):
    check = "import app, devtool, os\nopen('new', 'w')\nassert os.environ['MODE'] == 'on'"
    app.write({"tests/check.py": check})
    app.git("add", "-A")
    app.set(
        'variables.MODE = "on"\nchecks.tests = "uv run tests/check.py && /usr/bin/env serve"\n'
        'envs.default = {}\nenvs.other.checks.piped = "echo what went wrong; false | cat"'
    )
    app.gen2nix("update")
    listed = app.nix("eval", "--json", ".#checks.x86_64-linux", "--apply", "builtins.attrNames")
    ours = {"gen2nix-build", "other-gen2nix-build"}
    assert set(json.loads(listed.stdout)) == {"other-piped", "other-tests", "tests", *ours}
    app.build(".#checks.x86_64-linux.tests")
    failed = app.nix("flake", "check", status=None)
    assert failed.returncode != 0
    assert "> what went wrong" in failed.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('variables = { "A B" = "c" }', "should look like"),
        ("variables = { PORT = 80 }", "put it in quotes"),
        ('checks = { tests = " " }', "pytest -q"),
        ('checks = { tests = ["pytest"] }', "put it in quotes"),
        ("command = 'serve \"open'", "No closing quotation"),
        ('shell-programs = ["no-such-program-anywhere"]', "Check that name"),
    ],
)
def test_a_bad_setting_is_named(app, line, message):
    app.set(line)
    assert message in app.gen2nix("update", status=2).stderr
