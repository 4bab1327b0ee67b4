"""The reports on what an environment holds: `list`, `sbom`, `size`, `gpus` and `kernels`.

Each imports late what only it needs, since all of that would slow the others by 0.2 s.
"""

from argparse import Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path

import tomlkit

from gen2nix import data
from gen2nix.cli import FINE, FOUND
from gen2nix.cli.current import Current, platform_of
from gen2nix.decide.cuda import coverage
from gen2nix.fetch import cache
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.output.directory import Generated
from gen2nix.project import settings
from gen2nix.tools import console, nix

_COLUMNS = ("name", "version", "source", "file")
_LARGEST = 25
_LEGEND = """ptx: the driver compiles it at first use; jit: compiled at run time;
-: not meant for that GPU; unknown: in a private format of NVIDIA's"""


def run_list(arguments: Namespace) -> int:
    from gen2nix.project import select
    from gen2nix.project.uv_project import Project

    root = Path(arguments.project)
    name, chosen = settings.first(settings.load(root), arguments.env)
    for key in ("python", "glibc", "macos", "extras", "groups", "members"):
        if value := getattr(arguments, key):
            chosen = chosen.model_copy(update={key: value})
    project = Project(root / chosen.project)
    pylock = select.export(project, chosen)
    platform = platform_of(arguments, chosen)
    newest = partial(Generated(root).newest_python, name)
    target, (packages,) = select.choose_target(project, [pylock], chosen, platform, newest)
    rows = []
    for package in packages:
        rows.append({column: getattr(package, column, None) for column in _COLUMNS})
    if arguments.json:
        console.print_json(rows)
    else:
        console.say(f"{len(rows)} packages for {target}")
        table = []
        for row in rows:
            table.append([cell or "-" for cell in row.values()])
        console.print_table(_COLUMNS, table)
    return FINE


def run_sbom(arguments: Namespace) -> int:
    from gen2nix.extras.sbom import Inventory, Sbom
    from gen2nix.fetch.store import Store
    from gen2nix.project.uv_project import Project

    root = Path(arguments.project)
    current = Current.load(arguments)
    project = Project(root / current.settings.project)
    if not project.lock_path.is_file():
        raise Gen2nixError(f"{project.lock_path} does not exist. Run `gen2nix update`.")

    part = ["image", "inventory"] if arguments.image else ["inventory"]
    inventory = Inventory.read(current.build(*part))
    pins = current.generated.pins(current.name, current.platform)
    store = Store(root, current.generated.urls())
    sbom = Sbom(inventory, current.record, pins, store, project.other_indexes())
    assets = current.generated.assets(current.name, current.platform)
    console.print_json(sbom.document(project.dependencies(), assets))
    return FINE


def run_size(arguments: Namespace) -> int:
    from gen2nix.extras.sbom import Inventory
    from gen2nix.extras.sizes import Row, Sizes

    current = Current.load(arguments)
    inventory = Inventory.read(current.build("inventory"))
    facts = current.facts()
    nodes = []
    for artifact in current.record.packages:
        if artifact.name in facts:
            nodes.append(data.node(artifact.name, artifact, facts[artifact.name], current.settings))
    sizes = Sizes(inventory, nodes, current.settings, current.record.cuda)
    assets = current.generated.assets(current.name, current.platform)
    packages = sizes.packages(assets.downloads() if assets else ())
    savings = [row for row in sizes.savings() if row.compressed > 0]
    if arguments.json:
        rows = {"packages": packages, "savings": savings}
        listed = {key: list(map(asdict, value)) for key, value in rows.items()}
        console.print_json(listed | {"image": sizes.image(packages)})
        return FINE

    def total(name: str, rows: list[Row]) -> Row:
        return Row(name, sum(row.size for row in rows), sum(row.compressed for row in rows))

    def show(title: str, rows: list[Row]) -> None:
        cells = [
            [row.name, f"{row.size / 1e6:,.1f}", f"{row.compressed / 1e6:,.1f}"] for row in rows
        ]
        console.print_table([title, "MB on disk", "MB as gzip, about"], cells)

    shown = packages[:_LARGEST]
    if others := packages[_LARGEST:]:
        shown.append(total(f"{len(others)} others (--json lists them)", others))
    show("package", [*shown, total("total", packages)])
    print(f"\nWith your settings, that is about {sizes.image(packages) / 1e6:,.0f} MB in an image.")
    if savings:
        print()
        show("by itself, this saves", savings)
    if current.record.cuda and not current.settings.gpus:
        print("\nWith the `gpus` setting, this also shows what `prune-gpus` would save.")
    return FINE


def run_gpus(arguments: Namespace) -> int:
    current = Current.load(arguments)
    if staleness := current.staleness():  # Exit 0 would vouch for packages that it has not seen.
        raise Gen2nixError(staleness)
    targets = _targets(arguments, current)
    facts = current.facts()
    unbuilt = _read_built_sources(current, facts)
    release = current.record.cuda
    statuses = {}
    for name, package_facts in facts.items():
        jit = data.rules(name, current.settings).jit
        if jit or package_facts.has_kernels:
            statuses[name] = {
                target: coverage.status(package_facts, target, release, jit=jit)
                for target in targets
            }
    for name in unbuilt:
        statuses[name] = dict.fromkeys(targets, "unbuilt")
    statuses = dict(sorted(statuses.items()))
    gaps = coverage.gaps(facts, targets, release)
    pruned = []
    for target in targets:
        for name in coverage.lost(current.record.pruned, coverage.Gpu(target, release)):
            statuses[name][target] = "pruned"
            pruned.append((name, target))

    if arguments.json:
        packages = [{"package": name, "status": status} for name, status in statuses.items()]
        listed = [gap._asdict() for gap in gaps]
        console.print_json({"targets": targets, "packages": packages, "gaps": listed})
    elif not statuses:
        print(f"No package of {current.name} has GPU kernels.")
    else:
        rows = []
        for name, by_target in statuses.items():
            cells = [status.replace("unused", "-") for status in by_target.values()]
            rows.append([name, *cells])
        console.print_table(["package", *targets], rows)
        print(f"\n{_LEGEND}")
        if unbuilt:
            print("unbuilt: it is compiled from source, and this store lacks it; run `nix build`")
        for gap in gaps:
            print(
                f"gap: {gap.package}: {gap.file} has {gap.kernels} fat binaries "
                f"without code for {gap.target}"
            )
        if gaps:
            print(
                'Their kernels fail there with "no kernel image is available". Lock other '
                "versions, or for a source add that GPU to `gpus`."
            )
        for name, target in pruned:
            print(f"gap: {name} is pruned of its kernels for {target}. Add that to `gpus`.")
    return FOUND if gaps or pruned else FINE


def _read_built_sources(current: Current, facts: dict[str, Facts]) -> list[str]:
    """Adds the GPU code of each CUDA source that is built, and returns the names of the others."""
    names = current.record.cuda_sources
    if not names:
        return []
    from gen2nix.inspect import wheel

    unbuilt = []
    for name in names:
        path = Path(current.evaluate("packageSet", name, "outPath"))
        if nix.missing([path]):
            unbuilt.append(name)
        else:
            facts[name] = Facts(file=name, elf=wheel.built_kernels(path, current.platform))
    return unbuilt


def _targets(arguments: Namespace, current: Current) -> list[str]:
    requested = arguments.target or current.settings.gpus
    if not requested:
        return list(coverage.COMMON_GPUS)
    return list(dict.fromkeys(requested))


def run_kernels(arguments: Namespace) -> int:
    directories = [Path(directory) for directory in arguments.directories]
    if not directories:
        # An environment has a cache for each toolchain. A plain FlashInfer has one at home.
        directories += cache.directory().glob("jit/*/flashinfer")
        directories.append(Path.home() / ".cache/flashinfer")
    names = set()
    for directory in directories:
        for library in directory.rglob("*.so"):
            if library.stem == library.parent.name and library.parents[1].name == "cached_ops":
                names.add(library.stem)
    if not names:
        raise Gen2nixError(
            f"FlashInfer has compiled nothing in {', '.join(map(str, directories))}. Run your "
            "program once on its GPU, or name a copy of that machine's cache."
        )
    # A run does not compile what was built ahead, so the cache lacks the setting's own names.
    root = Path(arguments.project)
    if (root / "pyproject.toml").is_file():
        _, chosen = settings.first(settings.load(root), arguments.env)
        names.update(chosen.precompile)
    if arguments.json:
        console.print_json({"precompile": sorted(names)})
    else:
        listed = tomlkit.array()
        listed.extend(sorted(names))
        print("precompile =", listed.multiline(True).as_string())
    return FINE
