"""The rows that start with nothing cached, and what Nix's own work allows for them."""

import shutil
from typing import NamedTuple

from bench import BUILD, UV, Bench
from measure import Cost, median, report, run, total

ROUNDS = 3


class Round(NamedTuple):
    update: Cost
    build: Cost
    parallel_build: Cost
    uv: Cost


def _cold_round(bench: Bench) -> Round:
    bench.forget_uv()  # The disk needs the room.
    bench.forget_packages(wheels=True)
    bench.forget_facts()
    update = bench.update()
    build = bench.build()
    bench.forget_packages(wheels=False)
    parallel_build = bench.build(jobs="auto")
    return Round(update, build, parallel_build, bench.sync())


def cold(bench: Bench) -> None:
    rounds = [_cold_round(bench) for _ in range(ROUNDS)]
    updates, builds, parallel_builds, syncs = zip(*rounds, strict=True)
    serial = median(map(total, updates, builds))
    parallel = median(map(total, updates, parallel_builds))
    uv = median(syncs)
    bench.uv_cold = uv
    report("cold update and build, system in the store", serial.seconds, uv.seconds, 1.8)
    report("  of which update", median(updates).seconds, uv.seconds)
    report("  in CPU time", serial.cpu_seconds, uv.cpu_seconds)
    for costs in rounds:
        report("  one round", total(costs.update, costs.build).seconds, costs.uv.seconds)
    report("the same with max-jobs = auto", parallel.seconds, uv.seconds, 1.5)
    report("the same with an empty store", total(*bench.from_empty_store).seconds, uv.seconds)
    first_update, _ = bench.from_empty_store
    peak = total(*updates, first_update).megabytes
    report("peak memory of update, beside the limit", peak, 500, 1, "MB")

    loaded = '(import ./nix/generated).load { system = "x86_64-linux"; }'
    check = f'({loaded}).environments.default.checkImports [ "flashinfer" "vllm" ]'
    cost = run([*BUILD, "--no-link", "--impure", "--expr", check], bench.vllm)
    report("the `imports` check, apart", cost.seconds, uv.seconds)


def floor(bench: Bench) -> None:
    """Times the stages that cannot overlap under max-jobs = 1, without inspection or patching."""
    bench.forget_packages(wheels=True)
    system = set(bench.store.iterdir())
    stages = {"Nix fetches the wheels (an update that has the facts)": bench.update()}
    bench.build()
    outputs = [path for path in bench.closure() if path not in system]
    stages["Nix starts as many empty derivations"] = bench.build_empty(len(outputs))
    stages["uv installs the fetched wheels, with bytecode"] = _install_with_uv(bench)
    verify = ["nix-store", "--verify-path", *outputs]
    run(verify, bench.vllm)  # A build also leaves its files in the cache before Nix hashes them.
    stages["Nix hashes the outputs"] = run(verify, bench.vllm)
    report("floor of the cold row", total(*stages.values()).seconds, bench.uv_cold.seconds)
    for work, cost in stages.items():
        report(f"  {work}", cost.seconds, bench.uv_cold.seconds)


def _install_with_uv(bench: Bench) -> Cost:
    directory = bench.scratch / "local"
    directory.mkdir()
    derivations = bench.closure(bench.evaluate("drvPath"))
    needed = {path.name.partition("-")[2] for path in derivations}
    for path in bench.store.glob("*.whl"):
        name = path.name.partition("-")[2]
        if f"{name}.drv" in needed:
            (directory / name).symlink_to(path)
    flags = ["--no-deps", "--offline", "--compile-bytecode", "--target=site", "--cache-dir=cache"]
    cost = run([UV, "pip", "install", *flags, *directory.iterdir()], directory)
    shutil.rmtree(directory)
    return cost
