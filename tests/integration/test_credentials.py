"""If uv can lock from an index, `update` can fetch from it, and no login is left anywhere."""

import os
import ssl
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.index import Index
from support.project import Project, closure, python, run
from support.wheels import wheel
from urllib3.exceptions import HTTPError

from gen2nix.fetch.client import Client
from gen2nix.fetch.credentials import Credentials, _basic, without_credentials
from gen2nix.model.errors import Gen2nixError

PASSWORD = "s3cret-Passw0rd"
LOGIN = f"ann:{PASSWORD}"


def with_login(url, login=LOGIN):
    return url.replace("//", f"//{login}@", 1)


def assert_nowhere(secrets, project, runs, environment=None):
    assert not [it for done in runs for it in secrets if it in done.stdout + done.stderr]
    places = [project.generated, project.directory / ".gen2nix", project.directory / "uv.lock"]
    if environment:
        places += [environment, *closure(project.nix("eval", "--raw", ".#default.drvPath").stdout)]
    patterns = [f"-e{secret}" for secret in secrets]
    assert run(["grep", "-rlF", *patterns, *places], status=1).stdout == ""


@pytest.mark.small
def test_two_indexes_on_one_host_have_a_login_each(project, index, unique):
    first, second = index.beside("one"), index.beside("two")
    first.login, second.login = LOGIN, "bob:other p@ss/word"
    first.add(wheel("ones", {"ones.py": f"v = 1\n{unique}"}))
    name = second.add(wheel("twos", {"twos.py": f"v = 2\n{unique}"}))

    def taking(package, label, url):
        table = f'[[tool.uv.index]]\nname = "{label}"\nurl = "{url}"\nexplicit = true\n'
        return f'[tool.uv.sources]\n{package} = {{ index = "{label}" }}\n{table}'

    member = '[project]\nname = "member"\nversion = "1"\ndependencies = ["twos"]\n'
    project.write({"member/pyproject.toml": member + taking("twos", "the-second", second.url)})
    more = '[tool.uv.workspace]\nmembers = ["member"]\n' + taking("ones", "first", first.url)
    env = {"UV_INDEX_FIRST_USERNAME": "ann", "UV_INDEX_FIRST_PASSWORD": PASSWORD}
    env |= {
        "UV_INDEX_THE_SECOND_USERNAME": "bob",
        "UV_INDEX_THE_SECOND_PASSWORD": "other p@ss/word",
    }
    project.create(["ones"], more=more).uv("lock", env=env)

    second.faults[name] = [403, None]
    runs = [project.gen2nix("update", env=env, status=status) for status in (2, 0)]
    environment = project.build()
    assert python(environment, "import ones, twos; print(ones.v, twos.v)") == "1 2"
    assert (first.logins_seen, second.logins_seen) == ({first.login}, {second.login})
    assert_nowhere([PASSWORD, "p@ss", "p%40ss"], project, runs, environment)


def as_index(url, more=""):
    return f'[[tool.uv.index]]\nname = "local"\nurl = "{url}"\n{more}'


def way(name, index, home, project):
    """Returns the project's settings and the shell's variables for one way of logging in."""
    plain, private = as_index(index.url), f'[[index]]\nurl = "{with_login(index.url)}"'
    if name == "netrc":
        home.write({"netrc": f"machine 127.0.0.1 login ann password {PASSWORD}\n"})
        return plain, {"NETRC": str(home.directory / "netrc")}
    if name == "uv-auth":
        env = {"UV_CREDENTIALS_DIR": str(home.directory)}
        home.uv("auth", "login", index.address, "--username=ann", f"--password={PASSWORD}", env=env)
        return plain, env
    if name.startswith("keyring"):
        answer = f'[ "$3" = ann ] || echo ann; [ "$2" = "{index.url}" ] && echo {PASSWORD}'
        home.write({"bin/keyring": f"#!/bin/sh\n{answer}\n"})
        (home.directory / "bin/keyring").chmod(0o755)
        always = as_index(index.url, 'authenticate = "always"')
        table = as_index(with_login(index.url, "ann")) if name == "keyring" else always
        path = f"{home.directory}/bin:{os.environ['PATH']}"
        return f'[tool.uv]\nkeyring-provider = "subprocess"\n{table}', {"PATH": path}
    if name == "parents-uv-toml":
        Project(project.directory.parent).write({"uv.toml": private})
        return "", {}
    if name == "users-uv-toml":
        home.write({"uv/uv.toml": private})
        return "", {"XDG_CONFIG_HOME": str(home.directory)}
    if name == "token":
        index.login = f"{PASSWORD}:"
        return "", {"UV_INDEX": with_login(index.url, PASSWORD)}
    if name == "find-links":
        return "", {"UV_FIND_LINKS": with_login(f"{index.url}/private/")}
    return plain, {"UV_INDEX": f"local={with_login(index.url)}"}


@pytest.mark.parametrize(
    "name",
    [
        "address",
        "token",
        "netrc",
        pytest.param("uv-auth", marks=pytest.mark.small),
        "keyring",
        "keyring-without-user",
        "parents-uv-toml",
        "users-uv-toml",
        "find-links",
    ],
)
def test_each_way_of_logging_in(project, index, tmp_path, unique, name):
    index.login = LOGIN
    file = index.add(wheel("private", {"private.py": unique}))
    (tmp_path / "home").mkdir()
    more, env = way(name, index, Project(tmp_path / "home"), project)
    project.create(["private"], more=more).uv("lock", env=env)
    index.downloads.clear()
    done = project.gen2nix("update", env=env)
    assert file in index.downloads
    assert_nowhere([PASSWORD], project, [done])


def test_a_login_does_not_follow_a_download_to_another_server(project, index, unique):
    storage = Index()
    try:
        built = wheel("private", {"private.py": unique})
        index.add(built)
        index.login, index.moved_to = LOGIN, storage.address
        name = storage.add(built)
        env = {"UV_INDEX_LOCAL_USERNAME": "ann", "UV_INDEX_LOCAL_PASSWORD": PASSWORD}
        project.create(["private"], index=index).uv("lock", env=env)
        storage.downloads.clear()
        project.gen2nix("update", env=env)
        assert (storage.downloads, storage.logins_seen) == ([name], set())
    finally:
        storage.close()


def test_a_way_that_only_uv_has_is_named(project, index, unique):
    name = index.add(wheel("signed", {"signed.py": unique}))
    project.create(["signed"], index=index).uv("lock")
    index.faults[name] = [403]
    env = {"UV_S3_ENDPOINT_URL": index.address}
    message = project.gen2nix("update", "--frozen", env=env, status=2).stderr
    assert "uv signs its requests for UV_S3_ENDPOINT_URL, and gen2nix cannot" in message


def test_a_server_that_compresses_and_an_apostrophe_in_a_password(project, index, unique):
    index.login, index.compresses = "ann:it's-s3cret", True
    name = index.add(wheel("packed", {"packed.py": f"v = 1\n{unique}"}))
    address = with_login(f"{index.address}/files/{name}", index.login)
    project.create(["packed"], more=f'[tool.uv.sources]\npacked = {{ url = "{address}" }}')
    assert python(project.update_and_build(), "import packed; print(packed.v)") == "1"


def test_redirects_with_a_login_in_a_cycle_and_to_nowhere(index):
    storage = index.beside("storage")
    storage.login = LOGIN
    storage.add(("a.whl", b"content"))

    def get(moved_to):
        index.moved_to = moved_to
        with Client().open(f"{index.address}/files/a.whl", 5) as response:
            return response.read()

    assert get(with_login(storage.address)) == b"content"
    with pytest.raises(HTTPError, match="in a cycle"):
        get(index.address)
    with pytest.raises(HTTPError, match="no URL"):
        get("http://127.0.0.1:port")


def test_a_range_in_no_proxy_and_a_proxy_that_cannot_be_read(index, monkeypatch):
    url = f"{index.address}/files/{index.add(('a.whl', b'content'))}"
    monkeypatch.setenv("http_proxy", "http://ann:s3/cret@127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "other.example, 127.0.0.0/8")
    with Client().open(url, 5) as response:
        assert response.read() == b"content"
    monkeypatch.setenv("no_proxy", "10.0.0.0/8")
    with pytest.raises(Gen2nixError, match="%2F") as caught, Client().open(url, 5):
        pass
    assert "s3" not in str(caught.value)


def test_the_proxy_of_uvs_settings(project, index, unique):
    name = index.add(wheel("behind", {"behind.py": unique}))
    # Nothing listens on that port, and the index answers for any address that it is asked as a proxy.
    closed = Index()
    closed.close()
    more = f'[tool.uv]\nhttp-proxy = "{index.address}"\n{as_index(closed.url)}'
    project.create(["behind"], more=more).uv("lock")
    index.downloads.clear()
    project.gen2nix("update")
    assert name in index.downloads


@pytest.mark.parametrize("way", ["client-certificate", "insecure-host"])
def test_a_server_with_certificates_of_its_own(project, tmp_path, unique, way):
    def make(name, *flags):
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ed25519",
            "-nodes",
            "-subj",
            f"/CN={name}",
        ]
        run([*command, "-keyout", f"{name}.key", "-out", f"{name}.crt", *flags], cwd=tmp_path)
        parts = [(tmp_path / f"{name}.{it}").read_text() for it in ("crt", "key")]
        (tmp_path / f"{name}.pem").write_text("".join(parts))
        return str(tmp_path / f"{name}.pem")

    make("authority")
    signed = ["-CA", "authority.crt", "-CAkey", "authority.key"]
    signed += ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(make("server", *signed))
    env, more = {}, '[tool.uv]\nallow-insecure-host = ["127.0.0.1"]\n'
    if way == "client-certificate":
        tls.load_verify_locations(tmp_path / "authority.crt")
        tls.verify_mode = ssl.CERT_REQUIRED
        with open(os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt")) as usual:
            (tmp_path / "all").write_text(usual.read() + (tmp_path / "authority.crt").read_text())
        env = {"SSL_CERT_FILE": str(tmp_path / "all"), "SSL_CLIENT_CERT": make("client", *signed)}
        more = ""
    index = Index(tls)
    try:
        name = index.add(wheel("guarded", {"guarded.py": unique}))
        project.create(["guarded"], index=index, more=more).uv("lock", env=env)
        if env:
            assert "SSL_CERT_FILE" in project.gen2nix("update", "--frozen", status=2).stderr
        index.downloads.clear()
        project.gen2nix("update", env=env)
        assert name in index.downloads
    finally:
        index.close()


SEGMENTS = st.lists(st.sampled_from(["a", "ab", "a@b"]), max_size=3).map(tuple)


@given(st.sets(SEGMENTS, min_size=1), SEGMENTS)
def test_a_file_gets_the_login_of_the_nearest_index_above_it(roots, directory):
    def address(parts, *more):
        return "/".join(["https://host.example", *parts, *more])

    logins = Credentials()
    logins.learn(
        [with_login(address(it, "simple"), quote(f"u:pw-{'-'.join(it)}", ":")) for it in roots]
    )
    above = [root for root in roots if directory[: len(root)] == root]
    first = next(logins.to_try(address(directory, "x.whl")))
    assert first == (_basic("u", f"pw-{'-'.join(max(above, key=len))}") if above else None)
    assert not logins.are_needed(address(directory, "x.whl").replace("example", "example:8443"))


def test_a_repository_gets_only_its_own_login(monkeypatch):
    monkeypatch.setenv("TOKEN", "t0k")
    logins = Credentials()
    logins.learn(
        ["a @ git+https://u:${TOKEN}@git.example/org/a.git@v1", "https://i:pw@git.example"]
    )
    assert logins.added_to("https://git.example/org/a") == "https://u:t0k@git.example/org/a"
    assert logins.added_to("https://git.example/org/b.git") == "https://git.example/org/b.git"


@pytest.mark.parametrize(
    ("given", "public"),
    [
        ("https://u:p@ss@h.example/a@1.whl", "https://h.example/a@1.whl"),
        ("https://h.example/t/tk-1/forge/noarch/a.conda", "https://h.example/forge/noarch/a.conda"),
        ("https://h.example/t/torch/torch-1.tar.bz2", "https://h.example/t/torch/torch-1.tar.bz2"),
        ("ssh://git@h.example/a.git", "ssh://git@h.example/a.git"),
    ],
)
def test_what_is_written_down_of_an_address(given, public):
    assert without_credentials(given) == public
