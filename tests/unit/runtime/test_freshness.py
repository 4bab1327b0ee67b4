"""Python and Nix observe a committed input alike, and only what can change a plan counts."""

import json

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import REPOSITORY, nix_library, run

from gen2nix import data
from gen2nix.gather.inputs import nix_can_parse
from gen2nix.runtime.freshness import Snapshot

WORDS = st.text("ab \"'#[]=\\\né{}$.-:0", max_size=12) | st.just("\n[project]\n2024-01-02")
NUMBERS = st.booleans() | st.integers(-9, 9) | st.floats(0, 9)
SCALARS = WORDS | NUMBERS | st.dates() | st.times() | st.datetimes()
KEYS = st.sampled_from(["a", "index", "link-mode", "a b", "envs", "default", "dev-dependencies"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(KEYS, VALUES, max_size=4)
REAL_LOCKS = sorted((REPOSITORY.parent / "shared/locks").glob("*/uv.lock"))


def observe(root, name):
    return Snapshot(str(root), data.read("inputs.toml")).observe([name])[name]


def assert_nix_agrees(root, names):
    listed = " ".join(map(json.dumps, names))
    expression = (
        f"map (name: builtins.head ({nix_library()}.freshness.digestsOf {root} name)) [ {listed} ]"
    )
    found = json.loads(run(["nix", "eval", "--impure", "--json", "--expr", expression]).stdout)
    for name, digests in zip(names, found, strict=True):
        assert set(digests) == set().union(*observe(root, name).values()), name


@settings(max_examples=60)
@given(uv=TABLES, ruff=TABLES, own=TABLES, texts=st.lists(WORDS), multiline=st.booleans())
def test_nix_and_python_reduce_a_pyproject_alike(tmp_path_factory, uv, ruff, own, texts, multiline):
    listed = [tomlkit.string(text, multiline=multiline) for text in texts]
    tools = {"uv": uv, "ruff": ruff, "gen2nix": {"envs": {"default": own}}}
    root = tmp_path_factory.mktemp("digests")
    text = tomlkit.dumps({"project": {"dependencies": listed}, "tool": tools})
    (root / "pyproject.toml").write_text(text)
    names = ["project:pyproject.toml", "settings:default"] if nix_can_parse(text) else []
    assert_nix_agrees(root, [*names, "text:pyproject.toml"])


@pytest.mark.skipif(
    not REAL_LOCKS, reason="the locks of other projects are not beside this checkout"
)
def test_nix_and_python_reduce_real_projects_alike():
    for lock in REAL_LOCKS:
        names = ["lock:uv.lock"]
        for manifest in lock.parent.rglob("pyproject.toml"):
            assert nix_can_parse(manifest.read_text()), manifest
            names.append(f"project:{manifest.relative_to(lock.parent)}")
        assert_nix_agrees(lock.parent, names)


@pytest.mark.parametrize(
    ("text", "is_parsed"),
    [
        ("a = 2024-01-02T03:04:05.678+01:00\nb = 07:32", True),
        ("[[tool.uv.index]]\nurl = 'a'\n[tool.uv]\nb = 1", True),
        ("a = { b = [\n  1,\n] }  # {,}", True),
        ("a = '\\e'\nb = \"\\\\x\"", True),
        ("a = {\n  b = 1 }", False),
        ("a = { b = 1, }", False),
        ('a = "\\e"', False),
        ('a = "\\x41"', False),
        ('a = "\\u0000"', False),
        ("a = 99999999999999999999", False),
    ],
)
def test_what_nix_cannot_parse_is_known(tmp_path, text, is_parsed):
    assert nix_can_parse(text) == is_parsed
    (tmp_path / "uv.toml").write_text(text)
    assert_nix_agrees(tmp_path, ["project:uv.toml" if is_parsed else "text:uv.toml"])


@pytest.mark.parametrize(
    ("before", "after", "is_change"),
    [
        ('project.dependencies = ["a", "b"]', '[project]\ndependencies = ["b", "a"]', False),
        ("[tool.ruff]\na = 1", "[tool.ruff]\na = 2", False),
        ('[tool.uv]\nlink-mode = "copy"', '[tool.uv]\nlink-mode = "clone"', False),
        ('[tool.uv]\nfind-links = ["a", "b"]', '[tool.uv]\nfind-links = ["b", "a"]', True),
        ('[tool.uv]\nfind-links = ["ab"]', '[tool.uv]\nfind-links = ["a", "b"]', True),
        (
            '[tool.uv]\nexclude-newer = "2026-01-02"',
            '[tool.uv]\nexclude-newer = "2026-01-03"',
            True,
        ),
        ("", "[tool.setuptools_scm]", True),
    ],
)
def test_only_what_can_change_a_plan_counts(tmp_path, before, after, is_change):
    states = []
    for text in (before, after):
        (tmp_path / "pyproject.toml").write_text(text)
        states.append(observe(tmp_path, "project:pyproject.toml"))
    assert (states[0] != states[1]) == is_change


def test_a_snapshot_keeps_the_state_that_it_first_saw(tmp_path):
    (tmp_path / "file").write_text("one")
    snapshot = Snapshot(str(tmp_path))
    first = snapshot.observe(["bytes:file"])
    (tmp_path / "file").write_text("two")
    assert snapshot.observe(["bytes:file"]) == first
    assert Snapshot(str(tmp_path)).changed(first) == ["bytes:file"]
