"""The solver, and the downloads, against a mirror of conda-forge that .condarc names."""

import json
import os
import uuid
from contextlib import closing

import pytest
from support.channel import Mirror
from support.facts import TARGET
from support.project import Project, closure, python, run
from support.wheels import library, wheel

from gen2nix.fetch.store import Store, store_path
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import Layer, Pin
from gen2nix.providers.pinned import condarc, layers
from gen2nix.providers.pinned.channel import Channel, Solver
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
    pinner.pin("tool", [], lambda it: layers.programs(it, "tool", ["tool"], []))
    pinner.solver.channel.fetch(store, pinner.pins, [file])
    assert store_path(pinner.pins.download(file)).read_bytes() == mirror.files[file]


@pytest.mark.parametrize(
    ("text", "place"),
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
def test_each_way_to_name_a_mirror(home, mirror, monkeypatch, text, place):
    monkeypatch.setenv("TOKEN", "from-a-variable")
    home.write({".condarc": text.replace("HOST", mirror.host)})
    mirror.place = place
    pin(home, mirror)


def test_a_mirror_that_does_not_answer_gives_way_to_the_next(home, mirror):
    addresses = [f"http://{mirror.host}/{place}" for place in ("gone", "conda-forge", "other")]
    home.write({".mambarc": json.dumps({"mirrored_channels": {"conda-forge": addresses}})})
    pin(home, mirror)


def test_a_login_in_netrc(home, mirror):
    mirror.login = "ann:s3cret"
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


@pytest.mark.parametrize("verify", ["true", "false", "~/ca.pem", "/absent.pem"])
def test_ssl_verify_serves_the_solve_and_the_downloads(home, verify):
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
    script = f"""{new} -subj /CN=ca -keyout ca.key -out ca.pem
        {new} -subj /CN=mirror {signed} -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert
        cat key cert > mirror.pem"""
    run(["sh", "-ec", script], cwd=home.directory)
    with closing(Mirror(home.directory / "mirror.pem")) as mirror:
        home.write({".condarc": f"channel_alias: https://{mirror.host}\nssl_verify: {verify}"})
        if cause := {"true": "certificate", "/absent.pem": "does not exist"}.get(verify):
            with pytest.raises(Gen2nixError, match=f"(?s){cause}.*`ssl_verify`"):
                pin(home, mirror)
        else:
            pin(home, mirror)


# Each of these files wins over those before it.
PLACES = [
    "root/.condarc",
    ".config/conda/condarc",
    ".conda/condarc.d/mirror.yaml",
    ".condarc",
    ".config/mamba/mambarc",
    ".mambarc",
    "CONDARC.yml",
    "MAMBARC.yml",
]


def test_the_files_rank_as_they_do_for_micromamba(home, monkeypatch):
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(home.directory / "root"))
    for number, place in enumerate(PLACES):
        home.write({place: f"channel_alias: https://{number}.example"})
        if place.endswith("RC.yml"):
            monkeypatch.setenv(place.removesuffix(".yml"), str(home.directory / place))
        assert condarc.read().mirrors() == [f"https://{number}.example/conda-forge"]


def test_tables_of_several_files_are_joined(home):
    home.write({".condarc": "custom_channels: {conda-forge: 'https://a.example'}"})
    home.write({".mambarc": "custom_channels: {other: 'https://b.example'}"})
    assert condarc.read().mirrors() == ["https://a.example/conda-forge"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "\nchannel_alias: [https://a.example/t/s3cret",
            r"\.condarc is not valid YAML. Fix line 2",
        ),
        ("channel_alias: https://a.example/t/s3cret".encode("utf-16"), "Save it as UTF-8"),
        ("channel_alias=https://a.example/t/s3cret", "no YAML table"),
        ("channel_alias: [https://a.example/t/s3cret]", r"\.condarc: `channel_alias` has a value"),
        ("channel_alias: https://ann:s3cret/x@a.example", "%2F"),
    ],
)
def test_a_faulty_file_is_named_and_not_quoted(home, text, cause):
    home.write({".condarc": text})
    with pytest.raises(Gen2nixError, match=cause) as caught:
        condarc.read().mirrors()
    assert "s3cret" not in str(caught.value)


def test_a_file_as_people_type_it(home):
    text = b'# M\xfcller\r\nchannel_alias:\thttps://a.example:8/@b\t# why\r\nssl_verify: "yes"\r\n---\r\n'
    home.write({".condarc": text})
    assert condarc.read().mirrors() == ["https://a.example:8/@b/conda-forge"]
    assert condarc.read().certificates is None


def test_a_bucket_that_refuses_what_it_lacks(home, mirror):
    mirror.absent = 403
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    pin(home, mirror)


def test_a_package_that_the_mirror_has_gained_is_found(home, mirror):
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    assert Channel().solve(["tool"], TARGET.platform, "2.34") is None
    pin(home, mirror)


def test_one_more_library_moves_only_the_pins_in_its_way(home, mirror):
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    earlier = Layer(kind="libraries", files=(mirror.add("kept"), mirror.add("moved")))
    moved = [mirror.add("moved", "2"), mirror.add("new", depends=["moved >=2"])]
    mirror.add("kept", "2")
    solver = Solver(Channel(), TARGET.platform, "2.34")
    runtime = Layer(kind="python", files=(mirror.add("libgcc"),))
    specs = ["absent", "kept", "moved", "new"]
    solution = layers.libraries(solver, specs, {}, runtime, earlier.files, {})
    assert solution.layers["libraries"].files == (earlier.files[0], *moved)


def test_an_optional_program_that_the_channel_lacks_is_named(home, mirror, capsys):
    home.write({".condarc": f"channel_alias: http://{mirror.host}"})
    files = (mirror.add("bash"), mirror.add("sed"))
    solver = Solver(Channel(), TARGET.platform, "2.34")
    assert (
        layers.programs(solver, "shell", ["bash"], ["make", "sed"]).layers["shell"].files == files
    )
    assert "the system's shell lacks make:" in capsys.readouterr().err


def test_a_library_that_the_channel_lacks_is_warned_of_until_it_is_settled(project, index):
    index.add(wheel("user", {"user.py": "import ctypes\nctypes.CDLL('libmine.so.1')"}))
    project.create(["user"], index=index).set('system-packages = { "libmine.so.1" = "jq>=99" }')
    assert "conda-forge has no jq>=99" in project.gen2nix("update").stderr
    project.edit("jq>=99", "zlib>=>")
    assert "`system-packages`" in project.gen2nix("update", status=2).stderr
    project.edit("zlib>=>", "zlib")
    said = project.gen2nix("update").stderr
    assert "warning: default: user may need libmine.so.1, but the pinned zlib" in said
    assert "tool.gen2nix.packages.user.ignore-missing" in said
    assert "the pinned zlib" in project.gen2nix("why", "libmine.so.1").stdout
    project.set('packages.user.ignore-missing = ["libmine.*"]')
    assert "warning" not in project.gen2nix("update").stderr
    assert "ignore-missing names it" in project.gen2nix("why", "user").stdout


def test_a_pin_without_a_url_gets_one_without_the_token(home):
    home.write({".condarc": "channel_alias: https://mirror.example/t/s3cret"})
    store = Store(home.directory, {})
    pinner = Pinner(store, TARGET, "2.34", None, pytest.fail)
    pinner.pins.files["a-1-0.conda"] = Pin(sha256="hash", subdir="noarch")
    pinner.pins.layers["libc"] = Layer(kind="libc", files=())
    pinner.pins.layers["python"] = Layer(kind="python", files=("a-1-0.conda",))
    pinner.finish(fetch=False)
    assert store.urls == {"hash": "https://mirror.example/conda-forge/noarch/a-1-0.conda"}


def without_rattler(directory):
    Project(directory).write({"hidden/rattler.py": "raise ImportError('it is not installed')"})
    return {"PYTHONPATH": str(directory / "hidden")}


def test_only_a_solve_needs_rattler(project, tmp_path):
    env = without_rattler(tmp_path) | {"XDG_CACHE_HOME": str(tmp_path)}
    assert "py-rattler" in project.create().gen2nix("update", env=env, status=2).stderr
    project.gen2nix("update")
    project.set("jit = true")
    project.gen2nix("update", env=env)


@pytest.mark.parametrize("kind", ["token", "password"])
def test_a_login_fetches_and_is_written_nowhere(project, index, mirror, tmp_path, kind):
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
    secrets, said, machine = [], [], Project(tmp_path / "machine")

    def update(*, status=0, is_valid=True):
        """Each run has a new login, as a teammate would."""
        secrets.append(secret := uuid.uuid4().hex)
        accepted = secret if is_valid else "another"
        if kind == "token":
            alias, mirror.place = f"{mirror.host}/t/{secret}", f"/t/{accepted}/conda-forge"
        else:
            alias, mirror.login = f"ann:{secret}%40@{mirror.host}", f"ann:{accepted}@"
        machine.write({".condarc": f"channel_alias: http://{alias}", "tmp/keep": ""})
        env = {
            "MAMBARC": str(machine.directory / ".condarc"),
            "XDG_CACHE_HOME": str(machine.directory / "cache"),
            "TMPDIR": str(machine.directory / "tmp"),
        }
        done = project.gen2nix("update", env=env, status=status)
        said.append(done.stdout + done.stderr)

    update(status=2, is_valid=False)
    assert ".condarc" in said[-1]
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
    assert (
        python(project.build(), "import ctypes; print(ctypes.CDLL('libinhouse.so.1').f())") == "7"
    )

    assert not [secret for secret in secrets if secret in "".join(said)]
    derivations = closure(project.nix("eval", "--raw", ".#default.drvPath").stdout)
    places = [
        project.directory,
        machine.directory / "cache",
        machine.directory / "tmp",
        *derivations,
    ]
    run(["grep", "-rlF", "\n".join(secrets), *places], status=1)
