"""Knows libraries and programs by their names."""

import re
from collections.abc import Collection, Iterable

# The driver's libraries belong to the host's kernel module and must match its version.
DRIVER_PREFIXES = (
    "libEGL_nvidia.so",
    "libGLX_nvidia.so",
    "libcuda.so",
    "libcudadebugger.so",
    "libdxcore.so",
    "libnvcuvid.so",
    "libnvidia-",
    "libnvoptix.so",
    # WSL's driver has these too.
    "libcuda_loader.so",
    "libnvdx",
    "libnvwgf2umx.so",
    # Jetson's driver links or opens these libraries of the board.
    "libnvcucompat.so",
    "libnvcudla.so",
    "libnvcuextend.so",
    "libnvdla_",
    "libnvos.so",
    "libnvrm_",
    "libnvsci",
    "libnvsocsys.so",
    "libnvtegrahv.so",
    "libnvtracebuf.so",
)

# A dispatcher opens the host's drivers for graphics, OpenCL and databases.
DISPATCHERS = ("libEGL.", "libGLX.", "libOpenCL", "libgbm.", "libodbc", "libvulkan.")

# PAM reads the host's services and loads the modules that they name, so it must be the host's own.
PAM_PREFIXES = ("libpam.so", "libpam_misc.so", "libpamc.so")

# People start programs with these libraries of the host in LD_PRELOAD. The last ones are what those
# link and an environment may lack.
PRELOADED = (
    *("libjemalloc.so", "libjemalloc.so.1", "libjemalloc.so.2"),
    *("libmimalloc.so", "libmimalloc.so.2", "libmimalloc.so.3"),
    *("libtcmalloc.so", "libtcmalloc.so.4", "libtcmalloc_minimal.so", "libtcmalloc_minimal.so.4"),
    *("libprofiler.so", "libprofiler.so.0", "libtcmalloc_and_profiler.so.4"),
    *("libeatmydata.so", "libgtk3-nocsd.so.0", "libnss_wrapper.so", "libuid_wrapper.so"),
    *("libproxychains.so.4", "libsocket_wrapper.so", "libtbbmalloc_proxy.so.2"),
    *("libtbbmalloc.so.2", "libunwind.so.8"),
)

# A host has its root certificates in one of these files. Most have the first, and the others are
# Red Hat's and SUSE's.
CERTIFICATES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)

# A new terminal's description is only in one of these directories of the host.
TERMINFO = (
    *("/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo"),
    "/run/current-system/sw/share/terminfo",
)

# A name service is a module of a host's glibc that knows its users, groups or host names. Those
# that glibc itself ships are left out, since they call its private functions.
NAME_SERVICES = (
    *("aad", "authd", "cache", "cache_oslogin", "centrifydc", "himmelblau", "kanidm", "ldap"),
    *("altfiles", "extrausers", "lsass", "oslogin", "slurm", "sss", "systemd", "vas4", "winbind"),
    *("mdns", "mdns_minimal", "mdns4", "mdns4_minimal", "mdns6", "mdns6_minimal"),
    *("docker", "libvirt", "libvirt_guest", "myhostname", "mymachines", "resolve", "wins"),
)

GLIBC = frozenset(
    {
        "ld-linux-aarch64.so.1",
        "ld-linux-x86-64.so.2",
        "libBrokenLocale.so.1",
        "libanl.so.1",
        "libc.so.6",
        "libdl.so.2",
        "libm.so.6",
        "libmvec.so.1",
        "libpthread.so.0",
        "libresolv.so.2",
        "librt.so.1",
        "libthread_db.so.1",
        "libutil.so.1",
    }
)

# Every manylinux wheel expects these of the system, besides glibc.
BASELINE = ("libgcc_s.so.1", "libstdc++.so.6", "libz.so.1")

COMPILER_TOOLS = (
    *("c++", "cc", "cpp", "g++", "gcc", "gcc-ar", "gcc-nm", "gcc-ranlib"),
    *("ar", "as", "c++filt", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip"),
)

_OTHER_LIBC = re.compile(r"libc\.musl-.*|ld-musl-.*|libc\.so(\.(1|7|12|\d+\.\d+))?")
_DISTRIBUTIONS = (
    "alma|almalinux|alpine|amazon|amazonlinux|amzn|archlinux|azurelinux|centos|debian|fedora|glibc|"
    r"manylinux|mariner|musl|opensuse|oraclelinux|redhat|rhel|rocky|sles|suse|ubuntu|el(?=\d)"
)
_DISTRIBUTION = re.compile(rf"(?i)(?<![a-z])(?:(?:{_DISTRIBUTIONS})(?![a-z])(?:[-_.]?\d+)*_?)+")
_LIBRARY = re.compile(r"\.so($|\.)")


def is_mac(platform: str) -> bool:
    return platform.endswith("-darwin")


def is_driver(name: str) -> bool:
    return name.startswith(DRIVER_PREFIXES)


def is_pam(name: str) -> bool:
    return name.startswith(PAM_PREFIXES)


def is_of_the_host(name: str) -> bool:
    """Tells whether only the host can supply the library."""
    return is_driver(name) or is_pam(name)


def without_distribution(path: str) -> str:
    """Returns what the copies of a file share, where a wheel has one for each distribution."""
    return _DISTRIBUTION.sub("*", path)


def unreplaced(failing: Collection[str], paths: Iterable[str]) -> list[str]:
    """Returns those of the failing files that have no working copy for another distribution."""
    working = {without_distribution(path) for path in paths if path not in failing}
    return [path for path in failing if without_distribution(path) not in working]


def is_other_libc(name: str) -> bool:
    """Tells whether a file that needs this library was built for musl, Android or a Unix."""
    return _OTHER_LIBC.fullmatch(name) is not None


def is_library(file_name: str) -> bool:
    return _LIBRARY.search(file_name) is not None
