"""A conda channel on loopback, which can ask for a login or a token, and can serve as a proxy."""

import hashlib
import io
import json
import ssl
import tarfile
import uuid
from urllib.parse import urlsplit

from support.server import Handler, Server


class Mirror(Server):
    def __init__(self, certificate=None):
        """`certificate` is a file with a key and its certificate, and turns on HTTPS."""
        self.place = "/conda-forge"  # The channel is under this path alone.
        self.absent = 404  # This is the status for a file that it lacks.
        self.login = None  # This is "user:password".
        self.records, self.files, self.downloads = {}, {}, []
        tls = None
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
        super().__init__(_Handler, tls)

    def add(self, name, version="1", depends=(), files=None):
        """Adds a package that no store has yet, and returns the name of its file."""
        files = (files or {}) | {f"share/{name}": uuid.uuid4().bytes}
        paths = json.dumps({"paths": [{"_path": path} for path in files]}).encode()
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
            for path, data in (files | {"info/paths.json": paths}).items():
                member = tarfile.TarInfo(path)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        file, data = f"{name}-{version}-0.tar.bz2", buffer.getvalue()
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


class _Handler(Handler):
    def do_GET(self):
        mirror = self.server.owner
        directory, _, name = urlsplit(self.path).path.rpartition("/")
        place, _, subdir = directory.rpartition("/")
        if self.lacks(mirror.login):
            self.answer(401)
        elif place == mirror.place and name == "repodata.json":
            records = {it: r for it, r in mirror.records.items() if r["subdir"] == subdir}
            self.answer(200, json.dumps({"info": {"subdir": subdir}, "packages": records}).encode())
        elif place == mirror.place and name in mirror.files:
            mirror.downloads.append(name)
            self.answer(200, mirror.files[name])
        else:
            self.answer(mirror.absent)
