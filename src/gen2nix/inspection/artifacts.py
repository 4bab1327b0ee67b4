"""Knows the facts of artifacts, and opens only those whose facts it lacks."""

from collections.abc import Sequence

from gen2nix.inspection import source, wheel
from gen2nix.model.artifacts import Artifact, Download, File, downloads, facts_key
from gen2nix.model.facts import REVISION, Facts
from gen2nix.state import cache
from gen2nix.store.store import Store, store_path


def inspect(
    store: Store, facts: dict[str, Facts], artifacts: Sequence[Artifact], platform: str
) -> tuple[Artifact, ...]:
    """Adds to the facts and to the store's addresses. Returns the artifacts with their hashes."""

    def is_known(download: Download) -> bool:
        key = facts_key(download, platform)
        may_be_cached = download.sha256 and key not in facts and store.may_fetch
        if may_be_cached and (cached := cache.load("facts", [REVISION, key])):
            facts[key] = Facts.model_validate(cached)
        return key in facts

    def learn(download: Download) -> None:
        if not is_known(download):
            key = facts_key(download, platform)
            facts[key] = _open(download, platform)
            cache.save("facts", [REVISION, key], facts[key].plain())

    unknown = [it for it in downloads(artifacts) if not is_known(it)]
    hashed = store.fetch("Fetching and inspecting", unknown, learn)
    result = tuple(hashed.get(id(artifact), artifact) for artifact in artifacts)
    for download in downloads(result):
        if download.address:
            store.note_address(download.sha256, download.address)
    return result


def _open(download: Download, platform: str) -> Facts:
    path = store_path(download)
    if download.source == "wheel":
        return wheel.inspect(path, download.label, download.name, platform)
    label = download.file if isinstance(download, File) else f"{download.name}@{download.rev}"
    return Facts(file=label, source=source.inspect(path, label, download.subdirectory))
