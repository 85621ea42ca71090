"""`review: panel`: other executors score a task's gated work before the person sees it."""

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import Reply
from vault_council._meetings.panel_round import review_round
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord, AttemptResult


def reviewed(job_runner: JobRunner, run: AttemptRecord, found: AttemptResult) -> AttemptResult:
    """Returns the result with the panel's reviews. Raises Waiting until every seat has ended.

    The outcome becomes `revise` if the work goes back to its executor.
    """
    if found.no_winner:  # its findings would send one entry on, as if that had won
        return found.replace(flags=(*found.flags, "The panel has not reviewed any entry."))
    if not run.panel:
        return found.replace(flags=(*found.flags, "No other executor could sit on the panel."))
    work = Reply(executor=run.executor, outcome=found.outcome, usage=found.usage)
    seats, calls = review_round(
        job_runner,
        f"{run.key}-panel",
        run.context,
        found.commit,
        run.panel,
        run.brief.about + render("prompts/diff.md", findings=found) + run.filed,
        run.brief.given,
        stop=bool(run.stop),
        spent=(work, *found.calls),
    )
    found = found.replace(seats=tuple(seats), calls=(*found.calls, *calls))
    heard = [seat for seat in seats if not seat.absent]
    unhappy = [seat for seat in heard if not seat.satisfied]
    needs_fixes = any(each.in_scope for seat in unhappy for each in seat.findings)
    if needs_fixes and run.rounds_left:
        return found.replace(outcome="revise", why="The panel asks for changes.")
    flags = list(found.flags)
    if unhappy:
        flags.append(
            f"Not satisfied, on the panel: {', '.join(seat.executor for seat in unhappy)}."
        )
    if unread := [seat.executor for seat in seats if seat.unread]:
        flags.append(f"Could not be read, on the panel: {', '.join(unread)}. See the findings.")
    absent = [seat.executor for seat in seats if seat.absent and not seat.unread]
    if absent and not run.stop:
        flags.append(f"Not convened, on the panel: {', '.join(absent)}. See the findings.")
    return found.replace(flags=tuple(flags))
