"""The host's name services and drivers may come into an environment, and nothing else does."""

import glob
import os
import socket
import struct
import threading
from pathlib import Path

import pytest
from support.hosts import FOREIGN, as_a_user, mock, on_host
from support.project import Project, python, run
from support.wheels import compile_c

from gen2nix.builders.bootstrap import elf, libc

HOST = "usr/lib/x86_64-linux-gnu"
LAYOUTS = [HOST, "usr/lib64", "usr/lib"]
SWITCH = "passwd: files {0}\ngroup: files {0} # a remark\nhosts: files {0}\n"
NAME_SERVICE = """
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
static struct passwd ada = {"ada", "x", 54321, 54322, "", "/home/ada", "/bin/sh"};
static char *members[] = {"ada", 0}, *addresses[] = {"\\300\\0\\2\\7", 0};
static struct group lab = {"lab", "x", 54322, members};
static struct hostent node = {"node.local", members + 1, AF_INET, 4, addresses};
int _nss_NAME_getpwuid_r(uid_t id, struct passwd *user) { *user = ada; return id == 54321; }
int _nss_NAME_getpwnam_r(char *name, struct passwd *user) { *user = ada; return *name == 'a'; }
int _nss_NAME_getgrgid_r(gid_t id, struct group *group) { *group = lab; return id == 54322; }
int _nss_NAME_gethostbyname2_r(char *name, int family, struct hostent *host, char *buffer,
                               long size, int *error, int *host_error) {
  *host = node;
  *host_error = HOST_NOT_FOUND;
  return family == AF_INET && *name == 'n';
}
"""
LOOK_UP = """
import ctypes, grp, os, pwd, socket
libc = ctypes.CDLL(None)
libc.getpwuid.restype = ctypes.c_void_p
print(pwd.getpwuid(54321).pw_name, os.path.expanduser("~ada"), grp.getgrgid(54322).gr_mem)
print(socket.getaddrinfo("node.local", 80, type=socket.SOCK_STREAM)[0][4], bool(libc.getpwuid(54321)))
for lookup in (
    lambda: pwd.getpwuid(7654),
    lambda: pwd.getpwnam("54321"),
    lambda: socket.getaddrinfo("other.local", 80),
    lambda: socket.getaddrinfo("node.local", 80, flags=socket.AI_NUMERICHOST),
):
    try:
        print(lookup())
    except (KeyError, OSError):
        pass
"""
MAPPED = """
words = set(open("/proc/self/maps").read().split())
print(*sorted(word for word in words if ".so" in word and not word.startswith("/nix/")))
"""
DISPLAY = """
import ctypes
egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetPlatformDisplay.restype = ctypes.c_void_p
egl.eglQueryString.restype = ctypes.c_char_p
SURFACELESS = 0x31DD
VENDOR = 0x3053
display = ctypes.c_void_p(egl.eglGetPlatformDisplay(SURFACELESS, None, None))
print(egl.eglInitialize(display, None, None), egl.eglQueryString(display, VENDOR).decode())
"""


def look_up_output(native_code_finds_user):
    return ["ada /home/ada ['ada']", f"('192.0.2.7', 80) {native_code_finds_user}"]


@pytest.fixture
def plain(base):
    return (base.directory / "result").resolve()


@pytest.mark.parametrize("directory", LAYOUTS)
def test_the_hosts_name_service_serves_native_code_too(plain, tmp_path, directory):
    module = mock("libnss_sss.so.2", "", code=NAME_SERVICE.replace("NAME", "sss"))
    files = {f"{directory}/libnss_sss.so.2": module, "etc/nsswitch.conf": SWITCH.format("sss")}
    assert on_host(tmp_path, plain, files, LOOK_UP) == look_up_output(native_code_finds_user=True)


def test_the_hosts_getent_takes_the_place_of_a_module_that_does_not_load(plain, tmp_path):
    candidates = [f"/{directory}/libnss_extrausers.so.2" for directory in LAYOUTS]
    (real,) = filter(os.path.exists, candidates)
    code = NAME_SERVICE.replace("NAME", "extrausers")
    module = mock("libnss_extrausers.so.2", "libselinux.so.1", code=code)
    Project(tmp_path).write({"module": module, "switch": SWITCH.format("extrausers")})
    host = f"mount --bind {tmp_path}/module {real}"
    host += f"; mount --bind {tmp_path}/switch /etc/nsswitch.conf"
    lines = as_a_user(plain, LOOK_UP, host).stdout.splitlines()
    assert lines == look_up_output(native_code_finds_user=False)


def test_a_getent_that_hangs_is_given_up(plain, tmp_path):
    Project(tmp_path).write({"getent": "#!/bin/sh\nexec /bin/sleep 60\n"})
    Project(tmp_path).write({"switch": SWITCH.format("absent")})
    (tmp_path / "getent").chmod(0o755)
    host = f"mount --bind {tmp_path}/getent /usr/bin/getent"
    host += f"; mount --bind {tmp_path}/switch /etc/nsswitch.conf"
    code = """
import pwd, time
start = time.time()
try:
    pwd.getpwuid(7654)
except KeyError:
    print(time.time() - start)
"""
    assert 1 < float(as_a_user(plain, code, host).stdout) < 30


def test_nscd_is_asked_as_on_nixos(plain, tmp_path):
    def serve():
        fields = [b"ada\0", b"x\0", b"\0", b"/home/ada\0", b"/bin/sh\0"]
        sizes = list(map(len, fields))
        response = struct.pack("9i", 2, 1, *sizes[:2], 54321, 54322, *sizes[2:]) + b"".join(fields)
        for _ in ("for the shared cache", "for the user"):
            with server.accept()[0] as client:
                if client.recv(100).endswith(b"54321\0"):
                    client.sendall(response)

    (tmp_path / "var/run/nscd").mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "var/run/nscd/socket"))
        server.listen()
        threading.Thread(target=serve, daemon=True).start()
        code = "import pwd; print(pwd.getpwuid(54321).pw_name)"
        assert on_host(tmp_path, plain, {}, code) == ["ada"]


@pytest.mark.parametrize("glibc", ["2.34", "2.39"])
def test_iconv_has_every_character_set_with_no_variable(project, tmp_path, glibc):
    project.create().set(f'glibc = "{glibc}"')
    code = """
import ctypes, glob, os
libc = ctypes.CDLL(None)
libc.iconv_open.restype = ctypes.c_long
words = open("/proc/self/maps").read().split()
(directory,) = {os.path.dirname(word) for word in words if word.endswith("/libc.so.6")}
names = set()
for file in glob.glob(directory + "/gconv/**/gconv-modules*", recursive=True):
    if not file.endswith(("s", ".conf")):
        continue
    for line in open(file, "rb"):
        fields = line.split()
        if fields[:1] == [b"module"] and fields[2] == b"INTERNAL":
            names.add(fields[1])
failed = [name for name in names if libc.iconv_open(b"UTF-8", name) == -1]
print(len(names) > 200, failed, "GCONV_PATH" in os.environ)
"""
    assert on_host(tmp_path / "host", project.update_and_build(), {}, code) == ["True [] False"]


@pytest.mark.parametrize("glibc", ["2.34", "2.39"])
def test_more_room_for_preloads_changes_one_tunable_alone(project, tmp_path, glibc):
    project.create().set(f'glibc = "{glibc}"')
    usual = Path(elf.read_path(project.update_and_build() / "bin/python").interpreter)
    roomier = tmp_path / "loader"
    roomier.write_bytes(libc.with_room_for_preloads(usual.read_bytes()))
    roomier.chmod(0o755)
    expected = run([usual, "--list-tunables"]).stdout.replace("tls: 0x200 ", "tls: 0x1000 ")
    assert "tls: 0x1000 " in expected
    assert run([roomier, "--list-tunables"]).stdout == expected


@pytest.fixture(scope="module")
def rendering(base, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rendering")).create()
    project.set('system-libraries = ["libEGL.so.1", "libodbc.so.2"]')
    return project.update_and_build()


def vendor(name, needs="libhelper.so.1", directory="usr/share"):
    """An EGL driver that stays loaded, though it then turns out to be no driver at all."""
    links = {need: mock(need, "") for need in needs.split()}
    library = compile_c("", name=name, links=links, flags=["-nostdlib", "-Wl,-z,nodelete"])
    listing = f'{{"file_format_version": "1.0.0", "ICD": {{"library_path": "{name}"}}}}'
    if "mesa" in name:
        file = "50_mesa.json"
    elif "nvidia" in name:
        file = "10_nvidia.json"
    else:
        file = "1.json"
    return {
        f"{directory}/glvnd/egl_vendor.d/{file}": listing,
        f"{HOST}/{name}": library,
        f"{HOST}/libhelper.so.1": mock("libhelper.so.1", "libstdc++.so.6 libm.so.6"),
        f"{HOST}/libstdc++.so.6": FOREIGN,
        f"{HOST}/libm.so.6": FOREIGN,
    }


@pytest.mark.parametrize("directory", ["usr/share", "etc", "run/opengl-driver/share"])
@pytest.mark.parametrize("name", ["libEGL_nvidia.so.0", "libEGL_other.so.0"])
def test_a_graphics_driver_of_the_host_gets_its_own_libraries(rendering, tmp_path, name, directory):
    lines = on_host(tmp_path, rendering, vendor(name, directory=directory), DISPLAY + MAPPED)
    assert lines == ["1 Mesa Project", f"/{HOST}/{name} /{HOST}/libhelper.so.1"]


@pytest.mark.parametrize(
    ("device", "needs", "variables", "is_taken"),
    [
        ("dev/dri/renderD128", "libhelper.so.1", [], True),
        ("dev/dri/renderD128", "libhelper.so.1", ["LIBGL_ALWAYS_SOFTWARE=1"], False),
        ("dev/dri/renderD128", "libabsent.so.1", [], False),
        ("dev/dri/card0", "libhelper.so.1", [], False),
    ],
)
def test_the_hosts_mesa_is_tried_where_it_has_a_gpu_and_ours_follows(
    rendering, tmp_path, device, needs, variables, is_taken
):
    files = vendor("libEGL_mesa.so.0", needs) | {device: ""}
    code = "import ctypes; ctypes.CDLL('libEGL.so.1').eglGetDisplay(None)" + MAPPED
    code += "print('libgallium' in open('/proc/self/maps').read())"
    mapped, has_ours = on_host(tmp_path, rendering, files, code, variables)
    assert (f"/{HOST}/libEGL_mesa.so.0" in mapped, has_ours) == (is_taken, str(not is_taken))


def test_nothing_else_of_the_host_comes_in(rendering, tmp_path):
    """Each directory of the host has every library that the environment has or may ask for."""
    directories = python(rendering, "import _gen2nix; print(*_gen2nix.settings['libraries'])")
    names = set()
    for directory in directories.split():
        names.update(glob.glob("*.so*", root_dir=directory))
    strangers = ["libidn2.so.0", "libhelper.so.1", "libGLX_other.so.0", "libnss_unlisted.so.2"]
    decoy = compile_c("", flags=["-nostdlib", "-Wl,-z,nodelete"])
    layouts = (HOST, f"{HOST}/odbc", "usr/lib64", "usr/lib", "lib64", "run/opengl-driver/lib")
    files = {}
    for directory in layouts:
        for name in (*names, *strangers):
            files[f"{directory}/{name}"] = decoy
    files["etc/nsswitch.conf"] = SWITCH.format("unlisted")
    code = f"""{DISPLAY}
import ctypes.util, pwd, socket, sqlite3, ssl, threading, tkinter
ctypes.CDLL("libodbc.so.2")
ctypes.CDLL(None).backtrace(ctypes.create_string_buffer(8), 1)
for name in {strangers}:
    try:
        print(ctypes.CDLL(name))
    except OSError:
        pass
try:
    pwd.getpwuid(54321)
except KeyError:
    pass
{MAPPED}"""
    assert on_host(tmp_path, rendering, files, code) == ["1 Mesa Project", ""]
