"""Runs as a dev shell starts: prints the project's root, and warns if nix/generated is stale."""

import hashlib
import os
import sys
from _json import make_scanner


class Json:
    """Settings for the parser behind `json`, whose own import takes as long as all the rest."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int = parse_float = parse_constant = str


def digest(path: str) -> str | None:
    try:
        with open(path, "rb") as stream:
            return hashlib.sha256(stream.read()).hexdigest()
    except OSError:
        return None


def find_root(environment: str) -> str | None:
    folder = os.getcwd()
    while not os.path.isdir(os.path.join(folder, "nix/generated", environment)):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


def changed_inputs(root: str, environment: str) -> list[str]:
    parse = make_scanner(Json)  # type: ignore[arg-type]
    try:
        with open(os.path.join(root, "nix/generated/sources.json"), encoding="utf-8") as stream:
            inputs = parse(stream.read(), 0)[0]["stamps"][environment]["inputs"]
    except Exception:  # absent or damaged, which is for `update` to mend
        return []
    return [path for path, known in inputs.items() if digest(os.path.join(root, path)) != known]


def main(environment: str, has_editables: str) -> None:
    root = find_root(environment)
    if root is None:
        if has_editables:
            print("gen2nix: enter the shell from inside the project to import it", file=sys.stderr)
        return
    if changed := changed_inputs(root, environment):
        message = f"gen2nix: nix/generated is stale ({changed[0]} changed); run `gen2nix update`"
        print(message, file=sys.stderr)
    print(root)


if __name__ == "__main__":
    main(*sys.argv[1:])
