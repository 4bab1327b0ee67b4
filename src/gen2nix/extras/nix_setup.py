"""The checks of `doctor` that concern Nix."""

import grp
import json
import os
from collections.abc import Iterator

from gen2nix.extras.host_checks import Finding
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import numbers
from gen2nix.tools import nix, process

_UNPACKS_SEEDS = (2, 24)  # This must agree with nix/lib/sources.nix.


def check_nix() -> Iterator[Finding]:
    try:
        version = nix.version()
    except Gen2nixError as error:
        cause, _, remedy = str(error).partition(". ")
        yield Finding("nix", "fail", cause, remedy)
        return
    needs_update = "Lix" in version or numbers(version.split()[0]) < _UNPACKS_SEEDS
    advice = "On the pinned system, this Nix needs `gen2nix update` once on each machine."
    yield Finding("nix", "ok", f"version {version}", advice if needs_update else None)

    if process.run([nix.executable(), "eval", "--expr", "builtins.getFlake"]).returncode:
        remedy = 'Add "experimental-features = nix-command flakes" to ~/.config/nix/nix.conf.'
        yield Finding("flakes", "fail", "turned off", remedy)
    else:
        yield Finding("flakes", "ok", "turned on")

    shown = json.loads(nix.run("show-config", "--json").stdout or "{}")
    config = {key: it["value"] for key, it in shown.items()}
    store, group = nix.run("store", "ping"), config.get("build-users-group")
    is_root_without_daemon = "daemon" not in store.stdout + store.stderr and os.getuid() == 0
    if store.returncode:
        remedy = "Start nix-daemon; on Debian, also join the group nix-users and log in again."
        yield Finding("store", "fail", store.stderr.strip().splitlines()[-1], remedy)
    elif is_root_without_daemon and group and group not in {it.gr_name for it in grp.getgrall()}:
        remedy = (
            'Create it (on Debian: apt install nix-setup-systemd), or set "build-users-group =".'
        )
        yield Finding("store", "fail", f"the builders' group {group} does not exist", remedy)
    elif not nix.has_store_on_disk():
        yield Finding("store", "fail", nix.STORE_ELSEWHERE, nix.STORE_REMEDY)
    else:
        yield Finding("store", "ok", "reachable")

    if config.get("sandbox") in (False, "false"):
        remedy = 'Set "sandbox = true" in /etc/nix/nix.conf.'
        yield Finding("sandbox", "note", "off, so a source build can see the host's files", remedy)
    else:
        yield Finding("sandbox", "ok", "on")
