"""Describes a typed reply that we ask for, and reads a model's text as one."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from vault_council._core.wording import CUT_OFF, with_cut_notice
from vault_council._replies.final_answer import final_answer, is_corrected
from vault_council._replies.find_json import FoundJson, TooBroken, json_values
from vault_council._replies.labelled import labelled, tags_as_labels, unfenced, without_quote_marks
from vault_council._replies.model import TypedReply
from vault_council._replies.prose import refusal_in
from vault_council._replies.values import flattened, name_of, words_of

_THINKING = re.compile(r"\s*<(think|thinking|thought|reasoning|scratchpad)>", re.IGNORECASE)
_PLACEHOLDER = re.compile(r'true or false\s*[,}]|["\[](?:…|\.\.\.)["\]]|"[\w-]+ \| [\w-]+')
_EMPTY_FENCE = re.compile(r"^```\w*\s*(?:```\s*?$|\Z)", re.MULTILINE)
_MAX_DEPTH = 3  # of objects that are wrapped around the reply
_FEW_WORDS = 2  # a field's value can lose as many by being put in our own words

Value = TypeVar("Value", bound=TypedReply)


@dataclass(frozen=True)
class Reading(Generic[Value]):
    """A reply that was understood."""

    value: Value
    remarks: str = ""  # whatever else the model wrote


@dataclass(frozen=True)
class Unreadable:
    """A reply that cannot be used, with a sentence for the model on each of its faults."""

    faults: tuple[str, ...]


_NO_OBJECT = Unreadable(("It holds no JSON object of the form that was asked for.",))
_DISAGREES = Unreadable(("It holds two answers that disagree. Give only one.",))
_STOPS_EARLY = Unreadable(("It stops before its end. If it was too long, be briefer.",))


@dataclass(frozen=True)
class ReplyForm(Generic[Value]):
    """The reply that one call asks for.

    Given a reply of the right shape, `resolve` puts right what it can, and `check` finds the
    faults that are left.
    """

    model: type[Value]
    check: Callable[[Value], Iterable[str]] = lambda value: ()
    resolve: Callable[[Value], Value] = lambda value: value

    @property
    def schema(self) -> dict[str, Any] | None:
        """Returns the JSON Schema for a CLI to enforce, or None if the reply is free text."""
        return self.model.model_json_schema() if self.model.example else None

    def read(self, text: str, *, truncated: bool = False) -> Reading[Value] | Unreadable:
        """Reads a reply. `truncated` says that the CLI cut it off at a length limit."""
        if not text.strip():
            return Unreadable(("It is empty.",))
        if not self.model.example:
            whole = with_cut_notice(text, truncated)
            return Reading(self.model.model_validate({"text": whole}))
        text = without_thinking(text.replace("\r\n", "\n").removeprefix("\ufeff"))
        text = _decoded(without_quote_marks(text))
        try:
            values = list(json_values(text))
            truncated = truncated or any(map(self._is_false_start, values[-1:]))
            result = self._from_json(text, values) or self._from_markdown(text, truncated)
        except (TooBroken, RecursionError):
            return Unreadable(("It holds too much broken JSON.",))
        if not truncated:
            return _unless_refused(result)
        if isinstance(result, Unreadable) or result.value.consents:
            return _STOPS_EARLY
        return _marked_as_cut(result)

    def _is_false_start(self, found: FoundJson) -> bool:
        """True for an object that ends the reply before it shows what it is about."""
        return found.ends_the_text and not found.is_closed and not self._unwrapped(found.value)

    def _from_json(self, text: str, values: list[FoundJson]) -> Reading[Value] | Unreadable | None:
        """Reads the object that is the model's answer. Returns None if there is no such object."""
        results = [(each, result) for each in values if (result := self._from_object(each))]
        answers = [
            (each, result)
            for each, result in results
            if isinstance(result, Reading) or not _PLACEHOLDER.search(each.source)
        ]
        if not answers:
            return results[-1][1] if results else self._from_loose_items(text, values)
        if joined := self._from_parts(text, [each for each, _ in answers if each.stands_apart]):
            return joined
        votes = [(e, r.value.consents if isinstance(r, Reading) else None) for e, r in answers]
        if (place := final_answer(text, votes)) is None:
            return _DISAGREES
        found, result = answers[place]
        if isinstance(result, Unreadable):
            return result
        prose = _tidied(_EMPTY_FENCE.sub("", f"{text[: found.start]}\n{text[found.end :]}"))
        return Reading(result.value, f"{prose}\n\n{result.remarks}".strip())

    def _from_parts(self, text: str, parts: list[FoundJson]) -> Reading[Value] | None:
        """Reads a list that is divided among several objects, if no item is in two of them."""
        if not (self.model.has_keyed_items and len(parts) > 1) or is_corrected(text, parts):
            return None
        field = self.model.answer[0]
        objects = (self._unwrapped(each.value) if each.is_closed else None for each in parts)
        lists = [self.model.sorted_out(each or {})[0].get(field) for each in objects]
        if not all(isinstance(each, list) for each in lists):
            return None
        result = self._from_fields({field: [item for each in lists for item in each or ()]}, text)
        return result if isinstance(result, Reading) else None

    def _from_loose_items(self, text: str, values: list[FoundJson]) -> Reading[Value] | None:
        """Reads a list's items that have no object around them, or are one object by their keys."""
        loose = [each.value for each in values if each.stands_apart]
        if not (loose and all(each.is_closed for each in values)):
            return None
        if (fields := self.model.from_list(loose)) is None:
            return None
        for given in (fields, dict.fromkeys(fields, loose[0]) if len(loose) == 1 else fields):
            if isinstance(result := self._from_fields(given, text), Reading):
                return result
        return None

    def _from_object(self, found: FoundJson) -> Reading[Value] | Unreadable | None:
        """Reads one JSON value. Returns None if it is about something else."""
        source = found.source
        if source.split() == self.model.example.split():
            return Unreadable(("It repeats the form without filling it in.",))
        if found.value is None:
            keys = re.findall(r"(\w+)[\"'\u201d]?\s*+:", source[:2000])
            if not self._holds_answer(dict.fromkeys(keys, "")):
                return None
            return Unreadable((f"Its JSON is invalid: {found.error}.",))
        if (fields := self._unwrapped(found.value, may_be_a_list=found.stands_apart)) is None:
            return None
        result = self._from_fields(fields, "")
        if found.is_closed:
            return result
        lacks_only_the_brace = source.endswith("]") and source.count("[") == source.count("]")
        if isinstance(result, Unreadable) or result.value.consents:
            return _STOPS_EARLY
        if lacks_only_the_brace:
            return result
        return (
            _STOPS_EARLY
            if self.model.is_a_list and not self.model.may_be_cut
            else _marked_as_cut(result)
        )

    def _unwrapped(self, value: Any, *, may_be_a_list: bool = False) -> dict[str, Any] | None:
        """Returns the reply in a value such as `{"review": {…}}` or `[{…}]`."""
        level = [value]
        for _ in range(_MAX_DEPTH):
            lone = [each[0] for each in level if isinstance(each, list) and len(each) == 1]
            objects = [each for each in (*level, *lone) if isinstance(each, dict)]
            if replies := [each for each in objects if self._holds_answer(each)]:
                inner = [each for each in replies[0].values() if isinstance(each, dict)]
                wrapped = [each for each in inner if self._holds_answer(each)]
                return wrapped[0] if wrapped and len(replies[0]) == 1 else replies[0]
            level = [inner for each in objects for inner in each.values()]
        if isinstance(value, list) and may_be_a_list:
            return self.model.from_list(value)
        return None

    def _holds_answer(self, given: dict[str, Any]) -> bool:
        names = self.model.names()
        return any(names.get(name_of(str(key))) in self.model.answer for key in given)

    def _from_markdown(self, text: str, truncated: bool) -> Reading[Value] | Unreadable:
        """Reads a reply that has no JSON: YAML, labelled lines, or a plain list."""
        if truncated and self.model.is_a_list:
            return _STOPS_EARLY
        faults = _NO_OBJECT
        for fields, prose in self._markdown_readings(text):
            if not (fields and self._holds_answer(fields)):
                continue
            if isinstance(result := self._from_fields(fields, prose), Reading):
                return result
            faults = result if faults is _NO_OBJECT else faults
        return faults

    def _markdown_readings(self, text: str) -> Iterator[tuple[dict[str, Any] | None, str]]:
        """Yields the ways to read the text as fields, each with the prose that it leaves."""
        own = set(map(name_of, self.model.model_fields))
        outside = labelled(text, own, self.model.names())
        # A code block is not the answer if there is one outside it.
        blocks = [] if self._holds_answer(outside.fields) else list(unfenced(text))
        for block, around in (*blocks, (text, "")):
            yield self._unwrapped(_yaml_in(block)), around
            found = labelled(block, own, self.model.names())
            yield dict(found.fields), f"{around}\n{found.rest}"
        tagged = labelled(tags_as_labels(text), own, self.model.names())
        yield dict(tagged.fields), tagged.rest
        yield self.model.from_text(text), text

    def _from_fields(self, given: dict[str, Any], prose: str) -> Reading[Value] | Unreadable:
        try:
            value = self.resolve(self.model.model_validate(given))
        except ValidationError as error:
            return Unreadable(tuple(map(_sentence, error.errors())))
        if faults := tuple(self.check(value)):
            return Unreadable(faults)
        fields, unknown = self.model.sorted_out(given)
        if value.consents and self._is_contradicted(fields, unknown):
            return _DISAGREES
        kept = set(words_of(flattened(value.model_dump())))

        def is_lost(text: object) -> bool:
            if isinstance(text, list) and len(text) == 1:
                text = text[0]
            return isinstance(text, str) and len(set(words_of(text)) - kept) > _FEW_WORDS

        unknown |= {name: each for name, each in fields.items() if is_lost(each)}
        lines = [flattened({name: each}) for name, each in unknown.items()]
        return Reading(value, _tidied("\n\n".join([prose, *lines])))

    def _is_contradicted(self, fields: dict[str, Any], others: dict[str, Any]) -> bool:
        """True if another name for the vote holds a refusal, as `"verdict": "reject"` does."""
        for name, other in others.items():
            if (field := self.model.names().get(name_of(name))) in self.model.answer:
                with suppress(ValidationError):
                    if not self.model.model_validate(fields | {str(field): other}).consents:
                        return True
        return False


def _decoded(text: str) -> str:
    """Returns the JSON in a reply that was encoded twice, or as the arguments of a tool call."""
    with suppress(ValueError, RecursionError):
        value = json.loads(f'"{text.strip()}"' if text.startswith('{\\"') else text)
        inner = value.get("arguments") if isinstance(value, dict) else value
        if isinstance(inner, str):
            return inner
    return text


def _unless_refused(result: Reading[Value] | Unreadable) -> Reading[Value] | Unreadable:
    """Sets aside a consent if the reply also refuses, in its fields or in the prose around them."""
    if isinstance(result, Unreadable) or not result.value.consents:
        return result
    fields = flattened(result.value.model_dump(exclude={"conditions"}))
    if refusal := refusal_in(f"{fields}\n{result.remarks}"):
        return Unreadable(
            (f'It votes in favour, but also says "{refusal[:200]}" Give one answer.',)
        )
    return result


def without_thinking(text: str) -> str:
    """Removes the reasoning that some models print before their reply. It holds false starts."""
    if opening := _THINKING.match(text):
        closing = re.compile(f"</{opening[1]}>", re.IGNORECASE).search(text)
        return text[closing.end() :].lstrip() if closing else ""
    # A chat template may have supplied the opening tag.
    closing = re.search(r"^</think>$", text, re.MULTILINE)
    return text[closing.end() :].lstrip() if closing and "<think>" not in text else text


def _marked_as_cut(reading: Reading[Value]) -> Reading[Value]:
    return Reading(reading.value, with_cut_notice(reading.remarks.removesuffix(CUT_OFF), True))


def _tidied(prose: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", prose).strip()


def _yaml_in(text: str) -> dict[str, Any] | None:
    from vault_kit.properties import NoteError
    from vault_kit.yaml_properties import read_properties  # slow to import

    if re.search(r"\s#", text):  # what YAML would drop as a comment may be a part of the reply
        return None
    try:
        properties = read_properties(text, 1)
    except NoteError:
        return None
    made = {each.spelling: each.value for each in properties}
    return made if len(made) == len(properties) else None


def _sentence(error: Any) -> str:
    """Says which field is wrong and how, such as "findings[0].title: it is missing."."""
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    said = "it is missing" if error["type"] == "missing" else error["msg"]
    return f"{path.lstrip('.') or 'The reply'}: {said.removeprefix('Value error, ')}."
