"""Decides a report's headline, which is never better than the report's worst finding."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from vault_council._calls.record import Reply
from vault_council._notes.kinds import Report
from vault_council._replies.opinion import opinion_in
from vault_council._tasks.record import AttemptResult
from vault_kit import inert

LOWEST_GOOD_SCORE = 7
LOWEST_FAIR_SCORE = 5

_LABEL_CHARACTERS = 50
_ALSO_CHARACTERS = 75  # more would push the boxes off a phone's first screen
_FIRST_CLAUSE = re.compile(r".*?(?=[:;.](?:\s|$)|$)")
_CALLOUT_OF_OUTCOME = {
    **dict.fromkeys(("revise", "base-red", "quota", "signed-out", "outage", "silence"), "warning"),
    **dict.fromkeys(("blocked", "limit"), "question"),
    **dict.fromkeys(("stopped", "cancelled"), "info"),
    "done": "success",
}
_OPINIONS = {"approve": "approves", "concerns": "has concerns"}


class Severity(Enum):
    """How far a finding lowers the headline."""

    WARNING = auto()  # amber: look at it before approving
    PROBLEM = auto()  # red: the change is probably not fit to merge


@dataclass(frozen=True)
class Concern:
    """A finding that lowers the headline. Its label is a few words, to fit a dashboard's row."""

    severity: Severity
    label: str


@dataclass(frozen=True)
class Headline:
    """The callout that opens a report."""

    callout: str  # Obsidian's type, which gives the colour
    title: str
    lines: tuple[str, ...]


FLAKY_GATE = Concern(Severity.WARNING, "A gate is flaky")
SENT_BACK = Concern(Severity.PROBLEM, "Sent back")


def concerns_in(found: AttemptResult) -> list[Concern]:
    """Returns every finding of an attempt that lowers its headline. A reviewer's come first."""
    return [
        *_of_panel(found),
        *(of_opinion(found.opinion) if found.opinion else ()),
        *_of_flags(found),
        *_of_network(found),
        *_of_gates(found),
        *_of_claims(found),
        *_of_second_round(found),
    ]


def of_opinion(reply: Reply) -> list[Concern]:
    """Returns a concern unless the second opinion is a clear approval."""
    if reply.outcome != "done":
        return [Concern(Severity.WARNING, "No second opinion")]
    verdict = opinion_in(reply.text, truncated=reply.truncated)
    if verdict == "approve":
        return []
    return [Concern(Severity.WARNING, "Reviewer has concerns" if verdict else "Unclear opinion")]


def labels_of(concerns: Iterable[Concern], severity: Severity) -> list[str]:
    """Returns the labels of the concerns of that severity, each once, as a property holds them."""
    labels = (inert.line(each.label) for each in concerns if each.severity is severity)
    return list(dict.fromkeys(labels))


def size_of(found: AttemptResult) -> str:
    """Returns the size of all that approving would merge, or nothing if it was not measured."""
    if not found.files:
        return "No changes" if found.fork else ""
    added = sum(file.added or 0 for file in found.files)
    removed = sum(file.removed or 0 for file in found.files)
    files = "1 file" if len(found.files) == 1 else f"{len(found.files)} files"
    return f"{files}, +{added} \N{MINUS SIGN}{removed}"


def headline_of(report: Report) -> Headline:
    """Returns the headline for a report's properties, so that it can be redrawn as they change."""
    labels = [*report.problems, *report.warnings]
    if report.outcome == "done" and labels and not report.no_winner:
        title, others = labels[0], labels[1:]
        lines = [_also(others), report.why]
    else:
        title = report.why
        lines = [_also([each for each in labels if not title.startswith(each)])]
    lines += [
        report.size and f"**Size:** {report.size}",
        report.proof_says and f"**Proof:** {report.proof_says}",
        report.reviewer and f"**Opinion:** {_opinion(report)}",
        f"**Panel:** {_scores(report)}" if report.scores else "",
    ]
    return Headline(_callout(report), title, tuple(filter(None, lines)))


def _callout(report: Report) -> str:
    callout = _CALLOUT_OF_OUTCOME.get(report.outcome, "failure")
    if callout == "failure":
        return callout
    if report.problems:
        return "danger"
    if report.no_winner and report.outcome == "done":
        return "question"
    if report.warnings and callout != "question":
        return "warning"
    if callout == "success" and not report.passed_gates:  # nothing has checked it
        return "info"
    return callout


def _also(labels: list[str]) -> str:
    """Returns the line with as many labels as fit, and a count of the others."""
    lengths = accumulate(map(len, labels))
    shown = [
        label for label, so_far in zip(labels, lengths, strict=True) if so_far <= _ALSO_CHARACTERS
    ]
    if more := len(labels) - len(shown):
        shown.append(f"{more} more")
    return f"**Also:** {' · '.join(shown)}" if shown else ""


def _opinion(report: Report) -> str:
    if not report.opinion:
        return f"{report.reviewer} gave none"
    return f"{report.reviewer} {_OPINIONS.get(report.opinion, 'gave no clear verdict')}"


def _scores(report: Report) -> str:
    said = (line.rpartition(" | ") for line in report.scores)
    return " · ".join(f"{seat} {words.partition(',')[0]}" for seat, _, words in said)


def _of_flags(found: AttemptResult) -> Iterator[Concern]:
    for flag in found.flags:
        severity = Severity.PROBLEM if flag in found.severe_flags else Severity.WARNING
        yield Concern(severity, _label_of(flag))


def _label_of(flag: str) -> str:
    """Returns the first clause of a flag's sentence."""
    clause = _FIRST_CLAUSE.match(" ".join(flag.split()))
    label = clause[0] if clause else flag
    if len(label) <= _LABEL_CHARACTERS:
        return label
    return label[:_LABEL_CHARACTERS].rsplit(" ", 1)[0].rstrip(",") + "…"


def _of_panel(found: AttemptResult) -> Iterator[Concern]:
    scores = [seat.score for seat in found.seats if seat.score is not None]
    if scores and (lowest := min(scores)) < LOWEST_GOOD_SCORE:
        severity = Severity.PROBLEM if lowest < LOWEST_FAIR_SCORE else Severity.WARNING
        yield Concern(severity, f"Scored {lowest:g}/10 on the panel")


def _of_second_round(found: AttemptResult) -> Iterator[Concern]:
    review = found.second_round
    if review is None or found.outcome != "done":
        return
    if (review.comments or review.feedback) and review.changes and not review.changes.files:
        yield Concern(Severity.WARNING, "Unchanged since review")
    if count := len(review.unanswered):
        comments = "1 comment" if count == 1 else f"{count} comments"
        yield Concern(Severity.WARNING, f"{comments} unanswered")


def _of_network(found: AttemptResult) -> Iterator[Concern]:
    if count := len(found.refused):
        hosts = "A host was" if count == 1 else f"{count} hosts were"
        yield Concern(Severity.WARNING, f"{hosts} refused")


def _of_gates(found: AttemptResult) -> Iterator[Concern]:
    if any(check.flaky for check in found.checks):
        yield FLAKY_GATE
    if any(check.teardown and not check.passed for check in found.checks):
        yield Concern(Severity.WARNING, "Teardown failed")
    if found.caveat or any(check.caveat for check in found.checks):
        yield Concern(Severity.WARNING, "A warning on how it ran")


def _of_claims(found: AttemptResult) -> Iterator[Concern]:
    if missing := found.claims.count(""):
        criteria = "1 criterion" if missing == 1 else f"{missing} criteria"
        yield Concern(Severity.WARNING, f"No evidence for {criteria}")
