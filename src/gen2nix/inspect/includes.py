"""Finds the headers that C, C++, Cython and SWIG code includes on Linux."""

import re
from collections.abc import Iterator

_DIRECTIVE = re.compile(
    r"""^[ \t]*[#%][ \t]*(if|ifdef|ifndef|elif|else|endif|include)\b[ \t]*(.*)"""
    r"""|(?:cdef extern from|#[ \t]*include)[ \t]*["'<]+([\w./+-]+)""",
    re.MULTILINE,
)
_HEADER = re.compile(r'[<"]([\w./+-]+)')
_OF_LINUX = re.compile(r"linux|unix", re.IGNORECASE)


def find(code: str) -> Iterator[str]:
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
