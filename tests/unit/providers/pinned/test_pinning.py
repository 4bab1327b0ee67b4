import pytest
from support.facts import TARGET

from gen2nix.fetch.store import Store
from gen2nix.model.constants import FORMAT
from gen2nix.model.pins import Layer, Pin, Pins
from gen2nix.providers.pinned.pinning import Pinner, moves


def test_a_pin_without_a_url_gets_one_without_the_token(home):
    home.write({".condarc": "channel_alias: https://mirror.example/t/s3cret"})
    store = Store(home.directory, {})
    pinner = Pinner(store, TARGET, "2.34", None, pytest.fail)
    pinner.pins.files["a-1-0.conda"] = Pin(sha256="hash", subdir="noarch")
    pinner.pins.layers["libc"] = Layer(kind="libc", files=())
    pinner.pins.layers["python"] = Layer(kind="python", files=("a-1-0.conda",))
    pinner.finish(fetch=False)
    assert store.urls == {"hash": "https://mirror.example/conda-forge/noarch/a-1-0.conda"}


def pins_of(*stems):
    files = {f"{stem}.conda": Pin(sha256="", subdir="noarch") for stem in stems}
    layer = Layer(kind="python", files=tuple(files))
    return Pins(format=FORMAT, layers={"python": layer}, files=files)


def test_a_move_shows_the_build_only_where_that_alone_differs():
    before = pins_of("same-1-0", "newer-1-0", "rebuilt-1-0", "gone-1-0")
    after = pins_of("same-1-0", "newer-2-5", "rebuilt-1-1", "added-1-0")
    assert moves(before, after) == [
        ("added", None, "1"),
        ("gone", "1", None),
        ("newer", "1", "2"),
        ("rebuilt", "1 0", "1 1"),
    ]
