"""What an executor's run left behind, and what that makes of the attempt."""

import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from typing import Literal

from vault_council._jobs.job import Result
from vault_council._notes.kinds import Outcome

COOLDOWN_SECONDS = 3600
OUTAGE_WORDS = {
    "quota": "is out of quota",
    "signed-out": "is not signed in",
    "outage": "cannot reach its service",
    "silence": "fell silent",
}


@dataclass(frozen=True)
class Usage:
    """None means unknown, never zero."""

    tokens_in: int | None = None  # cached ones included
    tokens_out: int | None = None
    cost_usd: float | None = None
    tokens_cached: int | None = None


@dataclass(frozen=True)
class Outage:
    """The executor cannot work just now, whatever the task."""

    kind: Literal["quota", "signed-out", "outage", "silence"]
    message: str = ""
    resets_at: float | None = None


@dataclass
class Transcript:
    """What a CLI's events say, in any dialect."""

    session: str = ""
    began: bool = False  # it got as far as a conversation
    message: str = ""  # the last that the model wrote
    error: str = ""
    out_of_turns: bool = False
    outage: Outage | None = None
    model: str = ""  # as the CLI names it
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Claim:
    """The executor's REPORT.md."""

    status: Literal["done", "blocked", "failed"]
    summary: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    dissent: str = ""
    lesson: str = ""
    usage: Usage = field(default_factory=Usage)
    stated: bool = True  # whether it gave a status at all


def outage_of(result: Result, transcript: Transcript) -> Outage | None:
    return transcript.outage or (Outage("silence") if result.ending == "silent" else None)


def cooldown_end(resets_at: float | None, now: float) -> float:
    """A reset time that has only just passed is a matter of rounding, or of clocks."""
    if resets_at is None or resets_at < now - 120:
        return now + COOLDOWN_SECONDS
    return resets_at if resets_at > now else now + 30


def judge(
    executor: str, result: Result, transcript: Transcript, claim: Claim | None, changed: bool
) -> tuple[Outcome, str]:
    """The outcome so far, and why. `done` has still to pass the gates."""
    if result.ending == "unstartable":
        return "error", f"{executor} could not be started ({result.message})."
    if outage := outage_of(result, transcript):
        said = f" ({_brief(outage.message)})" if outage.message else ""
        return outage.kind, f"{executor} {OUTAGE_WORDS[outage.kind]}{said}."
    if result.ending == "lost" and result.message:  # from a worker, which handed back nothing
        return "interrupted", f"{executor} was cut off ({result.message})."
    if result.ending in ("lost", "cancelled"):
        return "interrupted", f"{executor} was cut off; its edits are kept."
    if result.ending == "timeout" or transcript.out_of_turns:
        limit = "max_turns" if transcript.out_of_turns else "max_minutes"
        return "limit", f"{executor} reached {limit}; its edits are kept."
    if claim and claim.status == "blocked":
        return "blocked", f"{executor} has a question."
    if transcript.error or not result.succeeded:
        said = _brief(transcript.error) or f"exit code {result.exit_codes[-1]}"
        return "failed", f"{executor} failed ({said})."
    if claim and claim.status == "failed":
        return "failed", f"{executor} gave up ({_brief(claim.summary) or 'no reason given'})."
    if not (claim and claim.stated) and not changed:
        return "failed", f"{executor} changed nothing and left no report."
    return "done", ""


def _brief(text: str) -> str:
    words = " ".join(text.split()).rstrip(".")
    return words if len(words) <= 200 else f"{words[:200]}…"


def total(usages: Iterable[Usage]) -> Usage:
    """Of each figure, the sum of those that are known."""
    columns = zip(*map(astuple, usages), strict=True)
    known = ([figure for figure in column if figure is not None] for column in columns)
    return Usage(*(sum(figures) if figures else None for figures in known))


def opinion_in(reply: str) -> str:
    """`approve`, `concerns`, or empty if the reply gives no verdict."""
    verdicts = re.findall(r"verdict\W*(approve|concerns)", reply.lower())
    return verdicts[-1] if verdicts else ""
