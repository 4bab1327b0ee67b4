"""`gen2nix gpus` and `gen2nix kernels`, which report on GPU code."""

from argparse import Namespace
from pathlib import Path

import tomlkit

from gen2nix import data
from gen2nix.cli import FINE, FOUND
from gen2nix.cli.inventory import Current
from gen2nix.decide.cuda import coverage
from gen2nix.fetch import cache
from gen2nix.model.errors import Gen2nixError
from gen2nix.project import settings
from gen2nix.tools import console

_LEGEND = """ptx: the driver compiles it at first use; jit: compiled at run time;
-: not meant for that GPU; unknown: in a private format of NVIDIA's"""


def run_gpus(arguments: Namespace) -> int:
    current = Current.load(arguments)
    targets = list(dict.fromkeys(arguments.target or current.settings.gpus or coverage.COMMON_GPUS))
    facts, release = current.facts(), current.record.cuda
    rows = {}
    for name, found in facts.items():
        jit = data.rules(name, current.settings).jit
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


def run_kernels(arguments: Namespace) -> int:
    # An environment has a cache for each toolchain, and a plain FlashInfer one in the home directory.
    usual = [*cache.directory().glob("jit/*/flashinfer"), Path.home() / ".cache/flashinfer"]
    directories = list(map(Path, arguments.directories)) or usual
    built = (
        it
        for directory in directories
        for it in directory.rglob("*.so")
        if it.stem == it.parent.name
    )
    names = {it.stem for it in built if it.parents[1].name == "cached_ops"}
    if not names:
        raise Gen2nixError(
            f"FlashInfer has compiled nothing in {', '.join(map(str, directories))}. Run your program "
            "once on its GPU, or name a copy of that machine's cache."
        )
    # A run does not compile what was built ahead, so the cache lacks the setting's own names.
    if (root := Path(arguments.project)).joinpath("pyproject.toml").is_file():
        names.update(settings.first(settings.load(root), arguments.env)[1].precompile)
    if arguments.json:
        console.print_json({"precompile": sorted(names)})
    else:
        listed = tomlkit.array()
        listed.extend(sorted(names))
        print("precompile =", listed.multiline(True).as_string())
    return FINE
