"""Finds the programs that Python code runs, and the libraries whose names it puts together.

Such a name is a need only if the package is about that thing: its name or summary says so, or it is
small and much of what it imports at once deals with it. Anything else is only offered.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from email.parser import BytesHeaderParser
from functools import cache

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.model.facts import Hint, HintKind, Opens
from gen2nix.model.needs import LibraryPackage, ProgramPackage, SystemPackage

NOT_RUN = re.compile(r"(^|/)((tests?|testing|examples?|_?vendor(ed)?)/|conftest\.py$)")

_WORDS_THAT_OPEN = (b"find_library", b"load_library", b"CDLL", b"LoadLibrary", b"dlopen")
_SQLITE_EXTENSION = re.compile(rb"""["']mod_(\w+)""")
_BUILDS = re.compile(rb"""["']build_ext["']""")
_BASH = re.compile(rb"""["'](?:/usr)?/bin/bash\b""")
_WORDS_THAT_RUN = (b"subprocess", b"which(", b"os.system", b"os.popen")
_BY_SHORT_NAME = re.compile(rb"""(?:find|load)_library\(\s*["']([\w.+-]+)["']""")
_BY_FILE_NAME = re.compile(rb"""["'](lib[\w.+-]+\.so(?:\.\d+)*)["']""")
_LITERAL = re.compile(rb"""["']([\w.+-]{1,60})(?=["' %{])""")
_ABOUT_LIBRARIES = re.compile(rb"^.*(?:lib|dll|dlopen).*\n?.*", re.IGNORECASE | re.MULTILINE)
_COMMAND = re.compile(rb"""which\(["']([\w-]+)["']|["']([\w-]+)(?:["'],\s*f?["']| )-""")
_WHICH = re.compile(rb"""[(\[]\s*f?["']which["' ]""")
_BY_VERSION = re.compile(rb"""require_versions?\(\{?\s*["'](\w+)["'][,:]\s*["']([\d.]+)["']""")
_FROM_GI = re.compile(rb"from gi\.repository import (\([^)]*|.*)")
_OPENING_CALL = re.compile(rb"(?:CDLL|LoadLibrary|dlopen|load_library)\((?:[^()]|\([^()]*\))+")
_WORDS_OF_A_CLIENT = {"adapter", "client", "connector", "dialect", "driver", "orm"}
_SMALL = 2**20  # A package with more code than this is about more than one thing.


@cache
def _programs() -> dict[bytes, ProgramPackage]:
    """Returns the rows of the programs that packages run, by program."""
    rows: dict[bytes, ProgramPackage] = {}
    for row in catalog.program_rows():
        if row.when != "build":
            for name in (*row.programs, *row.vague):
                rows.setdefault(name.encode(), row)
    return rows


@cache
def _libraries() -> dict[str, tuple[str, LibraryPackage]]:
    """Returns the name for the linker and the row of each library, by stem."""
    libraries = {}
    for row in reversed(catalog.library_rows()):  # Of two rows with one stem, the first counts.
        if not row.on_request:
            for name in row.link_names:
                libraries[_stem(name)] = (name, row)
    return libraries


def _stem(name: str) -> str:
    return re.sub(r"^lib|(-[\d.]+)?(\.so.*|[-._])?$", "", name)


def _stems_of_literals(code: bytes) -> set[str]:
    return {_stem(word.decode()) for word in _LITERAL.findall(code)}


def _commands(code: bytes) -> set[bytes]:
    """Returns the words that are looked for on the path, or that an option follows."""
    return {looked_for or with_option for looked_for, with_option in _COMMAND.findall(code)}


def _only_looks(code: bytes) -> bool:
    """Tells whether a module gets only handles of libraries that others have loaded."""
    calls = _OPENING_CALL.findall(re.sub(rb"#.*", b"", code)) if b"NOLOAD" in code else []
    return bool(calls) and all(b"NOLOAD" in call for call in calls)


def _is_worth_offering(hint: Hint, row: SystemPackage) -> bool:
    if isinstance(row, LibraryPackage):
        # What wheels expect of a host comes anyway, and short words match by chance.
        return not row.is_assumed and len(_stem(hint.name)) > 3
    return isinstance(row, ProgramPackage) and not row.is_incidental


class Usage:
    """Takes a package's modules one by one, and then says what they use of the system."""

    def __init__(self, name: str, metadata: bytes) -> None:
        summary = str(BytesHeaderParser().parsebytes(metadata).get("Summary", ""))
        words = re.findall(r"[a-z0-9]+", f"{name} {summary}".lower())
        bare_name = re.sub(r"^(python|py)-?|-?(python|py|cffi)$", "", name)
        self._name = name
        self._words = {_stem(word) for word in (*words, bare_name)}
        self._is_about_a_program = any(map(self._is_about, _programs().values()))
        self._code_size = 0
        self._modules: dict[str, bytes] = {}  # Only the code of a small package is kept whole.
        self._candidates: dict[tuple[str, str], tuple[Hint, SystemPackage]] = {}
        self._typelibs: dict[str, Hint] = {}
        self._drivers: dict[str, Hint] = {}  # The keys are the libraries' names without versions.
        self._driver_modules: set[str] = set()
        self._runs_programs = False
        self._module_that_runs_which = ""
        self._module_with_bash = ""
        self._runs_builds = False
        # These modules import each large package's part.
        self._part_users: dict[str, list[str]] = {}
        self.loads: set[str] = set()

    def add(self, path: str, code: bytes) -> None:
        self._code_size += len(code)
        if self._is_small:
            self._modules[path] = code
        if any(word in code for word in _WORDS_THAT_OPEN) and not _only_looks(code):
            self._add_libraries(path, code)
        if b"load_extension" in code:
            self._add_sqlite_extensions(path, code)
        if b"/bin/bash" in code and _BASH.search(code):
            self._module_with_bash = self._module_with_bash or path
        if b"script_args" in code and _BUILDS.search(code) and not path.endswith("setup.py"):
            self._runs_builds = True
        for part in data.parts():
            name = part.encode()
            if name in code and (b"from " + name in code or b"import " + name in code):
                self._part_users.setdefault(part, []).append(path)
        if b"gi.repository" in code or b"require_version" in code:
            self._add_typelibs(path, code)
        runs_programs = any(word in code for word in _WORDS_THAT_RUN)
        if runs_programs:
            self._runs_programs = True
            if _WHICH.search(code):
                self._module_that_runs_which = path
        if runs_programs or self._is_about_a_program:
            self._add_programs(path, code, runs_programs)

    def add_native(self, opens: Opens) -> None:
        evidence = f"{opens.path} may open it"
        for name in opens.names:
            if names.is_driver(name):
                self._add_driver(name, evidence, is_declared=opens.is_declared)
            row = catalog.of_soname(name)
            if row and not row.on_request and self._is_about(row):
                self._add_candidate("link", row.link_names[0], evidence, row)

    def hints(self) -> tuple[Hint, ...]:
        hints = []
        for _, (hint, row) in sorted(self._candidates.items()):
            if isinstance(row, ProgramPackage) and not self._runs_programs:
                continue
            is_wanted = self._is_about(row) or self._is_central(hint.name, row)
            if is_wanted and not self._is_client_of(row):
                hints.append(hint)
            elif _is_worth_offering(hint, row):
                hints.append(hint.model_copy(update={"is_optional": True}))
        hints += self._hints_of_parts()
        needs_a_program = any(hint.kind == "program" and not hint.is_optional for hint in hints)
        if self._module_that_runs_which and needs_a_program:
            evidence = f"{self._module_that_runs_which} runs which"
            hints.append(Hint(kind="program", name="which", evidence=evidence, when="run"))
        hints += [self._typelibs[name] for name in sorted(self._typelibs)]
        return tuple(hints)

    def bash(self) -> str:
        """Returns a module that starts /bin/bash. A large package does that only in passing."""
        return self._module_with_bash if self._is_small and self._runs_programs else ""

    def compiles(self) -> bool:
        """Tells whether a small package has setuptools build extensions as it runs."""
        return self._is_small and self._runs_builds

    def drivers(self) -> tuple[Hint, ...]:
        """Returns the libraries of NVIDIA's driver that the package names.

        Many a CPU build names them too, so they are optional unless the package is about GPUs.
        """
        hints = [self._drivers[stem] for stem in sorted(self._drivers)]
        if self._is_about_gpus():
            hints = [hint.model_copy(update={"is_optional": False}) for hint in hints]
        return tuple(hints)

    @property
    def _is_small(self) -> bool:
        return self._code_size <= _SMALL

    def _hints_of_parts(self) -> Iterator[Hint]:
        """Yields the libraries of a part, if a third of this small package is built on that."""
        for part, paths in self._part_users.items():
            if self._is_small and self._is_a_third(paths):
                evidence = f"{paths[0]} imports {part}, which opens it"
                for name in data.parts()[part]:
                    yield Hint(kind="link", name=name, evidence=evidence, when="run")

    def _is_a_third(self, paths: Iterable[str]) -> bool:
        return 3 * sum(len(self._modules[path]) for path in paths) >= self._code_size

    def _add_sqlite_extensions(self, path: str, code: bytes) -> None:
        """SQLite itself opens mod_NAME.so, which comes with the library of that name."""
        for name in map(bytes.decode, _SQLITE_EXTENSION.findall(code)):
            if row := catalog.find("link", name):
                self._add_candidate("link", name, f"{path} has SQLite load mod_{name}", row)

    def _add_candidate(self, kind: HintKind, name: str, evidence: str, row: SystemPackage) -> None:
        hint = Hint(kind=kind, name=name, evidence=evidence, when="run")
        self._candidates.setdefault((kind, row.key), (hint, row))

    def _add_driver(self, name: str, evidence: str, *, is_declared: bool = False) -> None:
        stem, _, version = name.partition(".so")
        soname = name if re.fullmatch(r"\.\d", version) else f"{stem}.so.1"
        if is_declared or stem not in self._drivers:
            self._drivers[stem] = Hint(
                kind="link", name=soname, evidence=evidence, when="run", is_optional=not is_declared
            )

    def _add_libraries(self, path: str, code: bytes) -> None:
        evidence = f"{path} opens it"
        loads = {f"lib{name.decode()}.so" for name in _BY_SHORT_NAME.findall(code)}
        loads |= {name.decode() for name in _BY_FILE_NAME.findall(code)}
        self.loads |= loads
        for name in sorted(loads):
            if names.is_driver(name):
                self._add_driver(name, evidence)
                self._driver_modules.add(path)
        # A word such as "uuid" is a library's name only where the code speaks of libraries.
        likely_stems = _stems_of_literals(b"\n".join(_ABOUT_LIBRARIES.findall(code)))
        for stem in sorted(_stems_of_literals(code) & _libraries().keys()):
            name, row = _libraries()[stem]
            if stem in likely_stems or self._is_about(row):
                self._add_candidate("link", name, evidence, row)

    def _add_typelibs(self, path: str, code: bytes) -> None:
        versions = {}
        for imported in _FROM_GI.findall(code):
            for name in re.findall(rb"\w+", imported):
                versions[name] = b""
        versions.update(_BY_VERSION.findall(code))
        for name, version in versions.items():
            typelib = f"{name.decode()}-{version.decode()}" if version else name.decode()
            if catalog.find("typelib", typelib):
                hint = Hint(kind="typelib", name=typelib, evidence=f"{path} imports it", when="run")
                self._typelibs.setdefault(typelib, hint)

    def _add_programs(self, path: str, code: bytes, runs_programs: bool) -> None:
        for word in sorted(_programs().keys() & _LITERAL.findall(code)):
            name = word.decode()
            row = _programs()[word]
            is_clearly_run = runs_programs and (name not in row.vague or word in _commands(code))
            # A server's name is also that of its URLs, its dialect and its default user.
            if is_clearly_run or (
                self._is_about(row) and not (row.is_server and name in row.vague)
            ):
                self._add_candidate("program", name, f"{path} runs {name}", row)

    def _is_about(self, row: SystemPackage) -> bool:
        """Tells whether the package's name or summary names the system package."""
        labels = [row.key, *row.aliases]
        if isinstance(row, LibraryPackage):
            labels += [*row.link_names, row.conda]
        else:
            labels += row.programs
        for label in labels:
            if isinstance(row, ProgramPackage) and label in row.vague:
                continue
            # Short words match by chance, and the more so inside a name.
            stem = _stem(label.lower())
            if len(stem) > 2 and stem in self._words:
                return True
            if len(stem) > 4 and stem in self._name:
                return True
        return False

    def _is_client_of(self, row: SystemPackage) -> bool:
        is_server = isinstance(row, ProgramPackage) and row.is_server
        return is_server and not self._words.isdisjoint(_WORDS_OF_A_CLIENT)

    def _is_about_gpus(self) -> bool:
        words = data.cuda().driver_words
        if any(word in self._name for word in words.name):
            return True
        if not self._words.isdisjoint(words.summary):
            return True
        return self._is_small and any(map(self._is_imported_at_once, self._driver_modules))

    def _is_central(self, name: str, row: SystemPackage) -> bool:
        """Tells whether a third of a small package has the name, in code that is sure to run."""
        if not self._is_small or (isinstance(row, ProgramPackage) and row.is_incidental):
            return False
        if isinstance(row, LibraryPackage) and len(_stem(name)) < 4:
            return False
        word = re.compile(rb"(\b|lib)" + re.escape(_stem(name).encode()) + rb"\b")
        paths = [path for path, code in self._modules.items() if word.search(code)]
        return self._is_a_third(paths) and any(map(self._is_imported_at_once, paths))

    def _is_imported_at_once(self, path: str) -> bool:
        """Tells whether importing the top-level package imports this module."""
        package, _, rest = path.removeprefix("src/").partition("/")
        if rest in ("", "__init__.py"):
            return True
        init_code = self._modules.get(posixpath.join(path.removesuffix(rest), "__init__.py"), b"")
        module = rest.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        pattern = rf"^(from|import) ({re.escape(package)}|\.).*\b{re.escape(module)}\b"
        return bool(re.search(pattern.encode(), init_code, re.MULTILINE))
