"""cargo locks and downloads, with the user's own mirrors and logins, and says where from."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gen2nix.errors import Gen2nixError
from gen2nix.programs import process
from gen2nix.textfiles import read_toml, text_of

SETTINGS = (".cargo/config.toml", ".cargo/config")
# These outrank whatever the user's settings say of a Rust of their own.
OWN_RUST = {"RUSTC": "rustc", "RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": "", "RUSTFLAGS": ""}

_DEFAULT_REGISTRY = re.compile(r"registry\+https://github\.com/rust-lang/[^/]+-index")


@dataclass(frozen=True)
class Locked:
    name: str
    version: str
    origin: str
    address: str  # It is empty where the registry's index is a git repository.
    checksum: str = ""
    file: Path | None = None  # A crate from git has none, but a manifest that stands alone.
    manifest: str = ""


@dataclass(frozen=True)
class Cargo:
    package: str
    path: str  # The system's cargo and rustc are on this search path.
    home: Path  # cargo looks for settings from here upwards.

    def fetch(self, manifest: Path) -> tuple[Path, list[Locked]]:
        """Returns the workspace's lock, which this makes or completes, and the crates in it."""
        self._run(manifest, "fetch")
        metadata = json.loads(
            self._run(manifest, "metadata", "--format-version=1", "--all-features")
        )
        lock = Path(metadata["workspace_root"], "Cargo.lock")
        locked = [it for it in read_toml(lock).get("package", []) if "source" in it]
        unpacked = {it["source"]: Path(it["manifest_path"]) for it in metadata["packages"]}
        from_git = [it for it in locked if it["source"].startswith("git+")]
        found = [
            self._of_registry(it, unpacked[it["source"]]) for it in locked if it not in from_git
        ]
        return lock, found + (self._of_git(manifest, from_git) if from_git else [])

    def _of_registry(self, crate: dict[str, Any], unpacked: Path) -> Locked:
        """cargo keeps each registry's files in registry/{index,cache,src}/NAME."""
        name, version, registry = crate["name"], crate["version"], unpacked.parent.parent
        file = registry.parent.with_name("cache") / registry.name / f"{name}-{version}.crate"
        if not file.is_file():
            raise Gen2nixError(
                f"cargo takes {name}, a crate of {self.package}, from a folder outside the source, "
                "and Nix needs its file. Replace that source by a registry in cargo's config.toml."
            )
        settings = text_of(registry.parent.with_name("index") / registry.name / "config.json")
        # An old Cargo.lock keeps its checksums in a table apart.
        checksum = crate.get("checksum") or hashlib.sha256(file.read_bytes()).hexdigest()
        address = _address(json.loads(settings)["dl"], name, version, checksum) if settings else ""
        origin = "" if _DEFAULT_REGISTRY.fullmatch(crate["source"]) else crate["source"]
        return Locked(name, version, origin, address, checksum, file)

    def _of_git(self, manifest: Path, crates: list[dict[str, Any]]) -> list[Locked]:
        """`cargo vendor` fills in what a manifest inherits from its workspace."""
        with tempfile.TemporaryDirectory() as folder:
            self._run(manifest, "vendor", "--versioned-dirs", "--respect-source-config", folder)
            return [
                Locked(
                    it["name"],
                    it["version"],
                    it["source"],
                    re.split(r"[?#]", it["source"])[0].removeprefix("git+"),
                    manifest=text_of(Path(folder, f"{it['name']}-{it['version']}", "Cargo.toml")),
                )
                for it in crates
            ]

    def _run(self, manifest: Path, *arguments: str) -> str:
        cargo, rustc = (shutil.which(it, path=self.path) or it for it in ("cargo", "rustc"))
        env = {
            "CARGO_NET_GIT_FETCH_WITH_CLI": "true",  # git knows the user's logins.
            "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback",
            **os.environ,
            **OWN_RUST,
            "RUSTC": rustc,
            "CARGO_TARGET_DIR": str(manifest.with_name("target")),
        }
        command = [cargo, "--color=never", *arguments, f"--manifest-path={manifest}"]
        result = process.run(command, cwd=self.home, env=env, slow="cargo")
        if result.returncode:
            remedy = "Check the network, the mirror in cargo's config.toml, and the Cargo.toml."
            raise Gen2nixError(
                f"cargo cannot fetch the crates of {self.package}:\n{process.tail(result.stderr)}\n"
                + process.remedy(result.stderr, remedy)
            )
        return result.stdout


def _address(template: str, name: str, version: str, checksum: str) -> str:
    """Fills in the `dl` of a registry's config.json, as cargo's book specifies."""
    short = {1: "1", 2: "2", 3: f"3/{name[0]}"}
    prefix = short.get(len(name), f"{name[:2]}/{name[2:4]}")
    values = {"crate": name, "version": version, "sha256-checksum": checksum}
    values |= {"prefix": prefix, "lowerprefix": prefix.lower()}
    if "{" not in template:
        template += "/{crate}/{version}/download"
    return re.sub(r"\{([\w-]+)\}", lambda match: values.get(match[1], match[0]), template)
