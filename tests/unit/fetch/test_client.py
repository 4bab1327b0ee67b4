import io
import os
import random
from contextlib import closing

import pytest
from support import certificates
from support.index import Index
from urllib3.exceptions import HTTPError, SSLError

from gen2nix.fetch.client import Client, Connection, open_remote
from gen2nix.model.errors import Gen2nixError

WHEEL = ("a.whl", b"content")


@pytest.fixture
def https_index(tmp_path):
    """An index whose authority is in ca.pem, and which no client trusts by default."""
    tls, _ = certificates.for_loopback(tmp_path)
    with closing(Index(tls)) as served:
        served.add(WHEEL)
        yield served


def client_for(server, connection):
    client = Client()
    client.connections[f"{server.address}/"] = connection
    return client


def get(client, server):
    with client.open(f"{server.address}/files/a.whl", 5) as response:
        return response.read()


def test_redirects_with_credentials_in_a_cycle_and_to_nowhere(index):
    storage = index.beside("storage")
    storage.login = "ann:s3cret"
    storage.add(WHEEL)
    index.moved_to = storage.address.replace("//", "//ann:s3cret@")
    assert get(Client(), index) == b"content"
    index.moved_to = index.address
    with pytest.raises(HTTPError, match="in a cycle"):
        get(Client(), index)
    index.moved_to = "http://127.0.0.1:port"
    with pytest.raises(HTTPError, match="no URL"):
        get(Client(), index)


def test_a_range_in_no_proxy_and_a_proxy_that_cannot_be_read(index, monkeypatch):
    index.add(WHEEL)
    monkeypatch.setenv("http_proxy", f"http://ann:s3/cret@{index.host}")
    monkeypatch.setenv("no_proxy", "other.example, 127.0.0.0/8")
    assert get(Client(), index) == b"content"
    monkeypatch.setenv("no_proxy", "10.0.0.0/8")
    with pytest.raises(Gen2nixError, match="%2F") as caught:
        get(Client(), index)
    assert "s3" not in str(caught.value)


def test_a_connection_serves_its_own_urls_and_their_redirects_alone(index, https_index):
    client = client_for(index, Connection(verifies=False))
    index.moved_to = https_index.address
    assert client.is_needed(f"{index.address}/files/a.whl")
    assert get(client, index) == b"content"
    assert not client.is_needed(f"{https_index.address}/files/a.whl")
    with pytest.raises(SSLError):
        get(client, https_index)


def test_a_connection_trusts_a_directory_of_certificates(https_index, tmp_path):
    directory = tmp_path / "authorities"
    directory.mkdir()
    (tmp_path / "ca.pem").rename(directory / "company.pem")
    client = client_for(https_index, Connection(certificates=str(directory)))
    assert get(client, https_index) == b"content"


def test_no_range_is_taken_over_a_connection_that_does_not_verify(https_index):
    https_index.gives_ranges = True
    client = client_for(https_index, Connection(verifies=False))
    with pytest.raises(HTTPError, match="not verified"):
        open_remote(f"{https_index.address}/files/a.whl", client)


def test_a_remote_file_reads_as_a_local_one(https_index, tmp_path):
    chance = random.Random(17)
    data = chance.randbytes(300_000)
    https_index.files["data"] = data
    https_index.gives_ranges = True
    client = client_for(https_index, Connection(certificates=str(tmp_path / "ca.pem")))
    remote = open_remote(f"{https_index.address}/files/data", client)
    local = io.BytesIO(data)
    for _ in range(100):
        offset = chance.randrange(len(data) + 10)
        size = chance.choice([-1, 0, 1, 5000, 100_000])
        position = chance.choice([(offset, os.SEEK_SET), (-min(offset, len(data)), os.SEEK_END)])
        assert remote.seek(*position) == local.seek(*position)
        assert remote.read(size) == local.read(size)
