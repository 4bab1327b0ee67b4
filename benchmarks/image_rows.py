"""The image of the vLLM environment, beside one tar of uv's environment and its Python."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import copyfileobj

from bench import BUILD, UV, Bench
from measure import gigabytes, report, run, total

from gen2nix.builders.image import Blob

LEAN = 'gpus = ["sm_90"]\nprune-gpus = true\njit = false\n'


def _layers(bench: Bench) -> dict[str, float]:
    """Returns the gigabytes of each layer by its digest."""
    layout = bench.vllm / "result-image"
    digest = json.loads((layout / "index.json").read_bytes())["manifests"][0]["digest"]
    manifest = json.loads((layout / "blobs" / digest.replace(":", "/")).read_bytes())
    return {it["digest"]: it["size"] / 1e9 for it in manifest["layers"]}


def _pack_uv(bench: Bench, directories: list[Path]) -> tuple[float, float]:
    """Returns the seconds and the gigabytes of a tar, compressed just as a layer is."""
    start, target = time.perf_counter(), bench.scratch / "uv.tar.gz"
    with (
        subprocess.Popen(["tar", "-cP", *directories], stdout=subprocess.PIPE) as tar,
        target.open("wb") as sink,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        blob = Blob(sink, pool)
        copyfileobj(tar.stdout, blob, 2**20)
        blob.close()
    seconds, size = time.perf_counter() - start, target.stat().st_size / 1e9
    target.unlink()
    return seconds, size


def image(bench: Bench) -> None:
    pyproject = bench.vllm / "pyproject.toml"
    original = pyproject.read_text()
    build = [*BUILD, "-o", "result-image", ".#default.image"]
    pyproject.write_text(original + LEAN)
    bench.update()
    bench.build()
    packing, before = run(build, bench.vllm).seconds, _layers(bench)
    basics = [bench.evaluate("systemSet.shell"), "result"]
    unpacked = gigabytes({path for it in basics for path in bench.closure(it)})

    directories = [bench.vllm / ".venv", Path(os.environ["UV_PYTHON"]).parents[1]]
    seconds, size = _pack_uv(bench, directories)
    report(
        "image, pruned and without compilers: unpacked", unpacked, gigabytes(directories), 1, "GB"
    )
    report(f"  compressed, in {len(before)} layers", sum(before.values()), size, 1, "GB")
    report("  its largest layer", max(before.values()), size, None, "GB")
    report("  time to pack it", packing, seconds)

    added = 'dependencies = ["tabulate==0.9.0", '
    pyproject.write_text(original.replace("dependencies = [", added, 1) + LEAN)
    bump = total(bench.update(), run(build, bench.vllm))
    sync = [UV, "sync", "--frozen", "--compile-bytecode"]
    synced = run(sync, bench.vllm, {"UV_CACHE_DIR": str(bench.scratch / "uv")})
    new = sum(size for digest, size in _layers(bench).items() if digest not in before)
    report("  time of a bump", bump.seconds, synced.seconds + seconds)
    report("  new bytes of a bump", new * 1000, size * 1000, 0.05, "MB")

    (bench.vllm / "result-image").unlink()
    pyproject.write_text(original)
    bench.update()
    bench.build()
