"""Git repositories over HTTP on loopback, with LFS, which can ask for a password."""

import base64
import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.project import Project


class GitServer:
    def __init__(self, folder):
        self.folder = folder
        self.login = None  # This is "user:password".
        self.requests = []
        self.large_files = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.git = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def add(self, name, files, submodules=None):
        """Commits to a repository, and returns its address and the commit.

        `submodules` maps a path to the name of another repository here.
        """
        repository = Project(self.folder / f"{name}.git")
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

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        self.do_GET()

    def do_GET(self):
        git = self.server.git
        git.requests.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        expected = git.login and "Basic " + base64.b64encode(git.login.encode()).decode()
        if expected and self.headers.get("Authorization") != expected:
            self._send(401, {"WWW-Authenticate": 'Basic realm="git"'})
        elif self.path.startswith("/large/"):
            self._send(200, {}, git.large_files[self.path.removeprefix("/large/")])
        elif self.path.endswith("/info/lfs/objects/batch"):
            objects = [
                it | {"actions": {"download": {"href": f"{git.address}/large/{it['oid']}"}}}
                for it in json.loads(body)["objects"]
            ]
            kind = {"Content-Type": "application/vnd.git-lfs+json"}
            self._send(200, kind, json.dumps({"objects": objects}).encode())
        else:
            self._ask_git(git, body)

    def _ask_git(self, git, body):
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(git.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True, check=False
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._send(int(headers.pop("Status", "200").split()[0]), headers, content)

    def _send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
