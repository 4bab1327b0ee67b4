"""uv's settings reach a build as they do under `uv sync`, which is the judge here."""

import hashlib
import json
import re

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


def source_files(name, requires=(), imports=None, more=""):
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


def build_and_compare_with_uv(project, code="import made; print(made.v)", env=None):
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
    for name in names:
        index.add(tool(name, 1, "1.0"), tool(name, 2, "2.0"))
    index.add(sdist("made", source_files("made", names)))
    more = f"""
[tool.uv]
constraint-dependencies = ["held<2", "installer<1"]
override-dependencies = ["overridden==1.0"]
exclude-dependencies = ["excluded"]
resolution = "lowest"
[tool.uv.pip]
index-url = "{index.beside("empty").url}"
no-emit-package = ["lowest"]
"""
    home = Project(tmp_path / "home")
    home.write({"uv/uv.toml": 'constraint-dependencies = ["users<2"]', "list": "shell==1.0"})
    env = {"XDG_CONFIG_HOME": str(home.directory), "UV_OVERRIDE": str(home.directory / "list")}
    project.create(["made"], index=index, more=more)
    assert build_and_compare_with_uv(project, env=env) == "[2, 2, 2, 2, 2, 2, [], None]"


def test_our_own_tools_do_not_hide_a_build_requirement(project, index):
    index.add(tool("installer", "theirs"), sdist("made", source_files("made", ["installer"])))
    assert (
        build_and_compare_with_uv(project.create(["made"], index=index)) == "['theirs', [], None]"
    )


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
    sources = routed("helper", private)
    workspace = '[tool.uv.workspace]\nmembers = ["made"]\n'
    dependencies = [] if kind in ("member", "root") else ["made"]
    if kind == "member":
        project.write(inside("made", source_files("made", ["helper"], more=sources)))
        more = workspace
    elif kind == "root":
        project.write(inside("made", source_files("made", ["helper"])))
        more = workspace + sources
    elif kind == "extra":
        index.add(sdist("made", source_files("made", imports=["helper"])))
        more = f'[tool.uv.extra-build-dependencies]\nmade = ["helper"]\n{sources}'
    elif kind == "sdist":
        index.add(sdist("made", source_files("made", ["helper"], more=sources)))
        more = ""
    else:
        remote = Project(tmp_path / "remote")
        remote.write({"pyproject.toml": workspace + sources})
        remote.write(inside("made", source_files("made", ["helper"])))
        remote.git("init", "-q")
        remote.commit()
        more = f'[tool.uv.sources]\nmade = {{ git = "file://{remote.directory}", subdirectory = "made" }}'
    project.create(dependencies, index=index, more=more)
    assert build_and_compare_with_uv(project, env=env) == "['private', [], None]"
    run(["grep", "-rF", "--exclude=sources.json", private.address, project.generated], status=1)


def test_one_name_of_an_index_in_the_root_a_member_and_the_extra_requirements(project, index):
    first = index.beside("first")
    second = index.beside("second")
    first.add(tool("own", "first"), tool("extra", "first"))
    second.add(tool("own", "second"), tool("extra", "second"))
    project.write(
        inside("made", source_files("made", ["own"], ["own", "extra"], routed("own", first)))
    )
    more = '[tool.uv]\nworkspace.members = ["made"]\nextra-build-dependencies.made = ["extra"]\n'
    project.create(more=more + routed("extra", first))
    assert build_and_compare_with_uv(project) == "['first', 'first', [], None]"
    project.edit(first.url, second.url)
    project.gen2nix("update")
    assert python(project.build(), "import made; print(made.v[:2])") == "['first', 'second']"


def test_a_changed_route_changes_the_index_and_keeps_the_version(project, index):
    first = index.beside("first")
    second = index.beside("second")
    first.add(tool("helper", "first"))
    second.add(tool("helper", "second"), tool("helper", "newer", "2.0"))
    project.write(inside("made", source_files("made", ["helper"], more=routed("helper", first))))
    project.create(more='[tool.uv]\nworkspace.members = ["made"]\n').gen2nix("update")
    project.edit(first.url, second.url, "made/pyproject.toml")
    assert python(project.update_and_build(), "import made; print(made.v[0])") == "second"


def test_a_build_requirement_gets_its_direct_url_back(project, index):
    name = index.beside("far").add(tool("helper", "direct"))
    requirement = f"helper @ {index.address}/far/files/{name}"
    project.write(inside("made", source_files("made", [requirement], ["helper"])))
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
    stderr = project.gen2nix("update", *flags, env={"FORCE_COLOR": "1"}, status=2).stderr
    assert f'{project.directory}/pyproject.toml: uv cannot read `system-certs = "true"`' in stderr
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
    stderr = project.gen2nix("run", "a.py", env=env, status=2).stderr
    assert 'a.py: uv cannot read `resolution = "newest"`' in stderr
    assert public.downloads == []


def test_what_uv_says_of_an_unknown_setting_is_passed_on(project):
    project.create(more="[tool.uv]\nextra-index-urls = []")
    stderr = project.gen2nix("update").stderr
    assert stderr.count("extra-index-urls") == 1


@pytest.mark.parametrize("setting", ["proxy-index", "UV_PROXY_INDEX"])
def test_a_proxy_index_is_not_bypassed(project, index, unique, setting):
    proxy = index.beside("proxy")
    proxy.files = index.files
    index.add(tool("helper", unique))
    project.create(["helper"], index=index).uv("lock")
    index.downloads.clear()
    project.edit('name = "local"', f'name = "local"\nartifact-base-url = "{index.address}/files/"')
    variables = {}
    if setting == "UV_PROXY_INDEX":
        variables[setting] = f"p={proxy.url}"
    else:
        keys = f'name = "p", url = "{proxy.url}", proxy-for = "local"'
        keys += f', artifact-base-url = "{proxy.address}/files/"'
        table = f"[tool.uv]\nproxy-index = [{{ {keys} }}]\n"
        project.edit("[[tool.uv.index]]", f"{table}[[tool.uv.index]]")
    assert setting in project.gen2nix("update", "--frozen", env=variables, status=2).stderr
    assert index.downloads == []


def test_the_hashes_of_build_requirements_are_checked(project, index):
    helper = tool("helper", 1)
    index.add(sdist("made", source_files("made", ["helper"])), helper)
    project.create(["made"], index=index, more="[tool.uv]\n")
    required = {"UV_REQUIRE_BUILD_HASHES": "1"}
    assert "helper==1.0" in project.gen2nix("update", env=required, status=2).stderr

    right = hashlib.sha256(helper[1]).hexdigest()
    wrong = "0" * 64
    constraint = f'{{ requirement = "helper==1.0", hashes = ["sha256:{right}"] }}'
    project.edit("[tool.uv]\n", f"[tool.uv]\nbuild-constraint-dependencies = [{constraint}]\n")
    project.gen2nix("update", env=required)
    project.edit(right, wrong)
    assert right in project.gen2nix("update", status=2).stderr


@pytest.mark.parametrize("variables", [{"UV_HIDE_BUILD_OUTPUT": "1"}, {"RUST_LOG": "trace"}])
def test_no_variable_hides_why_uv_failed(project, index, variables):
    source = source_files("made") | {"backend.py": "raise SystemExit('the cause')"}
    source["pyproject.toml"] = source["pyproject.toml"].replace(
        'version = "1.0"', 'dynamic = ["version"]'
    )
    project.write(inside("made", source))
    project.create(["made"], index=index, more='[tool.uv.sources]\nmade = { path = "made" }')
    stderr = project.gen2nix("update", env=variables, status=2).stderr
    assert "the cause" in stderr
    assert not re.search("TRACE|DEBUG", stderr)  # uv's log would bury the cause.


def test_facts_that_do_not_name_a_sources_routes_are_gathered_again(project, index):
    private = index.beside("private")
    private.add(tool("helper", "private"))
    index.add(tool("helper", "public"))
    index.add(sdist("made", source_files("made", ["helper"], more=routed("helper", private))))
    project.create(["made"], index=index).gen2nix("update")
    facts = json.loads((project.generated / "facts.json").read_text())
    for file_facts in facts["files"]["made"].values():
        del file_facts["source"]["routed"]
    facts["revision"] -= 1
    project.write({"nix/generated/facts.json": json.dumps(facts)})
    project.gen2nix("gpus")
    assert build_and_compare_with_uv(project) == "['private', [], None]"


def test_the_projects_sources_do_not_reach_another_packages_own_requirements(project, index):
    private = index.beside("private")
    index.add(tool("helper", "public"), sdist("made", source_files("made", ["helper"])))
    private.add(tool("helper", "private"))
    project.create(["made"], index=index, more=routed("helper", private))
    assert build_and_compare_with_uv(project) == "['public', [], None]"


def test_build_requirements_from_a_directory_a_file_and_git(project, index, tmp_path):
    for name in ("directory", "file", "fetched", "near"):
        index.add(tool(name, "public", "9.0"))
    remote = Project(tmp_path / "remote")
    near = '[tool.uv.sources]\nnear = { path = "../near" }'
    remote.write(inside("fetched", source_files("fetched", ["near"], more=near)))
    remote.write(inside("near", source_files("near")))
    remote.git("init", "-q")
    remote.commit()
    name, data = tool("file", "first")
    sources = f"""[tool.uv.sources]
directory = {{ path = "../directory" }}
file = {{ path = "../wheels/{name}" }}
fetched = {{ git = "file://{remote.directory}", subdirectory = "fetched" }}
"""
    project.write(
        inside("made", source_files("made", ["directory", "file", "fetched"], more=sources))
    )
    project.write(inside("directory", source_files("directory")) | {f"wheels/{name}": data})
    project.create(["made"], index=index, more='[tool.uv.sources]\nmade = { path = "made" }')
    assert "public" not in build_and_compare_with_uv(project)
    project.gen2nix("update")
    project.write({f"wheels/{name}": tool("file", "second")[1]})
    project.gen2nix("update", "--check", status=1)
    assert "second" in build_and_compare_with_uv(project)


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
    index.add(sdist("made", source_files("made")))
    project.write(inside("member", source_files("member")))
    more = '[tool.uv]\nworkspace.members = ["member"]\n'
    project.create(["made"], index=index, more=more).uv("lock")
    project.edit(more, f"{more}{settings}\n")
    status = 2 if is_refused else 0
    project.uv("sync", "--frozen", "--dry-run", "--all-packages", env=env, status=status)
    stderr = project.gen2nix("update", "--frozen", env=env, status=status).stderr
    assert ("forbids building it" in stderr) == is_refused
    # The cases that are not refused show that these are the words of a backend's start.
    assert ("Asking for the build requirements of made" in stderr) != is_refused
    assert project.generated.exists() != is_refused


def test_no_binary_reaches_build_requirements_that_are_pinned_already(project, index):
    index.add(
        sdist("made", source_files("made", ["helper"])), sdist("helper", source_files("helper"))
    )
    index.add(tool("helper", "wheel"))
    assert "wheel" in build_and_compare_with_uv(
        project.create(["made"], index=index, more="[tool.uv]\n")
    )
    project.edit("[tool.uv]\n", '[tool.uv]\nno-binary-package = ["helper"]\n')
    assert build_and_compare_with_uv(project) == "[[[], None], [], None]"


def test_a_packages_config_settings_join_the_general_ones(project, index):
    index.add(sdist("made", source_files("made")))
    more = """
[tool.uv]
config-settings = { both = "general", many = ["a", "b"], general = "g" }
config-settings-package = { made = { both = "own", many = "c" } }
"""
    assert "('both', ['own', 'general'])" in build_and_compare_with_uv(
        project.create(["made"], index=index, more=more)
    )


def test_a_uv_toml_masks_the_settings_beside_it_and_not_the_workspace(project, index):
    project.write(
        inside("made", source_files("made")) | {"uv.toml": 'config-settings = { mode = "x" }'}
    )
    more = """
[tool.uv]
workspace.members = ["made"]
extra-build-variables = { made = { GREETING = "masked" } }
extra-build-dependencies = { made = ["absent"] }
"""
    assert build_and_compare_with_uv(project.create(more=more)) == "[[('mode', 'x')], None]"


def test_the_users_uv_toml_applies_but_its_values_are_not_written_down(project, index, tmp_path):
    index.add(sdist("made", source_files("made", imports=["helper"])), tool("helper", 1))
    settings = 'extra-build-dependencies.made = ["helper"]\nconfig-settings.key = "s3cret"'
    Project(tmp_path).write({"home/uv/uv.toml": settings})
    project.create(["made"], index=index)
    stderr = project.gen2nix("update", env={"XDG_CONFIG_HOME": str(tmp_path / "home")}).stderr
    assert f"builds lack config-settings of {tmp_path}/home/uv/uv.toml" in stderr
    assert "uv.toml sets extra-build-dependencies, which can change nix/generated" in stderr
    assert python(project.build(), "import made; print(made.v)") == "[1, [], None]"
