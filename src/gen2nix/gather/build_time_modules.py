"""Finds the modules that a build of compiled code runs or reads, and does not merely copy.

An edit of any other module need not compile the member again. The editable build gets a stub for
each of those, and fails by name if it runs or embeds one.
"""

import posixpath
import re
from collections.abc import Collection

from gen2nix.gather.trace import Trace
from gen2nix.inspect.hints import is_code
from gen2nix.project.local_package import LocalPackage
from gen2nix.tools.textfiles import text_of

_OF_A_BUILD = (".py", ".cfg", ".toml", ".rs", ".cmake", "CMakeLists.txt", "meson.build")
# meson and CMake name each file that they install.
_INSTALLS = re.compile(r"(?i)\binstall(?:_sources)?\s*\([^)]*\)")
_TAKES_ANY = re.compile(r"""\bmypyc|\battr\s*[=:]|\*\.py['"]""")


def modules(
    site: LocalPackage, trace: Trace, read: Collection[str], named: Collection[str]
) -> tuple[str, ...] | None:
    """Returns paths from the package's directory, or None if every module may count."""
    if "c" not in site.source.languages or trace.failure:
        return None
    copied = {path for path in trace.shipped if path.endswith(".py")}
    others = [it for it in read if it not in copied and (it.endswith(_OF_A_BUILD) or is_code(it))]
    texts = {path: _INSTALLS.sub("", text_of(site.tree.top / path)) for path in others}
    scripts = "\n".join(text for path, text in texts.items() if path.endswith((".py", ".cfg")))
    settings = str(site.build_settings)
    packages = {posixpath.basename(posixpath.dirname(path)) for path in copied}
    imported = set(re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", scripts))
    if packages & imported or _TAKES_ANY.search(scripts) or re.search(r"mypyc|\.attr'", settings):
        return None

    mentioned = set(re.findall(r"[\w-]+\.py\b", "\n".join([settings, *texts.values()])))
    found = {path for path in copied if posixpath.basename(path) in mentioned}
    found |= {path for path in others if path.endswith(".py")}
    return tuple(site.inside(filter(site.is_own, {*found, *named})))
