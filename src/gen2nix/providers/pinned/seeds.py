"""Puts into the store what the first builds run on, just as nix/lib/sources.nix would."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gen2nix.builders.bootstrap import extract
from gen2nix.builders.install import archives
from gen2nix.data import knowledge
from gen2nix.fetch import cache
from gen2nix.model.conda import SUBDIRS, split_file_name
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import Pins, Seed
from gen2nix.providers.pinned import archive
from gen2nix.tools import nix


def path_of(seed: Seed) -> Path:
    return nix.store_path(f"{seed.name}-seed", seed.keptHash or seed.treeHash, tree=True)


def provide(pins: Pins, platform: str, earlier: Pins, *, in_store: bool) -> dict[str, Seed]:
    """Returns the seeds of the pins. With `in_store`, the store has them afterwards."""
    sets, files = knowledge.system().conda, {}
    for file in (*pins.layers["libc"].files, *pins.layers["python"].files):
        name = split_file_name(file)[0].removesuffix(f"_{SUBDIRS[platform]}")
        if name in (*sets.seeds, "sysroot"):
            files[name] = file

    def known(name: str) -> Seed | None:
        seed, sha256 = earlier.seeds.get(name), pins.files[files[name]].sha256
        # One that an earlier gen2nix pinned whole stays so, for the plans that still build on it.
        if seed and seed.sha256 == sha256:
            return seed
        cached = cache.load("seeds", [sha256, sets.not_in_seeds])
        return Seed.model_validate(cached) if cached else None

    seeds = {name: known(name) for name in files}
    missing = nix.missing(map(path_of, filter(None, seeds.values()))) if in_store else set()

    def stored(name: str) -> Seed:
        seed, file = seeds[name], files[name]
        if seed and path_of(seed) not in missing:
            return seed
        new = _unpack(file, pins.files[file].sha256, seed.leftOut if seed else sets.not_in_seeds)
        return seed or new

    with ThreadPoolExecutor() as pool:
        return dict(zip(files, pool.map(stored, files), strict=True))


def _unpack(file: str, sha256: str, left_out: Sequence[str]) -> Seed:
    """Unpacks all of the package, since Nix's fetchTarball must be told the hash of that."""
    if not file.endswith(".conda"):
        raise Gen2nixError(f"{file} is in conda's old format. Use a mirror that has .conda files.")
    name, package = file.removesuffix(".conda"), nix.store_path(file, sha256)
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(package) as zipped:
            zipped.extractall(Path(scratch, "parts"))
        with archive.part(package, "pkg") as tarred:
            extract.extract_tar(tarred, Path(scratch, "tree"), hard_link=os.link)
        tree = archives.only_folder(Path(scratch, "tree"))
        whole, libc = nix.tree_hash(tree), next(tree.glob("**/sysroot/lib64"), None)
        kept = Path(scratch, nix.store_name(f"{name}-seed"))
        ignore = shutil.ignore_patterns(*left_out)
        shutil.copytree(tree, kept, symlinks=True, ignore=ignore, copy_function=os.rename)
        seed = Seed(
            name=name,
            sha256=sha256,
            partsHash=nix.tree_hash(Path(scratch, "parts")),
            treeHash=whole,
            leftOut=tuple(left_out),
            keptHash=nix.add_tree(kept),
            libraries=str(libc.relative_to(tree)) if libc else None,
        )
    cache.save("seeds", [sha256, left_out], seed.plain())
    return seed
