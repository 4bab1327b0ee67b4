"""Knows libraries and programs by their names."""

import re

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

COMPILER_TOOLS = (
    *("c++", "cc", "cpp", "g++", "gcc", "gcc-ar", "gcc-nm", "gcc-ranlib"),
    *("ar", "as", "c++filt", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip"),
)

_OTHER_LIBC = re.compile(r"libc\.musl-.*|ld-musl-.*|libc\.so(\.(7|12|\d+\.\d+))?")
_LIBRARY = re.compile(r"\.so($|\.)")


def is_driver(name: str) -> bool:
    return name.startswith(DRIVER_PREFIXES)


def is_other_libc(name: str) -> bool:
    """Tells whether a file that needs this library was built for musl, Android or a BSD."""
    return _OTHER_LIBC.fullmatch(name) is not None


def is_library(file_name: str) -> bool:
    return _LIBRARY.search(file_name) is not None
