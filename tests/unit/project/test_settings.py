import pytest

from gen2nix import data
from gen2nix.model.errors import Gen2nixError
from gen2nix.project import settings


def load(tmp_path, text):
    (tmp_path / "pyproject.toml").write_text(f"[tool.gen2nix]\n{text}")
    return settings.load(tmp_path)


def test_shared_keys_are_each_environments_defaults(tmp_path):
    text = 'python = "3.12"\nlibraries.a = "wheel"\nenvs.x.libraries.b = "system"\nenvs.y.python = "3.13"'
    first, second = load(tmp_path, text).values()
    assert (first.python, first.libraries) == ("3.12", {"a": "wheel", "b": "system"})
    assert (second.python, second.libraries) == ("3.13", {"a": "wheel"})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('pyton = "3.12"', "tool.gen2nix.pyton: unknown key. Did you mean 'python'"),
        ("envs.a.import = []", "tool.gen2nix.envs.a.import: unknown key. Did you mean 'imports'"),
        ("packages.a.system_libraries = []", "Did you mean 'system-libraries'"),
        ("python = 3.10", "put it in quotes"),
        ('gpus = ["9.0"]', 'should look like "sm_90"'),
        ('imports = ["os; x"]', "should look like"),
        ('envs."../x" = {}', "cannot name an environment"),
        ("envs = 1", "must be a table"),
        ('models."https://hub.example/a/b" = {}', 'should look like "Organisation/model"'),
        ('models."a/b" = "main"', 'should be a table, such as { revision = "main" }'),
        ('models."a/b".revison = "v1"', "Did you mean 'revision'"),
        ('models."a/b".revision = "../x"', "plain relative path"),
        ('models."a/b" = {}\nvariables.HF_HUB_CACHE = "/x"', "`models` setting decides"),
        ('data.DB.url = "db.csv"', 'should look like "https://'),
        ('data.DB.url = "https://me:secret@files.example/db"', "the URL has credentials"),
        ('data.DB.url = "https://files.example/db?license_key=a"', "the URL has credentials"),
        ('data.DB.url = "https://files.example:abc/db"', "data.DB.url: Port"),
        ('image.name = "search:1.4"', "without the tag"),
        ("image.ports = [65536]", "should be a port"),
        ("image.ports = [true]", "should be a port"),
        ("jit = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, words):
    with pytest.raises(Gen2nixError) as error:
        load(tmp_path, text)
    assert words in str(error.value)


def test_the_users_rules_add_to_ours(tmp_path):
    chosen = load(tmp_path, 'packages.PsycoPG2.system-libraries = ["libz.so.1"]')["default"]
    assert data.rules("psycopg2", chosen).system_libraries == ["libpq.so.5", "libz.so.1"]


def test_every_package_in_our_table_is_valid_and_has_a_reason():
    for name in data.read("packages.toml"):
        example = name.replace("*", "").replace("[26]", "6").replace("[56]", "6")
        assert data.rules(example, settings.Environment(), "0.0.1").reason
