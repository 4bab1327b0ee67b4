"""The settings that make an image smaller, and `gen2nix size`, which says by how much."""

import random

import pytest
from support import images
from support.drivers import host_with
from support.fatbins import library_with, section
from support.images import Box
from support.project import closure, python, run
from support.wheels import library, loader, wheel

from gen2nix.builders.bootstrap import elf
from gen2nix.builders.install import fatbin

SITE = "lib/python3.12/site-packages"
IMAGE = ".#default.image"
MEGABYTE = 2**20
NOISE = random.Random(1).randbytes(2 * MEGABYTE)
ALL = ["compute_120", "compute_80", "lto_120", "sm_120", "sm_80", "sm_90a"]


def architectures(path):
    with path.open("rb") as stream:
        return sorted(fatbin.kernels(stream, elf.read(stream)))


def savings(project):
    return {row["name"]: row["compressed"] for row in project.json("size")["savings"]}


def test_pruning_cuts_open_libraries_and_names_the_cause_on_another_gpu(project, index, tmp_path):
    code = {".nv_fatbin": section([ALL, ["sm_100a"]], MEGABYTE)}
    code["__nv_relfatbin"] = section([["sm_90", "sm_120"]], MEGABYTE)
    for name, licence in (("free", "BSD-3-Clause"), ("closed", "Proprietary")):
        files = {f"{name}/__init__.py": loader(f"lib{name}.so", "f")}
        for file in (f"lib{name}.so", f"libcu{name}.so"):
            files[f"{name}/{file}"] = library_with(tmp_path, file, code)
        index.add(wheel(name, files, licence=licence))
    project.create(["free", "closed"], index=index).set('gpus = ["sm_90"]')
    project.gen2nix("update")
    before = project.json("gpus")
    assert savings(project)["prune-gpus = true"] == pytest.approx(4 * MEGABYTE, rel=0.02)

    project.set("prune-gpus = true")
    environment = project.update_and_build()
    site = environment / SITE
    assert architectures(site / "free/libfree.so") == ["compute_80 lto_120 sm_90a", "sm_100a"]
    for whole in ("free/libcufree.so", "closed/libclosed.so"):
        assert architectures(site / whole) == [" ".join(ALL), "sm_100a"]
    assert project.json("gpus") == before
    report = project.json("gpus", "--target", "sm_120", status=1)
    assert [row["status"]["sm_120"] for row in report["packages"]] == ["native", "pruned"]

    def start(gpu, code, **options):
        command = [environment / "bin/python", "-c", code]
        return run(command, env=host_with(tmp_path / "driver", gpu), **options).stderr

    assert start("580.1 9 0 H100", "import free; assert free.value == 7") == ""
    assert start("580.1 12 0 RTX", "import closed") == ""
    assert "for sm_90, and this host has RTX (sm_120)" in start("580.1 12 0 RTX", "import free")
    failure = "raise RuntimeError('CUDA error: no kernel image is available for execution')"
    assert "`prune-gpus` kept only the kernels for sm_90" in start("", failure, status=1)


def test_a_trimmed_image_lacks_what_is_never_opened_and_still_compiles(project, index, tmp_path):
    debug = {".debug_info": NOISE}
    with_gpu_code = b"!<arch>\n" + NOISE + section([["sm_90"]])
    for name, licence in (("free", "MIT"), ("closed", "Proprietary")):
        files = {
            f"{name}/__init__.py": loader(f"lib{name}.so", "f"),
            f"{name}/lib{name}.so": library_with(tmp_path, f"lib{name}.so", debug),
            f"{name}/libhost[1].a": b"!<arch>\n" + NOISE,
            f"{name}/libdevice.a": with_gpu_code,
            "shared/libboth.so": library_with(tmp_path, "libboth.so", {f".{name}": NOISE}),
        }
        index.add(wheel(name, files, licence=licence))
    project.create(["free", "closed", "nvidia-cuda-runtime==13.0.96"], index=index)
    project.set('jit = "c"\nimage = { trim = true }')
    environment = project.update_and_build()
    assert not any("cuda-toolkit" in path for path in closure(environment))
    assert savings(project).keys() == {"jit = false", 'image.compression = "zstd"'}

    image = project.build(IMAGE)
    sizes = {label: size for label, (_, size) in images.layers(image).items()}
    # `free` keeps the archive with GPU code and the shared file. `closed` keeps its debug section.
    assert [round(sizes[name] / len(NOISE)) for name in ("free", "closed")] == [2, 2]
    code = """
import closed, free, os, subprocess
print(closed.value, free.value, *sorted(name for name in os.listdir(free.__path__[0]) if ".a" in name), flush=True)
program = b'#include <iostream>\\nint main() { try { throw 1; } catch (int) { std::cout << "built"; } }'
subprocess.run("cd; $CXX -O2 -flto -fopenmp -xc++ - && ./a.out", shell=True, input=program, check=True)
"""
    with Box(image, tmp_path / "box") as box:
        assert box.python(code).split() == ["7", "7", "libdevice.a", "built"]
        copies = list(box.root.glob(f"nix/store/*-1.0/{SITE}/shared/libboth.so"))
        assert sorted(copy.is_symlink() for copy in copies) == [False, True]


@pytest.mark.parametrize(("preferred", "winner"), [(None, "middle"), ("first", "first")])
def test_a_cycle_wins_or_loses_alike_in_the_note_the_environment_and_a_trimmed_image(
    project, index, tmp_path, preferred, winner
):
    names = ["first", "middle", "rear"]
    partners = {"first": ["librear.so"], "middle": [], "rear": ["libfirst.so"]}
    for value, name in enumerate(names):
        files = {
            f"{name}/lib{name}.so": library(f"lib{name}.so", needs=partners[name]),
            "shared/__init__.py": loader("libboth.so", "f"),
            "shared/libboth.so": library("libboth.so", value=value),
        }
        index.add(wheel(name, files))
    project.create(names, index=index).set("image = { trim = true }")
    if preferred:
        project.set(f"packages.{preferred}.priority = 1")
    assert f"; {winner} wins" in project.gen2nix("update").stderr
    code = "import shared; print(shared.value)"
    assert python(project.build(), code) == str(names.index(winner))
    with Box(project.build(IMAGE), tmp_path / "box") as box:
        assert box.python(code).strip() == str(names.index(winner))


def test_the_savings_count_each_package_of_a_cycle(project, index):
    for name, partner in (("first", "rear"), ("rear", "first")):
        files = {
            f"{name}/lib{name}.so": library(f"lib{name}.so", needs=[f"lib{partner}.so"]),
            f"{name}/libhost.a": b"!<arch>\n" + NOISE,
            "shared/libboth.so": library("libboth.so") + NOISE,
        }
        index.add(wheel(name, files))

    def trimmed():
        project.gen2nix("update")
        rows = project.json("size")["savings"]
        return sum(row["size"] for row in rows if row["name"] == "image.trim = true")

    project.create(index=index)
    of_python = trimmed()
    project.edit("dependencies = []", 'dependencies = ["first", "rear"]')
    # Both archives go. The cycle's one directory has no second copy of the shared file.
    assert round((trimmed() - of_python) / len(NOISE)) == 2


def test_the_estimates_are_near_the_images_that_are_built(project, index):
    def of_image():
        project.gen2nix("update")
        layers = images.layers(project.build(IMAGE))
        del layers["base"]  # It is mostly bash and the Unix tools, which the environment lacks.
        return sum(size for _, size in layers.values())

    # Like code for several GPUs, this repeats itself at a distance that only zstd spans.
    index.add(wheel("far", {"far/repeats": NOISE[: MEGABYTE // 4] * 256}))
    project.create(["far"], index=index)
    plain = of_image()
    assert project.json("size")["image"] == pytest.approx(plain, rel=0.1)

    zstd = 'image.compression = "zstd"'
    saved = savings(project)[zstd]
    project.set(zstd)
    assert saved == pytest.approx(plain - of_image(), rel=0.25)
    assert project.json("size")["image"] == pytest.approx(plain - saved, rel=0.25)
    assert savings(project).keys() == {"image.trim = true"}

    project.edit(zstd, "image.trim = true")
    trimmed = of_image()
    assert project.json("size")["image"] == pytest.approx(trimmed, rel=0.1)
    assert savings(project).keys() == {zstd}


def test_zstd_layers_hold_the_same_files(project, tmp_path):
    project.create().gen2nix("update")
    plain = project.build(IMAGE)
    project.set('image = { compression = "zstd" }')
    project.gen2nix("update")
    packed = project.build(IMAGE)
    layers = images.manifest(packed)["layers"]
    assert {layer["mediaType"] for layer in layers} == {
        "application/vnd.oci.image.layer.v1.tar+zstd"
    }
    assert images.layers(packed)["python"][1] < images.layers(plain)["python"][1]
    # The last layer has pyproject.toml, with the setting.
    contents = images.config(plain)["rootfs"]["diff_ids"][:-1]

    copy = tmp_path / "copy"
    flags = ["--insecure-policy", "copy", "--dest-decompress"]
    run(["skopeo", *flags, f"oci:{packed}:latest", f"dir:{copy}"])
    for digest in contents:
        assert (copy / digest.removeprefix("sha256:")).is_file()
