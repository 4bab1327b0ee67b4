"""A derivation depends only on the groups of steps that it runs, and reads a typed record."""

import json
import shutil
from pathlib import Path

import pytest
from support.project import REPOSITORY, SETUPTOOLS, run
from support.wheels import library, sdist, wheel

from gen2nix.builders.bootstrap.job import BuildError, Job

LIBRARY = REPOSITORY / "nix/lib"
STEPS = sorted(str(path.relative_to(LIBRARY)) for path in LIBRARY.glob("steps/*/[a-z]*.py"))


def changed_by_a_comment(root, name, paths, tmp_path):
    """Returns, for each step file, those of the derivations `paths` that a comment there changes."""
    for number, step in enumerate([*STEPS, None]):
        copy = shutil.copytree(LIBRARY, tmp_path / f"lib{number}")
        if step:
            (copy / step).write_text((copy / step).read_text() + "# A comment.\n")
    expression = f"""builtins.genList (n: let
      generated = import ({tmp_path} + "/lib${{toString n}}") {{
        root = {root};
        generated = {root}/nix/generated;
        plans.{name}.x86_64-linux = {root}/nix/generated/{name}/x86_64-linux;
      }};
      it = (generated.load {{ system = "x86_64-linux"; allowStale = true; }}).environments.{name};
    in builtins.mapAttrs (_: drv: drv.drvPath) ({paths})) {len(STEPS) + 1}"""
    done = run(["nix", "eval", "--impure", "--read-only", "--json", "--expr", expression])
    *commented, plain = json.loads(done.stdout)
    return {
        step: {key for key in plain if found[key] != plain[key]}
        for step, found in zip(STEPS, commented, strict=True)
    }


def test_at_most_a_third_of_the_steps_reach_the_toolkit(tmp_path):
    paths = "{ inherit (it.systemSet) cudaHome compilers; }"
    changed = changed_by_a_comment(REPOSITORY, "vllm-env", paths, tmp_path)
    reaching = [step for step in STEPS if changed[step]]
    assert reaching == [step for step in STEPS if step.startswith("steps/bootstrap/")]
    assert 0 < 3 * len(reaching) <= len(STEPS)


def test_each_group_rebuilds_only_what_runs_it(project, index, tmp_path):
    setup = "from setuptools import setup\nsetup(name='made', version='1.0')"
    index.add(wheel("pure", {"pure.py": ""}), sdist("made", {"setup.py": setup}))
    project.write({"app.py": ""})
    project.create(["pure", "made"], index=index, more=SETUPTOOLS).gen2nix("update")
    paths = "{ inherit (it.packageSet) pure made app; environment = it; }"
    changed = changed_by_a_comment(project.directory, "default", paths, tmp_path)
    sources = {"environment", "made", "app"}
    expected = {
        "environment": {"environment"},
        "image": set(),
        "virtualenv": sources,
        "source": sources,
        "install": sources | {"pure"},
        "bootstrap": sources | {"pure"},
    }
    assert changed == {step: expected[step.split("/")[1]] for step in STEPS}


def test_a_misspelt_or_mistyped_attribute_fails_by_name(project, index):
    index.add(wheel("pure", {"pure.py": ""}))
    project.create(["pure"], index=index).gen2nix("update")
    pure = "(load { }).environments.default.packageSet.pure"
    wrong = f'{pure}.overrideAttrs (_: {{ appendRunpaths = "/lib"; }})'
    done = project.try_expression("build", wrong, "-L", "--no-link", status=1)
    assert '`appendRunpaths` has "/lib" for a list' in done.stderr

    project.edit("optionalPlugins =", "optionalPlugin =", "nix/generated/_library/package.nix")
    done = project.try_expression("build", pure, "-L", "--no-link", status=1)
    assert "has no `optionalPlugins`" in done.stderr


def test_overrides_may_hold_nulls_and_booleans_as_in_nixpkgs(project, index):
    index.add(wheel("needy", {"needy/liba.so": library("liba.so", needs=["libno.so"])}))
    project.create(["needy"], index=index).set('packages.needy.ignore-missing = ["libno.so"]')
    project.gen2nix("update")
    needy = "(load { }).environments.default.packageSet.needy"
    lenient = "autoPatchelfIgnoreMissingDeps = true; buildInputs = [ null ]; appendRunpaths = null;"
    project.build_expression(f"{needy}.overrideAttrs (_: {{ {lenient} }})")
    strict = f"{needy}.overrideAttrs (_: {{ autoPatchelfIgnoreMissingDeps = false; }})"
    assert "needs libno.so" in project.try_expression("build", strict, "-L", status=1).stderr


class Record(Job):
    build_inputs: list[Path]
    driver_stub: Path | None
    flags: list[str] = []


def test_a_record_converts_its_attributes_and_passes_over_others():
    job = Record({"buildInputs": ["/a"], "driverStub": "", "meta": {}}, Path(), Path())
    assert (job.build_inputs, job.driver_stub, job.flags) == ([Path("/a")], None, [])
    with pytest.raises(BuildError, match="`buildInputs` has 1 for a Path"):
        Record({"buildInputs": [1], "driverStub": ""}, Path(), Path())
