"""If uv can lock from an index, `update` can fetch from it, and leaves no credentials anywhere."""

import os
import ssl
from contextlib import closing

import pytest
from support import certificates
from support.index import Index
from support.project import Project, closure, python, run
from support.wheels import wheel

PASSWORD = "s3cret-Passw0rd"
CREDENTIALS = f"ann:{PASSWORD}"


def with_credentials(url, credentials=CREDENTIALS):
    return url.replace("//", f"//{credentials}@", 1)


def assert_nowhere(secrets, project, runs, environment=None):
    for result in runs:
        for secret in secrets:
            assert secret not in result.stdout + result.stderr
    paths = [project.generated, project.directory / ".gen2nix", project.directory / "uv.lock"]
    if environment:
        paths += [environment, *closure(project.nix("eval", "--raw", ".#default.drvPath").stdout)]
    patterns = [f"-e{secret}" for secret in secrets]
    assert run(["grep", "-rlF", *patterns, *paths], status=1).stdout == ""


@pytest.mark.small
def test_two_indexes_on_one_host_have_their_own_credentials(project, index, unique):
    first = index.beside("one")
    second = index.beside("two")
    first.login = CREDENTIALS
    second.login = "bob:other p@ss/word"
    first.add(wheel("ones", {"ones.py": f"v = 1\n{unique}"}))
    name = second.add(wheel("twos", {"twos.py": f"v = 2\n{unique}"}))

    def from_index(package, label, url):
        table = f'[[tool.uv.index]]\nname = "{label}"\nurl = "{url}"\nexplicit = true\n'
        return f'[tool.uv.sources]\n{package} = {{ index = "{label}" }}\n{table}'

    member = '[project]\nname = "member"\nversion = "1"\ndependencies = ["twos"]\n'
    project.write({"member/pyproject.toml": member + from_index("twos", "the-second", second.url)})
    more = '[tool.uv.workspace]\nmembers = ["member"]\n' + from_index("ones", "first", first.url)
    env = {
        "UV_INDEX_FIRST_USERNAME": "ann",
        "UV_INDEX_FIRST_PASSWORD": PASSWORD,
        "UV_INDEX_THE_SECOND_USERNAME": "bob",
        "UV_INDEX_THE_SECOND_PASSWORD": "other p@ss/word",
    }
    project.create(["ones"], more=more).uv("lock", env=env)

    second.faults[name] = [403, None]
    runs = [project.gen2nix("update", env=env, status=status) for status in (2, 0)]
    environment = project.build()
    assert python(environment, "import ones, twos; print(ones.v, twos.v)") == "1 2"
    assert first.logins_seen == {first.login}
    assert second.logins_seen == {second.login}
    assert_nowhere([PASSWORD, "p@ss", "p%40ss"], project, runs, environment)


def index_table(url, more=""):
    return f'[[tool.uv.index]]\nname = "local"\nurl = "{url}"\n{more}'


def set_up_credentials(name, index, home, project):
    """Returns the project's settings and the shell's variables for one way of logging in."""
    plain = index_table(index.url)
    private = f'[[index]]\nurl = "{with_credentials(index.url)}"'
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
        if name == "keyring":
            table = index_table(with_credentials(index.url, "ann"))
        else:
            table = index_table(index.url, 'authenticate = "always"')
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
        return "", {"UV_INDEX": with_credentials(index.url, PASSWORD)}
    if name == "find-links":
        return "", {"UV_FIND_LINKS": with_credentials(f"{index.url}/private/")}
    return plain, {"UV_INDEX": f"local={with_credentials(index.url)}"}


@pytest.mark.parametrize(
    "name",
    [
        "url",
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
    index.login = CREDENTIALS
    file = index.add(wheel("private", {"private.py": unique}))
    (tmp_path / "home").mkdir()
    more, env = set_up_credentials(name, index, Project(tmp_path / "home"), project)
    project.create(["private"], more=more).uv("lock", env=env)
    index.downloads.clear()
    result = project.gen2nix("update", env=env)
    assert file in index.downloads
    assert_nowhere([PASSWORD], project, [result])


def test_credentials_do_not_follow_a_download_to_another_server(project, index, unique):
    with closing(Index()) as storage:
        built = wheel("private", {"private.py": unique})
        index.add(built)
        index.login = CREDENTIALS
        index.moved_to = storage.address
        name = storage.add(built)
        env = {"UV_INDEX_LOCAL_USERNAME": "ann", "UV_INDEX_LOCAL_PASSWORD": PASSWORD}
        project.create(["private"], index=index).uv("lock", env=env)
        storage.downloads.clear()
        project.gen2nix("update", env=env)
        assert storage.downloads == [name]
        assert storage.logins_seen == set()


def test_a_way_that_only_uv_has_is_named(project, index, unique):
    name = index.add(wheel("signed", {"signed.py": unique}))
    project.create(["signed"], index=index).uv("lock")
    index.faults[name] = [403]
    env = {"UV_S3_ENDPOINT_URL": index.address}
    message = project.gen2nix("update", "--frozen", env=env, status=2).stderr
    assert "uv signs its requests for UV_S3_ENDPOINT_URL, and gen2nix cannot" in message


def test_a_server_that_compresses_and_an_apostrophe_in_a_password(project, index, unique):
    index.login = "ann:it's-s3cret"
    index.compresses = True
    name = index.add(wheel("packed", {"packed.py": f"v = 1\n{unique}"}))
    url = with_credentials(f"{index.address}/files/{name}", index.login)
    project.create(["packed"], more=f'[tool.uv.sources]\npacked = {{ url = "{url}" }}')
    assert python(project.update_and_build(), "import packed; print(packed.v)") == "1"


def test_the_proxy_of_uvs_settings(project, index, unique):
    name = index.add(wheel("behind", {"behind.py": unique}))
    # Nothing listens on that port, and as a proxy the index answers for any URL.
    closed = Index()
    closed.close()
    more = f'[tool.uv]\nhttp-proxy = "{index.address}"\n{index_table(closed.url)}'
    project.create(["behind"], more=more).uv("lock")
    index.downloads.clear()
    project.gen2nix("update")
    assert name in index.downloads


@pytest.mark.parametrize("way", ["client-certificate", "insecure-host"])
def test_a_server_with_certificates_of_its_own(project, tmp_path, unique, way):
    tls, trusted = certificates.for_loopback(tmp_path)
    if way == "client-certificate":
        tls.load_verify_locations(tmp_path / "ca.pem")
        tls.verify_mode = ssl.CERT_REQUIRED
        client_certificate = certificates.issue(tmp_path, "client")
        env = {"SSL_CERT_FILE": str(trusted), "SSL_CLIENT_CERT": str(client_certificate)}
        settings = ""
    else:
        env = {}
        settings = '[tool.uv]\nallow-insecure-host = ["127.0.0.1"]\n'
    with closing(Index(tls)) as index:
        name = index.add(wheel("guarded", {"guarded.py": unique}))
        project.create(["guarded"], index=index, more=settings).uv("lock", env=env)
        if way == "client-certificate":
            assert "SSL_CERT_FILE" in project.gen2nix("update", "--frozen", status=2).stderr
        index.downloads.clear()
        project.gen2nix("update", env=env)
        assert name in index.downloads
