"""Small functions on names, versions and URLs.

Every command imports this module to parse its flags, so nothing slow is imported at the top.
"""

import hashlib
import re
from collections.abc import Callable, Iterable

PYTHON_PATTERN = r"3\.\d+(\.\d+)?t?"
GLIBC_PATTERN = r"2\.\d+"
MACOS_PATTERN = r"(1[1-9]|[2-9]\d)\.\d+"
GPU_PATTERN = r"sm_\d{2,3}[af]?"


def matching(
    pattern: str, example: str, error: type[Exception] = ValueError
) -> Callable[[str], str]:
    """Returns a validator for a setting or a flag, which shows the example if the text is wrong."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise error(f"{text!r} should look like {example}")
        return text

    return check


def some(names: Iterable[str], most: int = 4) -> str:
    """Lists the first few names for a message, and counts the rest."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def suggestion(word: str, known: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f" Did you mean {close[0]!r}?" if close else ""


def as_regex(glob: str) -> str:
    """Translates a glob over paths for Nix, whose POSIX expressions `fnmatch` does not write."""
    wildcards = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = []
    for token in re.findall(r"(?s)\*\*/?|\[!?[\w.-]+\]|.", glob):
        if token in wildcards:
            parts.append(wildcards[token])
        elif len(token) > 1:
            parts.append(token.replace("[!", "[^"))
        elif token in ".+()|^$[{\\":
            parts.append(f"\\{token}")
        else:
            parts.append(token)
    return "".join(parts)


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def short_hash(text: str) -> str:
    """Returns a digest that is short enough for a key or a file name."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
