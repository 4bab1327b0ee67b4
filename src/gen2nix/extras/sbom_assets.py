"""Describes models and data files as components of CycloneDX."""

from collections.abc import Mapping
from urllib.parse import quote

from packageurl import PackageURL

from gen2nix.decide import weights
from gen2nix.extras.sbom_components import SbomComponent, purl
from gen2nix.fetch import hub
from gen2nix.model.artifacts import File
from gen2nix.model.assets import PinnedModel
from gen2nix.model.credentials import without_user


def describe_model(name: str, pinned: PinnedModel, urls: Mapping[str, str]) -> SbomComponent:
    repository = f"{without_user(hub.endpoint())}/{name}"
    hashes = []
    for path, file in pinned.files.items():
        if weights.format_of(path):
            hashes.append(file.sha256)
        # A public model's URLs tell the Hub that it was pinned from, whoever runs this.
        before, found, _ = urls.get(file.sha256, "").partition(f"/{name}/resolve/")
        if found:
            repository = f"{before}/{name}"
    organisation, _, model = name.rpartition("/")
    return SbomComponent(
        name,
        pinned.commit,
        str(PackageURL("huggingface", organisation or None, model, pinned.commit)),
        licences=[pinned.licence],
        kind="machine-learning-model",
        more_hashes=hashes,
        references={"vcs": repository},
    )


def describe_model_file(model: SbomComponent, path: str, file: File) -> SbomComponent:
    url = f"{model.purl}#{quote(path)}"
    properties = {("part-of", model.purl)}
    name = f"{model.name}/{path}"
    return SbomComponent(name, model.version, url, file.sha256, properties=properties, kind="file")


def describe_data(file: File, urls: Mapping[str, str]) -> SbomComponent:
    url = purl("generic", file.name, "", checksum=f"sha256:{file.sha256}")
    references = {"distribution": urls[file.sha256]} if file.sha256 in urls else {}
    return SbomComponent(file.name, "", url, file.sha256, kind="data", references=references)
