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
        scheme = "https" if tls else "http"
        self.address = f"{scheme}://{self.host}"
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

    def lacks(self, credentials):
        """Tells whether the request fails to bring the credentials: "user:password", or None."""
        if not credentials:
            return False
        expected = "Basic " + base64.b64encode(credentials.encode()).decode()
        return self.headers.get("Authorization") != expected

    def answer(self, status, body=b"", headers=None, cut=None):
        """With `cut`, only so many bytes of the body are sent."""
        self.send_response(status)
        usual = {"Content-Length": str(len(body)), "WWW-Authenticate": 'Basic realm="test"'}
        for name, value in ((headers or {}) | usual).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut])
