"""The shape of data/system.toml."""

from gen2nix.model.base import Table


class CondaSets(Table):
    python: list[str]
    left_out: list[str]
    seeds: list[str]
    patchelf: str
    shell: list[str]
    shell_optional: list[str]


class System(Table):
    pythons: list[str]
    glibcs: list[str]
    gcc: int
    tools: list[str]
    uv: str
    patchelf_wheel: str
    conda: CondaSets
