"""Runs the trial builds of local packages, and keeps each result while its inputs stay the same."""

import json
import posixpath
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from gen2nix.builders.source import git_replay
from gen2nix.builders.source.local import requirement_digests
from gen2nix.fetch import cache
from gen2nix.fetch.store import Store
from gen2nix.gather import history, local_plan
from gen2nix.gather.local_backend import Backend, Run
from gen2nix.gather.local_source import SourceChoice, SourceFinder
from gen2nix.gather.scratch_checkout import ScratchCheckout, survey
from gen2nix.inspect.hints import is_code
from gen2nix.model.artifacts import LocalDirectory, downloads
from gen2nix.model.constants import GENERATED, SOURCES
from gen2nix.model.errors import BuildFailedError, StaleError
from gen2nix.model.packages import Build, Node
from gen2nix.model.plan import Watched
from gen2nix.model.record import BackendResult, GitResult, SourceFiles
from gen2nix.project import starting
from gen2nix.project.build_scripts import BuildScripts
from gen2nix.project.checkouts import LocalPackage
from gen2nix.project.tree import is_below, join, with_ancestors
from gen2nix.project.uv_project import Project
from gen2nix.runtime.freshness import Snapshot, file_digest, path_of
from gen2nix.tools import console, git, library, process

_STUB_OF_OUR_OUTPUT = b'{"gen2nix": "stub"}'


@dataclass(frozen=True)
class LocalResult:
    backend: BackendResult  # It has no `files` yet if the backend first needs more requirements.
    warnings: Sequence[str] = ()
    watched: Watched = field(default_factory=Watched)
    failures: Sequence[str] = ()
    log: str | None = None  # Only a build that failed has one.


@dataclass(frozen=True)
class _Trial:
    """What a trial build showed. The user's cache keeps it."""

    reference: Run  # The backend made this of the whole checkout.
    choice: SourceChoice | None = None  # There is none yet if the backend requires more.
    commits: history.Commits = field(default_factory=history.Commits)
    requires_dist: Sequence[str] = ()
    takes_our_files: bool = False
    inputs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Scratch:
    surveyed: dict[str, bool]
    whole: ScratchCheckout
    partial: ScratchCheckout


class LocalBuilds(ExitStack):
    def __init__(self, root: Path, store: Store, snapshot: Snapshot) -> None:
        super().__init__()
        self._root = root
        self._store = store
        self._snapshot = snapshot
        self._scratches: dict[Path, _Scratch] = {}

    def run(
        self,
        node: Node,
        package: LocalPackage,
        build: Build,
        earlier: BackendResult | None,
        tools: Callable[[], dict[str, Any]],
        given: Sequence[str],
    ) -> LocalResult:
        """Tries the package's build, which is `given` some packages of the system.

        `earlier` is the recorded result, whatever its cache key. A check trusts that where it can.
        """
        recorded = (earlier.files if earlier else None) or SourceFiles()
        is_check = not self._store.may_fetch
        is_same = earlier is not None and earlier.cache_key == build.cache_key
        if not is_same:
            self._store.require_fetching(f"the build settings of {node.name} changed")
        has_same_tags = history.is_current(package.tree, recorded.history)
        if is_check and not has_same_tags:
            raise StaleError(f"git's tags changed, which {node.name} takes its version from")

        key = _cache_key(node, package, build, given, history.tags(package.tree, recorded.history))
        stored = cache.load("trials", key)
        if stored is None and is_check and earlier and _has_no_private_files(package, recorded):
            return LocalResult(earlier)
        named = local_plan.named_sources(node, package, recorded)
        trial = TypeAdapter(_Trial).validate_python(stored) if stored else None
        if trial and trial.reference.failure and not is_check:
            trial = None
        # The recorded plan may know of a narrower source than this machine has found.
        is_narrow = recorded.outside and recorded.extent != "repository"
        if trial and trial.choice and trial.choice.extent == "repository" and is_narrow:
            trial = None
        if trial is None or not has_same_tags or not self._holds(trial, package):
            is_editable = isinstance(node.artifact, LocalDirectory) and node.artifact.editable
            backend = Backend(node.name, package.subdirectory, build, is_editable, tools())
            trial = self._try(backend, node, package, named, recorded.outside)
            if trial.choice:
                with suppress(UnicodeEncodeError):  # JSON cannot hold a name that is not UTF-8.
                    cache.save("trials", key, TypeAdapter(_Trial).dump_python(trial, mode="json"))
        result = BackendResult(cache_key=build.cache_key, requires=trial.reference.requires or ())
        if trial.choice is None:
            return LocalResult(result)

        files = local_plan.source_files(node, package, trial.choice, named)
        past = recorded.history if is_same else None
        is_complete = trial.reference.failure is None
        is_dynamic = is_complete and Project.has_dynamic_dependencies(package.directory)
        update = {
            "history": history.record(package, trial.reference, trial.commits, files, past),
            "requires_dist": tuple(trial.requires_dist) if is_dynamic else None,
            "is_complete": is_complete,
        }
        files = files.model_copy(update=update)
        return LocalResult(
            result.model_copy(update={"files": files}),
            list(_warnings(node.name, trial)),
            self._watched(package, trial, trial.choice, files),
            list(_failures(node.name, trial.reference, trial.choice)),
            trial.reference.failure,
        )

    def _try(
        self,
        backend: Backend,
        node: Node,
        package: LocalPackage,
        named: Sequence[str],
        earlier_outside: Sequence[str],
    ) -> _Trial:
        console.say(f"Trying the build of {node.name}, to see what it needs")
        # An edit during the trial must not pass for a part of it.
        self._snapshot.observe(
            _inputs(package, package.files, package.files, BuildScripts(package).texts)
        )
        scratch = self._scratch(package)
        finder = SourceFinder(package, scratch.surveyed, named, node.rules.without)
        reference = self._build(backend, package, scratch.whole, finder.checkout)
        if reference.wheel and finder.complete(reference.wheel):
            reference = self._build(backend, package, scratch.whole, finder.checkout)
        if reference.requires is None:
            raise BuildFailedError(
                f"the build backend of {node.name} fails:\n"
                f"{process.tail(reference.failure or '', 30)}\n"
                "If it lacks a library, a Python package or a variable, set build-inputs, "
                f"build-requires or env in [tool.gen2nix.packages.{node.name}].",
                reference.failure or "",
                node.id,
            )
        if reference.requires != backend.build.requested:
            return _Trial(reference)

        unstable: list[set[str]] = []

        def differing_with(files: Mapping[str, bool]) -> list[str]:
            run = self._build(backend, package, scratch.partial, files, replaying=reference)
            if run.failure:
                return [run.failure]
            differing = _differing(reference, run)
            # A date or a random name in a file differs in every build, and says nothing.
            if differing and not unstable and run.wheel.keys() == reference.wheel.keys():
                again = self._build(backend, package, scratch.whole, finder.checkout)
                unstable.append(_differing(reference, again))
            return sorted(differing.difference(*unstable))

        if reference.failure:
            choice = finder.without_a_wheel()
        else:
            choice = finder.choose(reference.wheel, earlier_outside, differing_with)
        if choice.extent == "repository":
            console.say(
                f"note: {node.name} needs files outside its directory, so an edit anywhere in the "
                f"repository rebuilds it. To avoid that, name them in packages.{node.name}.sources"
            )
        stub = file_digest(scratch.whole.directory / self._stub_path(package))
        return _Trial(
            reference=replace(reference, metadata=b"", wheel={}),
            choice=choice,
            commits=self._commits(backend, package, scratch.whole, finder, reference, choice),
            requires_dist=requirement_digests(reference.metadata),
            takes_our_files=stub in reference.wheel.values(),
            inputs=self._snapshot.observe(_trial_inputs(package, choice)),
        )

    def _build(
        self,
        backend: Backend,
        package: LocalPackage,
        checkout: ScratchCheckout,
        files: Mapping[str, bool],
        replaying: Run | None = None,
    ) -> Run:
        checkout.arrange(files, like=self._scratch(package).whole if replaying else None)
        # A stub of our output shows whether the user's own wheels would take it.
        if package.tree is package.flake and starting.setuptools_settings(self._root) is None:
            stub = checkout.directory / self._stub_path(package)
            stub.parent.mkdir(parents=True, exist_ok=True)
            stub.write_bytes(_STUB_OF_OUR_OUTPUT)
        return backend.run(checkout, replaying)

    def _stub_path(self, package: LocalPackage) -> str:
        return package.flake.relative(self._root / GENERATED / SOURCES)

    def _commits(
        self,
        backend: Backend,
        package: LocalPackage,
        checkout: ScratchCheckout,
        finder: SourceFinder,
        reference: Run,
        choice: SourceChoice,
    ) -> history.Commits:
        """Also asks what git tells the backend after one more commit, if that can differ."""
        head = (
            git.commit_of(checkout.directory, "HEAD")
            if package.tree.has_git and reference.git
            else ""
        )
        endings = tuple(f"/{name}" for name in reference.wheel)
        unneeded = package.tree.untracked.difference(choice.files)
        generated = sorted(path for path in unneeded if f"/{path}".endswith(endings))
        if not head or not history.is_about_commits(reference.git, head):
            return history.Commits(head, {}, generated)
        with git.one_commit_later(checkout.directory) as later:
            results = self._build(backend, package, checkout, finder.checkout).git
        text = json.dumps({command: result.plain() for command, result in results.items()})
        plain = json.loads(git_replay.without_hash(text, later))
        results = {command: GitResult.model_validate(result) for command, result in plain.items()}
        return history.Commits(head, results, generated)

    def _scratch(self, package: LocalPackage) -> _Scratch:
        tree = package.tree
        if tree.root not in self._scratches:
            temporary = tempfile.TemporaryDirectory(prefix="gen2nix-", ignore_cleanup_errors=True)
            directory = Path(self.enter_context(temporary)).resolve()
            self._scratches[tree.root] = _Scratch(
                survey(tree, "."),
                ScratchCheckout(tree, directory / "whole", with_history=True),
                ScratchCheckout(tree, directory / "partial", with_history=False),
            )
        return self._scratches[tree.root]

    def _holds(self, trial: _Trial, package: LocalPackage) -> bool:
        """Compiled code is not tried again for a new file that its build gets anyway."""
        tree = package.tree
        # A rebase, or another repository at the same path, may have taken the trial's commit.
        if trial.commits.later and not git.commit_of(tree.root, trial.commits.head):
            return False
        for name in self._snapshot.changed(trial.inputs):
            if "c" not in package.source.languages or not name.startswith("listing:"):
                return False
            directory = tree.relative(self._root / path_of(name))
            new = self._snapshot.states[name].items() - trial.inputs[name].items()
            if any(target or join(directory, entry) not in tree.tracked for entry, target in new):
                return False
        return True

    def _watched(
        self, package: LocalPackage, trial: _Trial, choice: SourceChoice, files: SourceFiles
    ) -> Watched:
        tree = package.tree
        copies = [package.input_name("bytes", path) for path in files.copied]
        inputs = [*trial.inputs, *copies]
        if "c" in package.source.languages:  # A new #include may be a new need.
            inputs += [package.input_name("bytes", path) for path in package.files if is_code(path)]
        if files.history and files.history.tags:
            inputs.append(package.input_name("tags", "."))
        untracked = []
        if tree is package.flake:
            paths = (
                ["."] if files.extent == "repository" else [package.subdirectory, *files.outside]
            )
            inputs += [package.input_name("tracked", path) for path in paths]
            untracked = [path for path in choice.files if path in tree.untracked]
        needs_tracking = [str(tree.root / path) for path in untracked if path not in files.copied]
        self._snapshot.observe(inputs)
        return Watched(inputs, copies, needs_tracking)


def _cache_key(
    node: Node, package: LocalPackage, build: Build, given: Sequence[str], tags: str | None
) -> list[object]:
    requires = downloads(requirement.artifact for requirement in build.requires)
    return [
        *(library.own_digest(), str(package.flake_root), str(package.directory)),
        *(build.cache_key, build.crates.cache_key if build.crates else "", tags),
        *([download.sha256 for download in requires], given),
        *(node.rules.sources, node.rules.without),
    ]


def _differing(first: Run, second: Run) -> set[str]:
    names = {name for name, _ in first.wheel.items() ^ second.wheel.items()}
    return {name for name in names if not name.endswith(".dist-info/RECORD")}


def _trial_inputs(package: LocalPackage, choice: SourceChoice) -> list[str]:
    """Returns what must stay the same for a trial's result to hold."""
    is_compiled = "c" in package.source.languages
    scope = set(choice.scope)
    in_scope = [path for path in choice.files if is_below(path, scope)]
    scripts = {*BuildScripts(package).texts, join(package.subdirectory, "MANIFEST.in")}
    if Project.has_dynamic_dependencies(package.directory):
        # Dependencies may stand in any file, even in one that the wheel holds too.
        inert = {path for path in choice.shipped if is_compiled and path.endswith(".py")}
        scripts |= {path for path in set(in_scope) - inert if not is_code(path)}
    # A new module anywhere may become a package of the wheel, which is not worth compiling for.
    return _inputs(package, in_scope, [] if is_compiled else package.files, scripts)


def _inputs(
    package: LocalPackage, listed: Iterable[str], near_modules: Iterable[str], read: Iterable[str]
) -> list[str]:
    def directories(files: Iterable[str]) -> set[str]:
        found = with_ancestors(posixpath.dirname(path) or "." for path in files)
        return {path for path in found if not is_below(package.subdirectory, {path})}

    listings = {package.subdirectory, *directories(listed)}
    names = [package.input_name("listing", path) for path in listings]
    names += [package.input_name("modules", path) for path in directories(near_modules)]
    for directory in with_ancestors(listings):
        for name in (".gitattributes", ".gitignore"):
            names.append(package.input_name("bytes", join(directory, name)))
    # Only some keys of pyproject.toml count, and the cache key has those.
    read = [path for path in read if not path.endswith(("pyproject.toml", ".rs"))]
    return sorted({*names, *(package.input_name("bytes", path) for path in read)})


def _has_no_private_files(package: LocalPackage, files: SourceFiles) -> bool:
    """Tells whether the checkout, like a fresh clone, has no private file the wheel may take."""
    tree = package.tree
    flake = package.flake
    if tree is not flake:
        status = flake.status(flake.relative(package.directory))
        return files.is_complete and package.is_in_flake and status == "submodule"
    taken = package.taken(files)
    private = [path for path in tree.untracked if package.is_own(path) or is_below(path, taken)]
    private += [path for path in tree.ignored if is_below(path, taken)]
    return files.is_complete and not package.is_ignored and not tree.without_tool_output(private)


def _warnings(name: str, trial: _Trial) -> Iterable[str]:
    if trial.takes_our_files:
        yield (
            f"outside Nix, the wheel of {name} takes files of {GENERATED}. Exclude that directory "
            "in the settings of its build backend"
        )


def _failures(name: str, reference: Run, choice: SourceChoice) -> Iterable[str]:
    if reference.failure:
        yield f"the trial build of {name} fails. It said:\n{process.tail(reference.failure, 15)}"
    if choice.differing:
        differing = process.tail("\n".join(choice.differing), 15)
        yield (
            f"the wheel of {name} would differ from uv's, even with all files of the checkout:\n"
            f"{differing}\nPerhaps its build looks into .git by itself, which Nix's sandbox lacks. "
            "It could run `git` instead."
        )
