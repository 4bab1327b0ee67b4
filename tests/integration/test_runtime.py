"""What builds also runs: real packages of each kind of need at run time, with no setting."""

import shutil
from pathlib import Path

import pytest
from support import cases
from support.hosts import as_a_user
from support.project import closure, python, run, run_bare
from support.wheels import compile_c, library, loader, wheel

CASES = cases.load("runtime-cases.toml")
# The other kinds have quicker tests, here and in the files on glibc, the store and vLLM.
IN_CI = (
    "weasyprint-fonts tkinter-window pygame-window shapefile-encoding bun-compile moderngl-context "
    "pyodbc-host-driver marimo-export book-theme-writes directory-user "
    "free-threaded"
)
NOTE = r"""
__asm__(".pushsection .note.dlopen, \"a\", @note\n.balign 4\n.long 4, 2f - 1f, 0x407c0c0a\n"
        ".asciz \"FDO\"\n1: .asciz \"[{\\\"soname\\\":[\\\"libxxhash.so.9\\\",\\\"libxxhash.so.0\\\"]}]\"\n"
        "2: .balign 4\n.popsection");
"""
OPENS = "void *dlopen(const char *, int);\nint {}(void) {{ return !dlopen({}, 2); }}"
# These install torch with CUDA.
WITH_TORCH = ("jax-cuda-plugin", "torch-compile-cpu", "torchcodec-ffmpeg")


def case_parameter(name):
    if name in IN_CI.split():
        return name
    return pytest.param(name, marks=pytest.mark.heavy if name in WITH_TORCH else pytest.mark.slow)


@pytest.mark.parametrize("name", [case_parameter(name) for name in CASES])
def test_case(name, project):
    if name == "jpype-host-jvm" and not shutil.which("java"):
        pytest.skip("needs the host's JRE")
    if name == "host-locale" and "de_DE.utf8" not in run(["locale", "-a"]).stdout:
        pytest.skip("needs the host's locale de_DE.UTF-8")
    case = CASES[name]
    environment = cases.create(project, case).update_and_build()
    done = as_a_user(environment, case["check"], case.get("host", "true"))
    assert done.stdout.strip() == case["expect"]
    has_mesa = any(Path(path, "lib/libGLX_mesa.so.0").exists() for path in closure(environment))
    assert has_mesa == (name in ("moderngl-context", "pyqt5-xcb"))


def test_the_whole_standard_library_imports(base):
    code = """
import importlib, os, pkgutil, sys, sysconfig, warnings
warnings.simplefilter("ignore")
directories = [sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED")]
acts_when_imported = ("antigravity", "this", "__phello__", "__hello__", "idlelib", "test", "turtledemo")
names = [info.name for info in pkgutil.iter_modules(directories) if info.name not in acts_when_imported]
failed = []
for name in names:
    try:
        module = importlib.import_module(name)
    except ImportError:
        failed.append(name)
        continue
    for info in pkgutil.iter_modules(getattr(module, "__path__", []), name + "."):
        if not info.name.endswith("__main__"):
            names.append(info.name)
print(len(names), *failed)
"""
    count, *failed = python(base.directory / "result", code).split()
    windows_only = (
        "asyncio.windows_events asyncio.windows_utils encodings.mbcs encodings.oem "
        "multiprocessing.popen_spawn_win32"
    )
    assert int(count) > 500
    # conda-forge builds neither GNU's dbm nor ndbm. The one module of lib2to3 imports in no CPython.
    assert set(failed) == {"dbm.gnu", "dbm.ndbm", "lib2to3.pgen2.conv", *windows_only.split()}


def test_curses_readline_and_dbm_work(base):
    code = """
import curses, dbm, readline
curses.setupterm("xterm-256color")
readline.add_history("typed")
with dbm.open("data", "c") as data:
    data["key"] = "value"
print(curses.tigetnum("colors"), readline.get_history_item(1), dbm.open("data")["key"])
"""
    assert python(base.directory / "result", code) == "256 typed b'value'"


def test_native_code_gets_what_its_strings_and_its_note_name(project, index):
    # The library puts the noted name together, so that its strings do not have it.
    noted = "(char[]){" + ",".join(map(str, b"libxxhash.so.0\0")) + "}"
    module = loader("libnamed.so", "f") + "named = value\n" + loader("libnoted.so", "f")
    tool = compile_c(OPENS.format("main", '"libaio.so.1"'), name="tool")
    files = {
        "opener/__init__.py": module,
        "opener/libnamed.so": compile_c(OPENS.format("f", '"libyaml-0.so.2"')),
        "opener/libnoted.so": compile_c(NOTE + OPENS.format("f", noted)),
        "opener/libprobing.so": compile_c(OPENS.format("f", '"libnuma.so.1"')),
        "opener-1.0.data/scripts/tool": tool,
    }
    index.add(wheel("opener", files))
    environment = project.create(["opener"], index=index).update_and_build()
    assert python(environment, "import opener; print(opener.named, opener.value)") == "0 0"
    run_bare([environment / "bin/tool"])
    assert {row["library"]: row["reason"] for row in project.json("why")} == {
        "libaio.so.1": "../../../bin/tool may open it",
        "libxxhash.so.0": "the .note.dlopen of opener/libnoted.so names it",
        "libyaml-0.so.2": "opener/libnamed.so may open it",
    }


def test_one_of_the_files_for_each_version_of_a_library_works(project, index):
    code = "unsigned avutil_version(void);\nint f(void) { return avutil_version() >> 16; }"
    files = {"codec/__init__.py": loader("libcore60.so", "f")}
    for major in (12, 59, 60):
        name = f"libavutil.so.{major}"
        files[f"codec/libcore{major}.so"] = compile_c(code, links={name: library(name, "unused")})
    index.add(wheel("codec", files))
    message = project.create(["codec"], index=index).gen2nix("update").stderr
    assert "2 optional plug-ins left unlinked" in message
    assert python(project.build(), "import codec; print(codec.value)") == "60"
