"""Fetches the lock's files, our own tools and the base of the system side by side."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from gen2nix.data import knowledge
from gen2nix.fetch import identity
from gen2nix.gather.context import Context
from gen2nix.gather.requirements import Requirements
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.artifacts import Download
from gen2nix.model.packages import Selection
from gen2nix.model.record import Record
from gen2nix.providers import System


def ahead(
    context: Context,
    selection: Selection,
    stored: Record | None,
    requirements: Requirements,
    system: System,
) -> Selection:
    """Returns the selection with every hash, once the facts of all its files are known."""
    tools = knowledge.system().tools_for(selection.target.flavour), [knowledge.system().uv]
    pool = ThreadPoolExecutor()
    inspecting = pool.submit(_inspect, context, selection, stored.downloads() if stored else [])
    locking = pool.map(requirements.tools, tools)
    pool.shutdown(wait=False)
    system.prepare()  # This thread gets the interrupt, so that its large temporary files go.
    hashed, _ = inspecting.result(), list(locking)
    return hashed


def _inspect(context: Context, selection: Selection, earlier: Sequence[Download]) -> Selection:
    store, target, parts = context.store, selection.target, (selection.environment, selection.shell)
    # The shell has most of the environment's files too, and none is to be fetched twice.
    distinct = {repr(it): it for part in parts for it in part}
    valid = identity.still_valid(store, list(distinct.values()), earlier)
    known = [identity.with_hash(it, valid) for it in distinct.values()]
    found = inspect(store, context.facts, known, target.platform, outlines=context.takes_outlines)
    identity.note_validators(store, found, valid)
    hashed = dict(zip(distinct, found, strict=True))
    return Selection(target, *(tuple(hashed[repr(it)] for it in part) for part in parts))
