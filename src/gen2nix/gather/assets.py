"""Pins the models and data files of the settings, and fetches those that Nix cannot."""

import posixpath
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urlsplit

from gen2nix.decide import weights
from gen2nix.fetch import hub
from gen2nix.fetch.client import request_url
from gen2nix.fetch.store import Store, store_path
from gen2nix.gather.context import Request
from gen2nix.model.artifacts import File
from gen2nix.model.assets import Assets, ModelFile, PinnedData, PinnedModel
from gen2nix.model.constants import FORMAT
from gen2nix.model.credentials import without_user
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Environment, Model
from gen2nix.model.text import short_hash
from gen2nix.runtime import uv_variables
from gen2nix.runtime.assets import DATA_PREFIX
from gen2nix.tools import console, nix

MOST_FILES = 2000  # Each is a derivation, and Nix 2.8 takes minutes to start so many.
_LARGEST_OVER_HTTP = 50 * 10**9  # The Hub gives a larger file only through Xet.
_LONGEST_NAME = 100


class AssetPins:
    """Serves one run. Environments that ask for the same thing get the same pin."""

    def __init__(self, request: Request, store: Store) -> None:
        self._request = request
        self._store = store
        self._of_this_run: list[Assets] = []

    def of(self, environment: str, settings: Environment) -> Assets | None:
        if not settings.models and not settings.data:
            return None
        models = {}
        for name, model in sorted(settings.models.items()):
            models[name] = self._model(environment, name, model)
        data = {}
        for variable, file in sorted(settings.data.items()):
            data[variable] = self._data(environment, variable, file.url)
        assets = Assets(format=FORMAT, models=models, data=data)
        self._of_this_run.append(assets)
        return assets

    def _known(self, environment: str, name: str) -> Iterator[Assets]:
        """Yields the pins that may stand for a model or a variable, the environment's own first."""
        request = self._request
        if request.renews_asset(name):
            yield from self._of_this_run
            return
        yield from request.generated.assets_of(request.stored_name(environment))
        yield from self._of_this_run
        for other in sorted(request.generated.environments()):
            yield from request.generated.assets_of(other)

    def _model(self, environment: str, name: str, model: Model) -> PinnedModel:
        earlier = None
        for assets in self._known(environment, name):
            if name in assets.models and assets.models[name].revision == model.revision:
                earlier = assets.models[name]
                break
        if earlier and earlier.include == model.include:
            pinned = earlier
        else:
            self._store.require_fetching(f"the settings of the model {name} changed")
            pinned = _pin_model(name, model, earlier.commit if earlier else model.revision)
        self._note_urls(name, pinned, is_new=earlier is None)
        # `sync` fetches by itself, and only for the environment that it builds.
        if self._store.may_fetch and not self._request.is_for_shell:
            fetch_model(name, pinned, self._beyond_nix(name, pinned))
        return pinned

    def _note_urls(self, name: str, pinned: PinnedModel, *, is_new: bool) -> None:
        """A pin keeps its URLs, so that a teammate with another mirror changes no file."""
        if pinned.is_private:
            return
        listed: set[str] = set()
        for settings in self._request.environments.values():
            listed.update(settings.models)
        for path, file in pinned.files.items():
            # Models share files, so the URL may be that of one which has been removed since.
            url = self._store.urls.get(file.sha256, "")
            if is_new or not any(f"/{model}/resolve/" in url for model in listed):
                self._store.note_url(file.sha256, hub.url_of(name, pinned.commit, path))

    def _beyond_nix(self, name: str, pinned: PinnedModel) -> list[str]:
        """Returns the files that Nix cannot fetch, or not from this user's endpoint."""
        if pinned.is_private or not self._store.nix_can_fetch:
            return list(pinned.files)
        paths = []
        for path, file in pinned.files.items():
            is_elsewhere = not self._store.urls[file.sha256].startswith(f"{hub.endpoint()}/")
            if is_elsewhere or file.size > _LARGEST_OVER_HTTP:
                paths.append(path)
        return paths

    def _data(self, environment: str, variable: str, written_url: str) -> PinnedData:
        url_digest = short_hash(without_user(written_url))
        file_name = unquote(posixpath.basename(urlsplit(written_url).path))
        # Programs go by a file's extension, so a long name loses its start.
        file = nix.store_name(DATA_PREFIX + file_name[-_LONGEST_NAME:])
        sha256 = ""
        for assets in self._known(environment, variable):
            if variable in assets.data and assets.data[variable].url_digest == url_digest:
                sha256 = assets.data[variable].sha256
                break

        url = uv_variables.expanded(written_url)
        download = File(name=variable, source="data", file=file, sha256=sha256, url=url)
        if not sha256 or (self._store.may_fetch and nix.missing([store_path(download)])):
            _prepare_variables(variable, written_url)
            fetched = self._store.fetch(f"Fetching {variable}", [download], lambda _: None)
            sha256 = fetched[id(download)].sha256
        # Whatever a variable adds to the URL may be a secret.
        if not uv_variables.names_in(without_user(written_url)):
            self._store.note_url(sha256, request_url(written_url))
        return PinnedData(url_digest=url_digest, file=file, sha256=sha256)


def _prepare_variables(variable: str, written_url: str) -> None:
    for name in uv_variables.names_in(written_url):
        value = uv_variables.expanded(f"${{{name}}}")
        if value == f"${{{name}}}":
            raise Gen2nixError(
                f"the URL of tool.gen2nix.data.{variable} has {value}, and {name} is not set. "
                "Set it and run this again."
            )
        console.keep_secret(value)


def _pin_model(name: str, model: Model, revision: str) -> PinnedModel:
    repository = hub.Repository(name)
    commit = repository.commit(revision)
    paths = sorted(commit.files)
    if model.include:
        paths = weights.included(name, paths, model.include)
    if not 0 < len(paths) <= MOST_FILES:
        raise Gen2nixError(
            f"{name} has {len(paths):,} files, and gen2nix takes from 1 to {MOST_FILES:,} of a "
            "model. Check its `revision`, or choose files with `include`."
        )
    chosen = paths if model.include else weights.usual_files(name, paths)
    stated = repository.ask(commit.id, {path: commit.files[path] for path in chosen})
    if not model.include:
        _say_choice(name, stated, len(paths))

    files = {}
    unhashed = {}
    for path, file in stated.items():
        if file.sha256:
            files[path] = ModelFile(sha256=file.sha256, size=file.size or 0)
        else:
            unhashed[path] = file
    if unhashed:
        files |= repository.fetch(commit.id, unhashed)
    # A gated repository shows its README to anyone, so the weights are tried.
    largest = max(files, key=lambda path: (weights.format_of(path) is not None, files[path].size))
    return PinnedModel(
        revision=model.revision,
        include=model.include,
        commit=commit.id,
        licence=commit.licence,
        is_private=repository.is_private(commit.id, largest),
        files=dict(sorted(files.items())),
    )


def _say_choice(name: str, chosen: Mapping[str, hub.Stated], count: int) -> None:
    weight_format = weights.best_format(chosen)
    what = f"the {weight_format.name} weights" if weight_format else "the files"
    size = console.format_size(sum(file.size or 0 for file in chosen.values()))
    console.say(
        f"note: {name}: taking {what}, {size} in {len(chosen)} of its {count} files. "
        "`include` chooses others."
    )


def fetch_model(name: str, pinned: PinnedModel, paths: list[str]) -> None:
    """Fetches those of the paths that the store lacks."""
    downloads = pinned.downloads(name)
    by_store_path = {store_path(downloads[path]): path for path in paths}
    absent = {}
    for missing in nix.missing(by_store_path):
        path = by_store_path[missing]
        absent[path] = hub.Stated(pinned.files[path].sha256, pinned.files[path].size)
    if absent:
        hub.Repository(name).fetch(pinned.commit, dict(sorted(absent.items())))
