"""The suites of real packages in tests/cases."""

import tomllib

from support.project import REPOSITORY


def load(file):
    return tomllib.loads((REPOSITORY / "tests/cases" / file).read_text())["case"]


def create(project, case):
    version = case.get("python", "3.12")
    project.write({".python-version": version})
    more = f'[tool.uv]\nexclude-newer = "2026-06-01"\n{case.get("uv", "")}'
    pythons = case.get("requires-python", f"=={version.rstrip('t')}.*")
    return project.create(case["dependencies"], more=more, python=pythons)
