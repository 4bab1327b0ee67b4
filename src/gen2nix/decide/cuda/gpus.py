"""Applies the `gpus` setting: to nvcc and torch, and to the kernels that are built or pruned."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from gen2nix import data
from gen2nix.decide import trim
from gen2nix.decide.cuda.coverage import GpuCode
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Node, Packages, reachable
from gen2nix.model.plan import Kernels
from gen2nix.model.settings import Environment

_NAME_GPUS = 'Name them in [tool.gen2nix], as in gpus = ["sm_90"].'
_NEWER_CUDA = (
    "FlashInfer's kernels run only on the very chip, or family, that nvcc compiles for. Lock "
    "wheels of a newer CUDA, or take that out of `gpus`."
)


@dataclass(frozen=True)
class Targets:
    architectures: Sequence[str]  # Sources are compiled for these.
    variables: Mapping[str, str]  # Run-time compilers and source builds read these lists.
    warnings: Sequence[str]
    beyond_flashinfer: Sequence[str] = ()  # FlashInfer cannot compile for these wanted GPUs.


def targets(packages: Packages, release: str | None, available: Sequence[str]) -> Targets:
    """`release` is that of the toolkit, whose nvcc has the `available` architectures, if known."""
    codes = [GpuCode.parse(name) for name in available]
    wanted = [GpuCode.parse(name) for name in packages.settings.gpus]
    nvcc = f"the nvcc of CUDA {release}"
    compiled_for: dict[GpuCode, GpuCode] = {}
    warnings = []
    for gpu in dict.fromkeys(wanted):
        code = _for_nvcc(gpu, release, codes)
        if code is None:
            warnings.append(f"gpus: {nvcc} has no {gpu}, so it is left out")
            continue
        compiled_for[gpu] = code
        if code != gpu:
            warnings.append(
                f"gpus: {nvcc} has no {gpu}, so it compiles for {code}, which runs there"
            )

    if not compiled_for:
        for package_id, build in sorted(packages.builds.items()):
            if wanted and "cuda" in build.source.languages:
                raise Gen2nixError(
                    f"{package_id} is built from CUDA source, but {nvcc} compiles for none of "
                    f"{', '.join(packages.settings.gpus)}. Change `gpus`, or lock wheels of "
                    "another CUDA."
                )
        return Targets([], {}, warnings)

    # nvcc refuses a chip's plain code beside its family's, which runs on the same GPUs.
    for gpu, code in compiled_for.items():
        family = code._replace(suffix="f")
        if not code.suffix and family in compiled_for.values():
            compiled_for[gpu] = family
    architectures = list(dict.fromkeys(map(str, compiled_for.values())))
    torches = [node for node in packages.nodes.values() if node.name == "torch"]
    torch_versions = [node.version or "0" for node in torches]
    for_flashinfer = []
    beyond_flashinfer = []
    for gpu, code in sorted(compiled_for.items()):
        if name := _for_flashinfer(code, gpu, codes):
            for_flashinfer.append(name)
        elif any(node.rules.kernel_directories for node in packages.installed):
            beyond_flashinfer.append(str(gpu))
            warnings.append(f"gpus: FlashInfer cannot compile for {gpu}. {_NEWER_CUDA}")
    variables = _variables(sorted(compiled_for.values()), for_flashinfer, torch_versions)
    return Targets(architectures, variables, warnings, beyond_flashinfer)


def _for_nvcc(gpu: GpuCode, release: str | None, available: Sequence[GpuCode]) -> GpuCode | None:
    """Returns the nearest architecture that nvcc has and whose machine code runs on the GPU."""
    if not available:
        return gpu
    candidates = []
    for code in available:
        if code.suffix in ("", gpu.suffix) and code.runs_on(gpu, release):
            candidates.append(code)
    return max(candidates, default=None)


def _for_torch(code: GpuCode, torch_versions: Sequence[str]) -> str:
    """torch has no name for a family, but a chip's plain code runs on the same GPUs."""
    if unknown := data.cuda().unknown_to_torch.get(code.capability):
        refusing = SpecifierSet(unknown.versions)
        if any(refusing.contains(version, prereleases=True) for version in torch_versions):
            return unknown.instead
    return code.capability + code.suffix.removesuffix("f")


def _for_flashinfer(code: GpuCode, gpu: GpuCode, available: Sequence[GpuCode]) -> str | None:
    """From Hopper on, FlashInfer takes a plain name for code that runs on that chip alone."""
    if code.suffix or code.major < 9:
        return code.capability + code.suffix
    if code.chip == gpu.chip:
        return f"{code.capability}a"
    return f"{code.capability}f" if code._replace(suffix="f") in available else None


def _variables(
    codes: Sequence[GpuCode], for_flashinfer: Sequence[str], torch_versions: Sequence[str]
) -> dict[str, str]:
    def join(separator: str, words: Iterable[str]) -> str:
        return separator.join(dict.fromkeys(words))

    variables = {
        "CUDAARCHS": join(";", (str(code).removeprefix("sm_") for code in codes)),
        "FLASHINFER_CUDA_ARCH_LIST": join(" ", for_flashinfer),
        "NVTE_CUDA_ARCHS": join(";", (f"{code.major}{code.minor}" for code in codes)),
        "TORCH_CUDA_ARCH_LIST": join(";", (_for_torch(code, torch_versions) for code in codes)),
    }
    return {name: value for name, value in variables.items() if value}


def kernels_to_precompile(packages: Packages, targets: Targets) -> Kernels | None:
    settings = packages.settings
    if not settings.precompile:
        return None
    compilers = [node for node in packages.environment if node.rules.kernel_directories]
    if not compilers:
        raise Gen2nixError(
            "`precompile` names FlashInfer's kernels, and the environment has no "
            "flashinfer-python. Add that package, or remove the setting."
        )
    if not targets.architectures:
        raise Gen2nixError(f"`precompile` needs GPUs that nvcc compiles for. {_NAME_GPUS}")
    if targets.beyond_flashinfer:
        raise Gen2nixError(
            f"`precompile` cannot build for {', '.join(targets.beyond_flashinfer)}. {_NEWER_CUDA}"
        )
    compiler = compilers[0]
    names = {compiler.name, *reachable(compiler.name, packages.dependencies)}
    names.update(compiler.rules.kernel_wheels)
    package_ids = sorted(node.id for node in packages.environment if node.name in names)
    variables: dict[str, str] = {}
    if not packages.has_toolkit:
        for node in packages.environment:
            variables |= node.rules.without_jit
    kernel_names = sorted(set(settings.precompile))
    return Kernels(kernel_names, package_ids, compiler.rules.kernel_directories, variables)


def mismatched_kernel_wheels(packages: Packages) -> Iterator[str]:
    """FlashInfer refuses such a wheel, or passes over it and downloads or compiles instead."""
    if packages.settings.variables.get("FLASHINFER_DISABLE_VERSION_CHECK"):
        return
    versions = {node.name: node.version.partition("+")[0] for node in packages.environment}
    for node in packages.environment:
        wanted = versions[node.name]
        for name in node.rules.kernel_wheels:
            if wanted and versions.get(name, wanted) != wanted:
                yield (
                    f"{node.name} {wanted} does not use {name} {versions[name]}. Require "
                    f"{name}=={wanted}, or remove that package."
                )


def notes_on_downloads(packages: Packages) -> Iterator[str]:
    names = {node.name for node in packages.environment}
    for node in packages.environment:
        for name, index in node.rules.downloads.items():
            if name not in names:
                yield (
                    f"{node.id} downloads some kernels at run time. To have them in the store, "
                    f"run `uv add {name}=={node.version} --index {name}={index}`"
                )


class Pruning(NamedTuple):
    architectures: Sequence[str] = ()  # No wanted GPU runs these.
    files: Sequence[str] = ()  # Their code is cut out of these.


def pruning(node: Node, settings: Environment, release: str | None) -> Pruning:
    if not settings.prune_gpus:
        return Pruning()
    if not settings.gpus:
        raise Gen2nixError(f"`prune-gpus` needs to know which GPUs to keep. {_NAME_GPUS}")
    wanted = [GpuCode.parse(name) for name in settings.gpus]

    def is_unwanted(architecture: str) -> bool:
        code = GpuCode.parse(architecture)
        is_used = any(_is_in_family(code, gpu) or code.runs_on(gpu, release) for gpu in wanted)
        return code.kind != "lto" and not is_used

    architectures = set(filter(is_unwanted, node.facts.cubins))
    files = set()
    for file in trim.modifiable_files(node):
        for together in map(str.split, file.kernels):
            unwanted = list(filter(is_unwanted, together))
            if unwanted and unwanted != together:  # A fat binary for other GPUs alone stays whole.
                architectures.update(unwanted)
                files.add(file.path)
    return Pruning(sorted(architectures), sorted(files))


def _is_in_family(code: GpuCode, gpu: GpuCode) -> bool:
    """Tells whether `gpu` names a whole family, and the code is for one of its chips."""
    return gpu.suffix == "f" and code.major == gpu.major and code.minor >= gpu.minor
