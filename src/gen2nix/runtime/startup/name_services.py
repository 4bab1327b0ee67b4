"""Asks the host's `getent` for the users, groups and host names that our glibc did not find.

Our glibc loads the host's modules, unless they need a newer glibc or further libraries of the host.
"""

import functools
import os
import time
from typing import Any

_GETENT = ("/run/current-system/sw/bin/getent", "/usr/bin/getent")
_TIMEOUT = 10  # A server that does not answer must not hang the program.
_SECONDS_KEPT = 10  # Unpacking an archive may ask for one unknown owner with every file.


def _can_load(service: str) -> bool:
    if service in ("compat", "dns", "files"):
        return True
    import ctypes

    try:
        ctypes.CDLL(f"libnss_{service}.so.2")
    except OSError:
        return False
    return True


@functools.cache
def _has_unreachable_source(database: str) -> bool:
    """Tells whether the host has a source for the database that is out of our glibc's reach."""
    with open("/etc/nsswitch.conf", encoding="ascii", errors="replace") as stream:
        lines = list(stream)
    for line in lines:
        name, _, services = line.partition("#")[0].partition(":")
        if name.strip() != database:
            continue
        for word in services.split():
            if word.isidentifier() and not _can_load(word):  # Other words are actions.
                return True
    return False


@functools.lru_cache(256)
def _getent(database: str, table: str, key: str, _period: float) -> list[str]:
    """The period is only part of the cache key, so that a result expires."""
    programs = [path for path in _GETENT if os.path.exists(path)]
    try:
        if not programs or "\0" in key or not _has_unreachable_source(database):
            return []
    except OSError:
        return []
    import subprocess

    command = [programs[0], "--", table, key]
    try:
        done = subprocess.run(command, capture_output=True, env={}, check=False, timeout=_TIMEOUT)
    except (OSError, UnicodeError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(done.stdout).splitlines()


def _ask(database: str, table: str, key: str) -> list[str]:
    return _getent(database, table, key, time.monotonic() // _SECONDS_KEPT)


def _entry(database: str, key: object) -> list[str] | None:
    """getent takes digits for a number, so the result is checked against the request."""
    for line in _ask(database, database, str(key)):
        fields = line.split(":")
        if isinstance(key, int):
            if fields[2] == str(key):
                return fields
        elif not str(key).isdigit():
            return fields
    return None


def find_user(module: Any, _error: Any, _lookup: Any, key: object) -> Any:
    fields = _entry("passwd", key)
    if fields is None:
        return None
    name, password, user_id, group_id, *rest = fields
    return module.struct_passwd((name, password, int(user_id), int(group_id), *rest))


def find_group(module: Any, _error: Any, _lookup: Any, key: object) -> Any:
    fields = _entry("group", key)
    if fields is None:
        return None
    name, password, group_id, member_list = fields[:4]
    members = member_list.split(",") if member_list else []
    return module.struct_group((name, password, int(group_id), members))


def find_host(module: Any, error: Any, lookup: Any, host: Any, *rest: Any, **options: Any) -> Any:
    """Repeats the lookup with each IP address that the host has for the name."""
    name = host.decode("ascii", "replace") if isinstance(host, bytes) else host
    flags = rest[4] if len(rest) > 4 else options.get("flags", 0)
    if not name or flags & module.AI_NUMERICHOST:
        return None
    # A name server that does not answer would be waited for twice.
    if error.errno == module.EAI_AGAIN and "." in name.removesuffix(".local"):
        return None
    addresses = [line.split()[0] for line in _ask("hosts", "ahosts", name)]
    results = []
    for address in dict.fromkeys(addresses):
        try:
            result = lookup(address, *rest, **options)
        except module.gaierror:
            continue  # The caller asked for another family of addresses.
        if isinstance(result, str):  # gethostbyname returns one address.
            return result
        results += result
    return results
