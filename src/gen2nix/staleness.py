"""The comparisons of `update --check`. Each raises StaleError with the reason."""

from gen2nix import console, marking
from gen2nix.errors import StaleError
from gen2nix.generated import FOLDER, FORMAT, layout, stamp
from gen2nix.generated.folder import Generated, Sources
from gen2nix.lock import locking
from gen2nix.programs import uv_variables
from gen2nix.settings import Environment
from gen2nix.watched import Watched


def require_plans(generated: Generated, name: str, stored_as: str, settings: Environment) -> None:
    if stored_as != name:
        raise StaleError(f"it has the environment {stored_as}, which is now named {name}")
    for platform in settings.platforms:
        record = generated.record(name, platform)
        if record is None:
            raise StaleError(f"the environment {name} has no plan for {platform}")
        if record.format != FORMAT:
            raise StaleError(f"an older gen2nix wrote it, in format {record.format}")


def is_as_committed(generated: Generated, name: str, watched: Watched) -> bool:
    """Whether this is a fresh clone whose inputs are the recorded ones, so uv is not needed."""
    root, sources = generated.root, generated.sources
    if name not in sources.inputs or not locking.has_lock(watched.project):
        return False
    before, after = sources.inputs[name].files, watched.for_nix().files
    if changed := [it for it in before | after if before.get(it) != after.get(it)]:
        raise StaleError(f"{console.some(changed)} changed")
    addresses = generated.addresses().items()
    local = {it.removeprefix("path:"): sha256 for sha256, it in addresses if it.startswith("path:")}
    return (
        not (root / stamp.STAMP).exists()
        and sources.written_by.get(name) == stamp.own_digest()
        and not uv_variables.shaping()
        and not watched.needs_uv()
        and all(stamp.digest(str(root / path)) == sha256 for path, sha256 in local.items())
    )


def require_same(generated: Generated, contents: layout.Contents) -> None:
    present = generated.contents()
    for path in sorted(present.keys() | contents.keys(), key=lambda p: "plan.nix" not in p):
        # git may have checked the files out with other line ends.
        is_same = present.get(path, b"").replace(b"\r\n", b"\n") == contents.get(path, b"")
        if not is_same and path != stamp.SOURCES:
            raise StaleError(f"{FOLDER}/{path} would change")
    old, new = generated.sources, Sources.model_validate_json(contents[stamp.SOURCES])
    is_same = (old.addresses, old.inputs) == (new.addresses, new.inputs)
    if not is_same and not marking.keeps_addresses_out(generated.root):
        raise StaleError(f"{FOLDER}/{stamp.SOURCES} would change")
