"""Finishes a user's environment: reports collisions, checks imports, and writes what starts it."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

from . import virtualenv
from .bootstrap import files
from .bootstrap.job import BuildError, Job
from .bootstrap.link import offered_libraries

# The environment's own Python runs this, and so has set the variables.
_START = """\
import os, signal, sys
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.environ["PATH"] = {directory!a} + ":" + os.environ.get("PATH", os.defpath)
try:
    os.execvp({command[0]!a}, {command!a} + sys.argv[1:])
except OSError as error:
    sys.exit("gen2nix: " + {command[0]!a} + f" of the `command` setting: {{error.strerror}}")
"""
_IMPORT = """\
import sys
for name in sys.argv[1:]:
    print("import", name)
    __import__(name)
"""
# A package may well fail in the sandbox for another cause, such as the lack of a GPU.
_IMPORT_WITHOUT = """\
import sys
name, *files = sys.argv[1:]
tried = set()

def note(event, arguments):
    if event in ("import", "ctypes.dlopen"):
        tried.update(file for file in files if f"/{file}" in str(arguments[:2]))

sys.addaudithook(note)
print("import", name)
try:
    __import__(name)
except Exception as error:
    if tried:
        sys.excepthook(*sys.exc_info())
        sys.exit(3)
"""
_NEEDS_THE_FILE = 3


class EnvironmentJob(virtualenv.VenvJob):
    imports: list[str]
    opened: dict[str, str]  # Each library that is opened by name has the package to supply it.
    unloaded: dict[str, str]  # Each of these modules lacks a library, and has its package.
    kernel_check: list[str]  # Python gets these arguments, and fails unless the kernels are used.


class ImportCheckJob(Job):
    environment: Path
    imports: list[str]
    driver_stub: Path | None


class ApplicationJob(Job):
    environment: Path
    own_packages: list[Path]


class InventoryJob(Job):
    inventory: dict[str, object]


class CommandJob(Job):
    environment: Path
    command: list[str]
    scripts: list[str]


def build(job: EnvironmentJob) -> None:
    collisions = virtualenv.build(job)
    _add_activation(job)
    _report_collisions(job, collisions)
    _report_lacking(job)
    _check_imports(job.out / "bin/python", job.imports, job.work, {})
    _check_unloaded(job)
    if job.kernel_check and _run_python(job.out / "bin/python", job.kernel_check, job.work, {}):
        raise BuildError("the kernels of the `precompile` setting would go unused; see above.")


def _add_activation(job: Job) -> None:
    """Adds the usual `activate` scripts, without which tools take no copy of it for a venv."""
    scripts = job.work / "activation"
    name = job.out.name.partition("-")[2]
    context = SimpleNamespace(
        env_dir=str(job.out),
        env_exe=str(job.out / "bin/python"),
        env_name=name,
        prompt=name if sys.version_info >= (3, 13) else f"({name}) ",
        bin_name="bin",
        bin_path=str(scripts),
    )
    venv.EnvBuilder().setup_scripts(context)
    for script in scripts.iterdir():
        if not os.path.lexists(job.out / "bin" / script.name):
            shutil.copyfile(script, job.out / "bin" / script.name)


def _report_collisions(job: Job, collisions: list[files.Collision]) -> None:
    store = job.out.parent

    def package_name(path: Path) -> str:
        return path.relative_to(store).parts[0].partition("-")[2]

    lines = []
    for winner, losers in collisions:
        file = Path(*winner.relative_to(store).parts[1:])
        others = ", ".join(map(package_name, losers))
        lines.append(f"{file}: taken from {package_name(winner)}, not from {others}\n")
    if lines:
        (job.out / "collisions.txt").write_text("".join(lines), encoding="utf-8")
        print(f"{len(lines)} files differ between packages; see {job.out}/collisions.txt")


def _report_lacking(job: EnvironmentJob) -> None:
    """Only a build can see what nixpkgs' packages hold. `doctor` repeats what this writes."""
    lines = []
    for library, package in job.opened.items():
        if library not in offered_libraries(Path(package)):
            package_name = Path(package).name.partition("-")[2]
            lines.append(f"{library} may be opened, and {package_name} lacks it\n")
    if lines:
        (job.out / "lacking.txt").write_text("".join(lines), encoding="utf-8")
        print("".join(f"warning: {line}" for line in lines), end="")


def _run_python(python: Path, arguments: list[str], home: Path, variables: dict[str, str]) -> int:
    return subprocess.call([python, "-B", "-u", *arguments], env={"HOME": str(home), **variables})


def _check_unloaded(job: EnvironmentJob) -> None:
    """Proves what `update` read from the code: that a package imports without these modules."""
    for package in sorted(set(job.unloaded.values()) - set(job.imports)):
        paths = [path for path, owner in job.unloaded.items() if owner == package]
        arguments = ["-c", _IMPORT_WITHOUT, package, *paths]
        if _run_python(job.out / "bin/python", arguments, job.work, {}) == _NEEDS_THE_FILE:
            raise BuildError(
                f"{package} does not import without {', '.join(paths)}, for which no wheel has a "
                "library; `gen2nix why` names that. Add its wheel to the project, or name the "
                "provider's package in `system-packages` of [tool.gen2nix]."
            )


def _check_imports(python: Path, modules: list[str], home: Path, variables: dict[str, str]) -> None:
    if modules and _run_python(python, ["-c", _IMPORT, *modules], home, variables):
        raise BuildError(
            "a module of the `imports` setting does not import; the lines above say why. If it "
            "opens a library at run time, name that in tool.gen2nix.packages.NAME.system-libraries."
        )


def import_check(job: ImportCheckJob) -> None:
    """Imports modules that need the driver, with the toolkit's stub in its place."""
    variables = {}
    if job.driver_stub:
        (job.work / "libcuda.so.1").symlink_to(job.driver_stub)
        variables["GEN2NIX_DRIVER_PATH"] = str(job.work)
    _check_imports(job.environment / "bin/python", job.imports, job.work, variables)
    job.out.touch()


def build_application(job: ApplicationJob) -> None:
    """Links only the project's own programs, so that two projects fit into one profile."""
    names: set[str] = set()
    for package in job.own_packages:
        names.update(path.name for path in package.glob("bin/*") if path.is_file())
    if not names:
        raise BuildError(
            "the project installs no script, so its application would be empty. It needs "
            "[project.scripts] and a [build-system]. Or install the environment itself."
        )
    (job.out / "bin").mkdir(parents=True)
    for name in names:
        (job.out / "bin" / name).symlink_to(job.environment / "bin" / name)


def write_inventory(job: InventoryJob) -> None:
    job.out.write_text(json.dumps(job.inventory))


def write_command(job: CommandJob) -> None:
    directory = job.environment / "bin"
    command = job.command or ["python"]
    if "/" not in command[0] and not os.path.exists(directory / command[0]):
        raise BuildError(
            f"the `command` setting starts {command[0]!r}, which is no program of the "
            "environment. Check its name, or add its package or the `programs` setting."
        )
    if job.scripts and not job.command:
        message = (
            f"gen2nix: the project has several scripts: {', '.join(job.scripts)}. Start one with "
            "`nix run .#NAME`, or set `command` in [tool.gen2nix]."
        )
        code = f"raise SystemExit({message!a})\n"
    else:
        code = _START.format(directory=str(directory), command=command)
    files.write_script(job.out / "bin/start", f"{directory}/python", code)
