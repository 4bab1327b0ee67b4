"""The failure that a build reports without a traceback."""


class BuildError(Exception):
    """The message names the cause and the next step."""
