"""A dev shell that was entered once and stays open, as a user's does."""

import json
import shutil

from support.project import run

_PRINT = "import json, os; print(json.dumps(dict(os.environ)))"


class Shell:
    def __init__(self, project):
        self.directory = project.directory
        variables = json.loads(project.develop("python", "-I", "-S", "-c", _PRINT).stdout)
        # Nix removes this directory when its command ends.
        temporary = ("NIX_BUILD_TOP", "TEMP", "TEMPDIR", "TMP", "TMPDIR")
        self.variables = {name: it for name, it in variables.items() if name not in temporary}
        self.path = self.variables["PATH"].split(":")

    def __call__(self, script, env=None, **options):
        variables = self.variables | (env or {})
        return run(
            [shutil.which("bash"), "-ec", script], cwd=self.directory, env=variables, **options
        )
