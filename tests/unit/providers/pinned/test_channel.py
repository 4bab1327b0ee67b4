from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.channel import Mirror

from gen2nix.fetch.store import Store
from gen2nix.model.errors import Gen2nixError
from gen2nix.providers.pinned.channel import Channel, Solver
from gen2nix.tools import nix

SPECS = st.sampled_from("abcdefgh")


@given(st.lists(st.lists(SPECS, min_size=1)), st.sets(SPECS))
def test_the_solver_takes_the_first_alternative_that_exists(optional, available):
    class StubSolver(Solver):
        def solve(self, specs):
            return list(specs) if set(specs) <= available | {"required"} else None

    expected = ["required"]
    for alternatives in optional:
        existing = [spec for spec in alternatives if spec in available]
        expected += existing[:1]
    solver = StubSolver(None, "x86_64-linux", "2.34")
    assert solver.best(["required"], optional) == expected
    assert solver.best(["absent"], optional) is None


@pytest.mark.parametrize(
    ("files", "variables", "is_open"),
    [
        ({}, {}, True),
        ({}, {"no_proxy": "localhost"}, True),
        ({".condarc": "channel_alias: https://conda.example"}, {}, True),
        ({".condarc": "channel_alias: https://conda.example/t/token"}, {}, False),
        ({".condarc": "channel_alias: https://me:secret@conda.example"}, {}, False),
        ({".condarc": "channel_alias: https://other.example"}, {}, False),
        ({".condarc": "channel_alias: https://conda.example\nssl_verify: false"}, {}, False),
        ({".netrc": "machine conda.example login me password secret"}, {}, False),
        ({".gitignore": "sources.json"}, {}, False),
        ({}, {"https_proxy": "http://proxy.example"}, False),
    ],
)
def test_compilers_wait_only_where_nix_can_fetch_them(home, monkeypatch, files, variables, is_open):
    home.write(files)
    home.git("init", "-q")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    url = "https://conda.example/conda-forge/linux-64/gcc-1-0.conda"
    assert Channel().is_open_to_nix(Store(home.directory, {}), [url]) == is_open


def test_an_earlier_solution_serves_only_offline(home, monkeypatch, capsys):
    def solved_version():
        return Channel().solve(["tool"], "x86_64-linux", "2.34")[0].version

    with closing(Mirror()) as mirror:
        home.write({".condarc": f"channel_alias: {mirror.address}"})
        file = mirror.add("tool", "1")
        assert solved_version() == "1"
        home.write({file: mirror.files[file]})
        nix.add_files([home.directory / file])
        mirror.add("tool", "2")
        assert solved_version() == "2"

        mirror.add("tool", "3")
        with monkeypatch.context() as offline:
            offline.setenv("UV_OFFLINE", "1")
            assert solved_version() == "2"
        mirror.credentials = "ann:secret"  # A channel that refuses is not out of reach.
        with pytest.raises(Gen2nixError, match="401"):
            solved_version()

    capsys.readouterr()
    assert solved_version() == "2"
    assert "--upgrade-system" in capsys.readouterr().err


def test_a_day_narrows_a_spec_to_the_versions_that_existed_then(home):
    with closing(Mirror()) as mirror:
        home.write({".condarc": f"channel_alias: {mirror.address}"})
        mirror.records[mirror.add("tool", "1")]["timestamp"] = 1_577_836_800_000  # 2020-01-01
        mirror.records[mirror.add("tool", "2")]["timestamp"] = 1_640_995_200_000  # 2022-01-01
        solver = Solver(Channel(), "x86_64-linux", "2.34")
        assert solver.exclude_newer("2019-06-01", "tool") == "tool"
        assert solver.exclude_newer("2021-06-01", "tool") == "tool<=1"
        assert solver.exclude_newer("2023-06-01", "tool") == "tool"
