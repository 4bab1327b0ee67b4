"""Which packages bring the host's drivers into an environment."""

from dataclasses import replace

import pytest
from support.drivers import ASIDE, CUDA, OPENS
from support.facts import decision_for, node, packages
from support.wheels import compile_c, library, wheel

from gen2nix import data
from gen2nix.decide import explain, needs
from gen2nix.decide.assign import assign
from gen2nix.inspect.wheel import inspect
from gen2nix.model.artifacts import File
from gen2nix.model.needs import Compilers, Deferred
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
