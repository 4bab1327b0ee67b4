"""The manual's commands run as typed, and its reference pages agree with the code."""

import argparse
import doctest
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.project import REPOSITORY, Project, committed_copy_of_gen2nix, run

from gen2nix.cli.arguments import make_parser
from gen2nix.model import settings
from gen2nix.tools import uv

DOCS = REPOSITORY / "docs"
# A block comes with the line before it, which says what to do with the text of a file.
BLOCK = re.compile(r"(?ms)^([^\n]*)\n\n```(\w+)\n(.*?)^```$")
COMMAND = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)")


def page(name):
    return (DOCS / name).read_text()


class Terminal:
    """A new user's terminal: it has uv, an empty home, and no gen2nix."""

    def __init__(self, home, directory):
        self.directory = directory
        programs = home / ".local/bin"
        programs.mkdir(parents=True)
        (programs / "uv").symlink_to(uv.executable())
        (home / ".gitconfig").write_text("[user]\nname = test\nemail = test@test.example\n")
        (home / ".cache").symlink_to(Path.home() / ".cache")  # This only spares downloads.
        own = str(Path(sys.executable).parent)
        others = [entry for entry in os.environ["PATH"].split(":") if entry != own]
        self.variables = {"HOME": str(home), "PATH": ":".join([str(programs), *others])}
        self._last_directory = home / ".directory"

    def type(self, command):
        script = f"{command}\npwd > {shlex.quote(str(self._last_directory))}"
        done = run(["bash", "-ec", script], cwd=self.directory, env=self.variables)
        self.directory = Path(self._last_directory.read_text().strip())
        return done

    def follow(self, text):
        """Returns the lines of the `sh` blocks, which it does not run."""
        not_run = []
        for instruction, language, body in BLOCK.findall(text):
            if language == "console":
                self._check_commands(body)
            elif language == "sh":
                not_run += [line.partition("#")[0].strip() for line in body.splitlines()]
            elif match := re.fullmatch(r"(?:Replace|Create) `(.+)` with:", instruction):
                Project(self.directory).write({match[1]: body})
            else:
                assert instruction.endswith("add these lines directly below `[tool.gen2nix]`:")
                Project(self.directory).set(body)
        return not_run

    def _check_commands(self, block):
        for command, shown in COMMAND.findall(block):
            done = self.type(command)
            # As in a doctest, dots stand for any text. A line of them may stand for no line.
            pattern = re.sub(r"(?m)^\.\.\.\n", "...", shown)
            # The pages leave out progress. The shell's uv prints its result beside that.
            printed = done.stderr if shown and not done.stdout else done.stdout
            is_alike = doctest.OutputChecker().check_output(pattern, printed, doctest.ELLIPSIS)
            assert is_alike, f"{command} printed:\n{printed}"


@pytest.fixture
def terminal(base, tmp_path):
    clone = committed_copy_of_gen2nix(tmp_path / "gen2nix")
    return Terminal(tmp_path / "home", clone.directory)


def test_the_readme_and_then_the_tutorial_run_as_typed(terminal):
    # CI itself runs the second script, and test_vllm.py does what the first does.
    assert terminal.follow((REPOSITORY / "README.md").read_text()) == [
        "scripts/run",
        "scripts/test",
    ]
    terminal.type("cd")
    assert terminal.follow(page("tutorial.md")) == []

    terminal.type("nix develop -c uv remove psycopg2")  # Plain uv would need the host's libpq.
    terminal.type(BLOCK.search(page("removing.md"))[3])
    assert "1 passed" in terminal.type("GREETING=Hello uv run pytest -q").stdout
    assert not list(terminal.directory.glob("*nix*"))


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout_it_builds_an_example(terminal, tmp_path, origin):
    clone = terminal.directory
    if origin == "wheel":
        terminal.type("uv build --wheel && uv tool install dist/*.whl")
    else:
        terminal.type(f"uv tool install git+file://{clone}")
    terminal.directory = shutil.copytree(REPOSITORY / "examples/web-service", tmp_path / "example")
    shutil.rmtree(clone)
    terminal.type("git init -q && git add . && gen2nix init && gen2nix update && nix flake check")
    assert "Running uvicorn" in terminal.type("nix run . -- --version").stdout


def test_every_command_and_flag_is_in_the_reference_and_no_other():
    parser = make_parser()
    (commands,) = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    text = page("commands.md")
    shared = {"--help", "--project", "--env", "--json"}
    for name, command in commands.choices.items():
        flags = set()
        for action in command._actions:
            if action.help != argparse.SUPPRESS:
                flags.update(flag for flag in action.option_strings if flag.startswith("--"))
        usages = re.findall(rf"(?m)^(?:\| `|`gen2nix ){name}\b([^`]*)`", text)
        assert usages, name
        assert set(re.findall(r"--[\w-]+", usages[0])) == flags - shared, name


def keys_of(table):
    return {field.alias for field in table.model_fields.values()}


def first_column(text):
    """Returns the names that the tables of a text have in code in their first column."""
    return set(re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", text))))


def test_every_setting_is_in_the_reference_and_no_other():
    of_environment, _, of_package = page("settings.md").partition("## Of a package")
    documented = {re.sub(r"\.[A-Z]+$", "", key) for key in first_column(of_environment)}
    of_image = {f"image.{key}" for key in keys_of(settings.Image)}
    assert documented == keys_of(settings.Environment) - {"image", "packages"} | of_image
    assert first_column(of_package) == keys_of(settings.PackageSettings)
    assert keys_of(settings.Model) <= first_column(page("models.md"))


def test_the_nix_reference_has_what_the_library_has(base):
    sections = dict(re.findall(r"(?ms)^## ([^\n]+)\n(.*?)(?=^## |\Z)", page("nix.md")))

    def documented(title):
        return {re.match(r"\w+", name)[0] for name in first_column(sections[title])}

    def names_in(expression):
        return set(base.evaluate(f"builtins.attrNames ({expression})"))

    assert documented("The generated directory") == names_in("generated")
    assert documented("Arguments of `load`") == names_in("builtins.functionArgs generated.load")
    assert documented("Attributes of an environment") <= names_in("(load { }).environments.default")


def test_every_page_is_in_the_sites_menu():
    listed = set(re.findall(r"[\w-]+\.md", (REPOSITORY / "mkdocs.yml").read_text()))
    outside = {"index.md", "changelog.md", "contributing.md"}
    assert listed - outside == {path.name for path in DOCS.glob("*.md")}
