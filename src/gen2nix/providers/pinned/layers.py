"""Says what to request of the channel, and divides each solution into layers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gen2nix import data
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import SystemPackage
from gen2nix.model.packages import Target, matches_any, reachable
from gen2nix.model.pins import SUBDIRS, CondaPackage, Layer, exactly, name_in, split_file_name
from gen2nix.model.text import numbers
from gen2nix.providers.pinned.channel import Alternatives, Solver
from gen2nix.tools import console

_START = ""  # No package has this name, so a walk of the dependencies can start from it.
_FURTHEST_RELEASE = 10  # The toolkit is at most so many minor versions from the wheels' CUDA.


@dataclass
class Solution:
    layers: dict[str, Layer]
    packages: Sequence[CondaPackage]
    program_rows: Sequence[SystemPackage] = ()  # The first layer offers the programs of these rows.


def base(solver: Solver, target: Target) -> Solution:
    """Solves Python, glibc and the seeds."""
    conda = data.system().conda
    required = [f"python={target.series}.*", f"{_sysroot(solver)}={solver.glibc}", *conda.python]
    if target.is_free_threaded:
        required.append(f"python_abi={target.series}=*_{target.abi}")
    required += [seed for seed in conda.seeds if seed != "python"]
    has_patch_level = target.version != target.series
    packages = solver.best(required, [[f"python=={target.version}"]] if has_patch_level else [])
    if packages is None:
        raise Gen2nixError(
            f"conda-forge has no Python {target.flavour} with glibc {solver.glibc} for "
            f'{target.platform}. Change the `python` setting, or set system = "nixpkgs".'
        )
    version = _version_of("python", packages)
    if has_patch_level and version != target.version:
        raise Gen2nixError(
            f"conda-forge has no Python {target.python} for {target.platform}; it has {version}. "
            "Ask for that in the `python` setting, .python-version or requires-python, or for "
            f"{target.flavour} with no patch level."
        )
    left_out = [*conda.left_out, "sysroot_*", "kernel-headers_*"]
    runtime = [package for package in packages if not matches_any(package.name, left_out)]
    libc = [package for package in packages if package.name == _sysroot(solver)]
    layers = {
        "libc": Layer(kind="libc", files=_files(libc), version=solver.glibc),
        "python": Layer(kind="python", files=_files(runtime), version=version),
    }
    return Solution(layers, packages)


def programs(
    solver: Solver, name: str, required: list[str], optional: list[str], kept: Sequence[str] = ()
) -> Solution:
    """Solves programs for builds and the dev shell, which stay out of an environment's closure."""
    packages = solver.best(required, _each_alone([*exactly(kept), *optional]))
    if packages is None:
        return Solution({}, [])
    _warn_of_lacking(solver, f"the provider's {name}", optional, packages)
    return Solution({name: Layer(kind="programs", files=_files(packages))}, packages)


def program(
    solver: Solver, row: SystemPackage, oldest: str, day: str, kept: Sequence[str] = ()
) -> Solution:
    """Solves one program apart from all else, so that it moves no pin and nothing moves it.

    The solution has the `kept` files if they fit.
    """
    package_name = name_in(row.conda)
    minimum = [f"{package_name}>={oldest}"] if oldest else []
    specs = [solver.exclude_newer(day, row.conda, minimum), *row.conda_with]
    packages = solver.best([*specs, *minimum], _each_alone(exactly(kept)))
    if packages is None:
        return Solution({}, [])
    files = _reachable_files(packages, specs, data.system().conda.not_for_programs)
    layer = Layer(kind="programs", files=files, version=_version_of(package_name, packages))
    return Solution({f"program-{row.key}": layer}, packages, [row])


def compilers(solver: Solver, newest: int, runtime: Layer) -> Solution:
    """Solves the compilers against the very libstdc++ that programs will run with."""
    gxx = f"gxx_impl_{SUBDIRS[solver.platform]}"
    specs = [f"{gxx}<{newest + 1}", f"{_sysroot(solver)}={solver.glibc}", *_cxx_runtime(runtime)]
    packages = solver.solve(specs)
    if packages is None:
        raise Gen2nixError(
            f'conda-forge has no GCC up to {newest} for {solver.platform}. Set system = "nixpkgs".'
        )
    layer = Layer(kind="compilers", files=_files(packages), version=_version_of(gxx, packages))
    return Solution({"compilers": layer}, packages)


def compiler(solver: Solver, row: SystemPackage, compilers: Layer) -> Solution:
    """Solves one more part of GCC, in a prefix that has the rest again."""
    packages = solver.solve([f"{row.conda}_{SUBDIRS[solver.platform]}", *exactly(compilers.files)])
    if not packages:
        return Solution({}, [], [row])
    layer = Layer(kind="compilers", files=_files(packages), version=compilers.version)
    return Solution({f"program-{row.key}": layer}, packages, [row])


def libraries(
    solver: Solver,
    specs: Sequence[str],
    plugins: Sequence[str],
    inputs: Mapping[str, Sequence[str]],
    runtime: Layer,
    earlier: Sequence[str],
    days: Mapping[str, str],
) -> Solution:
    """Solves the libraries together with a layer for each source, which has its `inputs`.

    A source is compiled against its own layer, so that another library does not compile it again.
    A spec of `days` gets a version of its day, unless Python's own layer has the package.
    """
    conda = data.system().conda
    all_specs = list(specs)
    for input_specs in inputs.values():
        all_specs += input_specs
    runtime_names = package_names(runtime.files)
    wanted = []
    for spec in dict.fromkeys(all_specs):
        if spec in days and name_in(spec) not in runtime_names:
            wanted.append(solver.exclude_newer(days[spec], spec, _immovable(runtime)))
        else:
            wanted.append(spec)
    kept = [file for file in earlier if _package_name(file) not in conda.not_for_libraries]
    packages, moved_runtime = _solve_beside_python(solver, wanted, exactly(kept), runtime)
    if plugins:
        # No library is to get an older version for the sake of a plug-in's own dependencies.
        names = set(map(name_in, wanted))
        held = [
            f"{package.name}=={package.version}" for package in packages if package.name in names
        ]
        wanted = [*held, *wanted, *plugins]
        packages, moved_runtime = _solve_beside_python(solver, wanted, exactly(kept), runtime)
        _warn_of_lacking(solver, "the provider", plugins, packages)

    layers = {}
    runtime_files = (moved_runtime or runtime).files
    needed_files = _reachable_files(packages, [*specs, *plugins], conda.not_for_libraries)
    if files := tuple(file for file in needed_files if file not in runtime_files):
        layers["libraries"] = Layer(kind="libraries", files=files)
    if moved_runtime:
        layers["python"] = moved_runtime
    unwanted = [*conda.not_for_libraries, *conda.not_for_programs]
    for package_id, input_specs in inputs.items():
        if files := _reachable_files(packages, input_specs, unwanted):
            layers[f"development-{package_id}"] = Layer(kind="development", files=files)
    return Solution(layers, packages)


def _solve_beside_python(
    solver: Solver, wanted: Sequence[str], kept: Sequence[str], runtime: Layer
) -> tuple[list[CondaPackage], Layer | None]:
    """Returns the solution, and a new layer for Python if its libraries had to move.

    Of the `kept` pins and of Python's own, only those move that stand in a wanted spec's way.
    """
    runtime_pins = exactly(file for file in runtime.files if "python" not in _package_name(file))
    packages = solver.best(runtime_pins, _each_alone([*wanted, *kept])) or []
    unsolved = _lacking_names(wanted, packages)
    if not unsolved:
        return packages, None
    loose = [*_immovable(runtime), *map(_package_name, runtime.files)]
    moved = solver.best(loose, _each_alone([*wanted, *runtime_pins, *kept]))
    if not moved or len(_lacking_names(wanted, moved)) >= len(unsolved):
        return packages, None
    files = _reachable_files(moved, loose, data.system().conda.left_out)
    return moved, runtime.model_copy(update={"files": files})


def toolkit(solver: Solver, release: str, versions: dict[str, str], runtime: Layer) -> Solution:
    """Solves the toolkit nearest to the release, with the wheels' `versions` where they exist."""
    table = data.cuda().toolkit
    specs = [*table.conda, *_cxx_runtime(runtime)]
    if solver.platform == "aarch64-linux" and solver.solve([table.conda_on_arm]):
        specs.append(table.conda_on_arm)
    for candidate in _nearest_releases(release):
        required = [f"cuda-version={candidate}", *specs]
        if not solver.solve(required):
            continue
        optional = _optional_toolkit_specs(candidate, versions if candidate == release else {})
        packages = solver.best(required, optional) or []
        loosest = [alternatives[-1] for alternatives in optional]
        # Only some components keep their headers in a package apart.
        expected = [spec for spec in loosest if not spec.endswith("-dev")]
        _warn_of_lacking(solver, f"CUDA {candidate}", expected, packages)
        outside_runtime = [package for package in packages if package.fn not in runtime.files]
        return Solution(_toolkit_layers(candidate, outside_runtime), packages)
    return Solution({}, [])


def _nearest_releases(release: str) -> list[str]:
    """Returns the releases of the same major version, the nearest first, and of two the newer."""
    major, minor = numbers(release)
    minors = [minor]
    for distance in range(1, _FURTHEST_RELEASE + 1):
        minors += [minor + distance, minor - distance]
    return [f"{major}.{other}" for other in minors if other >= 0]


def _optional_toolkit_specs(release: str, versions: dict[str, str]) -> list[Alternatives]:
    cuda = data.cuda()
    components = []
    headers = []
    for name, component in cuda.components.items():
        if component.kind == "toolkit" or name in versions:
            exact = [f"{component.conda}={versions[name]}"] if name in versions else []
            loose = f"{component.conda}={release}" if component.pin_release else component.conda
            components.append([*exact, loose])
            headers.append(f"{component.conda}-dev")
    return [*components, *_each_alone([*headers, *cuda.toolkit.conda_optional])]


def _toolkit_layers(release: str, packages: list[CondaPackage]) -> dict[str, Layer]:
    """Makes a layer for each component, so that an environment carries only those it uses."""
    by_name = {package.name: package for package in packages}
    main_packages = {}
    owners = {}
    for name, component in data.cuda().components.items():
        if component.conda in by_name:
            main_packages[name] = by_name[component.conda]
            owners[component.conda] = name
            owners[f"{component.conda}-dev"] = name

    layers = {}
    taken_files: set[str] = set()
    for name, main_package in main_packages.items():
        layers[name] = _component_layer(name, main_package, by_name, owners)
        taken_files.update(layers[name].files)
    layers["cuda-toolkit"] = Layer(
        kind="toolkit",
        files=tuple(package.fn for package in packages if package.fn not in taken_files),
        version=release,
        uses=tuple(sorted(main_packages)),
    )
    return layers


def _component_layer(
    name: str,
    main_package: CondaPackage,
    by_name: Mapping[str, CondaPackage],
    owners: Mapping[str, str],
) -> Layer:
    """Takes all that the component depends on, up to the packages that another component owns."""
    edges = {_START: {main_package.name, f"{main_package.name}-dev"}}
    for package in by_name.values():
        if owners.get(package.name, name) == name:
            edges[package.name] = set(package.needs)
    files = []
    uses = set()
    for package_name in by_name.keys() & reachable(_START, edges):
        owner = owners.get(package_name, name)
        if owner == name:
            files.append(by_name[package_name].fn)
        else:
            uses.add(owner)
    return Layer(
        kind="component",
        files=tuple(sorted(files)),
        version=main_package.version,
        uses=tuple(sorted(uses)),
    )


def with_expectations(layer: Layer) -> Layer:
    """Adds what the packages expect. No request holds that, so a new table entry moves no pin."""
    names = package_names(layer.files)
    links: dict[str, str] = {}
    beside_python: list[str] = []
    host_directories: dict[str, Sequence[str]] = {}
    appends: dict[str, str] = {}
    needs_driver = False
    commands = []
    for glob, row in data.system().conda.expects.items():
        if any(fnmatchcase(name, glob) for name in names):
            links.update(row.links)
            appends.update(row.appends)
            beside_python += row.beside_python
            host_directories.update(row.host_directories)
            needs_driver = needs_driver or row.driver
            if row.command:
                commands.append(row.command)

    expected: dict[str, object] = {"appends": appends}
    if layer.kind in ("programs", "python"):
        # Such a layer has all its files, and sets no variable of Python's.
        own = {path: target for path, target in links.items() if target.startswith(("/", "./"))}
        expected |= {"commands": commands, "links": own}
    elif layer.kind == "development":
        inner_links = {path: target for path, target in links.items() if target.startswith("./")}
        expected = {"links": inner_links}
    else:
        expected |= {
            "links": links,
            "besidePython": beside_python,
            "hostDirectories": host_directories,
            "driver": needs_driver,
            "commands": commands,
        }
    return Layer.model_validate(layer.plain() | expected)


def package_names(files: Iterable[str]) -> set[str]:
    return set(map(_package_name, files))


def _package_name(file: str) -> str:
    return split_file_name(file)[0]


def _files(packages: Iterable[CondaPackage]) -> tuple[str, ...]:
    return tuple(package.fn for package in packages)


def _version_of(name: str, packages: Iterable[CondaPackage]) -> str:
    return next(package.version for package in packages if package.name == name)


def _each_alone(specs: Iterable[str]) -> list[Alternatives]:
    return [[spec] for spec in specs]


def _sysroot(solver: Solver) -> str:
    return f"sysroot_{SUBDIRS[solver.platform]}"


def _cxx_runtime(runtime: Layer) -> list[str]:
    return exactly(file for file in runtime.files if _package_name(file) in ("libgcc", "libstdcxx"))


def _immovable(runtime: Layer) -> list[str]:
    """Returns the specs of those files in Python's layer that no library may move."""
    python = exactly(file for file in runtime.files if _package_name(file) == "python")
    return python + _cxx_runtime(runtime)


def _reachable_files(
    packages: Sequence[CondaPackage], specs: Iterable[str], unwanted: Sequence[str]
) -> tuple[str, ...]:
    """Returns the files that the specs lead to, but not through an unwanted package."""
    allowed = {package.name for package in packages if not matches_any(package.name, unwanted)}
    expects = data.system().conda.expects
    edges = {}
    for package in packages:
        unused = expects[package.name].without if package.name in expects else ()
        edges[package.name] = allowed.intersection(package.needs).difference(unused)
    edges[_START] = set(map(name_in, specs))
    reached = set(reachable(_START, edges))
    return _files(package for package in packages if package.name in reached)


def _lacking_names(specs: Iterable[str], packages: Sequence[CondaPackage]) -> set[str]:
    return set(map(name_in, specs)) - {package.name for package in packages}


def _warn_of_lacking(
    solver: Solver, subject: str, specs: Iterable[str], packages: Sequence[CondaPackage]
) -> None:
    """No package was found to need these specs, so the warning comes only as the set is solved."""
    if lacking := sorted(_lacking_names(specs, packages)):
        console.warn(
            f"{subject} lacks {', '.join(lacking)}: conda-forge has none that fits for "
            f'{solver.platform}. If a package misses one, set system = "nixpkgs".'
        )
