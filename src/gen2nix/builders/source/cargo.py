"""Has cargo build offline, from the crates that `update` pinned."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from ..bootstrap.job import BuildError
from ..install import archives

_DEFAULT_REGISTRY = "crates-io"


def prepare(pins: Mapping[str, Any], home: Path, path: str, shell: str) -> dict[str, str]:
    """Makes a home for cargo, and returns the variables. Crates are copied, since some write.

    `pins` is the source's entry under `cargo` in record.json, with a `src` for each crate.
    """
    settings = ["net.offline = true"]
    for name, index in pins.get("registries", {}).items():
        settings.append(f"registries.{_quoted(name)}.index = {_quoted(index)}")
    for number, (origin, crates) in enumerate(sorted(_crates_by_origin(pins).items())):
        directory = home / "vendor" / str(number)
        directory.mkdir(parents=True)
        for crate in crates:
            _vendor_crate(crate, directory)
        name = _DEFAULT_REGISTRY
        if origin:
            # cargo refuses a second name for a source that the package's own settings define.
            name = pins.get("source_names", {}).get(origin, f"origin-{number}")
        table = {**_source_table(origin), "replace-with": f"vendor-{number}"}
        for key, value in table.items():
            settings.append(f"source.{_quoted(name)}.{key} = {_quoted(value)}")
        settings.append(f"source.vendor-{number}.directory = {_quoted(str(directory))}")
    (home / "bin").mkdir(parents=True)
    (home / "config.toml").write_text("\n".join(settings), encoding="utf-8")
    # Only the command line outranks a mirror that the source's own settings name.
    command = [shutil.which("cargo", path=path) or "cargo", "--config", str(home / "config.toml")]
    wrapper = home / "bin/cargo"
    wrapper.write_text(f'#!{shell}\nexec {shlex.join(command)} "$@"\n', encoding="utf-8")
    wrapper.chmod(0o755)
    return {"CARGO": str(wrapper), "CARGO_HOME": str(home), "PATH": f"{home}/bin:{path}"}


def _crates_by_origin(pins: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Groups the crates by their source in Cargo.lock. That of the default registry is empty."""
    groups: dict[str, list[Any]] = {}
    for crate in pins["crates"]:
        groups.setdefault(crate.get("origin", ""), []).append(crate)
    # cargo asks its default registry for what a [patch] replaces, even if no crate comes from it.
    if groups and "" not in pins.get("vendored", ()):
        groups.setdefault("", [])
    return groups


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # TOML has no surrogate pairs.


def _source_table(origin: str) -> dict[str, str]:
    """Describes a source of Cargo.lock as cargo's settings do."""
    if not origin:
        return {}
    if not origin.startswith("git+"):
        return {"registry": origin.removeprefix("registry+")}
    url, _, query = origin.removeprefix("git+").partition("#")[0].partition("?")
    return {"git": url, **dict(parse_qsl(query))}


def _vendor_crate(crate: Mapping[str, Any], vendor: Path) -> None:
    directory = vendor / f"{crate['name']}-{crate['version']}"
    checksum = None
    if "manifest" in crate:  # The whole repository is there, since a crate may include its files.
        tree = vendor.with_name(f"git-{vendor.name}")
        if not tree.exists():
            shutil.copytree(crate["src"], tree, symlinks=True)
            for path in (tree, *tree.rglob("*")):
                if not path.is_symlink():
                    path.chmod(path.stat().st_mode | 0o200)
        directory.symlink_to(tree / crate["subdirectory"])
        (directory / "Cargo.toml").unlink()  # The file may be a link to another crate's.
        (directory / "Cargo.toml").write_text(crate["manifest"], encoding="utf-8")
    else:
        archives.unpack(Path(crate["src"]), vendor.with_name("unpacked")).rename(directory)
        shutil.rmtree(vendor.with_name("unpacked"), ignore_errors=True)
        checksum = crate["sha256"]
    (directory / ".cargo-checksum.json").write_text(json.dumps({"files": {}, "package": checksum}))


def other_rust(version: str, path: str) -> str | None:
    """Returns the version of the rustc on the search path, unless it is the one asked for."""
    rustc = shutil.which("rustc", path=path)
    if not version or rustc is None:
        return None
    done = subprocess.run([rustc, "--version"], capture_output=True, text=True, check=False)
    if done.returncode:
        return "a rustc that does not run"
    actual = done.stdout.split()[1]
    if f"{actual}.".startswith(f"{version}."):
        return None
    return actual


def check_rust(pins: Mapping[str, Any], package: str, path: str) -> None:
    """The user's nixpkgs can move, and an override can bring a Rust, with no `update`."""
    version = pins.get("rust", "")
    if actual := other_rust(version, path):
        raise BuildError(
            f"the toolchain file or RUSTUP_TOOLCHAIN of {package} asks for Rust {version}, and "
            f'its build has {actual}. To take that, set env = {{ RUSTUP_TOOLCHAIN = "stable" }} in '
            f"[tool.gen2nix.packages.{package}] and run `gen2nix update`."
        )


def write_locks(locks: Mapping[str, str], directory: Path, work: Path) -> None:
    for name, text in locks.items():
        lock = (directory / name).resolve()
        if not lock.is_relative_to(work.resolve()):
            raise BuildError(f"{name} lies outside the source. Run `gen2nix update`.")
        lock.write_text(text, encoding="utf-8")
