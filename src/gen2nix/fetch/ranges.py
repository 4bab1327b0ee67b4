"""Reads parts of a file on a server, without downloading the rest."""

import io
import os
from typing import IO, Any

from urllib3.exceptions import HTTPError

from gen2nix.fetch.client import Client, request_url

_PATIENCE = 15  # A server has this many seconds to answer.
_BLOCK = 2**16


def open_remote(address: str, client: Client) -> IO[bytes]:
    """Raises HTTPError, now or at a read, unless the server gives parts over verified HTTPS."""
    client.logins.learn(address)
    return io.BufferedReader(_RemoteFile(request_url(address), client), _BLOCK)


class _RemoteFile(io.RawIOBase):
    def __init__(self, url: str, client: Client) -> None:
        self._url, self._client, self._position = url, client, 0
        self._size = self._get(0, 1)[1]

    def _get(self, start: int, end: int) -> tuple[bytes, int]:
        """Returns those bytes, and the size of the whole file."""
        headers = {"Range": f"bytes={start}-{end - 1}"}
        with self._client.open(self._url, _PATIENCE, headers, is_hashed=False) as answer:
            part, _, size = answer.headers.get("Content-Range", "").partition("/")
            if answer.status != 206 or part != f"bytes {start}-{end - 1}" or not size.isdecimal():
                raise HTTPError("the server gives no parts of files")
            return answer.read()[: end - start], int(size)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        data = self._get(self._position, end)[0] if end > self._position else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
