"""A sparse registry of crates on loopback, which stands in for a company's mirror."""

import hashlib
import json

from support.server import Handler, Server
from support.wheels import tar

MATURIN = '[build-system]\nrequires = ["maturin"]\nbuild-backend = "maturin"\n'


def manifest(name, version="1.0.0", more=""):
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n{more}\n'


def library(name, version, value, more="", at=""):
    """Returns the files of a crate whose constant `V` has the value."""
    code = f"pub const V: u32 = {value};"
    return {f"{at}Cargo.toml": manifest(name, version, more), f"{at}src/lib.rs": code}


def vendored(name, version, value, at):
    """Returns the files of a crate as `cargo vendor` leaves it."""
    checksums = {f"{at}.cargo-checksum.json": json.dumps({"files": {}, "package": "0" * 64})}
    return library(name, version, value, at=at) | checksums


class Registry(Server):
    def __init__(self):
        self.versions, self.files, self.downloads = {}, {}, []
        self.token = None  # Every request must bring it.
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
        self.versions.setdefault(name, []).append(
            entry | {"cksum": hashlib.sha256(data).hexdigest()}
        )


class _Handler(Handler):
    def do_GET(self):
        registry, name = self.server.owner, self.path.rpartition("/")[2]
        if registry.token and (given := self.headers.get("Authorization")) != registry.token:
            return self.answer(401, f"{given} is no valid token".encode())
        if name == "config.json":
            settings = {"dl": f"{registry.address}/files", "auth-required": bool(registry.token)}
            body = json.dumps(settings).encode()
        elif self.path in registry.files:
            registry.downloads.append(self.path)
            body = registry.files[self.path]
        else:
            body = "\n".join(map(json.dumps, registry.versions.get(name, []))).encode()
        return self.answer(200 if body else 404, body)
