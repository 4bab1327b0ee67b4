"""A conda channel on loopback, which can ask for a login or a token, and can serve as a proxy."""

import base64
import hashlib
import io
import json
import ssl
import tarfile
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Mirror:
    def __init__(self, certificate=None):
        """`certificate` is a file with a key and its certificate, and turns on HTTPS."""
        self.place = "/conda-forge"  # The channel is under this path alone.
        self.absent = 404  # This is the status for a file that it lacks.
        self.login = None  # This is "user:password".
        self.records, self.files, self.downloads = {}, {}, []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mirror = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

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

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        mirror = self.server.mirror
        folder, _, name = urlsplit(self.path).path.rpartition("/")
        place, _, subdir = folder.rpartition("/")
        expected = mirror.login and "Basic " + base64.b64encode(mirror.login.encode()).decode()
        if expected and self.headers.get("Authorization") != expected:
            self._send(401)
        elif place == mirror.place and name == "repodata.json":
            records = {it: r for it, r in mirror.records.items() if r["subdir"] == subdir}
            self._send(200, json.dumps({"info": {"subdir": subdir}, "packages": records}).encode())
        elif place == mirror.place and name in mirror.files:
            mirror.downloads.append(name)
            self._send(200, mirror.files[name])
        else:
            self._send(mirror.absent)

    def _send(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("WWW-Authenticate", 'Basic realm="mirror"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
