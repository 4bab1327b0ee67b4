"""What a package's modules run and open."""

import pytest

from gen2nix.inspect.usage import Usage

RUNS = b"import subprocess\nsubprocess.run(['ffmpeg', '-i', name])\n"
STARTS = b"import subprocess\nsubprocess.run(['pg_ctl', 'start'])\n"
LOOKS = b"for name in ['libopenblas']: CDLL(find(name), mode=os.RTLD_NOLOAD)\n"
FILLER = b"x = 1\n" * 100


@pytest.mark.parametrize(
    ("name", "summary", "modules", "expected"),
    [
        ("clips", "A wrapper for FFmpeg", {"a/b.py": RUNS, "a/c.py": FILLER}, {"ffmpeg": False}),
        ("clips", "", {"a/__init__.py": b"from .b import *", "a/b.py": RUNS}, {"ffmpeg": False}),
        ("web", "", {"a/__init__.py": b"", "a/b.py": RUNS}, {"ffmpeg": True}),
        ("web", "", {"a/__init__.py": RUNS, "a/b.py": FILLER}, {"ffmpeg": True}),
        ("web", "", {"a.py": RUNS.replace(b"ffmpeg", b"git")}, {}),
        ("gitpython", "", {"a.py": RUNS.replace(b"ffmpeg", b"git")}, {"git": False}),
        ("dot-env", "A dot file", {"a.py": b"import subprocess\nstyle = 'dot'"}, {}),
        ("gpus", "", {"a.py": b"CDLL(name)\n\nfields = ['uuid']"}, {}),
        ("ids", "", {"a.py": b"for name in ['uuid']: CDLL(name)"}, {"uuid": False}),
        ("ghostscript", "", {"a.py": b"find_library('gs')"}, {"gs": False}),
        ("gitpython", "", {"a.py": b"os.popen('which ' + 'git')"}, {"git": False, "which": False}),
        ("web", "", {"a.py": b"os.popen('which ' + 'git')"}, {}),
        ("a", "", {"a.py": b"from gi.repository import (\n Gst, Mine)"}, {"Gst": False}),
        ("a", "", {"a.py": b"gi.require_version('Gtk', '4.0')"}, {"Gtk-4.0": False}),
        ("pg", "A PostgreSQL driver", {"a.py": STARTS}, {"pg_ctl": True}),
        ("pg", "Fixtures for PostgreSQL", {"a.py": STARTS}, {"pg_ctl": False}),
        ("pg", "Types of PostgreSQL", {"a.py": b"import subprocess\nuser = 'postgres'"}, {}),
        ("pools", "", {"a.py": LOOKS + b"# Not dlopen(NULL)."}, {}),
        ("pools", "", {"a.py": LOOKS + b"CDLL(name)"}, {"openblas": False}),
        ("ffmpeg-words", "", {"a.py": b"name = 'ffmpeg'"}, {}),
    ],
)
def test_whether_a_need_at_run_time_is_optional(name, summary, modules, expected):
    usage = Usage(name, f"Summary: {summary}".encode())
    for path, code in modules.items():
        usage.add(path, code)
    assert {hint.name: hint.is_optional for hint in usage.hints()} == expected


MAPS = b"from django.contrib.gis.geos import Point\n"


@pytest.mark.parametrize(
    ("name", "modules", "expected"),
    [
        ("maps", {"a/b.py": MAPS}, {"gdal": False, "geos_c": False}),
        ("filters", {"a/b.py": MAPS, "a/c.py": FILLER}, {}),
        ("spatialite", {"a.py": b"db.load_extension('mod_spatialite')"}, {"spatialite": False}),
        (
            "orm",
            {"a/b.py": b"load_extension('mod_spatialite')", "a/c.py": FILLER},
            {"spatialite": True},
        ),
    ],
)
def test_libraries_that_other_code_opens_for_a_package(name, modules, expected):
    usage = Usage(name, b"")
    for path, code in modules.items():
        usage.add(path, code)
    assert {hint.name: hint.is_optional for hint in usage.hints()} == expected


@pytest.mark.parametrize(
    ("filler", "is_found"), [(b"", True), (b"#" * 2**20, False)], ids=["small", "large"]
)
def test_only_a_small_package_gets_bash_and_the_compilers(filler, is_found):
    usage = Usage("a", b"")
    usage.add("a/b.py", b"subprocess.run(['/bin/bash']); setup(script_args=['build_ext'])" + filler)
    assert (usage.bash() == "a/b.py", usage.compiles()) == (is_found, is_found)
