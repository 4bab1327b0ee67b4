"""`gen2nix doctor`."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

from gen2nix.builders.bootstrap import names
from gen2nix.cli import FINE, FOUND
from gen2nix.cli.current import Current
from gen2nix.extras import host_checks
from gen2nix.extras.host_checks import Finding
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.model.text import some
from gen2nix.pipeline import outputs, stamp, update
from gen2nix.project import settings
from gen2nix.project.tree import visible_to_nix
from gen2nix.tools import console, nix


def run(arguments: Namespace) -> int:
    if arguments.command:
        findings = list(_check_command(arguments))
    else:
        findings = [*host_checks.check_nix(), *_check_environment(arguments)]
    failed = any(finding.status == "fail" for finding in findings)
    if arguments.json:
        checks = [finding._asdict() for finding in findings]
        console.print_json({"ok": not failed, "checks": checks})
    else:
        for finding in findings:
            print(f"{finding.status:<5} {finding.check:<12} {finding.detail}")
            if finding.remedy:
                print(f"{'':<18} {finding.remedy}")
    return FOUND if failed else FINE


def _check_command(arguments: Namespace) -> Iterator[Finding]:
    current = Current.load(arguments)
    with visible_to_nix(Path(arguments.project)) as root:
        built = outputs.build_part(root, current.name, current.settings)
    return host_checks.trace(built, arguments.command, current.settings, quietly=arguments.json)


def _check_environment(arguments: Namespace) -> Iterator[Finding]:
    root = Path(arguments.project)
    name, _ = settings.first(settings.load(root), arguments.env)
    try:
        current = Current.load(arguments)
        facts = current.facts()
        is_fresh = stamp.is_fresh(str(root), name, in_store=False)
        stale = None if is_fresh else update.check(update.read_request(root, name, frozen=False))
    except Gen2nixError as error:
        yield Finding("generated", "fail", str(error), "Run `gen2nix update`.")
        return
    if stale:
        yield Finding("generated", "fail", f"stale: {stale}", "Run `gen2nix update`.")
    else:
        yield Finding("generated", "ok", f"{name} is up to date")

    built = None
    try:
        path = outputs.output_path(current.generated.path, name, current.settings, current.platform)
    except Gen2nixError as error:
        yield Finding("environment", "fail", str(error), "Run `nix build` for the whole message.")
    else:
        if path.exists():
            built = path
            yield Finding("environment", "ok", str(built))
        else:
            yield Finding("environment", "note", "not built yet", f"Run `nix build .#{name}`.")
    if built and (built / "lacking.txt").exists():
        remedy = "If that part is used, name another package for it in `system-packages`."
        for line in (built / "lacking.txt").read_text(encoding="utf-8").splitlines():
            yield Finding("libraries", "note", line, remedy)

    record = current.record
    for row in record.libraries:
        if row.is_offered:
            detail = f"{some(row.needed_by)} can use {row.library}: {row.reason}"
            yield Finding("optional", "note", detail, f"{row.setting} in [tool.gen2nix] adds it.")
    if _uses_gpu(current, facts):
        report = host_checks.ask_gpu(built)
        has_device = host_checks.has_gpu_device()
        yield from host_checks.check_gpu(report, record.cuda, facts, has_device, record.pruned)


def _uses_gpu(current: Current, facts: Mapping[str, Facts]) -> bool:
    if names.is_mac(nix.HOST_PLATFORM):
        return False
    if current.record.cuda:
        return True
    for row in current.record.libraries:
        if row.supplier == "driver" and names.is_driver(row.library):
            return True
    return any(package_facts.has_kernels for package_facts in facts.values())
