"""A mock of a Mac: gen2nix and Nix are told that they run on one, and nixpkgs is the mock.

The programs are Linux's all the same, so a Mac's wheels are installed and their code is not loaded.
"""

import os
import sys

from support.project import Project

MAC = "aarch64-darwin"
# A file for a Mac on Arm starts so.
MACH_O = b"\xcf\xfa\xed\xfe\x0c\0\0\x01".ljust(32, b"\0")

# What nixpkgs has only for Linux must not even be evaluated.
OVERLAY = """pkgs: {
  autoPatchelfHook = throw "autoPatchelfHook is for Linux";
  patchelf = throw "patchelf is for Linux";
  jq.drvPath = throw "it is not available on the requested platform";
  file = pkgs.stdenv.mkDerivation {
    name = "file-5";
    buildCommand = "mkdir -p $out/lib; ln -s ${pkgs.file.out}/lib/libmagic.so.1 $out/lib/libmagic.dylib";
  };
}"""

_SITECUSTOMIZE = f"""
import os, sys

def refuse_linux(event, arguments):
    if event in ("open", "os.listdir", "os.scandir", "subprocess.Popen"):
        path = str(arguments[0])
        assert not path.startswith(("/proc/", "/sys/")), path
        assert not path.endswith(("ldconfig", "patchelf", "readelf", "unshare")), path

if sys.executable == {sys.executable!r}:
    os.uname = lambda: os.uname_result(("Darwin", "mac", "24.0.0", "", "arm64"))
    del os.sched_getaffinity
    sys.modules["isal"] = None
    sys.addaudithook(refuse_linux)
"""


def on_a_mac(directory, scratch):
    """Returns the project as a Mac sees it, whose temporary directory lies behind a link."""
    (scratch / "private").mkdir(parents=True)
    (scratch / "var").symlink_to("private")
    (scratch / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    config = f"{os.environ['NIX_CONFIG']}system = {MAC}\n"
    variables = [f"PYTHONPATH={scratch}", f"TMPDIR={scratch}/var", f"NIX_CONFIG={config}"]
    return Project(directory, ["env", *variables])
