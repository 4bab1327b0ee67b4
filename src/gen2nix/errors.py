"""The failures that reach the user as a message, not as a traceback."""


class Gen2nixError(Exception):
    """The job cannot be done. The message names the cause and the next step."""


class StaleError(Exception):
    """`update --check` came to a step that only a real update can take."""
