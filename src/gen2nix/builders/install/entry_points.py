"""Reads a wheel's scripts. Like some version of uv, it takes files that `installer` fails on."""

import re
from configparser import ConfigParser, Error

_TARGET = re.compile(r"\s*([\w.-]+)\s*:\s*([\w.-]+)\s*(?:\[.*\])?")


class _Parser(ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def scripts(text: str) -> dict[str, tuple[str, str]]:
    """Returns each script's module and function. Of two lines with one name, the last counts."""
    parser = _Parser(
        allow_no_value=True,
        delimiters="=",
        inline_comment_prefixes="#;",
        interpolation=None,
        strict=False,
    )
    try:
        parser.read_string(f"[ ]\n{text}" if "_scripts" in text else "")
    except (Error, AttributeError) as error:
        raise ValueError("its entry_points.txt cannot be read") from error
    found = {}
    for section in filter(parser.has_section, ("console_scripts", "gui_scripts")):
        for name, target in parser.items(section):
            match = _TARGET.fullmatch(target or "")
            if match is None:
                raise ValueError(f"its script {name!r} names no module:function")
            found[name] = match[1], match[2]
    return found
