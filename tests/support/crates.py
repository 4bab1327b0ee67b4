"""A sparse registry of crates on loopback, as a mock of a company's mirror."""

import hashlib
import json

from support.server import Handler, Server
from support.wheels import tar

MATURIN = '[build-system]\nrequires = ["maturin"]\nbuild-backend = "maturin"\n'


def manifest(name, version="1.0.0", more=""):
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n{more}\n'


def library(name, version, value, more="", prefix=""):
    """Returns the files of a crate whose constant `V` has the value."""
    code = f"pub const V: u32 = {value};"
    return {f"{prefix}Cargo.toml": manifest(name, version, more), f"{prefix}src/lib.rs": code}


def vendored(name, version, value, prefix):
    """Returns the files of a crate as `cargo vendor` leaves it."""
    checksums = {f"{prefix}.cargo-checksum.json": json.dumps({"files": {}, "package": "0" * 64})}
    return library(name, version, value, prefix=prefix) | checksums


class Registry(Server):
    def __init__(self):
        self.versions = {}
        self.files = {}
        self.downloads = []
        self.token = None  # If there is a token, every request must bring it.
        super().__init__(_Handler)
        self.index = f"sparse+{self.address}/index/"
        self.settings = (
            '[source.crates-io]\nreplace-with = "mirror"\n'
            f'[source.mirror]\nregistry = "{self.index}"\n'
        )

    def add(self, name, version, files):
        members = {"Cargo.toml": manifest(name, version)} | files
        data = tar({f"{name}-{version}/{path}": text for path, text in members.items()})
        self.files[f"/files/{name}/{version}/download"] = data
        entry = {"name": name, "vers": version, "deps": [], "features": {}, "yanked": False}
        entry["cksum"] = hashlib.sha256(data).hexdigest()
        self.versions.setdefault(name, []).append(entry)


class _Handler(Handler):
    def do_GET(self):
        registry = self.server.owner
        name = self.path.rpartition("/")[2]
        token = self.headers.get("Authorization")
        if registry.token and token != registry.token:
            return self.answer(401, f"{token} is no valid token".encode())
        if name == "config.json":
            settings = {"dl": f"{registry.address}/files", "auth-required": bool(registry.token)}
            body = json.dumps(settings).encode()
        elif self.path in registry.files:
            registry.downloads.append(self.path)
            body = registry.files[self.path]
        else:
            body = "\n".join(map(json.dumps, registry.versions.get(name, []))).encode()
        return self.answer(200 if body else 404, body)
