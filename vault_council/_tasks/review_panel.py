"""`review: panel`: other executors score a task's gated work before the person sees it."""

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import Reply
from vault_council._meetings.review_round import review_round
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord, AttemptResult, PanelReview


def reviewed(job_runner: JobRunner, run: AttemptRecord, found: AttemptResult) -> AttemptResult:
    """Raises Waiting until every seat has spoken. The outcome is `revise` if it goes back."""
    brief = run.brief.about + render("prompts/diff.md", findings=found)
    key, asked = f"{run.key}-panel", (run.panel or {}, brief, run.brief.given)
    reviews = (
        review_round(job_runner, key, run.site, found.commit, *asked, stop=bool(run.stop))
        if run.panel
        else []
    )
    calls = (
        Reply(
            executor=each.executor,
            outcome="failed" if each.absent else "done",
            why=each.absent,
            usage=each.usage,
            seconds=each.seconds,
            cooldown_until=each.cooldown_until,
            outage=each.outage,
        )
        for each in reviews
    )
    seats = tuple(
        PanelReview(**{name: getattr(each, name) for name in PanelReview.model_fields})
        for each in reviews
    )
    found = found.replace(seats=seats, calls=(*found.calls, *calls))
    heard = [seat for seat in seats if not seat.absent]
    unhappy = [seat for seat in heard if not seat.satisfied]
    to_mend = any(each.in_scope for seat in unhappy for each in seat.findings)
    if to_mend and run.rounds_left:
        return found.replace(outcome="revise", why="The panel asks for changes.")
    flags = list(found.flags)
    if unhappy:
        flags.append(
            f"Not satisfied, on the panel: {', '.join(seat.executor for seat in unhappy)}."
        )
    if absent := [seat.executor for seat in seats if seat.absent and not run.stop]:
        flags.append(f"Not convened, on the panel: {', '.join(absent)}. See the findings.")
    if not seats:
        flags.append("No other executor could sit on the panel.")
    return found.replace(flags=tuple(flags))
