"""What a user asks for is obeyed or refused by name, and what uv accepts is accepted."""

import datetime
import json

import pytest
import tomli
from support.project import HATCH, SETUPTOOLS, python, run, run_bare
from support.wheels import extension, sdist, wheel

POETRY = """\
[tool.poetry]
name = "app"
version = "1"
[tool.poetry.dependencies]
six = "*"
[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
"""
PLAN = "default/x86_64-linux"


def built_with_helper(name):
    """An sdist whose module says which version of its build requirement built it."""
    setup = (
        "import helper, setuptools\n"
        f"open('{name}.py', 'w').write(f'v = {{helper.v}}')\n"
        f"setuptools.setup(name='{name}', version='1.0', py_modules=['{name}'])"
    )
    system = SETUPTOOLS.replace('["setuptools"]', '["setuptools", "helper"]')
    return sdist(name, {"setup.py": setup, "pyproject.toml": system})


def test_an_override_is_applied_or_refused_by_name(project, index):
    index.add(wheel("py-yaml", {"y.py": ""}), wheel("elsewhere", {"e.py": ""}))
    index.add(sdist("made", {"setup.py": "import setuptools; setuptools.setup(name='made')"}))
    more = '[project.optional-dependencies]\nmore = ["elsewhere"]'
    project.create(["py-yaml", "made"], index=index, more=more)
    project.set('envs = { default = {}, other.extras = ["more"] }')
    project.gen2nix("update")

    def with_overlay(body):
        return f"(load {{ overlay = final: prev: {{ {body} }}; }}).environments.default"

    def overriding(name, attributes):
        return with_overlay(f"{name} = prev.{name}.overrideAttrs (old: {{ {attributes} }});")

    shell = "(load { }).shells.default.overrideAttrs (_: { %s })"
    refused = {
        overriding("py-yaml", 'preBuild = "true";'): "py-yaml sets preBuild",
        overriding("py-yaml", 'postUnpack = "a"; preConfigure = "b";'): "postUnpack, preConfigure",
        overriding("made", 'buildPhase = "true";'): 'set system = "nixpkgs"',
        overriding("made", 'postInstal = "true";'): "sets postInstal,",
        overriding("py-yaml", 'NIX_CFLAGS_COMPILE = "-O1";'): "sets NIX_CFLAGS_COMPILE",
        overriding("made", 'env.NIX_LDFLAGS_BEFORE = "-lm";'): "sets NIX_LDFLAGS_BEFORE",
        with_overlay("Py_YAML = prev.py-yaml;"): "Write it as py-yaml",
        with_overlay("made = prev.made.override { };"): "no-binary-package",
        with_overlay("helper = name: name;"): "sets helper, which is no package",
        shell % 'package = [ "a" ];': "sets package,",
        shell % 'NIX_LDFLAGS = "-lm";': "sets NIX_LDFLAGS",
        '(load { }).environments.default.overrideAttrs (_: { postInstall = "a"; })': "postInstall",
    }
    for expression, message in refused.items():
        said = project.try_expression("eval", f"({expression}).drvPath", status=1).stderr
        assert message in said, expression

    plain = project.evaluate(f"({with_overlay('')}).drvPath")
    for idle in (
        overriding("elsewhere", 'postInstall = "true";'),
        overriding("made", 'doCheck = false; patches = [ ]; meta.description = "a";'),
    ):
        assert project.evaluate(f"({idle}).drvPath") == plain


def test_a_plan_that_is_known_not_to_build_is_written_and_fails(project, index, unique):
    index.add(sdist("broken", extension("broken", f"int f(void) {{ return }}\n//{unique}")))
    project.create(["broken"], index=index)
    for _ in range(2):
        assert "broken does not build" in project.gen2nix("update", status=2).stderr
    assert (project.generated / PLAN / "plan.nix").exists()
    assert "broken does not build" in project.gen2nix("update", "--check", status=1).stdout
    project.set("packages.broken.trial = false")
    project.gen2nix("update")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pyproject.toml": POETRY}, "does not read [tool.poetry]"),
        ({"pyproject.toml": SETUPTOOLS, "setup.cfg": "install_requires = six"}, "read setup.cfg"),
        ({"pyproject.toml": "[tool.black]\n[tool.gen2nix]"}, "has no [project] table"),
        ({"Pipfile": '[packages]\nsix = "*"'}, "has a Pipfile"),
    ],
)
def test_a_project_of_another_tool_is_refused(project, files, message):
    project.write(files)
    project.git("init", "-q")
    command = "update" if "[tool.gen2nix]" in str(files) else "init"
    said = project.gen2nix(command, status=2).stderr
    assert message in said
    assert "uv add" in said
    assert {name: (project.directory / name).read_text() for name in files} == files


@pytest.mark.parametrize(
    "text", ["[tool.uv.workspace]\nmembers = []", "[dependency-groups]\na = []"]
)
def test_a_root_without_a_project_table_stays_valid(project, text):
    project.write({"pyproject.toml": text})
    project.gen2nix("init")


def test_only_a_renamed_environment_takes_over_pins(project, index):
    index.add(wheel("dep", {"dep.py": ""}))
    project.create(["dep"], index=index).set("envs.first = {}")
    project.gen2nix("update")
    project.edit("envs.first", "envs.second")
    assert "second looks like first" in project.gen2nix("update").stderr

    index.add(wheel("dep", {"dep.py": ""}, version="2.0"))
    text = (project.directory / "pyproject.toml").read_text().replace("envs.second = {}", "")
    project.write({"other/pyproject.toml": text})
    project.track()
    project.edit("envs.second = {}", 'envs.third.project = "other"')
    project.gen2nix("update", env={"UV_NO_CACHE": "1"})
    # The pins of `second` would have held it at 1.0.
    assert [row["version"] for row in project.json("list") if row["name"] == "dep"] == ["2.0"]


def test_variables_that_are_read_first_take_effect_or_are_refused(project, tmp_path):
    (tmp_path / "extra.py").write_text("v = 4")
    project.create().set(f'variables = {{ PYTHONPATH = "{tmp_path}", PYTHONHASHSEED = "0" }}')
    environment = project.update_and_build()
    code = "import extra, sys; print(extra.v, sys.flags.hash_randomization, sys.argv, input())"
    command = [environment / "bin/python", "-c", code, "a b"]
    assert run_bare(command, input="in") == "4 0 ['-c', 'a b'] in"
    assert python(environment, "import sys; print(sys.path[1])", {"PYTHONPATH": "/own"}) == "/own"

    project.edit("PYTHONHASHSEED", "UID")
    assert "variables.UID: bash sets UID itself" in project.gen2nix("update", status=2).stderr


def test_toml_1_1_is_read_as_uv_reads_it(project):
    project.directory.mkdir()
    more = '[tool.gen2nix]\nvariables = {\n  A = "\\x41\\e\\\\x41", # One.\n  B = "b",\n}\n'
    project.create(more=more + "[tool.other]\nat = 07:30")
    printed = python(project.update_and_build(), "import os; print(ascii(os.environ['A']))")
    assert printed == r"'A\x1b\\x41'"
    project.edit('B = "b"', 'B = "c"')
    assert "is stale" in project.nix("build", status=1).stderr

    block = '# /// script\n# tool.gen2nix = {\n#   python = "3.12",\n# }\n# ///\n'
    project.write({"a.py": block + 'print("""\n# /// script\n""".split()[-1])'})
    assert project.gen2nix("run", "a.py").stdout == "script\n"


def test_init_writes_the_platform_of_an_arm_host(project):
    code = (
        "import sys, gen2nix.tools.nix as nix; nix.HOST_PLATFORM = 'aarch64-linux'\n"
        "from gen2nix.cli import main; sys.exit(main(['init']))"
    )
    project.write({"pyproject.toml": '[project]\nname = "a"\nversion = "1"\n'})
    run(["python", "-c", code], cwd=project.directory)
    settings = tomli.loads((project.directory / "pyproject.toml").read_text())["tool"]["gen2nix"]
    assert settings["platforms"] == ["aarch64-linux"]
    said = project.gen2nix("init", "--system=nixpkgs", status=2).stderr
    assert "--system nixpkgs differs" in said
    assert "cannot name an environment" in project.gen2nix("init", "--env=a.b", status=2).stderr


def test_build_requirements_move_only_when_asked_and_only_for_those_named(project, index):
    index.add(built_with_helper("one"), built_with_helper("two"))
    index.add(wheel("helper", {"helper.py": "v = 1"}))
    project.create(["one", "two"], index=index).gen2nix("update")
    index.add(wheel("helper", {"helper.py": "v = 2"}, version="2.0"))
    code = "import one, two; print(one.v, two.v)"

    said = project.gen2nix("update", "--upgrade-build", "One").stdout
    assert "helper: 1.0 -> 1.0 and 2.0" in said
    (project.directory / ".gen2nix/.hatch/stamp.json").unlink()
    assert python(project.update_and_build(), code) == "2 1"
    project.gen2nix("update", "--upgrade-build")
    assert python(project.build(), code) == "2 2"
    project.gen2nix("update", "--check")
    said = project.gen2nix("update", "--upgrade-build", "six", status=2).stderr
    assert "Choose from one, two" in said


def test_a_platform_whose_channel_lacks_bash_fails_if_it_has_a_source_to_build(project):
    project.write({"src/app/__init__.py": ""})
    project.create(more=HATCH).gen2nix("update")
    pins = json.loads((project.generated / PLAN / "pins.json").read_text())
    del pins["layers"]["shell"]
    pins["sets"]["shell"]["layers"] = []
    project.write({f"nix/generated/{PLAN}/pins.json": json.dumps(pins)})
    said = project.gen2nix("update", status=2).stderr
    assert "no bash for x86_64-linux, so app cannot be built" in said


def test_offline_and_a_misspelt_package_are_refused_by_name(project, index, unique):
    index.add(wheel("pillow", {"pillow.py": unique}))
    project.create(["pillow"], index=index).uv("lock")
    index.downloads.clear()
    said = project.gen2nix("update", env={"UV_OFFLINE": "1"}, status=2).stderr
    assert "the store lacks pillow" in said
    assert index.downloads == []
    project.set("packages.pilow.priority = 1")
    assert "Did you mean 'pillow'?" in project.gen2nix("update", status=2).stderr


def test_why_and_the_sbom_show_that_a_source_has_the_libraries_of_its_day(project, index):
    code = "#include <zlib.h>\nconst char *f(void) { return zlibVersion(); }"
    index.add(sdist("dated", extension("dated", code, ["z"])))
    project.create(["dated"], index=index).gen2nix("update")
    record = json.loads((project.generated / PLAN / "record.json").read_text())
    day = datetime.date.today().isoformat()
    record["trial_results"]["dated"]["exclude_newer"] = day
    project.write({f"nix/generated/{PLAN}/record.json": json.dumps(record)})
    project.gen2nix("update")
    assert any(f"as of {day}" in row["reason"] for row in project.json("why", "dated"))
    components = project.json("sbom")["components"]
    (dated,) = [component for component in components if component["name"] == "dated"]
    assert {"name": "gen2nix:built-with-versions-of", "value": day} in dated["properties"]
