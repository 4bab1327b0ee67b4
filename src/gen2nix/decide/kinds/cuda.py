"""Finds the need for the CUDA toolkit, and for components that may replace NVIDIA's wheels."""

from collections.abc import Iterator, Sequence

from gen2nix.data import knowledge
from gen2nix.decide.cuda import components
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import Cuda, CudaComponent, Need
from gen2nix.model.packages import Packages
from gen2nix.model.text import numbers


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    if release := components.wheels_release(packages) or _release_without_wheels(found):
        yield Cuda("", release, "run", "the environment links CUDA")
    for id, choice in components.rules(packages).items():
        node, name = packages.nodes[id], packages.nodes[id].component or ""
        # A part of the toolkit that is set to "wheel" stays in CUDA_HOME, which must not change.
        is_toolkit = knowledge.cuda().components[name].kind == "toolkit"
        is_kept = is_toolkit and components.setting_for(node, packages.settings)[1] == "wheel"
        if choice.rule or is_kept:
            yield CudaComponent(id, name, "run", choice.reason, version=node.version)


def _release_without_wheels(found: Sequence[Need]) -> str | None:
    defaults = knowledge.cuda().default_release
    wanted = {it.name for it in found if not it.is_met} & knowledge.toolkit_sonames(None).keys()
    fit = [it for it in defaults.values() if wanted <= knowledge.toolkit_sonames(it).keys()]
    if not fit:
        raise Gen2nixError(
            f"{', '.join(sorted(wanted))} are of different CUDA versions, and the system has "
            "one toolkit. Add NVIDIA's wheels for one of them to the project."
        )
    return min(fit, key=numbers) if wanted else None
