"""A certificate for servers on loopback, from an authority that only a test trusts."""

import os
import ssl
from pathlib import Path

from support.project import run


def for_loopback(directory):
    """Returns a server's SSLContext, and a file for SSL_CERT_FILE that trusts it too."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
    script = f"""{new} -subj /CN=ca -keyout ca.key -out ca.pem
        {new} -subj /CN=server {signed} -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"""
    run(["sh", "-ec", script], cwd=directory)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(directory / "cert", directory / "key")
    usual = Path(os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"))
    trusted = directory / "trusted.pem"
    trusted.write_bytes(usual.read_bytes() + (directory / "ca.pem").read_bytes())
    return tls, trusted
