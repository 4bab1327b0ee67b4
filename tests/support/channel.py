"""A conda channel on loopback, which can ask for credentials or a token, and serve as a proxy."""

import hashlib
import io
import json
import tarfile
import uuid
from urllib.parse import urlsplit

from support.server import Handler, Server


class Mirror(Server):
    def __init__(self, tls=None):
        self.channel_path = "/conda-forge"  # The channel is under this path alone.
        self.status_if_absent = 404
        self.credentials = None  # With "user:password", every request must bring that.
        self.records = {}
        self.files = {}
        self.downloads = []
        super().__init__(_Handler, tls)

    def add(self, name, version="1", depends=(), files=None):
        """Adds a package that no store has yet, and returns the name of its file."""
        files = (files or {}) | {f"share/{name}": uuid.uuid4().bytes}
        paths = json.dumps({"paths": [{"_path": path} for path in files]}).encode()
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
            for path, content in (files | {"info/paths.json": paths}).items():
                member = tarfile.TarInfo(path)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        file = f"{name}-{version}-0.tar.bz2"
        data = buffer.getvalue()
        self.files[file] = data
        self.records[file] = {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": list(depends),
            "subdir": "linux-64",
            "size": len(data),
            "sha256": hashlib.sha256(data).hexdigest(),
        }
        return file

    def repodata(self, subdir):
        records = {
            file: record for file, record in self.records.items() if record["subdir"] == subdir
        }
        return json.dumps({"info": {"subdir": subdir}, "packages": records}).encode()


class _Handler(Handler):
    def do_GET(self):
        mirror = self.server.owner
        directory, _, name = urlsplit(self.path).path.rpartition("/")
        channel_path, _, subdir = directory.rpartition("/")
        if self.lacks(mirror.credentials):
            self.answer(401)
        elif channel_path == mirror.channel_path and name == "repodata.json":
            self.answer(200, mirror.repodata(subdir))
        elif channel_path == mirror.channel_path and name in mirror.files:
            mirror.downloads.append(name)
            self.answer(200, mirror.files[name])
        else:
            self.answer(mirror.status_if_absent)
