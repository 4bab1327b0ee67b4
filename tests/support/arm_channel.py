"""conda-forge for Arm on loopback, with the packages that some mirrors lack.

Those are packed from Debian's static programs and from NVIDIA's wheels, in conda-forge's layout.
"""

import hashlib
import io
import json
import os
import shutil
import sys
import tarfile
import urllib.request
import zipfile
from pathlib import Path

import pytest
import zstandard

from gen2nix import data
from gen2nix.providers.pinned.channel import Channel
from support.project import run
from support.server import Handler, Server

SUBDIR = "linux-aarch64"
CUDA = "13.0"
TARGET = "targets/sbsa-linux"

# conda-forge has these of busybox's programs in other packages.
_NOT_COREUTILS = {"ar", "awk", "sed", "sh", "strings"}
# torch 2.11 takes these versions.
_COMPONENTS = {
    "cublas": "13.1.0.3",
    "cuda-cupti": "13.0.85",
    "cuda-nvrtc": "13.0.88",
    "cuda-runtime": "13.0.96",
    "cufft": "12.0.0.61",
    "cufile": "1.15.1.6",
    "curand": "10.4.0.35",
    "cusolver": "12.0.4.66",
    "cusparse": "12.6.3.3",
    "nvjitlink": "13.0.88",
    "nvtx": "13.0.85",
}
_LINKED = {
    "cusolver": ["libcublas", "libcusparse", "libnvjitlink"],
    "cusparse": ["libnvjitlink"],
}
_NVCC = "13.0.88"


@pytest.fixture
def arm_channel(base, tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("channel")
    channel = ArmChannel(directory)
    monkeypatch.setenv("CONDARC", str(channel.condarc))
    yield channel
    channel.close()
    shutil.rmtree(directory)


class ArmChannel(Server):
    def __init__(self, directory):
        self.directory = directory
        self.upstream = Channel().url
        self.records = {}
        super().__init__(_Handler)
        self.condarc = directory / "condarc"
        self.condarc.write_text(f"channel_alias: {self.address}\n")
        self._add_shell()

    def repodata(self):
        with urllib.request.urlopen(f"{self.upstream}/{SUBDIR}/repodata.json.zst") as response:
            index = json.load(zstandard.open(response))
        ours = {record["name"] for record in self.records.values()}
        for kind in ("packages", "packages.conda"):
            records = index.get(kind, {}).items()
            index[kind] = {file: item for file, item in records if item["name"] not in ours}
        index["packages.conda"] |= self.records
        return json.dumps(index).encode()

    def _add_shell(self):
        root = self._unpack_from_debian("bash-static", "busybox-static")
        self._pack("bash", "5", {"bin/bash": next(root.rglob("bin/bash-static"))})
        busybox = next(root.rglob("bin/busybox"))
        programs = set(run(["qemu-aarch64-static", busybox, "--list"]).stdout.split())
        links = {f"bin/{name}": "busybox" for name in programs - _NOT_COREUTILS}
        self._pack("coreutils", "9", links | {"bin/busybox": busybox})

    def _unpack_from_debian(self, *packages):
        """apt gets lists of its own, so that the host learns of no further architecture."""
        work = self.directory / "debian"
        (work / "lists/partial").mkdir(parents=True)
        options = ["APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::Cache={work}"]
        options += [f"Dir::State::Lists={work}/lists", "Dir::State::status=/dev/null"]
        apt = ["apt-get", "-qq", *(f"-o={option}" for option in options)]
        run([*apt, "update"])
        run([*apt, "download", *packages], cwd=work)
        for package in work.glob("*.deb"):
            run(["dpkg-deb", "--extract", package, work / "root"])
        return work / "root"

    def add_toolkit(self, components=_COMPONENTS):
        """No wheel has the stub of the driver, so the package for that is empty."""
        release = f"cuda-version {CUDA}.*"
        for name in components:
            files = self._in_target(self._unpack_wheels(f"nvidia-{name}=={_COMPONENTS[name]}"))
            conda = data.cuda().components[name].conda
            self._pack(conda, _COMPONENTS[name], files, [release, *_LINKED.get(name, [])])
        self._pack("cuda-driver-dev", _NVCC, {}, [release])

        wheels = [f"nvidia-{name}=={_NVCC}" for name in ("cuda-nvcc", "cuda-crt", "nvvm")]
        root = self._unpack_wheels(*wheels, "nvidia-cuda-cccl==13.0.85")
        files = {str(path.relative_to(root)): path for path in _files(root, "bin", "nvvm")}
        files |= {f"{TARGET}/{path.relative_to(root)}": path for path in _files(root, "include")}
        files[f"{TARGET}/bin/nvcc"] = "../../../bin/nvcc"
        profile = root / "bin/nvcc.profile"
        profile.write_text(profile.read_text().replace("lib$(_TARGET_SIZE_)", "lib"))
        self._pack("cuda-nvcc-tools", _NVCC, files, [release, "libgcc", "libstdcxx"])
        self._pack("cuda-nvcc-impl", _NVCC, {}, ["cuda-nvcc-tools", "cuda-cudart"])
        shutil.rmtree(self.directory / "wheels")

    def _unpack_wheels(self, *requirements):
        target = self.directory / "wheels"
        shutil.rmtree(target, ignore_errors=True)
        flags = ["--no-deps", "--no-cache", "--python-platform=aarch64-manylinux_2_28"]
        pip = [sys.executable, "-m", "uv", "pip", "install", f"--python={sys.executable}"]
        run([*pip, *flags, f"--target={target}", *requirements])
        return target / "nvidia/cu13"

    def _in_target(self, root):
        files = {}
        for path in _files(root, "include", "lib"):
            files[f"{TARGET}/{path.relative_to(root)}"] = path
        for library in root.glob("lib/lib*.so.*"):
            unversioned = library.name.partition(".so")[0] + ".so"
            files[f"{TARGET}/lib/{unversioned}"] = library.name
            for name in (library.name, unversioned):
                files[f"lib/{name}"] = f"../{TARGET}/lib/{library.name}"
        return files

    def _pack(self, name, version, files, depends=()):
        """Each path has a file, or as text the target of a link. Equal input gives equal bytes."""
        stem = f"{name}-{version}-0"
        listing = self.directory / "paths.json"
        listing.write_text(json.dumps({"paths": [{"_path": path} for path in sorted(files)]}))
        package = self.directory / f"{stem}.conda"
        with zipfile.ZipFile(package, "w") as outer:
            for kind, members in (("info", {"info/paths.json": listing}), ("pkg", files)):
                outer.writestr(zipfile.ZipInfo(f"{kind}-{stem}.tar.zst"), _tar_zst(members))
        self.records[package.name] = {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": list(depends),
            "subdir": SUBDIR,
            "size": package.stat().st_size,
            "sha256": hashlib.sha256(package.read_bytes()).hexdigest(),
        }


def _files(root, *directories):
    paths = []
    for directory in directories:
        paths += filter(Path.is_file, (root / directory).rglob("*"))
    return paths


def _tar_zst(members):
    buffer = io.BytesIO()
    with (
        zstandard.ZstdCompressor(level=1).stream_writer(buffer, closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|") as archive,
    ):
        for name, source in sorted(members.items()):
            member = tarfile.TarInfo(name)
            if isinstance(source, str):
                member.type = tarfile.SYMTYPE
                member.linkname = source
                archive.addfile(member)
                continue
            member.size = source.stat().st_size
            member.mode = 0o755 if os.access(source, os.X_OK) else 0o644
            with source.open("rb") as content:
                archive.addfile(member, content)
    return buffer.getvalue()


class _Handler(Handler):
    def do_GET(self):
        channel = self.server.owner
        *_, subdir, name = self.path.split("/")
        if subdir == SUBDIR and name == "repodata.json":
            self.answer(200, channel.repodata())
        elif subdir == SUBDIR and name.startswith("repodata"):
            self.answer(404)
        elif name in channel.records:
            self.answer(200, (channel.directory / name).read_bytes())
        else:
            self.answer(302, headers={"Location": f"{channel.upstream}/{subdir}/{name}"})
