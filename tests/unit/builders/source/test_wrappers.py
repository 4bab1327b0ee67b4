"""What is left of a compiler's call."""

import pytest

from gen2nix.builders.source import wrappers


def gencode(architectures):
    """Returns a flag for each word, such as 90a, or 90+PTX for PTX alone."""
    flags = []
    for word in architectures.split():
        number = word.removesuffix("+PTX")
        kind = "compute" if word.endswith("+PTX") else "sm"
        flags.append(f"-gencode=arch=compute_{number},code={kind}_{number}")
    return flags


@pytest.mark.parametrize(
    ("listed", "gpus", "expected"),
    [
        ("80 90a", "90 103", "90a 103"),
        ("80 90 100f 120f 120+PTX", "103 121", "100f 120f"),
        ("100f 103a", "103", "103a"),
        ("80 100f", "100 103", "100f"),
        ("80 100f", "101", "101"),
        ("90a", "80 90", "90a"),
        ("90a 100a", "80 103", "90a 100a"),
        ("89", "80 90", "90"),
        ("80 90", "75", "75"),
        ("80 90+PTX", "90", "90+PTX 90"),
        ("90 100", "100f", "100f"),
        ("", "90", ""),
    ],
)
def test_nvcc_is_narrowed_to_the_wanted_gpus(listed, gpus, expected):
    wanted = [f"sm_{gpu}" for gpu in gpus.split()]
    narrowed = wrappers.narrow(["-c", "a.cu", *gencode(listed)], wanted)
    assert narrowed == ["-c", "a.cu", *gencode(expected)]


def test_each_spelling_of_gencode_is_narrowed_and_other_arguments_stay():
    kept = "--generate-code=arch=compute_80,code=[compute_80,sm_86]"
    arguments = ["-gencode", "arch=compute_75,code=sm_75", "-D", "", kept, "sm_75.cu"]
    assert wrappers.narrow(arguments, ["sm_86"]) == ["-D", "", "sm_75.cu", kept]


def test_the_preprocessor_gets_all_but_the_flags_for_outputs():
    kept = "-I a -DX=1 -ccbin cc --compiler-options -fPIC -cudart shared a.cu"
    dropped = "-c -o a.o -MMD -MF a.d -gencode arch=compute_75,code=sm_75 -arch=sm_90"
    assert wrappers.without_outputs(f"{dropped} {kept}".split()) == kept.split()
