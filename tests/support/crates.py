"""A sparse registry of crates on loopback, which stands in for a company's mirror."""

import hashlib
import json

from support.server import Handler, Server
from support.wheels import tar

MATURIN = '[build-system]\nrequires = ["maturin"]\nbuild-backend = "maturin"\n'


def manifest(name, version="1.0.0", more=""):
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n{more}\n'


class Registry(Server):
    def __init__(self):
        self.versions, self.files, self.downloads = {}, {}, []
        super().__init__(_Handler)
        self.settings = (
            '[source.crates-io]\nreplace-with = "mirror"\n'
            f'[source.mirror]\nregistry = "sparse+{self.address}/index/"\n'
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
        if name == "config.json":
            body = json.dumps({"dl": f"{registry.address}/files"}).encode()
        elif self.path in registry.files:
            registry.downloads.append(self.path)
            body = registry.files[self.path]
        else:
            body = "\n".join(map(json.dumps, registry.versions.get(name, []))).encode()
        self.answer(200 if body else 404, body)
