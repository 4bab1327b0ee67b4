"""The Pythons that a project allows."""

import pytest

from gen2nix.project import uv_project


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("3", "3.13"),
        (">=3.11,<3.13", "3.12"),
        ("3.11  # team", "3.11"),
        ("cpython@3.12", "3.12"),
        ("3.12.99", "3.12.99"),
        ("3.13t", "3.13t"),
        ("cpython-3.13.5+freethreaded-linux-x86_64-gnu", "3.13.5t"),
    ],
)
def test_python_version_files(tmp_path, text, first):
    (tmp_path / "pyproject.toml").write_text('[project]\nrequires-python = "<3.14"')
    (tmp_path / ".python-version").write_text(text)
    assert uv_project.allowed_pythons(uv_project.Project(tmp_path), None)[0] == first
