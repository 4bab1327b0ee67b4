"""`uvx` in a dev shell."""

from . import uv


def main(words: list[str]) -> None:
    uv.main(["tool", "uvx", *words])
