"""Packages that exist only as facts, for tests of the stages that have no effects."""

from gen2nix import data
from gen2nix.decide import needs
from gen2nix.decide.assign import assign
from gen2nix.decide.cuda import gpus
from gen2nix.model.artifacts import File
from gen2nix.model.facts import ElfFile, Facts, Shim
from gen2nix.model.needs import Deferred
from gen2nix.model.packages import Packages, Target
from gen2nix.model.settings import Environment

TARGET = Target("3.12", "x86_64-linux", "2.34")


def node(name, files, version="1.0", **facts):
    """`files` gives the libraries that each ELF file links."""
    elf = tuple(ElfFile(path=f"{name}/{path}", needs=tuple(links)) for path, links in files.items())
    all_facts = Facts(file=name, elf=elf, shim=Shim(dist_info="", metadata=()), **facts)
    file = File(name=name, version=version, source="wheel", file=f"{name}.whl", sha256=name)
    return data.node(name, file, all_facts, Environment())


def packages(nodes, dependencies=None, **settings):
    return Packages(
        settings=Environment(**settings),
        target=TARGET,
        environment=nodes,
        shell=nodes,
        uv=node("uv", {}),
        builds={},
        dependencies=dependencies or {},
    )


def decision_for(nodes, offer=None, dependencies=None, **settings):
    """Without an offer, the provider is taken to have everything that the tables know."""
    environment = packages(nodes, dependencies, **settings)
    return assign(environment, needs.find(environment), offer or Deferred({}))


def with_kernels(*files):
    """Returns facts. Each file is a list with the architectures of each of its fat binaries."""
    elf = []
    for number, fat_binaries in enumerate(files):
        elf.append(ElfFile(path=str(number), kernels=dict.fromkeys(fat_binaries, 1)))
    return Facts(file="a", elf=tuple(elf))


def architectures_of(release):
    return data.cuda().nvcc_of_nixpkgs.architectures_of(release)


def gpu_targets(wanted, release, torch="2.11.0+cu130"):
    nodes = [node("torch", {}, torch), node("flashinfer-python", {})]
    return gpus.targets(packages(nodes, gpus=wanted.split()), release, architectures_of(release))
