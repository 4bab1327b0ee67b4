"""Reads which licences a package's metadata names."""

from email.message import Message
from importlib.metadata import PackageMetadata

_LONGEST_NAME = 80  # A longer `License` field holds the licence's whole text.


def named(metadata: Message | PackageMetadata) -> tuple[str, ...]:
    """Takes the most exact of the fields in which a package may name its licence."""

    def values(field: str) -> list[str]:
        return [str(value).strip() for value in metadata.get_all(field) or ()]

    if expressions := values("License-Expression"):
        return tuple(expressions)
    texts = [text for text in values("License") if text != "UNKNOWN"]
    names = [text for text in texts if 0 < len(text) <= _LONGEST_NAME]
    if names:
        return tuple(names)
    for classifier in values("Classifier"):
        if classifier.startswith("License ::"):
            names.append(classifier.split(" :: ")[-1])
    if names:
        return tuple(names)
    return tuple(text.partition("\n")[0][:_LONGEST_NAME] for text in texts)
