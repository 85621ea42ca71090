"""The kinds of reply that a stage can ask for, and how each is read."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from vault_council._notes import fields as f
from vault_council._plans.rules.parse import MAX_QUESTIONS, json_in
from vault_kit.properties import NoteError

Said = Annotated[str, Field(min_length=1)]


@dataclass(frozen=True)
class Expected:
    """What a reply must cover."""

    members: Collection[str] = ()  # the letters of those whose work the seat may judge
    criteria: int = 0


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class Typed(Part):
    form: ClassVar[str] = ""  # as it is shown to the seat

    @property
    def agrees(self) -> bool | None:
        """None if this kind of reply is no vote."""
        return None

    @property
    def words(self) -> str:
        """For other seats, and for the minutes. Every string is as the seat wrote it."""
        return "\n".join(_lines(self.model_dump()))

    def fault(self, expected: Expected) -> str | None:
        return None


class TextReply(Typed):
    text: Said

    @property
    def words(self) -> str:
        return self.text


class Lens(Typed):
    form = (
        '{"position": "support | support-with-conditions | oppose | insufficient-evidence", '
        '"confidence": "low | medium | high", "reasoning": "…", "evidence": ["…"], '
        '"risks": ["…"], "conditions": ["…"], "unknowns": ["…"]}'
    )
    position: Annotated[
        Literal["support", "support-with-conditions", "oppose", "insufficient-evidence"], f.AsWord
    ]
    confidence: Annotated[Literal["low", "medium", "high"], f.AsWord]
    reasoning: Said
    evidence: f.Lines = ()
    risks: f.Lines = ()
    conditions: f.Lines = ()
    unknowns: f.Lines = ()


class Synthesis(Typed):
    form = (
        '{"recommendation": "proceed | proceed-with-conditions | revise | stop | gather-evidence", '
        '"consensus": ["…"], "conditions": ["…"], "gaps": ["…"], '
        '"conflicts": ["a conflict, and how you settled it"], "next_action": "one action"}'
    )
    recommendation: Annotated[
        Literal["proceed", "proceed-with-conditions", "revise", "stop", "gather-evidence"], f.AsWord
    ]
    consensus: f.Lines = ()
    conditions: f.Lines = ()
    gaps: f.Lines = ()
    conflicts: f.Lines = ()
    next_action: Said


class VerdictReply(Typed):
    form = '{"agree": true or false, "objections": ["…"]}'
    agree: bool
    objections: f.Lines = ()

    @property
    def agrees(self) -> bool:
        return self.agree


class Finding(Part):
    title: Said
    detail: str = ""
    file: str | None = None
    in_scope: bool = True


def _score(value: Any) -> Any:
    """`7/10` is 7. What cannot be read is no score, and does not cost the seat its say."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:(?:/|out of)\s*10)?", str(value).strip())
    return float(found[1]) if found and float(found[1]) <= 10 else None


def _findings(value: Any) -> Any:
    return [{"title": each} if isinstance(each, str) else each for each in f.listed(value) if each]


class ReviewReply(Typed):
    form = (
        '{"score": 0 to 10, "satisfied": true or false, "summary": "…", "findings": '
        '[{"title": "…", "detail": "…", "file": "path:line", "in_scope": true or false}]}'
    )
    score: Annotated[float | None, BeforeValidator(_score)] = None
    satisfied: bool
    summary: str = ""
    findings: Annotated[tuple[Finding, ...], BeforeValidator(_findings)] = ()

    @property
    def agrees(self) -> bool:
        return self.satisfied


class SeatQuestion(Part):
    question: Said
    default: Said
    options: f.Lines = ()


class SeatQuestions(Typed):
    form = '{"questions": [{"question": "…", "default": "…", "options": ["…"]}]}'
    questions: Annotated[tuple[SeatQuestion, ...], Field(max_length=MAX_QUESTIONS)]


class Criteria(Typed):
    form = '{"criteria": ["a statement that is either true or false of the result"]}'
    criteria: Annotated[tuple[Said, ...], Field(min_length=1)]

    @property
    def words(self) -> str:
        return "\n".join(f"{number}. {each}" for number, each in enumerate(self.criteria, 1))


def _letter(value: Any) -> Any:
    return str(value).upper().removeprefix("MEMBER").strip()


class Position(Part):
    member: Annotated[str, BeforeValidator(_letter)]
    stance: Annotated[Literal["support", "object", "merge"], f.AsWord]
    why: Said


class Positions(Typed):
    form = (
        '{"positions": [{"member": "a letter", "stance": "support | object | merge", "why": "…"}]}'
    )
    positions: tuple[Position, ...]

    def fault(self, expected: Expected) -> str | None:
        if {each.member for each in self.positions} <= set(expected.members):
            return None
        return f"take positions only on the work of {', '.join(sorted(expected.members))}"


class Stand(Typed):
    form = '{"stand": "keep | amend | withdraw", "why": "…", "amendment": "…"}'
    stand: Annotated[Literal["keep", "amend", "withdraw"], f.AsWord]
    why: Said
    amendment: str | None = None


class Grade(Part):
    criterion: int
    met: bool
    why: str = ""


class Grades(Typed):
    form = '{"grades": [{"criterion": its number, "met": true or false, "why": "…"}]}'
    grades: Annotated[tuple[Grade, ...], Field(min_length=1)]

    @property
    def agrees(self) -> bool:
        return all(each.met for each in self.grades)

    def fault(self, expected: Expected) -> str | None:
        graded, count = sorted(each.criterion for each in self.grades), expected.criteria
        complete = not count or graded == list(range(1, count + 1))
        return None if complete else f"grade each of the criteria from 1 to {count} once"


KINDS: dict[str, type[Typed]] = {
    "text": TextReply,
    "lens": Lens,
    "synthesis": Synthesis,
    "verdict": VerdictReply,
    "review": ReviewReply,
    "questions": SeatQuestions,
    "criteria": Criteria,
    "positions": Positions,
    "stand": Stand,
    "grades": Grades,
}


def read(kind: str, text: str, expected: Expected) -> Typed | str:
    """The reply, or what is wrong with it."""
    if not text.strip():
        return "it is empty"
    if (found := {"text": text} if kind == "text" else _object_in(text)) is None:
        return "it holds no JSON object"
    try:
        reply = KINDS[kind].model_validate(found)
    except ValidationError as error:
        return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
    return reply.fault(expected) or reply


def _object_in(text: str) -> object:
    """A person may type `name: value` lines instead."""
    if (found := json_in(text)) is None:
        from vault_kit.yaml_properties import read_properties  # slow to import

        with suppress(NoteError):
            found = {
                each.spelling: each.value
                for each in read_properties(text, 1)
                if each.value is not None
            }
            found = found or None
    return found if isinstance(found, dict) else None


def _lines(fields: dict[str, Any]) -> Iterator[str]:
    for name, value in fields.items():
        title = name.replace("_", " ").capitalize()
        if not isinstance(value, tuple):
            yield from [f"- {title}: {_plain(value)}"] * (value not in (None, ""))
        elif value:
            yield f"- {title}:"
            for item in value:
                parts = [each[2:] for each in _lines(item)] if isinstance(item, dict) else [item]
                yield f"    - {'; '.join(parts)}"


def _plain(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else value
