"""The rows that start with nothing cached, and what Nix's own work allows for them."""

import shutil
from typing import NamedTuple

from bench import BUILD, GEN2NIX, UV, Bench
from measure import Cost, median, report, run, total

ROUNDS = 3


class Round(NamedTuple):
    update: Cost
    build: Cost
    own_command: Cost
    uv: Cost


def _from_nothing(bench: Bench) -> None:
    bench.forget_shell()
    bench.forget_packages(wheels=True)
    bench.forget_facts()


def _cold_round(bench: Bench) -> Round:
    bench.forget_uv()  # The disk needs the room.
    _from_nothing(bench)
    own_command = run([*GEN2NIX, "sync"], bench.vllm)
    _from_nothing(bench)
    return Round(bench.update(), bench.build(), own_command, bench.sync())


def cold(bench: Bench) -> None:
    rounds = [_cold_round(bench) for _ in range(ROUNDS)]
    updates, builds, own_commands, syncs = zip(*rounds, strict=True)
    own_command = median(own_commands)
    uv = median(syncs)
    bench.uv_cold = uv
    report("cold gen2nix sync, system in the store", own_command.seconds, uv.seconds, 1.7)
    report("  in CPU time", own_command.cpu_seconds, uv.cpu_seconds)
    for costs in rounds:
        report("  one round", costs.own_command.seconds, costs.uv.seconds)
    serial = median(map(total, updates, builds))
    report("cold update and nix build, with max-jobs = 1", serial.seconds, uv.seconds, 1.8)
    report("  of which update", median(updates).seconds, uv.seconds)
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
