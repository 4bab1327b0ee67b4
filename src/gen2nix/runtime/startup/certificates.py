"""Trusts the host's root certificates where it has any, and the store's otherwise."""

import functools
import os
from contextlib import suppress

from . import settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _usual_file() -> str:
    file: str = next(filter(os.path.exists, settings["certificates"]))
    return file


def _default_file() -> "str | None":
    """Returns None if the user has named a file in the way that OpenSSL itself knows."""
    if "SSL_CERT_FILE" in os.environ:
        return None
    of_nix = os.environ.get("NIX_SSL_CERT_FILE", "")
    return of_nix if os.path.exists(of_nix) else _usual_file()


def fix_ssl(module: "Any") -> None:
    """A variable would do too, but `.env` files and `setdefault` would then give way to it."""
    load_defaults = module.SSLContext.set_default_verify_paths
    get_defaults = module.get_default_verify_paths

    @functools.wraps(get_defaults)
    def get_default_verify_paths() -> "Any":
        paths = get_defaults()
        return paths._replace(cafile=_default_file() or paths.cafile)

    @functools.wraps(load_defaults)
    def set_default_verify_paths(context: "Any") -> None:
        file = _default_file()
        if file is None:
            load_defaults(context)
            return
        directory = os.environ.get("SSL_CERT_DIR") or "/etc/ssl/certs"
        for place in ({"cafile": file}, {"capath": directory}):
            with suppress(OSError):  # OpenSSL too passes over a default that it cannot read.
                context.load_verify_locations(**place)

    module.get_default_verify_paths = get_default_verify_paths
    module.SSLContext.set_default_verify_paths = set_default_verify_paths


def load_curl() -> None:
    """Loads the copy of libcurl that knows this host's file, which then serves all who link it."""
    import ctypes

    ctypes.CDLL(settings["curls"][_usual_file()], os.RTLD_LAZY)
