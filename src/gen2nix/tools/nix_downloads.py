"""Has Nix download files into its store."""

import base64
import json
import tempfile
from collections.abc import Iterable
from functools import partial
from typing import Any

from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import nix, nix_log, process


def _trying_once(timeout: int) -> list[str]:
    """Returns flags that a daemon warns an ordinary user of, so Nix's words are not for showing."""
    options = {"download-attempts": 1, "connect-timeout": timeout}
    options |= {"stalled-download-timeout": timeout}
    return [word for option, value in options.items() for word in ("--option", option, str(value))]


def _prefetch(url: str, name: str, *flags: str, **options: Any) -> process.Result:
    named = ["--json", "--name", nix.store_name(name)]
    return nix.run("store", "prefetch-file", *named, *flags, "--", url, **options)


def _hash(result: process.Result) -> str:
    return base64.b64decode(json.loads(result.stdout)["hash"].partition("-")[2]).hex()


def try_one(url: str, name: str, sha256: str, timeout: int) -> str | None:
    """Returns the file's hash, or None if anything went wrong."""
    expected = ["--expected-hash", sha256] if sha256 else []
    log = partial(nix_log.of_download, name)
    result = _prefetch(url, name, *_trying_once(timeout), *expected, log=log)
    return None if result.returncode else _hash(result)


def try_several(files: Iterable[tuple[str, str, str]], timeout: int) -> bool:
    """Fetches each (URL, name, hash) in one process and connection, but holds each in memory."""
    wanted = [{"url": url, "name": nix.store_name(name), "sha256": it} for url, name, it in files]
    flags = [*_trying_once(timeout), "--option", "substitute", "false"]
    with tempfile.TemporaryDirectory() as home:  # Nix's cache would keep a proxy's page for good.
        env = dict.fromkeys(("NIX_CACHE_HOME", "XDG_CACHE_HOME"), home)
        return nix.call("map builtins.fetchurl", wanted, "eval", *flags, env=env).returncode == 0


def add(url: str, name: str) -> None:
    """Copies a file of this machine into the store."""
    result = _prefetch(url, name)
    if result.returncode:
        remedy = process.remedy(result.stderr, "`gen2nix doctor` checks Nix's set-up.")
        raise Gen2nixError(f"Nix cannot store {name}:\n{process.tail(result.stderr)}\n{remedy}")
