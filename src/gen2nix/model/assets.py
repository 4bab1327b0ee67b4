"""Assets are the models and data files that an environment has beside its packages.

`Assets` is the schema of assets.json.
"""

from typing import Annotated

from pydantic import AfterValidator

from gen2nix.model.artifacts import File
from gen2nix.model.base import Stored
from gen2nix.model.text import matching

# One name for all, so that the store has a file once, whatever repositories call it.
MODEL_FILE = "model-file"
SHA256_PATTERN = r"[0-9a-f]{64}"
COMMIT_PATTERN = r"[0-9a-f]{40}"


def is_plain_path(path: str) -> bool:
    """Tells whether the path stays inside the directory that it starts from."""
    return path.isprintable() and not {"", ".", ".."} & set(path.split("/"))


def _check_path(path: str) -> str:
    if not is_plain_path(path):
        raise ValueError(f"{path!r} should be a plain relative path")
    return path


PlainPath = Annotated[str, AfterValidator(_check_path)]
_Sha256 = Annotated[str, AfterValidator(matching(SHA256_PATTERN, "a SHA-256"))]


class ModelFile(Stored):
    sha256: _Sha256
    size: int


class PinnedModel(Stored):
    revision: PlainPath  # This and `include` are the settings that the pin is for.
    include: list[str] | None = None
    commit: Annotated[str, AfterValidator(matching(COMMIT_PATTERN, "a commit"))]
    licence: str = ""
    is_private: bool = False  # Its files take credentials, which Nix does not have.
    files: dict[PlainPath, ModelFile]

    def downloads(self, name: str) -> dict[str, File]:
        """Returns the files by their paths in the repository."""
        return {
            path: File(
                name=name, source="model", file=MODEL_FILE, sha256=file.sha256, size=file.size
            )
            for path, file in self.files.items()
        }


class PinnedData(Stored):
    url_digest: str  # It shows a change of the URL, which stands only in sources.json.
    file: str
    sha256: _Sha256

    def download(self, variable: str) -> File:
        return File(name=variable, source="data", file=self.file, sha256=self.sha256)


class Assets(Stored):
    format: int
    models: dict[str, PinnedModel] = {}
    data: dict[str, PinnedData] = {}

    def downloads(self) -> list[File]:
        files = [pinned.download(variable) for variable, pinned in self.data.items()]
        for name, model in self.models.items():
            files += model.downloads(name).values()
        return files
