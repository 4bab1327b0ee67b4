"""Certificates for servers and clients on loopback, from an authority that only a test trusts."""

import os
import ssl
from pathlib import Path

from support.project import run

_NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
_SIGNED = (
    "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
)


def for_loopback(directory):
    """Returns a server's SSLContext, and a file for SSL_CERT_FILE that trusts it too.

    The authority's own certificate is ca.pem in the directory.
    """
    run(f"{_NEW} -subj /CN=ca -keyout ca.key -out ca.pem".split(), cwd=directory)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(issue(directory, "server"))
    usual = Path(os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"))
    trusted = directory / "trusted.pem"
    trusted.write_bytes(usual.read_bytes() + (directory / "ca.pem").read_bytes())
    return tls, trusted


def issue(directory, name):
    """Returns a file with a new certificate and its key, from the authority of `for_loopback`."""
    command = f"{_NEW} {_SIGNED} -subj /CN={name} -keyout {name}.key -out {name}.crt"
    run(command.split(), cwd=directory)
    certificate = (directory / f"{name}.crt").read_text()
    key = (directory / f"{name}.key").read_text()
    file = directory / f"{name}.pem"
    file.write_text(certificate + key)
    return file
