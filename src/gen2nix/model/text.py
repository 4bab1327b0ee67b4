"""Small functions on names, versions and addresses."""

import difflib
import hashlib
import re
from collections.abc import Iterable


def some(names: Iterable[str], most: int = 4) -> str:
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def suggestion(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f" Did you mean {close[0]!r}?" if close else ""


def without_user(url: str) -> str:
    """Removes the login from an HTTP address. An SSH address keeps its user, which is no secret."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def as_regex(glob: str) -> str:
    """Translates a glob over paths for Nix, whose POSIX expressions `fnmatch` does not write."""
    wildcards = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = []
    for token in re.findall(r"(?s)\*\*/?|\[!?[\w.-]+\]|.", glob):
        if token in wildcards:
            parts.append(wildcards[token])
        elif len(token) > 1:
            parts.append(token.replace("[!", "[^"))
        else:
            parts.append(f"\\{token}" if token in ".+()|^$[{\\" else token)
    return "".join(parts)


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def short_hash(text: str) -> str:
    """Returns a digest that is short enough for a key or a file name."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
