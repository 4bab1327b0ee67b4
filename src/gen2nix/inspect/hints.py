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
# What lies in these directories is seldom built, and a trial build tells if it is.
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
_CUDA_HEADER = re.compile(r"(ATen|c10)/cud(a|nn)/|(cuda|cublas|cudnn|nccl)\w*\.h")
_NAMES_LINUX = re.compile(r"linux|unix", re.IGNORECASE)

# PEP 725 defines the [external] table, whose keys say when a dependency is needed.
_EXTERNAL_KEYS: dict[str, Literal["build", "run"]] = {
    "build-requires": "build",
    "build-host-requires": "build",
    "host-requires": "build",
    "dependencies": "run",
}
_SPECIFIER = re.compile(r"(?:dep|pkg|virtual):(?!pypi/)(?:[^@;?#]*/)?([^/@;?#\s]+)[^;]*;?(.*)")
_COMPILERS = ("c", "c++", "cpp", "cxx")


def find(directory: Path, files: Sequence[str]) -> list[Hint]:
    """Returns the first hint for each system package, from the most telling files to the least."""
    file_names = {posixpath.basename(file) for file in files}
    built_files = [file for file in files if not _ASIDE.search(file)]
    built_files.sort(key=lambda file: file.count("/"))
    hints: dict[tuple[type, str], Hint] = {}
    for is_readable, read in _READERS:
        for file in filter(is_readable, built_files):
            for kind, name in read(text_of(directory / file)):
                if kind == "header" and posixpath.basename(name) in file_names:
                    continue  # The source brings this header along.
                if row := catalog.find(kind, name):
                    verb = f"includes {name}" if read is _read_code else "asks for it"
                    hint = Hint(kind=kind, name=name, evidence=f"{file} {verb}")
                    hints.setdefault((type(row), row.key), hint)
    return list(hints.values())


def includes_cuda(directory: Path, files: Sequence[str]) -> bool:
    """Tells whether code needs the toolkit's headers, as a torch extension may with no kernel."""
    for file in files:
        if is_code(file) and not _ASIDE.search(file):
            includes = find_includes(text_of(directory / file))
            if any(map(_CUDA_HEADER.match, includes)):
                return True
    return False


def is_not_installed(file: str) -> bool:
    """Tells the scripts, tests and bundled projects of a source from the package's modules."""
    return bool(_ASIDE.search(file) or re.fullmatch(r"(setup\w*|versioneer|conftest)\.py", file))


def is_code(file: str) -> bool:
    return posixpath.splitext(file)[1].lower() in (*COMPILED, *HEADERS)


def _literals(text: str) -> list[str]:
    return [double or single for double, single in _LITERAL.findall(text)]


def _is_build_tool(name: str) -> bool:
    row = catalog.find("program", name)
    if isinstance(row, ProgramPackage):
        return row.when != "run" and not row.is_incidental and name not in row.vague
    return isinstance(row, LibraryPackage)


def _read_meson(text: str) -> _Names:
    text = re.sub(r"(?m)^\s*#.*", "", text)
    for name in re.findall(r"\bdependency\(\s*'([^']+)'", text):
        yield "module", name
    for name in re.findall(r"\.find_library\(\s*'([^']+)'", text):
        yield "link", name
    for name in re.findall(r"\bfind_program\(\s*'([^']+)'\s*\)", text):
        if _is_build_tool(name):
            yield "program", name
    if re.search(r"\b(project|add_languages)\([^)]*'fortran'", text):
        yield "program", "gfortran"


def _read_cmake(text: str) -> _Names:
    """Passes over what is not REQUIRED, since large projects look for dozens of such packages."""
    for command, arguments in re.findall(r"(?m)^\s*(\w+)\s*\(([^)]*)\)", text):
        command = command.lower()
        words = re.findall(r"[\w.+-]+", arguments)
        is_required = "REQUIRED" in words[1:]
        if command == "find_package" and is_required:
            yield "cmake", words[0]
        elif command in ("pkg_check_modules", "pkg_search_module") and is_required:
            for word in words[1:]:
                if not word.isupper():
                    yield "module", word
        elif command in ("project", "enable_language") and "Fortran" in words:
            yield "program", "gfortran"


def _read_script(text: str) -> _Names:
    text = re.sub(r"(?m)^\s*#(?!\s*(include|if|el|endif)).*", "", text)
    asks_pkg_config = re.search(r"pkg.?config", text, re.IGNORECASE)
    for listed in _LIBRARIES.findall(text):
        for name in _literals(listed):
            yield "link", name
    for literal in _literals(text):
        words = literal.split()
        is_prose = len(words) > 1 and not any(word.startswith(("-", ">", "=")) for word in words)
        if is_prose:
            continue
        for word in words:
            if word.startswith("-l"):
                yield "link", word.removeprefix("-l")
            elif word.endswith(".h"):
                yield "header", word
            elif word.endswith(".i"):
                yield "program", "swig"
            elif _is_build_tool(word):
                yield "program", word
            elif asks_pkg_config and catalog.has_module(word):
                yield "module", word
    yield from _read_code(text)


def _read_settings(text: str) -> _Names:
    for listed in re.findall(r"(?m)\b(?:libraries|libs)\s*=\s*(\[[^\]]*\]|.*)", text):
        for name in re.findall(r"[\w.+-]+", listed):
            yield "link", name


def _read_code(text: str) -> _Names:
    for name in find_includes(text):
        yield "header", name


# Each reader follows the test for its files, and the most telling files come first.
_READERS: list[tuple[Callable[[str], object], Callable[[str], _Names]]] = [
    (lambda file: file.endswith("meson.build"), _read_meson),
    (lambda file: file.endswith("CMakeLists.txt"), _read_cmake),
    (_SCRIPT.search, _read_script),
    (lambda file: file in ("setup.cfg", "pyproject.toml"), _read_settings),
    (is_code, _read_code),
]


def find_includes(code: str) -> Iterator[str]:
    """Takes every macro but Linux's for undefined. A trial build finds what that passes over."""
    # Each open #if has whether its present branch is taken, and whether an earlier one was.
    branches: list[tuple[bool, bool]] = []
    for directive, argument, inline_header in _DIRECTIVE.findall(code):
        if directive in ("if", "ifdef", "ifndef"):
            branches.append((_holds(directive, argument), False))
        elif directive == "endif" and branches:
            branches.pop()
        elif directive in ("elif", "else") and branches:
            was_taken = any(branches.pop())
            holds = directive == "else" or _holds(directive, argument)
            branches.append((holds and not was_taken, was_taken))
        elif all(is_taken for is_taken, _ in branches):
            if inline_header:  # Cython names the header, or a string holds the #include.
                yield inline_header
            elif directive == "include" and (header := _HEADER.match(argument)):
                yield header[1]


def _holds(directive: str, condition: str) -> bool:
    is_true = bool(_NAMES_LINUX.search(condition)) or condition.strip() == "1"
    if directive == "ifndef" or condition.startswith("!"):
        return not is_true
    return is_true


def _external_dependencies(pyproject: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Yields the key, the name and the marker of each entry of [external]."""
    table = pyproject.get("external")
    if not isinstance(table, dict):
        return
    for key in _EXTERNAL_KEYS:
        specifiers = table.get(key)
        if not isinstance(specifiers, list):
            continue
        for specifier in specifiers:
            if match := _SPECIFIER.match(str(specifier).strip()):
                yield key, match[1], match[2].strip()


def asks_for_a_compiler(pyproject: dict[str, Any]) -> bool:
    return any(name in _COMPILERS for _, name, _ in _external_dependencies(pyproject))


def external_hints(pyproject: dict[str, Any]) -> Iterator[Hint]:
    """Keeps a name that no table knows, since a declared need must not be dropped in silence."""
    conda = data.system().conda
    in_every_build = (*_COMPILERS, "python", "pkgconf", *conda.shell, *conda.shell_optional)
    for key, name, marker in _external_dependencies(pyproject):
        if name in in_every_build:
            continue
        kind: HintKind = "name"
        program = catalog.known_program(name)
        if program and (program.programs or program.vague) and "host" not in key:
            kind = "program"
            name = (*program.programs, *program.vague)[0]
        evidence = f"[external] {key} names it"
        yield Hint(kind=kind, name=name, evidence=evidence, when=_EXTERNAL_KEYS[key], marker=marker)
