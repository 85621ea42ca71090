"""Defines the kinds of reply that a stage can ask for, and parses each."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from vault_council._meetings.rules import reply_words as said
from vault_council._meetings.rules.seat_reply import Expected, SeatReply
from vault_council._plans.rules.split_reply import MAX_QUESTIONS, OpenQuestion, questions_in
from vault_council._replies.form import ReplyForm
from vault_council._replies.labelled import labelled, outermost_list
from vault_council._replies.model import ReplyPart
from vault_council._replies.prose import refusal_in, sentences_of
from vault_council._replies.values import (
    YES_OR_NO,
    Letter,
    OptionalText,
    OptionalTexts,
    RequiredText,
    Text,
    Texts,
    YesOrNo,
    flattened,
    has_condition,
    items,
    keyed_by,
    letter,
    unless_declined,
)

_REASON = "why reason reasons reasoning rationale explanation justification comment note notes"


class TextReply(SeatReply):
    """A reply in free text."""

    text: Annotated[str, Field(min_length=1)]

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
    answer = ("position",)
    other_names = {"position": "stance verdict recommendation", "reasoning": _REASON}

    position: Annotated[
        Literal["support", "support-with-conditions", "oppose", "insufficient-evidence"],
        BeforeValidator(said.POSITIONS),
    ]
    confidence: Annotated[Literal["low", "medium", "high"], BeforeValidator(said.confidence)]
    reasoning: Text = ""
    evidence: Texts = ()
    risks: Texts = ()
    conditions: OptionalTexts = ()
    unknowns: Texts = ()

    @property
    def consents(self) -> bool:
        return self.position.startswith("support")


class Synthesis(SeatReply):
    """The chair's recommendation, which weighs the lenses."""

    example = (
        '{"recommendation": "proceed | proceed-with-conditions | revise | stop | gather-evidence", '
        '"consensus": ["…"], "conditions": ["…"], "gaps": ["…"], '
        '"conflicts": ["a conflict, and how you settled it"], "next_action": "one action"}'
    )
    answer = ("recommendation",)
    other_names = {
        "recommendation": "decision verdict",
        "gaps": "evidence_gaps unknowns",
        "conflicts": "disagreements",
        "next_action": "next_actions next_step next_steps action",
    }

    recommendation: Annotated[
        Literal["proceed", "proceed-with-conditions", "revise", "stop", "gather-evidence"],
        BeforeValidator(said.RECOMMENDATIONS),
    ]
    consensus: Texts = ()
    conditions: OptionalTexts = ()
    gaps: Texts = ()
    conflicts: Texts = ()
    next_action: Text = ""

    @property
    def consents(self) -> bool:
        return self.recommendation.startswith("proceed")


class VerdictReply(SeatReply):
    """A vote to agree or disagree, with any objections."""

    example = '{"agree": true or false, "objections": ["…"]}'
    answer = ("agree",)
    other_names = {
        "agree": "agrees agreed agreement approve approved accept vote verdict",
        "objections": "objection concerns issues",
    }

    agree: YesOrNo
    objections: OptionalTexts = ()

    @property
    def agrees(self) -> bool:
        return self.agree

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Accepts prose that opens with a refusal, or that agrees and says nothing more."""
        listed, before, _ = outermost_list(re.sub(r"(?m)^\*\*(\d+\. )", r"\1**", text))
        has_objections = "objection" in before.rpartition("\n")[2].casefold() and items(listed)
        is_bare_vote = listed and len(before.split()) == 1
        says_no = YES_OR_NO.read(text) is False and (has_objections or is_bare_vote)
        if says_no or refusal_in(sentences_of(text)[0]):
            return {"agree": False, "objections": listed or [text]}
        is_plain_yes = all(map(said.PLAIN_YES.fullmatch, sentences_of(text)))
        return {"agree": True} if is_plain_yes and "no objection" in text.casefold() else None


class Finding(ReplyPart):
    """One problem that a reviewer found."""

    other_names = {
        "title": "name issue finding problem summary",
        "detail": "details description explanation message body",
        "file": "location path where",
        "in_scope": "scope",
    }
    overflow = "detail"

    title: RequiredText
    detail: Text = ""
    file: Text | None = None
    in_scope: Annotated[bool, BeforeValidator(said.in_scope)] = True

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any]:
        fields = super().from_text(text) or {"also": text}
        first, _, more = fields.pop("also").partition("\n")
        if "title" in fields:
            return fields | {"also": f"{first}\n{more}".strip()}
        is_beyond = re.search(r"[(\[,]\s*(?:out[ -]of|beyond|not in)[ -]scope", first, re.I)
        detail = f"{flattened(fields.get('detail'))}\n{more}"
        return {"title": first or None, "in_scope": not is_beyond} | fields | {"detail": detail}

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return fields if "title" in fields else fields | {"title": fields.pop("detail", None)}


class ReviewReply(SeatReply):
    """A code review: a vote, a score and the findings."""

    example = (
        '{"score": 0 to 10, "satisfied": true or false, "summary": "…", "findings": '
        '[{"title": "…", "detail": "…", "file": "path:line", "in_scope": true or false}]}'
    )
    answer = ("satisfied", "score")
    other_names = {
        "score": "rating overall_score",
        "satisfied": "is_satisfied approved approve verdict",
        "findings": "issues problems",
    }

    score: Annotated[float | None, BeforeValidator(said.score)] = None
    satisfied: YesOrNo
    summary: Text = ""
    findings: Annotated[
        tuple[Finding, ...], BeforeValidator(items), BeforeValidator(unless_declined)
    ] = ()

    @property
    def agrees(self) -> bool:
        return self.satisfied

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Accepts a review whose vote is the words "not satisfied". It never accepts a yes."""
        fields = labelled(text, cls.names()).fields
        refuses = re.search(r"(?:^|[.,] |\bI(?:'m| am) )\W*not satisfied\b", text, re.I | re.M)
        return {"satisfied": False, **fields} if refuses and "satisfied" not in fields else None


class SeatQuestion(OpenQuestion):
    """A question to the user, with the answer to assume if the defaults are taken."""

    other_names = {**OpenQuestion.other_names, "default": "default_answer recommended assumption"}

    default: RequiredText


class SeatQuestions(SeatReply):
    """The questions that a seat wants the user to answer."""

    example = '{"questions": [{"question": "…", "default": "…", "options": ["…"]}]}'
    answer = ("questions",)
    other_names = {"questions": "open_questions clarifying_questions"}
    is_a_list = True

    questions: Annotated[
        tuple[SeatQuestion, ...], Field(max_length=MAX_QUESTIONS), BeforeValidator(items)
    ] = ()

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        has_none = re.match(r"\W*(?:I have )?no (?:\w+ )?questions[.;!]", text, re.IGNORECASE)
        asks_more = "?" in text or has_condition(text)
        return {"questions": []} if has_none and not asks_more else questions_in(text)


class Criteria(SeatReply):
    """The criteria by which the result will be graded."""

    example = '{"criteria": ["a statement that is either true or false of the result"]}'
    answer = ("criteria",)
    other_names = {"criteria": "acceptance_criteria success_criteria"}
    is_a_list = True

    criteria: Annotated[Texts, Field(min_length=1)]

    @property
    def words(self) -> str:
        return "\n".join(f"{number}. {each}" for number, each in enumerate(self.criteria, 1))

    @classmethod
    def from_list(cls, items: list[Any]) -> dict[str, Any] | None:
        return {"criteria": items} if all(isinstance(each, str) for each in items) else None

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Accepts a plain list, if all that comes before it is about criteria."""
        listed, before, _ = outermost_list(text)
        introduced = not before or "criteria" in before.rpartition("\n")[2].casefold()
        return {"criteria": listed} if listed and introduced else None


class Position(ReplyPart):
    """A seat's stance on one other member's work."""

    other_names = {"member": "proposal letter id", "stance": "position", "why": _REASON}
    overflow = "why"

    member: Letter
    stance: Annotated[Literal["support", "object", "merge"], BeforeValidator(said.STANCES)]
    why: Text = ""


class Positions(SeatReply):
    """A seat's stances on the work of the other members."""

    example = (
        '{"positions": [{"member": "a letter", "stance": "support | object | merge", "why": "…"}]}'
    )
    answer = ("positions",)
    other_names = {"positions": "stances"}
    is_a_list = has_keyed_items = True

    positions: Annotated[tuple[Position, ...], BeforeValidator(keyed_by("member", "stance"))]

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        rows = [
            {"member": subject, "stance": stance, "why": why}
            for subject, stance, why in said.rows_in(text, said.STANCES)
            if len(letter(subject)) == 1
        ]
        return {"positions": listed} if (listed := rows or outermost_list(text)[0]) else None

    def faults(self, expected: Expected) -> list[str]:
        members = [each.member for each in self.positions]
        if not set(members) <= set(expected.members):
            return [f"Take positions only on the work of {', '.join(sorted(expected.members))}."]
        return [] if len(set(members)) == len(members) else ["Take one position on each member."]


class Stand(SeatReply):
    """Whether a seat keeps, amends or withdraws its own work."""

    example = '{"stand": "keep | amend | withdraw", "why": "…", "amendment": "…"}'
    answer = ("stand",)
    other_names = {
        "stand": "my_stand stance decision position action",
        "why": _REASON,
        "amendment": "amendments changes",
    }

    stand: Annotated[Literal["keep", "amend", "withdraw"], BeforeValidator(said.STANDS)]
    why: Text = ""
    amendment: OptionalText = ""

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Accepts prose that opens with "I withdraw my proposal" or the like, and stays with it."""
        opening = sentences_of(text)[0]
        stands = set(said.stands_in(text))
        if len(stands) != 1 or has_condition(opening) or not any(said.stands_in(opening)):
            return None
        stand = stands.pop()
        return {"stand": stand, "amendment" if stand == "amend" else "why": text}


class Grade(ReplyPart):
    """Whether the result meets one criterion."""

    other_names = {
        "criterion": "number id criterion_number criterion_id criteria",
        "met": "is_met pass passed satisfied result status verdict grade",
        "why": _REASON,
    }
    overflow = "why"

    criterion: Annotated[int, BeforeValidator(said.criterion_number)]
    met: YesOrNo
    why: Text = ""


class Grades(SeatReply):
    """A grade for each criterion. It is a vote in favour if all are met."""

    example = '{"grades": [{"criterion": its number, "met": true or false, "why": "…"}]}'
    answer = ("grades",)
    other_names = {"grades": "results criteria grading"}
    is_a_list = may_be_cut = has_keyed_items = True

    grades: Annotated[
        tuple[Grade, ...], Field(min_length=1), BeforeValidator(keyed_by("criterion", "met"))
    ]

    @property
    def agrees(self) -> bool:
        return all(each.met for each in self.grades)

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Numbers the grades in their order, if none of them names its criterion."""
        if not isinstance(given := fields.get("grades"), list):
            return fields
        grades = [{"met": each} if isinstance(each, bool) else each for each in given]
        if any(not isinstance(e, dict) or "criterion" in Grade.sorted_out(e)[0] for e in grades):
            return fields
        return {"grades": [each | {"criterion": n} for n, each in enumerate(grades, 1)]}

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        rows = [
            {"criterion": subject, "met": met, "why": why}
            for subject, met, why in said.rows_in(text, YES_OR_NO)
            if isinstance(said.criterion_number(subject), int)
        ]
        return {"grades": listed} if (listed := rows or outermost_list(text)[0]) else None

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
