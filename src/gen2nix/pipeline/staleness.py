"""The comparisons of `update --check`. Each raises StaleError with the reason."""

from collections.abc import Mapping

from gen2nix.model.constants import FORMAT, GENERATED, SOURCES
from gen2nix.model.errors import StaleError
from gen2nix.model.record import Sources
from gen2nix.model.settings import Environment
from gen2nix.output import writing
from gen2nix.output.directory import Generated


def require_plans(generated: Generated, name: str, stored_as: str, settings: Environment) -> None:
    if stored_as != name:
        raise StaleError(f"it has the environment {stored_as}, which is now named {name}")
    for platform in settings.platforms:
        record = generated.record(name, platform)
        if record is None:
            raise StaleError(f"the environment {name} has no plan for {platform}")
        if record.format != FORMAT:
            raise StaleError(f"an older gen2nix wrote it, in format {record.format}")


def require_same(generated: Generated, contents: Mapping[str, bytes]) -> None:
    present = generated.contents()
    for path in sorted(present.keys() | contents.keys(), key=lambda p: "plan.nix" not in p):
        # git may have checked the files out with other line ends.
        is_same = present.get(path, b"").replace(b"\r\n", b"\n") == contents.get(path, b"")
        if not is_same and path != SOURCES:
            raise StaleError(f"{GENERATED}/{path} would change")
    old, new = generated.sources, Sources.model_validate_json(contents[SOURCES])
    is_same = (old.urls, old.inputs) == (new.urls, new.inputs)
    if not is_same and not writing.keeps_urls_out(generated.root):
        raise StaleError(f"{GENERATED}/{SOURCES} would change")
