"""Defines the kinds of reply that a stage can ask for, and parses each."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from vault_council._core.reply_form import ReplyForm, ReplyPart, TypedReply
from vault_council._notes import fields as f
from vault_council._plans.rules.parse import MAX_QUESTIONS

NonEmptyText = Annotated[str, Field(min_length=1)]


@dataclass(frozen=True)
class Expected:
    """The members that a reply may refer to, and the number of criteria that it must grade."""

    members: Collection[str] = ()  # the letters of those whose work the seat may judge
    criteria: int = 0


class SeatReply(TypedReply):
    """The base of every kind of reply that a seat gives."""

    @property
    def agrees(self) -> bool | None:
        """Returns the seat's vote, or None if this kind of reply is not a vote."""
        return None

    @property
    def words(self) -> str:
        """Returns the reply as text for other seats and the minutes.

        Its strings are not escaped.
        """
        return "\n".join(_lines(self.model_dump()))

    def faults(self, expected: Expected) -> list[str]:
        """Returns what is wrong with a reply that has the right shape."""
        return []


class TextReply(SeatReply):
    """A reply in free text."""

    text: NonEmptyText

    @property
    def words(self) -> str:
        return self.text


class Lens(SeatReply):
    """A seat's position on the question, from the point of view of its lens."""

    example = (
        '{"position": "support | support-with-conditions | oppose | insufficient-evidence", '
        '"confidence": "low | medium | high", "reasoning": "…", "evidence": ["…"], '
        '"risks": ["…"], "conditions": ["…"], "unknowns": ["…"]}'
    )
    position: Annotated[
        Literal["support", "support-with-conditions", "oppose", "insufficient-evidence"], f.AsWord
    ]
    confidence: Annotated[Literal["low", "medium", "high"], f.AsWord]
    reasoning: NonEmptyText
    evidence: f.Lines = ()
    risks: f.Lines = ()
    conditions: f.Lines = ()
    unknowns: f.Lines = ()


class Synthesis(SeatReply):
    """The chair's recommendation, which weighs the lenses."""

    example = (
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
    next_action: NonEmptyText


class VerdictReply(SeatReply):
    """A vote to agree or disagree, with any objections."""

    example = '{"agree": true or false, "objections": ["…"]}'
    agree: bool
    objections: f.Lines = ()

    @property
    def agrees(self) -> bool:
        return self.agree


class Finding(ReplyPart):
    """One problem that a reviewer found."""

    title: NonEmptyText
    detail: str = ""
    file: str | None = None
    in_scope: bool = True


def _score(value: Any) -> Any:
    """Reads a score such as `7/10` as 7.

    An unreadable one becomes None, so that the rest of the review still counts.
    """
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:(?:/|out of)\s*10)?", str(value).strip())
    return float(found[1]) if found and float(found[1]) <= 10 else None


def _findings(value: Any) -> Any:
    """Accepts a finding that is only a string as that finding's title."""
    return [{"title": each} if isinstance(each, str) else each for each in f.listed(value) if each]


class ReviewReply(SeatReply):
    """A code review: a vote, a score and the findings."""

    example = (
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


class SeatQuestion(ReplyPart):
    """A question to the user, with the answer to assume if the defaults are taken."""

    question: NonEmptyText
    default: NonEmptyText
    options: f.Lines = ()


class SeatQuestions(SeatReply):
    """The questions that a seat wants the user to answer."""

    example = '{"questions": [{"question": "…", "default": "…", "options": ["…"]}]}'
    questions: Annotated[tuple[SeatQuestion, ...], Field(max_length=MAX_QUESTIONS)]


class Criteria(SeatReply):
    """The criteria by which the result will be graded."""

    example = '{"criteria": ["a statement that is either true or false of the result"]}'
    criteria: Annotated[tuple[NonEmptyText, ...], Field(min_length=1)]

    @property
    def words(self) -> str:
        return "\n".join(f"{number}. {each}" for number, each in enumerate(self.criteria, 1))


def _letter(value: Any) -> Any:
    """Reads "Member a" as "A"."""
    return str(value).upper().removeprefix("MEMBER").strip()


class Position(ReplyPart):
    """A seat's stance on one other member's work."""

    member: Annotated[str, BeforeValidator(_letter)]
    stance: Annotated[Literal["support", "object", "merge"], f.AsWord]
    why: NonEmptyText


class Positions(SeatReply):
    """A seat's stances on the work of the other members."""

    example = (
        '{"positions": [{"member": "a letter", "stance": "support | object | merge", "why": "…"}]}'
    )
    positions: tuple[Position, ...]

    def faults(self, expected: Expected) -> list[str]:
        if {each.member for each in self.positions} <= set(expected.members):
            return []
        return [f"Take positions only on the work of {', '.join(sorted(expected.members))}."]


class Stand(SeatReply):
    """Whether a seat keeps, amends or withdraws its own work."""

    example = '{"stand": "keep | amend | withdraw", "why": "…", "amendment": "…"}'
    stand: Annotated[Literal["keep", "amend", "withdraw"], f.AsWord]
    why: NonEmptyText
    amendment: str | None = None


class Grade(ReplyPart):
    """Whether the result meets one criterion."""

    criterion: int
    met: bool
    why: str = ""


class Grades(SeatReply):
    """A grade for each criterion. It is a vote in favour if all are met."""

    example = '{"grades": [{"criterion": its number, "met": true or false, "why": "…"}]}'
    grades: Annotated[tuple[Grade, ...], Field(min_length=1)]

    @property
    def agrees(self) -> bool:
        return all(each.met for each in self.grades)

    def faults(self, expected: Expected) -> list[str]:
        graded, count = sorted(each.criterion for each in self.grades), expected.criteria
        complete = not count or graded == list(range(1, count + 1))
        return [] if complete else [f"Grade each of the criteria from 1 to {count} once."]


KINDS: dict[str, type[SeatReply]] = {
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


def form_of(kind: str, expected: Expected) -> ReplyForm[SeatReply]:
    """Returns the form of one seat's reply in a stage."""
    return ReplyForm(KINDS[kind], lambda reply: reply.faults(expected))


def _lines(fields: dict[str, Any]) -> Iterator[str]:
    """Yields a reply's fields as a Markdown list, leaving out the empty ones."""
    for name, value in fields.items():
        title = name.replace("_", " ").capitalize()
        if not isinstance(value, tuple):
            if value not in (None, ""):
                yield f"- {title}: {_plain(value)}"
        elif value:
            yield f"- {title}:"
            for item in value:
                parts = [each[2:] for each in _lines(item)] if isinstance(item, dict) else [item]
                yield f"    - {'; '.join(parts)}"


def _plain(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else value
