"""Has Nix download files into its store."""

import tempfile
from collections.abc import Iterable

from gen2nix.programs import nix, process


def prefetch(url: str, name: str, sha256: str | None, options: dict[str, str]) -> process.Result:
    """Fetches one file. On success, the output is JSON with `hash` and `storePath`."""
    flags = _option_flags(options) + (["--expected-hash", sha256] if sha256 else [])
    return nix.run(
        "store", "prefetch-file", "--json", "--name", nix.store_name(name), *flags, "--", url
    )


def prefetch_several(files: Iterable[tuple[str, str, str]], options: dict[str, str]) -> bool:
    """Fetches each (URL, name, hash) in one process and connection, but holds each in memory."""
    wanted = [{"url": url, "name": nix.store_name(name), "sha256": it} for url, name, it in files]
    flags = _option_flags(options | {"substitute": "false"})
    with tempfile.TemporaryDirectory() as home:  # Nix's cache would keep a proxy's page for good.
        env = {"XDG_CACHE_HOME": home}
        return nix.call("map builtins.fetchurl", wanted, "eval", *flags, env=env).returncode == 0


def _option_flags(options: dict[str, str]) -> list[str]:
    return [word for option, value in options.items() for word in ("--option", option, value)]
