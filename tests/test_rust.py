"""Rust sources build offline, with the system's Rust, from crates that `update` pinned."""

import json
import os

import pytest
from packageurl import PackageURL
from support.bills import Bill
from support.crates import MATURIN, Registry, manifest
from support.project import Project, closure, run, run_bare
from support.wheels import sdist


@pytest.fixture
def registry(tmp_path, monkeypatch, unique):
    """The user has a mirror in cargo's settings, and a Rust that must not be run."""
    served = Registry()
    served.add("answer", "1.0.0", {"src/lib.rs": f"pub const V: u32 = 40; // {unique}"})
    home = Project(tmp_path / "cargo")
    home.write({"config.toml": served.settings + '[build]\nrustc-wrapper = "/bin/false"'})
    for name in ("cargo", "rustc"):
        home.write({f"bin/{name}": "#!/bin/sh\nexit 1"})
        (home.folder / "bin" / name).chmod(0o755)
    monkeypatch.setenv("CARGO_HOME", str(home.folder))
    monkeypatch.setenv("PATH", f"{home.folder}/bin:{os.environ['PATH']}")
    yield served
    served.close()


def crab(dependencies='answer = "1"', value="answer::V + 2", more="", version='version = "1.0"'):
    return {
        "pyproject.toml": f'[project]\nname = "crab"\n{version}\n{MATURIN}',
        "Cargo.toml": manifest("crab", more=f"{more}\n[dependencies]\n{dependencies}"),
        "src/main.rs": f'fn main() {{ println!("{{}}", {value}); }}',
    }


def crates_of(project, platform="x86_64-linux"):
    record = json.loads((project.generated / f"default/{platform}/record.json").read_text())
    return [f"{it['name']} {it['version']}" for it in record["cargo"]["crab"]["crates"]]


def test_an_sdist_without_a_lock_gets_one_that_stays(project, index, registry):
    index.add(sdist("crab", crab()))
    project.create(["crab"], index=index)
    environment = project.update_and_build()
    assert run_bare([environment / "bin/crab"]) == "42"
    assert not [it for it in closure(environment) if "rust" in it or "compilers" in it]
    assert "crab needs the program rust to build" in project.gen2nix("why", "cargo").stdout
    mentions = run(["grep", "-rlF", registry.address, "."], cwd=project.generated).stdout
    assert mentions.split() == ["./sources.json"]

    registry.add("answer", "1.1.0", {"src/lib.rs": "pub const V: u32 = 0;"})
    before = project.snapshot()
    (project.generated / "sources.json").unlink()
    project.gen2nix("update")
    assert (crates_of(project), project.snapshot()) == (["answer 1.0.0"], before)
    run(["rm", "-r", project.folder / ".gen2nix"])
    project.gen2nix("update", "--check")


def test_an_edit_of_a_member_fetches_no_crate_again(project, registry):
    files = crab(
        'answer = "1"\nnear = { path = "../near" }',
        "answer::V + near::V",
        version='dynamic = ["version"]',
    )
    project.write({f"crab/{name}": text for name, text in files.items()})
    project.write({"near/Cargo.toml": manifest("near"), "near/src/lib.rs": "pub const V: u32 = 2;"})
    project.write({"Cargo.toml": '[workspace]\nmembers = ["crab", "near"]\nresolver = "2"'})
    project.write({".gitignore": "target\n", ".cargo/config.toml": registry.settings})
    project.create(more='[tool.uv.workspace]\nmembers = ["crab"]')
    assert run_bare([project.update_and_build() / "bin/crab"]) == "42"
    project.commit()

    registry.downloads.clear()
    project.edit("= 2;", "= 3;", "near/src/lib.rs")
    assert run_bare([project.build() / "bin/crab"]) == "43"
    said = project.gen2nix("update").stderr
    assert (registry.downloads, "crates" in said, "Trying" in said) == ([], False, False)

    registry.add("second", "2.0.0", {"src/lib.rs": ""})
    project.edit('answer = "1"', 'answer = "1"\nsecond = "2"', "crab/Cargo.toml")
    project.gen2nix("update", "--check", status=1)
    assert run_bare([project.update_and_build() / "bin/crab"]) == "43"
    assert registry.downloads == ["/files/second/2.0.0/download"]


def test_a_git_source_with_a_crate_from_git_that_wants_a_c_library(project, registry, git_server):
    script = """fn main() {
        let out = std::process::Command::new("pkg-config").args(["--libs-only-l", "yaml-0.1"]).output().unwrap();
        assert!(out.status.success(), "{}", String::from_utf8_lossy(&out.stderr));
        println!("cargo:rustc-link-lib=yaml");
    }"""
    code = """extern "C" { fn yaml_get_version_string() -> *const std::ffi::c_char; }
    pub fn v() -> String { format!("{} {}", include_str!("../../../NAME"), unsafe { *yaml_get_version_string() } as u8 as char) }"""
    far = {
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n[workspace.package]\nversion = "0.3.0"'
    }
    far |= {
        "crates/far/Cargo.toml": '[package]\nname = "far"\nversion.workspace = true\nedition = "2021"'
    }
    far |= {"crates/far/src/lib.rs": code, "crates/far/build.rs": script, "NAME": "yaml"}
    address, commit = git_server.add("far", far)
    source, _ = git_server.add(
        "crab", crab(f'far = {{ git = "{address}", rev = "{commit}" }}', "far::v()")
    )
    project.create(["crab"], more=f'[tool.uv.sources]\ncrab = {{ git = "{source}" }}')
    environment = project.update_and_build()
    assert run_bare([environment / "bin/crab"]) == "yaml 0"
    assert crates_of(project) == ["far 0.3.0"]
    bill = Bill(project, environment)
    assert {"far", "yaml"} <= bill.needs("crab")
    origin = PackageURL.from_string(bill["far"]["purl"]).qualifiers["vcs_url"]
    assert origin == f"git+{address}@{commit}"


def test_a_rust_that_the_system_lacks_and_a_crate_that_the_mirror_lacks(project, index, registry):
    index.add(sdist("crab", crab(more='rust-version = "1.999"')))
    message = project.create(["crab"], index=index).gen2nix("update", status=2).stderr
    assert "crab needs rust (it builds Cargo.toml), but conda-forge has no rust 1.999" in message

    index.add(sdist("crab", crab('absent = "1"'), version="2.0"))
    project.edit('["crab"]', '["crab>1"]')
    message = project.gen2nix("update", status=2).stderr
    assert "cargo cannot fetch the crates of crab" in message
    assert "absent" in message
    assert not project.generated.exists()


def test_crates_are_pinned_for_a_platform_that_cannot_be_built_here(project, index, registry):
    index.add(sdist("crab", crab()))
    more = '[tool.gen2nix]\nsystem = "nixpkgs"\nplatforms = ["aarch64-linux"]'
    project.create(["crab"], index=index, more=more).gen2nix("update")
    assert crates_of(project, "aarch64-linux") == ["answer 1.0.0"]


@pytest.mark.slow
def test_bindgen_gets_libclang_and_the_headers(project, index):
    script = """fn main() {
        let out = std::env::var("OUT_DIR").unwrap() + "/c.rs";
        bindgen::builder().header_contents("c.h", "#include <stdio.h>\\n#include <stdint.h>")
            .allowlist_var("INT8_MAX").generate().unwrap().write_to_file(out).unwrap();
    }"""
    files = crab('[build-dependencies]\nbindgen = "0.70"', "INT8_MAX")
    files["src/main.rs"] += 'include!(concat!(env!("OUT_DIR"), "/c.rs"));'
    index.add(sdist("crab", files | {"build.rs": script}))
    environment = project.create(["crab"], index=index).update_and_build()
    assert run_bare([environment / "bin/crab"]) == "127"
    assert not [it for it in closure(environment) if "clang" in it]
