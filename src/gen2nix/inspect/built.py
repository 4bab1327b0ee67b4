"""Finds the libraries that the result of a trial build needs."""

import re
import tempfile
from contextlib import suppress
from pathlib import Path

from gen2nix.builders.bootstrap import elf, names
from gen2nix.builders.install import archives

_SONAME = re.compile(rb"lib[\w.+-]+?\.so(?:\.\d+)*")


def libraries(result: Path, platform: str) -> tuple[set[str], set[str]]:
    """Returns the sonames that a package, or a folder's wheel, links and those that it names."""
    linked, named, own = set[str](), set[str](), set[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for wheel in result.glob("*.whl"):
            archives.unpack(wheel, Path(scratch, wheel.name))
        for path in (it for top in (result, Path(scratch)) for it in elf.find_all(top, platform)):
            with suppress(elf.DamagedElfError):
                linked.update(it.rpartition("/")[2] for it in elf.read_path(path).needed)
            named.update(it.decode() for it in _SONAME.findall(path.read_bytes()))
            own.add(path.name)
    return linked - own - names.GLIBC, named - own
