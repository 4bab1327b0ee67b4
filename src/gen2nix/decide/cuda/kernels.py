"""Decides which kernels are built ahead for the `gpus` setting, and which are left out."""

from gen2nix.decide.cuda.architectures import Code
from gen2nix.decide.cuda.gpus import Targets
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Node, Packages, reachable
from gen2nix.model.plan import Kernels
from gen2nix.model.settings import Environment

_NAME_GPUS = 'Name them in [tool.gen2nix], as in gpus = ["sm_90"].'


def to_precompile(packages: Packages, targets: Targets) -> Kernels | None:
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


def pruned(node: Node, settings: Environment, release: str | None) -> list[str]:
    """Returns the architectures of the package's loose kernels that no wanted GPU can run."""
    if not settings.prune_gpus:
        return []
    if not settings.gpus:
        raise Gen2nixError(f"`prune-gpus` needs to know which GPUs to keep. {_NAME_GPUS}")

    def serves(code: Code, gpu: Code) -> bool:
        is_of_its_family = gpu.suffix == "f" and code.major == gpu.major and code.minor >= gpu.minor
        return is_of_its_family or code.runs_on(gpu, release)

    wanted = list(map(Code.parse, settings.gpus))
    return [it for it in node.facts.cubins if not any(serves(Code.parse(it), g) for g in wanted)]
