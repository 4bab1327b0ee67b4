"""A lock of 2,000 tiny packages on loopback, beside one of 200."""

from typing import NamedTuple

from bench import UV, Bench
from measure import Cost, report, run, total
from support.index import Index
from support.wheels import wheel


class Costs(NamedTuple):
    update: Cost
    build: Cost
    empty_build: Cost


def _costs(bench: Bench, count: int) -> Costs:
    index = Index()
    names = [f"p{count}x{number}" for number in range(count)]
    for name in names:
        index.add(wheel(name, {f"{name}.py": "x = 1"}))
    directory = bench.small(f"many{count}", names, f'[[tool.uv.index]]\nurl = "{index.url}"')
    run([UV, "lock"], directory)
    run(["git", "add", "uv.lock"], directory)
    update = bench.update(directory)
    index.close()
    return Costs(update, bench.build(directory, "auto"), bench.build_empty(count, "auto"))


def scale(bench: Bench) -> None:
    many = _costs(bench, 2000)
    few = _costs(bench, 200)
    large = total(many.update, many.build)
    small = total(few.update, few.build)
    report("2,000 packages beside 200: update and build", large.seconds, small.seconds, 12)
    report("  of which update", many.update.seconds, few.update.seconds)
    report("  of which the build", many.build.seconds, few.build.seconds)
    work = "  Nix alone, with as many empty derivations"
    report(work, many.empty_build.seconds, few.empty_build.seconds)
    report("2,000 packages beside 200: memory", large.megabytes, small.megabytes, 12, "MB")
