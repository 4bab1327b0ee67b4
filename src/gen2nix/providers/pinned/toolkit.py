"""Solves the CUDA toolkit, and divides it into a layer for each component."""

from gen2nix.data import knowledge
from gen2nix.model.conda import CondaPackage
from gen2nix.model.packages import reachable
from gen2nix.model.pins import Layer
from gen2nix.model.text import numbers
from gen2nix.providers.pinned.layers import Solution, cxx_runtime, tell_lacking
from gen2nix.providers.pinned.solver import Request, Solver


def solve(solver: Solver, release: str, versions: dict[str, str], runtime: Layer) -> Solution:
    """Solves the toolkit nearest to the release, with the wheels' `versions` where they exist."""
    known = knowledge.cuda()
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
    known = knowledge.cuda()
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
    components = {n: c for n, c in knowledge.cuda().components.items() if c.conda in by_name}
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
