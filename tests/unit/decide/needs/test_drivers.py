"""Which packages bring the host's drivers into an environment."""

from dataclasses import replace

import pytest
from support.drivers import ASIDE, CUDA, OPENS
from support.facts import decision_for, node, packages
from support.wheels import compile_c, library, wheel

from gen2nix import data
from gen2nix.decide import explain, needs
from gen2nix.decide.assign import assign
from gen2nix.decide.needs import drivers
from gen2nix.inspect.wheel import inspect
from gen2nix.model.artifacts import File
from gen2nix.model.facts import Opens
from gen2nix.model.needs import Compilers, Deferred, Glibc
from gen2nix.model.settings import Environment, Rules


def native(name):
    return compile_c(f'const char *name(void) {{ return "{name}"; }}', name="_a.abi3.so")


def driver_of(tmp_path, name, files, **settings):
    """Returns whether the package gets the driver and the compilers, and what `why` says of it."""
    file, content = wheel(name, files)
    (tmp_path / file).write_bytes(content)
    facts = inspect(tmp_path / file, file, name, "x86_64-linux")
    artifact = File(name=name, version="1.0", source="wheel", file=file, sha256=name)
    environment = packages([data.node(name, artifact, facts, Environment(**settings))], **settings)
    all_needs = needs.find(environment)
    decision = assign(environment, all_needs, Deferred({}))
    has_driver = decision.links[name].driver or decision.own.driver
    has_compilers = any(isinstance(need, Compilers) for need in all_needs)
    assert has_compilers == (has_driver or environment.jit)
    rows = explain.library_rows(environment, decision)
    return has_driver, {row.supplier for row in rows if row.library == CUDA}


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("probe", lambda: {"probe/__init__.py": OPENS}),
        ("runtime-gpu", lambda: ASIDE),
        ("runtime-cuda", lambda: ASIDE),
        ("cuda-bindings", lambda: {"_a.abi3.so": native(CUDA)}),
        ("linked", lambda: {"_a.abi3.so": library("_a.abi3.so", needs=[CUDA])}),
        ("triton", lambda: {"triton/__init__.py": ""}),
    ],
)
def test_why_shows_what_brings_the_driver_in_and_without_keeps_it_out(tmp_path, name, files):
    assert driver_of(tmp_path, name, files()) == (True, {"driver"})
    without = {name: {"without": ["libcuda*"]}}
    assert driver_of(tmp_path, name, files(), packages=without) == (False, {"none"})


@pytest.mark.parametrize("files", [lambda: ASIDE, lambda: {"_a.abi3.so": native(CUDA)}])
def test_a_name_alone_brings_no_driver_until_a_setting_asks(tmp_path, files):
    assert driver_of(tmp_path, "runtime", files()) == (False, {"none"})
    setting = {"system-libraries": [CUDA]}
    assert driver_of(tmp_path, "runtime", files(), **setting) == (True, {"driver"})
    for_package = {"runtime": setting}
    assert driver_of(tmp_path, "runtime", files(), packages=for_package) == (True, {"driver"})


@pytest.mark.parametrize(
    ("files", "without", "renderer", "driver"),
    [
        ({"_a.abi3.so": ["libGL.so.1"]}, [], {"mesa"}, True),
        ({"_a.abi3.so": ["libGL.so.1"]}, ["mesa"], set(), True),
        ({"_a.abi3.so": ["libvulkan.so.1"]}, [], {"lavapipe"}, True),
        ({"libQt5Gui-0123abcd.so.5": ["libGL.so.1"]}, [], set(), False),
        ({"plugins/libqxcb.so": ["libGL.so.1"]}, [], set(), False),
        ({"libodbc-0123abcd.so.2": []}, [], set(), True),
    ],
)
def test_only_a_package_that_renders_gets_a_renderer(files, without, renderer, driver):
    decision = decision_for([replace(node("a", files), rules=Rules(without=without))])
    links = decision.links["a"]
    assert (set(links.loads), bool(links.host_drivers), links.driver) == (renderer, driver, False)


@pytest.mark.parametrize(
    ("facts", "settings", "expected"),
    [
        ({}, {}, []),
        ({"loads": ("libnvidia-encode.so.1",)}, {}, ["video"]),
        ({"loads": ("libEGL.so.1",)}, {}, ["graphics"]),
        ({}, {"system-libraries": ["libvulkan.so.1", "libnvcuvid.so.1"]}, ["graphics", "video"]),
        ({"opens": [Opens(path="a.so", names=["libnvoptix.so.1"])]}, {}, ["graphics"]),
        ({"opens": [Opens(path="a.so", names=["libGLX_nvidia.so.0", "libnvoptix.so.1"])]}, {}, []),
        ({"loads": ("libOpenCL.so.1",)}, {}, []),
    ],
)
def test_a_containers_capabilities_follow_the_packages(facts, settings, expected):
    environment = packages([node("a", {}, **facts)], **settings)
    assert drivers.capabilities(environment, needs.find(environment)) == expected


@pytest.mark.parametrize(
    "user", [{"files": {}, "loads": ("libpam.so",)}, {"files": {"a.so": ["libpam.so.0"]}}]
)
def test_pam_is_the_hosts_and_gets_the_newest_glibc(user):
    environment = packages([node("a", **user)])
    found = needs.find(environment)
    assert [need.name for need in found if isinstance(need, Glibc)] == [data.system().glibcs[-1]]
    rows = explain.library_rows(environment, assign(environment, found, Deferred({})))
    assert [(row.library, row.supplier) for row in rows] == [("libpam.so.0", "driver")]


def test_nccl_brings_the_libraries_for_rdma():
    decision = decision_for([node("nvidia-nccl-cu13", {"libnccl.so.2": []})])
    assert set(decision.links["nvidia-nccl-cu13"].loads) == {"libibverbs.so.1", "libmlx5.so.1"}
