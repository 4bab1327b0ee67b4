"""The main path, on wheels that the tests build and serve from loopback."""

import shutil

import pytest
from support.project import Project, closure, delete_from_store, python, run, run_bare, store_name
from support.wheels import compile_c, library, loader, wheel

BASE = library("libbase.so.1", "base", 40)
SUM = "int base(void); int sum(void) { return base() + 2; }"


def user_wheel(version="1.0", requires=("base",), extra=""):
    linked = compile_c(SUM, links={"libbase.so.1": BASE}, flags=["-Wl,-rpath,/usr/lib"])
    code = loader("libsum.so", "sum") + "def main(): print(value)\n" + extra
    files = {"user/__init__.py": code, "user/libsum.so": linked}
    return wheel("user", files, version=version, requires=requires, scripts={"use": "user:main"})


@pytest.fixture
def linked(project, index, unique):
    """`user` links a library of `base`; `pure` has nothing to do with either."""
    index.add(
        wheel("base", {"base/lib/libbase.so.1": BASE, "base/__init__.py": unique}),
        user_wheel(extra=unique),
        wheel("pure", {"pure.py": f"version = 1\n{unique}"}),
    )
    project.create(["user", "pure==1.0"], index=index)
    project.gen2nix("update")
    return project


def test_a_wheel_links_its_sibling_and_works_alone(linked):
    environment = linked.build()
    assert run_bare([environment / "bin/use"]) == "42"
    mapped = python(environment, "import user; print(open('/proc/self/maps').read())").split()
    libraries = {word for word in mapped if ".so" in word}
    assert any("libbase" in path for path in libraries)
    assert all(path.startswith("/nix/store/") for path in libraries)
    assert not [path for path in closure(environment) if "compilers" in path or ".whl" in path]


def test_only_the_modules_that_pytest_rewrites_lack_bytecode(project, index, unique):
    modules = ["a/test_util", "a/tests/helper", "a/tests/test_one", "a/tests/b/test_two"]
    # An import by root leaves bytecode in the store, where the next run would find it.
    index.add(wheel("a", {f"{module}.py": f"{unique}v = 1" for module in modules}))
    environment = project.create(["a"], index=index).update_and_build()
    package = next(environment.glob("lib/*/site-packages/a")).resolve()
    compiled = {path.name.split(".")[0] for path in package.rglob("*.pyc")}
    assert compiled == {"test_util", "helper"}
    assert python(environment, "from a.tests.b.test_two import v; print(v)") == "1"


def test_bytecode_is_used_as_it_is(linked):
    done = run([linked.build() / "bin/python", "-v", "-c", "import pure, argparse"])
    loaded = [line for line in done.stderr.splitlines() if line.startswith("# code object from")]
    assert any("pure.cpython" in line for line in loaded)
    assert all(line.endswith(".pyc'") for line in loaded)


def test_why_names_supplier_reason_and_users(linked):
    row = {
        "library": "libbase.so.1",
        "kind": "library",
        "supplier": "wheel",
        "package": "base",
        "reason": "a dependency has it",
        "needed_by": ["user"],
        "is_offered": False,
    }
    assert linked.json("why", "libbase.so.1") == linked.json("why", "user") == [row]
    assert "wheel base" in linked.gen2nix("why").stdout
    assert "Did you mean 'libbase.so.1'" in linked.gen2nix("why", "libbasse.so.1", status=2).stderr


def test_a_library_taken_away_fails_the_build(linked):
    overlay = "final: prev: { user = prev.user.overrideAttrs (_: { buildInputs = [ ]; }); }"
    expression = f"(load {{ overlay = {overlay}; }}).environments.default"
    failure = linked.try_expression("build", expression, "--no-link", status=1).stderr
    assert "user/libsum.so needs libbase.so.1" in failure


def test_an_override_can_run_shell_code(linked):
    hook = "echo version = 7 > $out/lib/python3.12/site-packages/pure.py"
    overlay = f'final: prev: {{ pure = prev.pure.overrideAttrs {{ postInstall = "{hook}"; }}; }}'
    built = linked.build_expression(f"(load {{ overlay = {overlay}; }}).environments.default")
    assert python(built, "import pure; print(pure.version)") == "7"


def test_a_failing_import_fails_the_build(linked):
    linked.set('imports = ["user", "absent"]')
    linked.gen2nix("update")
    assert "No module named 'absent'" in linked.nix("build", status=1).stderr


def test_a_bump_touches_and_rebuilds_only_that_package(linked, index, unique):
    before = set(closure(linked.build()))
    linked.commit()
    linked.gen2nix("update", "--check")
    index.add(wheel("pure", {"pure.py": f"version = 2\n{unique}"}, version="2.0"))
    linked.edit("pure==1.0", "pure==2.0")
    assert "stale" in linked.gen2nix("update", "--check", status=1).stdout
    assert linked.git("status", "--porcelain") == " M pyproject.toml\n"

    assert "~ pure: 1.0 -> 2.0" in linked.gen2nix("update").stdout
    diff = linked.git("diff", "-U0", "--", "*plan.nix").splitlines()
    changed_keys = [line.split()[1] for line in diff if line.startswith("+ ")]
    assert changed_keys == ["version", "wheel", "sha256"]
    rebuilt = {store_name(path) for path in set(closure(linked.build())) - before}
    assert rebuilt == {"pure-2.0", "app-1.0-env"}


def test_check_is_not_fooled_by_comments_or_by_edited_output(linked):
    linked.edit("[project]", "# A comment.\n[project]")
    assert linked.json("update", "--check") == {"stale": False, "reason": None}
    linked.gen2nix("update")
    linked.edit("jit = false", "jit = true", "nix/generated/default/x86_64-linux/plan.nix")
    assert "plan.nix would change" in linked.gen2nix("update", "--check", status=1).stdout


def test_an_update_with_nothing_to_do_runs_no_program(linked):
    broken = {"GEN2NIX_UV": "/bin/false", "GEN2NIX_NIX": "/bin/false"}
    assert "up to date" in linked.gen2nix("update", env=broken).stdout


def forget_wheels(project, *names):
    shutil.rmtree(project.directory / ".gen2nix")
    sources = " ".join(f"{name}.src.outPath" for name in names)
    paths = project.evaluate(f"(with (load {{ }}).environments.default.packageSet; [ {sources} ])")
    delete_from_store(*paths)


def test_a_teammate_builds_from_the_committed_files_alone(linked, index, tmp_path):
    linked.commit()
    forget_wheels(linked, "base", "user", "pure")
    run(["git", "clone", "-q", linked.directory, tmp_path / "clone"])
    index.downloads.clear()
    teammate = Project(tmp_path / "clone")
    assert run_bare([teammate.build() / "bin/use"]) == "42"
    assert len(index.downloads) == 3
    teammate.gen2nix("update", "--check", env={"GEN2NIX_UV": "/bin/false"})


def test_a_file_without_a_url_says_to_update(linked):
    forget_wheels(linked, "pure")
    (linked.generated / "sources.json").unlink()
    assert "run `gen2nix update`" in linked.nix("build", status=1).stderr
    assert run_bare([linked.update_and_build() / "bin/use"]) == "42"


def test_fetched_files_are_safe_from_the_garbage_collector(linked):
    wheel_path = linked.evaluate("(load { }).environments.default.packageSet.pure.src.outPath")
    assert "alive" in run(["nix-store", "--delete", wheel_path], status=1).stderr


def test_without_lock_and_urls_the_output_is_the_same_though_yanked(linked, index, tmp_path):
    linked.write({".gitignore": "uv.lock\nsources.json\n"})
    linked.git("rm", "-qf", "--cached", "uv.lock", "nix/generated/sources.json")
    linked.gen2nix("update")  # Nix can no longer compare the lock.
    linked.commit()
    index.yanked.add("base-1.0-py3-none-any.whl")
    index.add(user_wheel("2.0"))
    run(["git", "clone", "-q", linked.directory, tmp_path / "other directory é"])
    clone = Project(tmp_path / "other directory é")
    bare = {"XDG_CACHE_HOME": str(tmp_path / "empty"), "UV_PYTHON_SEARCH_PATH": str(tmp_path)}
    assert "building conda-forge's" in clone.gen2nix("update", env=bare | {"LC_ALL": "C"}).stderr
    assert clone.git("status", "--porcelain") == ""
    assert clone.build_expression("(load { }).environments.default") == linked.build()


def test_a_mirror_changes_only_the_urls(linked, index):
    before = linked.snapshot()
    built = linked.build()
    linked.edit("127.0.0.1", "localhost")
    linked.gen2nix("update")
    changed = [name for name, data in linked.snapshot().items() if before[name] != data]
    assert sorted(changed) == ["inputs.json", "sources.json"]  # The first has digests of the edit.
    assert linked.build() == built


def test_builds_are_reproducible(linked):
    linked.build()
    for attribute in ("default", "default.packageSet.user"):
        linked.nix("build", "--no-link", "--rebuild", f".#{attribute}")


def test_a_newer_format_is_refused_and_foreign_files_stay(linked):
    linked.write({"nix/generated/NOTES.md": "mine"})
    linked.set("jit = false")
    linked.gen2nix("update")
    assert (linked.generated / "NOTES.md").read_text() == "mine"
    linked.edit('"format": 3', '"format": 4', "nix/generated/default/x86_64-linux/record.json")
    assert "Upgrade gen2nix" in linked.gen2nix("update", status=2).stderr


def test_conflicting_extras_give_two_environments(project, index):
    index.add(wheel("lib", {"lib.py": "v = 1"}, version="1.0"))
    index.add(wheel("lib", {"lib.py": "v = 2"}, version="2.0"))
    more = """
[project.optional-dependencies]
old = ["lib==1.0"]
new = ["lib==2.0"]
[tool.uv]
conflicts = [[{ extra = "old" }, { extra = "new" }]]
[tool.gen2nix.envs]
old.extras = ["old"]
new.extras = ["new"]
"""
    project.create(index=index, more=more).gen2nix("update")
    assert python(project.build(".#old"), "import lib; print(lib.v)") == "1"
    assert python(project.build(".#new"), "import lib; print(lib.v)") == "2"


def test_arm_is_generated_here_and_evaluates(project, index):
    for machine in ("x86_64", "aarch64"):
        tag = f"py3-none-manylinux_2_28_{machine}"
        index.add(wheel("native", {"native.py": tag}, tag=tag))
    project.create(["native"], index=index).set('platforms = ["x86_64-linux", "aarch64-linux"]')
    project.gen2nix("update")
    derivation = project.nix("eval", "--raw", ".#packages.aarch64-linux.default.drvPath").stdout
    inputs = " ".join(closure(derivation))
    assert "native-1.0-py3-none-manylinux_2_28_aarch64.whl" in inputs
    assert "x86_64" not in inputs


@pytest.mark.parametrize(("version", "glibc"), [("3.10", "2.34"), ("3.15", "2.39")])
def test_the_oldest_and_newest_python_with_the_glibc_that_wheels_ask_for(
    version, glibc, project, index
):
    files = {
        "native/__init__.py": loader("libf.so", "f"),
        "native/libf.so": library("libf.so", value=5),
    }
    level = "35" if glibc == "2.39" else "17"
    index.add(wheel("native", files, tag=f"py3-none-manylinux_2_{level}_x86_64"))
    project.create(["native"], index=index, python=f"=={version}.*")
    code = """
import native, os, sysconfig
print(native.value, sysconfig.get_python_version(), os.confstr('CS_GNU_LIBC_VERSION'))
"""
    assert python(project.update_and_build(), code) == f"5 {version} glibc {glibc}"


def test_uv_gets_a_python_of_the_new_range_and_not_of_the_locks(project):
    no_python = {"UV_PYTHON_PREFERENCE": "only-managed"}
    project.create(python=">=3.11").gen2nix("update", env=no_python)
    project.edit(">=3.11", "==3.12.*")
    assert "no Python 3.12 for uv" in project.gen2nix("update", env=no_python).stderr
    assert python(project.build(), "import sys; print(sys.version[:4])") == "3.12"
