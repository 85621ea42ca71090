"""Makes a draft task of what the person typed in a report that they approved."""

from contextlib import suppress
from dataclasses import replace

from vault_council._core.facts import AttemptFacts, TaskFacts
from vault_council._core.network import inherited_network
from vault_council._core.user_input import feedback_receipt, unsent_property
from vault_council._executors.rules.routing import privacy_of
from vault_council._notes.kinds import APPROVED_AND_SENT_BACK
from vault_council._notes.replies import Review, read_review
from vault_council._outputs.rules.targets import same_output
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.filing import Draft, file_draft
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import set_properties
from vault_kit.links import title_of, wikilink
from vault_kit.properties import NoteError


def file_follow_ups(vault: Vault, folder: str, task: TaskFacts) -> None:
    """Files a draft for each approved report of merged work that has feedback. Safe to repeat."""
    assert task.latest
    for attempt in task.attempts:
        if attempt.report.verdict in APPROVED_AND_SENT_BACK and not attempt.report.followed_up:
            _follow_up(vault, folder, task, attempt, review_in(vault, attempt))
    review = task.latest.review
    feedback = f"{unsent_property(task)}\n\n{review.feedback}".strip()
    _follow_up(vault, folder, task, task.latest, replace(review, feedback=feedback))


def file_before_record_goes(vault: Vault, folder: str, task: TaskFacts) -> None:
    """Files the draft for approved work that was sent back, if waiting would lose a comment.

    Some comments are found only with the attempt's record, which the next attempt replaces.
    """
    latest = task.latest
    is_sent_back = latest and latest.report.verdict in APPROVED_AND_SENT_BACK
    if latest and is_sent_back and latest.review.comments != review_in(vault, latest).comments:
        _follow_up(vault, folder, task, latest, latest.review)


def _follow_up(
    vault: Vault, folder: str, task: TaskFacts, attempt: AttemptFacts, review: Review
) -> None:
    if not review.all_feedback:
        return
    report = attempt.page.path
    first_words = review.feedback or review.comments[0].text
    draft = Draft(
        title=f"Follow up {task.id} - {_first_line(first_words) or title_of(task.page.path)}",
        body=render(
            "notes/second_round/follow-up.md", review=review, task=task, links=_plain_links(review)
        ),
        origin=report,
        privacy=privacy_of(task),
        same_as=f"{task.id} approved in attempt {attempt.report.attempt}",
        properties={**same_output(task), **inherited_network(task.note)},
    )
    # Once its record is gone, the report is read without its patches, which may find less.
    readings = (review, attempt.review, review_in(vault, attempt))
    changes = {
        "follow_up": wikilink(file_draft(vault, folder, draft)),
        "followed_up": sorted({feedback_receipt(each.all_feedback) for each in readings}),
    }
    vault.update(report, lambda text: set_properties(text, changes))


def review_in(vault: Vault, attempt: AttemptFacts) -> Review:
    """Reads what is typed in an attempt's report just now."""
    with suppress(OSError, NoteError):
        return read_review(Body(vault.index.read(attempt.page.path).body))
    return Review()


def _plain_links(review: Review) -> list[str]:
    """Returns the targets of Markdown links, since only wikilinks stay live in the draft."""
    texts = (review.feedback, *(each.text for each in review.comments))
    targets = (each for text in texts for each in Body(text).links() if f"[[{each}" not in text)
    return list(dict.fromkeys(filter(None, targets)))


def _first_line(text: str) -> str:
    """Returns the first line that has words of its own, for a title."""
    lines = (line for line in inert.without_gaps(text).split("\n") if not line.startswith("!["))
    return next((line.strip(" ->*") for line in lines if any(map(str.isalnum, line))), "")
