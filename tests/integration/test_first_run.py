"""`update` fetches only what a build needs, and takes nothing old or unverified for that."""

import hashlib
import os
from contextlib import closing

import pytest
from support import certificates
from support.index import Index
from support.project import python
from support.wheels import library, wheel

from gen2nix.fetch import client
from gen2nix.fetch.store import Store, store_path
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.artifacts import File
from gen2nix.model.errors import Gen2nixError

NAME = "nvidia-cuda-runtime"
VERSION = "13.0.96"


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
    environment = project.update_and_build()
    first = project.snapshot()
    assert index.downloads == []
    code = (
        "import ctypes; version = ctypes.c_int(); "
        "ctypes.CDLL('libcudart.so.13').cudaRuntimeGetVersion(ctypes.byref(version)); "
        "print(version.value)"
    )
    assert python(environment, code) == "13000"

    setting = 'libraries.cuda-runtime = "wheel"'
    project.set(setting)
    code = "import ctypes; print(ctypes.CDLL('libcudart.so.13').f())"
    assert python(project.update_and_build(), code) == "0"
    assert index.downloads == [runtime]

    # That the wheel has been opened meanwhile changes no decision.
    project.edit(setting, "")
    project.gen2nix("update")
    changed = {name for name, text in project.snapshot().items() if first[name] != text}
    assert changed <= {"facts.json", "sources.json"}


def test_a_server_without_ranges_gives_the_same_facts(index, runtime, tmp_path, monkeypatch):
    sha256 = hashlib.sha256(index.files[runtime]).hexdigest()
    url = f"{index.address}/files/{runtime}"
    file = File(name=NAME, source="wheel", file=runtime, sha256=sha256, url=url)

    def facts(label, *, remote_metadata):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / label))
        facts_by_key = {}
        inspect(
            Store(tmp_path, {}),
            facts_by_key,
            [file],
            "x86_64-linux",
            remote_metadata=remote_metadata,
        )
        return facts_by_key.popitem()[1]

    index.gives_ranges = True
    by_ranges = facts("ranges", remote_metadata=True)
    assert index.downloads == []
    assert [elf_file.name for elf_file in by_ranges.elf] == ["libcudart.so.13"]
    index.gives_ranges = False
    assert facts("whole", remote_metadata=True) == by_ranges
    assert facts("opened", remote_metadata=False).remote_metadata() == by_ranges
    assert store_path(file).exists()


@pytest.mark.parametrize("way", ["http", "redirect to http", "insecure host"])
def test_a_shim_is_made_of_no_unverified_bytes(index, runtime, tmp_path, monkeypatch, way):
    sha256 = hashlib.sha256(index.files[runtime]).hexdigest()
    files = {"nvidia/cu13/lib/libcudart.so.13": library("libcudart.so.13")}
    index.add(wheel(NAME, files, version=VERSION, requires=["not-in-the-locked-file"]))
    with closing(Index()) as plain:
        plain.files = index.files
        plain.gives_ranges = True
        index.gives_ranges = True
        if way == "redirect to http":
            index.moved_to = plain.address
        if way == "insecure host":
            monkeypatch.setenv("UV_INSECURE_HOST", index.host)
        server = plain if way == "http" else index
        url = f"{server.address}/files/{runtime}"
        file = File(name=NAME, source="wheel", file=runtime, sha256=sha256, url=url)
        with pytest.raises(Gen2nixError, match="its hash is not the locked one"):
            inspect(Store(tmp_path, {}), {}, [file], "x86_64-linux", remote_metadata=True)


def test_a_blake2b_hash_has_256_bits_as_in_uv(index, runtime, tmp_path):
    hashes = {"blake2b": hashlib.blake2b(index.files[runtime], digest_size=32).hexdigest()}
    url = f"{index.address}/files/{runtime}"
    file = File(name=NAME, source="wheel", file=runtime, url=url, other_hashes=hashes)
    (fetched,) = inspect(Store(tmp_path, {}), {}, [file], "x86_64-linux")
    assert store_path(fetched).read_bytes() == index.files[runtime]


def test_a_check_compiles_though_the_shell_has_not(project):
    project.write({"a.c": "int main() { return 0; }"})
    project.create().set('checks = { compiles = "cc a.c && ./a.out" }')
    project.git("add", "-A")
    project.gen2nix("update")
    project.nix("flake", "check")
