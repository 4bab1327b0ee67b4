"""Which of a wheel's native files its import loads. Python itself is the judge."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gen2nix.inspect import imports
from gen2nix.model.facts import ElfFile

CORE = ElfFile(path="a/_core.abi3.so")
EXTRA = ElfFile(path="a/_extra.abi3.so", needs=("libabsent.so.0",))


def deferred(code, files=(CORE, EXTRA)):
    readers = {path: text.encode for path, text in code.items()}
    return imports.deferred(files, readers)


@pytest.mark.parametrize(
    ("code", "is_loaded"),
    [
        ("", False),
        ("def later():\n import a._extra", False),
        ("try:\n from . import _extra\nexcept ImportError:\n _extra = None", False),
        ("with suppress(ImportError):\n import a._extra", False),
        ("if typing.TYPE_CHECKING:\n from ._extra import Thing", False),
        ("__all__ = ['_extra']", False),
        ("from . import _extra", True),
        ("from .sub.deep import name", True),
        ("if sys.platform == 'linux':\n import a._extra", True),
        ("if not TYPE_CHECKING:\n import a._extra", True),
        ("try:\n import a._extra\nexcept ImportError:\n raise RuntimeError", True),
        ("try:\n import a._extra\nexcept ModuleNotFoundError:\n pass", True),
        ("def start():\n import a._extra\nstart()", True),
        ("importlib.import_module('._extra', __name__)", True),
        ("_load_library('_extra')", True),
        ("import a._extra ?", True),
    ],
)
def test_what_an_import_loads(code, is_loaded):
    sources = {
        "a/__init__.py": f"from . import _core\n{code}",
        "a/sub/deep.py": "from .._extra import name",
    }
    assert deferred(sources) == ({} if is_loaded else {EXTRA.path: "a"})


@pytest.mark.parametrize(
    ("code", "is_optional"),
    [
        ("", False),
        ("from ._extra import *", False),
        ("try:\n from ._extra import *\nexcept ImportError:\n pass", True),
    ],
)
def test_the_only_extension_is_optional_only_if_its_users_are_prepared(code, is_optional):
    sources = {"a/__init__.py": "__version__ = '1'", "a/api.py": code}
    assert bool(deferred(sources, [EXTRA])) == is_optional


def test_a_package_without_code_is_only_a_namespace():
    sources = {"a/__init__.py": "# Shared.", "a/b/__init__.py": "from .. import _core, _extra"}
    assert deferred(sources) == {}


def test_another_packages_call_may_name_the_library_that_a_module_is_named_after():
    sources = {"a/__init__.py": "import a._core", "b/__init__.py": "preload('_extra')"}
    assert deferred(sources) == {EXTRA.path: "a"}


def test_a_top_level_extension_is_its_own_import():
    extra = EXTRA.model_copy(update={"path": "extra.abi3.so"})
    assert deferred({"a/__init__.py": "import a._core"}, [CORE, extra]) == {}


def test_another_version_of_the_toolkit_is_no_unknown_library():
    extra = EXTRA.model_copy(update={"needs": ("libcudart.so.11.0",)})
    assert deferred({"a/__init__.py": "import a._core"}, [CORE, extra]) == {}


FORMS = [
    "import a.{}",
    "from . import {}",
    "class C:\n    import a.{}",
    "def f():\n    import a.{}",
    "def g():\n    import a.{}\ng()",
    "try:\n    import a.{}\nexcept ImportError:\n    pass",
    "try:\n    import a.{}\nexcept ImportError:\n    raise",
]
MODULES = ["__init__", "one", "two", "_extra"]


@settings(max_examples=40)
@given(st.data())
def test_a_module_is_deferred_exactly_if_python_imports_without_it(tmp_path_factory, data):
    sources = {}
    for index, name in enumerate(MODULES[:-1]):
        later = st.sampled_from(MODULES[index + 1 :])
        lines = ["import a._core"]
        for form, target in data.draw(
            st.lists(st.tuples(st.sampled_from(FORMS), later), max_size=2)
        ):
            lines.append(form.format(target).replace("g()", f"g{len(lines)}()"))
        sources[f"a/{name}.py"] = "\n".join(lines)
    root = tmp_path_factory.mktemp("wheel")
    (root / "a").mkdir()
    for path, text in (sources | {"a/_core.py": "", "a/_extra.py": "raise ImportError"}).items():
        (root / path).write_text(text)
    done = subprocess.run([sys.executable, "-Sc", "import a"], cwd=root, capture_output=True)
    assert bool(deferred(sources)) == (done.returncode == 0)
