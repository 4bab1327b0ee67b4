"""The shape of data/system.toml."""

from gen2nix.model.base import Table


class Expectation(Table):
    """What a conda package expects of its prefix, or of the scripts that conda would run."""

    reason: str
    links: dict[str, str] = {}
    beside_python: list[str] = []
    host_folders: dict[str, list[str]] = {}
    driver: bool = False
    command: list[str] = []


class CondaSets(Table):
    python: list[str]
    left_out: list[str]
    seeds: list[str]
    not_in_seeds: list[str]
    patchelf: str
    shell: list[str]
    shell_optional: list[str]
    not_for_libraries: list[str]
    not_for_programs: list[str]
    expects: dict[str, Expectation]


class System(Table):
    pythons: list[str]
    free_threaded: list[str]
    glibcs: list[str]
    gcc: int
    tools: list[str]
    tools_lacking: dict[str, list[str]]
    uv: str
    patchelf_wheel: str
    conda: CondaSets

    def tools_for(self, flavour: str) -> list[str]:
        lacking = self.tools_lacking.get(flavour, [])
        return [tool for tool in self.tools if tool.partition("==")[0] not in lacking]
