"""Holds locked build requirements against the hashes that uv's settings give for them."""

from collections.abc import Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.errors import Gen2nixError
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv_variables

_CONSTRAINTS = "tool.uv.build-constraint-dependencies"


def check(project: Project, requirements: Sequence[str], locked: Sequence[Artifact]) -> None:
    """uv checks these as it installs them, which `uv pip compile` does not."""
    is_required = uv_variables.is_on("UV_REQUIRE_BUILD_HASHES")
    is_required |= project.uv_settings.get("require-build-hashes") is True
    for artifact in locked:
        sha256 = artifact.sha256 if isinstance(artifact, File) else "none"
        if trusted := _trusted_hashes(project, artifact):
            if f"sha256:{sha256}" not in trusted:
                raise Gen2nixError(
                    f"the build requirement {artifact.label} has the hash sha256:{sha256}, which "
                    f"{_CONSTRAINTS} does not list. If you trust that file, add its hash there."
                )
        elif is_required and not any(f"#sha256={sha256}" in text for text in requirements):
            raise Gen2nixError(
                "require-build-hashes is set, and the build requirement "
                f"{artifact.name}=={artifact.version} has no hash. Give one in {_CONSTRAINTS}."
            )


def _trusted_hashes(project: Project, artifact: Artifact) -> set[str]:
    """As for uv, a constraint's hashes count only if it names one version or one URL."""
    hashes: set[str] = set()
    for entry in project.uv_table.get("build-constraint-dependencies", []):
        if isinstance(entry, str):
            continue
        constraint = Requirement(entry["requirement"])
        is_pinned = any(
            specifier.operator == "==" and "*" not in specifier.version
            for specifier in constraint.specifier
        )
        has_version = is_pinned and constraint.specifier.contains(artifact.version or "0")
        if canonicalize_name(constraint.name) == artifact.name and (has_version or constraint.url):
            hashes.update(text.lower() for text in entry.get("hashes", []))
    return hashes
