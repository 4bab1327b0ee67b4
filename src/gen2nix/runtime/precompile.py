"""Builds FlashInfer's kernels ahead, and checks that they are used. Builds run this program.

All that gen2nix calls of FlashInfer's and vLLM's internals is here.

FlashInfer has a function for each kind of kernel, which makes the name from its arguments. There
is no way back from a name, so this program tries the calls that could give it.
"""

import difflib
import importlib
import inspect
import itertools
import os
import re
import shutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

_BACKENDS = ("fa2", "fa3")
_MOST_CALLS = 16  # No function is called more often.
_REMEDY = "Lock another version of it, or remove the `precompile` setting."


def _flashinfer(module: str) -> Any:
    """Imports late, since FlashInfer reads its GPUs from a variable as it is imported."""
    return importlib.import_module(f"flashinfer.{module}")


def _generators() -> list[Callable[..., Any]]:
    """Returns FlashInfer's functions that each describe one kind of kernel."""
    generators = []
    for module_name, module in sorted(sys.modules.items()):
        if not module_name.startswith("flashinfer."):
            continue
        for name, member in sorted(vars(module).items()):
            if re.fullmatch(r"_?gen_\w+_module(_\w+)?", name) and callable(member):
                generators.append(member)
    return list(dict.fromkeys(generators))


def _values(name: str) -> dict[str, list[Any]]:
    """Returns the values that a name spells, by the name of their type and in their order."""
    dtypes = {}
    for dtype, word in _flashinfer("jit.utils").filename_safe_dtype_map.items():
        dtypes[word] = dtype
    words = name.split("_")
    return {
        "dtype": [dtypes[word] for word in words if word in dtypes],
        "int": [int(word) for word in words if word.isdecimal()],
        "bool": [word == "True" for word in words if word in ("True", "False")],
    }


def _type_name(annotation: object) -> str:
    """An annotation is a type, or its name where the module postpones annotations."""
    return str(getattr(annotation, "__name__", annotation)).rpartition(".")[2]


def _calls(generator: Callable[..., Any], name: str) -> Iterator[dict[str, Any]]:
    """Yields arguments that fit: a name has the values of each type in the parameters' order."""
    values = _values(name)
    choices: dict[str, Any] = {}
    for key, parameter in inspect.signature(generator).parameters.items():
        kind = _type_name(parameter.annotation)
        if values.get(kind):
            choices[key] = [values[kind].pop(0)]
        elif key == "backend":
            choices[key] = _BACKENDS
        elif kind == "bool":  # A name may spell a flag by a word of its own, or by its absence.
            choices[key] = (False, True)
        elif parameter.default is parameter.empty:
            return
    for chosen in itertools.islice(itertools.product(*choices.values()), _MOST_CALLS):
        yield dict(zip(choices, chosen, strict=True))


def _attempts(name: str) -> Iterator[Callable[[], object]]:
    """Yields the likeliest calls first, since each writes its sources out."""

    def likeness(generator: Callable[..., Any]) -> float:
        stem = generator.__name__.lstrip("_").removeprefix("gen_").removesuffix("_module")
        return difflib.SequenceMatcher(None, stem, name[: len(stem) + 8]).ratio()

    aot = _flashinfer("aot")  # That module imports those of most kernels.
    for generator in sorted(_generators(), key=likeness, reverse=True):
        for arguments in _calls(generator, name):
            yield partial(generator, **arguments)
    yield aot.register_default_modules


def _find_spec(name: str) -> Any:
    registry = _flashinfer("jit.core").jit_spec_registry
    for attempt in _attempts(name):
        # A function refuses arguments that make no sense to it, and GPUs that it is not for.
        with suppress(Exception):
            attempt()
        if spec := registry.get_all_specs().get(name):
            return spec
    nearest = difflib.get_close_matches(name, list(registry.get_all_specs()), n=3, cutoff=0)
    sys.exit(
        f"FlashInfer {version('flashinfer-python')} has no kernel {name!r} for the GPUs "
        f"{os.environ['FLASHINFER_CUDA_ARCH_LIST']}. The nearest are:\n  "
        + "\n  ".join(nearest)
        + "\n`gen2nix kernels` lists those that a run has compiled."
    )


def build(name: str, directory: str) -> None:
    spec = _find_spec(name)
    try:
        spec.build(verbose=True)
    except RuntimeError as error:
        sys.exit(f"{error}\nFlashInfer {version('flashinfer-python')} cannot compile {name!r}.")
    Path(directory, name).mkdir(parents=True)
    shutil.copy(spec.jit_library_path, Path(directory, name))
    # Our directory takes the place of FlashInfer's own, which a wheel of kernels may have filled.
    for kernel in _flashinfer("jit.env").FLASHINFER_AOT_DIR.glob("*"):
        if kernel.name != name:
            Path(directory, kernel.name).symlink_to(kernel.resolve())


def check(gpus: str, *names: str) -> None:
    """Runs in the finished environment, which may have no compiler."""
    os.environ["FLASHINFER_CUDA_ARCH_LIST"] = gpus
    for name in names:
        spec = _flashinfer("jit.core").gen_jit_spec(name, [])
        if not (spec.is_aot and spec.get_library_path().is_relative_to(sys.prefix)):
            found = version("flashinfer-python")
            sys.exit(f"FlashInfer {found} does not take {name!r} from the store. {_REMEDY}")
        print("FlashInfer takes", spec.get_library_path())
    has_vllm = any(distributions(name="vllm"))
    if has_vllm and not importlib.import_module("vllm.utils.flashinfer").has_flashinfer():
        sys.exit(f"vLLM {version('vllm')} turns FlashInfer off in this environment. {_REMEDY}")


def main(command: str, *arguments: str) -> None:
    try:
        if command == "build":
            build(*arguments)
        else:
            check(*arguments)
    except (AttributeError, ImportError, TypeError):
        traceback.print_exc()
        versions = [f"FlashInfer {version('flashinfer-python')}"]
        versions += [f"vLLM {vllm.version}" for vllm in distributions(name="vllm")]
        sys.exit(f"`precompile` does not work with {' and '.join(versions)}. {_REMEDY}")


if __name__ == "__main__":
    main(*sys.argv[1:])
