"""Says what to ask the channel for, and divides its answer into layers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gen2nix import data
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import SystemPackage
from gen2nix.model.packages import Target, reachable
from gen2nix.model.pins import SUBDIRS, CondaPackage, Layer, exactly, name_in, split_file_name
from gen2nix.model.text import numbers
from gen2nix.providers.pinned.channel import Request, Solver
from gen2nix.tools import console


@dataclass
class Solution:
    layers: dict[str, Layer]
    packages: Sequence[CondaPackage]
    # The programs of these providers are wanted of the first layer.
    providers: Sequence[SystemPackage] = ()


def _name(file: str) -> str:
    return split_file_name(file)[0]


def cxx_runtime(layer: Layer) -> list[str]:
    return exactly([it for it in layer.files if _name(it) in ("libgcc", "libstdcxx")])


def _files(packages: list[CondaPackage], keep: Callable[[CondaPackage], bool]) -> tuple[str, ...]:
    return tuple(package.fn for package in packages if keep(package))


def _sysroot(solver: Solver) -> str:
    return f"sysroot_{SUBDIRS[solver.platform]}"


def tell_lacking(
    solver: Solver, whole: str, specs: Iterable[str], packages: Sequence[CondaPackage]
) -> None:
    """No package was found to need these, so this is said once, as the set is solved."""
    if lacking := sorted(set(map(name_in, specs)) - {package.name for package in packages}):
        console.warn(
            f"{whole} goes without {', '.join(lacking)}: conda-forge has none that fits for "
            f'{solver.platform}. If a build misses one, set system = "nixpkgs".'
        )


def base(solver: Solver, target: Target) -> Solution:
    sets = data.system().conda
    required = [f"python={target.series}.*", f"{_sysroot(solver)}={solver.glibc}", *sets.python]
    required += [f"python_abi={target.series}=*_{target.abi}"] * target.is_free_threaded
    optional = [[f"python=={target.version}"]] if target.version != target.series else []
    packages = solver.best([*required, *(s for s in sets.seeds if s != "python")], optional)
    if packages is None:
        raise Gen2nixError(
            f"conda-forge has no Python {target.flavour} with glibc {solver.glibc} for "
            f'{target.platform}. Change the `python` setting, or set system = "nixpkgs".'
        )
    version = next(package.version for package in packages if package.name == "python")
    if optional and version != target.version:
        raise Gen2nixError(
            f"conda-forge has no Python {target.python} for {target.platform}; it has {version}. "
            "Ask for that in the `python` setting, .python-version or requires-python, or for "
            f"{target.flavour} with no patch level."
        )
    left_out = [*sets.left_out, "sysroot_*", "kernel-headers_*"]
    runtime = _files(packages, lambda p: not any(fnmatchcase(p.name, glob) for glob in left_out))
    libc = _files(packages, lambda package: package.name == _sysroot(solver))
    layers = {
        "libc": Layer(kind="libc", files=libc, version=solver.glibc),
        "python": Layer(kind="python", files=runtime, version=version),
    }
    return Solution(layers, packages)


def programs(solver: Solver, name: str, required: list[str], optional: list[str]) -> Solution:
    """Solves programs for builds and the dev shell. They stay out of an environment's closure."""
    packages = solver.best(required, [[spec] for spec in optional])
    if packages is None:
        return Solution({}, [])
    tell_lacking(solver, f"the system's {name}", optional, packages)
    return Solution({name: Layer(kind="programs", files=_files(packages, bool))}, packages)


def compilers(solver: Solver, newest: int, runtime: Layer) -> Solution:
    """Solves the compilers against the very libstdc++ that programs will run with."""
    gxx = f"gxx_impl_{SUBDIRS[solver.platform]}"
    specs = [f"{gxx}<{newest + 1}", f"{_sysroot(solver)}={solver.glibc}", *cxx_runtime(runtime)]
    packages = solver.solve(specs)
    if packages is None:
        raise Gen2nixError(
            f'conda-forge has no GCC up to {newest} for {solver.platform}. Set system = "nixpkgs".'
        )
    version = next(package.version for package in packages if package.name == gxx)
    layer = Layer(kind="compilers", files=_files(packages, bool), version=version)
    return Solution({"compilers": layer}, packages)


def _reached(
    packages: Sequence[CondaPackage], specs: Iterable[str], unwanted: Iterable[str]
) -> tuple[str, ...]:
    """Returns the files that the specs lead to, but not through an unwanted package."""
    globs = list(unwanted)
    kept = {p.name for p in packages if not any(fnmatchcase(p.name, glob) for glob in globs)}
    edges = {package.name: kept.intersection(package.needs) for package in packages}
    wanted = set(reachable("", edges | {"": set(map(name_in, specs))}))
    return _files(list(packages), lambda package: package.name in wanted)


def program(
    solver: Solver, provider: SystemPackage, oldest: str, day: str, kept: Sequence[str] = ()
) -> Solution:
    """Solves one program apart from all else, so that it moves no pin and nothing moves it.

    It takes the `kept` files if it can.
    """
    floor = [f"{name_in(provider.conda)}>={oldest}"] if oldest else []
    specs = [solver.exclude_newer(day, provider.conda, floor), *provider.conda_with]
    packages = solver.best([*specs, *floor], [[spec] for spec in exactly(kept)])
    if packages is None:
        return Solution({}, [])
    files = _reached(packages, specs, data.system().conda.not_for_programs)
    version = next(it.version for it in packages if it.name == name_in(provider.conda))
    layer = Layer(kind="programs", files=files, version=version)
    return Solution({f"program-{provider.key}": layer}, packages, [provider])


def compiler(solver: Solver, provider: SystemPackage, compilers: Layer) -> Solution:
    """Solves one more part of GCC, in a prefix that has the rest again."""
    packages = solver.solve(
        [f"{provider.conda}_{SUBDIRS[solver.platform]}", *exactly(compilers.files)]
    )
    layer = Layer(kind="compilers", files=_files(packages or [], bool), version=compilers.version)
    return Solution(
        {f"program-{provider.key}": layer} if packages else {}, packages or [], [provider]
    )


def libraries(
    solver: Solver,
    specs: Sequence[str],
    inputs: Mapping[str, Sequence[str]],
    runtime: Layer,
    earlier: Sequence[str],
    days: Mapping[str, str],
) -> Solution:
    """Solves the libraries together with a layer for each source, which has its `inputs`.

    A source is compiled against its own layer, so that another library does not compile it again.
    Of the earlier pins and of Python's own, only those move that stand in a spec's way. A spec of
    `days` gets a version of its day.
    """
    unwanted = data.system().conda.not_for_libraries
    fixed = exactly([it for it in runtime.files if _name(it) == "python"]) + cxx_runtime(runtime)
    free = days.keys() - {it for it in days if name_in(it) in map(_name, runtime.files)}
    dated = {spec: solver.exclude_newer(days[spec], spec, fixed) for spec in free}
    asked = dict.fromkeys([*specs, *(spec for listed in inputs.values() for spec in listed)])
    wanted = [[dated.get(spec, spec)] for spec in asked]
    kept = [[it] for it in exactly([it for it in earlier if _name(it) not in unwanted])]
    beside = exactly([file for file in runtime.files if "python" not in _name(file)])
    packages = solver.best(beside, [*wanted, *kept]) or []
    layers = {}
    if _unsolved(wanted, packages):
        loose = [*fixed, *map(_name, runtime.files)]
        moved = solver.best(loose, [*wanted, *([it] for it in beside), *kept]) or []
        if moved and len(_unsolved(wanted, moved)) < len(_unsolved(wanted, packages)):
            files = _reached(moved, loose, data.system().conda.left_out)
            packages, runtime = moved, runtime.model_copy(update={"files": files})
            layers["python"] = runtime
    own = tuple(it for it in _reached(packages, specs, unwanted) if it not in runtime.files)
    layers = ({"libraries": Layer(kind="libraries", files=own)} if own else {}) | layers
    for id, listed in inputs.items():
        if files := _reached(packages, listed, [*unwanted, *data.system().conda.not_for_programs]):
            layers[f"development-{id}"] = Layer(kind="development", files=files)
    return Solution(layers, packages)


def _unsolved(wanted: Sequence[Request], packages: Sequence[CondaPackage]) -> set[str]:
    return {name_in(request[0]) for request in wanted} - {package.name for package in packages}


def with_expectations(layer: Layer) -> Layer:
    """Adds what the packages expect. It is no part of a request, so a new entry moves no pin."""
    table, names = data.system().conda.expects, list(map(_name, layer.files))
    rows = [row for glob, row in table.items() if any(fnmatchcase(it, glob) for it in names)]
    links = {path: target for row in rows for path, target in row.links.items()}
    expected = {
        "links": links,
        "besidePython": [path for row in rows for path in row.beside_python],
        "hostDirectories": {name: it for row in rows for name, it in row.host_directories.items()},
        "driver": any(row.driver for row in rows),
        "commands": [row.command for row in rows if row.command],
    }
    if layer.kind == "programs":  # It has all its own files, and sets no variable of Python's.
        expected = {"commands": expected["commands"]}
    if layer.kind == "development":
        expected = {"links": {path: to for path, to in links.items() if to.startswith("./")}}
    return Layer.model_validate(layer.plain() | expected)


def toolkit(solver: Solver, release: str, versions: dict[str, str], runtime: Layer) -> Solution:
    """Solves the toolkit nearest to the release, with the wheels' `versions` where they exist."""
    known = data.cuda()
    major, minor = numbers(release)
    candidates = {release, *(other for other in known.releases if numbers(other)[0] == major)}
    for candidate in sorted(candidates, key=lambda r: (abs(numbers(r)[1] - minor), -numbers(r)[1])):
        required = [f"cuda-version={candidate}", *known.toolkit.conda, *cxx_runtime(runtime)]
        if solver.solve(required):
            optional = _requests(candidate, versions if candidate == release else {})
            packages = solver.best(required, optional) or []
            # Only some components keep their headers in a package apart.
            asked = (request[-1] for request in optional if not request[-1].endswith("-dev"))
            tell_lacking(solver, f"CUDA {candidate}", asked, packages)
            kept = [package for package in packages if package.fn not in runtime.files]
            return Solution(_layers(candidate, kept), packages)
    return Solution({}, [])


def _requests(release: str, versions: dict[str, str]) -> list[Request]:
    known = data.cuda()
    optional: list[Request] = []
    headers: list[Request] = []
    for name, component in known.components.items():
        if component.kind == "toolkit" or name in versions:
            exact = [f"{component.conda}={versions[name]}"] if name in versions else []
            loose = f"{component.conda}={release}" if component.pin_release else component.conda
            optional.append([*exact, loose])
            headers.append([f"{component.conda}-dev"])
    return [*optional, *headers, *([spec] for spec in known.toolkit.conda_optional)]


def _layers(release: str, packages: list[CondaPackage]) -> dict[str, Layer]:
    """Makes a layer for each component, so that an environment carries only those it uses."""
    by_name = {package.name: package for package in packages}
    components = {n: c for n, c in data.cuda().components.items() if c.conda in by_name}
    owners = {c.conda + suffix: name for name, c in components.items() for suffix in ("", "-dev")}
    layers = {}
    for name, component in components.items():
        edges = {p.name: set(p.needs) for p in packages if owners.get(p.name, name) == name}
        edges[""] = {component.conda, f"{component.conda}-dev"}
        reached = [other for other in reachable("", edges) if other in by_name]
        layers[name] = Layer(
            kind="component",
            files=tuple(sorted(by_name[n].fn for n in reached if owners.get(n, name) == name)),
            version=by_name[component.conda].version,
            uses=tuple(sorted({owners[n] for n in reached if n in owners} - {name})),
        )
    taken = {file for layer in layers.values() for file in layer.files}
    layers["cuda-toolkit"] = Layer(
        kind="toolkit",
        files=tuple(package.fn for package in packages if package.fn not in taken),
        version=release,
        uses=tuple(sorted(components)),
    )
    return layers
