"""Applies the `gpus` setting: to nvcc and torch, and to the kernels that are built or pruned."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from gen2nix import data
from gen2nix.decide.cuda.coverage import GpuCode
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Node, Packages, reachable
from gen2nix.model.plan import Kernels
from gen2nix.model.settings import Environment

_NAME_GPUS = 'Name them in [tool.gen2nix], as in gpus = ["sm_90"].'


@dataclass(frozen=True)
class Targets:
    architectures: Sequence[str]  # Sources are compiled for these.
    variables: Mapping[str, str]  # Run-time compilers and source builds read these lists.
    warnings: Sequence[str]


def targets(packages: Packages, release: str | None) -> Targets:
    """`release` is that of the toolkit whose nvcc will run."""
    wanted = [GpuCode.parse(name) for name in packages.settings.gpus]
    nvcc = f"the nvcc of CUDA {release}"
    compiled_for: dict[GpuCode, GpuCode] = {}
    warnings = []
    for gpu in dict.fromkeys(wanted):
        code = _for_nvcc(gpu, release)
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
    return Targets(architectures, _variables(compiled_for, torch_versions), warnings)


def _for_nvcc(gpu: GpuCode, release: str | None) -> GpuCode | None:
    """Returns the nearest architecture that nvcc has and whose machine code runs on the GPU."""
    cuda = data.cuda()
    releases_by_code = {}
    for releases, names in cuda.nvcc_architectures.items():
        for name in names:
            releases_by_code[GpuCode.parse(name)] = releases
    # A release that our table lacks may have chips that it lacks too.
    if release is None or (release not in cuda.releases and gpu not in releases_by_code):
        return gpu
    candidates = []
    for code, releases in releases_by_code.items():
        is_available = release in SpecifierSet(releases)
        if is_available and code.suffix in ("", gpu.suffix) and code.runs_on(gpu, release):
            candidates.append(code)
    return max(candidates, default=None)


def _for_torch(code: GpuCode, torch_versions: Sequence[str]) -> str:
    """torch has no name for a family, but a chip's plain code runs on the same GPUs."""
    if unknown := data.cuda().unknown_to_torch.get(code.capability):
        refusing = SpecifierSet(unknown.versions)
        if any(refusing.contains(version, prereleases=True) for version in torch_versions):
            return unknown.instead
    return code.capability + code.suffix.removesuffix("f")


def _for_flashinfer(code: GpuCode, gpu: GpuCode) -> str:
    """From Hopper on, FlashInfer's kernels use the instructions of the very chip."""
    if not code.suffix and code.major >= 9 and code.chip == gpu.chip:
        return f"{code.capability}a"
    return code.capability + code.suffix


def _variables(
    compiled_for: Mapping[GpuCode, GpuCode], torch_versions: Sequence[str]
) -> dict[str, str]:
    def join(separator: str, words: Iterable[str]) -> str:
        return separator.join(dict.fromkeys(words))

    codes = sorted(compiled_for.values())
    flashinfer = [_for_flashinfer(code, gpu) for gpu, code in sorted(compiled_for.items())]
    return {
        "CUDAARCHS": join(";", (str(code).removeprefix("sm_") for code in codes)),
        "FLASHINFER_CUDA_ARCH_LIST": join(" ", flashinfer),
        "NVTE_CUDA_ARCHS": join(";", (f"{code.major}{code.minor}" for code in codes)),
        "TORCH_CUDA_ARCH_LIST": join(";", (_for_torch(code, torch_versions) for code in codes)),
    }


def kernels_to_precompile(packages: Packages, targets: Targets) -> Kernels | None:
    settings = packages.settings
    if not settings.precompile:
        return None
    compilers = [node for node in packages.environment if node.rules.precompile_with is not None]
    if not compilers:
        raise Gen2nixError(
            "`precompile` names FlashInfer's kernels, and the environment has no "
            "flashinfer-python. Add that package, or remove the setting."
        )
    if not targets.architectures:
        raise Gen2nixError(f"`precompile` needs GPUs that nvcc compiles for. {_NAME_GPUS}")
    compiler = compilers[0]
    names = {compiler.name, *reachable(compiler.name, packages.dependencies)}
    names.update(compiler.rules.precompile_with or ())
    package_ids = sorted(node.id for node in packages.environment if node.name in names)
    return Kernels(sorted(set(settings.precompile)), package_ids)


def pruned_kernels(node: Node, settings: Environment, release: str | None) -> list[str]:
    """Returns the architectures of the package's loose kernels that no wanted GPU can run."""
    if not settings.prune_gpus:
        return []
    if not settings.gpus:
        raise Gen2nixError(f"`prune-gpus` needs to know which GPUs to keep. {_NAME_GPUS}")

    wanted = [GpuCode.parse(name) for name in settings.gpus]
    pruned = []
    for architecture in node.facts.cubins:
        code = GpuCode.parse(architecture)
        if not any(_is_in_family(code, gpu) or code.runs_on(gpu, release) for gpu in wanted):
            pruned.append(architecture)
    return pruned


def _is_in_family(code: GpuCode, gpu: GpuCode) -> bool:
    """Tells whether `gpu` names a whole family, and the code is for one of its chips."""
    return gpu.suffix == "f" and code.major == gpu.major and code.minor >= gpu.minor
