"""The rows that start with nothing cached, and what Nix's own work allows for them."""

import shutil

from bench import BUILD, UV, Bench
from measure import Cost, median, report, run, total

ROUNDS = 3


def cold(bench: Bench) -> None:
    def one_round() -> tuple[Cost, ...]:
        bench.forget_uv()  # This makes room on the disk.
        bench.forget_packages(wheels=True)
        bench.forget_facts()
        update, build = bench.update(), bench.build()
        bench.forget_packages(wheels=False)
        return update, build, bench.build(jobs="auto"), bench.sync()

    updates, builds, auto_builds, syncs = zip(*(one_round() for _ in range(ROUNDS)), strict=True)
    ours, auto = (median(map(total, updates, it)) for it in (builds, auto_builds))
    bench.uv_cold = uv = median(syncs)
    report("cold update and build, system in the store", ours.seconds, uv.seconds, 1.8)
    report("  of which update", median(updates).seconds, uv.seconds)
    report("  in CPU time", ours.cpu_seconds, uv.cpu_seconds)
    for update, build, sync in zip(updates, builds, syncs, strict=True):
        report("  one round", total(update, build).seconds, sync.seconds)
    report("the same with max-jobs = auto", auto.seconds, uv.seconds, 1.5)
    report("the same with an empty store", total(*bench.from_empty_store).seconds, uv.seconds)
    peak = total(*updates, bench.from_empty_store[0]).megabytes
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
    run(verify, bench.vllm)  # This warms the cache, as a build does before Nix hashes it.
    stages["Nix hashes the outputs"] = run(verify, bench.vllm)
    report("floor of the cold row", total(*stages.values()).seconds, bench.uv_cold.seconds)
    for work, cost in stages.items():
        report(f"  {work}", cost.seconds, bench.uv_cold.seconds)


def _install_with_uv(bench: Bench) -> Cost:
    directory = bench.scratch / "local"
    directory.mkdir()
    needed = {path.name.partition("-")[2] for path in bench.closure(bench.evaluate("drvPath"))}
    for path in bench.store.glob("*.whl"):
        if f"{(name := path.name.partition('-')[2])}.drv" in needed:
            (directory / name).symlink_to(path)
    flags = ["--no-deps", "--offline", "--compile-bytecode", "--target=site", "--cache-dir=cache"]
    cost = run([UV, "pip", "install", *flags, *directory.iterdir()], directory)
    shutil.rmtree(directory)
    return cost
