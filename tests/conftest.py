import grp
import os
import uuid

import pytest
from hypothesis import settings
from support.git_server import GitServer
from support.index import Index
from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# For these processes only: the user's own Nix settings stay as they are.
_NIX_CONFIG = """
extra-experimental-features = nix-command flakes
sandbox = true
sandbox-fallback = false
substituters =
flake-registry =
download-attempts = 1
warn-dirty = false
max-jobs = auto
"""


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    has_builders = any(group.gr_name == "nixbld" for group in grp.getgrall())
    config = _NIX_CONFIG + ("" if has_builders else "build-users-group =\n")
    os.environ["NIX_CONFIG"] = os.environ.get("NIX_CONFIG", "") + config
    os.environ["UV_SYSTEM_CERTS"] = "1"


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--slow"):
            item.add_marker(pytest.mark.skip(reason="takes many minutes or gigabytes; pass --slow"))


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A built project without dependencies. Its Python then serves uv in all the others."""
    project = Project(tmp_path_factory.mktemp("base")).create()
    project.gen2nix("update")
    project.nix("build")
    home = (project.directory / "result/pyvenv.cfg").read_text().splitlines()[0].partition(" = ")[2]
    os.environ["UV_PYTHON_SEARCH_PATH"] = f"{home}:{os.environ['PATH']}"
    return project


@pytest.fixture
def project(tmp_path, base):
    return Project(tmp_path / "app")


@pytest.fixture
def index():
    served = Index()
    yield served
    served.close()


@pytest.fixture
def git_server(tmp_path):
    served = GitServer(tmp_path / "served")
    yield served
    served.close()


@pytest.fixture
def unique():
    """Text that makes a file new to the store and to every cache."""
    return f"# {uuid.uuid4()}\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home directory with no settings or caches of conda's."""
    for name in list(os.environ):
        if name.startswith(("CONDA", "MAMBA", "XDG_", "GEN2NIX_MICRO")) or "proxy" in name.lower():
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return Project(tmp_path)
