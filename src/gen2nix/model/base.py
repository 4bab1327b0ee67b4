"""The bases of the pydantic models."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """A record that gen2nix writes down and reads again."""

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Table(BaseModel):
    """A TOML table that a person writes: keys with dashes, and none that is unknown."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
    )
