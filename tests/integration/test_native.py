"""Libraries, headers and programs come from the system with no setting."""

import json
import re
from pathlib import Path

import pytest
from support import cases
from support.project import (
    SETUPTOOLS,
    Project,
    closure,
    delete_from_store,
    python,
    run,
    run_bare,
    store_name,
)
from support.shell import Shell
from support.wheels import extension, sdist, tar, wheel

from gen2nix.output.directory import Generated

CASES = cases.load("native-cases.toml")
ONE_OF_EACH_KIND = ("pygraphviz", "pyscard", "wand", "graphviz-dot", "rpds-maturin")
YAML = "#include <yaml.h>\nint f(void) { return yaml_get_version_string()[0]; }"
# This code calls the C function `f` of an extension module.
CALL = (
    "import ctypes, importlib.util; print(ctypes.CDLL(importlib.util.find_spec({!r}).origin).f())"
)


def as_parameter(name):
    return name if name in ONE_OF_EACH_KIND else pytest.param(name, marks=pytest.mark.slow)


@pytest.mark.parametrize("name", [as_parameter(name) for name in CASES])
def test_case(name, project):
    case = CASES[name]
    environment = cases.create(project, case).update_and_build()
    assert python(environment, case["check"], {"PATH": "/nowhere"}) == case["expect"]
    assert_is_lean(environment)


def assert_is_lean(environment):
    """Asserts that the closure has no compiler, and no headers but Python's."""
    for path in map(Path, closure(environment)):
        assert not store_name(path).startswith(("compilers", "lib-devel", "program-rust"))
        if path != environment and "-python-3" not in path.name:
            assert not (path / "include").exists()


def trial_result(project, package):
    return Generated(project.directory).record("default", "x86_64-linux").trial_results[package]


def test_a_header_is_found_by_looking_and_nothing_compiles_twice(project, index, unique):
    unused = {"spare.c": "#include <lz4.h>", "tests/a.c": "#include <cairo.h>"}
    index.add(sdist("made", extension("made", f"{YAML} // {unique}", ["yaml"]) | unused))
    project.create(["made"], index=index).gen2nix("update")
    first_trial = trial_result(project, "made")
    assert first_trial.outcome == "built"
    assert not first_trial.hints  # Only a failed trial build adds a hint or a date.
    assert not first_trial.exclude_newer
    compiled = project.compiled("made")
    assert compiled.exists()
    environment = project.build()
    assert python(environment, CALL.format("made")) == str(ord("0"))
    assert_is_lean(environment)
    assert "made needs yaml: setup.py asks for it" in project.gen2nix("why", "made").stdout
    assert "spare.c includes lz4.h" in project.gen2nix("why", "lz4.h").stdout
    prefixes = [Path(path) for path in closure(environment) if path.endswith("-libraries")]
    assert not list(prefixes[0].glob("lib/liblz4*"))

    index.add(wheel("other", {"other.py": "import ctypes\nctypes.CDLL('libmagic.so.1')"}))
    project.edit('["made"]', '["made", "other"]')
    project.gen2nix("update")
    assert trial_result(project, "made") == first_trial
    assert project.compiled("made") == compiled
    assert python(project.build(), "import other;" + CALL.format("made")) == str(ord("0"))


HIDDEN = """
import subprocess
value = subprocess.check_output(["j" + "q", "-n", "6 * 7"], text=True)
flags = subprocess.check_output(["pkg-" + "config", "--libs", "yaml" + "-0.1"], text=True).split()
open("made.c", "w").write("#inc" + "lude <lz" + "4.h>\\nint f(void) { return %s + !LZ4_versionNumber(); }" % value)
from setuptools import *
setup(name="made", version="1.0", ext_modules=[Extension("made", ["made.c"], extra_link_args=["-ll" + "z4"])])
"""


def test_what_looking_misses_is_detected_by_trial_and_recorded(project, index, unique, tmp_path):
    index.add(sdist("made", {"setup.py": HIDDEN + unique}))
    said = project.create(["made"], index=index).gen2nix("update").stderr
    assert said.count("trying again") == 3
    compiled = project.compiled("made")
    assert compiled.exists()
    assert python(project.build(), CALL.format("made")) == "42"
    assert "its build failed without lz4.h" in project.gen2nix("why", "made").stdout

    project.commit()
    run(["rm", "-r", project.directory / ".gen2nix"])
    delete_from_store(compiled)
    teammate = {"XDG_CACHE_HOME": str(tmp_path / "empty")}
    project.gen2nix("update", "--check", env=teammate)
    project.gen2nix("update", env=teammate)
    assert not compiled.exists()
    assert project.git("status", "--short") == ""


def test_a_member_is_looked_into_again_after_an_edit(project):
    files = extension("made", "int f(void) { return 1; }")
    files["setup.py"] = files["setup.py"].replace(
        "libraries=[]", "extra_link_args=open('flags').read().split()"
    )
    files["flags"] = "-lyaml"
    files["pyproject.toml"] = f'[project]\nname = "made"\nversion = "1.0"\n{SETUPTOOLS}'
    Project(project.directory / "made").write(files)
    project.create(more='[tool.uv.workspace]\nmembers = ["made"]')
    assert "made asks for the library yaml" in project.gen2nix("update").stderr
    project.commit()
    project.write(
        {"made/made.c": "#include <lz4.h>\nint f(void) { return LZ4_VERSION_MAJOR + 1; }"}
    )
    project.gen2nix("update", "--check", status=1)
    environment = project.update_and_build()
    assert python(environment, CALL.format("made")) == "2"
    assert_is_lean(environment)


def test_uv_gets_what_it_needs_to_read_a_sources_metadata(project, index, unique):
    setup = HIDDEN.replace('"j" + "q", "-n", "6 * 7"', '"echo", "42"') + unique
    index.add(("made-1.0.tar.gz", tar({"made-1.0/setup.py": setup})))
    env = {"PKG_CONFIG_LIBDIR": "/nowhere"}  # The host's own libraries are out of sight.
    project.create(["made"], index=index)
    assert "uv needs yaml to lock made" in project.gen2nix("update", env=env).stderr
    assert python(project.build(), CALL.format("made")) == "42"


def test_a_failed_uv_add_names_the_way_to_lock_with_build_inputs(project, index, unique):
    setup = (
        f"import setuptools, subprocess\nsubprocess.run(['re2' + 'c', '-v'], check=True)\n{unique}"
    )
    setup += "setuptools.setup(name='made', version='1.0', py_modules=['made'])"
    index.add(("made-1.0.tar.gz", tar({"made-1.0/setup.py": setup, "made-1.0/made.py": "v = 3"})))
    project.create(index=index).gen2nix("sync")
    shell = Shell(project)
    assert "`uv add --frozen NAME` and then `uv sync`" in shell("uv add made", status=1).stderr
    project.set('packages.made.build-inputs = ["re2c"]')
    assert "`uv add --frozen made`" in shell("uv sync", status=2).stderr
    assert (
        shell("uv add --frozen made; uv sync; python -c 'import made; print(made.v)'").stdout
        == "3\n"
    )


def test_a_need_that_cannot_be_met_names_its_one_setting(project, index):
    index.add(wheel("plain", {"plain.py": ""}))
    project.create(["plain"], index=index).gen2nix("update")
    before = project.snapshot()
    code = "#include <utf8proc.h>\nint f(void) { return utf8proc_codepoint_valid(65); }"
    index.add(sdist("made", extension("made", code, ["utf8proc"])))
    project.edit('["plain"]', '["plain", "made"]')
    message = project.gen2nix("update", status=2).stderr
    assert "made needs the header utf8proc.h, which no table knows" in message
    assert "compilation terminated" in message
    assert 'build-inputs = ["PACKAGE"] in [tool.gen2nix.packages.made]' in message
    assert project.snapshot() == before

    project.set("packages.made.trial = false")
    project.gen2nix("update")
    project.edit("trial = false", 'build-inputs = ["libutf8proc"]')
    assert python(project.update_and_build(), CALL.format("made")) == "1"


def test_code_that_only_older_compilers_take(project, index):
    index.add(sdist("made", extension("made", 'f(void) { return atoi("42"); }')))
    assert "trying -fpermissive" in project.create(["made"], index=index).gen2nix("update").stderr
    assert project.compiled("made").exists()
    assert python(project.build(), CALL.format("made")) == "42"
    project.gen2nix("update", "--check")


def test_only_a_failure_that_an_override_may_fix_is_a_warning(project, index):
    index.add(sdist("broken", extension("broken", "syntax error")))
    index.add(sdist("made", extension("made", "#include <ours.h>")))
    # Only what the flake really applies counts, however it is written.
    project.write({"unused.nix": "final: prev: { broken = prev.broken.overrideAttrs (_: { }); }"})
    project.write({"fix.nix": "name: final: prev: { ${name} = prev.${name}; }"})
    project.create(["made", "broken"], index=index)
    project.edit(
        "flakeOutputs { }", 'flakeOutputs { overlay = import ./fix.nix "made"; }', "flake.nix"
    )
    said = project.gen2nix("update", status=2).stderr
    assert "warning: default: made does not build" in said
    assert "written, but broken does not build" in said
    again = project.gen2nix("update", status=2).stderr
    assert set(re.findall("Building (broken|made)", again)) == {"broken"}
    project.edit(', "broken"', "")
    project.gen2nix("update")
    project.gen2nix("update", "--check")


def test_declared_needs_and_fortran(project, index):
    external = """
[external]
build-requires = ["dep:virtual/compiler/c", "dep:virtual/compiler/fortran"]
host-requires = ["dep:generic/libyaml", "dep:generic/cairo; sys_platform == 'darwin'", "dep:generic/unheard-of"]
dependencies = ["dep:generic/jq"]
"""
    files = extension("made", "int six_(void); int f(void) { return six_(); }", ["gfortran"])
    files["six.f90"] = (
        "integer function six()\ncharacter(4) :: s\nwrite(s, '(I4)') 6\nread(s, *) six\nend"
    )
    setup = files["setup.py"].replace("libraries=", "extra_objects=['six.o'], libraries=")
    files["setup.py"] = f"import os\nos.system('gfortran -fPIC -c six.f90')\n{setup}"
    index.add(sdist("made", files | {"pyproject.toml": SETUPTOOLS + external}))
    said = project.create(["made"], index=index).gen2nix("update").stderr
    assert "made needs unheard-of ([external] host-requires names it), which no table knows" in said
    environment = project.build()
    assert python(environment, CALL.format("made")) == "6"
    assert run_bare([environment / "bin/jq", "-n", "6 * 7"]) == "42"
    rows = {(row["library"], row["kind"]) for row in project.json("why", "made")}
    assert {("yaml", "input"), ("gfortran", "tool"), ("jq", "program")} <= rows
    assert ("cairo", "input") not in rows
    assert "yaml" in [row["library"] for row in project.json("why", "libyaml-0.so.2")]
    assert not [path for path in closure(environment) if "gfortran" in path]


RUNS_JQ = (
    "import subprocess\ndef run(): return subprocess.check_output(['jq', '-n', '6 * 7'], text=True)"
)


def test_a_program_comes_where_it_is_needed_and_is_offered_elsewhere(project, index):
    service = {"service/__init__.py": "", "service/video.py": RUNS_JQ.replace("jq", "ffmpeg")}
    index.add(wheel("service", service), wheel("filters", {"filters.py": RUNS_JQ}))
    said = project.create(["service", "filters"], index=index).gen2nix("update").stderr
    assert "optional programs, which the `programs` setting adds: ffmpeg (for service)\n" in said
    environment = project.build()
    assert python(environment, "import filters; print(filters.run())", {"PATH": "/nowhere"}) == "42"
    assert not [path for path in closure(environment) if "ffmpeg" in path]
    assert "filters needs the program jq: filters.py runs jq" in project.gen2nix("why", "jq").stdout

    project.set('packages.filters.without = ["jq"]\nprograms = ["zstd"]')
    environment = project.update_and_build()
    assert not (environment / "bin/jq").exists()
    which = "import shutil; print(shutil.which('zstdcat'))"
    assert python(environment, which) == f"{environment}/bin/zstdcat"
    assert project.develop("sh", "-c", "readlink $(which zstd)").stdout.endswith("-dev/bin/zstd\n")

    project.edit('"zstd"', '"no-such-program"')
    assert "conda-forge has no no-such-program" in project.gen2nix("update", status=2).stderr


def test_a_program_that_is_a_script_has_its_interpreter(project):
    project.create().set('programs = ["exiftool"]')
    exiftool = project.update_and_build() / "bin/exiftool"
    assert float(run_bare([exiftool, "-ver"], {"PATH": "/nowhere"})) > 12


def test_a_library_whose_name_the_code_puts_together(project, index):
    code = """
import ctypes.util
lib = None
for suffix in ('', '-1'):
    lib = ctypes.util.find_library('lz4' + suffix) or lib
"""
    index.add(wheel("pylz4", {"pylz4.py": code}))
    environment = project.create(["pylz4"], index=index).update_and_build()
    check = "import ctypes, pylz4; print(ctypes.CDLL(pylz4.lib).LZ4_versionNumber() // 10000)"
    assert python(environment, check) == "1"
    assert not (environment / "lacking.txt").exists()


def test_older_facts_are_gathered_again(project, index):
    index.add(wheel("filters", {"filters.py": RUNS_JQ}))
    project.create(["filters"], index=index).gen2nix("update")
    before = project.snapshot()
    facts = json.loads((project.generated / "facts.json").read_text())
    for facts_of_file in facts["files"]["filters"].values():
        del facts_of_file["hints"]
    facts["revision"] -= 1
    project.write({"nix/generated/facts.json": json.dumps(facts)})
    project.gen2nix("update")
    assert project.snapshot() == before


GO = """
import subprocess
from setuptools import setup
subprocess.check_call(["go", "build", "-o", "gopher"])
setup(name="gopher", version="1.0", py_modules=[], data_files=[("bin", ["gopher"])])
"""


@pytest.mark.slow
def test_go_builds_what_it_carries_and_names_what_it_does_not(project, index):
    files = {"setup.py": GO, "go.mod": "module gopher\ngo 1.20\n"}
    code = 'package main\nimport "fmt"\nfunc main() { fmt.Print(42) }'
    index.add(sdist("gopher", files | {"a.go": code}))
    environment = project.create(["gopher==1.0"], index=index).update_and_build()
    assert run_bare([environment / "bin/gopher"]) == "42"

    files["go.mod"] += "require m.example/far v1.0.0\n"
    checksum = f"h1:{'A' * 43}="
    files["go.sum"] = f"m.example/far v1.0.0 {checksum}\nm.example/far v1.0.0/go.mod {checksum}\n"
    code = 'package main\nimport _ "m.example/far"\nfunc main() {}'
    index.add(sdist("far", files | {"a.go": code, "setup.py": GO.replace("gopher", "far")}))
    project.edit("gopher==1.0", "far")
    assert "far needs Go modules" in project.gen2nix("update", status=2).stderr
