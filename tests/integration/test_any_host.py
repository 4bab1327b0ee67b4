"""An environment takes the host's trust and policy, and makes up for what a bare host lacks."""

from pathlib import Path

import pytest
from support import certificates
from support.hosts import FOREIGN, as_a_user, mock, on_host
from support.index import Index
from support.project import Project, python, run
from support.wheels import compile_c, library, loader, wheel

from gen2nix.builders.bootstrap import names

HOST = "usr/lib/x86_64-linux-gnu"
TRUSTED = """
import ctypes, ssl
context = ssl.create_default_context()
print(context.cert_store_stats()["x509_ca"], ssl.get_default_verify_paths().cafile)
curl = ctypes.CDLL("libcurl.so.4")
curl.curl_easy_init.restype = ctypes.c_void_p
file = ctypes.c_char_p()
CAINFO = 0x100000 + 61
curl.curl_easy_getinfo(ctypes.c_void_p(curl.curl_easy_init()), CAINFO, ctypes.byref(file))
print(open(file.value).read().count("BEGIN CERTIFICATE"))
"""
POLICY = """
config_diagnostics = 1
openssl_conf = init
[init]
providers = providers
ssl_conf = ssl
alg_section = algorithms
[providers]
default = on
legacy = on
[on]
activate = 1
[ssl]
system_default = policy
[policy]
MinProtocol = TLSv1.3
Ciphersuites = TLS_AES_256_GCM_SHA384
[algorithms]
an-option-of-this-distribution = yes
"""
STARTS = """
import subprocess
def run(script):
    return subprocess.check_output(script, shell=True, executable="/bin/bash", text=True)
"""
# An allocator keeps about so much for each thread, where the loader must find room at the start.
ALLOCATOR = """
__attribute__((tls_model("initial-exec"))) __thread char cache[3000];
int allocator(void) { return cache[0] + 7; }
"""


@pytest.fixture
def plain(base):
    return (base.directory / "result").resolve()


@pytest.fixture(scope="module")
def guest(base, tmp_path_factory):
    """An environment with libcurl, the driver finder, and a package that starts /bin/bash."""
    index = Index()
    index.add(wheel("starter", {"starter.py": STARTS}))
    project = Project(tmp_path_factory.mktemp("guest")).create(["starter"], index=index)
    project.set('system-libraries = ["libcurl.so.4", "libcuda.so.1"]')
    environment = project.update_and_build()
    index.close()
    return environment


@pytest.mark.parametrize("file", names.CERTIFICATES)
def test_only_the_hosts_certificates_are_trusted_where_it_has_any(guest, tmp_path, file):
    certificates.for_loopback(tmp_path)
    files = {file.lstrip("/"): (tmp_path / "ca.pem").read_bytes()}
    assert on_host(tmp_path / "host", guest, files, TRUSTED) == [f"1 {file}", "1"]


def test_a_host_without_certificates_gets_ours(guest, tmp_path):
    of_python, of_curl = on_host(tmp_path, guest, {}, TRUSTED)
    assert int(of_python.split()[0]) == int(of_curl) > 50


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NIX_SSL_CERT_FILE"])
def test_the_users_certificates_come_before_the_hosts(plain, tmp_path, variable):
    certificates.for_loopback(tmp_path)
    code = "import ssl; print(ssl.create_default_context().cert_store_stats()['x509_ca'])"
    assert python(plain, code, {variable: tmp_path / "ca.pem"}) == "1"


@pytest.mark.parametrize("file", ["etc/ssl/openssl.cnf", "etc/pki/tls/openssl.cnf"])
def test_the_hosts_policy_holds_as_far_as_our_openssl_knows_it(plain, tmp_path, file):
    code = """
import hashlib, ssl
ciphers = ssl.create_default_context().get_ciphers()
print(*[c["name"] for c in ciphers if c["protocol"] == "TLSv1.3"], hashlib.new("md4").name)
"""
    assert on_host(tmp_path, plain, {file: POLICY}, code) == ["TLS_AES_256_GCM_SHA384 md4"]


@pytest.mark.parametrize("directory", ["usr/share/terminfo", "home/.terminfo"])
def test_a_terminal_that_only_the_host_knows(plain, tmp_path, directory):
    (tmp_path / directory).mkdir(parents=True)
    run(["tic", "-o", tmp_path / directory, "-"], input="novel|a terminal,\n\tcolors#12,\n")
    code = "import curses; curses.setupterm('novel'); print(curses.tigetnum('colors'))"
    assert on_host(tmp_path, plain, {}, code) == ["12"]


def test_the_hosts_pam_and_its_modules_get_the_hosts_libraries(guest, tmp_path):
    opens = 'void *dlopen(char *, int); int f(void) { return !!dlopen("/lib/pam_a.so", 2); }'
    files = {
        f"{HOST}/libpam.so.0": mock("libpam.so.0", "libaudit.so.1", code=opens),
        f"{HOST}/libaudit.so.1": mock("libaudit.so.1", ""),
        "lib/pam_a.so": mock("pam_a.so", "libselinux.so.1 libz.so.1"),
        f"{HOST}/libselinux.so.1": mock("libselinux.so.1", ""),
        f"{HOST}/libz.so.1": FOREIGN,
    }
    code = "import ctypes.util; print(ctypes.CDLL(ctypes.util.find_library('pam')).f())"
    assert on_host(tmp_path, guest, files, code) == ["1"]


@pytest.mark.parametrize("preload", ["libjemalloc.so.2", f"/{HOST}/libjemalloc.so.2"])
def test_an_allocator_is_preloaded_with_and_without_the_finder(guest, plain, tmp_path, preload):
    files = {f"{HOST}/libjemalloc.so.2": mock("libjemalloc.so.2", "libstdc++.so.6", code=ALLOCATOR)}
    code = f"""
import os, sys
code = "import ctypes; print(ctypes.CDLL(None).allocator())"
os.execve(sys.executable, [sys.executable, "-c", code], {{"LD_PRELOAD": {preload!r}}})
"""
    for environment in (guest, plain):
        assert on_host(tmp_path, environment, files, code) == ["7"]


def test_a_bare_host_has_utf_8_and_time_zones(plain, tmp_path):
    code = """
import locale, time
print(locale.setlocale(locale.LC_ALL, ""), locale.nl_langinfo(locale.CODESET), time.tzname[0])
"""
    variables = ["LANG=C.UTF-8", "TZ=Asia/Tokyo"]
    assert on_host(tmp_path, plain, {}, code, variables) == ["C.UTF-8 UTF-8 JST"]


def test_bash_and_an_unpatched_program_start_on_a_bare_host(guest, tmp_path):
    files = {"script": "#!/bin/bash -e\necho $1\n", "program": Path("/bin/echo").read_bytes()}
    Project(tmp_path).write(files)
    for name in files:
        (tmp_path / name).chmod(0o755)
    code = """
import os, starter, subprocess, sys
print(starter.run("words=(a b); echo ${#words[@]}"), end="", flush=True)
subprocess.run(["../script", "of a script"], cwd="home")
subprocess.run(iter(["program", "of a program"]), env={"PATH": "/"})
subprocess.run([sys.executable, "-c", "import os; print(os.readlink('/proc/self/exe')[-10:])"])
try:
    subprocess.run(["/bin/absent"])
except FileNotFoundError as error:
    print(error.filename, flush=True)
os.execv("/bin/bash", ["bash", "-c", "echo last"])
"""
    lines = ["2", "of a script", "of a program", "python3.12", "/bin/absent", "last"]
    assert on_host(tmp_path, guest, files, code) == lines


def test_a_late_wheel_gets_our_libraries_first_and_then_the_hosts(guest, tmp_path):
    own_path = ["-Wl,--enable-new-dtags,-rpath,$ORIGIN"]
    late = {
        "libplain.so": library("libplain.so", needs=["libcurl.so.4", "libglib-2.0.so.0"]),
        "libhiding.so": library("libhiding.so", needs=["libstdc++.so.6"], flags=own_path),
    }
    Project(tmp_path).write(late)
    run([guest / "bin/python", "-m", "venv", "--without-pip", tmp_path / "venv"])
    code = f"""
import ctypes
for name in {list(late)}:
    ctypes.CDLL("{tmp_path}/" + name)
words = open("/proc/self/maps").read().split()
for name in "libcurl.", "libstdc++.", "libglib-":
    print(any(name in word and word.startswith("/nix/") for word in words))
"""
    assert python(tmp_path / "venv", code).split() == ["True", "True", "False"]
    refused = run([guest / "bin/python", "-c", code], status=1).stderr
    assert "libglib-2.0.so.0: cannot open" in refused


def test_a_copy_of_an_environment_can_be_changed_and_activated(guest):
    code = """
import pathlib, shutil, subprocess, sys
shutil.copytree(sys.prefix, "copy", symlinks=True)
(module,) = pathlib.Path("copy").glob("lib/*/site-packages/starter.py")
module.write_text("print('changed')")
shutil.rmtree(module.with_name("__pycache__"))
subprocess.run(["copy/bin/python", "-c", "import starter"], check=True)
subprocess.run(["/bin/sh", "-c", f". {sys.prefix}/bin/activate; command -v python"], check=True)
"""
    assert as_a_user(guest, code).stdout.split() == ["changed", f"{guest}/bin/python"]


def test_the_setting_leaves_the_standard_library_as_it_is(project, plain, tmp_path):
    code = """
import ctypes.util, grp, importlib.metadata, os, pathlib, pwd, shutil, socket, ssl, subprocess, sys
import types, zipfile
changed = set()
def visit(name, value):
    code = getattr(getattr(value, "__func__", value), "__code__", None)
    if isinstance(code, types.CodeType) and ("_gen2nix" in code.co_filename or "/startup/" in code.co_filename):
        changed.add(name)
for name, module in list(sys.modules.items()):
    if name.partition(".")[0] in sys.stdlib_module_names:
        for value in list(vars(module).values()):
            visit(name, value)
            if isinstance(value, type) and value.__module__ == name:
                for member in list(vars(value).values()):
                    visit(name, member)
print(*sorted(changed))
"""
    variables = ["GEN2NIX_PROJECT_ROOT=/"]
    (changed,) = on_host(tmp_path / "host", plain, {}, code, variables)
    page = (Path(__file__).parents[2] / "docs/hosts.md").read_text()
    patches = page.partition("## Patches of the standard library")[2]
    assert len(changed.split()) > 8
    for module in changed.split():
        assert f"`{module}" in patches

    project.create().set("patch-stdlib = false")
    assert on_host(tmp_path / "host", project.update_and_build(), {}, code, variables) == [""]


def misaligned(name):
    """Returns a library whose last segment claims an alignment that it lacks."""
    data = bytearray(library(name, value=3))
    headers = [64 + 56 * index for index in range(data[56])]
    last = [at for at in headers if data[at : at + 4] == b"\1\0\0\0"][-1]
    data[last + 48 : last + 56] = (2**21).to_bytes(8, "little")
    return bytes(data)


def test_files_for_other_distributions_stop_no_build(project, index, tmp_path):
    def needing(library_name, version):
        script = tmp_path / version
        script.write_text(f"{version} {{ global: g; }};")
        newer = library(library_name, "g", flags=[f"-Wl,--version-script={script}"])
        return compile_c("int g(void); int f(void) { return g(); }", links={library_name: newer})

    files = {
        "multi/__init__.py": loader("debian12/core.so", "f"),
        "multi/debian12/core.so": misaligned("core.so"),
        "multi/centos7/core.so": library("core.so", needs=["libssl.so.10"]),
        "multi/fedora_50/core.so": needing("libm.so.6", "GLIBC_2.99"),
        "multi/rhel-11/core.so": needing("libz.so.1", "ZLIB_9"),
        "multi/suse/core.so": library("core.so")[:3000],
    }
    index.add(wheel("multi", files))
    environment = project.create(["multi"], index=index).update_and_build()
    assert python(environment, "import multi; print(multi.value)") == "3"


def test_an_optional_library_is_offered_with_a_setting_that_supplies_it(project, index):
    part = "from ctypes.util import find_library\nlibrary = find_library('qhull_r')\n"
    files = {"large/__init__.py": "x = 1\n" * 1000, "large/hulls.py": part}
    index.add(wheel("large", files))
    environment = project.create(["large"], index=index).update_and_build()
    code = "from large.hulls import library; assert library, 'Qhull is not installed'"
    assert "`gen2nix doctor" in as_a_user(environment, code, status=1).stderr.splitlines()[-1]

    setting = 'packages.large.system-libraries = ["libqhull_r.so"]'
    assert setting in project.gen2nix("why", "large").stdout
    assert setting in project.gen2nix("doctor", status=None).stdout
    project.set(setting)
    python(project.update_and_build(), code)
    assert setting not in project.gen2nix("why").stdout
