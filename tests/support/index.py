"""A package index on loopback, which can ask for a password and can misbehave."""

import base64
import gzip
import hashlib
import threading
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import canonicalize_name

from support.server import Handler, Server


class Index(Server):
    def __init__(self, tls=None):
        """`tls` is an SSLContext for the server."""
        self.below = {}  # directory: another index, which this server has there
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
        self.gives_ranges = False
        self.stalling = threading.Event()
        self.closing = threading.Event()
        super().__init__(_Handler, tls)
        self.url = f"{self.address}/simple"

    def add(self, *built):
        self.files.update(built)
        return built[0][0]

    def beside(self, directory):
        """Returns a second index on this host and port, as GitLab has one for each project."""
        other = self.below[directory] = Index()
        other.close()
        other.address = f"{self.address}/{directory}"
        other.url = f"{other.address}/simple"
        return other

    def close(self):
        self.closing.set()
        super().close()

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


class _Handler(Handler):
    def do_GET(self):
        index = self.server.owner
        kind, _, name = unquote(urlsplit(self.path).path).strip("/").partition("/")
        if kind in index.below:
            index = index.below[kind]
            kind, _, name = name.partition("/")
        if header := self.headers.get("Authorization"):
            index.logins_seen.add(base64.b64decode(header.split()[1]).decode())
        if self.lacks(index.login):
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
        elif index.gives_ranges and (asked := self.headers.get("Range")):
            data, (first, last) = index.files[name], map(int, asked[6:].split("-"))
            headers = {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
            self.answer(206, data[first : last + 1], headers)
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
        headers = {"Content-Type": kind}
        if self.server.owner.compresses:
            body = gzip.compress(body)
            headers["Content-Encoding"] = "gzip"
        self.answer(status, body, headers, cut)
