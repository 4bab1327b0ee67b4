"""Loose kernel files, which a package picks by the architecture in their names."""

import re


def architecture(path: str) -> str | None:
    found = re.findall(r"[sS]m_?(\d{2,3}[af]?)", path) if path.endswith(".cubin") else []
    return f"sm_{found[-1]}" if found else None
