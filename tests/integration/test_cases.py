"""Real packages that other tools need overrides for: init, update, nix build, and no setting."""

import tomllib

import pytest
from support.project import REPOSITORY, python

CASES = tomllib.loads((REPOSITORY / "tests/cases/cases.toml").read_text())["case"]


@pytest.mark.parametrize("name", CASES)
def test_case(name, project):
    case = CASES[name]
    project.create(
        case["dependencies"],
        python=case.get("requires-python", "==3.12.*"),
        more=f'[tool.uv]\nexclude-newer = "2026-06-01"\n{case.get("uv", "")}',
    )
    project.write({".python-version": "3.12\n"})
    assert python(project.update_and_build(), case["check"]) == case["expect"]
