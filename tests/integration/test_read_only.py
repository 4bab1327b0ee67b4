"""Packages that expect to write where uv would let them, and `doctor -- COMMAND`."""

import json
import signal

import pytest
from support.hosts import as_a_user
from support.index import Index
from support.project import Project
from support.wheels import compile_c, library, loader, wheel

WRITES = """
import pathlib
def write():
    file = pathlib.Path(__file__).resolve().with_name("model.bin")
    file.write_text("kept")
    return file.read_text()
"""
PROBES = """
import ctypes, ctypes.util
def probe():
    try:
        ctypes.CDLL("lib" + "absent.so.3")
    except OSError:
        ctypes.util.find_library("ya" + "jl")
"""


@pytest.fixture(scope="module")
def writers(base, tmp_path_factory):
    """Of two packages that write into their directories, only `space.copied` has the setting."""
    native = library(
        "libnative.so", value=5, needs=["libbeside.so"], flags=["-Wl,-rpath,$ORIGIN/../../libs"]
    )
    copied = {
        "space/copied/__init__.py": WRITES + loader("libnative.so", "f"),
        "space/copied/libnative.so": native,
        "libs/libbeside.so": library("libbeside.so"),
    }
    plain = {"space/plain/__init__.py": WRITES + PROBES, "space/plain/data/a.txt": "a"}
    index = Index()
    index.add(wheel("space-copied", copied), wheel("space-plain", plain))
    more = "[tool.gen2nix.packages.space-copied]\nwritable-copy = true\n"
    project = Project(tmp_path_factory.mktemp("writers"))
    project.create(["space-copied", "space-plain"], index=index, more=more)
    project.environment = project.update_and_build()
    yield project
    index.close()


def test_a_copy_of_a_packages_files_is_writable_and_fits_into_a_zip(writers):
    code = """
import os, shutil, space.plain, time, zipfile
data = space.plain.__path__[0] + "/data"
shutil.copytree(data, "tree")
shutil.copy(data + "/a.txt", "one")
shutil.copytree(data, "tree", dirs_exist_ok=True)
for name in "tree/a.txt", "tree/new", "one":
    open(name, "a").write("more")
with zipfile.ZipFile("a.zip", "w") as archive:
    archive.write(data + "/a.txt", "a")
os.chmod("one", 0o444)
os.utime("one", (1, 1))
shutil.copy2("one", "two")
print(zipfile.ZipFile("a.zip").read("a"), time.time() - os.stat("tree/a.txt").st_mtime < 999)
print(oct(os.stat("two").st_mode), os.stat("two").st_mtime)
"""
    assert as_a_user(writers.environment, code).stdout == "b'a' True\n0o100444 1.0\n"


def test_a_write_into_the_store_names_the_setting(writers):
    code = "import space.plain; space.plain.write()"
    stderr = as_a_user(writers.environment, code, status=1).stderr
    assert "PermissionError" in stderr
    assert stderr.endswith("set writable-copy = true in [tool.gen2nix.packages.space-plain].\n")


@pytest.mark.parametrize(
    "code", ["open('/a', 'w')", "import subprocess; subprocess.run([subprocess.__file__])"]
)
def test_another_refusal_ends_with_pythons_own_error(writers, code):
    lines = as_a_user(writers.environment, code, status=1).stderr.splitlines()
    assert lines[0].startswith("Traceback")
    assert lines[-1].startswith(("PermissionError: ", "OSError: "))


def test_an_interrupted_program_still_ends_by_the_signal(writers):
    as_a_user(writers.environment, "raise KeyboardInterrupt", status=-signal.SIGINT)


def test_the_setting_gives_a_package_a_copy_of_its_own(writers):
    code = """
import subprocess, sys
check = "from space import copied, plain; assert copied.write() in ('kept', '') and copied.value == 5"
processes = [subprocess.Popen([sys.executable, "-c", check]) for _ in range(4)]
print([process.wait() for process in processes])
import space.copied, space.plain
print(open(space.copied.__path__[0] + "/model.bin").read(), space.plain.__file__[:5])
"""
    assert as_a_user(writers.environment, code).stdout == "[0, 0, 0, 0]\nkept /nix/\n"


def test_without_a_cache_the_package_still_imports(writers):
    code = "import os; os.environ['HOME'] = '/'; import space.copied; print(space.copied.value)"
    done = as_a_user(writers.environment, code)
    assert (done.stdout, "XDG_CACHE_HOME" in done.stderr) == ("5\n", True)


def findings(project, code, status):
    done = project.gen2nix("doctor", "--json", "--", "python", "-c", code, status=status)
    return [(check["detail"], check["remedy"]) for check in json.loads(done.stdout)["checks"]]


def test_doctor_finds_nothing_in_a_command_that_lacks_nothing(writers):
    code = "import space.copied, ssl, subprocess, tkinter; print(1); subprocess.run(['ls', '/'])"
    assert findings(writers, code, 0) == [("python exited with 0", None)]


def test_doctor_lists_each_library_and_its_setting_supplies_it(writers, project):
    _, absent, yajl = findings(writers, "import space.plain; space.plain.probe()", 1)
    assert absent[0] == "libabsent.so.3 was not found; ctypes looked for it"
    assert 'system-packages = { "libabsent.so.3" = "PACKAGE" }' in absent[1]
    assert yajl[0] == "libyajl.so was not found; space/plain/__init__.py looked for it"

    code = "import ctypes.util; assert ctypes.util.find_library('yajl')"
    setting = yajl[1].partition(" add ")[2].partition(" to ")[0]
    project.create().set(setting)
    project.gen2nix("update")
    assert findings(project, code, 0) == [("python exited with 0", None)]


def test_doctor_sees_what_native_code_misses_and_what_a_package_hides(writers, tmp_path):
    versions = tmp_path / "versions"
    versions.write_text("GLIBC_2.38 { global: f; };")
    newer = {"libm.so.6": library("libm.so.6", flags=[f"-Wl,--version-script={versions}"])}
    (tmp_path / "libnew.so").write_bytes(
        compile_c("int f(void); int g(void) { return f(); }", links=newer)
    )
    (tmp_path / "libown.so").write_bytes(library("libown.so", needs=["libgif.so.7"]))
    code = f"""
import contextlib, ctypes, space.plain
for name in "libnew.so", "libown.so":
    with contextlib.suppress(OSError):
        ctypes.CDLL("{tmp_path}/" + name)
with contextlib.suppress(OSError):
    open(space.plain.__path__[0] + "/none/a", "w")
raise SystemExit(3)
"""
    assert findings(writers, code, 1) == [
        ("python exited with 3", None),
        (
            f"libgif.so.7 was not found; {tmp_path}/libown.so looked for it",
            'If it is needed, add system-libraries = ["libgif.so.7"] to [tool.gen2nix].',
        ),
        (
            f"{tmp_path}/libnew.so needs glibc 2.38",
            'Set glibc = "2.38" in [tool.gen2nix], and run `gen2nix update`.',
        ),
        (
            "space/plain/none/a cannot be written",
            "Set writable-copy = true in [tool.gen2nix.packages.space-plain].",
        ),
    ]


def test_an_unknown_command_or_library_is_an_error(writers, project):
    assert "`programs` setting" in writers.gen2nix("doctor", "--", "absent", status=2).stderr
    project.create().set('system-libraries = ["libabsent.so.3"]')
    assert "system-packages = {" in project.gen2nix("update", status=2).stderr
