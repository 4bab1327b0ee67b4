"""Who supplies a library, and what becomes of each kind of file, in real builds."""

import os

from support.project import closure, python, run, run_bare
from support.wheels import compile_c, library, loader, wheel

# This is an extension module without Python's headers: a PyModuleDef has its name after 40 bytes.
CORE = """
void *PyModuleDef_Init(void *);
static void *definition[13] = {(void *)1, 0, 0, 0, 0, "_core"};
void *PyInit__core(void) { return PyModuleDef_Init(definition); }
"""


def test_packages_that_link_each_other_share_a_derivation(project, index):
    def half(name, other, value):
        files = {
            f"{name}/__init__.py": loader(f"lib{name}.so", "f"),
            f"{name}/lib{name}.so": library(f"lib{name}.so", value=value, needs=[f"lib{other}.so"]),
        }
        return wheel(name, files)

    index.add(half("left", "right", 1), half("right", "left", 2))
    environment = project.create(["left", "right"], index=index).update_and_build()
    assert python(environment, "import right, left; print(left.value, right.value)") == "1 2"
    halves = [path for path in closure(environment) if path.endswith(("left-1.0", "right-1.0"))]
    assert len(halves) == 1


def test_an_unknown_library_is_an_error_that_names_its_remedy(project, index):
    needy = library("libneedy.so", value=3, needs=["libgraphite2.so.3"])
    files = {"needy/__init__.py": loader("libneedy.so", "f"), "needy/libneedy.so": needy}
    index.add(wheel("needy", files))
    project.create(["needy"], index=index)
    message = project.gen2nix("update", status=2).stderr
    assert "needy/libneedy.so needs libgraphite2.so.3" in message
    assert 'system-packages = { "libgraphite2.so.3"' in message
    assert not project.generated.exists()

    project.set('system-packages = { "libgraphite2.so.3" = "graphite2" }')
    assert python(project.update_and_build(), "import needy; print(needy.value)") == "3"


def with_an_extra_module(name, code):
    """Returns a wheel whose `_extra` needs a library of its own, which needs one that nobody has."""
    helper = library("libhelper.so", needs=["libtomorrow.so.0"])
    files = {
        f"{name}/__init__.py": f"from . import _core\n{code}",
        f"{name}/_core.so": compile_c(CORE, name="_core.so"),
        f"{name}/_extra.so": library("_extra.so", needs=["libtomorrow.so.0"]),
        f"{name}/_further.so": compile_c("", name="_further.so", links={"libhelper.so": helper}),
        f"{name}/libhelper.so": helper,
    }
    return wheel(name, files)


def test_a_module_that_no_import_loads_may_lack_a_library(project, index):
    index.add(with_an_extra_module("lazy", "def later():\n    from . import _extra"))
    project.create(["lazy"], index=index)
    assert (
        python(project.update_and_build(), "import lazy; print(lazy._core.__name__)")
        == "lazy._core"
    )
    why = " ".join(project.gen2nix("why", "libtomorrow.so.0").stdout.split())
    assert "lazy/_extra.so needs it and is left unlinked" in why


def test_a_module_that_the_import_loads_must_link(project, index):
    index.add(with_an_extra_module("eager", "from . import _extra"))
    index.add(with_an_extra_module("indirect", "from . import _further"))
    project.create(["eager", "indirect"], index=index)
    message = project.gen2nix("update", status=2).stderr
    assert "eager/_extra.so needs libtomorrow.so.0" in message
    assert "indirect/libhelper.so needs libtomorrow.so.0" in message


def test_the_build_finds_an_import_that_the_code_hides(project, index):
    index.add(with_an_extra_module("sly", "exec('from . import _' + 'artxe'[::-1])"))
    index.add(with_an_extra_module("picky", "raise RuntimeError('there is no GPU')"))
    project.create(["picky", "sly"], index=index).gen2nix("update")
    message = project.nix("build", "--no-link", "-L", status=1).stderr
    assert "sly does not import without sly/_extra.so" in message
    project.edit(', "sly"', "")
    assert (project.update_and_build() / "lib/python3.12/site-packages/picky").exists()


def test_plugins_static_programs_and_cubins_stay_as_they_are(project, index):
    program = '#include <stdio.h>\nint main(void) { puts("ran"); }'
    cubin = bytearray(library("kernel.so", needs=["libabsent.so"]))
    cubin[18] = 190  # The header's machine becomes EM_CUDA.
    untouched = {
        "mixed/plugins/libextra.so": library("libextra.so", needs=["libabsent.so.1"]),
        "mixed/kernel.bin": bytes(cubin),
        "mixed/musl.so": library("musl.so", needs=["libc.musl-x86_64.so.1"]),
        "mixed/static": compile_c(program, name="static", flags=["-static-pie"]),
    }
    files = untouched | {
        "mixed/libcore.so": library("libcore.so"),
        "mixed-1.0.data/scripts/old": compile_c(program, name="old", flags=["-no-pie"]),
    }
    index.add(wheel("mixed", files))
    project.create(["mixed"], index=index)
    message = project.gen2nix("update").stderr
    assert "1 optional plug-in left unlinked, for lack of libabsent.so.1" in message
    environment = project.build()
    site = environment / "lib/python3.12/site-packages"
    assert {name: (site / name).read_bytes() for name in untouched} == untouched
    assert run_bare([site / "mixed/static"]) == run_bare([environment / "bin/old"]) == "ran"


def test_the_untouched_setting_leaves_a_template_as_it_is(project, index):
    code = "int f(void);\nint main(void) { return f(); }"
    template = compile_c(code, name="run", links={"libx.so": library("libx.so")}, flags=["-no-pie"])
    index.add(wheel("freezer", {"freezer/bases/run": template}))
    more = '[tool.gen2nix.packages.freezer]\nuntouched = ["freezer/bases/*"]\n'
    environment = project.create(["freezer"], index=index, more=more).update_and_build()
    assert (environment / "lib/python3.12/site-packages/freezer/bases/run").read_bytes() == template


def test_the_hosts_libraries_are_not_found(base):
    names = run(["/sbin/ldconfig", "-p"]).stdout
    assert "libapt-pkg" in names or "libarchive" in names, "Nix's own libraries should be there"
    code = """
import ctypes, ctypes.util, sys
for name in sys.argv[1:]:
    try:
        print(ctypes.CDLL(name))
    except OSError:
        pass
print(ctypes.util.find_library("archive"), ctypes.util.find_library("z").startswith("/nix/store/"))
"""
    wanted = ["libarchive.so.13", "libcudart.so.13", "libseccomp.so.2"]
    assert run_bare([base.directory / "result/bin/python", "-c", code, *wanted]) == "None True"


def test_the_hosts_library_path_does_not_outrank_a_wheels_own(project, index, tmp_path):
    inner = library("libinner.so", "inner", 1)
    flags = ["-Wl,-rpath,$ORIGIN/libs", "-Wl,--enable-new-dtags"]
    outer = compile_c(
        "int inner(void); int f(void) { return inner(); }",
        links={"libinner.so": inner},
        flags=flags,
    )
    files = {
        "own/__init__.py": loader("libouter.so", "f"),
        "own/libouter.so": outer,
        "own/libs/libinner.so": inner,
    }
    index.add(wheel("own", files))
    (tmp_path / "libinner.so").write_bytes(library("libinner.so", "inner", 2))
    environment = project.create(["own"], index=index).update_and_build()
    assert python(environment, "import own; print(own.value)", {"LD_LIBRARY_PATH": tmp_path}) == "1"


def test_collisions_are_reported_and_a_setting_chooses(project, index):
    for name in ("a", "b"):
        index.add(wheel(name, {"shared/who.py": f"name = {name!r}", "shared/same.py": ""}))
    project.create(["a", "b"], index=index)
    assert "b and a differ in shared/who.py; b wins" in project.gen2nix("update").stderr
    code = "from shared.who import name; print(name)"
    environment = project.build()
    assert python(environment, code) == "b"
    report = "lib/python3.12/site-packages/shared/who.py: taken from b-1.0, not from a-1.0\n"
    assert (environment / "collisions.txt").read_text() == report
    project.set("packages.a.priority = 1")
    assert python(project.update_and_build(), code) == "a"


def test_odd_names_stay_text(project, index):
    odd = "odd/plugins/a ${builtins.abort \"x\"} '' $(touch y) é.so"
    files = {
        "odd/__init__.py": "",
        "odd/libok.so": library("libok.so"),
        odd: library("x.so", needs=["libno.so"]),
    }
    index.add(wheel("odd", files, version="1!2.0+cu.13"))
    project.create(["odd"], index=index).set('packages.odd.ignore-missing = ["${x}\\n\'\'\\""]')
    environment = project.update_and_build()
    assert os.path.isfile(environment / "lib/python3.12/site-packages" / odd)
    code = "from importlib.metadata import version; print(version('odd'))"
    assert python(environment, code) == "1!2.0+cu.13"
    patterns = project.evaluate(
        "(import ./nix/generated/default/x86_64-linux/plan.nix).packages.odd.ignoreMissing"
    )
    assert patterns == ["${x}\n''\""]
