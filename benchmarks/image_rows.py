"""The image of the vLLM environment, beside one tar of uv's environment and its Python."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import copyfileobj

from bench import BUILD, Bench
from measure import report, run, total
from support.images import server_settings

from gen2nix.builders.image.blob import Blob, compressor


def _layers(bench: Bench) -> dict[str, float]:
    """Returns the gigabytes of each layer by its digest."""
    layout = bench.vllm / "result-image"
    digest = json.loads((layout / "index.json").read_bytes())["manifests"][0]["digest"]
    manifest = json.loads((layout / "blobs" / digest.replace(":", "/")).read_bytes())
    return {layer["digest"]: layer["size"] / 1e9 for layer in manifest["layers"]}


def _pack_uv(bench: Bench, directories: list[Path], zstd: list[str]) -> tuple[float, float]:
    """Returns the seconds and the gigabytes of a tar, compressed just as a layer is."""
    target = bench.scratch / "uv.blob"
    start = time.perf_counter()
    with (
        subprocess.Popen(["tar", "-cP", *directories], stdout=subprocess.PIPE) as tar,
        target.open("wb") as sink,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        blob = Blob(sink, pool, compressor(zstd))
        copyfileobj(tar.stdout, blob, 2**20)
        blob.close()
    seconds = time.perf_counter() - start
    size = target.stat().st_size / 1e9
    target.unlink()
    return seconds, size


def image(bench: Bench) -> None:
    pyproject = bench.vllm / "pyproject.toml"
    original = pyproject.read_text()
    build = [*BUILD, "-o", "result-image", ".#default.image"]
    server = server_settings()
    pyproject.write_text(original + server)
    bench.update()
    bench.build(jobs="auto")
    packing = run(build, bench.vllm)
    layers = _layers(bench)

    uv_directories = bench.uv_directories()
    uv_seconds, uv_size = _pack_uv(bench, uv_directories, [])
    report(
        f"image of the server, in {len(layers)} layers", sum(layers.values()), uv_size, 0.75, "GB"
    )
    report("  its largest layer", max(layers.values()), uv_size, None, "GB")
    report("  time to pack it", packing.seconds, uv_seconds)

    added = 'dependencies = ["tabulate==0.9.0", '
    pyproject.write_text(original.replace("dependencies = [", added, 1) + server)
    bump = total(bench.update(), run(build, bench.vllm))
    sync = bench.warm_sync(bench.vllm, "--frozen", "--compile-bytecode")
    new_size = sum(size for digest, size in _layers(bench).items() if digest not in layers)
    report("  time of a bump", bump.seconds, sync.seconds + uv_seconds)
    report("  new bytes of a bump", new_size * 1000, uv_size * 1000, 0.01, "MB")

    pyproject.write_text(f'{original}{server}image.compression = "zstd"\n')
    bench.update()
    packing = run(build, bench.vllm)
    zstd = run(["nix", "eval", "--json", ".#default.systemSet.zstd"], bench.vllm).output
    uv_seconds, uv_size = _pack_uv(bench, uv_directories, json.loads(zstd))
    report("the same image with zstd", sum(_layers(bench).values()), uv_size, 0.75, "GB")
    report("  time to pack it", packing.seconds, uv_seconds)

    (bench.vllm / "result-image").unlink()
    pyproject.write_text(original)
    bench.update()
    bench.build()
