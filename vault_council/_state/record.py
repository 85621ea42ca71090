"""Defines the base class of what this machine stores about work under way."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that a `Store` keeps as JSON.

    A field that has been renamed keeps its stored name as an alias.
    """

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,  # most commands read no record
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def replace(self, **changes: Any) -> Self:
        """Returns a copy with those fields changed."""
        # pydantic would accept a misspelt name, and the change would be lost in silence.
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        return self.model_copy(update=changes)
