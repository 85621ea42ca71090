"""Defines the base class of what this machine stores about work under way."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that a `Store` keeps as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)  # most commands read no record

    def replace(self, **changes: Any) -> Self:
        """Returns a copy with those fields changed."""
        return self.model_copy(update=changes)
