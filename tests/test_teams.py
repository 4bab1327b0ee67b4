"""A binary cache, with nothing but Nix's own commands."""

import pytest
from support.project import UNSHARE, run
from support.wheels import library, loader, wheel


@pytest.fixture
def team(project, index, unique):
    files = {
        "lib/__init__.py": loader("libf.so", "f") + unique,
        "lib/libf.so": library("libf.so", value=8),
    }
    index.add(wheel("lib", files))
    return project.create(["lib"], index=index)


def test_from_a_binary_cache_into_an_empty_store(team, tmp_path):
    environment = team.update_and_build()
    cache, other = f"file://{tmp_path}/cache?compression=none", tmp_path / "other"
    team.nix("copy", "--to", cache, ".#default")
    try:
        team.nix("copy", "--no-check-sigs", "--from", cache, "--to", other, environment)
        script = f"mount --bind {other}/nix /nix; env -i {environment}/bin/python -c 'import lib; print(lib.value)'"
        assert run([*UNSHARE, script]).stdout == "8\n"
        assert not list(other.glob("nix/store/*.drv"))
    finally:
        run(["chmod", "-R", "u+w", other], status=None)
