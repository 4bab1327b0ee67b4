"""Points an editable install at the user's checkout instead of the build folder."""

from __future__ import annotations

import re

from .job import Job


def redirect(job: Job) -> None:
    """The dev shell names the checkout in GEN2NIX_PROJECT_ROOT."""
    built_in = str(job.work / "source")

    def expression(rest: str) -> str:
        relative = f"/{job.attrs['editable']}{rest}"
        root = "__import__('os').environ.get('GEN2NIX_PROJECT_ROOT', '/no-project')"
        return f"__import__('os').path.normpath({root} + {relative!a})"

    for path in job.site.glob("*.pth"):
        lines = [
            f"import sys; sys.path.append({expression(line.removeprefix(built_in))})"
            if line.startswith(built_in)
            else line
            for line in path.read_text(encoding="utf-8").splitlines()
        ]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    literal = re.compile(rf"""(['"]){re.escape(built_in)}(.*?)\1""")
    for path in job.site.glob("*.py"):
        text = path.read_text(encoding="utf-8")
        path.write_text(literal.sub(lambda match: expression(match[2]), text), encoding="utf-8")
