"""Each provider's offer for given needs, with no network."""

import pytest
from support.facts import TARGET, node, packages
from support.project import REPOSITORY

from gen2nix.decide import needs
from gen2nix.fetch.store import RefusingStore
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.needs import Cuda, CudaComponent, Glibc, Library, SystemPackage
from gen2nix.model.pins import Pins
from gen2nix.providers import PROVIDERS

PINS = Pins.model_validate_json(
    (REPOSITORY / "nix/generated/vllm-env/x86_64-linux/pins.json").read_bytes()
)


def offer(name, dependencies, target=TARGET):
    provider = PROVIDERS[name](target, RefusingStore(REPOSITORY, {}), PINS, pytest.fail, None)
    return provider.offer(dependencies)


def linking(*sonames):
    return needs.find(packages([node("a", {"_a.abi3.so": sonames})]))


def test_pinned_keeps_the_sets_that_are_still_needed_and_drops_the_rest():
    solved = offer("pinned", linking("libz.so.1"))
    assert list(solved.pins.sets) == ["base", "patchelf", "shell", "compilers"]
    assert all(PINS.layers[name] == layer for name, layer in solved.pins.layers.items())
    assert (solved.places["libz.so.1"], solved.cuda, solved.warnings) == ("python", None, [])


def test_pinned_offers_the_components_of_its_toolkit():
    dependencies = [Cuda("", "13.0", "run", "")]
    for line in PINS.sets["cuda"].request[3:]:
        name, version = line.split()
        dependencies.append(CudaComponent("a", name, "run", "", version=version))
    solved = offer("pinned", dependencies)
    assert (solved.cuda, solved.places["libcublas.so.13"]) == ("13.0", "cublas")
    assert solved.versions["cublas"] == PINS.layers["cublas"].version


@pytest.mark.parametrize(
    ("need", "changed"),
    [
        (
            Library("a", "libpq.so.5", "run", "", SystemPackage(conda="libpq", nixpkgs=[])),
            "libraries",
        ),
        (Cuda("", "12.8", "run", ""), "cuda"),
        (Glibc("a", "2.35", "run", "a.whl"), "base"),
    ],
)
def test_pinned_solves_again_only_the_set_that_a_need_concerns(need, changed):
    with pytest.raises(StaleError, match=f"the provider's {changed} changed"):
        offer("pinned", [need])


def test_pinned_names_who_needs_what_it_cannot_have():
    with pytest.raises(Gen2nixError, match=r"a\.whl needs glibc 2\.99"):
        offer("pinned", [Glibc("a", "2.99", "run", "a.whl")])


def test_nixpkgs_says_where_nix_is_to_look():
    deferred = offer("nixpkgs", linking("libz.so.1", "libcublas.so.12", "libpython3.so"))
    assert deferred.places == {
        "libz.so.1": {"attrs": ["zlib"]},
        "libcublas.so.12": {"cuda": ["libcublas"]},
        "libpython3.so": {"python": True},
    }
    assert ["cuda_nvcc"] in deferred.toolkit
    assert offer("nixpkgs", linking("libz.so.1")).toolkit is None
