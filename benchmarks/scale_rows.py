"""A lock of 2,000 tiny packages on loopback, beside one of 200."""

from bench import UV, Bench
from measure import Cost, report, run, total
from support.index import Index
from support.wheels import wheel


def _costs(bench: Bench, count: int) -> tuple[Cost, Cost, Cost]:
    index, names = Index(), [f"p{count}x{number}" for number in range(count)]
    index.add(*(wheel(name, {f"{name}.py": "x = 1"}) for name in names))
    directory = bench.small(f"many{count}", names, f'[[tool.uv.index]]\nurl = "{index.url}"')
    run([UV, "lock"], directory)
    run(["git", "add", "uv.lock"], directory)
    update = bench.update(directory)
    index.close()
    return update, bench.build(directory, "auto"), bench.build_empty(count, "auto")


def scale(bench: Bench) -> None:
    (update, build, empty), few = _costs(bench, 2000), _costs(bench, 200)
    ours, theirs = total(update, build), total(*few[:2])
    report("2,000 packages beside 200: update and build", ours.seconds, theirs.seconds, 12)
    report("  of which update", update.seconds, few[0].seconds)
    report("  of which the build", build.seconds, few[1].seconds)
    report("  Nix alone, with as many empty derivations", empty.seconds, few[2].seconds)
    report("2,000 packages beside 200: memory", ours.megabytes, theirs.megabytes, 12, "MB")
