"""`gen2nix sync`, `.venv`, and uv in and outside the dev shell, on a small packaged application."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from support.project import (
    HATCH,
    SETUPTOOLS,
    UNSHARE,
    Project,
    committed_copy_of_gen2nix,
    run,
    run_bare,
)
from support.wheels import compile_c, sdist, wheel

MORE = f"""
[project.scripts]
app = "app:main"
[dependency-groups]
dev = ["devtool"]
{HATCH}
[tool.uv]
workspace.members = ["packages/*"]
sources.member.workspace = true
"""
MAIN = "import dep, member\ndef main() -> None: print(dep.v, member.v)\n"


@pytest.fixture
def app(project, index):
    dep_files = {
        "dep/__init__.py": "v: int = 1",
        "dep/py.typed": "",
        "dep-1.0.data/scripts/native": compile_c("int main() { return 0; }", name="native"),
        "dep-1.0.data/data/share/dep/data.txt": "shared",
    }
    index.add(wheel("dep", dep_files))
    index.add(wheel("devtool", {"devtool.py": ""}))
    index.add(
        wheel("later", {"later.py": "def main(): print('later')"}, scripts={"later": "later:main"})
    )
    project.write(
        {
            ".gitignore": ".venv/\nresult\n__pycache__\n*.egg-info\n",
            "src/app/__init__.py": MAIN,
            "packages/member/pyproject.toml": f'[project]\nname = "member"\nversion = "1"\n{SETUPTOOLS}',
            "packages/member/member/__init__.py": "v: str = 'one'",
            "packages/member/member/py.typed": "",
        }
    )
    return project.create(["dep", "member"], index=index, more=MORE)


@pytest.fixture
def synced(app):
    app.gen2nix("sync")
    app.commit()
    return app


def shell(project, script, **options):
    return project.develop("bash", "-ec", script, **options)


def environment_of(project):
    return (project.directory / ".venv/bin/python").readlink().parents[1]


def assert_the_store_is_whole(environment):
    references = run(["nix-store", "--query", "--references", environment]).stdout.split()
    packages = [path for path in references if "compilers" not in path]
    run(["nix-store", "--verify-path", environment, *packages])


@pytest.mark.small
def test_dot_venv_works_alone_with_editable_members_and_is_a_garbage_root(app):
    venv = app.directory / ".venv"
    result = app.json("sync")
    assert result["venv"] == str(venv)
    assert result["path"] == str(environment_of(app))
    assert ".venv" not in app.git("status", "--porcelain")
    app.write({"packages/member/member/__init__.py": "v = 'two'"})
    assert run_bare([venv / "bin/app"]) == "1 two"
    code = "import devtool, sys; print(open(sys.prefix + '/share/dep/data.txt').read())"
    assert run_bare([venv / "bin/python", "-c", code]) == "shared"
    assert run_bare([venv / "bin/python", "-I", "-c", "import app; app.main()"]) == "1 two"
    assert run_bare(["/bin/bash", "-c", f". {venv}/bin/activate; app"]) == "1 two"
    assert str(app.directory) in run(["nix-store", "--query", "--roots", result["path"]]).stdout


def test_entering_the_shell_keeps_dot_venv_current_also_after_a_move(app, tmp_path):
    app.gen2nix("update")
    app.develop("true")
    app.uv("add", "--no-sync", "later")
    app.gen2nix("update")
    app.develop("true")
    assert run_bare([app.directory / ".venv/bin/later"]) == "later"

    # Some versions of Nix refuse a flake of such a name, so the shell's code is saved before.
    entry = app.nix("print-dev-env").stdout
    moved = app.directory.rename(tmp_path / "it's $moved é")
    assert run(["bash"], input=f"{entry}\napp", cwd=moved).stdout == "1 one\n"
    assert run_bare([moved / ".venv/bin/app"]) == "1 one"


def test_the_shell_of_another_project_leaves_this_one_alone(synced, base):
    before = environment_of(synced)
    synced.nix("develop", str(base.directory), "--command", "true")
    assert environment_of(synced) == before


def test_a_venv_of_the_users_own_stays_as_it_is(app):
    app.write({".venv/pyvenv.cfg": "mine", ".venv/notes": "mine"})
    assert "remove or rename it" in app.gen2nix("sync", status=2).stderr
    done = shell(app, "uv add later; later")
    assert done.stdout == "later\n"
    assert "is your own" in done.stderr
    files = {path.name: path.read_text() for path in (app.directory / ".venv").iterdir()}
    assert files == {"pyvenv.cfg": "mine", "notes": "mine"}


def test_plain_uv_works_in_dot_venv_and_cannot_reach_the_store(synced):
    environment = environment_of(synced)
    assert synced.uv("run", "app").stdout == "1 one\n"
    synced.uv("pip", "install", "--reinstall", "--link-mode=copy", "dep", "later")
    synced.uv("pip", "uninstall", "dep")
    synced.uv("sync", "--no-dev")
    synced.uv("pip", "install", "later")
    assert_the_store_is_whole(environment)

    assert "removed later==1.0" in synced.gen2nix("sync").stderr
    assert not (synced.directory / ".venv/bin/later").exists()
    assert run_bare([synced.directory / ".venv/bin/app"]) == "1 one"

    synced.uv("venv", "--clear")
    synced.uv("sync")
    assert_the_store_is_whole(environment)
    assert "is your own" in synced.gen2nix("sync", status=2).stderr
    assert synced.uv("run", "--no-sync", "app").stdout == "1 one\n"


@pytest.mark.small
def test_uv_add_remove_and_sync_change_the_running_shell(synced):
    script = """
    uv add later; later
    cd src; uv -q remove later
    python -c 'import later' 2>/dev/null || echo gone
    git checkout -q ../pyproject.toml; sed -i 's/"devtool"/"later"/' ../pyproject.toml
    uv sync; uv run later
    """
    assert shell(synced, script).stdout.split() == ["later", "gone", "later"]
    assert run_bare([synced.directory / ".venv/bin/later"]) == "later"
    synced.gen2nix("update", "--check")


def test_uv_pip_describes_the_environment_and_refuses_to_write(synced, tmp_path):
    listed = json.loads(shell(synced, "uv pip list --format json").stdout)
    assert {row["name"]: row.get("editable_project_location") for row in listed} == {
        "app": str(synced.directory),
        "dep": None,
        "devtool": None,
        "member": str(synced.directory / "packages/member"),
    }
    assert "Required-by: app" in shell(synced, "uv pip show dep").stdout
    assert "├── dep v1.0" in shell(synced, "uv --cache-dir pip --no-cache pip tree").stdout
    refused = {
        "uv pip install later": "`uv add`",
        "uv pip install --system later": "`uv add`",
        "uv pip install -p $(which python) later": "`uv add`",
        ". .venv/bin/activate; uv pip uninstall dep": "`uv remove`",
    }
    for command, advice in refused.items():
        assert advice in shell(synced, command, status=2).stderr
    assert_the_store_is_whole(environment_of(synced))

    venv = tmp_path / "own"
    script = f"uv venv {venv}; uv pip install -p {venv} dep; . {venv}/bin/activate; uv pip freeze"
    assert shell(synced, script).stdout == "dep==1.0\n"


def test_what_the_shell_does_not_get_is_said(synced, tmp_path):
    assert "`extras` and `groups`" in shell(synced, "uv add --optional more later").stderr
    shell(synced, "uv sync --check; uv sync --locked --inexact")
    other = Project(tmp_path / "other")
    other.write({"pyproject.toml": '[project]\nname = "other"\nversion = "1"\n'})
    shell(synced, f"uv run uv sync --project {other.directory}")
    assert (other.directory / ".venv/pyvenv.cfg").is_file()


def test_with_no_sync_only_the_lock_changes(app):
    app.gen2nix("update")
    script = "uv add later; uv sync; ! command -v later"
    shell(app, script, env={"GEN2NIX_NO_SYNC": "1"})
    assert 'name = "later"' in (app.directory / "uv.lock").read_text()
    assert not os.path.lexists(app.directory / ".venv")
    app.gen2nix("update", "--check", status=1)


def test_gen2nix_is_in_the_shell_or_the_message_says_how_to_get_it(synced, tmp_path):
    directories = [path for path in os.get_exec_path() if not Path(path, "gen2nix").exists()]
    without = {"PATH": ":".join(directories), "UV_TOOL_BIN_DIR": str(tmp_path)}
    assert shell(synced, "gen2nix --version", env=without).stdout.startswith("gen2nix")
    run(["git", "clone", "-q", synced.directory, tmp_path / "clone"])
    teammate = Project(tmp_path / "clone")
    for command in ("gen2nix sync", "uv add later"):
        assert "`uv tool install`" in shell(teammate, command, env=without, status=2).stderr
    assert run_bare([teammate.directory / ".venv/bin/app"]) == "1 one"


def test_sync_builds_the_flakes_own_shell(synced):
    overlay = """final: prev: { dep = prev.dep.overrideAttrs (_: {
      postInstall = "echo 'v = 7' > $out/lib/python3.12/site-packages/dep/__init__.py"; }); }"""
    synced.edit("flakeOutputs { }", f"flakeOutputs {{ overlay = {overlay}; }}", "flake.nix")
    synced.gen2nix("sync")
    assert run_bare([synced.directory / ".venv/bin/app"]) == "7 one"


@pytest.mark.small
def test_the_shell_is_quiet_and_real(synced, tmp_path):
    synced.develop("true")
    code = "import locale; print(locale.setlocale(locale.LC_ALL, ''))"
    script = f'"$SHELL" -c "echo works"; python -c "{code}"'
    done = shell(synced, script, env={"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"})
    assert (done.stdout, done.stderr) == ("works\nC.UTF-8\n", "")
    assert synced.git("status", "--porcelain") == ""

    # Control-A goes to the start of the line only if the shell has line editing.
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    variables = os.environ | {"TERM": "xterm", "HISTFILE": str(tmp_path / "history")}
    with subprocess.Popen(
        ["nix", "develop"], cwd=synced.directory, env=variables, start_new_session=True, **streams
    ) as bash:
        os.write(keyboard, b'pp > typed; "$SHELL" -c "bash -c app" >> typed\x01a\nexit\n')
        bash.wait(120)
    assert (synced.directory / "typed").read_text() == "1 one\n1 one\n"


def test_with_direnv_a_change_reloads_once(synced, tmp_path):
    synced.gen2nix("init", "--envrc")
    script = """
    prompt() { sleep 1; eval "$(direnv export bash)"; echo "prompt" >&2; }
    direnv allow; prompt; prompt
    uv add later; prompt; prompt; later
    touch src/app/new.py; gen2nix sync >&2; prompt
    """
    variables = {"XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    done = run(["bash", "-ec", script], cwd=synced.directory, env=variables)
    before_each_prompt = done.stderr.split("prompt\n")[:-1]
    assert [output.count("direnv: loading") for output in before_each_prompt] == [1, 0, 1, 0, 0]
    assert done.stdout == "later\n"


def test_type_checkers_and_a_jupyter_kernel_need_no_set_up(app):
    app.edit('"devtool"', '"basedpyright", "ipykernel", "mypy"')
    app.gen2nix("sync")
    app.write({"use.py": "import dep, member\nreveal_type((dep.v, member.v))\n"})
    programs = app.directory / ".venv/bin"
    bare = ["env", "-i", f"HOME={app.directory.parent}"]
    said = run([*bare, programs / "mypy", "use.py"], cwd=app.directory).stdout
    assert "tuple[int, str]" in said.replace("builtins.", "")
    # basedpyright runs on the store's Python, and has to find `.venv` by itself.
    pyright = environment_of(app) / "bin/basedpyright"
    said = run([*bare, pyright, "use.py"], cwd=app.directory, status=None).stdout
    assert 'is "tuple[int, str]"' in said
    assert "0 errors" in said

    code = """
from jupyter_client.manager import run_kernel
with run_kernel() as kernel:
    show = lambda message: print(message["content"].get("text", ""), end="")
    kernel.execute_interactive("import dep, member; print(dep.v, member.v)", output_hook=show, timeout=60)
"""
    assert run_bare([programs / "python", "-c", code]) == "1 one"


def test_long_work_shows_bytes_rate_and_what_is_built(app, index, unique):
    index.add(wheel("large", {"large.bin": os.urandom(3_000_000)}))
    setup = f"import setuptools\nsetuptools.setup(name='made', version='1.0')\n{unique}"
    index.add(sdist("made", {"setup.py": setup}))
    app.edit('"dep", ', '"dep", "large", "made", ')
    said = app.gen2nix("sync").stderr
    assert any("3.0 MB" in line and line.endswith("B/s") for line in said.splitlines())
    assert "Building made-1.0" in said


def test_the_pre_commit_hook_stops_a_stale_commit(synced, tmp_path):
    hooks = committed_copy_of_gen2nix(tmp_path / "hooks")
    repository = {
        "repo": str(hooks.directory),
        "rev": hooks.git("rev-parse", "HEAD").strip(),
        "hooks": [{"id": "gen2nix-check"}],
    }
    synced.write({".pre-commit-config.yaml": json.dumps({"repos": [repository]})})
    variables = {"PRE_COMMIT_HOME": str(tmp_path / "cache")}
    run([sys.executable, "-m", "pre_commit", "install"], cwd=synced.directory, env=variables)
    commit = ["git", "-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "-am", "work"]
    synced.git("add", "-A")
    synced.uv("add", "--no-sync", "later")
    assert "is stale" in run(commit, cwd=synced.directory, env=variables, status=1).stderr
    synced.gen2nix("update")
    run(commit, cwd=synced.directory, env=variables)


RUNNING_PYTHON = """
import importlib.metadata, subprocess, sys
import dep
subprocess.run(["uv", "add", "later"], check=True)
print(importlib.metadata.version("later"))
import later
later.main()
"""


@pytest.mark.small
def test_a_recorded_and_a_running_python_follow_uv_add(synced):
    """A Jupyter kernel and a git hook record `sys.executable`, and a notebook keeps running."""
    code = "import os, sys; print(sys.executable, sys.prefix, os.environ['VIRTUAL_ENV'])"
    recorded, *prefixes = synced.develop("python", "-c", code).stdout.split()
    assert prefixes == [str(synced.directory / ".venv")] * 2
    assert synced.develop("python", "-c", RUNNING_PYTHON).stdout.split() == ["1.0", "later"]
    assert run_bare([recorded, "-c", "import later; later.main()"]) == "later"


def test_each_of_several_environments_keeps_its_own_venv(app):
    app.edit(
        "[tool.gen2nix]",
        '[tool.gen2nix.envs]\none = {}\ntwo = { groups = ["more"] }\n[tool.gen2nix]',
    )
    app.edit("[dependency-groups]", '[dependency-groups]\nmore = ["later"]')
    app.gen2nix("update")
    code = "import sys; print(sys.executable)"
    pythons = [
        app.nix("develop", f".#{name}", "-c", "python", "-c", code).stdout.strip()
        for name in ("two", "one")
    ]
    code = "import importlib.util; print(bool(importlib.util.find_spec('later')))"
    assert [run_bare([path, "-c", code]) for path in pythons] == ["True", "False"]


def test_a_shell_that_cannot_write_has_the_environment_of_the_store(app):
    app.gen2nix("update")
    app.write({".git/entry": app.nix("print-dev-env").stdout})
    script = "mount --bind -o ro . . && cd $PWD && bash -c '. .git/entry; app; which python'"
    output, program = run([*UNSHARE, script], cwd=app.directory).stdout.splitlines()
    assert (output, program.startswith("/nix/store/")) == ("1 one", True)


def test_sync_does_not_pass_over_an_overlay_of_a_flake_without_the_shell(synced):
    flake = """{ outputs = { self, ... }: let
      python = (import ./nix/generated).load { system = "x86_64-linux"; %s };
    in { packages.x86_64-linux.other = python.environments.default; }; }  # No overlay here."""
    synced.write({"flake.nix": flake % ""})
    synced.gen2nix("sync")
    synced.write({"flake.nix": flake % '${"over" + "lay"} = _: prev: { inherit (prev) dep; };'})
    assert "the flake has an overlay" in synced.gen2nix("sync", status=2).stderr
