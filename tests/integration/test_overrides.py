"""An override that is written with the habits of nixpkgs does the same on both systems."""

import difflib

import pytest
from support.nixpkgs import on_nixpkgs
from support.project import python, store_name
from support.wheels import sdist, wheel

HOOKS = [
    f"{when}{phase}"
    for phase in ("Unpack", "Patch", "Configure", "Build", "Install", "Fixup")
    for when in ("pre", "post")
]
SETUP = """
import os, setuptools, sys
if "bdist_wheel" in sys.argv:
    import helper
    open("seen.py", "w").write(f"seen = {[os.environ[name] for name in ('EARLY', 'BESIDE')]}")
setuptools.setup(py_modules=["made", "seen"], ext_modules=[setuptools.Extension("libmade", ["m.c"])])
"""
OVERLAY = """
final: prev: {
  dep = prev.dep.overrideAttrs (finalAttrs: old: {
    patches = old.patches ++ [ ./dep.patch ];
    nativeBuildInputs = old.nativeBuildInputs ++ old.propagatedBuildInputs;
    postPatch = "echo 'version = \\"${finalAttrs.version}\\"' >> dep.py";
  });
  helper = prev.dep.overrideAttrs { pname = "helper"; postPatch = "mv dep.py helper.py; rm -r dep*"; };
  made = prev.made.overrideAttrs (old: {
    patches = [ ./made.patch ];
    nativeBuildInputs = old.nativeBuildInputs ++ [ final.helper ];
    NIX_CFLAGS_COMPILE = "-DV=42";
    BESIDE = "env";
    HOOKS
  });
}
"""


def patch(file, old, new):
    return "".join(difflib.unified_diff([f"{old}\n"], [f"{new}\n"], f"a/{file}", f"b/{file}"))


@pytest.fixture(params=["pinned", "nixpkgs"])
def start(request, project, index, mock_nixpkgs):
    """Returns a function that gives the project's flake an overlay, and one more line of outputs."""

    def start(dependencies, overlay, shell="shell"):
        nixpkgs = mock_nixpkgs()
        if request.param == "nixpkgs":
            on_nixpkgs(project, nixpkgs, [], index)
        else:
            project.create(index=index)
        flake = f"""{{
          inputs.nixpkgs.url = "path:{nixpkgs}";
          outputs = {{ self, nixpkgs }}: let
            pkgs = import nixpkgs {{ }};
            ours = (import ./nix/generated).outputsFor {{ inherit pkgs; overlay = import ./overlay.nix; }};
            shell = ours.devShells.default;
          in {{
            packages.x86_64-linux = ours.packages;
            devShells.x86_64-linux.default = {shell};
          }};
        }}"""
        project.write({"flake.nix": flake, "overlay.nix": overlay})
        project.edit("dependencies = []", f"dependencies = {dependencies}")
        project.track()
        project.nix("flake", "lock")
        project.gen2nix("update")
        return project

    return start


def test_patches_hooks_flags_and_a_new_package(start, project, index):
    files = {"setup.py": SETUP, "made.py": "v = 1\n", "m.c": "int f(void) { return V; }"}
    files["pyproject.toml"] = '[project]\nname = "made"\nversion = "1.0"'
    index.add(wheel("dep", {"dep.py": "v = 1\n"}), sdist("made", files))
    project.write({"dep.patch": patch("dep.py", "v = 1", "v = 2")})
    project.write({"made.patch": patch("made.py", "v = 1", "v = 3")})
    hooks = {hook: f'order+=" {hook}"' for hook in HOOKS}
    hooks["preUnpack"] = 'order=preUnpack; export EARLY="a hook$UNSET"'
    hooks["postFixup"] += "; echo $order > $out/order"
    lines = "".join(f"{hook} = ''{text}'';\n" for hook, text in hooks.items())
    environment = start(["dep", "made"], OVERLAY.replace("HOOKS", lines)).build()

    code = """
import ctypes, dep, helper, importlib.util, made, seen
print(dep.v, dep.version, helper.v, made.v, *seen.seen, ctypes.CDLL(importlib.util.find_spec("libmade").origin).f())
"""
    assert python(environment, code) == "2 1.0 1 3 a hook env 42"
    assert (environment / "order").read_text().split() == HOOKS


def test_a_shell_takes_packages_and_other_shells(start):
    other = '{ nativeBuildInputs = [ pkgs.cargo ]; shellHook = "export THEIRS=1"; }'
    change = f'packages = old.packages ++ [ pkgs.jq ]; inputsFrom = [ {other} ]; shellHook = "export OWN=2";'
    project = start([], "_: _: { }", f"shell.overrideAttrs (old: {{ {change} }})")
    script = "echo $THEIRS $OWN; command -v jq cargo python"
    variables, jq, cargo, interpreter = project.develop("bash", "-c", script).stdout.splitlines()
    assert variables == "1 2"
    assert [store_name(path.split("/")[3]) for path in (jq, cargo)] == ["jq-1-bin", "cargo-1"]
    assert interpreter == f"{project.directory}/.venv/bin/python"


def test_another_shell_takes_ours_and_uv_add_keeps_the_overlay(start, index):
    index.add(wheel("dep", {"dep.py": "v = 1\n"}), wheel("later", {"later.py": ""}))
    overlay = '_: prev: { dep = prev.dep.overrideAttrs { postPatch = "echo v = 2 > dep.py"; }; }'
    project = start(["dep"], overlay, "pkgs.mkShell { inputsFrom = [ shell ]; }")
    script = "uv add later; python -c 'import dep, later; print(dep.v)'; echo $CC"
    value, compiler = project.develop("sh", "-ec", script).stdout.split()
    assert value == "2"
    assert compiler.startswith("/nix/store/")


def test_the_pinned_system_substitutes_in_place_and_names_what_fails(project, index):
    index.add(wheel("dep", {"dep.py": "v = 'a*&b'\n\n"}))
    project.create(["dep"], index=index).gen2nix("update")
    project.write({"bad.patch": patch("dep.py", "absent", "v = 2")})

    def overridden(attributes):
        return f"(load {{ }}).environments.default.packageSet.dep.overrideAttrs {{ {attributes} }}"

    replacing = 'postPatch = "substituteInPlace dep.py --replace-quiet no x --replace-fail %s";'
    built = project.build_expression(overridden(replacing % "'*&' '&c'"))
    assert (built / "lib/python3.12/site-packages/dep.py").read_text() == "v = 'a&cb'\n\n"
    failures = {
        replacing % "absent x": "dep.py does not hold 'absent'",
        "patches = [ ./bad.patch ];": "bad.patch does not apply",
        'preFixup = "false";': "the preFixup of the override failed",
    }
    for attributes, message in failures.items():
        done = project.try_expression("build", overridden(attributes), "-L", status=1)
        assert message in done.stderr


def test_a_package_of_nixpkgs_brings_what_it_imports_and_must_fit_the_python(project, index):
    index.add(wheel("dep", {"dep.py": "v = 1"}))
    project.create(["dep"], index=index).gen2nix("update")
    overlay = """version: final: prev: let
      like = name: required: prev.dep.overrideAttrs {
        pname = name;
        postPatch = "echo v = 2 > ${name}.py; rm -r dep-*; [ ${name} = dep ] || rm dep.py";
        postFixup = "[ -e $out/lib/python${version} ] || mv $out/lib/python* $out/lib/python${version}";
        passthru = { pythonModule = true; requiredPythonModules = required; };
      };
    in { new = like "new" [ (like "needed" [ ]) (like "dep" [ ]) ]; }"""
    project.write({"overlay.nix": overlay})
    expression = '(load { overlay = import ./overlay.nix "%s"; }).environments.default'
    environment = project.build_expression(expression % "3.12")
    assert python(environment, "import dep, new, needed; print(dep.v, new.v, needed.v)") == "1 2 2"
    done = project.try_expression("build", expression % "3.11", "-L", status=1)
    assert "adds new-1.0, which is for python3.11" in done.stderr


def test_a_failed_trial_is_excused_only_by_its_own_environments_overlay(project, index, unique):
    setup = f"import os, setuptools\nos.system('true')\n{unique}"
    extension = "[setuptools.Extension('broken', ['broken.c'])]"
    files = {"setup.py": f"{setup}setuptools.setup(ext_modules={extension})", "broken.c": "no C"}
    index.add(sdist("broken", files))
    project.create(["broken"], index=index).set("envs = { fixed = {}, plain = {} }")
    flake = """{ outputs = _: let
      load = overlay: ((import ./nix/generated).load { system = "x86_64-linux"; inherit overlay; }).environments;
      fix = _: prev: { broken = prev.broken.overrideAttrs { postPatch = ": > broken.c"; }; };
    in { packages.x86_64-linux = { inherit (load fix) fixed; inherit (load (_: _: { })) plain; }; }; }"""
    project.write({"flake.nix": flake})
    project.gen2nix("update", "--env", "fixed")
    assert "broken does not build" in project.gen2nix("update", "--env", "plain", status=2).stderr


def test_doctor_looks_at_the_environment_with_the_flakes_overlay(project, index, unique):
    index.add(wheel("dep", {"dep.py": unique}))
    project.create(["dep"], index=index)
    overlay = '_: prev: { dep = prev.dep.overrideAttrs { postPatch = "touch more.py"; }; }'
    project.edit("flakeOutputs { }", f"flakeOutputs {{ overlay = {overlay}; }}", "flake.nix")
    built = project.update_and_build()
    details = {check["check"]: check["detail"] for check in project.json("doctor")["checks"]}
    assert details["environment"] == str(built)
