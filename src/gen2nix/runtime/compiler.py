"""Wraps a compiler's program, and builds it at first use. The build appends a call of `main`."""

import os
import signal
import sys

# `nix develop --ignore-environment` takes Nix off the PATH.
_USUAL_DIRECTORIES = ("/nix/var/nix/profiles/default/bin", "/run/current-system/sw/bin", "/usr/bin")


def main(derivation: str, compilers: str, name: str) -> None:
    state = f"{os.environ.get('GEN2NIX_PROJECT_ROOT')}/.gen2nix/.hatch"
    link = f"{state}/compilers" if os.access(state, os.W_OK) else None
    # Without a sandbox, the directory exists while it is built, and the link only afterwards.
    if not os.path.exists(compilers) or (link and os.path.realpath(link) != compilers):
        _build(derivation, compilers, link)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execv(f"{compilers}/bin/{name}", [f"{compilers}/bin/{name}", *sys.argv[1:]])


def _build(derivation: str, compilers: str, link: "str | None") -> None:
    import shutil
    import subprocess

    nix = shutil.which("nix-store", path=":".join([*os.get_exec_path(), *_USUAL_DIRECTORIES]))
    if not os.path.exists(compilers):
        print("gen2nix: building the compilers, for their first use", file=sys.stderr, flush=True)
    cause = "nix-store is not on the PATH."
    if nix:
        command = [nix, "--realise", derivation]
        if link:
            command += ["--add-root", link]
        # The caller's input is for the compiler, and its libraries must not reach Nix.
        variables = {key: value for key, value in os.environ.items() if not key.startswith("LD_")}
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=variables)
        cause = "\n".join(os.fsdecode(done.stderr).splitlines()[-10:])
    if not os.path.exists(compilers):
        sys.exit(
            f"{cause}\ngen2nix: the compilers could not be built. Check the network and try again, "
            "or set `jit = true` and run `gen2nix sync`, which fetches them with your credentials."
        )
