"""Rust sources build offline, with the system's Rust, from crates that `update` pinned."""

import json
import os
import re

import pytest
from packageurl import PackageURL
from support.crates import MATURIN, Registry, library, manifest, vendored
from support.project import Project, closure, run, run_bare
from support.sbom import SbomDocument
from support.wheels import sdist

MEMBER = '[tool.uv.workspace]\nmembers = ["crab"]\n'


@pytest.fixture
def registry(tmp_path, monkeypatch, unique):
    """The user has a mirror in cargo's settings, and a Rust that must not be run."""
    served = Registry()
    served.add("answer", "1.0.0", {"src/lib.rs": f"pub const V: u32 = 40; // {unique}"})
    home = Project(tmp_path / "cargo")
    home.write({"config.toml": served.settings + '[build]\nrustc-wrapper = "/bin/false"'})
    for name in ("cargo", "rustc"):
        home.write({f"bin/{name}": "#!/bin/sh\nexit 1"})
        (home.directory / "bin" / name).chmod(0o755)
    monkeypatch.setenv("CARGO_HOME", str(home.directory))
    monkeypatch.setenv("PATH", f"{home.directory}/bin:{os.environ['PATH']}")
    yield served
    served.close()


@pytest.fixture
def private(unique):
    """Returns a function that starts one more registry, with one crate."""
    started = []

    def start(name, value):
        served = Registry()
        started.append(served)
        served.add(name, "1.0.0", {"src/lib.rs": f"pub const V: u32 = {value}; // {unique}"})
        return served

    yield start
    for served in started:
        served.close()


def add_to_cargo_home(text, file="config.toml"):
    with open(os.path.join(os.environ["CARGO_HOME"], file), "a") as stream:
        stream.write(f"\n{text}\n")


def crab(
    dependencies='answer = "1"',
    value="answer::V + 2",
    more="",
    version='version = "1.0"',
    name="crab",
):
    return {
        "pyproject.toml": f'[project]\nname = "{name}"\n{version}\n{MATURIN}',
        "Cargo.toml": manifest(name, more=f"{more}\n[dependencies]\n{dependencies}"),
        "src/main.rs": f'fn main() {{ println!("{{}}", {value}); }}',
    }


def telling_its_rust(name):
    """Returns a source whose program prints the version of the Rust that compiled it."""
    script = """fn main() {
        let output = std::process::Command::new(std::env::var("RUSTC").unwrap()).arg("-V").output();
        let version = String::from_utf8(output.unwrap().stdout).unwrap();
        println!("cargo:rustc-env=BY={}", version.split(' ').nth(1).unwrap());
    }"""
    return crab(value='env!("BY")', name=name) | {"build.rs": script}


def below(directory, files):
    return {f"{directory}/{name}": text for name, text in files.items()}


def record_of(project, platform="x86_64-linux"):
    return json.loads((project.generated / f"default/{platform}/record.json").read_text())


def crates_of(project, platform="x86_64-linux", package="crab"):
    crates = record_of(project, platform)["cargo"][package]["crates"]
    return [f"{crate['name']} {crate['version']}" for crate in crates]


def test_an_sdist_without_a_lock_gets_one_that_stays(project, index, registry):
    index.add(sdist("crab", crab()))
    project.create(["crab"], index=index)
    environment = project.update_and_build()
    assert run_bare([environment / "bin/crab"]) == "42"
    assert not [path for path in closure(environment) if "rust" in path or "compilers" in path]
    assert "crab needs the program rust to build" in project.gen2nix("why", "cargo").stdout
    mentions = run(["grep", "-rlF", registry.address, "."], cwd=project.generated).stdout
    assert mentions.split() == ["./sources.json"]

    registry.add("answer", "1.1.0", {"src/lib.rs": "pub const V: u32 = 0;"})
    before = project.snapshot()
    (project.generated / "sources.json").unlink()
    project.gen2nix("update")
    assert crates_of(project) == ["answer 1.0.0"]
    assert project.snapshot() == before
    run(["rm", "-r", project.directory / ".gen2nix"])
    project.gen2nix("update", "--check")


def test_an_edit_of_a_member_fetches_no_crate_again(project, registry):
    files = crab(
        'answer = "1"\nnear = { path = "../near" }',
        "answer::V + near::V",
        version='dynamic = ["version"]',
    )
    project.write(below("crab", files))
    project.write({"near/Cargo.toml": manifest("near"), "near/src/lib.rs": "pub const V: u32 = 2;"})
    project.write({"Cargo.toml": '[workspace]\nmembers = ["crab", "near"]\nresolver = "2"'})
    project.write({".gitignore": "target\n", ".cargo/config.toml": registry.settings})
    assert "Trying" in project.create(more=MEMBER).gen2nix("update").stderr
    assert run_bare([project.build() / "bin/crab"]) == "42"
    project.commit()

    registry.downloads.clear()
    project.edit("= 2;", "= 3;", "near/src/lib.rs")
    assert run_bare([project.build() / "bin/crab"]) == "43"
    before = record_of(project)
    broken_cargo = {"CARGO_NET_OFFLINE": "no boolean"}  # An update that runs cargo fails.
    stderr = project.gen2nix("update", env=broken_cargo).stderr
    assert registry.downloads == []
    assert record_of(project)["cargo"] == before["cargo"]
    assert "Trying" not in stderr  # A second trial build would leave no other trace.

    registry.add("second", "2.0.0", {"src/lib.rs": ""})
    project.edit('answer = "1"', 'answer = "1"\nsecond = "2"', "crab/Cargo.toml")
    project.gen2nix("update", "--check", status=1)
    assert "cargo cannot fetch" in project.gen2nix("update", env=broken_cargo, status=2).stderr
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
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n[workspace.package]\nversion = "0.3.0"',
        "crates/far/Cargo.toml": '[package]\nname = "far"\nversion.workspace = true\nedition = "2021"',
        "crates/far/src/lib.rs": code,
        "crates/far/build.rs": script,
        "NAME": "yaml",
    }
    url, commit = git_server.add("far", far)
    source, _ = git_server.add(
        "crab", crab(f'far = {{ git = "{url}", rev = "{commit}" }}', "far::v()")
    )
    project.create(["crab"], more=f'[tool.uv.sources]\ncrab = {{ git = "{source}" }}')
    environment = project.update_and_build()
    assert run_bare([environment / "bin/crab"]) == "yaml 0"
    assert crates_of(project) == ["far 0.3.0"]
    sbom = SbomDocument(project, environment)
    assert {"far", "yaml"} <= sbom.needs("crab")
    origin = PackageURL.from_string(sbom["far"]["purl"]).qualifiers["vcs_url"]
    assert origin == f"git+{url}@{commit}"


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
    more = '[tool.gen2nix]\nsystem = "nixpkgs"\nplatforms = ["aarch64-linux"]\npackages.crab.trial = false'
    project.create(["crab"], index=index, more=more).gen2nix("update")
    assert crates_of(project, "aarch64-linux") == ["answer 1.0.0"]


def test_git_crates_come_from_where_cargo_finds_them(project, registry, git_server, monkeypatch):
    """One shares its name with an older one, and one its name and version with a registry's."""
    workspace = """[workspace]
        members = ["crates/*"]
        exclude = ["old"]
        package = { version = "2.0.0-rc.1", edition = "2021", license = "MIT" }
        lints.rust.unused = "allow"
        [workspace.dependencies]
        own = { package = "answer", path = "crates/answer", features = ["one"] }
        usual = { package = "answer", version = "1" }"""
    inheriting = """lints.workspace = true
        [package]
        name = "dep"
        version.workspace = true
        edition.workspace = true
        license.workspace = true
        [dependencies]
        own = { workspace = true, features = ["two"] }
        [target.'cfg(unix)'.dependencies]
        usual.workspace = true"""
    value = '100 * (cfg!(feature = "one") && cfg!(feature = "two")) as u32'
    files = library("dep", "1.0.0", 0, prefix="old/") | {"Cargo.toml": workspace}
    files |= library("answer", "1.0.0", value, "[features]\none = []\ntwo = []", "crates/answer/")
    files |= library("dep", "", "own::V + usual::V", prefix="crates/dep/")
    url, _ = git_server.add("far", files | {"crates/dep/Cargo.toml": inheriting})
    # The member has no Cargo.lock, and reaches a crate of its own through a link.
    needs = f'dep = {{ git = "{url}", version = "2.0.0-rc.1" }}\nnear = {{ path = "linked" }}'
    project.write(
        below("crab", crab(needs, "dep::V + near::V")) | library("near", "1.0.0", 2, prefix="near/")
    )
    (project.directory / "crab/linked").symlink_to("../near")
    project.create(more=MEMBER).commit()
    monkeypatch.setenv("CARGO_TERM_COLOR", "always")
    assert "warning" not in project.gen2nix("update").stderr
    assert run_bare([project.build() / "bin/crab"]) == "142"
    assert crates_of(project) == ["answer 1.0.0", "answer 1.0.0", "dep 2.0.0-rc.1"]

    project.write({"crab/Cargo.lock": "version = 3\n"})
    project.commit()
    assert "crab/Cargo.lock changed" in project.nix("build", "--no-link", status=1).stderr


def test_a_git_crate_is_not_taken_for_an_older_one_of_its_name(
    project, index, registry, private, git_server
):
    """The git crate needs a crate of a registry that only the user's settings define."""
    add_to_cargo_home(f'[registries.corp]\nindex = "{private("one", 10).index}"')
    needs = '[dependencies]\none = { version = "1", registry = "corp" }'
    files = library("dep", "1.0.0", 1, prefix="old/")
    files |= library("dep", "2.0.0", "one::V + 2", needs, "crates/dep/")
    url, _ = git_server.add("far", files)
    index.add(sdist("crab", crab(f'dep = {{ git = "{url}", version = "2" }}', "dep::V")))
    assert run_bare([project.create(["crab"], index=index).update_and_build() / "bin/crab"]) == "12"


def test_a_fetched_source_has_its_own_settings_and_several_registries(
    project, index, registry, private
):
    own = private("mine", 100)
    first = private("one", 1000)
    second = private("two", 10000)
    second.token = "marked-secret"
    add_to_cargo_home(f"""[registries]
        first.index = "{first.index}"
        second_one = {{ index = "{second.index}", credential-provider = "cargo:token" }}""")
    needs = """answer = "1"
        mine = { version = "1", registry = "own" }
        one = { version = "1", registry = 'first' }
        two = { version = "1", registry = "second_one" }"""
    # No source is replaced by the directory, and one registry has a name under `source` too.
    settings = f"""registries.own.index = "{own.index}"
        source.named.registry = "{own.index}"
        [source.unused]
        directory = "vendor"
        [term]
        color = "always"
        """.replace("\n", "\r\n")
    files = crab(needs, "answer::V + mine::V + one::V + two::V")
    index.add(sdist("crab", files | {".cargo/config.toml": settings}))
    project.write({".cargo/config.toml": '[patch.crates-io]\nanswer = { path = "patched" }'})
    project.write(library("answer", "1.0.0", 0, prefix="patched/"))
    project.create(["crab"], index=index)

    wrong = {"CARGO_REGISTRIES_SECOND_ONE_TOKEN": "marked-wrongly"}
    refusal = project.gen2nix("update", status=2, env=wrong).stderr
    assert "is no valid token" in refusal
    assert "marked" not in refusal
    add_to_cargo_home(f'registries.second_one.token = "{second.token}"', "credentials.toml")
    assert run_bare([project.update_and_build() / "bin/crab"]) == "11140"
    assert second.token not in str(project.snapshot())


def test_a_members_token_stays_in_its_ignored_settings(project, registry, private):
    """An ignored Cargo.lock, which the build does not get, has other crates than the pinned."""
    corp = private("one", 100)
    corp.token = "marked-secret"
    settings = f"""[registries.corp]
        index = "{corp.index}"
        credential-provider = "cargo:token"
        token = "{corp.token}"
        """
    needs = 'answer = "1"\none = { version = "1", registry = "corp" }'
    project.write(below("crab", crab(needs, "answer::V + one::V")))
    project.write({".cargo/config.toml": settings})
    message = project.create(more=MEMBER).gen2nix("update", status=2).stderr
    assert ".cargo/config.toml has credentials" in message

    project.git("rm", "-rq", "--cached", ".cargo")
    old = f'[[package]]\nname = "one"\nversion = "1.0.0-old"\nsource = "{corp.index}"'
    project.write({".gitignore": ".cargo\nCargo.lock\n", "crab/Cargo.lock": f"version = 3\n{old}"})
    project.commit()
    stderr = project.gen2nix("update").stderr
    assert "warning" not in stderr
    environment = project.build()
    assert run_bare([environment / "bin/crab"]) == "140"
    assert corp.token not in stderr + str(project.snapshot())
    derivation = run(["nix-store", "--query", "--deriver", environment]).stdout.strip()
    assert not run(["grep", "-rlF", corp.token, *closure(derivation)], status=None).stdout


def test_only_what_a_source_carries_counts_as_vendored(project, index, registry, private):
    corp = private("one", 100)
    settings = f"""[registries.corp]
        index = "{corp.index}"
        [source.crates-io]
        replace-with = "carried"
        [source.carried]
        directory = "vendor"
        """
    files = crab('answer = "1"\none = { version = "1", registry = "corp" }', "answer::V + one::V")
    files |= vendored("answer", "1.0.0", 7, "vendor/answer/") | {".cargo/config.toml": settings}
    index.add(sdist("crab", files))
    project.create(["crab"], index=index)
    assert run_bare([project.update_and_build() / "bin/crab"]) == "107"
    assert crates_of(project) == ["one 1.0.0"]


def test_what_no_build_could_repeat_is_refused(project, index, registry, git_server, tmp_path):
    url, _ = git_server.add("far", library("answer", "1.0.0", 1))
    with_password = url.replace("://", "://user:marked-secret@")
    index.add(sdist("crab", crab(f'answer = {{ git = "{with_password}" }}')))
    message = project.create(["crab"], index=index).gen2nix("update", status=2).stderr
    assert "the URL of answer, a crate of crab, has credentials" in message
    assert "marked-secret" not in message

    index.add(sdist("crab", crab(), version="2.0"))
    project.edit('["crab"]', '["crab>1"]')
    add_to_cargo_home(f'[patch.crates-io]\nanswer = {{ git = "{url}" }}')
    assert "config.toml patches answer" in project.gen2nix("update", status=2).stderr
    assert not project.generated.exists()


def test_each_source_gets_the_rust_of_its_toolchain_file(project, index, registry):
    index.add(sdist("free", telling_its_rust("free") | {"rust-toolchain": "stable\r\n"}))
    project.write(below("crab", telling_its_rust("crab")))
    project.create(["free"], index=index, more=MEMBER)
    project.write({"rust-toolchain.toml": '[toolchain]\r\nchannel = "1.85"\r\n'})
    project.commit()
    environment = project.update_and_build()
    assert run_bare([environment / "bin/crab"]).startswith("1.85.")
    newest = run_bare([environment / "bin/free"])
    assert not newest.startswith("1.85.")
    assert "rust-1.85 to build: ../rust-toolchain.toml" in project.gen2nix("why", "cargo").stdout

    overridden = """let
        rust = (load { }).environments.default.systemSet.layers.program-rust;
        overlay = _: prev: { crab = prev.crab.overrideAttrs (_: { nativeBuildInputs = [ rust ]; }); };
    in (load { inherit overlay; }).environments.default"""
    log = project.try_expression("build", overridden, "--no-link", status=1).stderr
    assert f"asks for Rust 1.85, and its build has {newest}" in log

    # The nearest file counts, and until the next update no build may ignore it.
    project.write({"crab/rust-toolchain": "1.999.0"})
    project.commit()
    assert "crab/rust-toolchain" in project.nix("build", "--no-link", status=1).stderr
    message = project.gen2nix("update", status=2).stderr
    assert re.search(r"rust-1.999.0 \(rust-toolchain asks.*RUSTUP_TOOLCHAIN", message)


def test_nightly_rust_is_refused_with_a_way_forward(project, index, registry):
    files = crab() | {"rust-toolchain.toml": '[toolchain]\nchannel = "nightly-2026-01-01"'}
    files["src/main.rs"] = "#![feature(rustc_attrs)]\n" + files["src/main.rs"]
    index.add(sdist("crab", files))
    message = project.create(["crab"], index=index).gen2nix("update", status=2).stderr
    assert "rust-toolchain.toml of crab asks for Rust nightly-2026-01-01" in message
    assert 'env = { RUSTUP_TOOLCHAIN = "stable" } in [tool.gen2nix.packages.crab]' in message

    project.set('packages.crab.env = { RUSTUP_TOOLCHAIN = "stable", CARGO_TERM_COLOR = "always" }')
    assert 'RUSTC_BOOTSTRAP = "1"' in project.gen2nix("update", status=2).stderr
    project.edit('"always"', '"always", RUSTC_BOOTSTRAP = "1"')
    assert run_bare([project.update_and_build() / "bin/crab"]) == "42"


def test_crates_move_only_for_upgrade_build(project, index, registry):
    """One source has no lock, and the other one that lacks a crate."""
    lock = 'version = 3\n[[package]]\nname = "part"\nversion = "1.0.0"\n'
    index.add(sdist("crab", crab()), sdist("part", crab(name="part") | {"Cargo.lock": lock}))
    project.create(["crab", "part"], index=index)
    project.set("packages.crab.trial = false\npackages.part.trial = false")
    project.gen2nix("update")

    def both():
        return crates_of(project) + crates_of(project, package="part")

    # A record of format 2 lacks this key, and has its crates fetched again.
    registry.add("answer", "1.1.0", {"src/lib.rs": ""})
    record = project.generated / "default/x86_64-linux/record.json"
    stored = json.loads(record.read_text())
    for pins in stored["cargo"].values():
        pins.pop("settings", None)
    record.write_text(json.dumps(stored))
    (project.generated / "sources.json").unlink()
    project.gen2nix("update")
    assert both() == ["answer 1.0.0", "answer 1.0.0"]

    stderr = project.gen2nix("update", "--upgrade-build", "part").stderr
    assert both() == ["answer 1.0.0", "answer 1.1.0"]
    assert stderr.count("Fetching the crates") == 1
    project.gen2nix("update", "--upgrade-build")
    assert both() == ["answer 1.1.0", "answer 1.1.0"]


def test_fetching_crates_again_moves_no_pin_of_the_system(project, index, registry):
    registry.add("nasm-rs", "1.0.0", {"src/lib.rs": ""})
    index.add(sdist("crab", crab('answer = "1"\nnasm-rs = "1"')))
    project.create(["crab"], index=index).set("packages.crab.trial = false")
    assert "Solving the provider's program-nasm" in project.gen2nix("update").stderr
    before = project.snapshot()
    (project.generated / "sources.json").unlink()
    stderr = project.gen2nix("update").stderr
    assert "Fetching the crates" in stderr
    assert project.snapshot() == before
    # A second solve would give the same pins until the channel changes, so only this shows it.
    assert "Solving" not in stderr


@pytest.mark.heavy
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
    assert not [path for path in closure(environment) if "clang" in path]
