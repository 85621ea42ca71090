"""Reads the summary of a written report, and builds the summary and the evidence of a new one."""

from contextlib import suppress
from itertools import takewhile

from vault_council._core.facts import AttemptFacts, TaskFacts
from vault_council._notes.report_summary import summary_in
from vault_council._replies.evidence import read_evidence
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.whole_summary import whole_summary
from vault_council._tasks.second_round.evidence import claims_of
from vault_kit.properties import NoteError

# After any other outcome, the summary tells of the trouble and not of the change.
_DESCRIBE_THE_CHANGE = ("done", "gates-failed", "base-red", "revise")


def summary_of(vault: Vault, attempt: AttemptFacts) -> str:
    """Returns a report's summary as plain text. The caller checks the report's privacy class."""
    with suppress(OSError, NoteError):
        return summary_in(vault.index.read(attempt.page.path).body)
    return ""


def with_whole_summary(vault: Vault, task: TaskFacts, run: AttemptRecord) -> AttemptRecord:
    """Returns the attempt with a summary of all that it would merge, and its claims set apart."""
    found = run.findings
    if found.outcome not in _DESCRIBE_THE_CHANGE:
        return run
    if found.outcome == "done":  # no other report lists the criteria
        claims = claims_of(run)
        found = found.replace(
            summary=read_evidence(found.summary, run.brief.criteria).summary,
            claims=tuple(each.text for each in claims),
            claimed_in=tuple(each.attempt for each in claims),
        )
    summary = whole_summary(_earlier_summary(vault, task, run), found.summary)
    return run.replace(findings=found.replace(summary=summary))


def _earlier_summary(vault: Vault, task: TaskFacts, run: AttemptRecord) -> str:
    """Returns the last summary of work that this attempt builds on, and that has not merged.

    No privacy check is needed, since an attempt is at least as private as those before it.
    """
    if run.request.cause == "pick":  # that summary is of another entry
        return ""
    earlier = (each for each in task.attempts[::-1] if each.report.attempt < run.number)
    for each in takewhile(lambda each: each.report.verdict not in ("merged", "reverted"), earlier):
        if each.report.outcome in _DESCRIBE_THE_CHANGE and (summary := summary_of(vault, each)):
            return summary
    return ""
