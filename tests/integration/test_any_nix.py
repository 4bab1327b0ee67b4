"""What must hold on every Nix. scripts/test-nix runs this on each that Debian has."""

import json
import os
import uuid
from functools import partial

import pytest
from support.git_server import GitServer
from support.index import Index
from support.project import (
    GEN2NIX,
    UNSHARE,
    Project,
    delete_from_store,
    flit_project,
    nix_library,
    python,
    run,
)
from support.wheels import library, loader, sdist, wheel

from gen2nix.fetch.git_trees import check_out
from gen2nix.tools import nix

pytestmark = pytest.mark.small

CODE = (
    "import app, lib, made, cloned.inner; "
    "print(app.v, lib.value, made.v, cloned.inner.v, open(cloned.__path__[0] + '/a.bat', 'rb').read())"
)
PRINTED = r"1 2 3 4 b'a\r\n'"
THROUGH_A_DAEMON = """
mount --bind "$0" /nix
rm -f /nix/var/nix/daemon-socket/socket
NIX_REMOTE=local nix-daemon >/dev/null 2>&1 &
trap "kill $!" EXIT
until [ -S /nix/var/nix/daemon-socket/socket ]; do kill -0 $!; sleep 0.05; done
"$@"
"""


def nix_is_at_least(version):
    expression = f'builtins.compareVersions builtins.nixVersion "{version}" >= 0'
    return json.loads(run(["nix", "eval", "--expr", expression]).stdout)


@pytest.fixture(scope="module")
def author(base, tmp_path_factory):
    """A committed project with its own code, a wheel, an sdist and a git source."""
    directory = tmp_path_factory.mktemp("author")
    unique = f"# {uuid.uuid4()}\n"
    index = Index()
    server = GitServer(directory / "served")
    files = {"lib/__init__.py": loader("libf.so", "f"), "lib/libf.so": library("libf.so", value=2)}
    index.add(wheel("lib", files))
    index.add(sdist("made", {"pyproject.toml": flit_project("made"), "made.py": "v = 3"}))
    server.add("inner", {"__init__.py": f"v = 4\n{unique}"})
    files = {"pyproject.toml": flit_project("cloned"), ".gitattributes": "*.bat eol=crlf"}
    files |= {"cloned/__init__.py": "", "cloned/a.bat": "a\n"}
    url, _ = server.add("cloned", files, {"cloned/inner": "inner"})

    project = Project(directory / "app")
    project.write({"app.py": "v = 1", ".gitignore": "result\n"})
    backend = "[build-system]" + flit_project("app").partition("[build-system]")[2]
    more = f'{backend}[tool.uv.sources]\ncloned = {{ git = "{url}" }}'
    project.create(["lib", "made", "cloned"], index=index, more=more, project='description = ""')
    project.gen2nix("update")
    project.commit()
    yield project
    index.close()
    server.close()


@pytest.fixture
def teammate(author, tmp_path):
    """Runs a command in a fresh clone, with empty caches and a daemon on an empty store."""
    run(["git", "clone", "-q", author.directory, tmp_path / "clone"])
    (tmp_path / "nix/store").mkdir(parents=True)
    variables = {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "NIX_REMOTE": "daemon",
        "NIX_CONFIG": os.environ["NIX_CONFIG"] + "build-users-group =\n",
    }

    def run_in_clone(*command, network=True, status=0):
        unshare, *flags = UNSHARE
        if not network:
            flags.insert(0, "--net")
        words = [unshare, *flags, THROUGH_A_DAEMON, tmp_path / "nix", *command]
        return run(words, cwd=tmp_path / "clone", env=variables, status=status)

    yield run_in_clone
    run(["chmod", "-R", "u+w", tmp_path / "nix"])
    run(["rm", "-rf", tmp_path / "nix", tmp_path / "cache"])


def test_the_author_builds_develops_and_checks(author):
    environment = author.build()
    assert python(environment, CODE) == PRINTED
    assert author.develop("python", "-c", CODE).stdout.strip() == PRINTED
    assert author.build_expression("(load { }).environments.default") == environment
    author.gen2nix("update", "--check")
    checks = {check["check"]: check for check in author.json("doctor")["checks"]}
    assert {check["status"] for check in checks.values()} == {"ok"}
    assert checks["environment"]["detail"] == str(environment)
    assert (checks["nix"]["remedy"] is None) == nix_is_at_least("2.18")


def test_a_teammate_builds_from_the_committed_files(author, teammate, tmp_path):
    expected = author.build()
    read_only = teammate("nix", "eval", "--read-only", "--raw", ".#default.outPath")
    assert read_only.stdout == str(expected)
    for command in ("archive", "update", "show"):
        teammate("nix", "flake", command, network=False)
    if not nix_is_at_least("2.24"):
        assert "run `gen2nix update`" in teammate("nix", "build", status=1).stderr
        teammate(*GEN2NIX, "update")
        assert teammate("git", "status", "--porcelain").stdout == ""
    teammate("nix", "build")
    assert teammate("readlink", "result").stdout.strip() == str(expected)
    assert teammate("result/bin/python", "-I", "-c", CODE).stdout.strip() == PRINTED

    # The compilers come at their first use, here from an editor's Python outside the shell.
    store = tmp_path / "nix/store"
    code = "import os; exit(os.system('$CC a.c && ./a.out') >> 8)"
    assert "error" not in teammate("nix", "develop", "--command", "true").stderr
    assert not list(store.glob("*-source/pkgs"))
    teammate("nix", "flake", "check")
    assert not [*store.glob("*-gcc_impl*.conda"), *store.glob("*-compilers-[0-9]*[0-9]")]
    # Where Nix unpacks the sysroot, the whole of it is there too, until the garbage is collected.
    seeds = store.glob("*-sysroot*-seed")
    assert any(not list(seed.glob("**/locale-archive")) for seed in seeds)
    (tmp_path / "clone/a.c").write_text("int main() { return 7; }")
    offline = teammate(".venv/bin/python", "-c", code, network=False, status=1).stderr
    assert "the compilers could not be built. Check the network" in offline
    assert "building the compilers" in teammate(".venv/bin/python", "-c", code, status=7).stderr
    teammate("nix-store", "--gc")
    assert teammate(".venv/bin/python", "-c", code, network=False, status=7).stderr == ""


def test_another_flake_has_ours_as_an_input(author, teammate, tmp_path):
    consumer = Project(tmp_path / "consumer")
    flake = f"""{{
      inputs.nixpkgs.url = "path:{tmp_path}/nixpkgs";
      inputs.app = {{ url = "git+file://{author.directory}"; inputs.nixpkgs.follows = "nixpkgs"; }};
      outputs = {{ app, ... }}: {{ inherit (app) packages; }};
    }}"""
    consumer.write({"flake.nix": flake, "../nixpkgs/flake.nix": "{ outputs = _: { }; }"})
    teammate("nix", "flake", "archive", consumer.directory, network=False)
    shown = teammate("nix", "eval", "--read-only", "--raw", f"{consumer.directory}#default.outPath")
    assert shown.stdout == str(author.build())


def test_a_nix_that_cannot_unpack_the_first_packages_has_nixpkgs_do_it(author, teammate):
    """Lix is such a Nix. The host's bash and bsdtar stand for those of nixpkgs."""
    if nix_is_at_least("2.24"):
        pytest.skip("this Nix unpacks them itself")
    pkgs = """{ libarchive = ""; runCommand = name: attrs: script: derivation (attrs // {
      inherit name;
      system = "x86_64-linux";
      builder = "/usr/bin/bash";
      args = [ "-ec" script ];
      PATH = "/usr/bin";
    }); }"""
    loaded = f'(import ./nix/generated).load {{ system = "x86_64-linux"; pkgs = {pkgs}; }}'
    expression = f"({loaded}).environments.default.systemSet.layers.libc"
    host = ["--option", "extra-sandbox-paths", "/usr /lib /lib64"]
    teammate("nix", "build", "--impure", *host, "--expr", expression)
    built = teammate("readlink", "result").stdout.strip()
    assert built == str(author.build(".#default.systemSet.layers.libc"))


def test_a_machine_that_reaches_only_a_binary_cache(author, teammate, tmp_path):
    cache = f"file://{tmp_path}/cache/binary?compression=none&trusted=1"
    author.nix("copy", "--to", cache, ".#default")
    build = ["nix", "build", "--substituters", cache, "--option", "substitute", "true"]
    assert "unable to" in teammate(*build, network=False, status=1).stderr
    teammate(*build, ".#default.fromCache", network=False)
    assert teammate("result/bin/python", "-I", "-c", CODE).stdout.strip() == PRINTED


def build_git_source(url, rev, directory, lfs):
    """Has Nix alone fetch a commit, for the hash that `update` would record."""
    sha256 = nix.tree_hash(check_out(url, rev, directory, lfs=lfs))
    recorded_url = f"{url}#lfs" if lfs else url
    (directory / "sources.json").write_text(json.dumps({"urls": {"pkg": {sha256: recorded_url}}}))
    sources = f"{nix_library()}.sources {{ root = ./.; generated = ./.; }}"
    expression = f'({sources}).git "{rev}" "{sha256}"'
    return run(["nix", "build", "--impure", "--expr", expression], cwd=directory, status=None)


def test_nix_fetches_from_lfs_or_asks_for_update(git_server, tmp_path, unique):
    pointer = git_server.pointer_to(unique.encode())
    files = {".gitattributes": "*.bin filter=lfs -text", "a.bin": pointer}
    done = build_git_source(*git_server.add("pkg", files), tmp_path, lfs=True)
    if nix_is_at_least("2.27"):
        assert done.returncode == 0, done.stderr
        assert (tmp_path / "result/a.bin").read_text() == unique
    else:
        assert "run `gen2nix update`" in done.stderr


def test_nix_converts_a_file_as_git_does_or_asks_for_update(git_server, tmp_path, unique):
    files = {".gitattributes": "a ident", "a": f"$Id$ {unique}"}
    done = build_git_source(*git_server.add("pkg", files), tmp_path, lfs=False)
    if nix_is_at_least("2.20"):
        assert "differs as this Nix fetches it: run `gen2nix update`" in done.stderr
    else:
        assert (tmp_path / "result/a").read_text().startswith("$Id: ")


def test_a_failed_build_shows_the_log_without_the_words_of_nix(project, index):
    index.add(sdist("broken", {"setup.py": "raise SystemExit('foo-config not found')"}))
    message = project.create(["broken"], index=index).gen2nix("update", status=2).stderr
    # Nix's own report of the failure would follow the log.
    *_, output, remedy = message.splitlines()
    assert output == "  broken> foo-config not found"
    assert remedy.startswith("  broken> error: broken does not build;")


@pytest.mark.parametrize("build", [nix.build, partial(nix.build_shown, side_by_side=True)])
def test_a_build_outlasts_packages_that_were_collected_in_part(base, build, unique):
    chain = """{ environment, script }: let
      step = name: outputs: input: derivation {
        inherit name outputs;
        inputs = map (output: input.${output}) input.outputs or [ ];
        system = builtins.currentSystem;
        builder = "${builtins.storePath environment}/bin/python";
        args = [ "-c" script ];
      };
      first = step "first" [ "out" "dev" ] { };
      second = step "second" [ "out" "dev" ] first;
    in step "last" [ "out" ] second // { split = [ first.dev second.dev ]; }"""
    script = f"""{unique}from os import environ
for output in environ["outputs"].split():
    with open(environ[output], "w") as file:
        file.write(environ["name"])
"""
    argument = {"environment": str((base.directory / "result").resolve()), "script": script}
    built = build(chain, argument, "build")
    delete_from_store(built, *nix.evaluate(f"it: (({chain}) it).split", argument, "list"))
    assert build(chain, argument, "build").read_text() == "last"


def test_a_store_that_is_elsewhere_is_refused_at_once(project, tmp_path):
    variables = {"NIX_REMOTE": str(tmp_path / "root")}
    try:
        message = project.create().gen2nix("update", env=variables, status=2).stderr
        checks = project.json("doctor", env=variables, status=1)["checks"]
    finally:
        run(["chmod", "-R", "u+w", tmp_path / "root"], status=None)
    assert "somewhere other than /nix/store" in message
    assert not (project.directory / "uv.lock").exists()
    assert [check["status"] for check in checks if check["check"] == "store"] == ["fail"]


@pytest.mark.parametrize(
    ("printed", "detail", "needs_update"),
    [
        ("nix (Lix, like Nix) 2.93.0\nData directory: /share", "2.93.0 (Lix)", False),
        ("nix (Nix) 2.17.1", "2.17.1", True),
        ("nix (Determinate Nix 3.22.2) 2.35.2", "2.35.2 (Determinate Nix 3.22.2)", False),
    ],
)
def test_doctor_reads_the_version_of_a_fork(base, tmp_path, printed, detail, needs_update):
    script = f'[ "$1" != --version ] || exec echo "{printed}"\nexec {nix.executable()} "$@"'
    (tmp_path / "nix").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nix").chmod(0o755)
    report = base.json("doctor", env={"GEN2NIX_NIX": str(tmp_path / "nix")}, status=None)
    nix_check = report["checks"][0]
    assert nix_check["detail"] == f"version {detail}"
    assert bool(nix_check["remedy"]) == needs_update
