"""What an executor's run left behind, and what that makes of the attempt."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from typing import Literal

from vault_council._jobs.job import Result
from vault_council._notes.kinds import Outcome

OutageKind = Literal["quota", "signed-out", "outage"]  # those that an executor can report
OUTAGE_WORDS = {
    "quota": "is out of quota",
    "signed-out": "is not signed in",
    "outage": "cannot reach its service",
    "silence": "fell silent",
}
PAYER_WORDS = {
    "subscription": "paid by your subscription",
    "api-key": "paid by an API key",
    "own-provider": "paid by the provider in its own settings",
}


@dataclass(frozen=True)
class Usage:
    """The tokens and dollars that a call used. None means unknown, never zero."""

    tokens_in: int | None = None  # cached ones included
    tokens_out: int | None = None
    cost_usd: float | None = None
    tokens_cached: int | None = None


@dataclass(frozen=True)
class Outage:
    """The executor cannot work just now, whatever the task."""

    kind: OutageKind | Literal["silence"]
    message: str = ""
    resets_at: float | None = None
    unexplained: bool = False  # it ended in an error that we do not know, before any work
    began_at: float = 0  # when the call that met it began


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
    used_tools: bool | None = None  # None if the CLI's events do not show tool calls
    used_api_key: bool = False  # by the CLI's own account
    last_error_line: str = ""  # of its stderr
    truncated: bool = False  # the model reached a length limit, so `message` lacks its end
    refused: bool = False  # the service's moderation would not take the prompt
    missed_schema: bool = False  # the CLI found that the reply does not fit its schema


@dataclass(frozen=True)
class FollowUp:
    """Further work that an executor proposes."""

    title: str
    detail: str = ""


@dataclass(frozen=True)
class ExecutorReport:
    """The executor's REPORT.md."""

    status: Literal["done", "blocked", "failed"]
    summary: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    dissent: str = ""
    lesson: str = ""
    usage: Usage = field(default_factory=Usage)
    fault: str = ""  # why its status could not be read, in which case `status` is assumed
    is_message: bool = False  # it was read from the executor's final message, and not the file
    text: str = field(default="", compare=False)  # the whole file, as it was written
    follow_ups: tuple[FollowUp, ...] = ()
    needs_scope: tuple[str, ...] = ()  # as it wrote them, so they may not be valid globs

    @property
    def stated(self) -> bool:
        return not self.fault


def outage_of(result: Result, transcript: Transcript, has_worked: bool) -> Outage | None:
    """Returns the executor's own trouble, if that is what ended the run.

    `has_worked` says whether it left an edit, a report or a reply. An error that comes before
    any of these and before any tool call cannot be about the task, whatever its wording.
    """
    if transcript.outage:
        return transcript.outage
    if result.ending == "silent":
        return Outage("silence")
    ended_in_error = result.ending == "exited" and (transcript.error or not result.succeeded)
    did_nothing = transcript.used_tools is False and not (has_worked or transcript.out_of_turns)
    if ended_in_error and did_nothing and not transcript.refused:
        message = transcript.error or transcript.last_error_line
        return Outage("outage", message or f"exit code {result.exit_codes[-1]}", unexplained=True)
    return None


def outcome_of(
    executor: str,
    result: Result,
    transcript: Transcript,
    outage: Outage | None,
    report: ExecutorReport | None,
    changed: bool,
) -> tuple[Outcome, str]:
    """Returns the outcome of a call, and why. Work that is `done` has yet to pass the gates."""
    if result.ending == "unstartable":
        return "error", f"{executor} could not be started ({result.message})."
    if outage:
        said = f" ({_shortened(outage.message)})" if outage.message else ""
        words = "stopped before doing any work" if outage.unexplained else OUTAGE_WORDS[outage.kind]
        return outage.kind, f"{executor} {words}{said}."
    if result.ending == "lost" and result.message:  # its worker or its supervisor failed
        return "interrupted", f"{executor} was cut off ({result.message})."
    if result.ending in ("lost", "cancelled"):
        return "interrupted", f"{executor} was cut off; its edits are kept."
    if result.ending == "timeout" or transcript.out_of_turns:
        limit = "max_turns" if transcript.out_of_turns else "max_minutes"
        return "limit", f"{executor} reached {limit}; its edits are kept."
    if report and report.status == "blocked":
        return "blocked", f"{executor} has a question."
    if transcript.error or not result.succeeded:
        said = _shortened(transcript.error) or f"exit code {result.exit_codes[-1]}"
        return "failed", f"{executor} failed ({said})."
    if report and report.status == "failed" and report.fault:
        return "failed", f"{executor} left a report that cannot be read: {report.fault}."
    if report and report.status == "failed":
        return "failed", f"{executor} gave up ({_shortened(report.summary) or 'no reason given'})."
    if not (report and report.stated) and not changed:
        return "failed", f"{executor} changed nothing and left no report."
    return "done", ""


def _shortened(text: str) -> str:
    words = " ".join(text.split()).rstrip(".")
    return words if len(words) <= 200 else f"{words[:200]}…"


def total(usages: Iterable[Usage]) -> Usage:
    """Adds up usages. Each figure is the sum of those that are known."""
    columns = zip(*map(astuple, usages), strict=True)
    known = ([figure for figure in column if figure is not None] for column in columns)
    return Usage(*(sum(figures) if figures else None for figures in known))
