"""The nixpkgs provider says where Nix is to look in the user's nixpkgs, which only Nix can see."""

from collections.abc import Mapping, Sequence

from gen2nix import data
from gen2nix.model.needs import (
    Deferred,
    Input,
    Library,
    Program,
    SystemDependency,
    needed_cuda,
)


class Nixpkgs:
    def prepare(self) -> None:
        """Does nothing, since Nix fetches all that this provider offers."""

    def offer(self, needs: Sequence[SystemDependency]) -> Deferred:
        release = needed_cuda(needs)
        toolkit_sonames = data.toolkit_sonames(release)
        required_programs = _required_by_builds(needs, Program)
        required_inputs = _required_by_builds(needs, Input)
        places = {}
        programs = {}
        for need in needs:
            if isinstance(need, Program):
                programs[need.name] = _place(need, toolkit_sonames, need.name in required_programs)
            elif need.system_package or isinstance(need, Library):
                places[need.name] = _place(need, toolkit_sonames, need.name in required_inputs)
        if release is None:
            return Deferred(places, None, programs)
        architectures = data.cuda().nvcc_of_nixpkgs.architectures_of(release)
        return Deferred(places, _toolkit_attributes(), programs, architectures)


def _required_by_builds(
    needs: Sequence[SystemDependency], kind: type[SystemDependency]
) -> set[str]:
    """Returns the names that stop a build if nixpkgs lacks them. Any other is just left out."""
    names = set()
    for need in needs:
        if type(need) is kind and need.when == "build" and not need.is_optional:
            names.add(need.name)
    return names


def _place(
    need: SystemDependency, toolkit_sonames: Mapping[str, str], is_required: bool
) -> dict[str, object]:
    if need.system_package:
        place: dict[str, object] = {"attrs": need.system_package.nixpkgs}
        if need.system_package.nixpkgs_with:
            place["programs"] = need.system_package.nixpkgs_with
        if is_required:
            place["required"] = True
        return place
    if need.name in toolkit_sonames:
        return {"cuda": data.cuda().components[toolkit_sonames[need.name]].nixpkgs}
    return {"python": True}


def _toolkit_attributes() -> list[Sequence[str]]:
    cuda = data.cuda()
    parts = [part.nixpkgs for part in cuda.components.values() if part.kind == "toolkit"]
    return [*cuda.toolkit.nixpkgs, *parts]
