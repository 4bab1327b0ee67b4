"""Shows Python an environment's models and data files. Only one that has any gets this module.

The build appends a call of `start` with the environment's settings.
"""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By these names of store paths, a variable shows that some environment of gen2nix has set it.
DATA_PREFIX = "gen2nix-data-"
_CACHE_SUFFIX = "-gen2nix-models"

_NOT_CACHED = ("LocalEntryNotFoundError", "OfflineModeIsEnabled")
_ONLINE = "To use the Hub in place of the pins, run the command with HF_HUB_OFFLINE=0."


def leave_pinned_cache() -> None:
    """Takes back the variables that this process has inherited from an environment with models."""
    if os.environ.get("HF_HUB_CACHE", "").endswith(_CACHE_SUFFIX):
        del os.environ["HF_HUB_CACHE"]
        if os.environ.get("HF_HUB_OFFLINE") == "1":
            del os.environ["HF_HUB_OFFLINE"]


def start(settings: "dict[str, Any]") -> None:
    for variable, path in settings["data"].items():
        # A shell that was entered before a sync still has the earlier file.
        if variable not in os.environ or f"-{DATA_PREFIX}" in os.environ[variable]:
            os.environ[variable] = path
    if not settings["models"]:
        return
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("0", "false", "no", "off"):
        leave_pinned_cache()
        sys.modules["_gen2nix"].after_import("huggingface_hub", _note_unpinned)
        return
    # The user's own cache would give whatever commit it happens to have.
    os.environ.update(settings["hubVariables"])
    for variable in settings["otherCaches"]:
        os.environ.pop(variable, None)
    atexit.register(_explain_failure, settings["models"])


def _note_unpinned(_module: object) -> None:
    print("gen2nix: HF_HUB_OFFLINE is off, so the pinned models are not used.", file=sys.stderr)


def _explain_failure(models: "dict[str, list[str]]") -> None:
    chain = []
    error = getattr(sys, "last_value", None)
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    failures = [error for error in chain if type(error).__name__ in _NOT_CACHED]
    if failures:
        print(f"gen2nix: {_hint(_request_of(failures), models)} {_ONLINE}", file=sys.stderr)


def _request_of(failures: "list[BaseException]") -> "dict[str, Any]":
    """Returns the arguments of the call into huggingface_hub, which its error does not repeat."""
    for failure in failures:
        traceback = failure.__traceback__
        while traceback:
            frame = traceback.tb_frame
            is_of_the_hub = frame.f_globals.get("__name__", "").startswith("huggingface_hub")
            if is_of_the_hub and "repo_id" in frame.f_locals:
                return dict(frame.f_locals)
            traceback = traceback.tb_next
    return {}


def _hint(request: "dict[str, Any]", models: "dict[str, list[str]]") -> str:
    """`models` has the revisions by which each can be asked for."""
    name = request.get("repo_id")
    revision = request.get("revision") or "main"
    then = "in [tool.gen2nix.models], and run `gen2nix sync`."
    offline = "this environment has pinned models, and so does not reach the Hub."
    if not name or request.get("repo_type") not in (None, "model"):
        return offline
    if name not in models:
        return f'{name} is not among the pinned models. Add "{name}" = {{}} {then}'
    if revision not in models[name]:
        return f'{name} is pinned at another revision. Set its revision = "{revision}" {then}'
    for argument in ("local_dir", "cache_dir"):
        if not str(request.get(argument) or _CACHE_SUFFIX).endswith(_CACHE_SUFFIX):
            return f"{name} was looked for in {request[argument]}. Pass no `{argument}` for it."
    if "filename" in request:
        return f"the pin of {name} lacks {request['filename']}. Add that to its `include` {then}"
    return offline
