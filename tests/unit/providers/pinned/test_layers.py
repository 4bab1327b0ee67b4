from contextlib import closing

import pytest
from support.channel import Mirror
from support.facts import TARGET

from gen2nix.model.pins import Layer
from gen2nix.providers.pinned import layers
from gen2nix.providers.pinned.channel import Channel, Solver


@pytest.fixture
def mirror(home):
    with closing(Mirror()) as served:
        home.write({".condarc": f"channel_alias: {served.address}"})
        yield served


@pytest.fixture
def solver(mirror):
    return Solver(Channel(), TARGET.platform, "2.34")


def test_one_more_library_moves_only_the_pins_in_its_way(mirror, solver):
    earlier = [mirror.add("kept"), mirror.add("moved")]
    moved = [mirror.add("moved", "2"), mirror.add("new", depends=["moved >=2"])]
    mirror.add("kept", "2")
    runtime = Layer(kind="python", files=(mirror.add("libgcc"),))
    specs = ["absent", "kept", "moved", "new"]
    solution = layers.libraries(solver, specs, [], {}, runtime, earlier, {})
    assert solution.layers["libraries"].files == (earlier[0], *moved)


def test_a_library_of_pythons_own_moves_only_for_a_spec_that_needs_it(mirror, solver):
    libgcc = mirror.add("libgcc")
    runtime = Layer(kind="python", files=(libgcc, mirror.add("libzlib")))
    newer_zlib = mirror.add("libzlib", "2")
    mirror.add("modest", depends=["libzlib"])
    demanding = mirror.add("demanding", depends=["libzlib >=2"])
    assert list(layers.libraries(solver, ["modest"], [], {}, runtime, [], {}).layers) == [
        "libraries"
    ]
    solution = layers.libraries(solver, ["demanding"], [], {}, runtime, [], {})
    assert solution.layers["python"].files == (libgcc, newer_zlib)
    assert solution.layers["libraries"].files == (demanding,)


def test_a_plugin_that_needs_an_older_library_is_left_out_and_named(mirror, solver, capsys):
    runtime = Layer(kind="python", files=(mirror.add("libgcc"),))
    mirror.add("wanted")
    files = {mirror.add("wanted", "2"), mirror.add("fitting", depends=["wanted"])}
    mirror.add("old", depends=["wanted <2"])
    solution = layers.libraries(solver, ["wanted"], ["fitting", "old"], {}, runtime, [], {})
    assert set(solution.layers["libraries"].files) == files
    assert "the provider lacks old:" in capsys.readouterr().err


def test_an_optional_program_that_the_channel_lacks_is_named(mirror, solver, capsys):
    files = (mirror.add("bash"), mirror.add("sed"))
    solution = layers.programs(solver, "shell", ["bash"], ["make", "sed"])
    assert solution.layers["shell"].files == files
    assert "the provider's shell lacks make:" in capsys.readouterr().err


def test_arm_gets_the_toolkit_for_servers_though_jetsons_is_newer(mirror):
    mirror.add("cuda-version", "12.9")
    mirror.add("cuda-driver-dev")
    nvcc = {}
    for version, variant in enumerate(("sbsa", "tegra")):
        mirror.records[mirror.add("arm-variant", str(version))]["build"] = variant
        nvcc[variant] = mirror.add("cuda-nvcc-impl", str(version), [f"arm-variant * {variant}"])
    for record in mirror.records.values():
        record["subdir"] = "linux-aarch64"
    solver = Solver(Channel(), "aarch64-linux", "2.34")
    solution = layers.toolkit(solver, "12.9", {}, Layer(kind="python", files=()))
    assert nvcc["sbsa"] in solution.layers["cuda-toolkit"].files
