"""`gen2nix kernels`."""

from argparse import Namespace
from pathlib import Path

import tomlkit

from gen2nix.cli import FINE
from gen2nix.fetch import cache
from gen2nix.model.errors import Gen2nixError
from gen2nix.project import settings
from gen2nix.tools import console


def run(arguments: Namespace) -> int:
    # An environment has a cache for each toolchain, and a plain FlashInfer one in the home folder.
    usual = [*cache.folder().glob("jit/*/flashinfer"), Path.home() / ".cache/flashinfer"]
    folders = list(map(Path, arguments.folders)) or usual
    built = (it for folder in folders for it in folder.rglob("*.so") if it.stem == it.parent.name)
    names = {it.stem for it in built if it.parents[1].name == "cached_ops"}
    if not names:
        raise Gen2nixError(
            f"FlashInfer has compiled nothing in {', '.join(map(str, folders))}. Run your program "
            "once on its GPU, or name a copy of that machine's cache."
        )
    # A run does not compile what was built ahead, so the cache lacks the setting's own names.
    if (root := Path(arguments.project)).joinpath("pyproject.toml").is_file():
        names.update(settings.first(settings.load(root), arguments.env)[1].precompile)
    if arguments.json:
        console.print_json({"precompile": sorted(names)})
    else:
        listed = tomlkit.array()
        listed.extend(sorted(names))
        print("precompile =", listed.multiline(True).as_string())
    return FINE
