"""The gathering loop in this process, on a loopback index."""

import dataclasses

import pytest
from support.project import python
from support.wheels import sdist, wheel

from gen2nix.decide import needs
from gen2nix.decide.plan import decide
from gen2nix.fetch.store import RefusingStore, Store
from gen2nix.gather.loop import gather
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.needs import SystemDependency, SystemPackage
from gen2nix.output.render import render
from gen2nix.pipeline import update
from gen2nix.project.checkouts import Checkouts

BACKEND = """
import subprocess, zipfile

def get_requires_for_build_wheel(config_settings=None):
    return {asks!r}

def build_wheel(directory, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(directory + "/{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("{name}.py", {code})
        wheel.writestr("{name}-1.0.dist-info/METADATA", "Name: {name}\\nVersion: 1.0")
        wheel.writestr("{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0")
        wheel.writestr("{name}-1.0.dist-info/RECORD", "")
    return "{name}-1.0-py3-none-any.whl"
"""


def source(name, requires=(), asks=(), code="''"):
    system = f'requires = {list(requires)}\nbuild-backend = "backend"\nbackend-path = ["."]'
    backend = BACKEND.format(name=name, asks=list(asks), code=code)
    return sdist(name, {"pyproject.toml": f"[build-system]\n{system}", "backend.py": backend})


def request_of(project):
    return update.read_request(project.directory, None, frozen=False)


def gathered(project, kind=Store):
    request = request_of(project)
    store = kind(project.directory, request.generated.urls())
    return gather(request, store, Checkouts(project.directory))


def test_the_loop_follows_what_backends_ask_for_until_nothing_is_new(project, index):
    index.add(source("top", asks=["middle"]), source("middle", asks=["leaf"]), wheel("leaf", {}))
    (resolved,) = gathered(project.create(["top"], index=index)).resolved
    builds = resolved.packages.builds
    assert builds.keys() == {"top", "middle-1.0"}
    assert [node.id for node in builds["top"].requires] == ["middle-1.0"]
    assert [node.id for node in builds["middle-1.0"].requires] == ["leaf-1.0"]
    assert resolved.backends.keys() == builds.keys()
    with pytest.raises(dataclasses.FrozenInstanceError):
        resolved.backends = {}


def test_a_refusing_store_gives_the_same_output_and_fetches_nothing(project, index, unique):
    index.add(wheel("old", {"old.py": unique}), wheel("new", {"new.py": unique}))
    update.update(request_of(project.create(["old"], index=index)))
    again = gathered(project, RefusingStore)
    assert render([decide(resolved) for resolved in again.resolved], again) == project.snapshot()

    project.edit('["old"]', '["old", "new"]')
    project.uv("lock")
    index.downloads.clear()
    request = update.read_request(project.directory, None, frozen=True)
    request.generated.inputs.clear()  # Their digests would tell of the change first.
    with pytest.raises(StaleError, match="new changed"):
        gather(request, RefusingStore(project.directory, {}), Checkouts(project.directory))
    assert index.downloads == []


def test_sources_that_need_each_other_to_build_are_named(project, index):
    index.add(source("hen", requires=["egg"]), source("egg", requires=["hen"]))
    with pytest.raises(Gen2nixError, match=r"each of hen, egg-1\.0, hen needs the next"):
        gathered(project.create(["hen"], index=index))


def test_a_build_takes_the_locks_version_of_what_a_matched_package_depends_on(project, index):
    index.add(wheel("shared", {}), wheel("shared", {}, version="2.0"), source("top", ["tool"]))
    index.add(*(wheel(name, {}, requires=["shared"]) for name in ("runtime", "tool")))
    matched = '[tool.uv.extra-build-dependencies]\ntop = [{ requirement = "runtime", match-runtime = true }]'
    project.create(["top", "runtime", "shared==1.0"], index=index, more=matched)
    plan = decide(gathered(project).resolved[0])
    assert plan.nix.packages["top"].build.requires == ["runtime", "shared", "tool-1.0"]
    assert "shared-2.0" not in plan.nix.packages


def test_a_new_kind_of_need_is_one_finder_in_the_table(project, index, monkeypatch):
    class Program(SystemDependency):
        pass

    def finder(packages, _):
        bc = SystemPackage(conda="bc", nixpkgs=["bc"])
        for package_id in packages.builds:
            yield Program(package_id, "bc", "build", "its backend runs it", bc)

    monkeypatch.setattr(needs, "KINDS", [*needs.KINDS, finder])
    index.add(
        source("top", code="b'value = ' + subprocess.check_output(['bc'], input=b'6 * 7\\n')")
    )
    update.update(request_of(project.create(["top"], index=index)))
    assert python(project.build(), "import top; print(top.value)") == "42"
    (row,) = project.json("why", "bc")
    assert (row["supplier"], row["reason"]) == ("system", "its backend runs it")


def test_the_output_does_not_depend_on_what_a_run_had_to_look_up(project):
    project.create().set('platforms = ["x86_64-linux", "aarch64-linux"]')
    update.update(request_of(project))
    first = project.snapshot()
    (project.generated / "facts.json").unlink()
    update.update(request_of(project))
    assert project.snapshot() == first
