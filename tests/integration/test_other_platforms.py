"""Sources that are built for another platform than the host's. The mock of a Mac serves as that."""

import json
import os

import pytest
from support import mac
from support.mac import MAC
from support.project import HATCH, Project, run
from support.wheels import extension, sdist, wheel

from gen2nix.tools import nix

BOTH = f'platforms = ["x86_64-linux", "{MAC}"]'
ASKS_FOR_SIX = """
from setuptools import build_meta
from setuptools.build_meta import *
def get_requires_for_build_wheel(config_settings=None):
    return ["six"]
"""


def source(name, unique):
    backend = (
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "own"\nbackend-path = ["."]'
    )
    files = extension(name, "int f(void) { return 1; }")
    return sdist(name, files | {"pyproject.toml": backend, "own.py": ASKS_FOR_SIX + unique})


def record(project, platform):
    return json.loads((project.generated / f"default/{platform}/record.json").read_text())


def with_nix(*settings):
    return {"NIX_CONFIG": os.environ["NIX_CONFIG"] + "".join(f"{line}\n" for line in settings)}


@pytest.fixture
def only_on_the_mac(project, index, unique, mock_nixpkgs, monkeypatch):
    monkeypatch.setenv("GEN2NIX_NIXPKGS", str(mock_nixpkgs(overlay=mac.OVERLAY)))
    index.add(source("bridge", unique))
    project.create(["bridge; sys_platform == 'darwin'"], index=index).set(BOTH)
    return project


def test_a_source_that_nobody_can_try_fails_until_somebody_can(only_on_the_mac):
    project = only_on_the_mac
    said = project.gen2nix("update", status=2).stderr
    assert f"Run `gen2nix update` on {MAC}, or give Nix a remote builder" in said
    assert "the build of bridge" in project.gen2nix("update", "--check", status=1).stdout
    assert "does not stop a sync" in project.gen2nix("sync").stderr

    project.gen2nix("update", env=with_nix(f"extra-platforms = {MAC}"))
    assert record(project, MAC)["backends"]["bridge"]["requires"] == ["six"]
    assert record(project, MAC)["trial_results"]["bridge"]["outcome"] == "built"
    tried = project.snapshot()
    (project.directory / ".gen2nix/.hatch/stamp.json").unlink()
    project.gen2nix("update")
    assert project.snapshot() == tried


def test_a_borrowed_result_gives_way_to_what_the_platform_itself_shows(
    project, index, unique, mock_nixpkgs, monkeypatch
):
    monkeypatch.setenv("GEN2NIX_NIXPKGS", str(mock_nixpkgs(overlay=mac.OVERLAY)))
    files = extension("picky", "int f(void) { return 1; }")
    # Only a Mac's environment links its interpreter.
    files["setup.py"] += f"""
import os, sys  {unique}
assert not ("bdist_wheel" in sys.argv and os.path.islink(sys.prefix + "/bin/python3.12"))"""
    index.add(sdist("picky", files))
    project.create(["picky"], index=index).set(BOTH)
    project.gen2nix("update")
    assert record(project, MAC)["backends"]["picky"]["is_borrowed"]

    project.gen2nix("update", env=with_nix(f"extra-platforms = {MAC}"), status=2)
    failed = project.snapshot()
    for flags in ([], ["--upgrade-build"]):
        said = project.gen2nix("update", *flags, status=2).stderr
        assert f"picky does not build on {MAC}" in said
        assert project.snapshot() == failed


@pytest.mark.small
def test_nix_says_what_it_can_build_for(monkeypatch):
    assert not nix.can_build.__wrapped__("riscv64-linux")
    monkeypatch.setenv("NIX_CONFIG", with_nix("extra-platforms = riscv64-linux")["NIX_CONFIG"])
    assert nix.can_build.__wrapped__("riscv64-linux")


def test_the_trial_setting_plans_without_one(only_on_the_mac):
    only_on_the_mac.set("packages.bridge.trial = false")
    only_on_the_mac.gen2nix("update")
    only_on_the_mac.gen2nix("update", "--check")
    assert "backends" not in record(only_on_the_mac, MAC)


@pytest.mark.slow
def test_a_remote_builder_runs_the_trial(only_on_the_mac, tmp_path):
    """For `localhost`, Nix starts the builder's program itself and not through SSH."""
    builder = Project(tmp_path)
    options = f"--store {tmp_path}/store --option system {MAC} --option builders ''"
    builder.write({"serve": f'#!/bin/sh\nexec nix-store {options} "$@"\n'})
    (tmp_path / "serve").chmod(0o755)
    remote = with_nix(f"builders = ssh://localhost?remote-program={tmp_path}/serve {MAC}")
    try:
        only_on_the_mac.gen2nix("update", env=remote)
        assert list(tmp_path.glob("store/nix/store/*-bridge-1.0"))
    finally:
        run(["chmod", "-R", "u+w", tmp_path / "store"], status=None)
    assert record(only_on_the_mac, MAC)["trial_results"]["bridge"]["outcome"] == "built"


def test_the_projects_own_package_needs_a_platform_that_runs_here(project):
    project.write({"app/__init__.py": ""})
    project.create(more=HATCH).set(f'platforms = ["{MAC}"]')
    assert "add x86_64-linux to `platforms`" in project.gen2nix("update", status=2).stderr
    project.edit(f'platforms = ["{MAC}"]', BOTH)
    project.gen2nix("update")
    files = record(project, MAC)["backends"]["app"]["files"]
    assert "app" in files["entries"]

    project.write({"extra/__init__.py": ""})
    project.edit(
        "[tool.gen2nix]", '[tool.hatch.build]\npackages = ["app", "extra"]\n[tool.gen2nix]'
    )
    project.track()
    project.gen2nix("update")
    assert "extra" in record(project, MAC)["backends"]["app"]["files"]["entries"]


def test_a_platforms_files_are_fetched_once_nix_can_build_for_it(project, index, unique):
    name = index.add(wheel("native", {"native.py": unique}, tag="py3-none-macosx_11_0_arm64"))
    project.create(["native; sys_platform == 'darwin'"], index=index).set(BOTH)
    project.gen2nix("update")
    stored = nix.store_path(name, record(project, MAC)["packages"][-1]["sha256"])
    run(["nix-store", "--delete", stored])
    project.gen2nix("update")
    assert not stored.exists()
    project.gen2nix("update", env=with_nix(f"extra-platforms = {MAC}"))
    assert stored.exists()
