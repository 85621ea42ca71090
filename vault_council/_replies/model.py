"""The base classes of typed replies, which match a model's own names to their fields."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator

from vault_council._replies.labelled import labelled
from vault_council._replies.values import flattened, is_nothing, name_of


class ReplyPart(BaseModel):
    """The base of replies and of their nested objects."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    other_names: ClassVar[Mapping[str, str]] = {}  # for each field, separated by spaces
    overflow: ClassVar[str] = ""  # the text field that keeps whatever no field is for

    @classmethod
    @cache
    def names(cls) -> dict[str, str]:
        """Returns the field that each name stands for. The fields' own names come first."""
        names = {name_of(field): field for field in cls.model_fields}
        for field, others in cls.other_names.items():
            names |= {name: field for name in map(name_of, others.split()) if name not in names}
        return names

    @classmethod
    def sorted_out(cls, given: Mapping[Any, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Returns the given values by field, and those that belong to none."""
        keys, fields, unknown = {name_of(str(key)): key for key in given}, {}, dict(given)
        for name, field in cls.names().items():
            if name in keys and field not in fields and given[keys[name]] is not None:
                fields[field] = unknown.pop(keys[name])
        for key in list(unknown):  # such as `objection_1` and `objection_2`
            numbered = re.fullmatch(r"(\D+)\d+", name_of(str(key)))
            listed = cls.names().get(numbered[1], "") if numbered else ""
            if listed.endswith("s") and isinstance(fields.setdefault(listed, []), list):
                fields[listed] = [*fields[listed], unknown.pop(key)]
        return fields, {str(key): each for key, each in unknown.items() if not is_nothing(each)}

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Returns the fields of one that is written as text, such as "Member: B; Why: …"."""
        lines = re.sub(r"; (?=[A-Z][a-z ]{1,20}: )", "\n", text)
        found = labelled(lines, cls.names())
        return cls.sorted_out(found.fields)[0] | {"also": found.rest} if found.fields else None

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Returns the fields, with any missing one that follows from the others."""
        return fields

    @model_validator(mode="before")
    @classmethod
    def _as_models_write_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = cls.from_text(given) or given
        if not isinstance(given, dict):
            return given
        fields, unknown = cls.sorted_out(given)
        if unknown and cls.overflow:
            kept = fields.get(cls.overflow)
            said = "" if is_nothing(kept) else flattened(kept)
            fields[cls.overflow] = f"{said} ({flattened(unknown)})" if said else flattened(unknown)
        return {name: each for name, each in cls.completed(fields).items() if each is not None}


class TypedReply(ReplyPart):
    """The base of every kind of reply."""

    example: ClassVar[str] = ""  # the JSON that the model is shown; empty for free text
    answer: ClassVar[tuple[str, ...]] = ()  # an object with none of these fields is no such reply
    is_a_list: ClassVar[bool] = False  # of which a part could be mistaken for the whole
    may_be_cut: ClassVar[bool] = False  # a list whose check finds any item that is missing
    has_keyed_items: ClassVar[bool] = False  # so that a check finds an item that is given twice

    @property
    def consents(self) -> bool:
        """True if the reply lets something go ahead, so that it must be read with more care."""
        return False

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Returns the fields of a reply with no labels, if its shape shows what it means."""
        return None

    @classmethod
    def from_list(cls, items: list[Any]) -> dict[str, Any] | None:
        """Returns the fields of a reply that is only a JSON list."""
        return {cls.answer[0]: items} if cls.is_a_list else None
