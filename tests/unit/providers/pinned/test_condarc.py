import pytest

from gen2nix.fetch.client import Connection
from gen2nix.model.errors import Gen2nixError
from gen2nix.providers.pinned import condarc

# Each file wins over those before it.
RANKED_FILES = [
    "root/.condarc",
    ".config/conda/condarc",
    ".conda/condarc.d/mirror.yaml",
    ".condarc",
    ".config/mamba/mambarc",
    ".mambarc",
    "CONDARC.yml",
    "MAMBARC.yml",
]


def test_the_files_rank_as_they_do_for_micromamba(home, monkeypatch):
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(home.directory / "root"))
    for number, file in enumerate(RANKED_FILES):
        home.write({file: f"channel_alias: https://{number}.example"})
        if file.endswith("RC.yml"):
            monkeypatch.setenv(file.removesuffix(".yml"), str(home.directory / file))
        assert condarc.read().mirrors() == [f"https://{number}.example/conda-forge"]


def test_tables_of_several_files_are_joined(home):
    home.write({".condarc": "custom_channels: {conda-forge: 'https://a.example'}"})
    home.write({".mambarc": "custom_channels: {other: 'https://b.example'}"})
    assert condarc.read().mirrors() == ["https://a.example/conda-forge"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "\nchannel_alias: [https://a.example/t/s3cret",
            r"\.condarc is not valid YAML. Fix line 2",
        ),
        ("channel_alias: https://a.example/t/s3cret".encode("utf-16"), "Save it as UTF-8"),
        ("channel_alias=https://a.example/t/s3cret", "no YAML table"),
        ("channel_alias: [https://a.example/t/s3cret]", r"\.condarc: `channel_alias` has a value"),
        ("channel_alias: https://ann:s3cret/x@a.example", "%2F"),
    ],
)
def test_a_faulty_file_is_named_and_not_quoted(home, text, cause):
    home.write({".condarc": text})
    with pytest.raises(Gen2nixError, match=cause) as caught:
        condarc.read().mirrors()
    assert "s3cret" not in str(caught.value)


def test_a_file_as_people_type_it(home):
    text = b'# M\xfcller\r\nchannel_alias:\thttps://a.example:8/@b\t# why\r\nssl_verify: "yes"\r\n---\r\n'
    home.write({".condarc": text})
    assert condarc.read().mirrors() == ["https://a.example:8/@b/conda-forge"]
    assert condarc.read().certificates is None


def test_a_connection_has_the_proxy_of_its_host_and_the_named_certificates(home):
    proxies = "{https: 'http://all.example', 'https://a.example': 'http://only-a.example'}"
    home.write({".condarc": f"proxy_servers: {proxies}\nssl_verify: ~/ca.pem", "ca.pem": ""})
    settings = condarc.read()
    certificates = str(home.directory / "ca.pem")
    expected = Connection("http://only-a.example", certificates)
    assert settings.connection("https://a.example/conda-forge") == expected
    assert settings.connection("https://b.example/conda-forge").proxy == "http://all.example"
