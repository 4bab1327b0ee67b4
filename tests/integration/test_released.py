"""The two promises: what a release offered keeps working, and what it wrote keeps opening.

Each directory of released/ holds a project as that release left it, and the index that it was locked
on. Never regenerate one: a new format gets a new directory.
"""

import json
import shutil
import tomllib

import pytest
from support.images import Box
from support.project import REPOSITORY, Project, python, run, run_bare
from support.sbom import SbomDocument
from support.wheels import library, wheel

from gen2nix.model.constants import FORMAT
from gen2nix.output.directory import Generated
from gen2nix.providers.pinned import archive

RELEASES = sorted((REPOSITORY / "tests/released").iterdir())
PLAN = "nix/generated/default/x86_64-linux"
SOURCES = "nix/generated/sources.json"
MEMBER_VERSION = "import importlib.metadata as m; print(m.version('member'))"


def of_formats(releases):
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.name)


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def unpack(release, project):
    shutil.copytree(release / "project", project.directory)
    run(["tar", "-xf", release / "lib.tar.gz", "-C", project.generated])
    return project


def commit_and_tag(project):
    """From format 2 on, the member takes its version from this tag."""
    project.git("init", "-q")
    project.commit()
    project.git("tag", "v1.4.0")


@pytest.fixture
def stored(release, project, index):
    """The index has newer versions by now, which nothing may move to."""
    index.add(*((path.name, path.read_bytes()) for path in (release / "index").iterdir()))
    index.add(*(wheel(name, {f"{name}.py": ""}, version="2.0") for name in ("pure", "helper")))
    unpack(release, project)
    for name in ("pyproject.toml", "uv.lock", "script.py", "script.py.lock", SOURCES):
        if (project.directory / name).exists():
            text = (project.directory / name).read_text()
            project.write({name: text.replace("http://127.0.0.1:1", index.address)})
    sources = json.loads((project.directory / SOURCES).read_text())
    sources["addresses"] = without_placeholders(sources["addresses"])
    project.write({SOURCES: json.dumps(sources)})
    commit_and_tag(project)
    return project


def without_placeholders(urls):
    """The `.example` URLs stand for the public registries, which `update` asks its tools for."""
    kept = {}
    for key, value in urls.items():
        if isinstance(value, dict):
            kept[key] = without_placeholders(value)
        elif ".example" not in value:
            kept[key] = value
    return kept


def pinned(project):
    """Every file of the system, and of each package and build requirement with its version."""
    pins = json.loads((project.directory / PLAN / "pins.json").read_text())["files"]
    files = {file: pin["sha256"] for file, pin in pins.items()}
    packages = {}
    for package_id, entry in project.evaluate(f"(import ./{PLAN}/plan.nix).packages").items():
        if not package_id.startswith("uv-"):
            packages[package_id] = (entry["version"], entry.get("sha256"))
    return files, packages


def assert_keeps(project, before):
    """The system may gain files, such as further tools of the shell."""
    files, packages = pinned(project)
    assert before[0].items() <= files.items()
    assert packages == before[1]


def has_key(value, path):
    if not path:
        return True
    if path[0] == "*":
        return bool(value) and all(has_key(item, path[1:]) for item in value)
    return path[0] in value and has_key(value[path[0]], path[1:])


def test_a_stored_project_is_read_updated_in_place_and_built(stored):
    before = pinned(stored)
    assert [row["needed_by"] for row in stored.json("why")] == [["user"]]
    assert stored.json("gpus")["targets"] == ["sm_90"]

    done = stored.gen2nix("update", "--json")
    assert [plan["changes"] for plan in json.loads(done.stdout)["plans"]] == [[]]
    assert_keeps(stored, before)
    assert stored.git("status", "--porcelain", "--", ":!nix/generated") == ""
    stored.gen2nix("update", "--check")

    assert stored.nix("run", ".#app").stdout == "42 7 plain 1\n"
    assert (
        stored.develop("sh", "-c", "python -c 'import devtool' && app").stdout == "42 7 plain 1\n"
    )
    overridden = stored.build_expression("(import ./overridden.nix).environments.default")
    assert run_bare([overridden / "bin/app"]) == "42 7 patched 9"


def test_flags_json_keys_and_nix_attributes_remain(stored, release):
    offered = tomllib.loads((release / "interface.toml").read_text())
    for command, flags in offered["flags"].items():
        words = stored.gen2nix(command, "--help").stdout.split()
        assert {*flags, "--project", "--env", "--json"} <= set(words)

    stored.edit('extras = ["more"]', "extras = []")  # This gives `update` a change to report.
    stored.write({"cuda/lib64/libcudart.so.13.0.96": library("libcudart.so.13")})
    (stored.directory / "cuda/lib64/libcudart.so.13").symlink_to("libcudart.so.13.0.96")
    stored.write({"cache/cached_ops/sampling/sampling.so": ""})
    for command, keys in offered["json"].items():
        answer = stored.json(*command.split())
        assert [key for key in keys if not has_key(answer, key.split("."))] == []

    for expression, names in offered["nix"].items():
        assert set(names) <= set(stored.evaluate(f"builtins.attrNames ({expression})"))


def test_an_update_of_one_environment_brings_all_to_the_new_format(stored):
    stored.edit(
        "[tool.gen2nix.packages.made]",
        "[tool.gen2nix.envs]\ndefault = {}\nother = {}\n[tool.gen2nix.packages.made]",
    )
    before = pinned(stored)
    assert "older gen2nix" in stored.gen2nix("update", "--check", status=1).stdout
    stored.gen2nix("update", "--env", "other")
    assert_keeps(stored, before)
    assert stored.evaluate(f"(import ./{PLAN}/plan.nix).format") == FORMAT
    stored.gen2nix("update", "--check")
    assert run_bare([stored.build() / "bin/app"]) == "42 7 plain 1"
    assert stored.develop("app").stdout == "42 7 plain 1\n"


@of_formats(RELEASES[1:])
def test_the_copied_library_goes_and_the_users_files_in_it_stay(stored):
    stored.write({"nix/generated/_library/mine.nix": "mine"})
    stored.write({"nix/generated/.gitattributes": "*.png binary\n"})
    stored.gen2nix("update")
    assert [path.name for path in (stored.generated / "_library").rglob("*")] == ["mine.nix"]
    assert (stored.generated / ".gitattributes").read_text().endswith("\n*.png binary\n")


@of_formats(RELEASES[:1])
def test_the_users_files_among_the_stored_ones_stay(stored):
    stored.write({"nix/generated/lib/helpers.nix": "mine"})
    stored.gen2nix("update")
    assert [path.name for path in (stored.generated / "lib").rglob("*")] == ["helpers.nix"]


@of_formats(RELEASES[1:])
def test_a_stored_project_builds_with_its_own_library_before_any_update(stored, release, tmp_path):
    stored.gen2nix("update")  # The stored URLs lead nowhere, so another checkout fills the store.
    untouched = unpack(release, Project(tmp_path / "untouched"))
    commit_and_tag(untouched)
    # That release's `update` unpacked these too, and left out more of them than today's does.
    pins = Generated(untouched.directory).pins("default", "x86_64-linux")
    for seed in pins.seeds.values():
        if not archive.seed_path(seed).exists():
            archive._unpack(pins, f"{seed.name}.conda", seed.leftOut)
    environment = untouched.build()
    assert run_bare([environment / "bin/app"]) == "42 7 plain 1"
    assert python(environment, MEMBER_VERSION) == "1.4.0"
    for report in ("sbom", "size"):
        assert "Run `gen2nix update`" in untouched.gen2nix(report, status=2).stderr
    assert untouched.git("status", "--porcelain") == ""


@of_formats(RELEASES[1:])
def test_sync_checks_the_sbom_and_the_image_do_as_documented(stored, tmp_path):
    synced = stored.json("sync")
    assert (synced["environment"], synced["venv"]) == ("default", str(stored.directory / ".venv"))
    assert (
        python(stored.directory / ".venv", "import devtool, os; print(os.getenv('MODE'))")
        == "stored"
    )
    assert stored.nix("run", ".", "--", "more").stdout == "42 7 plain 1 served more\n"
    stored.nix("flake", "check")

    environment = stored.build()
    assert python(environment, MEMBER_VERSION) == "1.4.0"
    sbom = SbomDocument(stored, environment)
    assert sbom["pure"]["purl"].startswith("pkg:pypi/pure@1.0")
    assert sbom["member"]["purl"] == "pkg:generic/member@1.4.0"
    assert sbom["python"]["purl"].startswith("pkg:conda/python@3.12.")
    assert sbom.needs("user") == {"base"}
    assert ("devtool" in sbom, "helper" in sbom, "bash" in sbom) == (False, False, False)
    assert "bash" in SbomDocument(stored, environment, "--image")

    image = stored.build(".#default.image")
    assert "localhost/app:latest" in (image / "index.json").read_text()
    box = Box(image, tmp_path / "box")
    assert run(box.command(*box.entry, "more")).stdout == "42 7 plain 1 served more\n"
    assert box.config["User"].partition(":")[0] == "1000"
    assert box.variables["PATH"] == f"{environment}/bin:/usr/bin"
    assert (box.variables["HOME"], box.variables["MODE"]) == ("/home/app", "stored")
    assert (box.root / box.variables["SSL_CERT_FILE"].lstrip("/")).is_file()

    stored.write({"src/app/__init__.py": "def main(): print('edited')"})
    assert run_bare([stored.directory / ".venv/bin/app"]) == "edited"


@of_formats(RELEASES[1:])
def test_run_and_kernels_do_as_documented(stored):
    done = stored.gen2nix("run", "script.py", "--json", "a b", input="in", status=3)
    assert done.stdout == "1 script ['--json', 'a b'] in\n"  # Its lock keeps the first version.
    assert stored.git("status", "--porcelain", "--ignored") == ""

    stored.write({"cache/0.6/90a/cached_ops/sampling/sampling.so": ""})
    stored.set('precompile = ["norm"]')
    listed = tomllib.loads(stored.gen2nix("kernels", "cache").stdout)
    assert listed == {"precompile": ["norm", "sampling"]}
