"""`update` fetches only what a build needs, and takes nothing old or unverified for that."""

import hashlib
import io
import os
import random
from contextlib import closing

import pytest
from support import certificates
from support.channel import Mirror
from support.index import Index
from support.project import python
from support.wheels import library, wheel

from gen2nix.fetch import client
from gen2nix.fetch.client import Client
from gen2nix.fetch.store import Store, store_path
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.artifacts import File
from gen2nix.model.errors import Gen2nixError
from gen2nix.providers.pinned.channel import Channel
from gen2nix.tools import nix

NAME, VERSION = "nvidia-cuda-runtime", "13.0.96"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Parts of a file are taken only over verified HTTPS."""
    tls, trusted = certificates.for_loopback(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
    client._pool.cache_clear()  # A pool keeps the certificates that it was made with.
    with closing(Index(tls)) as served:
        yield served
    client._pool.cache_clear()


@pytest.fixture
def runtime(index, unique):
    """Serves a wheel that the toolkit can replace, and returns its name."""
    files = {"nvidia/__init__.py": unique, "nvidia/cu13/include/padding.h": os.urandom(2**20)}
    files["nvidia/cu13/lib/libcudart.so.13"] = library("libcudart.so.13", needs=["libz.so.1"])
    return index.add(wheel(NAME, files, version=VERSION))


def test_a_replaced_wheel_is_downloaded_only_once_it_stays(project, index, runtime):
    index.gives_ranges = True
    project.create([NAME], index=index).uv("lock")
    index.downloads.clear()
    environment, first = project.update_and_build(), project.snapshot()
    assert index.downloads == []
    code = "import ctypes as c; v = c.c_int(); c.CDLL('libcudart.so.13').cudaRuntimeGetVersion(c.byref(v))"
    assert python(environment, f"{code}; print(v.value)") == "13000"

    setting = 'libraries.cuda-runtime = "wheel"'
    project.set(setting)
    code = "import ctypes; print(ctypes.CDLL('libcudart.so.13').f())"
    assert (python(project.update_and_build(), code), index.downloads) == ("0", [runtime])

    # That the wheel has been opened meanwhile changes no decision.
    project.edit(setting, "")
    project.gen2nix("update")
    changed = {name for name, text in project.snapshot().items() if first[name] != text}
    assert changed <= {"facts.json", "sources.json"}


def test_a_server_without_ranges_gives_the_same_facts(index, runtime, tmp_path, monkeypatch):
    sha256 = hashlib.sha256(index.files[runtime]).hexdigest()
    address = f"{index.address}/files/{runtime}"
    file = File(name=NAME, source="wheel", file=runtime, sha256=sha256, url=address)

    def facts(label, *, remote_metadata):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / label))
        found = {}
        inspect(Store(tmp_path, {}), found, [file], "x86_64-linux", remote_metadata=remote_metadata)
        return found.popitem()[1]

    index.gives_ranges = True
    from_afar = facts("ranges", remote_metadata=True)
    assert (index.downloads, [it.name for it in from_afar.elf]) == ([], ["libcudart.so.13"])
    index.gives_ranges = False
    assert (
        facts("whole", remote_metadata=True)
        == from_afar
        == facts("opened", remote_metadata=False).remote_metadata()
    )
    assert store_path(file).exists()


@pytest.mark.parametrize("way", ["http", "redirect to http", "insecure host"])
def test_a_shim_is_made_of_no_unverified_bytes(index, runtime, tmp_path, monkeypatch, way):
    sha256 = hashlib.sha256(index.files[runtime]).hexdigest()
    files = {"nvidia/cu13/lib/libcudart.so.13": library("libcudart.so.13")}
    index.add(wheel(NAME, files, version=VERSION, requires=["not-in-the-locked-file"]))
    with closing(Index()) as plain:
        plain.files, plain.gives_ranges, index.gives_ranges = index.files, True, True
        if way == "redirect to http":
            index.moved_to = plain.address
        if way == "insecure host":
            monkeypatch.setenv("UV_INSECURE_HOST", index.host)
        url = f"{(plain if way == 'http' else index).address}/files/{runtime}"
        file = File(name=NAME, source="wheel", file=runtime, sha256=sha256, url=url)
        with pytest.raises(Gen2nixError, match="its hash is not the locked one"):
            inspect(Store(tmp_path, {}), {}, [file], "x86_64-linux", remote_metadata=True)


def test_a_blake2b_hash_has_256_bits_as_in_uv(index, runtime, tmp_path):
    hashes = {"blake2b": hashlib.blake2b(index.files[runtime], digest_size=32).hexdigest()}
    url = f"{index.address}/files/{runtime}"
    file = File(name=NAME, source="wheel", file=runtime, url=url, other_hashes=hashes)
    (fetched,) = inspect(Store(tmp_path, {}), {}, [file], "x86_64-linux")
    assert store_path(fetched).read_bytes() == index.files[runtime]


def test_a_remote_file_reads_as_a_local_one(index):
    index.gives_ranges, chance = True, random.Random(17)
    index.files["data"] = data = chance.randbytes(300_000)
    remote, local = client.open_remote(f"{index.address}/files/data", Client()), io.BytesIO(data)
    for _ in range(100):
        offset, size = chance.randrange(len(data) + 10), chance.choice([-1, 0, 1, 5000, 100_000])
        place = chance.choice([(offset, os.SEEK_SET), (-min(offset, len(data)), os.SEEK_END)])
        assert (remote.seek(*place), remote.read(size)) == (local.seek(*place), local.read(size))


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
    address = "https://conda.example/conda-forge/linux-64/gcc-1-0.conda"
    assert Channel().is_open_to_nix(Store(home.directory, {}), [address]) == is_open


def test_an_earlier_solution_serves_only_offline(home, monkeypatch, capsys):
    def version():
        return Channel().solve(["tool"], "x86_64-linux", "2.34")[0].version

    with closing(Mirror()) as mirror:
        home.write({".condarc": f"channel_alias: {mirror.address}"})
        file = mirror.add("tool", "1")
        assert version() == "1"
        home.write({file: mirror.files[file]})
        nix.add_files([home.directory / file])
        mirror.add("tool", "2")
        assert version() == "2"

        mirror.add("tool", "3")
        with monkeypatch.context() as offline:
            offline.setenv("UV_OFFLINE", "1")
            assert version() == "2"
        mirror.login = "ann:secret"  # A channel that refuses is not out of reach.
        with pytest.raises(Gen2nixError, match="401"):
            version()

    capsys.readouterr()
    assert version() == "2"
    assert "--upgrade-system" in capsys.readouterr().err


def test_a_check_compiles_though_the_shell_has_not(project):
    project.write({"a.c": "int main() { return 0; }"})
    project.create().set('checks = { compiles = "cc a.c && ./a.out" }')
    project.git("add", "-A")
    project.gen2nix("update")
    project.nix("flake", "check")
