"""Reads from the log of a failed build what it asked for."""

import re
from collections.abc import Iterator
from operator import itemgetter

from gen2nix.data import catalog
from gen2nix.model.facts import Hint, HintKind
from gen2nix.model.needs import ProgramPackage

_NAME = r"([\w.+/-]*[\w+])"
# A search that may start inside a word takes quadratic time on a very long one.
_WORD = rf"(?<![\w.+/-]){_NAME}"
_QUOTED = rf"""[`'"‘]{_NAME}[`'"’]"""  # noqa: RUF001 (compilers print these quotes)
# Each line says for certain that something is absent.
_ABSENT: list[tuple[HintKind, str]] = [
    ("header", rf"fatal error: {_NAME}: No such file"),
    ("header", rf"fatal error: {_QUOTED} file not found"),
    ("header", rf"ERROR: C\S* header {_QUOTED} not"),
    ("header", rf"Error: Unable to find {_QUOTED}"),
    ("module", rf"No package {_QUOTED} found"),
    ("module", rf"Package {_NAME} was not found"),
    ("module", rf"Package {_QUOTED},(?: required by \S+)? not found"),
    ("module", rf"Dependency {_QUOTED} (?:is required but )?not found"),
    ("module", rf"Dependency lookup for {_NAME} with method"),
    ("module", rf"The system library {_QUOTED} required by crate"),
    ("cmake", r"Could NOT find (\w+)"),
    ("cmake", rf"configuration file provided by\s+{_QUOTED}"),
    ("link", rf"(?:cannot find|unable to find library) -l{_NAME}"),
    ("link", rf"ERROR: C\S* shared or static library {_QUOTED} not found"),
    ("program", rf"{_WORD}: (?:command not found|not found$)"),
    ("program", rf"(?:env|make\S*): {_QUOTED}: No such file"),
    ("program", rf"make\S*: {_NAME}: No such file"),
    ("program", r"No such file or directory: '([\w+-]+)'"),
    ("program", rf"command {_QUOTED} failed: No such file"),
    ("program", rf"ERROR: Program {_QUOTED} not found"),
    ("program", rf"is {_QUOTED} not installed"),
]
_TOOLCHAINS = {
    "cargo": r"can't find Rust compiler|Cargo, the Rust package manager|cargo in your PATH",
    "gfortran": r"No CMAKE_Fortran_COMPILER|[Nn]o Fortran compiler|Unknown compiler.*gfortran",
}
_LIBCLANG = "Unable to find libclang"
_NEWER_RUST = re.compile(r"requires rustc (\d+\.\d+[\d.]*\d|\d+\.\d+)")
# Build scripts complain in their own words.
_COMPLAINT = re.compile(
    r"not (be )?(found|installed|available|locate)|n[o']?t find|missing|required|install|unable to"
    r"|failed to (find|run|locate)|pkg-config |CalledProcessError|found: NO|no such|need",
    re.IGNORECASE,
)
_ABOUT_CODE = re.compile(r'File "|\b(copying|creating|adding|Compiling|warning|note|running)\b')
_INCLUDERS = re.compile(r"In file included from .*\n(?: +from .*\n)*.*fatal error: .*No such file")
_LAST_LINES = 60
_TOOL_ERROR = re.compile(
    r": (fatal )?[Ee]rror\b|^error\[E|undefined reference|CMake Error|[Vv]ersion", re.MULTILINE
)
# GCC 14 turned these warnings about old C into errors.
_STRICTNESS_ERROR = re.compile(
    r"error: .*\[-W(implicit-[\w-]+|incompatible-pointer-types|int-conversion|return-mismatch)\]"
)
_GONE_FROM_PYTHON = re.compile(r"error: implicit declaration of function .Py[A-Z]")
_GEN2NIX_LINES = re.compile(r"^.*(does not build; the lines above|gen2nix).*", re.MULTILINE)
_TERMINAL_CODES = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|\]8;[^\x1b\a]*(\x1b\\|\a)|\(B)|\r(?=\n)")
_NIGHTLY = re.compile(r"error\[E0554\]|only accepted on the nightly|requires (a|the) nightly")


def plain(log: str) -> str:
    """Removes colours, links and carriage returns, which a build's own settings may force."""
    return _TERMINAL_CODES.sub("", log)


def _hint(kind: HintKind, name: str, oldest: str = "") -> Hint:
    return Hint(kind=kind, name=name, evidence=f"its build failed without {name}", oldest=oldest)


def absent(log: str) -> list[Hint]:
    """Returns what the log reports as absent, the last first, whether or not a table knows it."""
    log = plain(log)
    by_position = []
    for kind, pattern in _ABSENT:
        for match in re.finditer(pattern, log, re.MULTILINE):
            name = match[1].rpartition("/")[2] if kind == "program" else match[1]
            by_position.append((match.start(), _hint(kind, name)))
    for name, pattern in _TOOLCHAINS.items():
        for match in re.finditer(pattern, log):
            by_position.append((match.start(), _hint("program", name)))
    for match in re.finditer(_LIBCLANG, log):
        by_position.append((match.start(), _hint("name", "libclang")))
    for match in _NEWER_RUST.finditer(log):
        by_position.append((match.start(), _hint("program", "cargo", oldest=match[1])))
    by_position.sort(key=itemgetter(0), reverse=True)
    return list(dict.fromkeys(hint for _, hint in by_position))


def mentioned(log: str) -> Iterator[Hint]:
    """Yields the names that our tables know in the complaints at the end of the log."""
    log = plain(log)
    # A library that came only as another's dependency may lack some of its headers.
    for chain in _INCLUDERS.findall(log):
        for path in re.findall(r"/include/(\S+?):", chain):
            for header in (path, path.partition("/")[2]):
                if catalog.find("header", header):
                    yield _hint("header", header)
    for line in _complaints(log):
        for word in re.findall(_WORD, line):
            if hint := _hint_for_word(word):
                yield hint


def _complaints(log: str) -> Iterator[str]:
    """Yields each of the last lines that complains, and the next, where its sentence may go on."""
    follows_a_complaint = False
    for line in _GEN2NIX_LINES.sub("", log).splitlines()[-_LAST_LINES:]:
        is_complaint = bool(_COMPLAINT.search(line))
        if (is_complaint or follows_a_complaint) and not _ABOUT_CODE.search(line):
            yield line
        follows_a_complaint = is_complaint


def _hint_for_word(word: str) -> Hint | None:
    if len(word) <= 2:
        return None
    kinds: list[HintKind] = ["header"] if word.endswith(".h") else ["program", "name"]
    for kind in kinds:
        row = catalog.find(kind, word)
        is_vague = isinstance(row, ProgramPackage) and word.lower() in row.vague
        if row and not is_vague:
            return _hint(kind, word)
    return None


def needs_nightly(log: str) -> bool:
    return bool(_NIGHTLY.search(plain(log)))


def may_blame_a_version(log: str) -> bool:
    """Tells whether a compiler or a build tool objects, as it does to a changed interface."""
    return bool(_TOOL_ERROR.search(plain(log)))


def blames_old_c(log: str) -> bool:
    """Tells whether a more permissive compiler would help.

    A call of a function that Python has dropped would compile, and then fail to load.
    """
    log = plain(log)
    return bool(_STRICTNESS_ERROR.search(log)) and not _GONE_FROM_PYTHON.search(log)
