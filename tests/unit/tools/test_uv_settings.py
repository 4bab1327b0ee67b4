import os
import re

import pytest
from support.project import Project

from gen2nix.tools import uv_settings

FILES = {
    "pyproject": "app/pyproject.toml",
    "beside": "app/uv.toml",
    "above": "uv.toml",
    "named": "named.toml",
    "user": "home/uv/uv.toml",
    "system": "system/uv/uv.toml",
}
PROJECT_TABLE = '[project]\nname = "app"\nversion = "1"\n'


@pytest.mark.parametrize(
    ("places", "switch"),
    [
        ("pyproject", None),
        ("beside", None),
        ("pyproject beside", None),
        ("above", None),
        ("pyproject above", None),
        ("pyproject user", None),
        ("beside user system", None),
        ("pyproject user system named", None),
        ("user system", None),
        ("pyproject user", "UV_NO_CONFIG"),
        ("pyproject user system", "UV_NO_SYSTEM_CONFIG"),
    ],
)
def test_the_files_are_found_and_combined_as_uv_shows_it(tmp_path, monkeypatch, places, switch):
    files = {FILES["pyproject"]: PROJECT_TABLE}
    for place in places.split():
        text = f'config-settings.key = "from-{place}"\nfind-links = ["links-{place}"]'
        if place == "pyproject":
            text = f"{PROJECT_TABLE}[tool.uv]\n{text}"
        files[FILES[place]] = text
    Project(tmp_path).write(files)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    if "named" in places:
        monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / FILES["named"]))
    if switch:
        monkeypatch.setenv(switch, "1")

    shown = Project(tmp_path / "app").uv("sync", "--show-settings").stdout
    ours = uv_settings.combined(uv_settings.in_effect(tmp_path / "app"))
    assert re.findall(r"from-\w+", repr(ours)) == re.findall(r"from-\w+", shown)
    links = re.findall(r'path: "(.*/links-\w+)"', shown)
    assert [os.path.normpath(link) for link in ours.get("find-links", [])] == links
