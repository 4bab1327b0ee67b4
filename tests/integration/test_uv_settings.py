"""uv's settings reach a build as they do under `uv sync`, which is the judge here."""

import hashlib
import json

import pytest
from support.project import Project, python, run
from support.wheels import sdist, wheel

BACKEND = """
import importlib, os, zipfile

def build_wheel(directory, config_settings=None, metadata_directory=None):
    seen = [importlib.import_module(name).v for name in {imports!r}]
    seen += [sorted((config_settings or {{}}).items()), os.environ.get("GREETING")]
    with zipfile.ZipFile(directory + "/{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("{name}.py", f"v = {{seen!r}}")
        wheel.writestr("{name}-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0")
        wheel.writestr("{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any")
        wheel.writestr("{name}-1.0.dist-info/RECORD", "")
    return "{name}-1.0-py3-none-any.whl"

build_editable = build_wheel
"""


def files(name, requires=(), imports=None, more=""):
    """A source whose one module says what its build saw."""
    system = f'requires = {list(requires)}\nbuild-backend = "backend"\nbackend-path = ["."]'
    return {
        "pyproject.toml": f'[project]\nname = "{name}"\nversion = "1.0"\n[build-system]\n{system}\n{more}',
        "backend.py": BACKEND.format(name=name, imports=list(imports or requires)),
    }


def inside(directory, contents):
    return {f"{directory}/{name}": text for name, text in contents.items()}


def tool(name, value, version="1.0", requires=()):
    return wheel(name, {f"{name}.py": f"v = {value!r}"}, version=version, requires=requires)


def by_uv(project, code, env=None):
    venv = project.directory.parent / "by-uv"
    flags = ["--no-cache", "--reinstall", "--no-editable", "--all-packages"]
    project.uv("sync", *flags, env={"UV_PROJECT_ENVIRONMENT": str(venv)} | (env or {}))
    return python(venv, code)


def agree(project, code="import made; print(made.v)", env=None):
    expected = by_uv(project, code, env)
    project.gen2nix("update", env=env)
    assert python(project.build(), code) == expected
    project.commit()
    run(["rm", "-r", project.directory / ".gen2nix"])
    project.gen2nix("update", "--check", env=env)
    return expected


@pytest.mark.small
def test_what_limits_the_lock_does_not_limit_a_build(project, index, tmp_path):
    names = ["held", "overridden", "excluded", "lowest", "shell", "users"]
    index.add(*(tool(name, n, f"{n}.0") for name in names for n in (1, 2)))
    index.add(sdist("made", files("made", names)))
    more = """
[tool.uv]
constraint-dependencies = ["held<2", "installer<1"]
override-dependencies = ["overridden==1.0"]
exclude-dependencies = ["excluded"]
resolution = "lowest"
[tool.uv.pip]
index-url = "http://127.0.0.1:1/simple"
no-emit-package = ["lowest"]
"""
    home = Project(tmp_path / "home")
    home.write({"uv/uv.toml": 'constraint-dependencies = ["users<2"]', "list": "shell==1.0"})
    env = {"XDG_CONFIG_HOME": str(home.directory), "UV_OVERRIDE": str(home.directory / "list")}
    project.create(["made"], index=index, more=more)
    assert agree(project, env=env) == "[2, 2, 2, 2, 2, 2, [], None]"


def test_our_own_tools_do_not_hide_a_build_requirement(project, index):
    index.add(tool("installer", "theirs"), sdist("made", files("made", ["installer"])))
    assert agree(project.create(["made"], index=index)) == "['theirs', [], None]"


def routed(name, index):
    table = f'[[tool.uv.index]]\nname = "private"\nurl = "{index.url}"\nexplicit = true\n'
    return f'[tool.uv.sources]\n{name} = {{ index = "private" }}\n{table}'


@pytest.mark.parametrize(
    "kind", [pytest.param("member", marks=pytest.mark.small), "root", "extra", "sdist", "git"]
)
def test_a_private_build_requirement_is_not_taken_for_a_public_one(project, index, tmp_path, kind):
    private = index.beside("private")
    private.login = "ann:s3cret"
    env = {"UV_INDEX_PRIVATE_USERNAME": "ann", "UV_INDEX_PRIVATE_PASSWORD": "s3cret"}
    index.add(tool("helper", "public", "9.0"))
    private.add(tool("helper", "private"))
    sources, dependencies = routed("helper", private), ["made"]
    more = '[tool.uv.workspace]\nmembers = ["made"]\n'
    if kind in ("member", "root"):
        project.write(inside("made", files("made", ["helper"], more=sources * (kind == "member"))))
        more, dependencies = more + sources * (kind == "root"), []
    elif kind == "extra":
        index.add(sdist("made", files("made", imports=["helper"])))
        more = f'[tool.uv.extra-build-dependencies]\nmade = ["helper"]\n{sources}'
    elif kind == "sdist":
        index.add(sdist("made", files("made", ["helper"], more=sources)))
        more = ""
    else:
        remote = Project(tmp_path / "remote")
        remote.write({"pyproject.toml": more + sources} | inside("made", files("made", ["helper"])))
        remote.git("init", "-q")
        remote.commit()
        more = f'[tool.uv.sources]\nmade = {{ git = "file://{remote.directory}", subdirectory = "made" }}'
    project.create(dependencies, index=index, more=more)
    assert agree(project, env=env) == "['private', [], None]"
    run(["grep", "-rF", "--exclude=sources.json", private.address, project.generated], status=1)


def test_one_name_of_an_index_in_the_root_a_member_and_the_extra_requirements(project, index):
    first, second = index.beside("first"), index.beside("second")
    first.add(tool("own", "first"), tool("extra", "first"))
    second.add(tool("own", "second"), tool("extra", "second"))
    project.write(inside("made", files("made", ["own"], ["own", "extra"], routed("own", first))))
    more = '[tool.uv]\nworkspace.members = ["made"]\nextra-build-dependencies.made = ["extra"]\n'
    project.create(more=more + routed("extra", first))
    assert agree(project) == "['first', 'first', [], None]"
    project.edit(first.url, second.url)
    project.gen2nix("update")
    assert python(project.build(), "import made; print(made.v[:2])") == "['first', 'second']"


def test_a_changed_route_changes_the_index_and_keeps_the_version(project, index):
    first, second = index.beside("first"), index.beside("second")
    first.add(tool("helper", "first"))
    second.add(tool("helper", "second"), tool("helper", "newer", "2.0"))
    project.write(inside("made", files("made", ["helper"], more=routed("helper", first))))
    project.create(more='[tool.uv]\nworkspace.members = ["made"]\n').gen2nix("update")
    project.edit(first.url, second.url, "made/pyproject.toml")
    assert python(project.update_and_build(), "import made; print(made.v[0])") == "second"


def test_a_build_requirement_gets_its_direct_address_back(project, index):
    name = index.beside("far").add(tool("helper", "direct"))
    requirement = f"helper @ {index.address}/far/files/{name}"
    project.write(inside("made", files("made", [requirement], ["helper"])))
    project.create(index=index, more='[tool.uv]\nworkspace.members = ["made"]\n').gen2nix("update")
    before = project.snapshot()
    (project.generated / "sources.json").unlink()
    project.gen2nix("update")
    assert project.snapshot() == before


@pytest.mark.parametrize("flags", [[], ["--frozen"]])
def test_a_value_for_which_uv_drops_all_settings_stops_an_update(project, index, flags):
    index.add(tool("helper", 1))
    project.create(["helper"], index=index).uv("lock")
    lock = (project.directory / "uv.lock").read_bytes()
    project.edit("[[tool.uv.index]]", '[tool.uv]\nsystem-certs = "true"\n[[tool.uv.index]]')
    said = project.gen2nix("update", *flags, env={"FORCE_COLOR": "1"}, status=2).stderr
    assert f'{project.directory}/pyproject.toml: uv cannot read `system-certs = "true"`' in said
    assert (project.directory / "uv.lock").read_bytes() == lock


def test_a_wrong_value_in_a_script_does_not_lead_to_the_public_index(project, index):
    public = index.beside("public")
    public.add(tool("helper", "public"))
    index.add(tool("helper", "private"))
    block = ['requires-python = "==3.12.*"', 'dependencies = ["helper"]', "[tool.uv]"]
    block += [f'extra-index-url = ["{index.url}"]', 'resolution = "newest"']
    text = "\n".join(["# /// script", *(f"# {line}" for line in block), "# ///"])
    project.write({"a.py": f"{text}\nimport helper; print(helper.v)"})
    project.write({"config/uv/uv.toml": f'[[index]]\nurl = "{public.url}"'})
    env = {"XDG_CONFIG_HOME": str(project.directory / "config")}
    said = project.gen2nix("run", "a.py", env=env, status=2).stderr
    assert 'a.py: uv cannot read `resolution = "newest"`' in said
    assert public.downloads == []


def test_what_uv_says_of_an_unknown_setting_is_passed_on(project):
    project.create(more="[tool.uv]\nextra-index-urls = []")
    said = project.gen2nix("update").stderr
    assert said.count("extra-index-urls") == 1


@pytest.mark.parametrize(
    ("setting", "variables"),
    [
        ('proxy-index = [{ name = "p", url = "PROXY", proxy-for = "local", %s }]', {}),
        ("", {"UV_PROXY_INDEX": "p=http://proxy.example/simple"}),
    ],
)
def test_a_proxy_index_is_not_bypassed(project, index, unique, setting, variables):
    proxy = index.beside("proxy")
    proxy.files = index.files
    index.add(tool("helper", unique))
    project.create(["helper"], index=index).uv("lock")
    index.downloads.clear()
    project.edit('name = "local"', f'name = "local"\nartifact-base-url = "{index.address}/files/"')
    setting = setting.replace("%s", f'artifact-base-url = "{proxy.address}/files/"')
    table = f"[tool.uv]\n{setting.replace('PROXY', proxy.url)}\n"
    project.edit("[[tool.uv.index]]", f"{table}[[tool.uv.index]]")
    said = project.gen2nix("update", "--frozen", env=variables, status=2).stderr
    assert (next(iter(variables), "proxy-index") in said, index.downloads) == (True, [])


def test_the_hashes_of_build_requirements_are_checked(project, index):
    helper = tool("helper", 1)
    index.add(sdist("made", files("made", ["helper"])), helper)
    project.create(["made"], index=index, more="[tool.uv]\n")
    required = {"UV_REQUIRE_BUILD_HASHES": "1"}
    assert "helper==1.0" in project.gen2nix("update", env=required, status=2).stderr

    right, wrong = hashlib.sha256(helper[1]).hexdigest(), "0" * 64
    constraint = f'{{ requirement = "helper==1.0", hashes = ["sha256:{right}"] }}'
    project.edit("[tool.uv]\n", f"[tool.uv]\nbuild-constraint-dependencies = [{constraint}]\n")
    project.gen2nix("update", env=required)
    project.edit(right, wrong)
    assert right in project.gen2nix("update", status=2).stderr


@pytest.mark.parametrize("variables", [{"UV_HIDE_BUILD_OUTPUT": "1"}, {"RUST_LOG": "trace"}])
def test_no_variable_hides_why_uv_failed(project, index, variables):
    source = files("made") | {"backend.py": "raise SystemExit('the cause')"}
    source["pyproject.toml"] = source["pyproject.toml"].replace(
        'version = "1.0"', 'dynamic = ["version"]'
    )
    project.write(inside("made", source))
    project.create(["made"], index=index, more='[tool.uv.sources]\nmade = { path = "made" }')
    said = project.gen2nix("update", env=variables, status=2).stderr
    assert ("the cause" in said, "TRACE" in said or "DEBUG" in said) == (True, False), said


def test_facts_that_do_not_name_a_sources_routes_are_gathered_again(project, index):
    private = index.beside("private")
    private.add(tool("helper", "private"))
    index.add(tool("helper", "public"))
    index.add(sdist("made", files("made", ["helper"], more=routed("helper", private))))
    project.create(["made"], index=index).gen2nix("update")
    facts = json.loads((project.generated / "facts.json").read_text())
    for known in facts["files"]["made"].values():
        del known["source"]["routed"]
    project.write({"nix/generated/facts.json": json.dumps(facts)})
    project.gen2nix("gpus")
    assert agree(project) == "['private', [], None]"


def test_the_projects_sources_do_not_reach_another_packages_own_requirements(project, index):
    private = index.beside("private")
    index.add(tool("helper", "public"), sdist("made", files("made", ["helper"])))
    private.add(tool("helper", "private"))
    project.create(["made"], index=index, more=routed("helper", private))
    assert agree(project) == "['public', [], None]"


def test_build_requirements_from_a_directory_a_file_and_git(project, index, tmp_path):
    index.add(*(tool(name, "public", "9.0") for name in ("directory", "file", "fetched", "near")))
    remote = Project(tmp_path / "remote")
    near = '[tool.uv.sources]\nnear = { path = "../near" }'
    remote.write(inside("fetched", files("fetched", ["near"], more=near)))
    remote.write(inside("near", files("near")))
    remote.git("init", "-q")
    remote.commit()
    name, data = tool("file", "first")
    sources = f"""[tool.uv.sources]
directory = {{ path = "../directory" }}
file = {{ path = "../wheels/{name}" }}
fetched = {{ git = "file://{remote.directory}", subdirectory = "fetched" }}
"""
    project.write(inside("made", files("made", ["directory", "file", "fetched"], more=sources)))
    project.write(inside("directory", files("directory")) | {f"wheels/{name}": data})
    project.create(["made"], index=index, more='[tool.uv.sources]\nmade = { path = "made" }')
    assert "public" not in agree(project)
    project.gen2nix("update")
    project.write({f"wheels/{name}": tool("file", "second")[1]})
    project.gen2nix("update", "--check", status=1)
    assert "second" in agree(project)


@pytest.mark.parametrize(
    ("settings", "env", "is_refused"),
    [
        ("no-build = true", {}, True),
        ('no-build-package = ["Made"]', {}, True),
        ("", {"UV_NO_BUILD": "1"}, True),
        ("", {"UV_NO_BUILD_PACKAGE": "other made"}, True),
        ('no-build = true\nno-binary-package = ["made"]', {}, False),
    ],
)
def test_a_forbidden_build_is_not_run(project, index, settings, env, is_refused):
    index.add(sdist("made", files("made")))
    project.write(inside("member", files("member")))
    more = '[tool.uv]\nworkspace.members = ["member"]\n'
    project.create(["made"], index=index, more=more).uv("lock")
    project.edit(more, f"{more}{settings}\n")
    status = 2 * is_refused
    project.uv("sync", "--frozen", "--dry-run", "--all-packages", env=env, status=status)
    said = project.gen2nix("update", "--frozen", env=env, status=status).stderr
    assert ("forbids building it" in said) == is_refused
    assert ("Asking for the build requirements of made" in said) != is_refused


def test_no_binary_reaches_build_requirements_that_are_pinned_already(project, index):
    index.add(sdist("made", files("made", ["helper"])), sdist("helper", files("helper")))
    index.add(tool("helper", "wheel"))
    assert "wheel" in agree(project.create(["made"], index=index, more="[tool.uv]\n"))
    project.edit("[tool.uv]\n", '[tool.uv]\nno-binary-package = ["helper"]\n')
    assert "wheel" not in agree(project)


def test_a_packages_config_settings_join_the_general_ones(project, index):
    index.add(sdist("made", files("made")))
    more = """
[tool.uv]
config-settings = { both = "general", many = ["a", "b"], general = "g" }
config-settings-package = { made = { both = "own", many = "c" } }
"""
    assert "('both', ['own', 'general'])" in agree(project.create(["made"], index=index, more=more))


def test_a_uv_toml_masks_the_settings_beside_it_and_not_the_workspace(project, index):
    project.write(inside("made", files("made")) | {"uv.toml": 'config-settings = { mode = "x" }'})
    more = """
[tool.uv]
workspace.members = ["made"]
extra-build-variables = { made = { GREETING = "masked" } }
extra-build-dependencies = { made = ["absent"] }
"""
    assert agree(project.create(more=more)) == "[[('mode', 'x')], None]"


def test_the_users_uv_toml_applies_but_its_values_are_not_written_down(project, index, tmp_path):
    index.add(sdist("made", files("made", imports=["helper"])), tool("helper", 1))
    settings = 'extra-build-dependencies.made = ["helper"]\nconfig-settings.key = "s3cret"'
    Project(tmp_path).write({"home/uv/uv.toml": settings})
    project.create(["made"], index=index)
    said = project.gen2nix("update", env={"XDG_CONFIG_HOME": str(tmp_path / "home")}).stderr
    assert f"builds go without config-settings of {tmp_path}/home/uv/uv.toml" in said
    assert "uv.toml sets extra-build-dependencies, which can change nix/generated" in said
    assert python(project.build(), "import made; print(made.v)") == "[1, [], None]"
