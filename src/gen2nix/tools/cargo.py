"""cargo locks and downloads, with the user's own mirrors and credentials, and says where from."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gen2nix.model.credentials import without_user
from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import cargo_settings, process
from gen2nix.tools.textfiles import read_toml, text_of

# These variables outrank whatever the user's settings say of a Rust of their own.
OWN_RUST = {"RUSTC": "rustc", "RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": "", "RUSTFLAGS": ""}

_DEFAULT_REGISTRY = re.compile(r"registry\+https://github\.com/rust-lang/[^/]+-index")
# A build's variables that start like this have a say in which crates it takes.
_FETCHING_VARIABLES = ("CARGO_REGISTR", "CARGO_RESOLVER_", "CARGO_UNSTABLE_", "RUSTC_BOOTSTRAP")
# `cargo metadata` gives the URL of the registry that a dependency names.
_PROBE_MANIFEST = """
package = {{ name = "probe", version = "0.0.0" }}
lib.path = "lib.rs"
dependencies.any = {{ version = "*", registry = "{registry}" }}
[workspace]
"""


@dataclass(frozen=True)
class Locked:
    """A crate of a Cargo.lock, with the place that cargo took it from."""

    name: str
    version: str
    origin: str
    url: str = ""  # Empty where the registry's index is a git repository.
    checksum: str = ""
    file: Path | None = None  # A crate from git has no file, but a manifest that stands alone.
    manifest: str = ""
    subdirectory: str = ""  # Where a crate from git lies in its repository.
    is_vendored: bool = False  # The source carries the crate, so there is nothing to pin.


@dataclass(frozen=True)
class Cargo:
    package: str
    path: str  # The system's cargo and rustc are on this search path.
    directory: Path  # cargo runs here, and looks for settings from here upwards.
    roots: Sequence[Path]  # The build has the files below these, and no others.
    env: Mapping[str, str]  # The build has these variables.
    advice: str = ""  # One more thing to try if cargo fails.

    def fetch(self, manifest: Path) -> tuple[Path, list[Locked]]:
        """Makes or completes the workspace's lock. Returns its path and the crates in it."""
        cargo_settings.hide_tokens(self.directory)
        self._output(manifest, "fetch")
        output = self._output(manifest, "metadata", "--format-version=1", "--all-features")
        metadata = json.loads(output)
        lock_path = Path(metadata["workspace_root"], "Cargo.lock")
        lock = read_toml(lock_path)
        self._refuse_credentials(lock)
        self._refuse_outer_patches(lock)
        self._refuse_outer_paths(metadata["packages"])

        by_identity = {}
        by_source = {}
        for package in metadata["packages"]:
            by_identity[package["name"], package["version"], package["source"]] = package
            by_source[package["source"]] = package
        crates = []
        for crate in lock.get("package", []):
            source = crate.get("source")
            if source is None:
                continue
            if package := by_identity.get((crate["name"], crate["version"], source)):
                crates.append(self._locate(crate, package))
            elif source in by_source and not source.startswith("git+"):
                # The lock can have a crate that no feature reaches, and cargo still asks for it.
                crates.append(self._locate(crate, by_source[source]))
        return lock_path, crates

    def registries(self, manifests: Sequence[Path]) -> dict[str, str]:
        """Returns the index of each registry that the manifests name and some setting defines."""
        indexes = {}
        for name in cargo_settings.registry_names([*manifests, *self.own_settings()]):
            with tempfile.TemporaryDirectory() as scratch:
                probe = Path(scratch, "Cargo.toml")
                probe.write_text(_PROBE_MANIFEST.format(registry=name), encoding="utf-8")
                result = self._run(probe, "metadata", "--format-version=1", "--no-deps")
            if result.returncode == 0:
                (dependency,) = json.loads(result.stdout)["packages"][0]["dependencies"]
                indexes[name] = without_user(dependency["registry"])
        return indexes

    def own_settings(self) -> list[Path]:
        """Returns the settings that the build reads too."""
        files = cargo_settings.files_for(self.directory)
        return [file for file in files if self._is_in_build(file)]

    def _is_in_build(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(root.resolve()) for root in self.roots)

    def _refuse_credentials(self, lock: Mapping[str, Any]) -> None:
        for crate in (*lock.get("package", []), *lock.get("patch", {}).get("unused", [])):
            source = crate.get("source", "")
            if source != without_user(source):
                raise Gen2nixError(
                    f"the URL of {crate['name']}, a crate of {self.package}, has credentials in "
                    "it, which would reach the generated files and the store. Take the user and "
                    "the password out of Cargo.toml, Cargo.lock and cargo's config.toml; give them "
                    "with `cargo login`, or with a credential helper of git."
                )

    def _refuse_outer_patches(self, lock: Mapping[str, Any]) -> None:
        used = {crate["name"] for crate in lock.get("package", [])}
        used -= {crate["name"] for crate in lock.get("patch", {}).get("unused", [])}
        for file in cargo_settings.files_for(self.directory):
            patched = used.intersection(cargo_settings.patched_crates(file))
            if patched and not self._is_in_build(file):
                raise Gen2nixError(
                    f"{file} patches {min(patched)}, a crate of {self.package}, and no build reads "
                    "that file. Move the [patch] into the package's Cargo.toml, or drop it."
                )

    def _refuse_outer_paths(self, packages: Sequence[Mapping[str, Any]]) -> None:
        for package in packages:
            manifest = Path(package["manifest_path"])
            if package["source"] is None and not self._is_in_build(manifest):
                raise Gen2nixError(
                    f"{self.package} takes the crate {package['name']} from {manifest.parent}, "
                    "which its build does not have. Move it into the source, or drop the `path`, "
                    "[patch] or `paths` that names it."
                )

    def _locate(self, crate: Mapping[str, Any], metadata: Mapping[str, Any]) -> Locked:
        """Tells what cargo has read the crate from, since a setting may replace any source."""
        name = crate["name"]
        version = crate["version"]
        source = crate["source"]
        origin = "" if _DEFAULT_REGISTRY.fullmatch(source) else source
        directory = Path(metadata["manifest_path"]).parent
        # cargo keeps each registry's files in registry/{index,cache,src}/NAME.
        registry_name = directory.parent.name
        registries = directory.parent.parent.parent
        file = registries / "cache" / registry_name / f"{name}-{version}.crate"
        if file.is_file():
            config = text_of(registries / "index" / registry_name / "config.json")
            # An old Cargo.lock keeps its checksums in a table apart.
            checksum = crate.get("checksum") or hashlib.sha256(file.read_bytes()).hexdigest()
            url = _download_url(json.loads(config)["dl"], name, version, checksum) if config else ""
            return Locked(name, version, origin, url, checksum, file)
        if source.startswith("git+") and (checkout := _checkout_around(directory)):
            return Locked(
                name,
                version,
                origin,
                url=re.split(r"[?#]", source)[0].removeprefix("git+"),
                manifest=cargo_settings.standalone_manifest(metadata),
                subdirectory=str(directory.relative_to(checkout)),
            )
        if self._is_in_build(directory):
            return Locked(name, version, origin, is_vendored=True)
        raise Gen2nixError(
            f"cargo takes {name}, a crate of {self.package}, from a directory outside the source, "
            "and Nix needs its file. Replace that source by a registry in cargo's config.toml."
        )

    def _output(self, manifest: Path, *arguments: str) -> str:
        result = self._run(manifest, *arguments)
        if result.returncode:
            remedy = (
                "Check the network, the Cargo.toml, and the mirrors, registries and credentials "
                f"in the config.toml of CARGO_HOME or of the package itself.{self.advice}"
            )
            raise Gen2nixError(
                f"cargo cannot fetch the crates of {self.package}:\n{process.tail(result.stderr)}\n"
                + process.remedy(result.stderr, remedy)
            )
        return result.stdout

    def _run(self, manifest: Path, *arguments: str) -> process.Result:
        cargo = shutil.which("cargo", path=self.path) or "cargo"
        rustc = shutil.which("rustc", path=self.path) or "rustc"
        build_variables = {
            name: value for name, value in self.env.items() if name.startswith(_FETCHING_VARIABLES)
        }
        env = {
            "CARGO_NET_GIT_FETCH_WITH_CLI": "true",  # git knows the user's credentials.
            "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback",
            **os.environ,
            **build_variables,
            **OWN_RUST,
            "CARGO_ENCODED_RUSTFLAGS": "",
            "RUSTC": rustc,
            "CARGO_TARGET_DIR": str(manifest.with_name("target")),
        }
        command = [cargo, "--color=never", *arguments, f"--manifest-path={manifest}"]
        return process.run(command, cwd=self.directory, env=env, slow="cargo")


def _checkout_around(directory: Path) -> Path | None:
    """cargo checks each commit out in git/checkouts/REPOSITORY/COMMIT, and marks it when done."""
    for level in (directory, *directory.parents):
        if level.parent.parent.name == "checkouts" and (level / ".cargo-ok").exists():
            return level
    return None


def _download_url(template: str, name: str, version: str, checksum: str) -> str:
    """Fills in the `dl` of a registry's config.json, as cargo's book specifies."""
    if len(name) < 3:
        prefix = str(len(name))
    elif len(name) == 3:
        prefix = f"3/{name[0]}"
    else:
        prefix = f"{name[:2]}/{name[2:4]}"
    values = {
        "crate": name,
        "version": version,
        "sha256-checksum": checksum,
        "prefix": prefix,
        "lowerprefix": prefix.lower(),
    }
    if "{" not in template:
        template += "/{crate}/{version}/download"
    return re.sub(r"\{([\w-]+)\}", lambda match: values.get(match[1], match[0]), template)
