"""Brings the lock up to date, and says what it selects on each platform."""

from collections.abc import Sequence
from functools import partial

from gen2nix.gather import host_tools
from gen2nix.gather.context import Context
from gen2nix.gather.host_tools import HostTools
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.packages import Selection, Target
from gen2nix.model.record import Record
from gen2nix.model.text import some
from gen2nix.pipeline import stamp
from gen2nix.project import locking
from gen2nix.project import select as from_uv
from gen2nix.project.inputs import ProjectFiles
from gen2nix.project.uv_project import Project, read_lock
from gen2nix.tools import git, nix, uv_variables

_LOCKED = "and UV_LOCKED forbids a change of the lock. Run `uv lock` without that variable."


def select(context: Context, refresh: Sequence[str]) -> tuple[Project, list[Selection]]:
    """Returns the project as it is after locking, and its selection for each platform."""
    settings, flake = context.settings, context.checkouts.flake
    platforms = sorted(set(settings.platforms), key=lambda it: it != nix.HOST_PLATFORM)
    if not context.store.may_fetch and _is_as_committed(context):
        records = {it: context.generated.record(context.name, it) for it in platforms}
        return context.project, [_from_record(it, p) for p, it in records.items() if it]
    if not context.frozen:
        _lock(context, refresh)
    flake.look_again_at(context.project.lock_path)
    project = Project(context.project.directory, flake.is_shared)

    pylocks = [from_uv.export(project, settings)]
    if project.has_groups():
        pylocks.append(from_uv.export(project, settings, default_groups=True))
    chosen = (from_uv.choose_target(project, pylocks, settings, it) for it in platforms)
    return project, [Selection(target, parts[0], parts[-1]) for target, parts in chosen]


def _lock(context: Context, refresh: Sequence[str]) -> None:
    project, store, settings = context.project, context.store, context.settings
    generated, name = context.generated, context.stored_name(context.name)
    pins = generated.pins(name, nix.HOST_PLATFORM)
    help = locking.Help(
        partial(host_tools.build_python, context, pins), HostTools(context, pins).after
    )
    had_lock, must_stay = locking.has_lock(project), uv_variables.is_on("UV_LOCKED")
    if had_lock:
        read_lock(project.lock_path)  # This refuses a newer format, before uv could rewrite it.
        if not store.may_fetch or must_stay:
            if locking.is_current(project, help):
                return
            outdated = f"{project.lock_path} does not match the project and uv's settings"
            store.require_fetching(outdated)
            raise Gen2nixError(f"{outdated}, {_LOCKED}")
    elif must_stay and store.may_fetch:
        raise Gen2nixError(f"{project.lock_path} does not exist, {_LOCKED}")
    # A lock that git ignores is only a cache, so even a check may make it.
    elif not git.is_ignored(project.directory, "uv.lock"):
        store.require_fetching(f"{project.lock_path} does not exist")
    siblings = (n for n, it in context.environments.items() if it.project == settings.project)
    records = [generated.record(n, p) for n in (name, *siblings) for p in generated.platforms(n)]
    versions = [it for record in records if record for it in (*record.packages, *record.shell)]
    locking.lock(project, versions, help, refresh)
    if not had_lock and not git.is_ignored(project.directory, "uv.lock"):
        context.checkouts.mark([project.lock_path])


def _is_as_committed(context: Context) -> bool:
    """Tells whether this is a fresh clone with the recorded inputs, so a check needs no uv."""
    root, sources, files = context.root, context.generated.sources, ProjectFiles(context)
    if context.name not in sources.inputs or not locking.has_lock(context.project):
        return False
    recorded = sources.inputs[context.name]
    before, after = recorded.files, files.for_nix(root / it for it in recorded.optional).files
    if changed := [it for it in before | after if before.get(it) != after.get(it)]:
        raise StaleError(f"{some(changed)} changed")
    addresses = context.generated.urls().items()
    local = {it.removeprefix("path:"): sha256 for sha256, it in addresses if it.startswith("path:")}
    return (
        not (root / stamp.STAMP).exists()
        and sources.written_by.get(context.name) == stamp.own_digest()
        and not uv_variables.shaping()
        and not files.need_uv()
        and all(stamp.digest(str(root / path)) == sha256 for path, sha256 in local.items())
    )


def _from_record(record: Record, platform: str) -> Selection:
    shell = {artifact.name: artifact for artifact in (*record.packages, *record.shell)}
    target = Target(record.python, platform, record.glibc)
    return Selection(target, record.packages, [shell[name] for name in sorted(shell)])
