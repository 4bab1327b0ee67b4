"""Compares the packages that uv's options choose with those that the shell has."""

import os
import subprocess
import sys
from pathlib import Path

from . import settings, stop
from .uv_options import NARROWING, CommandLine, Sorted, words_of


def installed(profile: str) -> dict[str, str]:
    """Returns the version of each package of the shell."""
    versions = {}
    for dist_info in Path(profile).glob("environment/lib/*/site-packages/*.dist-info"):
        name, _, version = dist_info.stem.partition("-")
        versions[name.lower().replace("_", "-").replace(".", "-")] = version
    return versions


def _wanted(options: Sorted) -> dict[str, str | None]:
    """Asks uv what it would put into an empty environment. A local package has no version."""
    import json
    import tempfile

    flags = words_of(options.selecting)
    if not any(option.spec.name in ("--all-packages", "--package") for option in options.selecting):
        flags += [f"--package={name}" for name in settings["members"]]
    project = os.path.join(os.environ["GEN2NIX_PROJECT_ROOT"], settings["project"])
    command = [settings["uv"], "sync", "--dry-run", "--frozen", "--output-format=json"]
    command += ["--color=never", f"--project={project}", f"--python={settings['python']}", *flags]
    with tempfile.TemporaryDirectory() as scratch:
        variables = os.environ | {"UV_PROJECT_ENVIRONMENT": f"{scratch}/venv"}
        result = subprocess.run(command, env=variables, capture_output=True, text=True)
    if result.returncode:
        start_of_error = max(result.stderr.find("error:"), 0)
        print(result.stderr[start_of_error:], end="", file=sys.stderr)
        sys.exit(result.returncode)
    changes = json.loads(result.stdout)["sync"]["changes"]
    return {change["name"]: change.get("version") for change in changes}


def _absent(wanted: dict[str, str | None], present: dict[str, str]) -> list[str]:
    absent = []
    for name, version in wanted.items():
        if name not in present or version not in (None, present[name]):
            absent.append(name)
    return absent


def lacking(options: Sorted, profile: str) -> list[str]:
    return _absent(_wanted(options), installed(profile))


def check(line: CommandLine, options: Sorted, profile: str) -> None:
    """Stops unless the shell has what the options choose, and none of what they leave out."""
    wanted = _wanted(options)
    present = installed(profile)
    absent = _absent(wanted, present)
    extra = sorted(present.keys() - wanted.keys())
    narrows = any(option.spec.name.startswith(NARROWING) for option in options.selecting)
    narrows |= line.command == "sync" and bool(line.given("--package"))
    if absent:
        difference = f"asks for {', '.join(absent[:4])}, which this shell lacks"
    elif narrows and extra:
        difference = f"leaves out {', '.join(extra[:4])}, which this shell has"
    else:
        return
    stop(
        f"{' with '.join(map(str, options.selecting))} {difference}. Its packages are chosen by "
        "`extras`, `groups` and `members` in [tool.gen2nix] of pyproject.toml, and by uv's "
        "`default-groups`; `nix build` and `nix run` have no default groups"
    )
