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
        self.below = {}  # The server has these other indexes too, each in a directory.
        self.logins_seen = set()
        self.moved_to = None  # Every download is redirected to this URL.
        self.files = {}
        self.yanked = set()
        self.hashes = True
        self.login = None  # The form is "user:password".
        self.compresses = False  # Files then go out with Content-Encoding: gzip.
        self.query = ""  # The URL of every file must end in this.
        # Each file's next downloads meet these faults in turn, and the last one stays. A fault is
        # an HTTP status, the bytes of a wrong page, or a word that cuts the download short.
        self.faults = {}
        self.downloads = []
        self.gives_ranges = False
        self.stalling = threading.Event()
        self.closing = threading.Event()
        super().__init__(_Handler, tls)
        self.url = f"{self.address}/simple"

    def add(self, *files):
        """Takes pairs of a name and bytes, and returns the first name."""
        self.files.update(files)
        return files[0][0]

    def beside(self, directory):
        """Returns a second index on this host and port, as GitLab has one for each project."""
        other = Index()
        self.below[directory] = other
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
                url = f"../../files/{quote(name)}{self.query}{fragment}"
                links.append(f'<a href="{url}"{size}{yanked}>{name}</a>')
        return "".join(links).encode()


class _Handler(Handler):
    def do_GET(self):
        index = self.server.owner
        directory, _, name = unquote(urlsplit(self.path).path).strip("/").partition("/")
        if directory in index.below:
            index = index.below[directory]
            directory, _, name = name.partition("/")
        if authorization := self.headers.get("Authorization"):
            index.logins_seen.add(base64.b64decode(authorization.split()[1]).decode())

        if self.lacks(index.login):
            self._send(401)
        elif directory == "simple":
            page = index.page(name)
            self._send(200 if page else 404, page, "text/html")
        elif not self.path.endswith(index.query):
            self._send(403)
        elif index.moved_to:
            self.send_response(302)
            self.send_header("Location", f"{index.moved_to}/files/{quote(name)}")
            self.end_headers()
        elif name not in index.files:
            self._send(404)
        elif index.gives_ranges and self.headers.get("Range"):
            self._send_range(index.files[name])
        else:
            self._download(index, name)

    def _send_range(self, data):
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        headers = {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
        self.answer(206, data[first : last + 1], headers)

    def _download(self, index, name):
        index.downloads.append(name)
        data = index.files[name]
        faults = index.faults.get(name) or [None]
        fault = faults.pop(0) if len(faults) > 1 else faults[0]
        if isinstance(fault, int):
            self._send(fault)
        elif isinstance(fault, bytes):
            self._send(200, fault, "text/html")
        elif fault:
            self._send(200, data, cut=len(data) // 2)
            if fault == "stall":
                index.stalling.set()
                index.closing.wait(60)
        else:
            self._send(200, data)

    def _send(self, status, body=b"", content_type="application/octet-stream", cut=None):
        headers = {"Content-Type": content_type}
        if self.server.owner.compresses:
            body = gzip.compress(body)
            headers["Content-Encoding"] = "gzip"
        self.answer(status, body, headers, cut)
