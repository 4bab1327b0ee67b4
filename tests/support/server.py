"""What the tests' servers on loopback have in common."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server:
    def __init__(self, handler, tls=None):
        """`tls` is an SSLContext for the server."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.address = f"http{'s' * bool(tls)}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()

    def lacks(self, login):
        """Tells whether the request fails to bring `login`, which is "user:password" or None."""
        expected = login and "Basic " + base64.b64encode(login.encode()).decode()
        return bool(expected) and self.headers.get("Authorization") != expected

    def answer(self, status, body=b"", headers=None, cut=None):
        self.send_response(status)
        usual = {"Content-Length": str(len(body)), "WWW-Authenticate": 'Basic realm="test"'}
        for name, value in ((headers or {}) | usual).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut])
