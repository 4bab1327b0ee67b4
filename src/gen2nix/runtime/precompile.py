"""Has FlashInfer compile the kernel of a name. A build runs this in its environment.

FlashInfer has a function for each kind of kernel, which makes the name from its arguments. There
is no way back from a name, so this program tries the calls that could give it.
"""

import difflib
import inspect
import itertools
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import flashinfer
import torch
from flashinfer import aot
from flashinfer.jit import core, env, utils

# FlashInfer takes the kernels below this package as built ahead.
_PACKAGE = "flashinfer_jit_cache"
_INIT = """\
import os

__version__ = {version!r}


def get_jit_cache_dir():
    return os.path.join(os.path.dirname(__file__), "jit_cache")
"""
_BACKENDS = ("fa2", "fa3")


def _generators() -> list[Callable[..., Any]]:
    """Returns FlashInfer's functions that each describe one kind of kernel."""
    generators = []
    for module_name, module in sorted(sys.modules.items()):
        if not module_name.startswith("flashinfer."):
            continue
        for name, member in sorted(vars(module).items()):
            if re.fullmatch(r"gen_\w+_module(_\w+)?", name) and callable(member):
                generators.append(member)
    return list(dict.fromkeys(generators))


def _values(name: str) -> dict[object, list[Any]]:
    """Returns the values that a name spells, by their type and in their order."""
    dtypes = {word: dtype for dtype, word in utils.filename_safe_dtype_map.items()}
    words = name.split("_")
    return {
        torch.dtype: [dtypes[word] for word in words if word in dtypes],
        int: [int(word) for word in words if word.isdecimal()],
        bool: [word == "True" for word in words if word in ("True", "False")],
    }


def _calls(generator: Callable[..., Any], name: str) -> Iterator[dict[str, Any]]:
    """Yields arguments that fit: a name has the values of each type in the parameters' order."""
    values = _values(name)
    choices: dict[str, Any] = {}
    for key, parameter in inspect.signature(generator).parameters.items():
        if unused := values.get(parameter.annotation):
            choices[key] = [unused.pop(0)]
        elif key == "backend":
            choices[key] = _BACKENDS
        elif parameter.default is parameter.empty:
            return
    for chosen in itertools.product(*choices.values()):
        yield dict(zip(choices, chosen, strict=True))


def _attempts(name: str) -> Iterator[Callable[[], object]]:
    """Yields the likeliest calls first, since each writes its sources out."""

    def likeness(generator: Callable[..., Any]) -> float:
        stem = generator.__name__.removeprefix("gen_").removesuffix("_module")
        return difflib.SequenceMatcher(None, stem, name[: len(stem) + 8]).ratio()

    for generator in sorted(_generators(), key=likeness, reverse=True):
        for arguments in _calls(generator, name):
            yield partial(generator, **arguments)
    yield aot.register_default_modules


def _find_spec(name: str) -> Any:
    for attempt in _attempts(name):
        # A function refuses arguments that make no sense to it, and GPUs that it is not for.
        with suppress(Exception):
            attempt()
        if spec := core.jit_spec_registry.get_all_specs().get(name):
            return spec
    kernel_names = list(core.jit_spec_registry.get_all_specs())
    sys.exit(
        f"FlashInfer {flashinfer.__version__} has no kernel {name!r} for the GPUs "
        f"{os.environ['FLASHINFER_CUDA_ARCH_LIST']}. The nearest are:\n  "
        + "\n  ".join(difflib.get_close_matches(name, kernel_names, n=3, cutoff=0))
        + "\n`gen2nix kernels` lists those that a run has compiled."
    )


def main(name: str, site: str) -> None:
    if not hasattr(env, "has_flashinfer_jit_cache"):
        sys.exit(f"FlashInfer {flashinfer.__version__} is too old for this. Lock 0.4 or later.")
    spec = _find_spec(name)
    package = Path(site, _PACKAGE)
    spec.build(verbose=True)
    (package / "jit_cache" / name).mkdir(parents=True)
    shutil.copy(spec.jit_library_path, package / "jit_cache" / name)
    # FlashInfer's own wheel of kernels may be installed too, and then these join it.
    if not env.has_flashinfer_jit_cache():
        (package / "__init__.py").write_text(_INIT.format(version=flashinfer.__version__))


if __name__ == "__main__":
    main(*sys.argv[1:])
