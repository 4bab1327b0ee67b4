"""Members with compiled code are editable. test_examples.py has one that meson builds."""

import pytest
from support.project import SETUPTOOLS, run_bare

HEAD = '[project]\nname = "fast"\nversion = "1"\n'
C_MODULE = """#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_core"};
PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "v", 100);
    return module;
}"""
RUST_MODULE = """use pyo3::prelude::*;
#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> { module.add("v", 100) }"""
SETUP = "from setuptools import *\nsetup(packages=['fast'], ext_modules={})"
CYTHON_SETUP = "from Cython.Build import cythonize\n" + SETUP.format("cythonize('fast/_core.pyx')")
MATURIN = """\
[tool.maturin]
python-source = "python"
module-name = "fast._core"
[build-system]
requires = ["maturin"]
build-backend = "maturin"
"""
CARGO = """\
[package]
name = "fast"
version = "1.0.0"
edition = "2021"
[lib]
name = "_core"
crate-type = ["cdylib"]
[dependencies]
pyo3 = "0.26"
[profile.release]
opt-level = 0
"""
FILES = {
    "c": {
        "core.c": C_MODULE,
        "pyproject.toml": HEAD + SETUPTOOLS,
        "setup.py": SETUP.format("[Extension('fast._core', ['core.c'])]"),
    },
    "cython": {
        "fast/_core.pyx": "v = 100",
        "pyproject.toml": HEAD + SETUPTOOLS.replace('"]', '", "cython"]'),
        "setup.py": CYTHON_SETUP,
    },
    "rust": {"src/lib.rs": RUST_MODULE, "pyproject.toml": HEAD + MATURIN, "Cargo.toml": CARGO},
}


def sync_with_member(project, files):
    project.write({f"fast/{name}": text for name, text in files.items()})
    project.create(more='[tool.uv.workspace]\nmembers = ["fast"]').git("add", "-A")
    project.gen2nix("sync")


def in_venv(project, code):
    return run_bare([project.directory / ".venv/bin/python", "-B", "-c", f"import fast\n{code}"])


@pytest.mark.parametrize(
    ("kind", "package", "compiled_source"),
    [
        ("c", "fast", "core.c"),
        ("cython", "fast", "fast/_core.pyx"),
        pytest.param("rust", "python/fast", "src/lib.rs", marks=pytest.mark.slow),
    ],
    ids=["c", "cython", "rust"],
)
def test_python_shows_at_once_and_one_command_rebuilds_the_rest(
    project, kind, package, compiled_source
):
    modules = {f"{package}/__init__.py": "from . import _core, text", f"{package}/text.py": "v = 1"}
    sync_with_member(project, FILES[kind] | modules)
    printed = in_venv(project, "print(fast._core.v + fast.text.v, fast.__file__)")
    assert printed == f"101 {project.directory}/fast/{package}/__init__.py"

    environment = project.json("sync")["path"]
    project.write({f"fast/{package}/text.py": "v = 2", f"fast/{package}/new.py": "v = 3"})
    assert in_venv(project, "import fast.new; print(fast.text.v, fast.new.v)") == "2 3"
    (project.directory / f"fast/{package}/new.py").unlink()
    assert project.json("sync")["path"] == environment

    project.edit("100", "200", f"fast/{compiled_source}")
    script = "uv sync; cd /; python -Bc 'import fast; print(fast._core.v + fast.text.v)'"
    assert project.develop("bash", "-ec", script).stdout == "202\n"
    assert in_venv(project, "print(fast._core.v)") == "200"
    assert project.git("ls-files", "--others", "fast") == ""


def test_what_the_build_makes_and_reads_is_found(project):
    setup = """
from setuptools import *
from setuptools.command.build_py import build_py
exec(open("fast/limits.py").read())
class Build(build_py):
    def run(self):
        super().run()
        open(self.build_lib + "/fast/made.py", "w").write(f"v = {LIMIT}")
        open(self.build_lib + "/fast/table.txt", "w").write("table")
setup(packages=["fast"], ext_modules=[Extension("fast.plain", ["plain.c"])], cmdclass={"build_py": Build})
"""
    opens = "import ctypes, pathlib\nv = ctypes.CDLL(next(pathlib.Path(__file__).parent.glob('*.so'))).f()"
    files = {
        "pyproject.toml": HEAD + SETUPTOOLS,
        "setup.py": setup,
        "plain.c": "int f(void) { return 5; }",
        "fast/__init__.py": "",
        "fast/limits.py": "LIMIT = 7",
        "fast/opens.py": opens,
    }
    sync_with_member(project, files)
    code = "from fast import made, opens; from importlib.resources import files\n"
    code += "print(made.v, opens.v, files('fast').joinpath('table.txt').read_text())"
    assert in_venv(project, code) == "7 5 table"
    project.write({"fast/fast/limits.py": "LIMIT = 8"})
    project.gen2nix("sync")
    assert in_venv(project, code) == "8 5 table"


def test_a_build_that_runs_a_module_unnoticed_fails_with_the_setting_that_fixes_it(project):
    setup = "import runpy\nrunpy.run_path('fast/te' + 'xt.' + 'py')\n" + FILES["c"]["setup.py"]
    files = FILES["c"] | {"setup.py": setup, "fast/__init__.py": "", "fast/text.py": "v = 1"}
    with pytest.raises(
        AssertionError, match=r"fast/text.py: .* tool.gen2nix.packages.fast.sources"
    ):
        sync_with_member(project, files)
    project.set('packages.fast.sources = ["fast/text.py"]')
    project.gen2nix("sync")
    code = "import fast.text; print(fast.text.v)"
    assert run_bare([project.directory / ".venv/bin/python", "-c", code]) == "1"
