"""Describes a local package for the plan."""

import os
import shutil
import tempfile
from pathlib import Path

from gen2nix.fetch.store import Store
from gen2nix.inspect import source
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.plan import LocalSource
from gen2nix.model.record import Reads
from gen2nix.model.text import some
from gen2nix.project import credentials
from gen2nix.project.local_package import LocalPackage
from gen2nix.project.tree import ancestry, is_below, join
from gen2nix.tools.textfiles import is_utf8

_REMEDIES = {
    "ignored": "git ignores {files}. To do without a copy, run `git add -f` on that",
    "linked": "the link to {files} leads out of the flake. To do without a copy, move that inside",
    "submodule": "a submodule holds {files}. To do without a copy, build '.?submodules=1'",
    "tracked": ".gitattributes changes how Nix gets {files}. To do without a copy, drop that line",
}


def describe(
    name: str, site: LocalPackage, reads: Reads | None, store: Store, *, is_final: bool
) -> LocalSource:
    """Describes the source. Without `is_final`, a trial is to come, so nothing is copied yet."""
    tree, known = site.tree, reads or Reads()
    if credentials.are_in_file(site.directory / "pyproject.toml"):
        raise Gen2nixError(
            f"{site.directory / 'pyproject.toml'} has a URL with credentials, and the build of {name} "
            f"would put that file into Nix's store. {credentials.ADVICE}"
        )
    copied = known.copied if reads or site.is_in_flake or not is_final else tuple(site.files)
    needs_top = bool(known.outside or known.history)
    entries = {join(site.place, entry) for entry in known.entries}
    taken = [path for path in site.files if is_below(path, entries)]
    needed = {it for path in copied for it in ancestry(path)}
    unexported = {p for p in tree.exports["export-ignore"] if is_below(p, entries)} - needed
    exclude = [*site.nested, *(p for p in unexported if os.path.basename(p) != ".gitignore")]
    links = [p for p in taken if (tree.top / p).is_symlink() and tree.status(p) != "submodule"]
    _check_names(name, [site.place, *entries, *known.outside, *copied, *exclude, *links])

    def from_root(path: str) -> str:
        return os.path.relpath(tree.top / path, site.flake_root)

    in_flake = [site.flake.relative(tree.top / path) for path in copied]
    modules = [m for m in site.flake.submodules if any(is_below(p, {m}) for p in in_flake)]
    only_modules = site.is_in_flake and all(is_below(path, modules) for path in in_flake)
    submodules = sorted(os.path.relpath(site.flake.top / it, site.flake_root) for it in modules)
    project = source.pyproject_of(site.directory, name).get("project", {})
    is_scripted = source.has_build_script(site.directory) or bool(site.source.backend_path)
    return LocalSource(
        reads=reads,
        path=from_root(site.place) if site.is_in_flake else None,
        top=from_root(".") if needs_top else None,
        place=site.place if needs_top else ".",
        exclude=tuple(site.inside(exclude)),
        links={os.path.relpath(p, site.place): os.readlink(tree.top / p) for p in sorted(links)},
        copy=_copy(site, copied, "." if needs_top else site.place, store) if copied else None,
        submodules=tuple(submodules) if only_modules else (),
        scripts=tuple(sorted({*project.get("scripts", {}), *project.get("gui-scripts", {})})),
        is_static=not is_scripted and bool(project) and not project.get("dynamic"),
        warnings=_why_copied(name, site, in_flake),
    )


def _check_names(name: str, paths: list[str]) -> None:
    for path in paths:
        if not is_utf8(path):
            raise Gen2nixError(
                f"{name} has {os.fsencode(path)!r}, and Nix takes only UTF-8 names. Rename it."
            )


def _copy(site: LocalPackage, paths: tuple[str, ...], base: str, store: Store) -> str:
    """Puts the files into the store, unless this is only a check, and returns their hash."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "source")
        for path in paths:
            file, target = site.tree.top / path, copy / os.path.relpath(path, base)
            if not os.path.lexists(file):
                raise StaleError(f"{file} is gone")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target, follow_symlinks=site.tree.leads_out(path))
        return store.add_tree(copy)


def _why_copied(name: str, site: LocalPackage, paths: list[str]) -> tuple[str, ...]:
    if not site.is_in_flake:
        return (f"{name} lies outside the flake, so builds use a copy that only `update` renews",)
    by_status: dict[str, list[str]] = {}
    for path in paths:
        by_status.setdefault(site.flake.status(path), []).append(path)
    return tuple(
        f"builds of {name} use a copy that only `update` renews, since "
        + _REMEDIES[status].format(files=some(files, 2))
        for status, files in sorted(by_status.items())
    )
