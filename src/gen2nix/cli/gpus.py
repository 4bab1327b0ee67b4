"""`gen2nix gpus`."""

from argparse import Namespace

from gen2nix.cli import FINE, FOUND
from gen2nix.cli.current import Current
from gen2nix.data import knowledge
from gen2nix.decide.cuda import architectures, coverage
from gen2nix.tools import console

_LEGEND = """ptx: the driver compiles it at first use; jit: compiled at run time;
-: not meant for that GPU; unknown: in a private format of NVIDIA's"""


def run(arguments: Namespace) -> int:
    current = Current.load(arguments)
    targets = list(dict.fromkeys(arguments.target or current.settings.gpus or architectures.COMMON))
    facts, release = current.facts(), current.record.cuda
    rows = {}
    for name, found in facts.items():
        jit = knowledge.rules(name, current.settings).jit
        if jit or found.cubins or any(file.kernels for file in found.elf):
            rows[name] = {it: coverage.status(found, it, release, jit=jit) for it in targets}
    gaps = coverage.gaps(facts, targets, release)
    gpus = (coverage.Gpu(target, release) for target in targets)
    lost = [(name, it.target) for it in gpus for name in coverage.lost(current.record.pruned, it)]
    for name, target in lost:
        rows[name][target] = "pruned"

    if arguments.json:
        packages = [{"package": name, "status": status} for name, status in rows.items()]
        listed = [gap._asdict() for gap in gaps]
        console.print_json({"targets": targets, "packages": packages, "gaps": listed})
    elif not rows:
        print(f"No package of {current.name} has GPU kernels.")
    else:
        cells = ([name, *(s.replace("unused", "-") for s in rows[name].values())] for name in rows)
        console.print_table(["package", *targets], cells)
        print(f"\n{_LEGEND}")
        for gap in gaps:
            print(
                f"gap: {gap.package}: {gap.file} has {gap.kernels} fat binaries "
                f"without code for {gap.target}"
            )
        if gaps:
            print(
                'Their kernels fail there with "no kernel image is available". Lock other versions.'
            )
        for name, target in lost:
            print(f"gap: {name} is pruned of its kernels for {target}. Add that to `gpus`.")
    return FOUND if gaps or lost else FINE
