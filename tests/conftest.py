import grp
import os
import uuid

import pytest
from hypothesis import settings
from support import turns
from support.arm_channel import arm_channel  # noqa: F401
from support.git_server import GitServer
from support.index import Index
from support.nixpkgs import mock_nixpkgs  # noqa: F401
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


def hexadecimal(text):
    return int(text, 16)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run all tests marked slow or heavy")
    parser.addoption(
        "--slow-turn",
        metavar="HASH",
        type=hexadecimal,
        help="also run the few tests marked slow whose turn it is for this commit",
    )


def pytest_configure(config):
    nix_config = os.environ.get("NIX_CONFIG", "") + _NIX_CONFIG
    if not any(group.gr_name == "nixbld" for group in grp.getgrall()):
        nix_config += "build-users-group =\n"
    os.environ["NIX_CONFIG"] = nix_config
    os.environ["UV_SYSTEM_CERTS"] = "1"


@pytest.hookimpl(tryfirst=True)  # The turns must not depend on what -k and -m leave.
def pytest_collection_modifyitems(config, items):
    if config.getoption("--slow"):
        return

    slow_tests = {}
    for item in items:
        if item.get_closest_marker("heavy"):
            item.add_marker(pytest.mark.skip(reason="takes many minutes or gigabytes; pass --slow"))
        elif item.get_closest_marker("slow"):
            slow_tests[item.nodeid] = item

    commit = config.getoption("--slow-turn")
    if commit is None:
        chosen = []
        reason = "is slow; pass --slow"
    else:
        chosen = turns.choose(slow_tests, commit)
        reason = "is slow, and has its turn with other commits; pass --slow"
    for node_id, item in slow_tests.items():
        if node_id not in chosen:
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """Trial builds are cached by their path, and pytest's own paths recur in later runs."""
    name = request.node.originalname[:24]
    return tmp_path_factory.mktemp(f"{name}-{uuid.uuid4().hex[:6]}", numbered=False)


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A built project without dependencies. Its Python then serves uv in all the others."""
    project = Project(tmp_path_factory.mktemp("base")).create()
    project.gen2nix("update")
    project.nix("build")
    home_line = (project.directory / "result/pyvenv.cfg").read_text().splitlines()[0]
    python_directory = home_line.removeprefix("home = ")
    os.environ["UV_PYTHON_SEARCH_PATH"] = f"{python_directory}:{os.environ['PATH']}"
    return project


@pytest.fixture
def project(tmp_path, base):
    return Project(tmp_path / "app")


@pytest.fixture
def index():
    server = Index()
    yield server
    server.close()


@pytest.fixture
def git_server(tmp_path):
    server = GitServer(tmp_path / "served")
    yield server
    server.close()


@pytest.fixture
def unique():
    """Text that makes a file new to the store and to every cache."""
    return f"# {uuid.uuid4()}\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home directory with no settings or caches of conda's."""
    for name in list(os.environ):
        if name.startswith(("CONDA", "MAMBA", "XDG_")) or "proxy" in name.lower():
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return Project(tmp_path)
