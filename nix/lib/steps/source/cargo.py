"""Has cargo build offline, from the crates that `update` pinned."""

import json
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from ..bootstrap.job import BuildError
from ..install import archives

_DEFAULT_REGISTRY = "crates-io"


def prepare(
    crates: Sequence[Mapping[str, Any]], home: Path, path: str, shell: str
) -> dict[str, str]:
    """Makes a home for cargo, and returns the variables. Crates are copied, since some write."""
    origins = sorted({"", *(crate.get("origin", "") for crate in crates)})
    lines = ["net.offline = true"]
    for number, origin in enumerate(origins if crates else ()):
        folder = home / "vendor" / str(number)
        folder.mkdir(parents=True)
        for crate in (it for it in crates if it.get("origin", "") == origin):
            _add(crate, folder)
        name = f"source.origin-{number}" if origin else f"source.{_DEFAULT_REGISTRY}"
        settings = {**_source(origin), "replace-with": f"vendor-{number}"}
        lines += [f"{name}.{key} = {json.dumps(value)}" for key, value in settings.items()]
        lines.append(f"source.vendor-{number}.directory = {json.dumps(str(folder))}")
    (home / "bin").mkdir(parents=True)
    (home / "config.toml").write_text("\n".join(lines), encoding="utf-8")
    # Only the command line outranks a mirror that the source's own settings name.
    words = [shutil.which("cargo", path=path) or "cargo", "--config", str(home / "config.toml")]
    wrapper = home / "bin/cargo"
    wrapper.write_text(f'#!{shell}\nexec {shlex.join(words)} "$@"\n', encoding="utf-8")
    wrapper.chmod(0o755)
    return {"CARGO": str(wrapper), "CARGO_HOME": str(home), "PATH": f"{home}/bin:{path}"}


def _source(origin: str) -> dict[str, str]:
    """Says a source of Cargo.lock as cargo's settings do."""
    if not origin.startswith("git+"):
        return {"registry": origin.removeprefix("registry+")} if origin else {}
    url, _, query = origin.removeprefix("git+").partition("#")[0].partition("?")
    return {"git": url, **dict(parse_qsl(query))}


def _add(crate: Mapping[str, Any], vendor: Path) -> None:
    folder, checksum = vendor / f"{crate['name']}-{crate['version']}", None
    if "manifest" in crate:  # The whole repository is there, since a crate may include its files.
        tree = vendor.with_name(f"git-{vendor.name}")
        if not tree.exists():
            shutil.copytree(crate["src"], tree, symlinks=True)
            for path in (it for it in (tree, *tree.rglob("*")) if not it.is_symlink()):
                path.chmod(path.stat().st_mode | 0o200)
        folder.symlink_to(tree / crate["subdirectory"])
        (folder / "Cargo.toml").write_text(crate["manifest"], encoding="utf-8")
    else:
        archives.unpack(Path(crate["src"]), vendor.with_name("unpacked")).rename(folder)
        shutil.rmtree(vendor.with_name("unpacked"), ignore_errors=True)
        checksum = crate["sha256"]
    (folder / ".cargo-checksum.json").write_text(json.dumps({"files": {}, "package": checksum}))


def registries(crates: Sequence[Mapping[str, Any]], folder: Path) -> dict[str, str]:
    """Names a private registry, which the user's own settings define outside the sandbox."""
    origins = {it.get("origin", "") for it in crates if "manifest" not in it} - {""}
    if len(origins) != 1:
        return {}
    texts = (path.read_text(errors="replace") for path in folder.rglob("Cargo.toml"))
    names = {name for text in texts for name in re.findall(r'\bregistry\s*=\s*"([\w-]+)"', text)}
    index = origins.pop().removeprefix("registry+")
    return {f"CARGO_REGISTRIES_{name.upper().replace('-', '_')}_INDEX": index for name in names}


def write_locks(locks: Mapping[str, str], folder: Path, work: Path) -> None:
    for name, text in locks.items():
        lock = (folder / name).resolve()
        if not lock.is_relative_to(work.resolve()):
            raise BuildError(f"{name} lies outside the source. Run `gen2nix update`.")
        lock.write_text(text, encoding="utf-8")
