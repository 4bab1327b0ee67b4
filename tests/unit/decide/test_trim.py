"""Which files may be changed, and what an image can lack."""

import pytest
from support.facts import node

from gen2nix.decide import trim
from gen2nix.model.facts import Opens


@pytest.mark.parametrize(
    ("licences", "allows"),
    [
        (["BSD-3-Clause"], True),
        (["Apache 2.0"], True),
        (["Apache License, Version 2.0"], True),
        (["The MIT License (MIT)", "BSD License"], True),
        (["(Apache-2.0 WITH LLVM-exception) AND BSL-1.0"], True),
        ([], False),
        ([""], False),
        (["Other/Proprietary License"], False),
        (["LicenseRef-NVIDIA-Proprietary"], False),
        (["Apache-2.0 AND LicenseRef-Tomorrow"], False),
        (["MIT, with proprietary parts"], False),
        (["MIT License", "Freeware"], False),
        (["Mitsubishi's terms"], False),
        (["CC-BY-ND-4.0"], False),
    ],
)
def test_only_known_licences_allow_changes(licences, allows):
    assert trim.allows_changes(licences) == allows


def test_an_open_package_keeps_its_copies_of_nvidias_libraries_whole():
    files = dict.fromkeys(["libown.so", "lib/libcublas-0a1b.so.12", "libnvinfer.so"], ())
    modifiable = trim.modifiable_files(node("open", files, licences=("MIT",)))
    assert [file.name for file in modifiable] == ["libown.so"]
    nccl = node("nvidia-nccl-cu13", {"libnccl.so.2": ()}, licences=("LicenseRef-NVIDIA",))
    assert len(trim.modifiable_files(nccl)) == 1


def test_an_optional_library_stays_if_anything_names_it():
    name = "libcusolverMg.so.12"
    glob = "*/libcusolverMg.so*"
    assert glob in trim.unused_libraries([node("other", {"a.so": ["libcusolver.so.12"]})], [])
    assert glob not in trim.unused_libraries([], [name])
    for user in (
        node("links", {"a.so": [name]}),
        node("loads", {}, loads=(name,)),
        node("opens", {}, opens=(Opens(path="a.so", names=(name,)),)),
    ):
        assert glob not in trim.unused_libraries([user], [])
