"""Packages that exist only as facts, for tests of the stages that have no effects."""

from gen2nix import data
from gen2nix.model.artifacts import File
from gen2nix.model.facts import ElfFile, Facts, Shim
from gen2nix.model.packages import Packages, Target
from gen2nix.model.settings import Environment

TARGET = Target("3.12", "x86_64-linux", "2.34")


def node(name, files, version="1.0", **facts):
    """`files` gives the libraries that each ELF file links."""
    elf = tuple(ElfFile(path=f"{name}/{path}", needs=tuple(needs)) for path, needs in files.items())
    found = Facts(file=name, elf=elf, shim=Shim(dist_info="", metadata=()), **facts)
    file = File(name=name, version=version, source="wheel", file=f"{name}.whl", sha256=name)
    return data.node(name, file, found, Environment())


def packages(nodes, dependencies=None, **settings):
    return Packages(
        Environment(**settings), TARGET, nodes, nodes, node("uv", {}), {}, dependencies or {}
    )
