"""Finds the native files of a wheel that stay unloaded when its packages are imported.

Such a file may lack a library without harm to the rest. Nothing is run here, so whatever is in
doubt counts as loaded, and the environment's build tries the import.
"""

import ast
import posixpath
import re
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from gen2nix.data import catalog
from gen2nix.model.facts import ElfFile
from gen2nix.model.packages import reachable

Reader = Callable[[], bytes]

_LOADS = re.compile(r"import|load|dll|dlopen", re.IGNORECASE)
_CATCHES = re.compile(r"\b(ImportError|OSError|Exception|BaseException)\b")
_NEVER_ON_IMPORT = re.compile(r"([\w.]+\.)?TYPE_CHECKING|False|__name__ == '__main__'")
_CODE = re.compile(rb"(?m)^(?!#|__path__|\s*$)")
_FILE_NAME = "module-of-a-wheel"
# Python 3.11 keeps the parser's depth in one place for all threads.
_PARSER = threading.Lock()

warnings.filterwarnings("ignore", module=_FILE_NAME)


def deferred(files: Sequence[ElfFile], sources: Mapping[str, Reader]) -> dict[str, str]:
    """Returns each unloaded file that needs an unknown library, with the package to import.

    `sources` has the wheel's Python files, by their paths from site-packages.
    """
    candidates = _with_unknown_needs(files)
    if not candidates:
        return {}
    code = _Code(sources)
    extensions = [file for file in files if file.is_extension]
    for file in extensions:
        if "/" not in file.path or file.name.startswith("__init__."):
            code.loaded.add(_module_name(file.path))
    code.run(code.outermost(), until=lambda: all(map(code.loads, candidates)))
    candidates = [file for file in candidates if not code.loads(file)]

    # A wheel that loads no extension at once is still of no use without the one that its modules
    # rest on. Only code that is prepared for the lack of an extension shows it to be optional.
    if not any(map(code.loads, extensions)):
        for file in [file for file in candidates if file.is_extension]:
            users = code.naming(file)
            code.run(users)
            if not users or code.loads(file):
                candidates.remove(file)
    return {file.path: code.package_of(file) for file in candidates}


def _with_unknown_needs(files: Sequence[ElfFile]) -> list[ElfFile]:
    """Returns the files that code may load, and that need such a library, even through others."""
    edges: dict[str, set[str]] = {}
    for file in files:
        edges.setdefault(file.name, set()).update(file.needs)
    linked = set[str]().union(*edges.values())
    unknown = set(filter(catalog.is_unknown, linked - edges.keys()))
    found = []
    for file in files:
        is_loaded_by_code = not file.program and file.name not in linked
        if is_loaded_by_code and not unknown.isdisjoint(reachable(file.name, edges)):
            found.append(file)
    return found


def _module_name(path: str) -> str:
    directory, file_name = posixpath.split(path)
    name = posixpath.join(directory, file_name.partition(".")[0])
    return name.removesuffix("/__init__").replace("/", ".")


def _with_parents(module: str) -> Iterator[str]:
    """Yields the outermost package first, and the module last."""
    parts = module.split(".")
    for length in range(1, len(parts) + 1):
        yield ".".join(parts[:length])


class _Code:
    """Follows the imports of a wheel's modules, as far as they are sure to be made."""

    def __init__(self, sources: Mapping[str, Reader]) -> None:
        self._readers = {_module_name(path): read for path, read in sources.items()}
        self._packages = {_module_name(path) for path in sources if path.endswith("/__init__.py")}
        # A package without code is only a namespace for those in it.
        self._with_code = {name for name in self._packages if _CODE.search(self._readers[name]())}
        self._libraries: set[bytes] = set()  # The loaded modules name these libraries anywhere.
        # Each top-level package gives these words to calls that load something.
        self._arguments: dict[str, set[str]] = defaultdict(set)
        self.loaded: set[str] = set()

    def outermost(self) -> list[str]:
        """Returns the modules with which a user's import starts."""
        names = []
        for name in self._readers:
            if self._with_code.isdisjoint(_with_parents(name.rpartition(".")[0])):
                names.append(name)
        return names

    def package_of(self, file: ElfFile) -> str:
        packages = list(_with_parents(_module_name(file.path)))
        with_code = [name for name in packages if name in self._with_code]
        return (with_code or packages)[0]

    def naming(self, file: ElfFile) -> list[str]:
        word = re.compile(rb"\b%b\b" % re.escape(file.name.partition(".")[0].encode()))
        return [name for name, read in self._readers.items() if word.search(read())]

    def loads(self, file: ElfFile) -> bool:
        stem = file.name.partition(".")[0]
        if file.is_extension:
            is_named = stem in self._arguments[file.path.partition("/")[0]]
            return is_named or _module_name(file.path) in self.loaded
        return stem.encode() in self._libraries

    def run(self, modules: Iterable[str], until: Callable[[], bool] = lambda: False) -> None:
        queue = list(modules)
        for name in queue:  # The loop also reaches what it appends.
            for module in _with_parents(name):
                if module in self.loaded:
                    continue
                self.loaded.add(module)
                if module in self._readers:
                    queue += self._imports_of(module)
                    if until():
                        return

    def _imports_of(self, module: str) -> Iterator[str]:
        text = self._readers[module]()
        self._libraries.update(re.findall(rb"lib[\w+-]+", text))
        package = module if module in self._packages else module.rpartition(".")[0]
        arguments = self._arguments[module.partition(".")[0]]
        try:
            with _PARSER:
                tree = ast.parse(text, _FILE_NAME)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            # The code may be for a newer Python than this one, and may load whatever it names.
            arguments.update(re.findall(r"\w+", text.decode(errors="replace")))
            return
        for node in _sure_to_run(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = _absolute(node, package)
                yield from (f"{origin}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Call) and _LOADS.search(_called_name(node)):
                for part in ast.walk(node):
                    if isinstance(part, ast.Constant) and isinstance(part.value, str):
                        arguments.update(re.findall(r"\w+", part.value))
                        yield package + part.value if part.value.startswith(".") else part.value


def _absolute(node: ast.ImportFrom, package: str) -> str:
    parts = [package.rsplit(".", node.level - 1)[0]] if node.level else []
    if node.module:
        parts.append(node.module)
    return ".".join(parts)


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "id", getattr(call.func, "attr", "")))


def _sure_to_run(tree: ast.Module) -> Iterator[ast.AST]:
    """Yields the code whose failure ends the module's import, with the functions that it calls."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    queue: list[ast.AST] = [tree]
    for node in queue:  # The loop also reaches what it appends.
        yield node
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            continue
        if isinstance(node, ast.If) and _NEVER_ON_IMPORT.fullmatch(ast.unparse(node.test)):
            queue += node.orelse
        elif isinstance(node, ast.Try) and any(map(_goes_on, node.handlers)):
            queue += node.finalbody
        elif not (isinstance(node, ast.With) and _suppresses(node)):
            queue += ast.iter_child_nodes(node)
        called = node.func if isinstance(node, ast.Call) else None
        if isinstance(called, ast.Name) and called.id in functions:
            queue += functions.pop(called.id).body


def _goes_on(handler: ast.ExceptHandler) -> bool:
    """Tells whether the handler catches a file's failure to load, and raises nothing itself."""
    catches = handler.type is None or _CATCHES.search(ast.unparse(handler.type))
    return bool(catches) and not any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def _suppresses(node: ast.With) -> bool:
    texts = map(ast.unparse, node.items)
    return any("suppress(" in text and _CATCHES.search(text) for text in texts)
