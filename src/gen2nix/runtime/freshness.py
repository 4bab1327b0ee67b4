"""Observes the inputs of a plan, and tells which of them have changed.

`update`, `update --check` and the dev shell all compare with this module, so it imports little and
nothing else of gen2nix. nix/lib/freshness.nix observes the committed kinds alike, and a property
test holds the two together.

An input is named "KIND:PATH", where the path starts from the flake's root:

| kind     | its state is                                                       | committed |
| project  | digests of the watched keys of a TOML file                         | yes       |
| settings | the same for [tool.gen2nix]; an environment's name is the path     | yes       |
| lock     | digests of the packages in uv.lock                                 | yes       |
| lines    | digests of the lines that are not comments                         | yes       |
| text     | a digest of the text, for TOML that Nix cannot parse               | yes       |
| bytes    | the hash of a file                                                 | no        |
| glob     | the hashes of the files that match                                 | no        |
| listing  | the entries of a directory                                         | no        |
| modules  | the same, but only Python modules and directories                  | no        |
| tracked  | the names of the files that git tracks there                       | no        |
| tags     | the tags that lead up to a repository's current commit             | no        |

The digests of a file have labels that a bump does not change, so that two branches change lines of
inputs.json that lie apart.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Digests = dict[str, list[str]]

_TOML_PREFIXES = {"pyproject.toml": "", "uv.toml": "tool.uv", "hatch.toml": "tool.hatch"}
_SECTION = "gen2nix-section-"
_HEADER = r"\n[ \t]*(\[\[?)[ \t]*([A-Za-z_])"
_TIME = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
_DATE = rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?:[Tt ]{_TIME}(?:[Zz]|[+-]{_TIME})?)?|{_TIME}"
_FETCHED_PACKAGE = r"name = [^{]*source = \{ (registry|git|url|path) "

_TOOL_OUTPUT_NAMES = {
    *(".DS_Store", ".direnv", ".gen2nix", ".git", ".hg", ".ipynb_checkpoints", ".jj"),
    *(".pdm-build", ".venv", "__pycache__"),
}
_TOOL_OUTPUT_ENDINGS = (".egg-info", ".pyc", ".swp", "~")
# Caches, virtual environments and build directories say what they are, whatever their names.
_TOOL_OUTPUT_MARKERS = (
    *("CACHEDIR.TAG", "CMakeCache.txt", "conda-meta", "meson-private", "pyvenv.cfg"),
)
_SETUPTOOLS_BUILDS = ("bdist.", "lib.linux-", "lib.macosx-", "temp.linux-", "temp.macosx-")
_WRITTEN_BY_UPDATE = r"(^|/)(nix/generated/|(flake\.lock|flake\.nix|uv\.lock)$)"


class Snapshot:
    """Remembers the state that each input had when it was first observed."""

    def __init__(self, root: str, keys: "Mapping[str, Any] | None" = None) -> None:
        """`keys` is data/inputs.toml, which only the kind "project" needs."""
        self.root = root
        self.states: dict[str, Any] = {}
        self._keys = keys or {}

    def observe(self, names: Iterable[str]) -> "dict[str, Any]":
        observed = {}
        for name in names:
            if name not in self.states:
                self.states[name] = self._state(name)
            observed[name] = self.states[name]
        return observed

    def changed(self, recorded: "Mapping[str, Any]") -> list[str]:
        """Returns the names of the inputs that are not in their recorded state."""
        present = self.observe(recorded)
        return [name for name in recorded if present[name] != recorded[name]]

    def first_stale(self, changed: Iterable[str], recorded: "Mapping[str, Any]") -> str:
        """Returns the path of the first changed input that makes the plan stale, if one does."""
        for name in sorted(changed, key=lambda name: name.startswith("lock:")):
            # Nothing is committed of a file that git ignores, so a new one counts once tracked.
            if recorded[name] is not None or path_of(name) in self.tracked:
                return path_of(name)
        return ""

    def _state(self, name: str) -> "Any":
        kind, _, subject = name.partition(":")
        path = os.path.join(self.root, path_of(name))
        match kind:
            case "bytes":
                return file_digest(path)
            case "glob":
                return self._matches(subject)
            case "listing":
                return listing(path)
            case "modules":
                return [entry for entry in listing(path) if _may_hold_code(f"{path}/{entry}")]
            case "tracked":
                return _digest(self._tracked_below(subject)) if self.tracked else None
            case "tags":
                return _git(path, "tag", "--merged", "HEAD", "--format=%(refname) %(objectname)")
        if not os.path.isfile(path):
            return None
        return _by_label(self._labelled_texts(kind, subject, normal_text(path)))

    def _labelled_texts(self, kind: str, subject: str, text: str) -> Iterable[tuple[str, str]]:
        if kind == "settings":
            own = f"tool.gen2nix.envs.{subject}"
            return _toml_texts(
                text, "", {"tool.gen2nix": True, "tool.gen2nix.envs": False, own: True}
            )
        if kind == "project":
            rules = dict.fromkeys([*self._keys["selection"], *self._keys["build"]], True)
            rules |= dict.fromkeys(self._keys["except"], False)
            return _toml_texts(text, _TOML_PREFIXES[os.path.basename(subject)], rules)
        if kind == "lock":
            return _lock_texts(text)
        if kind == "lines":
            lines = [line.partition("#")[0].strip(" \t") for line in _statements(text)]
            return [(_first_word(line), line) for line in lines]
        return [("text", text)]

    def _matches(self, pattern: str) -> dict[str, str | None]:
        import glob

        paths = glob.glob(pattern, root_dir=self.root, recursive=True)
        return {path: file_digest(os.path.join(self.root, path)) for path in paths}

    def _tracked_below(self, path: str) -> str:
        """A directory's state leaves out the files that `update` itself marks for git."""
        if path in self.tracked:
            return path
        if path == ".":
            names = [name for name in self.tracked if not name.startswith("../")]
        else:
            names = [name for name in self.tracked if name.startswith(f"{path}/")]
        if path != "nix/generated":
            names = [name for name in names if not re.search(_WRITTEN_BY_UPDATE, name)]
        return "\0".join(names)

    @cached_property
    def tracked(self) -> dict[str, None]:
        """Returns the files of the whole repository, in git's order. Without one it is empty."""
        names = _git(self.root, "ls-files", "-z", "--", ":/")
        return {} if names is None else dict.fromkeys(names.split("\0"))


def path_of(name: str) -> str:
    kind, _, subject = name.partition(":")
    return "pyproject.toml" if kind == "settings" else subject


def file_digest(path: "str | os.PathLike[str]") -> str | None:
    """Returns the SHA-256 of a regular file, or None if there is none that can be read."""
    if not os.path.isfile(path):  # Opening a named pipe would never end.
        return None
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()


def normal_text(path: "str | os.PathLike[str]") -> str:
    with open(path, "rb") as stream:
        text = stream.read().decode(errors="replace")
    return text.replace("\r", "").replace("\ufeff", "")


def is_tool_output(path: str) -> bool:
    """Tells what tools leave behind in a checkout. No wheel takes it unless git tracks it."""
    name = os.path.basename(path)
    if name in _TOOL_OUTPUT_NAMES or name.endswith(_TOOL_OUTPUT_ENDINGS):
        return True
    if os.path.islink(path):  # `nix build` leaves such a link.
        return os.readlink(path).startswith(os.environ.get("NIX_STORE_DIR", "/nix/store") + "/")
    if not os.path.isdir(path):
        return False
    if name == "build" and any(entry.startswith(_SETUPTOOLS_BUILDS) for entry in _entries(path)):
        return True
    return any(os.path.exists(os.path.join(path, marker)) for marker in _TOOL_OUTPUT_MARKERS)


def listing(directory: str) -> dict[str, str]:
    """Returns the entries that a backend could take, each link with its target."""
    entries = {}
    for name in sorted(_entries(directory)):
        path = os.path.join(directory, name)
        holds_only_ours = name == "nix" and _entries(path) == ["generated"]
        if name != "flake.lock" and not holds_only_ours and not is_tool_output(path):
            entries[name] = os.readlink(path) if os.path.islink(path) else ""
    return entries


def _entries(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError:
        return []


def _may_hold_code(path: str) -> bool:
    return path.endswith(".py") or os.path.isdir(path)


def _git(directory: str, *arguments: str) -> str | None:
    import subprocess

    try:
        done = subprocess.run(["git", *arguments], cwd=directory, capture_output=True, check=False)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


def _by_label(texts: Iterable[tuple[str, str]]) -> Digests:
    digests: dict[str, set[str]] = {}
    for label, text in texts:
        digests.setdefault(label, set()).add(_digest(text))
    return {label: sorted(digests[label]) for label in sorted(digests)}


def _first_word(text: str) -> str:
    return re.split(r"[^\w-]", text.strip(), maxsplit=1)[0]


def _statements(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.lstrip(" \t")[:1] not in ("", "#")]


def _lock_texts(text: str) -> Iterator[tuple[str, str]]:
    """Yields a text for each package, or each line of a local one, which branches may extend."""
    tidy = "\n".join(_statements(text)).replace("\n[", "\n\n[") + "\n"
    find_names = re.compile(r'name = "([^"]*)"').findall
    for block in tidy.split("\n\n[[package]]\n"):
        first_line = block[:200].partition("\n")[0]
        package = "".join(find_names(first_line))
        if re.match(_FETCHED_PACKAGE, block[:200]):
            yield package, block
            continue
        for line in _statements(block):
            yield " ".join([package, *find_names(line)[:1]]), f"{first_line} {line}"


def toml_sections(text: str) -> "list[dict[str, Any]] | None":
    """Parses each section of a TOML text by itself, as Nix must. Returns None if that fails.

    Nix refuses dates, so these become numbers. Nix 2.8 also refuses a table that follows its own
    array of tables, so each header gets a number, which keeps the sections apart.
    """
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    numbers = iter(range(len(text)))
    text = re.sub(_DATE, lambda date: "1" + re.sub(r"\D", "", date[0])[:18], text)
    text = re.sub(
        _HEADER, lambda header: f"\n{header[1]}{_SECTION}{next(numbers)}.{header[2]}", f"\n{text}"
    )
    try:
        document = tomllib.loads(text)
    except ValueError:
        return None
    sections = [document.pop(name) for name in list(document) if name.startswith(_SECTION)]
    return [document, *sections]


def _toml_texts(text: str, prefix: str, rules: Mapping[str, bool]) -> Iterator[tuple[str, str]]:
    sections = toml_sections(text)
    if sections is None:
        yield "unreadable", text
        return
    items: dict[str, list[Any]] = {}
    for section in filter(None, sections):
        for key, item in _watched_items(prefix, section, rules, rules.get(prefix, False)):
            items.setdefault(key, []).append(item)
    for key, values in items.items():
        # Two branches may each add to one of these lists, whose order means nothing to uv.
        if "dependenc" in key or key.endswith(".workspace.members"):
            for value in values:
                label = _first_word(value) if isinstance(value, str) else ""
                yield f"{key} {label}", f"{key}={_canonical(value)}"
        else:
            yield key, f"{key}={_canonical(values)}"


def _watched_items(
    key: str, value: "Any", rules: Mapping[str, bool], is_watched: bool
) -> "Iterator[tuple[str, Any]]":
    """Yields the items of each list, and each other value, by dotted key. The nearest rule wins."""
    if isinstance(value, dict) and value:
        for name in sorted(value):
            inner = f"{key}.{name}" if key else name
            yield from _watched_items(inner, value[name], rules, rules.get(inner, is_watched))
    elif is_watched:
        for item in value if isinstance(value, list) else [value]:
            yield key, item


def _canonical(value: "Any") -> str:
    if isinstance(value, dict):
        return "{" + "".join(f"{name}={_canonical(value[name])}" for name in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + "".join(map(_canonical, value)) + "]"
    if isinstance(value, str):
        return f"{len(value.encode())}:{value}"
    if isinstance(value, int):
        return f"{value};".lower()
    return "float;"  # Nix prints floats in its own way.
