"""A team with a Mac and a Linux server, on a mock of the Mac. test_real_mac.py needs a real one."""

import json
import shutil
import tomllib

import pytest
from support import mac
from support.installs import installed
from support.mac import MAC, MACH_O
from support.project import HATCH, REPOSITORY, Project, closure, python
from support.wheels import extension, sdist, wheel

from gen2nix import data

BOTH = f'platforms = ["{MAC}", "x86_64-linux"]'
SITE = "lib/python3.12/site-packages"

# The mock runs only Linux's programs, so these two wheels are those of the plan for Linux.
RUNNABLE = """_: prev: let
  linux = (generated.load { system = "x86_64-linux"; }).environments.default.packageSet;
  names = builtins.filter (name: builtins.match "(ninja|uv)-.*" name != null) (builtins.attrNames prev);
  isMac = prev.${builtins.head names}.system == "aarch64-darwin";
in if isMac then builtins.listToAttrs (map (name: { inherit name; value = linux.${name}; }) names) else { }"""
FLAKE = """{{
  inputs.nixpkgs.url = "path:{nixpkgs}";
  outputs = {{ self, nixpkgs }}: let generated = import ./nix/generated;
  in generated.flakeOutputs {{ inherit nixpkgs; overlay = {overlay}; }};
}}"""


@pytest.fixture(scope="module")
def nixpkgs(mock_nixpkgs):
    """The mock is made of packages for Linux, which the Mac cannot build."""
    directory = mock_nixpkgs(overlay=mac.OVERLAY)
    layers = "(load { }).environments.default.systemSet.layers"
    Project(directory).build_expression(f"with {layers}; [ compilers libraries patchelf shell ]")
    return directory


def plans(project, platform):
    return {name: text for name, text in project.snapshot().items() if f"/{platform}/" in name}


def on_a_clone(project, directory, as_host=lambda directory: Project(directory)):
    """Updates a new checkout, for which no stamp or trial build is kept."""
    project.git("clone", "-q", ".", directory)
    clone = as_host(directory)
    clone.gen2nix("update")
    return clone


def test_a_project_from_linux_works_on_a_mac(project, index, nixpkgs, tmp_path):
    for tag in ("macosx_11_0_arm64", "macosx_14_0_arm64", "manylinux_2_17_x86_64"):
        files = {"tensors/__init__.py": f"tag = {tag!r}", "tensors/core.so": MACH_O}
        index.add(wheel("tensors", files, tag=f"py3-none-{tag}"))
    metal = {"tensors/lib/libmetal.dylib": MACH_O, "tensors/lib/kernels.metallib": ""}
    index.add(wheel("metal", metal, tag="py3-none-macosx_11_0_universal2"))
    index.add(wheel("gpu", {"accelerate.py": ""}, tag="py3-none-manylinux_2_17_x86_64"))
    index.add(wheel("later", {"later.py": "v = 7"}))
    index.add(sdist("compiled", extension("compiled", "int f(void) { return 42; }")))
    code = "def main():\n    import tensors, os\n    print(tensors.tag, os.environ['PYTHONHASHSEED'])\n"
    project.write({"app/__init__.py": code})
    dependencies = ["tensors", "compiled", "python-magic"]
    dependencies += ["gpu; sys_platform == 'linux'", "metal; platform_machine == 'arm64'"]
    project.create(dependencies, index=index, more=HATCH, project='scripts.app = "app:main"')
    project.set(
        'imports = ["tensors", "accelerate"]\nchecks.runs = "app | tee $out"\ngpus = ["sm_90"]\n'
        'programs = ["jq"]\nvariables.PYTHONHASHSEED = "5"\nsystem-libraries = ["libcuda.so.1", "libnuma.so.1"]'
    )
    project.gen2nix("update")
    of_linux = plans(project, "x86_64-linux")

    project.set(BOTH)
    assert "takes what its build needed on x86_64-linux" in project.gen2nix("update").stderr
    assert plans(project, "x86_64-linux") == of_linux
    project.write({"flake.nix": FLAKE.format(nixpkgs=nixpkgs, overlay=RUNNABLE)})
    project.nix("flake", "lock")
    project.build(".#devShells.x86_64-linux.default.profile")
    project.commit()

    there = on_a_clone(
        project, tmp_path / "clone", lambda path: mac.on_a_mac(path, tmp_path / "mac")
    )
    assert there.snapshot() == project.snapshot()
    done = there.nix("run")
    assert done.stdout == "macosx_11_0_arm64 5\n"
    assert "nixpkgs has no jq for a Mac" in done.stderr
    assert there.build(f".#checks.{MAC}.runs").read_text() == "macosx_11_0_arm64 5\n"
    assert (there.build(".#default.application") / "bin/app").exists()
    assert "an image is for Linux" in there.nix("build", ".#default.image", status=1).stderr
    assert there.json("doctor")["ok"]

    environment = there.build()
    code = """
import ctypes, ctypes.util, importlib.util
print(ctypes.CDLL(importlib.util.find_spec("compiled").origin).f(), ctypes.util.find_library("magic"))
"""
    value, magic = python(environment, code).split()
    assert value == "42"
    assert magic.endswith("-file-5/lib/libmagic.dylib")
    # The loader looks for one wheel's library from the real place of another's file.
    core = (environment / SITE / "tensors/core.so").resolve()
    assert (core.parent / "lib/libmetal.dylib").read_bytes() == MACH_O
    assert ((core.parent / "lib/libmetal.dylib").resolve().parent / "kernels.metallib").exists()
    assert not any("numa" in path or "driver-finder" in path for path in closure(environment))

    there.gen2nix("sync")
    there.edit("print(", "print('edited', ", "app/__init__.py")
    script = "uv add -q later && app && python -c 'import later; print(later.v)'"
    assert there.develop("bash", "-ec", script).stdout.split() == [
        "edited",
        "macosx_11_0_arm64",
        "5",
        "7",
    ]
    assert b"later" in plans(there, "x86_64-linux")["default/x86_64-linux/plan.nix"]


def test_a_project_from_a_mac_has_the_plans_that_linux_would_write(
    project, nixpkgs, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEN2NIX_NIXPKGS", str(nixpkgs))
    there = mac.on_a_mac(project.directory, tmp_path / "mac")
    there.write({"app/__init__.py": ""})
    there.create(["six"], more=HATCH).gen2nix("update")
    assert BOTH in (there.directory / "pyproject.toml").read_text()
    there.commit()
    on_linux = on_a_clone(there, tmp_path / "clone")
    assert on_linux.snapshot() == there.snapshot()
    assert python(on_linux.build(), "import app, six; print('imported')") == "imported"

    there.write(
        {
            "a.py": '# /// script\n# requires-python = "==3.12.*"\n# dependencies = ["six"]\n# ///\nimport six\nprint(7)'
        }
    )
    assert there.gen2nix("run", "a.py").stdout == "7\n"


def test_all_platforms_start_on_one_python_and_stay_on_it(project):
    project.create(python=">=3.12").set(BOTH)
    project.gen2nix("update")
    first = project.snapshot()
    project.commit()
    assert on_a_clone(project, project.directory.with_name("clone")).snapshot() == first
    records = [json.loads(text) for name, text in first.items() if name.endswith("record.json")]
    assert [record["python"] for record in records] == [data.system().usual_python] * 2


def test_the_macos_setting_chooses_the_wheels(project, index):
    for version in ("14_0", "15_0"):
        index.add(wheel("native", {"native.py": ""}, tag=f"py3-none-macosx_{version}_arm64"))
    project.create(["native"], index=index).set(f'platforms = ["{MAC}"]')
    project.uv("lock")
    assert "macosx_14_0" in project.json("list")[1]["file"]
    assert "macosx_15_0" in project.json("list", "--macos=26.0")[1]["file"]
    project.set('macos = "13.0"')
    said = project.gen2nix("update", status=2).stderr
    assert "with macOS 13.0" in said
    assert "`macos`" in said
    project.edit('"13.0"', '"Sonoma"')
    assert 'should look like "14.0"' in project.gen2nix("update", status=2).stderr


def example(project, name):
    if name != "gpu-script":
        shutil.copytree(REPOSITORY / "examples" / name, project.directory)
        project.git("init", "-q")
        project.gen2nix("init")
        project.track()
        return
    script = (REPOSITORY / "examples/gpu-script/squares.py").read_text()
    block = script.partition("# /// script\n")[2].partition("# ///\n")[0]
    project.create(tomllib.loads(block.replace("# ", ""))["dependencies"])


@pytest.mark.parametrize(
    "name",
    [
        "web-service",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("workspace", "gpu-script")),
    ],
)
def test_an_example_gets_the_files_that_uv_gives_a_mac(
    name, project, nixpkgs, tmp_path, monkeypatch
):
    example(project, name)
    project.set(BOTH)
    project.gen2nix("update")
    project.commit()
    there = mac.on_a_mac(project.directory, tmp_path / "mac")
    loaded = f'load {{ system = "{MAC}"; nixpkgs = {nixpkgs}; overlay = {RUNNABLE}; }}'
    # The overlay's wheels are for Linux, and must be there before the Mac asks for them.
    project.build(".#devShells.x86_64-linux.default.profile")
    ours = there.build_expression(f"({loaded}).environments.default")

    record = json.loads((project.generated / f"default/{MAC}/record.json").read_text())
    assert "patchelf" not in json.dumps(record.get("backends"))
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", record["macos"])
    flags = [
        "--no-editable",
        "--no-dev",
        "--all-packages",
        "--python-platform=aarch64-apple-darwin",
    ]
    files = installed(ours)
    if name == "workspace":  # uv compiles nothing for another platform.
        flags.append("--no-install-package=fastsum")
        assert any(path.startswith("fastsum/") and path.endswith(".so") for path in files)
        files = {path: files[path] for path in files if not path.startswith("fastsum")}
    else:
        assert any(content.startswith((MACH_O[:4], b"\xca\xfe")) for content in files.values())
    project.uv("sync", *flags)
    assert files == installed(project.directory / ".venv")
