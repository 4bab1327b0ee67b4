"""The Nix library, and the copy of it that a generated folder carries."""

from pathlib import Path

LIBRARY = (Path(__file__).parent / "nixlib").resolve()
# No environment can have this name, and no usual .gitignore hides it, as they do "lib".
COPY = "_library"
CONTENTS = f"{COPY}/contents"


def library_files() -> dict[str, bytes]:
    """Returns the copy. Non-Nix files get an ending that no linter, tester or backend knows."""
    files = {}
    for path in sorted(LIBRARY.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts and path.stat().st_size:
            ending = "" if path.suffix == ".nix" else ".src"
            files[f"{COPY}/{path.relative_to(LIBRARY)}{ending}"] = path.read_bytes()
    # Line ends would otherwise differ between clones, and with them every derivation.
    files[f"{COPY}/.gitattributes"] = b"* text eol=lf\n"
    return files | {CONTENTS: "".join(f"{name}\n" for name in files).encode()}
