"""Reads which files a local package's build settings and scripts point to.

This only says where to look first. A trial build checks what the wheel really needs.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property

from gen2nix import data
from gen2nix.inspect.hints import is_code
from gen2nix.project.checkouts import LocalPackage
from gen2nix.project.tree import is_below, join
from gen2nix.tools.textfiles import text_of

_SCRIPTS = ("setup.py", "setup.cfg", "hatch_build.py", "pdm_build.py", "build.py")
_NATIVE_SCRIPTS = ("CMakeLists.txt", "meson.build", ".cmake", "Cargo.toml", "build.rs")
_STRING = re.compile(r""""([^"\n]{1,200})"|'([^'\n]{1,200})'""")
_IMPORT = re.compile(r"(?m)^\s*(?:from|import)\s+(\w+)")
_QUOTED_INCLUDE = re.compile(r'(?m)^\s*#\s*include\s*"([^"\n]+)"')
# meson and CMake name each file that they install.
_INSTALL = re.compile(r"(?i)\binstall(?:_sources)?\s*\([^)]*\)")
_TAKES_ANY_MODULE = re.compile(r"""\bmypyc|\battr\s*[=:]|\*\.py['"]""")


def may_hold_secrets(path: str) -> bool:
    pattern = data.read("inputs.toml")["may-hold-secrets"]
    return any(re.fullmatch(pattern, name) for name in path.split("/"))


def may_be_taken(package: LocalPackage, path: str) -> bool:
    """Tells whether a path can be a part of the package's source, and not all of it."""
    is_inside = path.split("/")[0] not in ("..", "")
    holds_the_package = is_below(package.subdirectory, {path})
    return is_inside and not holds_the_package and not is_below(path, package.flake_paths)


class BuildScripts:
    def __init__(self, package: LocalPackage) -> None:
        self._package = package

    @cached_property
    def texts(self) -> dict[str, str]:
        """Returns the text of each build script, and of the modules that those name."""
        package = self._package
        files = set(package.files)
        queue = [join(package.subdirectory, name) for name in _SCRIPTS]
        queue += [path for path in files if path.endswith(_NATIVE_SCRIPTS)]
        queue += [path for path in self._in_settings if path.endswith(".py")]
        for directory in package.source.backend_path:
            queue.append(join(package.subdirectory, f"{directory}/{package.source.backend}.py"))
        texts: dict[str, str] = {}
        for path in queue:
            if path in files and path not in texts:
                texts[path] = text_of(package.tree.root / path)
                named = self._in_script(path, _INSTALL.sub("", texts[path]))
                queue += [name for name in named if name.endswith(".py")]
        return texts

    @cached_property
    def mentioned(self) -> set[str]:
        paths = set(self._in_settings)
        for path, text in self.texts.items():
            paths |= self._in_script(path, text)
        return paths | self._included()

    def _included(self) -> set[str]:
        """Returns the files that compiled code reaches through "../", and what those include."""
        package = self._package
        paths: set[str] = set()
        queue = [path for path in package.files if is_code(path)]
        for path in queue:  # The loop also reaches what it appends.
            names = _QUOTED_INCLUDE.findall(text_of(package.tree.root / path))
            if is_below(path, {package.subdirectory}):
                names = [name for name in names if name.startswith("../")]
            new = self._existing(posixpath.dirname(path) or ".", names) - paths
            paths |= new
            queue += filter(is_code, new)
        return paths

    @cached_property
    def _in_settings(self) -> set[str]:
        words = []
        for key, value in self._package.build_settings:
            # hatchling's `force-include` has its paths in the keys.
            words += [value, key.partition("force-include.")[2]]
        return self._existing(self._package.subdirectory, words)

    def _in_script(self, path: str, text: str) -> set[str]:
        text = re.sub(r"(?m)^\s*#.*", "", text)
        if path.endswith(".py"):
            words = [double or single for double, single in _STRING.findall(text)]
            for module in _IMPORT.findall(text):
                words += [module, f"{module}.py"]
        else:
            words = re.findall(r"[\w./-]+", text)
        beside_script = self._existing(posixpath.dirname(path) or ".", words)
        return beside_script | self._existing(self._package.subdirectory, words)

    def _existing(self, directory: str, words: Iterable[str]) -> set[str]:
        paths = set()
        for word in set(words):
            # Of a glob, the part before the first wildcard counts.
            path = join(directory, re.split(r"[*?\[]", word.lstrip("/"), maxsplit=1)[0])
            is_there = os.path.lexists(f"{self._package.tree.root}/{path}")
            if is_there and may_be_taken(self._package, path) and not may_hold_secrets(path):
                paths.add(path)
        return paths


def build_time_modules(
    package: LocalPackage, files: Collection[str], shipped: Collection[str]
) -> set[str] | None:
    """Finds the modules that a build of compiled code runs or reads, or None if any may count.

    An edit of any other module need not compile the package again. The editable build gets a stub
    for each of those, and fails by name if it runs or embeds one.
    """
    copied = {path for path in shipped if path.endswith(".py")}
    texts = {}
    for path in set(files) - copied:
        if path.endswith((".py", ".cfg", ".toml", ".rs", *_NATIVE_SCRIPTS)) or is_code(path):
            texts[path] = _INSTALL.sub("", text_of(package.tree.root / path))
    scripts = "\n".join(text for path, text in texts.items() if path.endswith((".py", ".cfg")))
    settings = str(package.build_settings)
    packages = {posixpath.basename(posixpath.dirname(path)) for path in copied}
    imports_a_package = not packages.isdisjoint(_IMPORT.findall(scripts))
    if (
        imports_a_package
        or _TAKES_ANY_MODULE.search(scripts)
        or re.search(r"mypyc|\.attr'", settings)
    ):
        return None

    mentioned = set(re.findall(r"[\w-]+\.py\b", "\n".join([settings, *texts.values()])))
    modules = {path for path in copied if posixpath.basename(path) in mentioned}
    return modules | {path for path in texts if path.endswith(".py")}
