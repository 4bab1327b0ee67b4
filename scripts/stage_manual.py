"""Copies the manual into one directory, with the files outside docs/ that it links to.

The pages link by their paths in the repository, so that they can be read there too.
"""

import os
import re
import shutil
import sys
from pathlib import Path

_REPOSITORY = Path(__file__).resolve().parents[1]
_DOCS = _REPOSITORY / "docs"
_PAGES = {
    _REPOSITORY / "README.md": "index.md",
    _REPOSITORY / "CHANGELOG.md": "changelog.md",
    _REPOSITORY / "CONTRIBUTING.md": "contributing.md",
    **{page: page.name for page in _DOCS.glob("*.md")},
}
_RELATIVE_LINK = re.compile(r"(?<=\]\()(?!https?:)[^#)\s]+")


def _stage_page(page: Path, staged: Path) -> None:
    def place_in_site(link: re.Match[str]) -> str:
        target = Path(os.path.normpath(page.parent / link[0]))
        if target in _PAGES:
            return _PAGES[target]
        if not target.is_file():
            sys.exit(f"{page.relative_to(_REPOSITORY)} links to {link[0]}, which does not exist.")
        # With this suffix, a browser shows the file and does not download it.
        place = f"repository/{target.relative_to(_REPOSITORY)}.txt"
        (staged / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(target, staged / place)
        return place

    text = _RELATIVE_LINK.sub(place_in_site, page.read_text(encoding="utf-8"))
    (staged / _PAGES[page]).write_text(text, encoding="utf-8")


def main(staged: Path) -> None:
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    for page in _PAGES:
        _stage_page(page, staged)


if __name__ == "__main__":
    main(_REPOSITORY / "build/manual")
