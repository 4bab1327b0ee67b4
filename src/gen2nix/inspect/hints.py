"""Finds what a source's build asks of the system. Only a name that our tables know counts."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.model.facts import Hint, HintKind
from gen2nix.model.needs import LibraryPackage, ProgramPackage
from gen2nix.tools.textfiles import text_of

COMPILED = {".c", ".cc", ".cpp", ".cxx", ".pyx", ".i", ".f", ".f90"}
HEADERS = {".h", ".hh", ".hpp", ".pxd", ".cu", ".cuh"}

_Names = Iterator[tuple[HintKind, str]]
# What lies in these directories is seldom built, and a trial tells if it is.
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

_DIRECTIVE = re.compile(
    r"""^[ \t]*[#%][ \t]*(if|ifdef|ifndef|elif|else|endif|include)\b[ \t]*(.*)"""
    r"""|(?:cdef extern from|#[ \t]*include)[ \t]*["'<]+([\w./+-]+)""",
    re.MULTILINE,
)
_HEADER = re.compile(r'[<"]([\w./+-]+)')
_OF_LINUX = re.compile(r"linux|unix", re.IGNORECASE)


def find(directory: Path, files: Sequence[str]) -> list[Hint]:
    """Returns the first hint for each provider, from the most telling files to the least."""
    own = {posixpath.basename(file) for file in files}
    ranked = sorted((it for it in files if not _ASIDE.search(it)), key=lambda it: it.count("/"))
    found: dict[tuple[type, str], Hint] = {}
    for is_read, reader in _READERS:
        for file in filter(is_read, ranked):
            for kind, name in reader(text_of(directory / file)):
                is_own = kind == "header" and posixpath.basename(name) in own
                if not is_own and (row := catalog.find(kind, name)):
                    verb = f"includes {name}" if reader is _code else "asks for it"
                    hint = Hint(kind=kind, name=name, evidence=f"{file} {verb}")
                    found.setdefault((type(row), row.key), hint)
    return list(found.values())


def _literals(text: str) -> list[str]:
    return [double or single for double, single in _LITERAL.findall(text)]


def _is_build_tool(name: str) -> bool:
    row = catalog.find("program", name)
    if isinstance(row, ProgramPackage):
        return row.when != "run" and not row.is_incidental and name not in row.vague
    return isinstance(row, LibraryPackage)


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
    return (("header", name) for name in find_includes(text))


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


def find_includes(code: str) -> Iterator[str]:
    """Takes every macro but Linux's for undefined. A trial build finds what that passes over."""
    branches: list[tuple[bool, bool]] = []  # Each is taken or not, and follows a taken one or not.
    for word, rest, elsewhere in _DIRECTIVE.findall(code):
        if word in ("if", "ifdef", "ifndef"):
            branches.append((_holds(word, rest), False))
        elif word in ("elif", "else", "endif") and branches:
            is_over = any(branches.pop())
            if word != "endif":
                branches.append((not is_over and (word == "else" or _holds(word, rest)), is_over))
        elif all(is_taken for is_taken, _ in branches):
            header = _HEADER.match(rest) if word == "include" else None
            if name := header[1] if header else elsewhere:
                yield name


def _holds(word: str, condition: str) -> bool:
    is_negated = word == "ifndef" or condition.startswith("!")
    return bool(_OF_LINUX.search(condition) or condition.strip() == "1") != is_negated


_KEYS: dict[str, Literal["build", "run"]] = {
    "build-requires": "build",
    "build-host-requires": "build",
    "host-requires": "build",
    "dependencies": "run",
}
_SPECIFIER = re.compile(r"(?:dep|pkg|virtual):(?!pypi/)(?:[^@;?#]*/)?([^/@;?#\s]+)[^;]*;?(.*)")
_COMPILERS = ("c", "c++", "cpp", "cxx")


def _declared(pyproject: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    table = pyproject.get("external")
    for key in _KEYS if isinstance(table, dict) else ():
        listed = pyproject["external"].get(key)
        for text in listed if isinstance(listed, list) else ():
            if match := _SPECIFIER.match(str(text).strip()):
                yield key, match[1], match[2].strip()


def asks_for_a_compiler(pyproject: dict[str, Any]) -> bool:
    return any(name in _COMPILERS for _, name, _ in _declared(pyproject))


def external_hints(pyproject: dict[str, Any]) -> Iterator[Hint]:
    """Keeps a name that no table knows, since a declared need must not be dropped in silence."""
    sets = data.system().conda
    for key, name, marker in _declared(pyproject):
        if name in (*_COMPILERS, "python", "pkgconf", *sets.shell, *sets.shell_optional):
            continue
        common = {"evidence": f"[external] {key} names it", "when": _KEYS[key], "marker": marker}
        program = catalog.known_program(name) if "host" not in key else None
        if program:
            first = (*program.programs, *program.vague)[0]
            yield Hint.model_validate(common | {"kind": "program", "name": first})
        else:
            yield Hint.model_validate(common | {"kind": "name", "name": name})
