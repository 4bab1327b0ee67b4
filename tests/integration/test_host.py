"""What may come from the host, which is its directory and its drivers, and that nothing else does."""

import glob
import os
import socket
import struct
import threading

import pytest
from support.hosts import FOREIGN, as_a_user, mock, on_host
from support.project import Project, python
from support.wheels import compile_c

HOST = "usr/lib/x86_64-linux-gnu"
LAYOUTS = [HOST, "usr/lib64", "usr/lib"]
SWITCH = "passwd: files {0}\ngroup: files {0} # a remark\nhosts: files {0}\n"
DIRECTORY = """
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
static struct passwd ada = {"ada", "x", 54321, 54322, "", "/home/ada", "/bin/sh"};
static char *members[] = {"ada", 0}, *addresses[] = {"\\300\\0\\2\\7", 0};
static struct group lab = {"lab", "x", 54322, members};
static struct hostent node = {"node.local", members + 1, AF_INET, 4, addresses};
int _nss_NAME_getpwuid_r(uid_t id, struct passwd *it) { *it = ada; return id == 54321; }
int _nss_NAME_getpwnam_r(char *name, struct passwd *it) { *it = ada; return *name == 'a'; }
int _nss_NAME_getgrgid_r(gid_t id, struct group *it) { *it = lab; return id == 54322; }
int _nss_NAME_gethostbyname2_r(char *name, int family, struct hostent *it, char *b, long n, int *e, int *why) {
  *it = node, *why = HOST_NOT_FOUND;
  return family == AF_INET && *name == 'n';
}
"""
LOOK_UP = """
import ctypes, grp, os, pwd, socket
libc = ctypes.CDLL(None)
libc.getpwuid.restype = ctypes.c_void_p
print(pwd.getpwuid(54321).pw_name, os.path.expanduser("~ada"), grp.getgrgid(54322).gr_mem)
print(socket.getaddrinfo("node.local", 80, type=socket.SOCK_STREAM)[0][4], bool(libc.getpwuid(54321)))
for question in (
    lambda: pwd.getpwuid(7654),
    lambda: pwd.getpwnam("54321"),
    lambda: socket.getaddrinfo("other.local", 80),
    lambda: socket.getaddrinfo("node.local", 80, flags=socket.AI_NUMERICHOST),
):
    try: print(question())
    except (KeyError, OSError): pass
"""
FOUND = ["ada /home/ada ['ada']", "('192.0.2.7', 80) {}"]
MAPPED = """
print(*sorted({it for it in open("/proc/self/maps").read().split() if ".so" in it and not it.startswith("/nix/")}))
"""
DISPLAY = """
import ctypes
egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetPlatformDisplay.restype, egl.eglQueryString.restype = ctypes.c_void_p, ctypes.c_char_p
SURFACELESS, VENDOR = 0x31DD, 0x3053
display = ctypes.c_void_p(egl.eglGetPlatformDisplay(SURFACELESS, None, None))
print(egl.eglInitialize(display, None, None), egl.eglQueryString(display, VENDOR).decode())
"""


@pytest.fixture
def plain(base):
    return (base.directory / "result").resolve()


@pytest.mark.parametrize("directory", LAYOUTS)
def test_the_hosts_name_service_serves_native_code_too(plain, tmp_path, directory):
    module = mock("libnss_sss.so.2", "", code=DIRECTORY.replace("NAME", "sss"))
    files = {f"{directory}/libnss_sss.so.2": module, "etc/nsswitch.conf": SWITCH.format("sss")}
    assert on_host(tmp_path, plain, files, LOOK_UP) == [it.format(True) for it in FOUND]


def test_the_hosts_getent_stands_in_for_a_module_that_does_not_load(plain, tmp_path):
    (directory,) = [it for it in LAYOUTS if os.path.exists(f"/{it}/libnss_extrausers.so.2")]
    real, code = f"/{directory}/libnss_extrausers.so.2", DIRECTORY.replace("NAME", "extrausers")
    module = mock("libnss_extrausers.so.2", "libselinux.so.1", code=code)
    Project(tmp_path).write({"module": module, "switch": SWITCH.format("extrausers")})
    host = (
        f"mount --bind {tmp_path}/module {real}; mount --bind {tmp_path}/switch /etc/nsswitch.conf"
    )
    assert as_a_user(plain, LOOK_UP, host).stdout.splitlines() == [it.format(False) for it in FOUND]


def test_a_getent_that_hangs_is_given_up(plain, tmp_path):
    Project(tmp_path).write({"getent": "#!/bin/sh\nexec /bin/sleep 60\n"})
    Project(tmp_path).write({"switch": SWITCH.format("absent")})
    (tmp_path / "getent").chmod(0o755)
    host = f"mount --bind {tmp_path}/getent /usr/bin/getent"
    host += f"; mount --bind {tmp_path}/switch /etc/nsswitch.conf"
    code = "import pwd, time\nstart = time.time()\ntry: pwd.getpwuid(7654)\n"
    code += "except KeyError: print(time.time() - start)"
    assert 1 < float(as_a_user(plain, code, host).stdout) < 30


def test_nscd_is_asked_as_on_nixos(plain, tmp_path):
    def serve():
        fields = [b"ada\0", b"x\0", b"\0", b"/home/ada\0", b"/bin/sh\0"]
        sizes = list(map(len, fields))
        answer = struct.pack("9i", 2, 1, *sizes[:2], 54321, 54322, *sizes[2:]) + b"".join(fields)
        for _ in ("for the shared cache", "for the user"):
            with server.accept()[0] as client:
                if client.recv(100).endswith(b"54321\0"):
                    client.sendall(answer)

    (tmp_path / "var/run/nscd").mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "var/run/nscd/socket"))
        server.listen()
        threading.Thread(target=serve, daemon=True).start()
        assert on_host(tmp_path, plain, {}, "import pwd; print(pwd.getpwuid(54321).pw_name)") == [
            "ada"
        ]


@pytest.mark.parametrize("glibc", ["2.34", "2.39"])
def test_iconv_has_every_character_set_with_no_variable(project, tmp_path, glibc):
    project.create().set(f'glibc = "{glibc}"')
    code = """
import ctypes, glob, os
libc = ctypes.CDLL(None)
libc.iconv_open.restype = ctypes.c_long
(directory,) = {os.path.dirname(it) for it in open("/proc/self/maps").read().split() if it.endswith("/libc.so.6")}
lines = [it.split() for file in glob.glob(directory + "/gconv/**/gconv-modules*", recursive=True) if file.endswith(("s", ".conf")) for it in open(file, "rb")]
names = {it[1] for it in lines if it[:1] == [b"module"] and it[2] == b"INTERNAL"}
print(len(names) > 200, [it for it in names if libc.iconv_open(b"UTF-8", it) == -1], "GCONV_PATH" in os.environ)
"""
    assert on_host(tmp_path / "host", project.update_and_build(), {}, code) == ["True [] False"]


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
    file = "50_mesa.json" if "mesa" in name else "10_nvidia.json" if "nvidia" in name else "1.json"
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
    said = on_host(tmp_path, rendering, vendor(name, directory=directory), DISPLAY + MAPPED)
    assert said == ["1 Mesa Project", f"/{HOST}/{name} /{HOST}/libhelper.so.1"]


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
    directories = python(
        rendering, "import _gen2nix; print(*_gen2nix.settings['libraries'])"
    ).split()
    names = {path.rpartition("/")[2] for it in directories for path in glob.glob(f"{it}/*.so*")}
    strangers = ["libidn2.so.0", "libhelper.so.1", "libGLX_other.so.0", "libnss_unlisted.so.2"]
    decoy = compile_c("", flags=["-nostdlib", "-Wl,-z,nodelete"])
    layouts = (HOST, f"{HOST}/odbc", "usr/lib64", "usr/lib", "lib64", "run/opengl-driver/lib")
    files = {f"{directory}/{name}": decoy for directory in layouts for name in (*names, *strangers)}
    files["etc/nsswitch.conf"] = SWITCH.format("unlisted")
    code = f"""{DISPLAY}
import ctypes.util, pwd, socket, sqlite3, ssl, threading, tkinter
ctypes.CDLL("libodbc.so.2"), ctypes.CDLL(None).backtrace(ctypes.create_string_buffer(8), 1)
for name in {strangers}:
    try: print(ctypes.CDLL(name))
    except OSError: pass
try: pwd.getpwuid(54321)
except KeyError: pass
{MAPPED}"""
    assert on_host(tmp_path, rendering, files, code) == ["1 Mesa Project", ""]
