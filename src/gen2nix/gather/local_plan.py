"""Decides how the files of a local package reach its build in Nix, and describes that."""

import glob
import os
import posixpath
import shutil
import tempfile
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gen2nix.fetch.store import Store
from gen2nix.gather.local_source import SourceChoice, is_named_by
from gen2nix.inspect import source
from gen2nix.model import credentials
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.packages import Node
from gen2nix.model.plan import LocalSource
from gen2nix.model.record import SourceFiles
from gen2nix.model.text import some
from gen2nix.project.build_scripts import build_time_modules, may_hold_secrets
from gen2nix.project.checkouts import LocalPackage
from gen2nix.project.tree import ancestry, is_below, join, with_ancestors
from gen2nix.project.uv_project import has_credentials
from gen2nix.tools.textfiles import is_utf8

_REMEDIES = {
    "ignored": "git ignores {files}. To do without a copy, run `git add -f` on that",
    "linked": "the link to {files} leads out of the flake. To do without a copy, move that inside",
    "submodule": "a submodule holds {files}. To do without a copy, build '.?submodules=1'",
    "tracked": ".gitattributes changes how Nix gets {files}. To do without a copy, drop that line",
}


def named_sources(node: Node, package: LocalPackage, recorded: SourceFiles) -> list[str]:
    """Returns the paths that the `sources` setting names, each of which must exist."""
    named = []
    for pattern in node.rules.sources:
        matches = glob.glob(pattern, root_dir=package.directory, include_hidden=True)
        paths = [join(package.subdirectory, match) for match in matches]
        paths = [path for path in paths if path.split("/")[0] not in ("..", "")]
        lost = _lost_copies(package, pattern, paths, recorded)
        if lost or not paths:
            absent = some(package.inside(lost)) if lost else repr(pattern)
            raise Gen2nixError(
                f"tool.gen2nix.packages.{node.name}.sources names {absent}, which this checkout "
                f"lacks. Put that in place, or take {pattern!r} out of the setting."
            )
        named += paths
    return named


def _lost_copies(
    package: LocalPackage, pattern: str, paths: list[str], recorded: SourceFiles
) -> list[str]:
    """A clone may lack the ignored files that a pattern names, and the plan would lose them."""
    tree = package.tree
    whole_pattern = join(glob.escape(package.subdirectory), pattern)
    copies = []
    for path in recorded.copied:
        if any(fnmatchcase(ancestor, whole_pattern) for ancestor in ancestry(path)):
            copies.append(path)
    if not copies or any(os.path.lexists(tree.root / path) for path in copies):
        return []
    # Files that are built anew may come back under other names.
    for path in paths:
        if any(map(tree.is_ignored, tree.walk(path) if (tree.root / path).is_dir() else [path])):
            return []
    return copies


def source_files(
    node: Node, package: LocalPackage, choice: SourceChoice, named: Collection[str]
) -> SourceFiles:
    """Judges the chosen files by what git says of them now, which may be after their trial."""
    tree = package.tree
    files = {path for path in choice.files if os.path.lexists(tree.root / path)}
    _refuse_ignored(node.name, package, [*choice.ignored, *_now_ignored(package, files, named)])
    _refuse_absent_submodules(node, package, choice)

    present = with_ancestors(files)
    scope = {path for path in choice.scope if path in present or tree.holds_tracked(path)}
    # Nix leaves out a file that may hold secrets, unless it lies in an entry or an outside path.
    scope |= {path for path in files if may_hold_secrets(path) and not is_below(path, scope)}
    outside = {path for path in scope if not package.is_own(path)}
    if choice.extent != "repository":
        outside |= {
            path for path in files if not package.is_own(path) and not is_below(path, scope)
        }

    modules = None
    if "c" in package.source.languages and choice.shipped:
        modules = build_time_modules(package, files, choice.shipped)
    own_modules = filter(package.is_own, {*(modules or ()), *named})
    shipped = set(choice.shipped)
    return SourceFiles(
        entries=tuple(package.inside(filter(package.is_own, scope))),
        extent=choice.extent,
        outside=tuple(sorted(outside)),
        copied=tuple(sorted(path for path in files if _needs_copy(package, path, shipped, named))),
        lfs=tuple(sorted(files & tree.exports["filter"] & (shipped | set(named)))),
        build_time_modules=None if modules is None else tuple(package.inside(own_modules)),
    )


def _needs_copy(
    package: LocalPackage, path: str, shipped: Collection[str], named: Collection[str]
) -> bool:
    tree = package.tree
    status = tree.status(path)
    if tree is not package.flake or status not in ("tracked", "untracked"):
        return True
    if status == "untracked":
        return False
    # Lix, and Nix before 2.20, export a clean checkout with `git archive`, which alters such files.
    if is_below(path, tree.exports["export-ignore"]):
        return posixpath.basename(path) != ".gitignore"  # It names what is not there anyway.
    if path in tree.exports["export-subst"]:
        return path in shipped or path in named
    return path in tree.exports["filter"] and is_below(path, named)


def _now_ignored(package: LocalPackage, files: set[str], named: Collection[str]) -> list[str]:
    if package.is_ignored:
        return []
    others = files - package.tree.tracked
    return [path for path in others if package.tree.is_ignored(path) and not is_below(path, named)]


def _refuse_ignored(name: str, package: LocalPackage, paths: list[str]) -> None:
    if paths:
        raise Gen2nixError(
            f"the wheel of {name} depends on {some(package.inside(paths))}, which git ignores, and "
            f"anyone can read Nix's store. In [tool.gen2nix.packages.{name}], name that in "
            "`without` to build without it, or, if it is no secret, in `sources`."
        )


def _refuse_absent_submodules(node: Node, package: LocalPackage, choice: SourceChoice) -> None:
    tree = package.tree
    taken = with_ancestors(choice.shipped) - set(ancestry(package.subdirectory))
    absent = []
    for path in tree.submodules:
        is_wanted = posixpath.dirname(path) in taken
        if (
            is_wanted
            and not tree.entries(path)
            and not is_named_by(package, path, node.rules.without)
        ):
            absent.append(path)
    if absent:
        raise Gen2nixError(
            f"{node.name} lacks the submodule {some(package.inside(absent))}. Run `git submodule "
            f"update --init`, or name it in tool.gen2nix.packages.{node.name}.without."
        )


def describe(
    name: str, package: LocalPackage, files: SourceFiles | None, store: Store, *, is_final: bool
) -> LocalSource:
    """Describes the source. Without `is_final`, a trial is to come, so nothing is copied yet."""
    tree = package.tree
    known = files or SourceFiles()
    _refuse_credentials(name, package, known)
    copied = known.copied
    if files is None and is_final and not package.is_in_flake:
        copied = tuple(package.files)
    needs_root = bool(known.outside or known.history or known.extent == "repository")
    entries = {join(package.subdirectory, entry) for entry in known.entries}
    exclude = [*package.nested, *_unexported(package, entries, copied)]
    links = {}
    for path in sorted(package.files):
        if is_below(path, entries) and tree.is_link(path) and tree.status(path) != "submodule":
            links[os.path.relpath(path, package.subdirectory)] = os.readlink(tree.root / path)
    _check_names(name, [package.subdirectory, *entries, *known.outside, *copied, *exclude, *links])

    base = "." if needs_root else package.subdirectory
    in_flake = [package.flake.relative(tree.root / path) for path in copied]
    project = source.pyproject_of(package.directory, name).get("project", {})
    is_scripted = source.has_build_script(package.directory) or bool(package.source.backend_path)
    return LocalSource(
        files=files,
        path=os.path.relpath(package.directory, package.flake_root)
        if package.is_in_flake
        else None,
        repo_root=os.path.relpath(tree.root, package.flake_root) if needs_root else None,
        subdirectory=package.subdirectory if needs_root else ".",
        exclude=tuple(package.inside(exclude)),
        links=links,
        copy=_copy(package, copied, base, store) if copied else None,
        submodules=_submodules_with_all(package, in_flake),
        scripts=tuple(sorted({*project.get("scripts", {}), *project.get("gui-scripts", {})})),
        is_static=not is_scripted and bool(project) and not project.get("dynamic"),
        warnings=_why_copied(name, package, in_flake),
    )


def _refuse_credentials(name: str, package: LocalPackage, files: SourceFiles) -> None:
    manifests = [package.directory / "pyproject.toml"]
    outside = {"."} if files.extent == "repository" else set(files.outside)
    for path in package.tree.tracked if outside else ():
        if posixpath.basename(path) == "pyproject.toml" and is_below(path, outside):
            manifests.append(package.tree.root / path)
    for manifest in filter(has_credentials, manifests):
        raise Gen2nixError(
            f"{manifest} has a URL with credentials, and the build of {name} would put that file "
            f"into Nix's store. {credentials.ADVICE}"
        )


def _unexported(package: LocalPackage, entries: set[str], copied: Sequence[str]) -> list[str]:
    """Returns what only some versions of Nix would give the build, and what it does not need."""
    unneeded = package.tree.exports["export-ignore"] - with_ancestors(copied)
    paths = [path for path in unneeded if is_below(path, entries)]
    return [path for path in paths if posixpath.basename(path) != ".gitignore"]


def _submodules_with_all(package: LocalPackage, copied: list[str]) -> tuple[str, ...]:
    """Returns the submodules that hold the copied files, if no other file is copied."""
    flake = package.flake
    submodules = flake.submodules & with_ancestors(copied)
    if not package.is_in_flake or not all(is_below(path, submodules) for path in copied):
        return ()
    paths = [os.path.relpath(flake.root / path, package.flake_root) for path in submodules]
    return tuple(sorted(paths))


def _check_names(name: str, paths: list[str]) -> None:
    for path in paths:
        if not is_utf8(path):
            raise Gen2nixError(
                f"{name} has {os.fsencode(path)!r}, and Nix takes only UTF-8 names. Rename it."
            )


def _copy(package: LocalPackage, paths: Sequence[str], base: str, store: Store) -> str:
    """Puts the files into the store, unless this is only a check, and returns their hash."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "source")
        for path in paths:
            file = package.tree.root / path
            if not os.path.lexists(file):
                raise StaleError(f"{file} is gone")
            target = copy / os.path.relpath(path, base)
            target.parent.mkdir(parents=True, exist_ok=True)
            is_followed = package.tree.leads_out(path) and file.is_file()
            shutil.copy(file, target, follow_symlinks=is_followed)
        return store.add_tree(copy)


def _why_copied(name: str, package: LocalPackage, paths: list[str]) -> tuple[str, ...]:
    if not package.is_in_flake:
        return (f"{name} lies outside the flake, so builds use a copy that only `update` renews",)
    by_status: dict[str, list[str]] = {}
    for path in paths:
        by_status.setdefault(package.flake.status(path), []).append(path)
    warnings = []
    for status, files in sorted(by_status.items()):
        cause = _REMEDIES[status].format(files=some(files, 2))
        warnings.append(f"builds of {name} use a copy that only `update` renews, since {cause}")
    return tuple(warnings)
