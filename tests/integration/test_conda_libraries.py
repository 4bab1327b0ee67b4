"""What conda-forge's packages of libraries expect of their prefix."""

import json
import shlex
import shutil

import pytest
from support.project import UNSHARE, Project, python, run
from support.wheels import compile_c, wheel

OPENED = [
    "libOpenCL.so.1",
    "libcurl.so.4",
    "libdbus-1.so.3",
    "libgbm.so.1",
    "libportaudio.so.2",
    "libxkbfile.so.1",
    "libxml2.so.16",
    "libzbar.so.0",
]


@pytest.fixture(scope="module")
def opener(tmp_path_factory, base):
    """A project whose one package opens these libraries by name."""
    project = Project(tmp_path_factory.mktemp("opener"))
    code = "import ctypes\n" + "".join(f"ctypes.CDLL({name!r})\n" for name in OPENED)
    file, data = wheel("opener", {"opener.py": code})
    project.write({file: data})
    project.create(["opener"], more=f'[tool.uv.sources]\nopener = {{ path = "{file}" }}')
    project.environment = project.update_and_build()
    return project


def on_host(opener, directory, files, code, **variables):
    """Runs the code where /etc and /run hold these files and nothing else."""
    Project(directory).write({"etc/keep": "", "run/keep": ""} | files)
    assignments = [f"{name}={value}" for name, value in variables.items()]
    interpreter = opener.environment / "bin/python"
    command = [shutil.which("env"), "-i", *assignments, interpreter, "-c", code]
    mounts = "mount --bind run /run; mount --bind etc /etc"
    script = f"{mounts}; exec {shlex.join(map(str, command))}"
    return run([*UNSHARE, script], cwd=directory).stdout.strip()


def announcing(name, word):
    code = f'#include <stdio.h>\n__attribute__((constructor)) void f(void) {{ puts("{word}"); }}'
    return compile_c(code, name=name)


def test_every_library_has_a_supplier_and_opens(opener):
    rows = opener.json("why")
    assert {row["library"] for row in rows} >= set(OPENED)
    assert [row for row in rows if row["supplier"] == "none"] == []
    assert python(opener.environment, "import opener; print('opened')") == "opened"


def test_no_library_brings_a_second_python(opener):
    pins = json.loads((opener.generated / "default/x86_64-linux/pins.json").read_text())
    files = pins["layers"]["libraries"]["files"]
    assert len([file for file in files if file.startswith("zbar-")]) == 1
    assert [file for file in files if file.startswith(("python", "libpython", "pip-"))] == []


def test_curl_has_root_certificates(opener):
    code = """
import ctypes
curl = ctypes.CDLL("libcurl.so.4")
path = ctypes.c_char_p()
curl.curl_easy_init.restype = ctypes.c_void_p
CURLINFO_CAINFO = 0x100000 + 61
curl.curl_easy_getinfo(ctypes.c_void_p(curl.curl_easy_init()), CURLINFO_CAINFO, ctypes.byref(path))
print(open(path.value, "rb").read().count(b"BEGIN CERTIFICATE"))
"""
    assert int(python(opener.environment, code)) > 50


def test_dbus_reaches_the_system_bus(opener, tmp_path):
    code = """
import ctypes, socket, threading
bus = socket.socket(socket.AF_UNIX)
bus.bind("/run/dbus/system_bus_socket")
bus.listen()
bus.settimeout(20)
threading.Thread(target=ctypes.CDLL("libdbus-1.so.3").dbus_bus_get, args=(1, None)).start()
with bus.accept()[0] as client:
    print(client.makefile("rb").read(5))
"""
    assert on_host(opener, tmp_path, {"run/dbus/keep": ""}, code) == r"b'\x00AUTH'"


def test_libxml2_reads_the_hosts_catalogue(opener, tmp_path):
    catalogue = """<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
        <public publicId="-//Test" uri="file:///found.dtd"/></catalog>"""
    code = """
import ctypes
resolve = ctypes.CDLL("libxml2.so.16").xmlCatalogResolve
resolve.restype = ctypes.c_char_p
print(resolve(b"-//Test", None))
"""
    assert on_host(opener, tmp_path, {"etc/xml/catalog": catalogue}, code) == "b'file:///found.dtd'"


@pytest.mark.parametrize("top", ["etc", "run/opengl-driver/etc"])
def test_opencl_loads_the_hosts_vendor_unless_the_caller_names_another(opener, tmp_path, top):
    name = "libnvidia-opencl.so.1"
    files = {
        f"{top}/OpenCL/vendors/nvidia.icd": f"{name}\n",
        f"run/opengl-driver/lib/{name}": announcing(name, "host"),
        "own/own.icd": f"{tmp_path}/own/libown.so\n",
        "own/libown.so": announcing("libown.so", "own"),
    }
    code = """
import ctypes
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_int()))
"""
    assert on_host(opener, tmp_path, files, code) == "host"
    assert on_host(opener, tmp_path, files, code, OPENCL_VENDOR_PATH=tmp_path / "own") == "own"


def test_gbm_loads_the_hosts_back_end(opener, tmp_path):
    files = {"run/opengl-driver/lib/gbm/mock_gbm.so": announcing("mock_gbm.so", "loaded")}
    code = "import ctypes, os; ctypes.CDLL('libgbm.so.1').gbm_create_device(os.open(os.devnull, 0))"
    assert on_host(opener, tmp_path, files, code, GBM_BACKEND="mock").startswith("loaded")


def test_the_hosts_programs_inherit_no_path_in_the_store(opener, tmp_path):
    files = {"run/opengl-driver/lib/gbm/keep": "", "run/opengl-driver/etc/OpenCL/vendors/keep": ""}
    code = f"import opener, subprocess; subprocess.run([{shutil.which('env')!r}])"
    inherited = on_host(opener, tmp_path, files, code)
    assert "GBM_BACKENDS_PATH=/run/opengl-driver/lib/gbm" in inherited
    assert str(opener.environment.parent) not in inherited
