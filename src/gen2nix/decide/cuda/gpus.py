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
    wanted = list(map(GpuCode.parse, packages.settings.gpus))
    built = {gpu: code for gpu in wanted if (code := _for_nvcc(gpu, release))}
    nvcc = f"the nvcc of CUDA {release}"
    sources = sorted(
        id for id, build in packages.builds.items() if "cuda" in build.source.languages
    )
    if wanted and not built and sources:
        raise Gen2nixError(
            f"{sources[0]} is built from CUDA source, but {nvcc} compiles for none of "
            f"{', '.join(packages.settings.gpus)}. Change `gpus`, or lock wheels of another CUDA."
        )
    warnings = [
        f"gpus: {nvcc} has no {gpu}, so "
        + (f"it compiles for {built[gpu]}, which runs there" if gpu in built else "it is left out")
        for gpu in dict.fromkeys(wanted)
        if built.get(gpu) != gpu
    ]
    # nvcc refuses a chip's plain code beside its family's, which runs on the same GPUs.
    families = {code._replace(suffix=""): code for code in built.values() if code.suffix == "f"}
    built = {gpu: families.get(code, code) for gpu, code in built.items()}
    torches = [it.version or "0" for it in packages.nodes.values() if it.name == "torch"]
    variables = _variables(built, torches) if built else {}
    return Targets(list(dict.fromkeys(map(str, built.values()))), variables, warnings)


def _for_nvcc(gpu: GpuCode, release: str | None) -> GpuCode | None:
    """Returns the nearest architecture that nvcc has and whose machine code runs on the GPU."""
    cuda = data.cuda()
    listed = {
        GpuCode.parse(name): key for key, row in cuda.nvcc_architectures.items() for name in row
    }
    # A release that our table lacks may have chips that it lacks too.
    if release is None or (release not in cuda.releases and gpu not in listed):
        return gpu
    fit = [
        code
        for code, releases in listed.items()
        if release in SpecifierSet(releases)
        and code.suffix in ("", gpu.suffix)
        and code.runs_on(gpu, release)
    ]
    return max(fit, default=None)


def _for_torch(code: GpuCode, versions: Sequence[str]) -> str:
    """torch has no name for a family, but a chip's plain code runs on the same GPUs."""
    other = data.cuda().unknown_to_torch.get(code.capability)
    if other and any(
        SpecifierSet(other.versions).contains(it, prereleases=True) for it in versions
    ):
        return other.instead
    return code.capability + code.suffix.removesuffix("f")


def _variables(built: Mapping[GpuCode, GpuCode], torches: Sequence[str]) -> dict[str, str]:
    def join(separator: str, words: Iterable[str]) -> str:
        return separator.join(dict.fromkeys(words))

    codes = sorted(built.values())
    # From Hopper on, FlashInfer's kernels use the instructions of the very chip.
    flashinfer = (
        code.capability + (code.suffix or "a" * (code.major >= 9 and code.chip == gpu.chip))
        for gpu, code in sorted(built.items())
    )
    return {
        "CUDAARCHS": join(";", (str(code).removeprefix("sm_") for code in codes)),
        "FLASHINFER_CUDA_ARCH_LIST": join(" ", flashinfer),
        "NVTE_CUDA_ARCHS": join(";", (f"{code.major}{code.minor}" for code in codes)),
        "TORCH_CUDA_ARCH_LIST": join(";", (_for_torch(code, torches) for code in codes)),
    }


def kernels_to_precompile(packages: Packages, targets: Targets) -> Kernels | None:
    settings = packages.settings
    if not settings.precompile:
        return None
    compiler = next((n for n in packages.environment if n.rules.precompile_with is not None), None)
    if compiler is None:
        raise Gen2nixError(
            "`precompile` names FlashInfer's kernels, and the environment has no "
            "flashinfer-python. Add that package, or remove the setting."
        )
    if not targets.architectures:
        raise Gen2nixError(f"`precompile` needs GPUs that nvcc compiles for. {_NAME_GPUS}")
    names = {compiler.name, *reachable(compiler.name, packages.dependencies)}
    names.update(compiler.rules.precompile_with or ())
    ids = sorted(node.id for node in packages.environment if node.name in names)
    return Kernels(sorted(set(settings.precompile)), ids)


def pruned_kernels(node: Node, settings: Environment, release: str | None) -> list[str]:
    """Returns the architectures of the package's loose kernels that no wanted GPU can run."""
    if not settings.prune_gpus:
        return []
    if not settings.gpus:
        raise Gen2nixError(f"`prune-gpus` needs to know which GPUs to keep. {_NAME_GPUS}")

    def serves(code: GpuCode, gpu: GpuCode) -> bool:
        is_of_its_family = gpu.suffix == "f" and code.major == gpu.major and code.minor >= gpu.minor
        return is_of_its_family or code.runs_on(gpu, release)

    wanted = list(map(GpuCode.parse, settings.gpus))
    return [it for it in node.facts.cubins if not any(serves(GpuCode.parse(it), g) for g in wanted)]
