"""The solver, and the downloads, against a mirror of conda-forge that .condarc names."""

import json
import os
import uuid
from contextlib import closing

import pytest
from support import certificates
from support.channel import Mirror
from support.facts import TARGET
from support.project import Project, closure, python, run
from support.wheels import library, wheel

from gen2nix.fetch.store import Store, store_path
from gen2nix.model.errors import Gen2nixError
from gen2nix.providers.pinned import layers
from gen2nix.providers.pinned.channel import Channel
from gen2nix.providers.pinned.pinning import Pinner

ALIAS = "channel_alias: http://HOST"


@pytest.fixture
def mirror():
    with closing(Mirror()) as served:
        served.add("tzdata")
        yield served


def pin(home, mirror):
    """Pins and fetches a new package, which only this mirror has."""
    file = mirror.add("tool")
    store = Store(home.directory, {})
    pinner = Pinner(store, TARGET, "2.34", None, pytest.fail)
    pinner.pin("tool", [], lambda solver: layers.programs(solver, "tool", ["tool"], []))
    pinner.solver.channel.fetch(store, pinner.pins, [file])
    assert store_path(pinner.pins.download(file)).read_bytes() == mirror.files[file]


@pytest.mark.parametrize(
    ("text", "channel_path"),
    [
        (f"{ALIAS}/a/", "/a/conda-forge"),
        (f"{ALIAS}/t/${{TOKEN}}", "/t/from-a-variable/conda-forge"),
        (f"{ALIAS}/a\ncustom_channels: {{conda-forge: 'http://HOST/c'}}", "/c/conda-forge"),
        ("custom_channels: {conda-forge: 'http://HOST/c/conda-forge'}", "/c/conda-forge"),
        (f"{ALIAS}/a\ncustom_multichannels: {{conda-forge: ['http://HOST/multi']}}", "/multi"),
        (f"{ALIAS}/a\nmirrored_channels: {{conda-forge: ['http://HOST/m']}}", "/m"),
        (f"{ALIAS}\nproxy_servers:\nchannels: [other]", "/conda-forge"),
    ],
)
def test_each_way_to_name_a_mirror(home, mirror, monkeypatch, text, channel_path):
    monkeypatch.setenv("TOKEN", "from-a-variable")
    home.write({".condarc": text.replace("HOST", mirror.host)})
    mirror.channel_path = channel_path
    pin(home, mirror)


def test_a_mirror_that_does_not_answer_gives_way_to_the_next(home, mirror):
    urls = [f"http://{mirror.host}/{path}" for path in ("gone", "conda-forge", "other")]
    home.write({".mambarc": json.dumps({"mirrored_channels": {"conda-forge": urls}})})
    pin(home, mirror)


def test_credentials_in_netrc(home, mirror):
    mirror.credentials = "ann:s3cret"
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    home.write({".netrc": "machine 127.0.0.1 login ann password s3cret\n"})
    pin(home, mirror)


def test_a_mirror_in_a_directory(home, mirror, monkeypatch):
    file = mirror.add("tool")
    monkeypatch.setattr(mirror, "add", lambda _: file)
    home.write({".condarc": f"channel_alias: {home.directory}"})
    home.write({f"conda-forge/linux-64/{file}": mirror.files[file]})
    for subdir, records in (("linux-64", mirror.records), ("noarch", {})):
        home.write({f"conda-forge/{subdir}/repodata.json": json.dumps({"packages": records})})
    pin(home, mirror)


@pytest.mark.parametrize("key", ["http", "all", "http://127.0.0.1"])
def test_the_proxy_serves_the_solve_and_the_downloads(home, mirror, monkeypatch, key):
    with closing(Mirror()) as empty:
        monkeypatch.setenv("http_proxy", f"http://{empty.host}")
        settings = {"proxy_servers": {key: f"http://{mirror.host}"}}
        home.write({".condarc": json.dumps(settings | {"channel_alias": f"http://{empty.host}"})})
        pin(home, mirror)
    assert "HTTP_PROXY" not in os.environ


@pytest.fixture
def https_mirror(home):
    """A mirror whose authority is in ~/ca.pem."""
    tls, _ = certificates.for_loopback(home.directory)
    with closing(Mirror(tls)) as served:
        yield served


@pytest.mark.parametrize("verify", ["false", "~/ca.pem"])
def test_ssl_verify_serves_the_solve_and_the_downloads(home, https_mirror, verify):
    home.write({".condarc": f"channel_alias: {https_mirror.address}\nssl_verify: {verify}"})
    pin(home, https_mirror)


@pytest.mark.parametrize(
    ("verify", "cause"), [("true", "certificate"), ("/absent.pem", "does not exist")]
)
def test_a_mirror_that_cannot_be_verified_is_refused(home, https_mirror, verify, cause):
    home.write({".condarc": f"channel_alias: {https_mirror.address}\nssl_verify: {verify}"})
    with pytest.raises(Gen2nixError, match=f"(?s){cause}.*`ssl_verify`"):
        pin(home, https_mirror)


def test_a_bucket_that_refuses_what_it_lacks(home, mirror):
    mirror.status_if_absent = 403
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    pin(home, mirror)


def test_a_package_that_the_mirror_has_gained_is_found(home, mirror):
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    assert Channel().solve(["tool"], TARGET.platform, "2.34") is None
    pin(home, mirror)


def test_a_library_that_the_channel_lacks_is_warned_of_until_it_is_settled(project, index):
    index.add(wheel("user", {"user.py": "import ctypes\nctypes.CDLL('libmine.so.1')"}))
    project.create(["user"], index=index).set('system-packages = { "libmine.so.1" = "jq>=99" }')
    assert "conda-forge has no jq>=99" in project.gen2nix("update").stderr
    project.edit("jq>=99", "zlib>=>")
    assert "`system-packages`" in project.gen2nix("update", status=2).stderr
    project.edit("zlib>=>", "zlib")
    warnings = project.gen2nix("update").stderr
    assert "warning: default: user may need libmine.so.1, but the pinned zlib" in warnings
    assert "tool.gen2nix.packages.user.ignore-missing" in warnings
    assert "the pinned zlib" in project.gen2nix("why", "libmine.so.1").stdout
    project.set('packages.user.ignore-missing = ["libmine.*"]')
    (plan,) = project.json("update")["plans"]
    assert plan["warnings"] == []
    assert "ignore-missing names it" in project.gen2nix("why", "user").stdout


def test_only_a_solve_needs_rattler(project, tmp_path):
    Project(tmp_path).write({"hidden/rattler.py": "raise ImportError('it is not installed')"})
    env = {"PYTHONPATH": str(tmp_path / "hidden"), "XDG_CACHE_HOME": str(tmp_path)}
    assert "py-rattler" in project.create().gen2nix("update", env=env, status=2).stderr
    project.gen2nix("update")
    project.set("jit = true")
    project.gen2nix("update", env=env)


@pytest.mark.parametrize("kind", ["token", "password"])
def test_credentials_fetch_and_are_written_nowhere(project, index, mirror, tmp_path, kind):
    index.add(wheel("user", {"user.py": ""}))
    project.create(["user"], index=index).gen2nix("update")
    pins = json.loads((project.generated / "default/x86_64-linux/pins.json").read_text())
    for file in pins["layers"]["python"]["files"]:  # Libraries are solved beside these.
        name, version, build = file.removesuffix(".conda").rsplit("-", 2)
        mirror.records[mirror.add(name, version)]["build"] = build
    contents = {"lib/libinhouse.so.1": library("libinhouse.so.1", "f", 7)}
    file = mirror.add("inhouse", files=contents)
    project.set('system-packages = { "libinhouse.so.1" = "inhouse" }')
    project.set('packages.user.system-libraries = ["libinhouse.so.1"]')
    machine = Project(tmp_path / "machine")
    secrets = []
    outputs = []

    def update(*, status=0, is_valid=True):
        """Each run has new credentials, as a teammate would."""
        secret = uuid.uuid4().hex
        secrets.append(secret)
        accepted = secret if is_valid else "another"
        if kind == "token":
            alias = f"{mirror.host}/t/{secret}"
            mirror.channel_path = f"/t/{accepted}/conda-forge"
        else:
            alias = f"ann:{secret}%40@{mirror.host}"
            mirror.credentials = f"ann:{accepted}@"
        machine.write({".condarc": f"channel_alias: http://{alias}", "tmp/keep": ""})
        env = {
            "MAMBARC": str(machine.directory / ".condarc"),
            "XDG_CACHE_HOME": str(machine.directory / "cache"),
            "TMPDIR": str(machine.directory / "tmp"),
        }
        result = project.gen2nix("update", env=env, status=status)
        outputs.append(result.stdout + result.stderr)

    update(status=2, is_valid=False)
    assert ".condarc" in outputs[-1]
    update()
    # A teammate's store lacks the file. This store lacks it too once its hash is another.
    old = mirror.records[file]["sha256"].encode()
    mirror.add("inhouse", files=contents)
    new = mirror.records[file]["sha256"].encode()
    written = {name: data.replace(old, new) for name, data in project.snapshot().items()}
    Project(project.generated).write(written)
    mirror.downloads.clear()
    update(status=2, is_valid=False)
    update()
    assert project.snapshot() == written
    assert mirror.downloads == [file]
    code = "import ctypes; print(ctypes.CDLL('libinhouse.so.1').f())"
    assert python(project.build(), code) == "7"

    for secret in secrets:
        assert secret not in "".join(outputs)
    derivations = closure(project.nix("eval", "--raw", ".#default.drvPath").stdout)
    paths = [project.directory, machine.directory / "cache", machine.directory / "tmp"]
    run(["grep", "-rlF", "\n".join(secrets), *paths, *derivations], status=1)
