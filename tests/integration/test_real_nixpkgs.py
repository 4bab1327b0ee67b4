"""The nixpkgs system on a real nixpkgs. scripts/test-nixpkgs runs this, and can build it too."""

import json
import os
import re
import shutil
import tomllib

import pytest
from support.mac import MAC
from support.project import HATCH, REPOSITORY, Project, closure, nix_library, store_name

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.decide.suppliers import is_only_for_linux

NIXPKGS = os.environ.get("GEN2NIX_TEST_NIXPKGS")
BUILDS = bool(os.environ.get("GEN2NIX_TEST_NIXPKGS_BUILD"))
LINUX = ["x86_64-linux", "aarch64-linux"]
PLATFORMS = [*LINUX, MAC]
ON_NIXPKGS = f'system = "nixpkgs"\nplatforms = {json.dumps(PLATFORMS)}'

pytestmark = [
    pytest.mark.real_nixpkgs,
    pytest.mark.skipif(not NIXPKGS, reason="needs a checkout of nixpkgs; run scripts/test-nixpkgs"),
]


@pytest.fixture(autouse=True)
def binary_cache(monkeypatch):
    """The tests' own settings turn it off, which would build all of nixpkgs."""
    if BUILDS:
        monkeypatch.setenv("NIX_CONFIG", os.environ["NIX_CONFIG"].replace("substituters =\n", ""))


@pytest.fixture
def planned(project, mock_nixpkgs):
    """Returns a function that plans the project. Trial builds take the mock, unless all is built."""

    def plan():
        project.git("init", "-q")
        project.git("add", "-A")
        project.gen2nix(
            "update", env={"GEN2NIX_NIXPKGS": NIXPKGS if BUILDS else str(mock_nixpkgs())}
        )
        return project

    return plan


def evaluate(project, expression):
    """The expression can use `nixpkgs` too. Nix must have nothing to warn of."""
    done = project.try_expression("eval", f"let nixpkgs = {NIXPKGS}; in {expression}", "--json")
    assert "warning" not in done.stderr, done.stderr
    return json.loads(done.stdout)


def instantiate(project, derivations, platforms=PLATFORMS):
    """Takes an expression for a list, which can use `system`. Builds that of the first platform."""
    for system in platforms:
        listed = f'let system = "{system}"; in {derivations}'
        paths = evaluate(project, f"map (output: output.drvPath) ({listed})")
        assert paths
        if BUILDS and system == PLATFORMS[0]:
            project.try_expression("build", f"let nixpkgs = {NIXPKGS}; in {listed}", "--no-link")


def all_outputs(*more):
    return f"""let
      loaded = load {{ inherit nixpkgs system; }};
      environment = loaded.environments.default;
    in [ environment environment.inventory loaded.shells.default {" ".join(more)} ]
      ++ (if system == "{MAC}" then [ ] else [ environment.image ])
      ++ builtins.attrValues loaded.checks.default"""


def example(project, name):
    shutil.copytree(REPOSITORY / "examples" / name, project.directory)
    text = (project.directory / "pyproject.toml").read_text()
    if "[tool.gen2nix]" not in text:
        project.write({"pyproject.toml": f"{text}[tool.gen2nix]\n"})
    project.set(ON_NIXPKGS)


@pytest.mark.parametrize("name", ["embedding-service", "web-service", "workspace"])
def test_an_example(project, planned, name):
    example(project, name)
    instantiate(planned(), all_outputs("environment.application"))


def test_the_example_script(project, planned):
    script = (REPOSITORY / "examples/gpu-script/squares.py").read_text()
    block = script.partition("# /// script\n")[2].partition("# ///\n")[0]
    metadata = tomllib.loads(block.replace("# ", "").replace("#\n", "\n"))
    project.create(metadata["dependencies"]).edit('system = "pinned"', ON_NIXPKGS)
    instantiate(planned(), all_outputs())


# The older torch has no CUDA on Arm.
@pytest.mark.parametrize(
    ("directory", "platforms"),
    [("vllm", LINUX), ("vllm-cu12", LINUX[:1])],
    ids=["cuda13", "cuda12"],
)
def test_vllm(project, planned, directory, platforms):
    text = (REPOSITORY / "envs" / directory / "pyproject.toml").read_text()
    settings = '[tool.gen2nix]\npython = "3.12"\nimports = ["flashinfer", "vllm"]\n'
    settings += f'system = "nixpkgs"\nplatforms = {json.dumps(platforms)}'
    project.write({"pyproject.toml": f"{text}\n{settings}\n"})
    # With these, `update` need not download a wheel that the committed plans have.
    project.generated.mkdir(parents=True)
    shutil.copy(REPOSITORY / "nix/generated/facts.json", project.generated)
    instantiate(planned(), all_outputs(), platforms)


def test_a_pinned_project_has_outputs_for_all_three_platforms(project, planned, arm_channel):
    dependencies = ["numpy", "pyyaml", "python-magic", "nvidia-ml-py; sys_platform == 'linux'"]
    project.write({"app/__init__.py": ""})
    project.create(dependencies, more=f'{HATCH}[tool.uv]\nno-binary-package = ["pyyaml"]')
    project.set(f'platforms = {json.dumps(PLATFORMS)}\nchecks.runs = "python -V"')
    expression = """builtins.mapAttrs
      (_: builtins.mapAttrs (_: builtins.mapAttrs (_: output: output.drvPath)))
      (removeAttrs (generated.flakeOutputs { inherit nixpkgs; }) [ "apps" ])"""
    outputs = evaluate(planned(), expression)
    for kind in ("checks", "devShells", "packages"):
        assert sorted(outputs[kind]) == sorted(PLATFORMS)
    shell = outputs["devShells"][MAC]["default"]
    inputs = " ".join(map(store_name, closure(shell)))
    assert all(name in inputs for name in ("clang-wrapper-", "libyaml-", "file-", "macosx_"))
    assert re.findall(r"glibc-2[\d.-]*drv|manylinux|nvidia", inputs) == []

    # A flake without nixpkgs gets the pinned one, for which this one stands in.
    pinned = "builtins.scopedImport { builtins = builtins // { fetchTarball = _: nixpkgs; }; }"
    plans = f"default.{MAC} = ./nix/generated/default/{MAC};"
    expression = f"""((({pinned} ./nix/generated/gen2nix.lib).generated {{
      root = ./.; generated = ./nix/generated; plans.{plans}
    }}).flakeOutputs {{ }}).devShells.{MAC}.default.drvPath"""
    assert evaluate(project, expression) == shell

    project.build(".#devShells.x86_64-linux.default.profile")
    stub = json.loads((project.generated / "registry.json").read_text())["flakes"][0]["to"]["path"]
    bash = f"(({pinned} {stub}/flake.nix).outputs {{ self = null; }}).legacyPackages.{MAC}.bashInteractive"
    assert evaluate(project, f"{bash}.system") == MAC


def test_what_uv_gets_to_lock_with_on_a_mac():
    queries = f"{nix_library()}.queries"
    request = f'system = "{MAC}"; nixpkgs = "{NIXPKGS}";'
    python = f'{queries}.pythonOfNixpkgs {{ {request} python = "3.13"; }}'
    attributes = 'attributes = [ [ "stdenv.cc" ] [ "absent" "libpq" ] [ "strace" ] [ ] ];'
    joined = f"{queries}.joinedFromNixpkgs {{ {request} {attributes} }}"
    paths = evaluate(Project(REPOSITORY), f"[ ({python}).drvPath ({joined}).drvPath ]")
    assert "-python3-3.13." in paths[0]
    assert any("-libpq-" in path for path in closure(paths[1]))


def test_a_mac_is_offered_no_row_that_is_only_for_linux(tmp_path):
    rows = {}
    for row in (*catalog.library_rows(), *catalog.program_rows()):
        if not is_only_for_linux("", row):
            rows[row.key] = row.nixpkgs
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    expression = f"""let
      pkgs = import nixpkgs {{ system = "{MAC}"; }};
      rows = pkgs.lib.importJSON {tmp_path}/rows.json;
      inherit ({nix_library()}) util;
    in builtins.filter (key: !util.isBuildable (util.lookUp pkgs rows.${{key}})) (builtins.attrNames rows)"""
    # Macs have these elsewhere, so it is right that a build warns of them.
    assert set(evaluate(Project(REPOSITORY), expression)) <= {"isa-l", "libta-lib", "wkhtmltopdf"}


def test_gen2nix_itself():
    package = "import ./nix/package.nix { pkgs = import nixpkgs { inherit system; }; }"
    instantiate(Project(REPOSITORY), f"[ ({package}) ]")


def test_the_service_is_a_unit_of_nixos(project, planned):
    example(project, "web-service")
    # A slimmed copy of nixpkgs cannot evaluate a whole NixOS, so this takes only systemd's types.
    unit = """let
      pkgs = import nixpkgs { system = "x86_64-linux"; };
      inherit (import (nixpkgs + "/nixos/lib/utils.nix") {
        inherit pkgs;
        inherit (pkgs) lib;
        config.systemd = { package = pkgs.systemd; globalEnvironment = { }; enableStrictShellChecks = false; };
      }) systemdUtils;
      modules = [
        (import ./service.nix (generated.flakeOutputs { inherit nixpkgs; }))
        { services.greeter = { enable = true; port = 81; }; }
        { options.systemd.services = pkgs.lib.mkOption { type = systemdUtils.types.services; }; }
      ];
      inherit (pkgs.lib.evalModules { inherit modules; specialArgs.pkgs = pkgs; }) config;
    in (systemdUtils.lib.serviceToUnit config.systemd.services.greeter).text"""
    lines = evaluate(planned(), unit).splitlines()
    assert "Description=Greets whoever asks" in lines
    assert any(line.endswith("-greeter-0.1.0/bin/greeter --port=81") for line in lines)


def test_overrides_and_shells_take_the_real_mkderivation(project, planned):
    example(project, "workspace")
    project.write({"a.patch": ""})
    expression = """let
      pkgs = import nixpkgs { system = "x86_64-linux"; };
      overlay = final: prev: {
        inherit (pkgs.python312Packages) iniconfig;
        fastsum = prev.fastsum.overrideAttrs (finalAttrs: old: {
          patches = old.patches ++ [ ./a.patch ];
          nativeBuildInputs = old.nativeBuildInputs ++ [ pkgs.cmake ];
          NIX_CFLAGS_COMPILE = "-DV=${finalAttrs.version}";
        });
      };
      loaded = load { inherit pkgs overlay; };
      shell = loaded.shells.default.overrideAttrs { packages = [ pkgs.jq ]; };
      names = map (input: input.pname or input.name);
    in {
      inherit (loaded.environments.default.packageSet.fastsum.drvAttrs.env) NIX_CFLAGS_COMPILE;
      added = names loaded.environments.default.added;
      inputs = names (pkgs.mkShell { inputsFrom = [ shell ]; }).nativeBuildInputs;
    }"""
    assert evaluate(planned(), expression) == {
        "NIX_CFLAGS_COMPILE": "-DV=0.1.0",
        "added": ["iniconfig"],
        "inputs": ["default-profile", "jq"],
    }


def attributes_of_the_tables():
    """Returns lists of names, of which nixpkgs must have one."""
    alternatives = []
    for row in (*catalog.library_rows(), *catalog.program_rows()):
        alternatives += [row.nixpkgs, row.nixpkgs_with]
    of_components = [component.nixpkgs for component in data.cuda().components.values()]
    for names in (*of_components, *data.cuda().toolkit.nixpkgs):
        alternatives.append([f"cudaPackages_13.{name}" for name in names])
    return list(filter(None, alternatives))


def test_each_row_of_the_tables_has_an_attribute(tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps(attributes_of_the_tables()))
    expression = f"""let
      pkgs = import nixpkgs {{ system = "x86_64-linux"; config.allowUnfree = true; }};
      find = name: builtins.tryEval (pkgs.lib.attrByPath (pkgs.lib.splitString "." name) null pkgs);
      exists = name: (find name).success && (find name).value != null;
      works = names: let found = pkgs.lib.findFirst exists null names;
        in found != null && (builtins.tryEval (find found).value.drvPath).success;
    in builtins.filter (names: !works names) (pkgs.lib.importJSON {tmp_path}/rows.json)"""
    assert evaluate(Project(REPOSITORY), expression) == []


@pytest.mark.parametrize(
    "attributes",
    [
        "env.A = 1; env.B = pkgs.zlib; buildInputs = [ null ];",
        "env.A = [ ];",
        'env.A = "a"; A = "a";',
        "buildInputs = [ { } ];",
        "nativeBuildInputs = [ pkgs.jq pkgs.jq.bin ]; buildInputs = [ pkgs.zlib pkgs.file.out ];",
    ],
)
@pytest.mark.parametrize("is_structured", ["true", "false"])
def test_the_mock_takes_and_refuses_what_nixpkgs_does(mock_nixpkgs, attributes, is_structured):
    expression = f"""map (directory: let
      pkgs = import directory {{ system = "x86_64-linux"; }};
      made = pkgs.stdenv.mkDerivation {{ name = "a"; __structuredAttrs = {is_structured}; {attributes} }};
      inputs = made.drvAttrs.nativeBuildInputs or [ ] ++ made.drvAttrs.buildInputs or [ ];
    in if (builtins.tryEval made.drvPath).success
      then map (input: input.outputName or null) inputs else "refused"
    ) [ nixpkgs {mock_nixpkgs()} ]"""
    real, mock = evaluate(Project(REPOSITORY), expression)
    assert mock == real


def test_nixpkgs_unpacks_a_seed_to_the_path_that_update_gives_it(base):
    """An older Nix than 2.24 takes this way, so the library is told that this is one."""
    pins = json.loads((base.generated / "default/x86_64-linux/pins.json").read_text())
    expression = f"""let
      old = builtins.scopedImport {{ builtins = builtins // {{ nixVersion = "2.18.3-lix"; }}; }};
      sources = (old {base.generated}/gen2nix.lib).sources {{
        root = ./.;
        generated = ./nix/generated;
        pkgs = import nixpkgs {{ system = "x86_64-linux"; }};
      }};
      seed = builtins.fromJSON ''{json.dumps(pins["seeds"]["zstd"])}'';
      absent = seed // {{ keptHash = seed.sha256; }};
    in {{
      unpacker = (builtins.head (sources.seed absent).nativeBuildInputs).pname;
      isSame = (sources.seed absent).outPath == ({nix_library()}.fixedOutputs.expected
        "recursive" "${{seed.name}}-seed" seed.sha256 "").outPath;
    }}"""
    assert evaluate(base, expression) == {"unpacker": "libarchive", "isSame": True}
