"""Writes JSON that diffs well."""

import json

_LINE_WIDTH = 160


def to_json(value: object, open_levels: int = 1) -> str:
    """Returns JSON. Below `open_levels`, what fits on a line stays on one, for small diffs."""
    return _layout(value, "", open_levels) + "\n"


def _layout(value: object, indent: str, open_levels: int) -> str:
    if not isinstance(value, dict | list) or not value:
        return json.dumps(value)
    if open_levels <= 0 and len(flat := json.dumps(value)) <= _LINE_WIDTH:
        return flat
    inner, levels = indent + "  ", open_levels - 1
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_layout(it, inner, levels)}" for key, it in value.items()]
    else:
        items = [_layout(it, inner, levels) for it in value]
    start, end = "{}" if isinstance(value, dict) else "[]"
    return f"{start}\n" + ",\n".join(inner + item for item in items) + f"\n{indent}{end}"
