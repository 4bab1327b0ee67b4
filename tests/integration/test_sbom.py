"""`gen2nix sbom` on small projects. test_vllm.py, test_rust.py and test_nixpkgs.py have more."""

import hashlib
import json
import re
from urllib.parse import quote

import pytest
from support.project import HATCH
from support.sbom import SbomDocument, properties
from support.wheels import library, wheel


@pytest.mark.small
def test_each_kind_of_package_is_described(project, index):
    bundled = library("libfoo-0123abcd.so.1.2")
    crate = {"name": "ahash", "version": "0.8.1", "purl": "pkg:cargo/ahash@0.8.1"}
    crate["components"] = [
        {"name": "lz4", "version": "1", "cpe": "cpe:2.3:a:lz4:lz4:1:*:*:*:*:*:*:*"}
    ]
    files = {
        "user/liba.so": library("liba.so", needs=["libmagic.so.1"]),
        "user.libs/libfoo-0123abcd.so.1.2": bundled,
        "user-1.0.dist-info/sboms/rust.json": json.dumps({"components": [crate]}),
        "user-1.0.dist-info/sboms/other.json": "[1]",
    }
    user = wheel("user", files, requires=["six"])
    index.add(user)
    project.write({"app/__init__.py": ""})
    more = f'{HATCH}[dependency-groups]\ndev = ["iniconfig"]\n'
    project.create(["user"], index=index, more=more, project='license = "MIT or apache-2.0"')
    project.set('programs = ["jq"]')
    environment = project.update_and_build()
    sbom = SbomDocument(project, environment)

    assert sbom["user"]["purl"] == (
        f"pkg:pypi/user@1.0?file_name={user[0]}&repository_url={quote(index.url, safe=':/')}"
    )
    assert "repository_url" not in sbom["six"]["purl"]
    assert (sbom.root["name"], sbom.root["version"]) == ("app", "1.0")
    assert sbom["user"]["hashes"][0]["content"] == hashlib.sha256(user[1]).hexdigest()
    assert sbom["libfoo"]["hashes"][0]["content"] == hashlib.sha256(bundled).hexdigest()
    assert properties(sbom["libfoo"], "part-of") == [sbom["user"]["purl"]]
    assert sbom["ahash"]["purl"] == crate["purl"]
    assert sbom["lz4"]["cpe"] == crate["components"][0]["cpe"]
    assert sbom["openssl"]["cpe"].startswith(
        f"cpe:2.3:a:openssl:openssl:{sbom['openssl']['version']}:"
    )
    assert sbom["oniguruma"]["cpe"].startswith("cpe:2.3:a:*:oniguruma:")
    assert re.match(r"pkg:rpm/almalinux/glibc@2\.34-\d+.*distro=almalinux-9", sbom["glibc"]["purl"])
    assert "cpe" not in sbom["glibc"]
    assert sbom["app"]["purl"] == "pkg:generic/app@1.0"
    assert sbom["app"]["licenses"] == [{"expression": "MIT OR Apache-2.0"}]
    assert sbom["openssl"]["licenses"] == [{"expression": "Apache-2.0"}]
    assert sbom["openssl"]["purl"].startswith("pkg:conda/openssl@3.")
    assert sbom.needs("app") == {"user"}
    assert sbom.needs("user") == {"six", "libmagic", "libfoo", "ahash", "lz4"}
    assert "oniguruma" in sbom.needs("jq")
    for name in ("iniconfig", "hatchling", "bash", "binutils_impl_linux-64"):
        assert name not in sbom
    assert project.gen2nix("sbom").stdout == sbom.text

    of_image = SbomDocument(project, environment, "--image")
    assert properties(of_image["bash"], "store-path")


def test_a_stale_plan_gives_no_sbom(project):
    project.create().gen2nix("update")
    project.edit("dependencies = []", 'dependencies = ["six"]')
    done = project.gen2nix("sbom", status=2)
    assert done.stdout == ""
    assert "Run `gen2nix update`" in done.stderr


def test_an_override_of_the_source_loses_the_locked_hash(project, index):
    index.add(wheel("pure", {"pure.py": ""}))
    project.create(["pure"], index=index).gen2nix("update")
    project.write({"other.whl": wheel("pure", {"pure.py": "x = 1"})[1]})
    project.git("add", "other.whl")
    overlay = "overlay = _: prev: { pure = prev.pure.overrideAttrs (_: { src = ./other.whl; }); };"
    outputs = f"(import ./nix/generated).flakeOutputs {{ {overlay} }}"
    project.write({"flake.nix": f"{{ outputs = _: {outputs}; }}"})
    pure = SbomDocument(project, project.build())["pure"]
    assert pure["purl"] == "pkg:pypi/pure@1.0"
    assert "hashes" not in pure


def test_a_project_without_a_flake_has_an_sbom(project):
    environment = project.create(["six"]).update_and_build()
    (project.directory / "flake.nix").unlink()
    assert "six" in SbomDocument(project, environment)
