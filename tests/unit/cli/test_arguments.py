import sys

import pytest
from support.project import run

from gen2nix.cli.arguments import parse


def test_a_gpu_may_be_given_by_its_number():
    assert parse(["gpus", "--target=90", "--target=sm_100a"]).target == ["sm_90", "sm_100a"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["list", "--python=312"], "'312' should look like 3.12"),
        (["list", "--glibc=34"], "'34' should look like 2.34"),
        (["gpus", "--target=9.0"], "'sm_9.0' should look like sm_90"),
    ],
)
def test_a_flag_of_the_wrong_form_gets_an_example(capsys, words, message):
    with pytest.raises(SystemExit):
        parse(words)
    assert message in capsys.readouterr().err


def test_parsing_imports_nothing_slow():
    code = "import sys, gen2nix.cli; print(*sys.modules)"
    modules = set(run([sys.executable, "-c", code]).stdout.split())
    assert "gen2nix.cli.arguments" in modules
    assert modules.isdisjoint({"difflib", "packaging", "pydantic", "rich"})
