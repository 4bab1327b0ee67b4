"""A uv project in a git repository, driven as a user would."""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from gen2nix.tools import library, uv

REPOSITORY = Path(__file__).parents[2]
_AS_ROOT = [] if os.getuid() == 0 else ["--map-root-user"]
# This command runs a shell script with mounts of its own.
UNSHARE = ["unshare", "--mount", *_AS_ROOT, "sh", "-ec"]
WITHOUT_NETWORK = ["unshare", "--net", *_AS_ROOT]
GEN2NIX = [sys.executable, "-m", "gen2nix"]

HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


def flit_project(name):
    """Returns the pyproject.toml of a package with the smallest backend."""
    return (
        f'[project]\nname = "{name}"\nversion = "1.0"\ndescription = ""\n'
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    )


def run(command, *, status=0, env=None, **options):
    """Runs a command and checks its exit status, unless `status` is None.

    Whatever the status, gen2nix itself must never show a traceback.
    """
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | (env or {}),
        **options,
    )
    report = (
        f"{command} exited with {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-6000:]}"
    )
    if status is not None:
        assert done.returncode == status, report
    if list(command[:3]) == GEN2NIX:
        assert "\nTraceback" not in "\n" + done.stderr, report
    assert "a fault of its own" not in done.stderr, report
    return done


def run_bare(command, variables=None, **options):
    """Returns the output of a command that has an empty environment and an empty directory."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home} | (variables or {})
        assignments = [f"{name}={value}" for name, value in environment.items()]
        return run(["env", "-i", *assignments, *command], cwd=home, **options).stdout.strip()


def python(environment, code, variables=None, **options):
    return run_bare([environment / "bin/python", "-c", code], variables, **options)


@cache
def _library_directory():
    directory = tempfile.TemporaryDirectory()
    library.write(Path(directory.name))
    return directory


def nix_library():
    """Returns a Nix expression for the library, bundled as `update` writes it."""
    return f"(import {_library_directory().name}/gen2nix.lib)"


def delete_from_store(*paths):
    """Deletes the paths, and all that refers to them."""
    referrers = run(["nix-store", "--query", "--referrers-closure", *paths]).stdout.split()
    run(["nix-store", "--delete", *referrers])


def closure(path):
    return run(["nix-store", "--query", "--requisites", path]).stdout.split()


def store_name(path):
    """Returns the name of a store path, without its hash."""
    return Path(path).name.partition("-")[2]


def out_path(done):
    """Returns the store path that `nix build --json` printed."""
    return Path(json.loads(done.stdout)[0]["outputs"]["out"])


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if line.startswith("warning: ")]


def committed_copy_of_gen2nix(directory):
    """Returns a git repository from which gen2nix installs, with this checkout's edits."""
    copy = Project(directory)
    copy.directory.mkdir()
    files = [".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE", "src", "nix/lib"]
    run(["cp", "-a", "--parents", *files, copy.directory], cwd=REPOSITORY)
    copy.git("init", "-q")
    copy.commit()
    return copy


class Project:
    def __init__(self, directory, wrapper=()):
        """`wrapper` is the start of each command of gen2nix and Nix."""
        self.directory = Path(directory)
        self.wrapper = wrapper
        self.generated = self.directory / "nix/generated"

    def create(self, dependencies=(), *, index=None, more="", python="==3.12.*", project=""):
        text = (
            f'[project]\nname = "app"\nversion = "1.0"\nrequires-python = "{python}"\n'
            f"dependencies = {json.dumps(list(dependencies))}\n{project}\n{more}\n"
        )
        if index:
            text += f'\n[[tool.uv.index]]\nname = "local"\nurl = "{index.url}"\n'
        self.write({"pyproject.toml": text})
        self.git("init", "-q")
        self.gen2nix("init")
        self.track()
        return self

    def track(self, *paths):
        """Lets Nix see the files, as `update` asks a user to."""
        self.git("add", "--intent-to-add", "--", *(paths or ["."]))

    def write(self, files):
        for name, content in files.items():
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (self.directory / name).write_bytes(data)

    def edit(self, old, new, file="pyproject.toml"):
        text = (self.directory / file).read_text()
        assert old in text
        self.write({file: text.replace(old, new, 1)})

    def set(self, lines):
        """Adds to [tool.gen2nix]."""
        self.edit("[tool.gen2nix]\n", f"[tool.gen2nix]\n{lines}\n")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@test.example"]
        return run(["git", *identity, *arguments], cwd=self.directory).stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "work")

    def gen2nix(self, *arguments, **options):
        return run([*self.wrapper, *GEN2NIX, *arguments], cwd=self.directory, **options)

    def json(self, *arguments, **options):
        return json.loads(self.gen2nix(*arguments, "--json", **options).stdout)

    def uv(self, *arguments, **options):
        done = run([uv.executable(), *arguments], cwd=self.directory, **options)
        run(["git", "add", "--intent-to-add", "uv.lock"], cwd=self.directory, status=None)
        return done

    def nix(self, *arguments, **options):
        return run([*self.wrapper, "nix", *arguments], cwd=self.directory, **options)

    def build(self, target="."):
        return out_path(self.nix("build", "--no-link", "--json", target))

    def compiled(self, package):
        """Returns the store path of the wheel that a source build makes, without building it."""
        attribute = f".#default.packageSet.{package}.compiled.outPath"
        return Path(self.nix("eval", "--raw", attribute).stdout)

    def update_and_build(self):
        self.gen2nix("update")
        return self.build()

    def build_expression(self, expression):
        return out_path(self.try_expression("build", expression, "--no-link", "--json"))

    def evaluate(self, expression):
        return json.loads(self.try_expression("eval", expression, "--json").stdout)

    def try_expression(self, verb, expression, *flags, **options):
        """The expression can use `generated`, and `load`, which is for this platform."""
        scope = (
            "let generated = import ./nix/generated; "
            'load = arguments: generated.load ({ system = "x86_64-linux"; } // arguments); in '
        )
        return self.nix(verb, "--impure", *flags, "--expr", scope + expression, **options)

    def develop(self, *command, **options):
        return self.nix("develop", "--command", *command, **options)

    def snapshot(self):
        """Returns the bytes of each file in nix/generated."""
        contents = {}
        for path in self.generated.rglob("*"):
            if path.is_file():
                contents[str(path.relative_to(self.generated))] = path.read_bytes()
        return contents
