"""Sdists, git and paths."""

import pytest
from support.project import Project, closure, flit_project, python
from support.wheels import sdist, wheel

MODULE = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "made", 0, -1};
PyMODINIT_FUNC PyInit_made(void) {
  PyObject *module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "value", 42);
  return module;
}
"""


def pyproject(name, requires, backend):
    return (
        f'[project]\nname = "{name}"\nversion = "1.0"\ndescription = ""\n'
        f'[build-system]\nrequires = {requires!r}\nbuild-backend = "{backend}"\n'
    )


def numbered_wheel(name, number):
    """Returns a wheel whose module has its major version as `v`."""
    return wheel(name, {f"{name}.py": f"v = {number}"}, version=f"{number}.0")


NATIVE = {
    "cython": {
        "pyproject.toml": pyproject("made", ["setuptools", "cython"], "setuptools.build_meta"),
        "setup.py": "from setuptools import setup\nfrom Cython.Build import cythonize\n"
        "setup(ext_modules=cythonize('made.pyx'))",
        "made.pyx": "# distutils: language = c++\nfrom libcpp.string cimport string\n"
        "cdef string text = b'x' * 42\nvalue = text.size()",
    },
    "meson": {
        "pyproject.toml": pyproject("made", ["meson-python"], "mesonpy"),
        "meson.build": "project('made', 'c')\nrun_command('./check.sh', check: true)\n"
        "import('python').find_installation(pure: false).extension_module('made', 'made.c', install: true)",
        "check.sh": "#!/usr/bin/env sh\ntrue",
        "made.c": MODULE,
    },
    "cmake": {
        "pyproject.toml": pyproject("made", ["scikit-build-core"], "scikit_build_core.build"),
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(made CXX)\n"
        "find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)\n"
        "python_add_library(made MODULE made.cpp WITH_SOABI)\ninstall(TARGETS made DESTINATION .)",
        "made.cpp": MODULE,
    },
}


@pytest.mark.parametrize("kind", NATIVE)
def test_native_sources_build_and_keep_no_compiler(project, index, kind):
    index.add(sdist("made", NATIVE[kind]))
    environment = project.create(["made"], index=index).update_and_build()
    assert python(environment, "import made; print(made.value)") == "42"
    assert not [path for path in closure(environment) if "compilers" in path or "build-env" in path]


BACKEND = """
import os
from flit_core import buildapi

def get_requires_for_build_wheel(config_settings=None):
    return ["dynamic"]

def build_wheel(directory, config_settings=None, metadata_directory=None):
    import dynamic, extra
    found = (dynamic.v, extra.v, os.environ["GREETING"], config_settings["mode"])
    open("picky.py", "w").write(f"found = {found!r}")
    return buildapi.build_wheel(directory)
"""


def test_build_requirements_come_from_everywhere_and_stay_pinned(project, index):
    text = pyproject("picky", ["flit_core"], "backend") + 'backend-path = ["."]'
    index.add(sdist("picky", {"pyproject.toml": text, "backend.py": BACKEND}))
    index.add(numbered_wheel("dynamic", 1), numbered_wheel("dynamic", 2))
    index.add(numbered_wheel("extra", 1))
    more = """
[tool.uv]
build-constraint-dependencies = ["dynamic<2"]
extra-build-dependencies = { picky = ["extra"] }
extra-build-variables = { picky = { GREETING = "it's ${HOME} `x`" } }
config-settings = { mode = "fast" }
"""
    project.create(["picky"], index=index, more=more)
    expected = repr((1, 1, "it's ${HOME} `x`", "fast"))
    assert python(project.update_and_build(), "import picky; print(picky.found)") == expected
    index.add(numbered_wheel("extra", 2))
    project.set("jit = false")
    assert python(project.update_and_build(), "import picky; print(picky.found)") == expected


def test_a_build_without_isolation_sees_the_locked_packages(project, index):
    setup = "import helper, setuptools\nopen('bare.py', 'w').write(f'v = {helper.v}')\n"
    setup += "setuptools.setup(name='bare', version='1.0', py_modules=['bare'])"
    index.add(sdist("bare", {"setup.py": setup}))
    index.add(numbered_wheel("helper", 1), numbered_wheel("helper", 2))
    more = '[tool.uv]\nno-build-isolation-package = ["bare"]'
    project.create(["bare", "helper==1.0"], index=index, more=more)
    assert python(project.update_and_build(), "import bare; print(bare.v)") == "1"


def test_a_failing_backend_shows_its_log_and_the_settings(project, index):
    index.add(sdist("broken", {"setup.py": "raise SystemExit('foo-config not found')"}))
    message = project.create(["broken"], index=index).gen2nix("update", status=2).stderr
    assert "foo-config not found" in message
    assert "[tool.gen2nix.packages.broken]" in message


def test_git_with_a_subdirectory_and_a_submodule(project, tmp_path, unique, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "protocol.file.allow")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "always")
    inner = Project(tmp_path / "inner")
    outer = Project(tmp_path / "outer")
    inner.write({"__init__.py": f"v = 7\n{unique}"})
    outer.write(
        {"python/pyproject.toml": flit_project("fetched"), "python/fetched/__init__.py": ""}
    )
    for repository in (inner, outer):
        repository.git("init", "-q")
        repository.commit()
    outer.git("submodule", "add", str(inner.directory), "python/fetched/inner")
    outer.commit()
    more = f'[tool.uv.sources]\nfetched = {{ git = "file://{outer.directory}", subdirectory = "python" }}'
    project.create(["fetched"], more=more)
    assert python(project.update_and_build(), "from fetched.inner import v; print(v)") == "7"
    assert [row["source"] for row in project.json("list")] == ["workspace", "git"]


def test_files_and_directories_by_path_and_by_url(project, index, tmp_path):
    near_name, near_bytes = wheel("near", {"near.py": "v = 1"})
    project.write({f"my wheels/{near_name}": near_bytes})
    far_name = index.add(sdist("far", {"pyproject.toml": flit_project("far"), "far.py": "v = 2"}))
    inside = Project(project.directory / "vendor/inside")
    inside.write({"pyproject.toml": flit_project("inside"), "inside.py": "v = 3"})
    outside = Project(tmp_path / "outside")
    outside.write({"pyproject.toml": flit_project("outside"), "outside.py": "v = 4"})
    more = f"""
[tool.uv.sources]
near = {{ path = "my wheels/{near_name}" }}
far = {{ url = "{index.address}/files/{far_name}" }}
inside = {{ path = "vendor/inside" }}
outside = {{ path = "../outside" }}
"""
    project.create(["near", "far", "inside", "outside"], more=more)
    assert "outside lies outside the flake" in project.gen2nix("update").stderr
    code = "import near, far, inside, outside; print(near.v, far.v, inside.v, outside.v)"
    assert python(project.build(), code) == "1 2 3 4"
    outside.write({"outside.py": "v = 5"})
    project.gen2nix("update", "--check", status=1)
    assert python(project.update_and_build(), code) == "1 2 3 5"
