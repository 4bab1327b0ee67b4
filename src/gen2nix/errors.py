"""The failures that reach the user as a message, not as a traceback."""


class Gen2nixError(Exception):
    """The job cannot be done. The message names the cause and the next step."""


class StaleError(Exception):
    """`update --check` came to a step that only a real update can take."""


class BuildFailedError(Gen2nixError):
    """A package's own build failed, and its log may say for want of what."""

    def __init__(self, message: str, log: str) -> None:
        super().__init__(message)
        self.log = log
