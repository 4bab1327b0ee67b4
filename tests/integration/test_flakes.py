"""gen2nix in a flake of the user's, in a monorepo, and among the tools of a Nix user."""

import json
import os
import re

import pytest
from support.project import HATCH, Project, python, run, run_bare, store_name
from support.wheels import wheel

# These do what gen2nix relies on of flake-utils and of flake-parts, over a Linux and a Mac.
EACH_SYSTEM = """{ outputs = _: rec {
  lib.eachDefaultSystem = make: builtins.zipAttrsWith (_: builtins.foldl' (a: b: a // b) { }) (map
    (system: builtins.mapAttrs (_: value: { ${system} = value; }) (make system))
    [ "aarch64-darwin" "x86_64-linux" ]);
  lib.mkFlake = { inputs }: module: lib.eachDefaultSystem (system: let
    ours = (builtins.head module.imports { inherit inputs; }).perSystem {
      inherit system;
      pkgs = throw "the flake has no nixpkgs";
      lib = { mkOption = option: option.default; mkDefault = value: value; };
      config = ours.options;
    };
  in ours.config);
}; }"""
FLAKES = {
    "flake-utils": "helper.lib.eachDefaultSystem (system: { LINE })",
    "flake-parts": "helper.lib.mkFlake { inherit inputs; } { LINE }",
    "neither": "{ LINE }",
}


def application(project, name, index, described=""):
    """Creates a package with one script, whose dependency has a script too."""
    project.write({f"{name}/__init__.py": f"import dep\ndef main(): print('{name}', dep.v)"})
    more = f'{HATCH}[tool.hatch.build]\npackages = ["{name}"]'
    scripts = f'scripts.{name} = "{name}:main"\n{described}'
    project.create(["dep"], more=more, project=scripts, index=index)
    project.edit('name = "app"', f'name = "{name}"')
    return project


@pytest.fixture
def dep(index):
    files = {"dep.py": "v = 1", "dep-1.0.data/scripts/dep": "#!python\nprint()"}
    index.add(wheel("dep", files), wheel("later", {"later.py": ""}))
    return index


@pytest.mark.parametrize("kind", FLAKES)
def test_the_lines_of_init_work_in_a_flake_that_has_other_platforms(project, tmp_path, kind):
    helper = Project(tmp_path / kind)
    helper.write({"flake.nix": EACH_SYSTEM})
    flake = f'{{ inputs.helper.url = "path:{helper.directory}"; outputs = {{ self, helper }}@inputs: %s; }}'
    project.write({"flake.nix": flake % FLAKES[kind].replace("LINE", "")})
    (line,) = re.findall(r"(?m)^  .*", project.create().json("init")["advice"])
    project.write({"flake.nix": flake % FLAKES[kind].replace("LINE", line)})
    project.gen2nix("update")
    assert python(project.build(), "print(1)") == "1"
    for output in ("packages", "devShells", "apps", "checks"):
        flags = [
            "--json",
            "--no-eval-cache",
            "--apply",
            "builtins.mapAttrs (_: builtins.attrNames)",
        ]
        names = json.loads(project.nix("eval", f".#{output}", *flags).stdout)
        assert names.pop("x86_64-linux")
        assert not any(names.values())


def test_outputs_have_the_projects_name_and_two_applications_share_a_profile(
    project, dep, tmp_path
):
    described = 'description = "Says ${so}"\nlicense = "MIT"\nurls.Homepage = "https://one.example"'
    one = application(project, "one", index=dep, described=described)
    two = application(Project(tmp_path / "two"), "two", index=dep)
    assert store_name(one.update_and_build()) == "one-1.0-env"
    two.gen2nix("update")

    one.edit("Says", "Tells")  # This makes no plan stale.
    for output in ("default", "default.application"):
        picking = "output: { inherit (output) pname version meta; }"
        assert json.loads(one.nix("eval", "--json", f".#{output}", "--apply", picking).stdout) == {
            "pname": "one",
            "version": "1.0",
            "meta": {
                "description": "Tells ${so}",
                "homepage": "https://one.example",
                "license": {"fullName": "MIT", "shortName": "MIT", "spdxId": "MIT"},
                "mainProgram": "one",
            },
        }

    profile = tmp_path / "profile"
    for each in (one, two):
        each.nix("profile", "install", "--profile", profile, ".#default.application")
    assert sorted(os.listdir(profile / "bin")) == ["one", "two"]
    assert run_bare([profile / "bin/two"]) == "two 1"


def test_a_project_that_uv_does_not_install_is_told_so_and_has_no_application(project):
    project.create(project='scripts.a = "a:main"')
    assert "uv installs neither it nor them" in project.gen2nix("update").stderr
    assert (
        "installs no script" in project.nix("build", "-L", ".#default.application", status=1).stderr
    )

    project.edit('version = "1.0"', 'version = "2.0"')
    assert "uv has rewritten" in project.gen2nix("update").stderr
    project.edit('"==3.12.*"', '">=3.8"')
    project.set('python = "3.9"')
    assert "Python 3.10 and later, not 3.9" in project.gen2nix("update", status=2).stderr


def test_a_check_keeps_what_it_writes_to_out(project):
    project.create().set('checks.report = "echo done > $out"')
    project.gen2nix("update")
    assert project.build(".#checks.x86_64-linux.report").read_text() == "done\n"


def test_flake_check_builds_the_environment_and_runs_its_imports(project):
    project.create().set('imports = ["absent"]')
    project.gen2nix("update")
    done = project.nix("flake", "check", "-L", status=None)
    assert done.returncode != 0
    assert "No module named 'absent'" in done.stderr


def test_in_a_monorepo_the_shell_is_found_from_anywhere_and_keeps_its_overlay(dep, base, tmp_path):
    top = Project(tmp_path / "top")
    backend = application(Project(top.directory / "backend"), "backend", index=dep)
    other = Project(top.directory / "other").create()
    for member in (backend, other):
        run(["rm", "-rf", member.directory / ".git"])
    flake = """{ outputs = _: let
      shellOf = directory: v: ((import (directory + "/nix/generated")).load ({ system = "x86_64-linux"; } // v)).shells.default;
      setting = v: _: prev: { dep = prev.dep.overrideAttrs { postPatch = "echo v = ${v} > dep.py"; }; };
    in { devShells.x86_64-linux = {
      default = shellOf ./other { };
      api = shellOf ./backend { overlay = setting "2"; };
      debug = shellOf ./backend { overlay = setting "3"; };
    }; }; }"""
    top.write({"flake.nix": flake})
    top.git("init", "-q")
    top.git("add", "-A")
    for member in (backend, other):
        member.gen2nix("update", status=None)
    top.git("add", "-A")

    where = "import backend; print(backend.__file__); backend.main()"
    for start, flake in ((top, "./backend"), (other, "../backend")):
        done = start.nix("develop", flake, "--command", "python", "-c", where)
        assert done.stdout == f"{backend.directory}/backend/__init__.py\nbackend 1\n"

    script = "cd backend; uv add later; python -c 'import later'; backend"
    assert top.nix("develop", ".#debug", "--command", "sh", "-ec", script).stdout == "backend 3\n"
    # Outside the shell, and after an edit of the flake, it is still the one that was entered.
    top.edit('"3"', '"4"', "flake.nix")
    backend.gen2nix("sync")
    assert run_bare([backend.directory / ".venv/bin/backend"]) == "backend 4"


@pytest.mark.small
def test_nix_shell_gives_the_same_shell(project, dep):
    application(project, "one", index=dep).set('variables.WORD = "a b"')
    project.gen2nix("update")
    shell = "((import ./nix/generated).load { system = builtins.currentSystem; }).shells.default"
    project.write({"shell.nix": shell})
    script = "command -v python uv; one; echo $WORD $CC $VIRTUAL_ENV"
    variables = {"NIX_BUILD_SHELL": "bash"}
    done = run(["nix-shell", "--run", script], cwd=project.directory, env=variables)
    assert done.stdout == project.develop("bash", "-c", script).stdout
    assert "one 1\na b /nix/store/" in done.stdout


def test_uv_add_keeps_the_overlay_of_shell_nix(project, dep):
    project.create(["dep"], index=dep).gen2nix("update")
    overlay = '_: prev: { dep = prev.dep.overrideAttrs { postPatch = "echo v = 2 > dep.py"; }; }'
    arguments = f"system = builtins.currentSystem; overlay = {overlay};"
    project.write(
        {"dev.nix": f"{{ }}: ((import ./nix/generated).load {{ {arguments} }}).shells.default"}
    )
    script = "uv add later && python -c 'import dep, later; print(dep.v)'"
    options = {"cwd": project.directory, "env": {"NIX_BUILD_SHELL": "bash"}}
    done = run(["nix-shell", "dev.nix", "--run", script], status=2, **options)
    assert "comes from neither a flake nor a shell.nix" in done.stderr
    (project.directory / "dev.nix").rename(project.directory / "shell.nix")
    assert run(["nix-shell", "--run", script], **options).stdout == "2\n"

    # Nor does a shell without an overlay get that of the flake beside it.
    outputs = f"(import ./nix/generated).flakeOutputs {{ overlay = {overlay}; }}"
    project.write({"flake.nix": f"{{ outputs = _: {outputs}; }}"})
    project.edit(f"overlay = {overlay};", "", "shell.nix")
    script = "uv remove later && python -c 'import dep; print(dep.v)'"
    assert run(["nix-shell", "--run", script], **options).stdout == "1\n"


def test_formatted_files_build_the_same_and_are_left_as_they_are(project, dep):
    project.create(["dep"], index=dep).set('variables.WORDS = "a  b"')
    built = project.update_and_build()
    assert sorted(path.name for path in project.generated.rglob("*.nix")) == [
        "default.nix",
        "plan.nix",
    ]
    for path in project.generated.rglob("*.nix"):
        path.write_text(re.sub(r"(?m)^ +", "\n\t", path.read_text()).replace("{ }", "{}"))
    for path in project.generated.rglob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), indent="\t"))
    formatted = project.snapshot()
    project.gen2nix("update", "--check")
    assert project.update_and_build() == built
    assert project.snapshot() == formatted

    project.edit('"a  b"', '"a b"', "nix/generated/default/x86_64-linux/plan.nix")
    project.gen2nix("update", "--check", status=1)
