"""The failures that reach the user as a message, not as a traceback."""

from typing import Any


class Gen2nixError(Exception):
    """The job cannot be done. The message names the cause and the next step."""


class UnbuildablePlanError(Gen2nixError):
    """The plans are written, and Nix cannot build one of them as things stand."""

    def __init__(self, message: str, plans: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.plans = plans  # The entries of `update --json`.


class StaleError(Exception):
    """`update --check` came to a step that only a real update can take."""


class BuildFailedError(Gen2nixError):
    """A package's own build failed, and its log may say what was missing."""

    def __init__(self, message: str, log: str, package: str = "") -> None:
        super().__init__(message)
        self.log = log
        self.package = package  # The name of the package whose build failed, if known.
