"""`init` where there is no project yet, and shell completion."""

import codecs
import tomllib

import pytest
from support.project import Project, python, run
from support.wheels import wheel


def test_requirements_become_a_project(project, index):
    index.add(wheel("dep", {"dep.py": "v = 1"}), wheel("dep", {"dep.py": "v = 2"}, version="2.0"))
    lines = "# Mine.\r\ndep==1.0  # pinned\r\n-r more.txt\r\n"
    files = {"requirements.txt": codecs.BOM_UTF16_LE + lines.encode("utf-16-le"), "more.txt": "six"}
    project.write(files | {".python-version": "3.12"})
    project.gen2nix("init")
    pyproject = tomllib.loads((project.directory / "pyproject.toml").read_text())
    assert pyproject["project"]["dependencies"] == ["dep==1.0", "six"]
    project.edit("[tool.gen2nix]", f'[[tool.uv.index]]\nurl = "{index.url}"\n[tool.gen2nix]')
    assert python(project.update_and_build(), "import dep, six; print(dep.v)") == "1"
    assert not list(project.directory.glob("*.py"))
    assert not (project.directory / "src").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/requirements.txt": "not a requirement !"}, "cannot take"),
        ({"a/requirements.txt": "-i ./wheels\nsix"}, "[[tool.uv.index]]"),
        ({"a/setup.py": ""}, "uv init --bare"),
        ({"a/b.py": "", "pyproject.toml": '[project]\nname = "above"'}, "lies in the project at"),
    ],
)
def test_where_no_project_can_be_started_none_is_left(tmp_path, files, message):
    Project(tmp_path).write(files)
    assert message in Project(tmp_path / "a").gen2nix("init", status=2).stderr
    assert not (tmp_path / "a/pyproject.toml").exists()


def test_shells_complete_commands_and_flags(tmp_path):
    project = Project(tmp_path)
    for name in ("bash", "fish", "zsh"):
        project.write({name: project.gen2nix("completion", name).stdout})

    def output(*command):
        return run(command, cwd=tmp_path).stdout

    in_bash = """. ./bash
        COMP_WORDS=(gen2nix "$@")
        COMP_CWORD=$#
        $(complete -p gen2nix | cut -d" " -f5)
        echo "${COMPREPLY[@]}"
    """
    assert output("bash", "-c", in_bash, "-", "sy").split() == ["sync"]
    assert output("bash", "-c", in_bash, "-", "update", "--ch").split() == ["--check"]
    assert output("bash", "-c", in_bash, "-", "run", "fi").split() == ["fish"]

    in_fish = "source fish; complete -C 'gen2nix sy'"
    assert output("fish", "--no-config", "-c", in_fish).startswith("sync\t")

    in_zsh = (
        'autoload compinit; compinit -uD; eval "$(<zsh)"; $precmd_functions; echo $_comps[gen2nix]'
    )
    assert "gen2nix" in output("zsh", "-fc", in_zsh)
