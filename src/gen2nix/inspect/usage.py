"""Finds the programs that Python code runs, and the libraries whose names it puts together.

Such a name is a need only if the package is about that thing: its name or summary says so, or it is
small and much of what it imports at once deals with it. Any other program is only offered.
"""

import posixpath
import re
from email.parser import BytesHeaderParser
from functools import cache

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.model.facts import Hint, Opens
from gen2nix.model.needs import LibraryPackage, ProgramPackage, SystemPackage

NOT_RUN = re.compile(r"(^|/)((tests?|testing|examples?|_?vendor(ed)?)/|conftest\.py$)")

_OPENS = (b"find_library", b"load_library", b"CDLL", b"LoadLibrary", b"dlopen")
_RUNS = (b"subprocess", b"which(", b"os.system", b"os.popen")
_BY_SHORT_NAME = re.compile(rb"""(?:find|load)_library\(\s*["']([\w.+-]+)["']""")
_BY_FILE_NAME = re.compile(rb"""["'](lib[\w.+-]+\.so(?:\.\d+)*)["']""")
_LITERAL = re.compile(rb"""["']([\w.+-]{1,60})(?=["' %{])""")
_OF_A_LIBRARY = re.compile(rb"^.*(?:lib|dll|dlopen).*\n?.*", re.IGNORECASE | re.MULTILINE)
_COMMAND = re.compile(rb"""which\(["']([\w-]+)["']|["']([\w-]+)(?:["'],\s*f?["']| )-""")
_WHICH = re.compile(rb"""[(\[]\s*f?["']which["' ]""")
_BY_VERSION = re.compile(rb"""require_versions?\(\{?\s*["'](\w+)["'][,:]\s*["']([\d.]+)["']""")
_FROM_GI = re.compile(rb"from gi\.repository import (\([^)]*|.*)")
_SMALL = 2**20  # A package with more code than this is about more than one thing.


@cache
def _programs() -> dict[bytes, ProgramPackage]:
    rows = (row for row in reversed(catalog.program_rows()) if row.when != "build")
    return {name.encode(): row for row in rows for name in (*row.programs, *row.vague)}


@cache
def _libraries() -> dict[str, tuple[str, LibraryPackage]]:
    rows = (row for row in reversed(catalog.library_rows()) if not row.on_request)
    return {_stem(name): (name, row) for row in rows for name in row.link_names}


def _stem(name: str) -> str:
    return re.sub(r"^lib|(-[\d.]+)?(\.so.*|[-._])?$", "", name)


def _stems(code: bytes) -> set[str]:
    return {_stem(word.decode()) for word in _LITERAL.findall(code)}


class Usage:
    """Takes a package's modules one by one."""

    def __init__(self, name: str, metadata: bytes) -> None:
        summary = str(BytesHeaderParser().parsebytes(metadata).get("Summary", ""))
        words = re.findall(r"[a-z0-9]+", f"{name} {summary}".lower())
        bare = re.sub(r"^(python|py)-?|-?(python|py|cffi)$", "", name)
        self._name, self._words = name, {_stem(it) for it in (*words, bare)}
        self._is_about_a_program = any(map(self._is_named, _programs().values()))
        self._size, self._modules = 0, dict[str, bytes]()
        self._found: dict[tuple[str, str], tuple[Hint, SystemPackage]] = {}
        self._typelibs: dict[str, Hint] = {}
        self._drivers: dict[str, Hint] = {}  # The keys are the libraries' names without versions.
        self._driver_modules: set[str] = set()
        self._is_run = False
        self._asks_which = ""  # This module has the program `which` look for another.
        self.loads: set[str] = set()

    def add(self, path: str, code: bytes) -> None:
        self._size += len(code)
        if self._size <= _SMALL:
            self._modules[path] = code
        if any(word in code for word in _OPENS):
            self._add_libraries(path, code)
        if b"gi.repository" in code or b"require_version" in code:
            self._add_typelibs(path, code)
        runs = any(word in code for word in _RUNS)
        self._is_run |= runs
        if runs and _WHICH.search(code):
            self._asks_which = path
        if runs or self._is_about_a_program:
            self._add_programs(path, code, runs)

    def add_native(self, opens: Opens) -> None:
        for name in opens.names:
            if names.is_driver(name):
                evidence = f"{opens.path} may open it"
                self._add_driver(name, evidence, is_declared=opens.is_declared)
            row = catalog.of_soname(name)
            if row and not row.on_request and self._is_named(row):
                evidence = f"{opens.path} may open it"
                hint = Hint(kind="link", name=row.link_names[0], evidence=evidence, when="run")
                self._found.setdefault(("link", row.key), (hint, row))

    def hints(self) -> tuple[Hint, ...]:
        found = []
        for _, (hint, row) in sorted(self._found.items()):
            is_needed = self._is_named(row) or self._is_central(hint.name, row)
            if isinstance(row, ProgramPackage):
                is_kept = self._is_run and (is_needed or not row.is_incidental)
            else:
                is_kept = is_needed
            found += [hint.model_copy(update={"is_optional": not is_needed})] * is_kept
        if self._asks_which and any(it.kind == "program" and not it.is_optional for it in found):
            evidence = f"{self._asks_which} runs which"
            found.append(Hint(kind="program", name="which", evidence=evidence, when="run"))
        return (*found, *(self._typelibs[name] for name in sorted(self._typelibs)))

    def drivers(self) -> tuple[Hint, ...] | None:
        """Returns the libraries of NVIDIA's driver that it names, as many a CPU build does too."""
        words = data.cuda().driver_words
        is_needed = (
            any(word in self._name for word in words.name)
            or not self._words.isdisjoint(words.summary)
            or (self._size <= _SMALL and any(map(self._is_imported_at_once, self._driver_modules)))
        )
        hints = [self._drivers[stem] for stem in sorted(self._drivers)]
        if is_needed:
            hints = [hint.model_copy(update={"is_optional": False}) for hint in hints]
        return tuple(hints) or None

    def _add_driver(self, name: str, evidence: str, *, is_declared: bool = False) -> None:
        stem, _, version = name.partition(".so")
        soname = name if re.fullmatch(r"\.\d", version) else f"{stem}.so.1"
        if is_declared or stem not in self._drivers:
            self._drivers[stem] = Hint(
                kind="link", name=soname, evidence=evidence, when="run", is_optional=not is_declared
            )

    def _add_libraries(self, path: str, code: bytes) -> None:
        loads = {f"lib{name.decode()}.so" for name in _BY_SHORT_NAME.findall(code)}
        loads |= {name.decode() for name in _BY_FILE_NAME.findall(code)}
        self.loads |= loads
        for name in filter(names.is_driver, sorted(loads)):
            self._add_driver(name, f"{path} opens it")
            self._driver_modules.add(path)
        # A word such as "uuid" is a library's name only where the code speaks of libraries.
        likely = _stems(b"\n".join(_OF_A_LIBRARY.findall(code)))
        for stem in sorted(_stems(code) & _libraries().keys()):
            name, row = _libraries()[stem]
            if stem in likely or self._is_named(row):
                hint = Hint(kind="link", name=name, evidence=f"{path} opens it", when="run")
                self._found.setdefault(("link", row.key), (hint, row))

    def _add_typelibs(self, path: str, code: bytes) -> None:
        imported = {
            name: b"" for line in _FROM_GI.findall(code) for name in re.findall(rb"\w+", line)
        }
        for name, version in (imported | dict(_BY_VERSION.findall(code))).items():
            typelib = b"-".join(filter(None, [name, version])).decode()
            if catalog.find("typelib", typelib):
                hint = Hint(kind="typelib", name=typelib, evidence=f"{path} imports it", when="run")
                self._typelibs.setdefault(typelib, hint)

    def _add_programs(self, path: str, code: bytes, runs: bool) -> None:
        for word in sorted(_programs().keys() & _LITERAL.findall(code)):
            name, row = word.decode(), _programs()[word]
            is_clear = runs and (name not in row.vague or word in _commands(code))
            if is_clear or self._is_named(row):
                hint = Hint(kind="program", name=name, evidence=f"{path} runs {name}", when="run")
                self._found.setdefault(("program", row.key), (hint, row))

    def _is_named(self, row: SystemPackage) -> bool:
        links = [*row.link_names, row.conda] if isinstance(row, LibraryPackage) else row.programs
        vague = row.vague if isinstance(row, ProgramPackage) else ()
        labels = {_stem(it.lower()) for it in (row.key, *row.aliases, *links) if it not in vague}
        return any(
            (len(it) > 2 and it in self._words) or (len(it) > 4 and it in self._name)
            for it in labels
        )

    def _is_central(self, name: str, row: SystemPackage) -> bool:
        if self._size > _SMALL or (isinstance(row, ProgramPackage) and row.is_incidental):
            return False
        if isinstance(row, LibraryPackage) and len(_stem(name)) < 4:
            return False
        word = re.compile(rb"(\b|lib)" + re.escape(_stem(name).encode()) + rb"\b")
        naming = [path for path, code in self._modules.items() if word.search(code)]
        share = sum(len(self._modules[path]) for path in naming)
        return 3 * share >= self._size and any(map(self._is_imported_at_once, naming))

    def _is_imported_at_once(self, path: str) -> bool:
        top, _, rest = path.removeprefix("src/").partition("/")
        if rest in ("", "__init__.py"):
            return True
        entry = self._modules.get(posixpath.join(path.removesuffix(rest), "__init__.py"), b"")
        module = re.escape(rest.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
        pattern = rf"^(from|import) ({re.escape(top)}|\.).*\b{module}\b"
        return bool(re.search(pattern.encode(), entry, re.MULTILINE))


def _commands(code: bytes) -> set[bytes]:
    """Returns the words that are looked for on the path, or that an option follows."""
    return {first or second for first, second in _COMMAND.findall(code)}
