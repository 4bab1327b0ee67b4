"""A package index on loopback, which can ask for a password and can misbehave."""

import base64
import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import canonicalize_name


class Index:
    def __init__(self, tls=None):
        """`tls` is an SSLContext for the server."""
        self.below = {}  # folder: another index, which this server has there
        self.logins_seen = set()
        self.moved_to = None  # the address that every download is sent on to
        self.files = {}
        self.yanked = set()
        self.hashes = True
        self.login = None  # "user:password"
        self.compresses = False  # whether files go out with Content-Encoding: gzip
        self.query = ""  # what the address of every file must end in
        self.faults = {}  # file: what its next downloads get, in turn; the last one stays
        self.downloads = []
        self.stalling = threading.Event()
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.address = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.address}/simple"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def add(self, *built):
        self.files.update(built)
        return built[0][0]

    def beside(self, folder):
        """Returns a second index on this host and port, as GitLab has one for each project."""
        other = self.below[folder] = Index()
        other.close()
        other.address = f"{self.address}/{folder}"
        other.url = f"{other.address}/simple"
        return other

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def page(self, project):
        links = []
        for name, data in self.files.items():
            if canonicalize_name(name.split("-")[0]) == project:
                fragment = f"#sha256={hashlib.sha256(data).hexdigest()}" if self.hashes else ""
                size = f' data-size="{len(data)}"'
                yanked = ' data-yanked="withdrawn"' if name in self.yanked else ""
                links.append(
                    f'<a href="../../files/{quote(name)}{self.query}{fragment}"{size}{yanked}>{name}</a>'
                )
        return "".join(links).encode()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        index = self.server.index
        kind, _, name = unquote(urlsplit(self.path).path).strip("/").partition("/")
        if kind in index.below:
            index = index.below[kind]
            kind, _, name = name.partition("/")
        if header := self.headers.get("Authorization"):
            index.logins_seen.add(base64.b64decode(header.split()[1]).decode())
        expected = index.login and "Basic " + base64.b64encode(index.login.encode()).decode()
        if expected and self.headers.get("Authorization") != expected:
            self._send(401)
        elif kind == "simple":
            self._send(200 if index.page(name) else 404, index.page(name), "text/html")
        elif not self.path.endswith(index.query):
            self._send(403)
        elif index.moved_to:
            self.send_response(302)
            self.send_header("Location", f"{index.moved_to}/files/{quote(name)}")
            self.end_headers()
        elif name not in index.files:
            self._send(404)
        else:
            self._download(index, name)

    def _download(self, index, name):
        index.downloads.append(name)
        faults, data = index.faults.get(name) or [None], index.files[name]
        fault = faults.pop(0) if len(faults) > 1 else faults[0]
        if isinstance(fault, int):
            self._send(fault)
        elif isinstance(fault, bytes):
            self._send(200, fault, "text/html")
        else:
            self._send(200, data, cut=len(data) // 2 if fault else None)
            if fault == "stall":
                index.stalling.set()
                index.closing.wait(60)

    def _send(self, status, body=b"", kind="application/octet-stream", cut=None):
        self.send_response(status)
        if self.server.index.compresses:
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("WWW-Authenticate", 'Basic realm="index"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])
