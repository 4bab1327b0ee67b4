"""Asks the host's `getent` for the users, groups and host names that our glibc did not find.

Our glibc loads the host's modules where it can. It cannot if they need a newer glibc, or further
libraries of the host.
"""

import functools
import os
import time
from typing import Any

_GETENT = ("/run/current-system/sw/bin/getent", "/usr/bin/getent")
_TIMEOUT = 10  # A directory server that does not answer must not hang the program.
_SECONDS_KEPT = 10  # Unpacking an archive may ask for one unknown owner with every file.


def _loads(service: str) -> bool:
    if service in ("compat", "dns", "files"):
        return True
    import ctypes

    try:
        ctypes.CDLL(f"libnss_{service}.so.2")
    except OSError:
        return False
    return True


@functools.cache
def _knows_more(database: str) -> bool:
    """Tells whether the host has a source for the database that is out of our glibc's reach."""
    with open("/etc/nsswitch.conf", encoding="ascii", errors="replace") as stream:
        lines = [line.partition("#")[0].partition(":") for line in stream]
    words = (word for name, _, rest in lines if name.strip() == database for word in rest.split())
    return not all(_loads(word) for word in words if word.isidentifier())


@functools.lru_cache(256)
def _getent(database: str, table: str, key: str, _period: float) -> list[str]:
    try:
        program = next(filter(os.path.exists, _GETENT), None)
        if program is None or "\0" in key or not _knows_more(database):
            return []
    except OSError:
        return []
    import subprocess

    command = [program, "--", table, key]
    try:
        done = subprocess.run(command, capture_output=True, env={}, check=False, timeout=_TIMEOUT)
    except (OSError, UnicodeError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(done.stdout).splitlines()


def _ask(database: str, table: str, key: str) -> list[str]:
    return _getent(database, table, key, time.monotonic() // _SECONDS_KEPT)


def _entry(database: str, key: object) -> list[str] | None:
    """getent takes digits for a number, so the answer is checked against the question."""
    for line in _ask(database, database, str(key)):
        fields = line.split(":")
        if fields[2] == str(key) if isinstance(key, int) else not str(key).isdigit():
            return fields
    return None


def user(module: Any, _error: Any, _lookup: Any, key: object) -> Any:
    it = _entry("passwd", key)
    return it and module.struct_passwd((*it[:2], int(it[2]), int(it[3]), *it[4:]))


def group(module: Any, _error: Any, _lookup: Any, key: object) -> Any:
    it = _entry("group", key)
    return it and module.struct_group((*it[:2], int(it[2]), it[3].split(",") if it[3] else []))


def host(module: Any, error: Any, lookup: Any, host: Any, *rest: Any, **options: Any) -> Any:
    """Repeats the lookup with the host's addresses for the name."""
    name = host.decode("ascii", "replace") if isinstance(host, bytes) else host
    flags = rest[4] if len(rest) > 4 else options.get("flags", 0)
    if not name or flags & module.AI_NUMERICHOST:
        return None
    # A name server that does not answer would be waited for twice.
    if error.errno == module.EAI_AGAIN and "." in name.removesuffix(".local"):
        return None
    found = []
    for address in dict.fromkeys(line.split()[0] for line in _ask("hosts", "ahosts", name)):
        try:
            answer = lookup(address, *rest, **options)
        except module.gaierror:
            continue  # The caller asked for another family of addresses.
        if isinstance(answer, str):
            return answer
        found += answer
    return found
