"""Stands in for the compilers of a source. A build copies this file and calls a function.

`run_nvcc` compiles for the wanted GPUs only, `preprocess` only looks for the headers, and
`add_nix_flags` gives the pinned compilers the variables that nixpkgs' read.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_OPTIONS = ("-gencode", "--generate-code")
_CODE = re.compile(r"(?P<kind>sm|compute|lto)_(?P<major>\d+)(?P<minor>\d)(?P<suffix>[af]?)")
_THOR = (10, 1)  # Jetson's Thor is no member of sm_100's family.

# `preprocess` leaves these files in the build's directory.
SKIPPED = "skipped-compiling"
LACKING = "lacked-a-header"
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu")
_PROBE = re.compile(r"/(CMakeFiles|meson-private)/|/conftest\.")
# These options say what to write, and for which GPUs. nvcc takes none of them beside -E.
_OUTPUT_FLAGS = re.compile(
    r"-(c|dc|MM?D|-compile|-device-c|-generate-dependencies-with-compile)"
    r"|--?(gencode|generate-code|arch|gpu-architecture|code)=.*"
)
_OUTPUT_OPTIONS = (*_OPTIONS, "-arch", "-code", "-o", "-MF", "-MT", "--dependency-output")


class Flag(NamedTuple):
    """A -gencode flag, or a wanted GPU."""

    chip: tuple[int, int]
    suffix: str  # "a" limits the code to this chip, and "f" to this family.
    is_ptx: bool


def narrow(arguments: list[str], gpus: list[str]) -> list[str]:
    """Keeps the -gencode flags that serve a wanted GPU, and adds one where the file allows it."""
    others: list[str] = []
    listed: dict[str, Flag] = {}
    remaining = iter(arguments)
    for argument in remaining:
        whole = argument
        if argument in _OPTIONS:
            whole += "=" + next(remaining, "")
        if whole.partition("=")[0] in _OPTIONS and _CODE.search(whole):
            listed[whole] = _parse(whole)
        else:
            others.append(whole)
    chosen = []
    for gpu in gpus:
        chosen += _choose(gpu, listed)
    # A file for other GPUs alone must still compile, so it keeps its own flags.
    if not chosen:
        return arguments
    return [*others, *dict.fromkeys(chosen)]


def _parse(text: str) -> Flag:
    codes = list(_CODE.finditer(text))
    machine_codes = [code for code in codes if code["kind"] != "compute"]
    first = machine_codes[0] if machine_codes else codes[0]
    return Flag(
        chip=(int(first["major"]), int(first["minor"])),
        suffix=max(code["suffix"] for code in codes),
        is_ptx=not machine_codes,
    )


def _choose(name: str, listed: dict[str, Flag]) -> list[str]:
    """Returns the flags with which a file that lists these is built for one GPU."""
    gpu = _parse(name)
    number = name.removeprefix("sm_")
    native_flag = f"-gencode=arch=compute_{number},code=sm_{number}"
    exact = {text: flag for text, flag in listed.items() if flag.chip == gpu.chip}
    if any(not flag.is_ptx for flag in exact.values()):
        if gpu.suffix != "f":
            return list(exact)
        # torch has no name for a family, so it lists the plain chip where `gpus` has one.
        plain = Flag(gpu.chip, "", is_ptx=False)
        return [native_flag if flag == plain else text for text, flag in exact.items()]

    earlier = {text: flag for text, flag in listed.items() if flag.chip <= gpu.chip}
    family = {text: flag for text, flag in earlier.items() if _covers_family(flag, gpu)}
    if family and not exact and gpu.chip != _THOR:
        nearest = max(flag.chip for flag in family.values())
        return [text for text, flag in family.items() if flag.chip == nearest]
    # Plain code compiles for every later chip, and a file for several generations is general.
    generations = {flag.chip[0] for flag in listed.values() if not flag.suffix}
    is_portable = len(generations) > 1 or any(not flag.suffix for flag in earlier.values())
    has_suffix = any(flag.suffix for flag in exact.values())
    if is_portable and not has_suffix:
        return [*exact, native_flag]
    return list(exact)


def _covers_family(flag: Flag, gpu: Flag) -> bool:
    return flag.suffix == "f" and flag.chip[0] == gpu.chip[0]


def run_nvcc(gpus: list[str]) -> None:
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin/nvcc")
    os.execv(nvcc, [nvcc, *narrow(sys.argv[1:], gpus)])


def preprocess(compiler: str) -> None:
    """Runs only the preprocessor on the package's code, and writes an empty file as the result.

    The probes of a build system are really compiled, since their results steer the build.
    """
    work = Path(os.environ["NIX_BUILD_TOP"])
    arguments = sys.argv[1:]
    sources = [word for word in arguments if _is_own_source(word, work / "source")]
    links_nothing = any(word.endswith(".o") and _is_empty(word) for word in arguments)
    if "-E" in arguments or not (sources or links_nothing):
        os.execv(compiler, [compiler, *arguments])

    flags = [word for word in without_outputs(arguments) if word not in sources]
    for source in sources:
        command = [compiler, *flags, "-E", source]
        log = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).stderr
        if re.search(rb"fatal error: .*: No such file", log):
            (work / LACKING).touch()
            sys.exit(log.decode(errors="replace"))
    (work / SKIPPED).touch()
    outputs = [Path(source).with_suffix(".o").name for source in sources]
    if "-o" in arguments:
        outputs = [arguments[arguments.index("-o") + 1]]
    for output in outputs:
        Path(output).write_bytes(b"")


def without_outputs(arguments: list[str]) -> list[str]:
    kept = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _OUTPUT_OPTIONS:
            next(remaining, None)
        elif not _OUTPUT_FLAGS.fullmatch(argument):
            kept.append(argument)
    return kept


def _is_own_source(word: str, tree: Path) -> bool:
    path = Path(word).absolute()
    is_source = word.endswith(_SOURCE_SUFFIXES) and os.path.isfile(path)
    return is_source and path.is_relative_to(tree) and not _PROBE.search(str(path))


def _is_empty(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) == 0


def add_nix_flags(compiler: str) -> None:
    arguments = sys.argv[1:]
    # nvcc gets them through its host compiler. With a flag for the linker, `cc -v` would link.
    has_input = any(word == "-" or not word.startswith("-") for word in arguments)
    if has_input and not compiler.endswith("/nvcc"):
        arguments += os.environ.get("NIX_CFLAGS_COMPILE", "").split()
        if {"-c", "-E", "-M", "-MM", "-S"}.isdisjoint(arguments):
            arguments += os.environ.get("NIX_CFLAGS_LINK", "").split()
            for flag in os.environ.get("NIX_LDFLAGS", "").split():
                arguments += ["-Xlinker", flag]
    os.execv(compiler, [compiler, *arguments])
