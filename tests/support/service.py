"""Asks a web service that a test starts."""

import json
import socket
import subprocess
import time
import urllib.request


def ask(command, path, **options):
    """Starts the command on a free port. Returns its response, or None if it ends without one."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([*command, f"--port={port}"], **options) as server:
        try:
            while server.poll() is None:
                try:
                    return json.load(without_proxy.open(f"http://127.0.0.1:{port}{path}"))
                except OSError:
                    time.sleep(0.1)
        finally:
            server.terminate()
    return None
