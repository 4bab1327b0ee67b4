"""A dev shell that was entered once and stays open, as a user's does."""

import json
import shutil

from support.project import run

_PRINT_VARIABLES = "import json, os; print(json.dumps(dict(os.environ)))"
# These variables name a directory that Nix removes when its command ends.
_TEMPORARY = ("NIX_BUILD_TOP", "TEMP", "TEMPDIR", "TMP", "TMPDIR")


class Shell:
    def __init__(self, project):
        self.directory = project.directory
        printed = project.develop("python", "-I", "-S", "-c", _PRINT_VARIABLES).stdout
        self.variables = json.loads(printed)
        for name in _TEMPORARY:
            self.variables.pop(name, None)
        self.path = self.variables["PATH"].split(":")

    def __call__(self, script, env=None, **options):
        command = [shutil.which("bash"), "-ec", script]
        return run(command, cwd=self.directory, env=self.variables | (env or {}), **options)
