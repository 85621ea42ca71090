"""Tells when a run of a repeating task closes without review."""

from collections.abc import Collection

from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import TaskFacts
from vault_council._repeats.rules.run_note import repeat_id_of
from vault_council._tasks.record import AttemptRecord, AttemptResult
from vault_council._tasks.rules.review_flags import EMPTY_DIFF, UNCHANGED_NOTE

NOTHING_TO_CHANGE = "Done, with nothing to change."


def may_close_quietly(task: TaskFacts, request: AttemptRequest) -> bool:
    """Returns whether this is a run in which the person has not yet taken part."""
    causes = {request.cause, *(each.report.cause for each in task.attempts)}
    is_unattended = causes <= {"ready", "retry", "fallback"} and not request.feedback
    return is_unattended and bool(repeat_id_of(task))


def closed_if_unchanged(run: AttemptRecord, found: AttemptResult) -> AttemptResult:
    """Marks finished work as `unchanged` if it holds no change, and nothing else to look at.

    A flag may be a doubt that the work was done, a dissent, or edits that were left out.
    """
    is_wanted = run.closes_if_unchanged and not run.race_letter and not run.stop
    flags = set(found.flags) - {EMPTY_DIFF, UNCHANGED_NOTE}
    needs_a_look = found.files or found.aside or found.needs_scope or flags
    if not is_wanted or found.outcome != "done" or needs_a_look:
        return found
    return found.replace(unchanged=True, why=NOTHING_TO_CHANGE, flags=())


def race_closed_if_unchanged(
    run: AttemptRecord, found: AttemptResult, entrants: Collection[AttemptRecord]
) -> AttemptResult:
    """As `closed_if_unchanged`, if no entrant changed anything. Then none needs to be picked."""
    if any(each.findings.files for each in entrants):
        return found
    flags = tuple(flag for each in entrants for flag in each.findings.flags)
    closed = closed_if_unchanged(run, found.replace(flags=flags, no_winner=False))
    return closed if closed.unchanged else found
