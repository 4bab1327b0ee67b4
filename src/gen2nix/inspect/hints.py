"""Finds what a source's build asks of the system. Only a name that our tables know counts."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gen2nix.data import catalog
from gen2nix.inspect import includes
from gen2nix.model.facts import Clue, ClueKind
from gen2nix.model.providers import LibraryProvider, ProgramProvider
from gen2nix.tools.textfiles import text_of

COMPILED = {".c", ".cc", ".cpp", ".cxx", ".pyx", ".i", ".f", ".f90"}
HEADERS = {".h", ".hh", ".hpp", ".pxd", ".cu", ".cuh"}

_Names = Iterator[tuple[ClueKind, str]]
# What lies in these folders is seldom built, and a trial tells if it is.
_ASIDE = re.compile(
    r"(^|/)(tests?|testing|examples?|samples?|demos?|docs?|bench\w*|fuzz\w*|contrib|deps|subprojects"
    r"|_?vendor\w*|extern\w*|(third|3rd)[-_]?party|win\w*|mac\w*|darwin|android|\.\w+)/",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"(^|/)\w*(setup|build|config)\w*\.py$|^\w*(setup|build)\w*/\w+\.py$")
_LITERAL = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")
_LIBRARIES = re.compile(
    r"""(?:libraries|libs)["']?\]?\s*(?:\+?=|:|\.append|\.extend)\s*[(\[]([^\])]*)""", re.IGNORECASE
)


def find(folder: Path, files: Sequence[str]) -> list[Clue]:
    """Returns the first clue for each provider, from the most telling files to the least."""
    own = {posixpath.basename(file) for file in files}
    ranked = sorted((it for it in files if not _ASIDE.search(it)), key=lambda it: it.count("/"))
    found: dict[tuple[type, str], Clue] = {}
    for is_read, reader in _READERS:
        for file in filter(is_read, ranked):
            for kind, name in reader(text_of(folder / file)):
                is_own = kind == "header" and posixpath.basename(name) in own
                if not is_own and (row := catalog.find(kind, name)):
                    verb = f"includes {name}" if reader is _code else "asks for it"
                    clue = Clue(kind=kind, name=name, evidence=f"{file} {verb}")
                    found.setdefault((type(row), row.key), clue)
    return list(found.values())


def _literals(text: str) -> list[str]:
    return [double or single for double, single in _LITERAL.findall(text)]


def _is_build_tool(name: str) -> bool:
    row = catalog.find("program", name)
    if isinstance(row, ProgramProvider):
        return row.when != "run" and not row.is_incidental and name not in row.vague
    return isinstance(row, LibraryProvider)


def _meson(text: str) -> _Names:
    text = re.sub(r"(?m)^\s*#.*", "", text)
    yield from (("module", it) for it in re.findall(r"\bdependency\(\s*'([^']+)'", text))
    yield from (("link", it) for it in re.findall(r"\.find_library\(\s*'([^']+)'", text))
    programs = re.findall(r"\bfind_program\(\s*'([^']+)'\s*\)", text)
    yield from (("program", it) for it in programs if _is_build_tool(it))
    if re.search(r"\b(project|add_languages)\([^)]*'fortran'", text):
        yield "program", "gfortran"


def _cmake(text: str) -> _Names:
    """Passes over what is not REQUIRED, since large projects look for dozens of such packages."""
    for command, words in re.findall(r"(?m)^\s*(\w+)\s*\(([^)]*)\)", text):
        first, *rest = re.findall(r"[\w.+-]+", words) or [""]
        if command.lower() == "find_package" and "REQUIRED" in rest:
            yield "cmake", first
        elif command.lower() in ("pkg_check_modules", "pkg_search_module") and "REQUIRED" in rest:
            yield from (("module", it) for it in rest if not it.isupper())
        elif command.lower() in ("project", "enable_language") and "Fortran" in (first, *rest):
            yield "program", "gfortran"


def _script(text: str) -> _Names:
    text = re.sub(r"(?m)^\s*#(?!\s*(include|if|el|endif)).*", "", text)
    asks_pkg_config = re.search(r"pkg.?config", text, re.IGNORECASE)
    for listed in _LIBRARIES.findall(text):
        yield from (("link", it) for it in _literals(listed))
    for literal in _literals(text):
        words = literal.split()
        is_command = len(words) == 1 or any(word.startswith(("-", ">", "=")) for word in words)
        for word in words if is_command else ():
            if word.startswith("-l"):
                yield "link", word[2:]
            elif word.endswith(".h"):
                yield "header", word
            elif word.endswith(".i"):
                yield "program", "swig"
            elif _is_build_tool(word):
                yield "program", word
            elif asks_pkg_config and catalog.has_module(word):
                yield "module", word
    yield from _code(text)


def _settings(text: str) -> _Names:
    for listed in re.findall(r"(?m)\b(?:libraries|libs)\s*=\s*(\[[^\]]*\]|.*)", text):
        yield from (("link", it) for it in re.findall(r"[\w.+-]+", listed))


def _code(text: str) -> _Names:
    return (("header", name) for name in includes.find(text))


def is_of_the_build(file: str) -> bool:
    return bool(_ASIDE.search(file) or re.fullmatch(r"(setup\w*|versioneer|conftest)\.py", file))


def is_code(file: str) -> bool:
    return posixpath.splitext(file)[1].lower() in (*COMPILED, *HEADERS)


_READERS: list[tuple[Callable[[str], object], Callable[[str], _Names]]] = [
    (lambda file: file.endswith("meson.build"), _meson),
    (lambda file: file.endswith("CMakeLists.txt"), _cmake),
    (_SCRIPT.search, _script),
    (lambda file: file in ("setup.cfg", "pyproject.toml"), _settings),
    (is_code, _code),
]
