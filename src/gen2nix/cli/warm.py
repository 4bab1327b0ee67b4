"""`gen2nix warm`."""

import json
import os
import shutil
import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from gen2nix.cli import FINE
from gen2nix.cli.current import Current
from gen2nix.model.constants import FORMAT, WARM
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import matching
from gen2nix.output import writing
from gen2nix.project.checkouts import Checkouts
from gen2nix.runtime.startup.warm import RUN
from gen2nix.tools import console, nix

_STORE_NAME = "gen2nix-warm"  # nix/lib/image-warm.nix has the same.


class Run(BaseModel):
    """What runtime/startup/record.py says of a recording."""

    key: Annotated[str, AfterValidator(matching(r"[0-9a-f]{16}-[0-9a-f]{16}", "a digest"))]
    fingerprint: str
    gpu: str
    driver: str
    files: list[str]


class WarmPin(BaseModel):
    fingerprint: str
    gpu: str
    driver: str
    sha256: str


class WarmPins(BaseModel):
    """The shape of warm.json."""

    format: int = FORMAT
    runs: dict[str, WarmPin] = {}


def run(arguments: Namespace) -> int:
    current = Current.load(arguments)
    pin = _add(current, Path(arguments.recording))
    if arguments.json:
        console.print_json(pin.model_dump())
    else:
        print(f"The image of {current.name} now starts warm on {pin.gpu} with driver {pin.driver}.")
    return FINE


def _add(current: Current, recording: Path) -> WarmPin:
    root = current.generated.root
    recorded = _read_run(recording)
    if recorded.fingerprint != current.evaluate("fingerprint"):
        raise Gen2nixError(
            f"{recording} was recorded with other packages or compilers than {current.name} has on "
            f"{current.platform}. Record it again in .#{current.name}.image.cold."
        )
    sha256 = _store(recording, recorded)
    link = writing.make_state_directory(root) / "warm" / current.name / current.platform
    path = current.generated.path / current.name / current.platform / WARM
    with writing.locked(current.generated, wait=True):
        pins = WarmPins()
        with suppress(FileNotFoundError, ValidationError):  # A damaged file is written anew.
            pins = WarmPins.model_validate_json(path.read_bytes())
        runs = {
            key: pin for key, pin in pins.runs.items() if pin.fingerprint == recorded.fingerprint
        }
        runs[recorded.key] = WarmPin(**recorded.model_dump(exclude={"key", "files"}), sha256=sha256)
        stored = [nix.store_path(_STORE_NAME, pin.sha256, tree=True) for pin in runs.values()]
        nix.keep(list(set(stored) - nix.missing(stored)), link)
        text = json.dumps(WarmPins(runs=runs).model_dump(), indent=2, sort_keys=True)
        path.write_text(f"{text}\n", encoding="utf-8")
    Checkouts(root).mark([path])
    return runs[recorded.key]


def _read_run(recording: Path) -> Run:
    try:
        return Run.model_validate_json((recording / RUN).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValidationError) as error:
        raise Gen2nixError(
            f"{recording} has no {RUN} that can be read, so it is no recording. Make one with "
            "`python -m _gen2nix.record DIR COMMAND` in the image."
        ) from error


def _store(recording: Path, recorded: Run) -> str:
    """Takes only the listed files, whatever else has since been put beside them."""
    real = recording.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, _STORE_NAME)
        for name in [*recorded.files, RUN]:
            file = real / name
            if os.path.isabs(name) or not file.is_file() or str(file.resolve()) != f"{real}/{name}":
                raise Gen2nixError(
                    f"{recording} lacks {name}, or has a link in its place. Copy the recording "
                    "again, whole."
                )
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy / name)
        return nix.add_tree(copy)
