"""The nixpkgs provider, on a mock `pkgs` made from the pinned system."""

import importlib.metadata
import json
import shutil
import tempfile
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import wheels
from support.crates import MATURIN, manifest
from support.flashinfer import flashinfer
from support.images import Box
from support.nixpkgs import EQUAL, RUNTIME, on_nixpkgs
from support.project import (
    REPOSITORY,
    SETUPTOOLS,
    Project,
    closure,
    out_path,
    python,
    run,
    run_bare,
    store_name,
    warnings_of,
)
from support.sbom import SbomDocument
from support.wheels import compile_c, library, loader, sdist, wheel

from gen2nix.builders.bootstrap import elf

# The toolkit can replace these wheels.
REPLACEABLE = {
    "nvidia-cublas",
    "nvidia-cuda-cupti",
    "nvidia-cuda-nvrtc",
    "nvidia-cuda-runtime",
    "nvidia-cufft",
    "nvidia-cufile",
    "nvidia-curand",
    "nvidia-cusolver",
    "nvidia-cusparse",
    "nvidia-nvjitlink",
    "nvidia-nvtx",
}
NEVER_REPLACED = {"nvidia-nccl-cu13", "nvidia-nvshmem-cu13", "nvidia-cuda-nvcc", "vllm"}


def test_a_member_with_c_code_a_git_version_and_a_file_of_the_root(project, index, mock_nixpkgs):
    setup = "from setuptools import *\nsetup(ext_modules=[Extension('liba', ['a.c'])])"
    requires = SETUPTOOLS.replace('"setuptools"', '"setuptools", "setuptools-scm"')
    pyproject = f'[project]\nname = "a"\ndynamic = ["version"]\n{requires}[tool.setuptools_scm]\nroot = ".."'
    project.write({"a/pyproject.toml": pyproject, "a/setup.py": setup})
    project.write({"a/a.c": '#include "../f.h"', "f.h": "int f(void) { return 6; }"})
    project.git("init", "-q")
    project.commit()
    project.git("tag", "v1.5")
    on_nixpkgs(project, mock_nixpkgs(), [], index, '[tool.uv.workspace]\nmembers = ["a"]\n')
    code = """
import ctypes, importlib.metadata, importlib.util
print(importlib.metadata.version('a'), ctypes.CDLL(importlib.util.find_spec('liba').origin).f())
"""
    assert python(project.build(), code) == "1.5 6"


def test_the_daily_loop(project, index, mock_nixpkgs):
    index.add(wheel("later", {"later.py": "print(5)"}))
    on_nixpkgs(project, mock_nixpkgs(), [], index)
    project.set('checks.imports = "python -m later"\ncommand = ["python", "-m", "later"]')
    assert project.develop("sh", "-ec", "uv add later; python -m later").stdout == "5\n"
    assert python(project.directory / ".venv", "import later") == "5"
    assert project.nix("run").stdout == "5\n"
    assert "> 5" in project.nix("flake", "check", "--print-build-logs").stderr


def test_one_of_each_kind_of_need_beyond_python(project, index, mock_nixpkgs, unique, tmp_path):
    c_code = f"#include <sm.h>\nint f(void) {{ return sm() + V; }} // {unique}"
    made = wheels.extension("made", c_code)
    compute_flags = (
        "from subprocess import check_output as ask\n"
        "flags = ask(['pkg-config', '--libs', 'sm'], text=True).split()\n"
        "flags.append('-DV=%d' % int(ask(['j' + 'q', '-n', '12'])))\n"
    )
    pass_flags = "extra_link_args=flags, extra_compile_args=flags"
    made["setup.py"] = compute_flags + made["setup.py"].replace("libraries=[]", pass_flags)
    runs = "import subprocess\nvalue = int(subprocess.check_output(['jq', '-n', '7']))"
    opens = "import ctypes.util as util\nfor name in ['magic']: value = util.find_library(name)"
    crab = {
        "pyproject.toml": MATURIN,
        "Cargo.toml": manifest("crab", more='[dependencies]\nitoa = "1"'),
        "src/main.rs": 'fn main() { print!("{}", itoa::Buffer::new().format(5)) }',
    }
    index.add(sdist("made", made), sdist("crab", crab))
    index.add(wheel("filters", {"filters.py": runs}), wheel("magics", {"magics.py": opens}))
    on_nixpkgs(project, mock_nixpkgs(), ["made", "filters", "magics", "crab"], index)
    assert project.compiled("made").exists()  # The trial build is the one that `nix build` needs.
    environment = project.build()
    code = """
import ctypes, filters, importlib.util, magics
made = ctypes.CDLL(importlib.util.find_spec('made').origin)
print(made.f(), filters.value, '-file-5' in magics.value)
"""
    assert python(environment, code, {"PATH": "/nowhere"}) == "42 7 True"
    assert run_bare([environment / "bin/crab"]) == "5"
    assert not [path for path in closure(environment) if path.endswith("-dev") or "rust" in path]

    sbom = SbomDocument(project, environment)
    assert "itoa" in sbom.needs("crab")
    assert sbom["itoa"]["licenses"] == [{"expression": "MIT OR Apache-2.0"}]
    assert sbom["nss-cacert"]["version"] == "3"
    assert sbom["nss-cacert"]["licenses"] == [{"expression": "MPL-2.0"}]
    assert "libsm" in sbom.needs("made")
    box = Box(project.build(".#default.image"), tmp_path / "box")
    assert box.python(code) == "42 7 True"

    project.set('packages.made.build-inputs = ["mistyped"]')
    message = project.gen2nix("update", status=2).stderr
    assert "mistyped should come from mistyped, which this nixpkgs lacks" in message
    project.edit('made.build-inputs = ["mistyped"]', 'crab.env.RUSTUP_TOOLCHAIN = "1.85"')
    message = project.gen2nix("update", status=2).stderr
    assert "crab needs Rust 1.85 (RUSTUP_TOOLCHAIN asks for it), but your nixpkgs has" in message


def test_a_small_environment_builds_and_runs(project, index, mock_nixpkgs):
    base = library("libbase.so.1", "base", 40)
    links = {
        "libbase.so.1": base,
        "libmagic.so.1": library("libmagic.so.1", "x"),
        "libcudart.so.13": library("libcudart.so.13", "x"),
    }
    code = """
        int base(void), magic_version(void), cudaRuntimeGetVersion(int *);
        void *dlopen(const char *, int);
        int f(void) {
          int cuda;
          cudaRuntimeGetVersion(&cuda);
          return magic_version() > 500 && dlopen("libhidden.so", 2) ? cuda + base() : 0;
        }"""
    plugin = library("libp.so", needs=["libabsent.so"])
    user = {
        "user/__init__.py": loader("libuser.so", "f"),
        "user/libuser.so": compile_c(code, links=links, flags=["-Wl,-rpath,$ORIGIN/private"]),
        "user/private/libhidden.so": library("libhidden.so"),
        "user/plugins/libp.so": plugin,
        "user-1.0.data/scripts/tool": compile_c(
            'int puts(char *); int main() { puts("ran"); }', name="tool"
        ),
    }
    setup = "from setuptools import *\nsetup(name='made', version='1.0', ext_modules=[Extension('libmade', ['m.c'])])"
    index.add(wheel("base", {"base/libbase.so.1": base}), wheel("user", user, requires=["base"]))
    index.add(sdist("made", {"setup.py": setup, "m.c": "int f(void) { return 6; }"}))
    on_nixpkgs(project, mock_nixpkgs(), ["user", "made", RUNTIME], index)
    environment = project.build()

    assert python(environment, "import user; print(user.value)") == "13040"
    made = (
        "import ctypes, importlib.util\n"
        "print(ctypes.CDLL(importlib.util.find_spec('libmade').origin).f())"
    )
    assert python(environment, made) == "6"
    assert run_bare([environment / "bin/tool"]) == "ran"
    site = environment / "lib/python3.12/site-packages"
    assert (site / "user/plugins/libp.so").read_bytes() == plugin
    hooked = (project.build(".#default.packageSet.user") / "patched-by-hook").read_text().split()
    assert sorted(Path(path).name for path in hooked) == ["libuser.so"]
    assert "cuda_cudart" in str((site / "nvidia/cu13/lib/libcudart.so.13").resolve())
    assert project.json("why", "libcudart.so.13")[0]["reason"].startswith("nixpkgs has 13.0.96")
    assert "release 13.0" in project.develop("sh", "-c", "$CUDA_HOME/bin/nvcc --version").stdout

    older = mock_nixpkgs(EQUAL | {"cuda_cudart": "13.0.48"})
    fallback = project.build_expression(f"(load {{ nixpkgs = {older}; }}).environments.default")
    assert python(fallback, "import user; print(user.value)") == "13040"
    assert "cuda_cudart" not in str(closure(fallback))
    (row,) = project.json("why", "libcudart.so.13", env={"GEN2NIX_NIXPKGS": str(older)})
    assert row["supplier"] == "wheel"
    assert row["reason"] == "nixpkgs has 13.0.48, older than the wheel's 13.0.96"


def extension(name, code, setup=""):
    """An sdist whose module `value` is what the C function `f` returns."""
    arguments = f"name='{name}', version='1.0', py_modules=['{name}']"
    module = f"Extension('lib{name}', ['m.c'], extra_link_args=flags)"
    script = f"from setuptools import *\n{setup}\nsetup({arguments}, ext_modules=[{module}])"
    path = f"importlib.util.find_spec('lib{name}').origin"
    load = f"import ctypes, importlib.util\npath = {path}\nvalue = ctypes.CDLL(path).f()"
    return sdist(name, {"setup.py": script, "m.c": code, f"{name}.py": load})


def calling(name, soname, function, files=None):
    """A wheel whose module's `value` is what a function of a library outside it returns."""
    code = f"int {function}(void); int f(void) {{ return {function}(); }}"
    caller = compile_c(code, links={soname: library(soname, function)})
    caller_files = {
        f"{name}/__init__.py": loader("libcaller.so", "f"),
        f"{name}/libcaller.so": caller,
    }
    return wheel(name, caller_files | (files or {}))


def test_the_manuals_override_brings_a_split_packages_library_and_headers(
    project, index, mock_nixpkgs
):
    index.add(calling("foo", "libbar.so.1", "bar"))
    index.add(
        extension("made", "#include <bar.h>\nint f(void) { return bar(); }", "flags = ['-lbar']")
    )
    nixpkgs = mock_nixpkgs()
    more = '[tool.gen2nix.packages.foo]\nignore-missing = ["libbar.so.1"]\n'
    more += "[tool.gen2nix.packages.made]\ntrial = false\n"  # The override is outside the flake.
    overlay = """pkgs:
        let withBar = package: package.overrideAttrs (old: { buildInputs = old.buildInputs ++ [ pkgs.libbar ]; });
        in final: prev: { foo = withBar prev.foo; made = withBar prev.made; }"""
    project.write({"overlay.nix": overlay})
    on_nixpkgs(project, nixpkgs, ["foo", "made"], index, more)
    environment = project.build_expression(f"""
        let pkgs = import {nixpkgs} {{ }};
        in (load {{ inherit pkgs; overlay = import ./overlay.nix pkgs; }}).environments.default""")
    # Each has a process of its own, since a library that one has loaded would serve the other.
    assert python(environment, "import foo; print(foo.value)") == "31"
    assert python(environment, "import made; print(made.value)") == "31"


def test_a_hook_that_stdenv_would_pass_over_is_refused(project, index, mock_nixpkgs):
    index.add(wheel("dep", {"dep.py": ""}))
    nixpkgs = mock_nixpkgs()
    on_nixpkgs(project, nixpkgs, ["dep"], index)
    loaded = f"(load {{ pkgs = import {nixpkgs} {{ }}; }})"
    refused = {
        "environments.default.packageSet.dep": "preBuild",
        "environments.default": "postInstall",
    }
    for output, name in refused.items():
        overridden = f'({loaded}.{output}.overrideAttrs (_: {{ {name} = "true"; }})).drvPath'
        assert f"sets {name}," in project.try_expression("eval", overridden, status=1).stderr


def test_openblas_has_the_32_bit_integers_that_wheels_expect(project, index, mock_nixpkgs):
    index.add(calling("sums", "libopenblas.so.0", "integer_bits"))
    environment = on_nixpkgs(project, mock_nixpkgs(), ["sums"], index).build()
    assert python(environment, "import sums; print(sums.value)") == "32"


def test_an_opened_library_that_its_package_lacks_is_reported(project, index, mock_nixpkgs):
    code = "from ctypes import CDLL\nnames = ['libmagic.so.1', 'libyaml-0.so.2']"
    index.add(wheel("opens", {"opens.py": code}))
    nixpkgs = mock_nixpkgs(overlay="pkgs: { libyaml = pkgs.file; }")
    environment = on_nixpkgs(project, nixpkgs, ["opens"], index).build()
    (line,) = (environment / "lacking.txt").read_text().splitlines()
    assert line.startswith("libyaml-0.so.2 may be opened, and file")
    assert line in project.gen2nix("doctor").stdout


def test_a_source_build_sees_propagated_headers_and_modules(project, index, mock_nixpkgs):
    setup = (
        "import subprocess\n"
        "flags = subprocess.check_output(['pkg-config', '--libs', 'sm'], text=True).split()\n"
        "subprocess.check_call(['gcc', '--version'])\n"
        # A directory of the host makes the build write the search path anew.
        "flags.append('-Wl,-rpath,/usr/local/lib')"
    )
    code = "#include <sm.h>\nint f(void) { return sm() + ice() + XPROTO; }"
    index.add(extension("made", code, setup))
    more = '[tool.gen2nix.packages.made]\nsystem-libraries = ["libSM.so.6", "libgomp.so.1"]\n'
    environment = on_nixpkgs(project, mock_nixpkgs(), ["made"], index, more).build()
    value, path = python(environment, "import made; print(made.value, made.path)").split()
    assert value == "67"
    # A directory of a `dev` output on the search path would keep that output alive.
    info = elf.read_path(Path(path))
    assert not info.has_runpath
    assert not [directory for directory in info.search_path if "-dev/" in directory]


def test_cudas_headers_and_static_libraries_come_from_their_own_outputs(
    project, index, mock_nixpkgs
):
    files = {
        "nvidia/nccl/include/nccl.h": "",
        "nvidia/nccl/lib/libnccl_static.a": "!<arch>\n",
        "nvidia/nccl/lib/libnccl.so.2": library("libnccl.so.2"),
    }
    index.add(wheel("nvidia-nccl-cu13", files, version="2.28.9"))
    more = '[tool.gen2nix.libraries]\nnccl = "system"\n'
    on_nixpkgs(project, mock_nixpkgs(), ["nvidia-nccl-cu13", RUNTIME], index, more)
    environment = project.build()
    for path in files:
        target = (environment / "lib/python3.12/site-packages" / path).resolve(strict=True)
        assert "cuda13.0-nccl" in str(target)

    # nvcc links in this way by default, and so does a backend that uses CUDA_HOME without nvcc.
    code = """#include <cuda_runtime.h>
        int main() { int version; cudaRuntimeGetVersion(&version); return version != 13000; }"""
    project.write({"main.c": code})
    flags = "-I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart_static -lcudadevrt"
    script = f"$CC main.c {flags} && ./a.out && ls $CUDA_HOME/include $CUDA_HOME/lib64"
    listed = project.develop("sh", "-c", script).stdout.split()
    assert {"cublas_v2.h", "libcublas.so"} <= set(listed)
    assert "libcublas_static.a" not in listed

    # torch finds the driver's stub in this way.
    project.write({"main.c": "int cuInit(int); int main() { return cuInit(0); }"})
    stubs = "$(dirname $(realpath $CUDA_HOME/lib64/libcudart_static.a))/stubs"
    project.develop("sh", "-c", f"$CC main.c -L{stubs} -lcuda")


def test_a_kernel_is_built_ahead_and_linked(project, index, mock_nixpkgs):
    index.add(flashinfer("1.0", requires=[RUNTIME]))
    on_nixpkgs(project, mock_nixpkgs(), ["flashinfer-python"], index)
    project.set('gpus = ["sm_90"]\njit = false\nprecompile = ["prefill_64_fa2"]')
    environment = project.update_and_build()
    code = """
import ctypes
from flashinfer.jit.core import gen_jit_spec
print(ctypes.CDLL(gen_jit_spec("prefill_64_fa2", []).get_library_path()).f())
"""
    assert python(environment, code) == "13000"
    for path in closure(environment):
        assert "gcc-wrapper" not in path
        assert "cuda-toolkit" not in path


def test_the_plans_library_of_a_lib_output_outranks_a_wheels_copy(project, index, mock_nixpkgs):
    copy = {"threads/libgomp.so.1": library("libgomp.so.1", "omp_get_num_threads", 99)}
    index.add(calling("threads", "libgomp.so.1", "omp_get_num_threads", copy))
    more = '[tool.gen2nix.libraries]\ngomp = "system"\n'
    environment = on_nixpkgs(project, mock_nixpkgs(), ["threads"], index, more).build()
    assert project.json("why", "libgomp.so.1")[0]["supplier"] == "system"
    assert python(environment, "import threads; print(threads.value)") == "1"


def test_update_warns_at_once_of_a_python_that_nixpkgs_lacks(project, index, mock_nixpkgs, unique):
    index.add(wheel("pure", {"pure.py": unique}))
    more = '[tool.gen2nix]\nsystem = "nixpkgs"'
    project.create(["pure"], index=index, python=">=3.10", more=more)
    project.set('python = "3.10"')

    lacking = mock_nixpkgs(overlay='_: { python310 = throw "removed"; }')
    done = project.gen2nix("update", env={"GEN2NIX_NIXPKGS": str(lacking)})
    (warning,) = warnings_of(done)
    assert "Python 3.10, which your nixpkgs lacks; it has 3.12." in warning
    assert warning in done.stderr.partition("Fetching")[0]
    # The plan is there all the same, for a flake that passes its own Python.
    python310 = 'pkgs.python312 // { pythonVersion = "3.10"; libPrefix = "python3.10"; }'
    loaded = f"load rec {{ pkgs = import {mock_nixpkgs()} {{ }}; python = {python310}; }}"
    assert project.evaluate(f"({loaded}).environments.default.drvPath").endswith(".drv")

    shutil.rmtree(project.generated)
    complete = mock_nixpkgs(overlay=f"pkgs: {{ python310 = {python310}; }}")
    assert warnings_of(project.gen2nix("update", env={"GEN2NIX_NIXPKGS": str(complete)})) == []
    loaded = f"load {{ nixpkgs = {complete}; }}"
    assert project.evaluate(f"({loaded}).environments.default.drvPath").endswith(".drv")


def test_a_trial_outside_tmp_keeps_its_own_include_directories(
    project, index, mock_nixpkgs, monkeypatch
):
    module = "Extension('liba', ['a.c'], include_dirs=[os.path.abspath('include')])"
    setup = f"import os\nfrom setuptools import *\nsetup(py_modules=[], ext_modules=[{module}])"
    project.write({"setup.py": setup, "a.c": "#include <f.h>", "include/f.h": "int f;"})
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        monkeypatch.setenv("TMPDIR", directory)
        on_nixpkgs(project, mock_nixpkgs(), [], index, SETUPTOOLS)
    monkeypatch.undo()
    assert list(project.build().glob("lib/*/site-packages/liba.*.so"))


def test_errors_name_the_cause_and_renamed_attributes_work(project, index, mock_nixpkgs):
    needs = library("libx.so", needs=["libSM.so.6"])
    index.add(wheel("x", {"x/libx.so": needs}))
    nixpkgs = mock_nixpkgs()
    on_nixpkgs(project, nixpkgs, ["x", RUNTIME], index)

    def failure(arguments):
        expression = f"(load {{ {arguments} }}).environments.default.drvPath"
        return project.try_expression("eval", expression, status=1).stderr

    free = f"import {nixpkgs} {{ config.allowUnfree = true; }}"
    for pkgs in (free, f'removeAttrs ({free}) [ "xorg" ] // {{ libsm = ({free}).file; }}'):
        loaded = f"generated.load {{ pkgs = {pkgs}; }}"
        assert project.evaluate(f"({loaded}).environments.default.drvPath").endswith(".drv")
    without_xorg = f'pkgs = removeAttrs ({free}) [ "xorg" ];'
    assert 'tool.gen2nix.system-packages."libSM.so.6"' in failure(without_xorg)
    assert "config.allowUnfree = true" in failure(f"pkgs = import {nixpkgs} {{ }};")
    assert "`python` is 3.11" in failure(f'pkgs = {free}; python.pythonVersion = "3.11";')
    threaded = 'python = { pythonVersion = "3.12"; libPrefix = "python3.12t"; };'
    assert "`python` is 3.12t" in failure(f"pkgs = {free}; {threaded}")
    for lacking in (
        f'removeAttrs ({free}) [ "python312" ]',
        f'{free} // {{ python312 = throw ""; }}',
    ):
        assert "this nixpkgs has no Python 3.12" in failure(f"pkgs = {lacking};")
    assert "pass `pkgs` or `nixpkgs`" in failure("")

    # The result of `withPackages` has the interpreter's attributes, and a wrapper in its place.
    wrapped = "pkgs.zlib // { inherit (pkgs.python312) pythonVersion; python = pkgs.python312; }"

    def derivation(arguments):
        loaded = f"let pkgs = {free}; in load {{ inherit pkgs; {arguments} }}"
        return project.evaluate(f"({loaded}).environments.default.drvPath")

    assert derivation(f"python = {wrapped};") == derivation("")


@pytest.mark.parametrize(
    ("release", "changes", "replaced"),
    [
        ("13.0", {}, REPLACEABLE),
        (
            "13.0",
            {"libcublas": "13.0.0.19", "cuda_nvrtc": "13.0.48"},
            REPLACEABLE - {"nvidia-cublas", "nvidia-cuda-nvrtc"},
        ),
        (
            "13.0",
            {"libcublas": "13.1.1.3", "cudnn": "9.27.0.1", "libcusparse_lt": "0.10.0.1"},
            REPLACEABLE,
        ),
        (
            "13.0",
            {"cudnn": "9.19.0.56", "libcusparse_lt": "0.8.0.4"},
            REPLACEABLE | {"nvidia-cudnn-cu13", "nvidia-cusparselt-cu13"},
        ),
        (
            "13.0",
            {"libcufile": "0-unsupported", "libcufft": "13.0.0.1"},
            REPLACEABLE - {"nvidia-cufile", "nvidia-cufft"},
        ),
        ("13.2", {"libcublas": "13.3.0.5"}, set()),
        ("12.8", {}, set()),
    ],
    ids=["equal", "older", "newer", "very-version", "unusable", "newer-release", "older-release"],
)
@pytest.mark.parametrize("system", ["x86_64-linux", "aarch64-linux"])
def test_the_decisions_for_vllm(mock_nixpkgs, system, release, changes, replaced):
    nixpkgs = mock_nixpkgs(EQUAL | changes, release)
    loaded = f'load {{ nixpkgs = {nixpkgs}; system = "{system}"; }}'
    environment = Project(REPOSITORY).evaluate(
        f"{{ inherit (({loaded}).environments.vllm-env-nixpkgs) decisions drvPath; }}"
    )
    decisions = environment["decisions"]
    assert {name for name in decisions if decisions[name]["supplier"] == "system"} == replaced

    fetched = set()
    for path in closure(environment["drvPath"]):
        if path.endswith(".whl.drv"):
            distribution = store_name(path).split("-")[0]
            fetched.add(distribution.replace("_", "-"))
    assert fetched >= (REPLACEABLE - replaced) | NEVER_REPLACED
    assert fetched.isdisjoint(replaced)


def dependencies_of_extras(requirement):
    names = []
    for extra in requirement.extras:
        for line in importlib.metadata.requires(requirement.name):
            dependency = Requirement(line)
            if dependency.marker and dependency.marker.evaluate({"extra": extra}):
                names.append(dependency.name)
    return names


def packaged_dependencies():
    """Returns the requirements that nix/package.nix has to meet with Python packages."""
    pyproject = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    by_name = {}
    for line in pyproject["project"]["dependencies"]:
        requirement = Requirement(line)
        by_name[canonicalize_name(requirement.name)] = line
        # A package of nixpkgs brings none of its extras, so each needs packages of its own.
        for name in dependencies_of_extras(requirement):
            by_name[canonicalize_name(name)] = name
    del by_name["uv"]  # The package brings the program in its place.
    return by_name


def test_the_package_meets_each_bound_of_pyproject_toml_or_says_so():
    def chosen(**versions):
        installed = {name: importlib.metadata.version(name) for name in packaged_dependencies()}
        del installed["py-rattler"]
        in_nixpkgs = ""
        for name, version in (installed | versions).items():
            in_nixpkgs += f'{name} = {{ version = "{version}"; outPath = "{name}"; }};'
        return f"""import ./nix/package.nix {{ pkgs = {{
            python3.withPackages = choose: "<${{toString (choose {{
                {in_nixpkgs} buildPythonPackage = attrs: "wheel:${{attrs.pname}}";
            }})}}>";
            writeShellScriptBin = _: text: builtins.head (builtins.match ".*<(.*)>.*" text);
            uv = {{ version = "99"; outPath = ""; }}; git = "";
            stdenv.hostPlatform.system = "x86_64-linux";
        }}; }}"""

    repository = Project(REPOSITORY)
    names = set(packaged_dependencies()) - {"py-rattler"} | {"wheel:py-rattler"}
    assert set(repository.evaluate(chosen()).split()) == names
    # shtab 1.8 knows no fish, and tomlkit 0.14 no TOML 1.1.
    with_old = set(repository.evaluate(chosen(shtab="1.8.0", tomlkit="0.14.0")).split())
    assert with_old - names == {"wheel:shtab", "wheel:tomlkit"}
    said = repository.try_expression("eval", chosen(pydantic="1.10"), status=1).stderr
    assert "needs pydantic>=2.9, which this nixpkgs lacks" in said


def test_gen2nix_runs_as_a_package_of_the_flake(project, mock_nixpkgs):
    """An environment of ours takes the place of nixpkgs' Python packages and uv."""
    tools = project.create([*packaged_dependencies().values(), "uv"]).update_and_build()
    overlay = f"""pkgs: rec {{
        uv = {{ version = "99"; outPath = builtins.storePath {tools}; }};
        git = uv;
        python3.withPackages = _: uv;
        writeShellScriptBin = name: text: pkgs.stdenv.mkDerivation {{
          inherit name text;
          buildCommand = "mkdir -p $out/bin; echo \\"#!$builder\\n$text\\" > $out/bin/$name; chmod +x $out/bin/$name";
        }};
    }}"""
    flags = ["--impure", "--no-link", "--json", "--override-input", "nixpkgs"]
    done = Project(REPOSITORY).nix(
        "build", ".#gen2nix", *flags, f"path:{mock_nixpkgs(overlay=overlay)}"
    )
    program = out_path(done) / "bin/gen2nix"
    listed = run_bare([program, "list", "--json", "--project", project.directory])
    assert "pydantic" in [row["name"] for row in json.loads(listed)]

    shutil.rmtree(project.generated)
    run([program, "update"], cwd=project.directory)
    assert project.build() == tools
