"""Real packages that other tools need overrides for: init, update, nix build, and no setting."""

import pytest
from support import cases
from support.hosts import as_a_user
from support.images import Box
from support.project import python

CASES = cases.load("cases.toml")
HOST_CASES = cases.load("host-cases.toml")
# CI runs these only in their turns. Each kind has a quicker test too.
SLOW = {"numexpr-build", "pyside6-offscreen", *HOST_CASES} - {
    *("ansible-locale", "collectstatic-dates", "invoke-bash"),
    *("late-wheel-glib", "mssql-foreign-files"),
}

ALL = CASES | HOST_CASES | cases.load("native-cases.toml") | cases.load("runtime-cases.toml")
# These run a program of the host, or read its settings or fonts. So does each case with a `host` script.
NEED_A_HOST = (
    "host-locale jpype-host-jvm late-source-build late-wheel-glib phonemizer-espeak "
    "preloaded-allocator pyinstaller-freeze pyodbc-host-driver weasyprint-fonts"
)


def parameter(name):
    return pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name


def needs_no_host(name):
    case = ALL[name]
    has_script = "host" in case and name != "pyarrow-zones"
    return not (has_script or "Xvfb" in case["check"] or name in NEED_A_HOST.split())


@pytest.mark.parametrize("name", [parameter(name) for name in CASES])
def test_case(name, project):
    case = CASES[name]
    assert python(cases.create(project, case).update_and_build(), case["check"]) == case["expect"]


@pytest.mark.parametrize("name", [parameter(name) for name in HOST_CASES])
def test_host_case(name, project):
    case = HOST_CASES[name]
    done = as_a_user(
        cases.create(project, case).update_and_build(),
        case["check"],
        case.get("host", "true"),
        box=case.get("box", False),
        variables=["PATH=/usr/bin:/bin"],
        status=int("remedy" in case),
    )
    if "remedy" in case:
        assert case["remedy"] in done.stderr.splitlines()[-1]
    else:
        assert done.stdout.strip() == case["expect"]


@pytest.mark.heavy
@pytest.mark.parametrize("name", list(filter(needs_no_host, ALL)))
def test_case_in_the_image(name, project, tmp_path):
    case = ALL[name]
    cases.create(project, case).gen2nix("update")
    with Box(project.build(".#default.image"), tmp_path / "box") as box:
        more = ["--chdir", box.variables["HOME"]]
        assert box.python(case["check"], more) == case["expect"]
