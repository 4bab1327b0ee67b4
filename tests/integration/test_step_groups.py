"""A derivation depends only on the groups of steps that it runs, and reads a typed record."""

import json

from support.project import REPOSITORY, SETUPTOOLS, run
from support.wheels import library, sdist, wheel

from gen2nix.tools.library import bundle

FILES = json.loads(bundle()["builders.json"])["files"]


def files_below(top):
    paths = []
    for group, files in FILES.items():
        if group.startswith(top):
            paths += [f"{group}/{name}" for name in files if name.endswith(".py")]
    return paths


STEPS = files_below("builders")


def changed_by_a_comment(root, name, paths, edited, tmp_path):
    """Returns, for each edited file, those of the derivations `paths` that a comment there changes."""
    for number, path in enumerate([*edited, None]):
        files = json.loads(json.dumps(FILES))
        joined = bundle()["gen2nix.lib"]
        if path == "gen2nix.lib":
            joined += b"# A comment.\n"
        elif path:
            group, _, file = path.rpartition("/")
            files[group][file] += "# A comment.\n"
        directory = tmp_path / f"lib{number}"
        directory.mkdir()
        (directory / "gen2nix.lib").write_bytes(joined)
        (directory / "builders.json").write_text(json.dumps({"files": files}))
    expression = f"""builtins.genList (number: let
      generated = (import ({tmp_path} + "/lib${{toString number}}/gen2nix.lib")).generated {{
        root = {root};
        generated = {root}/nix/generated;
        plans.{name}.x86_64-linux = {root}/nix/generated/{name}/x86_64-linux;
      }};
      loaded = generated.load {{ system = "x86_64-linux"; allowStale = true; }};
      environment = loaded.environments.{name};
      shell = loaded.shells.{name};
    in builtins.mapAttrs (_: drv: drv.drvPath) ({paths})) {len(edited) + 1}"""
    done = run(["nix", "eval", "--impure", "--read-only", "--json", "--expr", expression])
    *commented, plain = json.loads(done.stdout)
    changed = {}
    for path, derivations in zip(edited, commented, strict=True):
        changed[path] = {key for key in plain if derivations[key] != plain[key]}
    return changed


def test_at_most_a_third_of_the_steps_reach_the_toolkit(tmp_path):
    paths = "{ inherit (environment.systemSet) cudaHome compilers; }"
    changed = changed_by_a_comment(REPOSITORY, "vllm-env", paths, STEPS, tmp_path)
    reaching = [step for step in STEPS if changed[step]]
    assert reaching == files_below("builders/bootstrap")
    assert 0 < 3 * len(reaching) <= len(STEPS)


def test_each_group_rebuilds_only_what_runs_it(project, index, tmp_path):
    setup = "from setuptools import setup\nsetup(name='made', version='1.0')"
    index.add(wheel("pure", {"pure.py": ""}), sdist("made", {"setup.py": setup}))
    project.write({"app.py": ""})
    project.create(["pure", "made"], index=index, more=SETUPTOOLS).gen2nix("update")
    sources = {"shell", "environment", "made", "app"}
    by_group = {
        "shell.py": {"shell"},
        "environment.py": {"shell", "environment"},
        "image": set(),
        "root.py": set(),
        "assets.py": set(),
        "virtualenv.py": sources,
        "source": sources,
        "install": sources | {"pure"},
        "bootstrap": sources | {"pure"},
    }
    expected = {step: by_group[step.split("/")[1]] for step in STEPS}
    expected |= {"runtime/shell/uv.py": {"shell"}, "gen2nix.lib": set()}
    paths = "{ inherit (environment.packageSet) pure made app; inherit environment shell; }"
    assert changed_by_a_comment(project.directory, "default", paths, expected, tmp_path) == expected


def test_a_misspelt_or_mistyped_attribute_fails_by_name(project, index):
    index.add(wheel("pure", {"pure.py": ""}))
    project.create(["pure"], index=index).gen2nix("update")
    pure = "(load { }).environments.default.packageSet.pure"
    wrong = f'{pure}.overrideAttrs (_: {{ appendRunpaths = "/lib"; }})'
    done = project.try_expression("build", wrong, "-L", "--no-link", status=1)
    assert '`appendRunpaths` has "/lib" for a list' in done.stderr

    project.edit("optionalPlugins = gather", "optionalPlugin = gather", "nix/generated/gen2nix.lib")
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
