"""Finds the files of a Rust source that cargo reads, and copies them to where it may write."""

import os
import shutil
from pathlib import Path

from gen2nix.builders.install import archives
from gen2nix.model.errors import Gen2nixError
from gen2nix.project.local_package import Site
from gen2nix.tools import cargo_settings

OF_CARGO = ("Cargo.toml", "Cargo.lock")


def settings_files(site: Site) -> list[Path]:
    levels = [it for it in (site.folder, *site.folder.parents) if it.is_relative_to(site.tree.top)]
    return [level / name for level in levels for name in cargo_settings.FILES]


def shared_settings(site: Site) -> list[Path]:
    """Leaves out an ignored file, which may hold tokens and which no teammate has."""
    return [it for it in settings_files(site) if it.is_file() and site.tree.is_shared(it)]


def refuse_shared_credentials(id: str, site: Site) -> None:
    for file in shared_settings(site):
        if cargo_settings.has_credentials(file):
            raise Gen2nixError(
                f"{file} has credentials, and the build of {id} would copy it into the store. "
                "Move them to CARGO_HOME, as `cargo login` does, or have git ignore that file."
            )


def _local_paths(site: Site) -> list[str]:
    """A crate may belong to a workspace, or depend on one, anywhere in its checkout."""
    return sorted({*site.files, *site.tree.without_litter(site.tree.unignored("."))})


def local_files(site: Site, endings: tuple[str, ...]) -> list[Path]:
    files = (site.tree.top / path for path in _local_paths(site) if path.endswith(endings))
    return [file for file in files if file.is_file()]


def copy_local(site: Site, top: Path) -> Path:
    """Copies what cargo needs to lock, since it writes the lock. Returns the package's copy."""
    for file in local_files(site, (*OF_CARGO, ".rs")):
        copy = top / file.relative_to(site.tree.top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"" if file.suffix == ".rs" else file.read_bytes())
    for path in _local_paths(site):
        link = site.tree.top / path
        if link.is_symlink() and link.is_dir() and not site.tree.leads_out(path):
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).symlink_to(os.readlink(link))
    return top / site.place


def copy_fetched(source: Path, top: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, top, symlinks=True)
    else:
        archives.unpack(source, top.with_name("unpacked")).rename(top)
    for path in (it for it in (top, *top.rglob("*")) if not it.is_symlink()):
        path.chmod(path.stat().st_mode | 0o200)
