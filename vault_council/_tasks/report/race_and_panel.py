"""What a race or a panel adds to an attempt's report."""

from vault_council._calls.shared_note_parts import call_line
from vault_council._core.facts import TaskFacts
from vault_council._core.network import inherited_network
from vault_council._meetings.record import SeatReview
from vault_council._meetings.rules.findings import beyond_scope
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.filing import Draft, file_draft
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.lifecycle import panel_rounds
from vault_kit import inert
from vault_kit.edit import Changes


def with_headline(run: AttemptRecord) -> AttemptRecord:
    """Returns the attempt with a headline that says so, if its race has no winner."""
    found = run.findings
    if not (found.no_winner and found.outcome == "done"):
        return run
    why = "The race has no winner, since no judge ranked its entries. Pick one under Race."
    return run.replace(findings=found.replace(why=why))


def properties(run: AttemptRecord) -> Changes:
    """Returns the report's properties for the race, the panel and their calls."""
    found = run.findings
    raced = [inert.line(f"{e.executor} | {e.outcome} | {e.commit or '-'}") for e in found.race]
    calls = [call_line(c.executor, c.outcome, c.usage, c.seconds) for c in found.calls]
    return {
        "executor": inert.line(run.executor) or None,  # a race's winner
        "picked": inert.line(run.request.answer) if run.request.cause == "pick" else None,
        "raced": raced or None,
        "no_winner": found.no_winner or None,
        "scores": [inert.line(f"{seat.executor} | {_said(seat)}") for seat in found.seats] or None,
        "calls": calls or None,
    }


def values(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> dict[str, object]:
    """Returns the values for the report's template. Findings beyond the scope become drafts."""
    seats = run.findings.seats
    earlier = [each.scores for each in panel_rounds(task)] if seats else []
    rounds = [dict(line.rpartition(" | ")[::2] for line in scores) for scores in earlier]
    rounds += [{seat.executor: _said(seat) for seat in seats}] if seats else []
    follow_ups: dict[str, None] = {}
    made = ((seat.executor, finding) for seat in seats for finding in seat.findings)
    for title, found in beyond_scope(made).items():
        name = f"{title[:70]} ({task.id})"
        body = render("notes/finding.md", meeting=task.page.path, found=found)
        draft = Draft(
            name,
            body,
            task.page.path,
            run.context.privacy,
            same_as=name,
            properties=inherited_network(task.note),
        )
        follow_ups[file_draft(vault, folder, draft)] = None
    names = dict.fromkeys(name for each in rounds for name in each)
    return {"rounds": rounds, "seat_names": list(names), "follow_ups": list(follow_ups)}


def _said(seat: SeatReview) -> str:
    if seat.unread:
        return "could not be read"
    if seat.absent:
        return "not convened"
    score = "no score" if seat.score is None else f"{seat.score:g}/10"
    return f"{score}, {'satisfied' if seat.satisfied else 'not satisfied'}"
