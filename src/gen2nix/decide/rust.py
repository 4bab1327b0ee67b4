"""Chooses a source's Rust as rustup does: by RUSTUP_TOOLCHAIN, or else by its toolchain file."""

import re
from collections.abc import Mapping

from gen2nix.data import catalog
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Toolchain
from gen2nix.model.needs import Program
from gen2nix.model.packages import Node
from gen2nix.model.text import numbers

KEY = "rust"  # This is the name of its row in programs.toml.

_VARIABLE = "RUSTUP_TOOLCHAIN"
_RELEASE = re.compile(r"(?:stable|(\d+\.\d+(?:\.\d+)?))(?:-\w+-unknown-linux-gnu)?")
# Builds point cargo at the pinned crates with its --config, which no earlier release has.
_OLDEST = "1.63"


def exact_need(node: Node, env: Mapping[str, str], oldest: str = "") -> Program | None:
    """Returns the need for one version of Rust, or None if the system's usual one will do.

    `env` has the variables of the build, and `oldest` is what its crates need at least.
    """
    row, source = catalog.program(KEY), node.facts.source
    toolchain = (source and source.toolchain) or Toolchain()
    if node.goes_without(row):
        return None
    channel, asker = toolchain.channel, toolchain.file
    if env.get(_VARIABLE):
        channel, asker = env[_VARIABLE], _VARIABLE
    elif not toolchain.is_valid:
        raise Gen2nixError(
            f"{asker} of {node.id} is no toolchain file that rustup reads, or is a link that "
            f"leads out of the source. {_remedy(node, asker)}"
        )
    if not channel:
        return None

    request, remedy = f"{asker} of {node.id} asks for Rust {channel}", _remedy(node, asker)
    release = _RELEASE.fullmatch(channel)
    if release is None:
        raise Gen2nixError(
            f"{request}, and the system has only stable releases. {remedy} If its code needs "
            'nightly features, add RUSTC_BOOTSTRAP = "1" to that table.'
        )
    version = release[1]
    if version is None:
        return None
    if numbers(version) < numbers(_OLDEST):
        raise Gen2nixError(f"{request}, and gen2nix builds with {_OLDEST} or later. {remedy}")
    if numbers(version) < numbers(oldest)[: len(numbers(version))]:
        raise Gen2nixError(f"{request}, and its crates need {oldest} or later. {remedy}")
    # Under a name of its own, it stands beside the Rust of the other sources.
    name = f"{KEY}-{version}"
    row = row.model_copy(update={"name": name, "conda": f"{row.conda}={version}"})
    evidence = f"{asker} asks for it"
    return Program(node.id, name, "build", evidence, row, remedy=remedy, version=version)


def _remedy(node: Node, asker: str) -> str:
    table = f"[tool.gen2nix.packages.{node.name}]"
    if asker == _VARIABLE:
        return f'Set {_VARIABLE} to "stable" or to another version, in `env` of {table}.'
    return (
        f'Change that file, or overrule it with env = {{ {_VARIABLE} = "stable" }} in {table}; '
        "a version may stand there too."
    )
