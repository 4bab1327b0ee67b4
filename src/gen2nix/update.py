"""`update` and `update --check`: every chosen environment, then one new generated folder."""

import os
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from gen2nix import console, settings
from gen2nix.errors import StaleError
from gen2nix.fetch.files import Files
from gen2nix.generated import FOLDER, FORMAT, layout, stamp
from gen2nix.generated.folder import Generated, library_files
from gen2nix.generated.record import Asked, Record
from gen2nix.inspection.source import SOURCE_ENDINGS
from gen2nix.lock import locking, select
from gen2nix.lock.project import Project, read_lock
from gen2nix.lock.target import HOST_PLATFORM
from gen2nix.plan import host_python, report
from gen2nix.plan.planner import Plan, Planner
from gen2nix.programs import git, nix
from gen2nix.settings import Environment
from gen2nix.textfiles import to_json

_WATCHED = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass
class _Outcome:
    """Of one environment."""

    project: Project
    plans: list[Plan] = field(default_factory=list)
    earlier: list[Record | None] = field(default_factory=list)


class Update:
    def __init__(self, root: Path, only: str | None, *, frozen: bool) -> None:
        self._root = root
        self._frozen = frozen
        self._all = settings.load(root)
        self._chosen = settings.choose(self._all, only)
        self._generated = Generated(root)
        self._generated.check_is_ours()

    def check(self) -> str | None:
        """Why the output is stale, if it is."""
        files = self._files(offline=True)
        known = dict(files.addresses)
        try:
            _, contents = self._plan(files)
        except StaleError as error:
            return str(error)
        present = self._generated.contents()
        present.pop(stamp.SOURCES, None)
        for path in sorted(present.keys() | contents.keys(), key=lambda p: "plan.nix" not in p):
            # git may have checked the files out with other line ends.
            if present.get(path, b"").replace(b"\r\n", b"\n") != contents.get(path, b""):
                return f"{FOLDER}/{path} would change"
        moved = self._used_addresses(files, contents).items() - known.items()
        if moved and not git.is_ignored(self._root, f"{FOLDER}/{stamp.SOURCES}"):
            return f"the addresses in {FOLDER}/{stamp.SOURCES} would change"
        return None

    def run(self) -> list[dict[str, Any]]:
        """Returns what changed, by environment and platform."""
        with self._generated.locked():
            nix.executable()
            files = self._files(offline=False)
            outcomes, contents = self._plan(files)
            _, stamps = stamp.valid_stamps(str(self._root))
            stamps = {name: stamps[name] for name in stamps.keys() & self._all.keys()}
            stamps |= {name: self._keep(name, outcome) for name, outcome in outcomes.items()}
            staging = self._generated.stage(contents)
            addresses = self._used_addresses(files, contents)
            sources = {
                "format": FORMAT,
                "addresses": addresses,
                "environments": list(self._all),
                "stamps": dict(sorted(stamps.items())),
                "written": {
                    "by": stamp.own_digest(),
                    "output": stamp.tree_digest(str(staging), addresses),
                },
            }
            (staging / stamp.SOURCES).write_text(to_json(sources), encoding="utf-8")
            self._generated.replace_with(staging)
            for link in Path(stamp.root_link(str(self._root), "")).iterdir():
                if link.name not in self._all:
                    link.unlink()
        self._tell_git(outcomes)
        return [row for name, outcome in outcomes.items() for row in _tell(name, outcome)]

    def _files(self, *, offline: bool) -> Files:
        generated = self._generated
        return Files(self._root, generated.facts(), generated.addresses(), offline=offline)

    def _plan(self, files: Files) -> tuple[dict[str, _Outcome], layout.Contents]:
        outcomes = {name: self._environment(name, it, files) for name, it in self._chosen.items()}
        others = self._all.keys() - self._chosen.keys()
        contents = {
            path: data
            for path, data in self._generated.contents().items()
            if layout.is_foreign(path) or layout.environment_of(path) in others
        }
        for plan in (plan for outcome in outcomes.values() for plan in outcome.plans):
            contents |= plan.contents
        used_facts, _ = layout.used_hashes(contents)
        contents |= layout.facts_file(files.facts, used_facts)
        if linked := self._generated.linked_library():
            return outcomes, contents | layout.entry_point(contents, linked)
        return outcomes, contents | layout.entry_point(contents) | library_files()

    def _used_addresses(self, files: Files, contents: layout.Contents) -> dict[str, str]:
        used = layout.used_hashes(contents)[1] & files.addresses.keys()
        return {h: files.addresses[h] for h in sorted(used, key=lambda h: files.addresses[h])}

    def _environment(self, name: str, chosen: Environment, files: Files) -> _Outcome:
        project = Project(Path(os.path.normpath(self._root / chosen.project)))
        files.netrc.learn_from_project(project.folder)
        self._lock(name, chosen, project, files)
        project = Project(project.folder)  # the first may have read the lock before uv wrote it
        pylock = for_shell = select.export(project, chosen)
        if project.has_groups():
            for_shell = select.export(project, chosen, default_groups=True)
        pylocks = (pylock, for_shell)
        outcome = _Outcome(project)
        answers: dict[str, Asked] = {}
        for platform in sorted(set(chosen.platforms), key=lambda p: p != HOST_PLATFORM):
            planner = Planner(name, chosen, platform, project, pylocks, self._generated, files)
            outcome.plans.append(planner.plan(answers))
            outcome.earlier.append(planner.earlier)
            answers |= outcome.plans[-1].record.asked
        return outcome

    def _lock(self, name: str, chosen: Environment, project: Project, files: Files) -> None:
        if self._frozen:
            return
        generated = self._generated
        pins = generated.pins(name, HOST_PLATFORM)
        python = cache(partial(host_python.build, project, chosen, files, pins))
        has_lock = locking.has_lock(project)
        if has_lock:
            read_lock(project.lock_path)  # refuses a newer format, before uv could rewrite it
        if files.offline and has_lock:
            if not locking.is_current(project, python):
                raise StaleError(f"{project.lock_path} does not match pyproject.toml")
            return
        # A lock that git ignores is only a cache, so even a check may make it.
        if files.offline and not git.is_ignored(project.folder, "uv.lock"):
            raise StaleError(f"{project.lock_path} does not exist")
        siblings = [n for n, other in self._all.items() if other.project == chosen.project]
        records = [generated.record(n, p) for n in siblings for p in generated.platforms(n)]
        versions = [p for record in records if record for p in (*record.packages, *record.shell)]
        locking.lock(project, versions, python)

    def _keep(self, name: str, outcome: _Outcome) -> dict[str, Any]:
        """Roots the environment's files, and returns its stamp."""
        root, project = str(self._root), outcome.project
        paths = [path for plan in outcome.plans for path in plan.store_paths]
        listing = nix.keep(paths, Path(stamp.root_link(root, name)))
        inputs = {self._root / "pyproject.toml"}
        inputs |= {project.folder / n for n in ("uv.lock", "uv.toml", ".python-version")}
        inputs |= {f / n for f in [project.folder, *project.local_folders()] for n in _WATCHED}
        nodes = [(n, plan.draft) for plan in outcome.plans for n in plan.draft.nodes.values()]
        addresses = (node.package.address or "" for node, _ in nodes if node.package.file)
        inputs |= {Path(address) for address in addresses if address.startswith("/")}
        folders = {f.path for plan in outcome.plans for f in plan.draft.folders.values()}
        return {
            "inputs": stamp.digests(root, (os.path.relpath(path, root) for path in inputs)),
            "folders": stamp.digests(root, folders),
            "files": os.path.basename(listing),
            # No hash here vouches for a lock taken as it was, or for a folder outside the flake.
            "unwatched": self._frozen
            or any(n.package.path and n.id not in draft.folders for n, draft in nodes),
        }

    def _tell_git(self, outcomes: dict[str, _Outcome]) -> None:
        drafts = [plan.draft for outcome in outcomes.values() for plan in outcome.plans]
        locks = [outcome.project.lock_path for outcome in outcomes.values()]
        paths = [FOLDER, *(str(lock) for lock in locks if lock.is_relative_to(self._root))]
        folders = [folder for draft in drafts for folder in draft.folders.values()]
        paths += [f"{folder.path}/{entry}" for folder in folders for entry in folder.include or ()]
        marked = git.intend_to_add(self._root, paths)
        # A build script may read anything, but data and outputs are not ours to add.
        if whole := [folder.path for folder in folders if folder.include is None]:
            marked += git.intend_to_add(self._root, whole, SOURCE_ENDINGS)
        if marked:
            console.say(
                f"Marked {len(marked)} new files as intended for adding (git add -N), since a "
                "flake sees only what git knows."
            )


def _tell(name: str, outcome: _Outcome) -> list[dict[str, Any]]:
    rows = []
    for plan, earlier in zip(outcome.plans, outcome.earlier, strict=True):
        changes = report.changes(earlier, plan.record)
        warnings = list(report.warnings(plan.draft))
        notes = list(report.notes(plan.draft)) if changes else []
        for warning in warnings:
            console.warn(f"{name}: {warning}")
        for note in notes:
            console.say(f"note: {note}")
        rows.append(
            {
                "environment": name,
                "platform": plan.draft.target.platform,
                "new": earlier is None,
                "changes": changes,
                "warnings": warnings,
                "notes": notes,
            }
        )
    return rows
