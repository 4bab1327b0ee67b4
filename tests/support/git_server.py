"""Git repositories over HTTP on loopback, with LFS, which can ask for a password."""

import hashlib
import json
import os
import subprocess

from support.project import Project
from support.server import Handler, Server


class GitServer(Server):
    def __init__(self, directory):
        self.directory = directory
        self.credentials = None  # With "user:password", every request must bring that.
        self.requests = []
        self.large_files = {}
        super().__init__(_Handler)

    def add(self, name, files, submodules=None):
        """Commits to a repository, and returns its URL and the commit.

        `submodules` maps a path to the name of another repository here.
        """
        repository = Project(self.directory / f"{name}.git")
        repository.write(files)
        repository.git("init", "-q")
        for path, other in (submodules or {}).items():
            repository.git("clone", "-q", f"../{other}.git", path)
            repository.git("submodule", "add", f"../{other}.git", path)
        repository.commit()
        return f"{self.address}/{name}.git", repository.git("rev-parse", "HEAD").strip()

    def pointer_to(self, data):
        """Stores a file in LFS, and returns what a commit holds in its place."""
        oid = hashlib.sha256(data).hexdigest()
        self.large_files[oid] = data
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"


class _Handler(Handler):
    def do_GET(self):
        git = self.server.owner
        git.requests.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.lacks(git.credentials):
            self.answer(401)
        elif self.path.startswith("/large/"):
            self.answer(200, git.large_files[self.path.removeprefix("/large/")])
        elif self.path.endswith("/info/lfs/objects/batch"):
            self._list_large_files(git, body)
        else:
            self._run_http_backend(git, body)

    def _list_large_files(self, git, body):
        objects = json.loads(body)["objects"]
        for entry in objects:
            entry["actions"] = {"download": {"href": f"{git.address}/large/{entry['oid']}"}}
        headers = {"Content-Type": "application/vnd.git-lfs+json"}
        self.answer(200, json.dumps({"objects": objects}).encode(), headers)

    def _run_http_backend(self, git, body):
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(git.directory),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        result = subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True, check=False
        )
        head, _, content = result.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.answer(int(headers.pop("Status", "200").split()[0]), content, headers)
