"""A Hugging Face Hub on loopback, with as much of its API as huggingface_hub needs to download."""

import hashlib
import io
import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from support.server import Handler, Server

_API = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?/?")
_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")
_SMALL = (".json", ".md", ".txt")  # Git itself holds these, so the Hub knows no SHA-256 of them.


class Blob:
    """Takes text, bytes, or the path of a large file."""

    def __init__(self, path, content):
        self._content = content.encode() if isinstance(content, str) else content
        with self.open() as stream:
            self.sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
            self.size = stream.seek(0, io.SEEK_END)
        self.is_lfs = not path.endswith(_SMALL)

    def open(self):
        if isinstance(self._content, Path):
            return self._content.open("rb")
        return io.BytesIO(self._content)


@dataclass
class Repository:
    token: str | None = None  # Its files take this token.
    is_private: bool = False  # So does its API.
    branches: dict = field(default_factory=dict)
    commits: dict = field(default_factory=dict)


class Hub(Server):
    def __init__(self):
        super().__init__(_Handler)
        self.repositories = {}
        self.has_tree = True  # A mirror may lack this API, and state hashes only in ETags.
        self.swapped = {}  # Each of these paths gets other bytes than the stated ones.
        self.cuts = {}  # So many downloads of each of these paths end halfway.
        self.requests = []
        self.downloads = []

    def push(self, name, files, branch="main", **access):
        """Returns the new commit."""
        repository = self.repositories.setdefault(name, Repository(**access))
        blobs = {path: Blob(path, content) for path, content in files.items()}
        listing = [name, branch, *((path, blob.sha256) for path, blob in blobs.items())]
        commit = hashlib.sha1(repr(listing).encode()).hexdigest()
        repository.commits[commit] = blobs
        repository.branches[branch] = commit
        return commit


class _Handler(Handler):
    def do_GET(self):
        hub = self.server.owner
        path = urlsplit(self.path).path
        hub.requests.append(path)
        api = _API.fullmatch(path)
        match = api or _FILE.fullmatch(path)
        repository = hub.repositories.get(match[1]) if match else None
        bearer = self.headers.get("Authorization")
        is_refused = repository and repository.token and bearer != f"Bearer {repository.token}"
        if not repository or (is_refused and repository.is_private):
            return self._refuse(401, "RepoNotFound")
        revision = unquote((api[3] or "main") if api else match[2])
        commit = repository.branches.get(revision, revision)
        if commit not in repository.commits:
            return self._refuse(404, "RevisionNotFound")
        blobs = repository.commits[commit]
        if api and api[2] == "tree":
            return self._send_tree(blobs) if hub.has_tree else self.answer(404)
        if api:
            info = {"id": match[1], "sha": commit, "cardData": {"license": "apache-2.0"}}
            info["siblings"] = [{"rfilename": path} for path in blobs]
            return self.answer(200, json.dumps(info).encode())
        if is_refused:
            return self._refuse(401, "GatedRepo")
        file = unquote(match[3])
        if file not in blobs:
            return self._refuse(404, "EntryNotFound")
        return self._send_file(commit, file, blobs[file])

    def _refuse(self, status, code):
        self.answer(status, b"{}", {"X-Error-Code": code})

    def _send_tree(self, blobs):
        entries = []
        for path, blob in blobs.items():
            entry = {"type": "file", "path": path, "size": blob.size, "oid": blob.sha256[:40]}
            if blob.is_lfs:
                entry["lfs"] = {"oid": blob.sha256, "size": blob.size, "pointerSize": 130}
            entries.append(entry)
        self.answer(200, json.dumps(entries).encode())

    def _send_file(self, commit, path, blob):
        hub = self.server.owner
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked else 0
        self.send_response(206 if asked else 200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", f'"{blob.sha256 if blob.is_lfs else blob.sha256[:40]}"')
        self.send_header("Content-Length", str(blob.size - start))
        if asked:
            self.send_header("Content-Range", f"bytes {start}-{blob.size - 1}/{blob.size}")
        self.end_headers()
        if self.command == "HEAD":
            return
        hub.downloads.append(path)
        source = Blob(path, hub.swapped[path]) if path in hub.swapped else blob
        with source.open() as stream, suppress(ConnectionError):
            stream.seek(start)
            if hub.cuts.get(path):
                hub.cuts[path] -= 1
                self.wfile.write(stream.read((blob.size - start) // 2))
            else:
                shutil.copyfileobj(stream, self.wfile, 2**20)
