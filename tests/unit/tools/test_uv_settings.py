import os
import re

import pytest
from support.project import Project

from gen2nix.tools import uv_settings


@pytest.mark.parametrize(
    "present", ["P", "U", "PU", "A", "PA", "Ph", "Uhs", "Phsn", "hs", "Ph-", "Phs_"]
)
def test_the_files_are_found_and_combined_as_uv_shows_it(tmp_path, monkeypatch, present):
    places = {"P": "app/pyproject.toml", "U": "app/uv.toml", "A": "uv.toml", "n": "named.toml"}
    places |= {"h": "home/uv/uv.toml", "s": "system/uv/uv.toml"}
    head = '[project]\nname = "app"\nversion = "1"\n'
    Project(tmp_path).write({places["P"]: head})
    for letter in places.keys() & set(present):
        text = f'config-settings.key = "from-{letter}"\nfind-links = ["links-{letter}"]'
        Project(tmp_path).write({places[letter]: f"{head}[tool.uv]\n" * (letter == "P") + text})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    variables = {"n": ("UV_CONFIG_FILE", str(tmp_path / "named.toml"))}
    variables |= {"-": ("UV_NO_CONFIG", "1"), "_": ("UV_NO_SYSTEM_CONFIG", "1")}
    for letter in variables.keys() & set(present):
        monkeypatch.setenv(*variables[letter])

    shown = Project(tmp_path / "app").uv("sync", "--show-settings").stdout
    ours = uv_settings.combined(uv_settings.in_effect(tmp_path / "app"))
    assert re.findall(r"from-\w", repr(ours)) == re.findall(r"from-\w", shown)
    links = re.findall(r'path: "(.*/links-\w)"', shown)
    assert list(map(os.path.normpath, ours.get("find-links", []))) == links
