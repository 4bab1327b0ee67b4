"""The user's nixpkgs, which only Nix can see."""

from collections.abc import Sequence

from gen2nix import data
from gen2nix.model.needs import Cuda, Deferred, Input, Library, Program, SystemDependency


class Nixpkgs:
    def prepare(self) -> None:
        """Nix fetches all of this system."""

    def offer(self, needs: Sequence[SystemDependency]) -> Deferred:
        cuda = data.cuda()
        release = next((need.name for need in needs if isinstance(need, Cuda)), None)
        in_toolkit = data.toolkit_sonames(release)

        # A build goes without what looking found and nixpkgs lacks, but not without these.
        of_builds = (it for it in needs if isinstance(it, Input | Program) and it.when == "build")
        required = {(type(it), it.name) for it in of_builds if not it.is_optional}

        def place(need: SystemDependency) -> dict[str, object]:
            if need.system_package:
                found: dict[str, object] = {"attrs": need.system_package.nixpkgs}
                if need.system_package.nixpkgs_with:
                    found["programs"] = need.system_package.nixpkgs_with
                if (Program if isinstance(need, Program) else Input, need.name) in required:
                    found["required"] = True
                return found
            if need.name in in_toolkit:
                return {"cuda": cuda.components[in_toolkit[need.name]].nixpkgs}
            return {"python": True}

        programs = {it.name: place(it) for it in needs if isinstance(it, Program)}
        others = (it for it in needs if not isinstance(it, Program))
        places = {
            it.name: place(it) for it in others if it.system_package or isinstance(it, Library)
        }
        parts = [part.nixpkgs for part in cuda.components.values() if part.kind == "toolkit"]
        return Deferred(places, [*cuda.toolkit.nixpkgs, *parts] if release else None, programs)
