from support.project import REPOSITORY

from gen2nix.tools import uv


def test_the_oldest_uv_that_runs_is_the_one_that_pip_may_install():
    assert f'"uv>={uv.OLDEST}"' in (REPOSITORY / "pyproject.toml").read_text()
