"""The life cycle of a task: its status and next step, given its note, reports and branch."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from vault_council._core import user_input
from vault_council._core.actions import AttemptRequest, Stop
from vault_council._core.facts import AttemptFacts, AttemptStage, Run, TaskFacts
from vault_council._core.status_requests import is_stale, requested_status
from vault_council._notes.kinds import (
    MAX_FAILURES,
    OUTAGES,
    PERSON_STATUSES,
    PRODUCT_STATUSES,
    Report,
    StatusSource,
)
from vault_council._notes.other_tools.ownership import is_archived_elsewhere, is_done_elsewhere
from vault_council._notes.replies import GRANT_SCOPE, Review
from vault_council._tasks.rules.scope_requests import is_granted, scope_to_write
from vault_kit.edit import Changes
from vault_kit.links import title_of

MISSING_SECONDS = 60
CONTINUE, REVIEW_AS_IT_IS = "Continue", "Review it as it is"
OUR_OPTIONS = (CONTINUE, REVIEW_AS_IT_IS, GRANT_SCOPE)  # as answers, they teach other tasks nothing
AWAITS_REVIEW = "Waiting for you to approve or reject its report."

_CLOSED_UNCHANGED = "Closed, since it found nothing to change."
_FAILURES = ("failed", "gates-failed", "interrupted")
# After these the commit under review has changed, although the person asked for no new attempt.
_UNREQUESTED_CAUSES = ("conflict", "hand", "restack", "upstream")
_STAGES = {
    "new": "its workspace is being made",
    "setup": "setup is running",
    "work": "{executor} is working on it",
    "teardown": "teardown is running",
    "gates": "its gates are running",
    "opinion": "a second opinion is being asked",
    "finished": "its report is being written",
}


@dataclass(frozen=True)
class TaskState:
    """A task's status, and what it needs next.

    If it needs an attempt or a merge, `why` is the start of a sentence. The scheduler or the merge
    queue completes it with what the task waits for.
    """

    status: str
    why: str
    request: AttemptRequest | None = None  # the attempt that it needs
    merge: str | None = None  # the approved commit
    writes_note: bool = False  # the note that it proposes is approved
    stop: Stop | None = None
    wake_at: float | None = None
    source: StatusSource = StatusSource.OTHER
    is_stuck: bool = False  # what the person asked for cannot be done until they do more
    properties: Changes = field(default_factory=dict)  # further ones, for its note to show


def is_running(task: TaskFacts) -> bool:
    """Returns whether an attempt has begun, and its report has no outcome yet."""
    return bool(task.run or (task.latest and task.latest.report.outcome == "running"))


def is_merged(task: TaskFacts) -> bool:
    """Returns whether the latest attempt has merged, according to its report or to git."""
    if task.work_is_lost:
        return False
    verdict = task.latest.report.verdict if task.latest else None
    return verdict == "merged" or (verdict != "reverted" and task.started in task.branch.merged)


def failures(task: TaskFacts) -> int:
    """Returns how many attempts have failed since the person last asked for one.

    If nobody approves each merge, a failure to merge counts too. A retry shows that the attempt
    before it failed, even if that one's report is deleted or unreadable.
    """
    reports = _since_last_asked(task)
    reported = sum(
        each.outcome in _FAILURES
        or _failed_to_catch_up(each)
        or (task.merges_itself and each.verdict == "conflict")
        for each in reports
    )
    retried = {each.attempt - 1 for each in reports if each.cause == "retry" and each.attempt > 1}
    return reported + len(retried - {each.attempt for each in reports})


def _failed_to_catch_up(report: Report) -> bool:
    """Returns whether work that waited for a broken base could not be moved onto the new one."""
    return report.outcome == "error" and report.cause == "recheck"


def panel_rounds(task: TaskFacts) -> list[Report]:
    """Returns the reports that a panel has scored since the person last asked for an attempt."""
    return [each for each in _since_last_asked(task) if each.scores]


def status_asked_for(task: TaskFacts) -> str | None:
    """Returns the status that the person asks for, or None if they ask for nothing new."""
    note = task.note
    if note is None or is_stale(task):
        return None
    if note.status == "queued" and note.status_source is StatusSource.READY:
        return "ready"
    if note.status == "approved" and note.status_source is StatusSource.APPROVE_BOX:
        return None
    return requested_status(task, PRODUCT_STATUSES)


def is_redirected(task: TaskFacts) -> bool:
    """Returns whether `feedback` came while an executor worked, and has not been delivered."""
    report = task.latest and task.latest.report
    came_in_time = report and report.executor and (is_running(task) or report.redirected)
    unused = task.note and task.note.feedback and user_input.feedback_used_in(task) is None
    return bool(came_in_time and unused)


def assess(task: TaskFacts, now: float) -> TaskState:
    """Returns the task's status and what it needs next, without regard to other tasks."""
    if task.frozen:
        return TaskState(task.note.status if task.note else "unreadable", task.frozen)
    state = _wanted(task, now) if task.note else _without_note(task, now)
    if state.request and scope_to_write(task):  # so that it takes turns by the wider scope
        state = replace(state, why=f"{state.why}its scope is being widened.", request=None)
    return _while_running(task, state) if is_running(task) else state


def _wanted(task: TaskFacts, now: float) -> TaskState:
    """Returns the state that the task would be in if no attempt were running."""
    if not task.started and is_done_elsewhere(task.page.properties):
        return TaskState("cancelled", "It is marked as done. To run it, change its `status` first.")
    if not task.started and is_archived_elsewhere(task.page.path, task.page.properties):
        why = "It is archived. To run it, restore it, and then set the status to ready."
        return TaskState("cancelled", why)
    asked = status_asked_for(task)
    if asked == "draft":
        return TaskState("draft", _how_a_draft_starts(task))
    if asked and asked not in PERSON_STATUSES:
        nearest = get_close_matches(asked, PERSON_STATUSES, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(PERSON_STATUSES)}."
        return TaskState(asked, f"The status {asked} is unknown; {hint}")
    if asked == "ready":
        return _ready(task, now)
    if is_merged(task):
        return _merged(task)
    verdict = task.latest and task.latest.report.verdict
    if verdict == "reverted":
        return TaskState("cancelled", "Its merge was reverted. Set the status to ready to redo it.")
    closed = verdict == "cancelled" and task.pull and task.pull.state == "closed"
    if closed and asked in (None, "approved", "cancelled"):
        return TaskState(
            "cancelled", "Its pull request was closed. Set the status to ready to redo it."
        )
    if asked == "cancelled" or (verdict == "cancelled" and asked is None):
        if task.latest and task.latest.report.unchanged:
            return TaskState("cancelled", _CLOSED_UNCHANGED)
        kept = " Its branch is kept." if task.branch.tip else ""
        return TaskState("cancelled", f"Cancelled.{kept} Set the status to ready to run it.")
    if not task.started:
        return TaskState("draft", "It has not run yet. Set the status to ready to start it.")
    return _after_an_attempt(task, asked, now)


def _how_a_draft_starts(task: TaskFacts) -> str:
    if task.page.properties.get("ready_by_line") == "due":
        return "It starts by itself once you stop editing its checkbox, if that is open."
    return "Set the status to ready to start it."


def _merged(task: TaskFacts) -> TaskState:
    if task.latest and task.latest.report.output_digest:
        return TaskState("merged", "Its note is in the vault.")
    return TaskState("merged", "Its work is on the base branch.")


def _ready(task: TaskFacts, now: float) -> TaskState:
    if task.note and task.note.repeat:  # only its runs start; the rules in `_repeats` make them
        return TaskState("ready", "It repeats.")
    if task.note and task.note.only_if:
        why = "It does not start, since `only_if` needs `repeat`. Add that, or delete `only_if`."
        return TaskState("ready", why, is_stuck=True)
    queued = TaskState("queued", "Queued: ", AttemptRequest("ready"), source=StatusSource.READY)
    if task.note and task.note.reverts and not task.branch.tip:
        return replace(queued, request=AttemptRequest("revert"))
    return _with_feedback(task, queued, now)


def _after_an_attempt(task: TaskFacts, asked: str | None, now: float) -> TaskState:
    """Returns the state that follows from the person's response to the latest report."""
    latest = task.latest
    review = latest.review if latest and not is_running(task) else None
    rejects = asked == "rejected" or bool(review and review.reject)
    # The box stays ticked after a verdict, but it no longer approves anything.
    ticked = bool(latest and review and review.approve and latest.report.verdict is None)
    if rejects and (ticked or asked == "approved"):
        why = "It is both approved and rejected; take one back."
        return TaskState(asked or "review", why, is_stuck=True)
    if rejects:
        return _rejected(task, by_status=asked == "rejected", now=now)
    if latest and review and review.pick and latest.report.verdict is None:
        return TaskState(
            "queued", "Another entry was picked: ", AttemptRequest("pick", answer=review.pick)
        )
    granted = _with_granted_scope(task)
    if latest and review and review.widen and latest.report.verdict is None and not granted:
        return TaskState("queued", "Keeping the edits outside its scope: ", AttemptRequest("widen"))
    if is_redirected(task):
        return _with_feedback(
            task, TaskState("queued", "Redirected: ", AttemptRequest("redirect")), now
        )
    if task.work_is_lost:
        why = "It was merged, but its work has gone from the base branch, as after a reset."
        return TaskState(
            "failed", f"{why} Restore it there, or set the status to ready to redo it."
        )
    if latest and latest.report.unchanged:
        return TaskState("cancelled", _CLOSED_UNCHANGED)
    recorded = _recorded(task, latest, asked == "approved", ticked)
    # A correction, or a wider scope, goes before an approval.
    return _with_answers(task, granted or recorded, now)


def _with_granted_scope(task: TaskFacts) -> TaskState | None:
    """Requests an attempt if a wider scope is granted, unless an answer has yet to be sent."""
    asked = (each.answer for each in task.questions if each.question.attempt == task.started)
    if not is_granted(task) or any(answer.text and not answer.send for answer in asked):
        return None
    return TaskState("queued", "Going on with a wider scope: ", AttemptRequest("grant"))


def _recorded(
    task: TaskFacts, latest: AttemptFacts | None, approved: bool, ticked: bool
) -> TaskState:
    """Returns the state that follows from the latest report's outcome and verdict.

    `approved` means that the person set the task's status, and `ticked` that they ticked Approve.
    """
    if latest is None:
        why = f"The report of attempt {task.started} is missing or unreadable."
        if approved:  # it may be only for a moment, and the approval must outlast that
            return TaskState("approved", f"{why} The merge waits for it.", is_stuck=True)
        return TaskState("failed", f"{why} Restore it, or set the status to ready.")
    report = latest.report
    if report.outcome == "running":
        return TaskState("running", "")
    if report.verdict == "conflict":
        return _after_a_failed_merge(task)
    if report.verdict == "returned":
        return TaskState("queued", "Its pull request came back: ", AttemptRequest("upstream"))
    if report.outcome in ("blocked", "limit"):
        return _blocked(task, report)
    if report.outcome == "revise" or report.outcome in OUTAGES:
        request = AttemptRequest("revise" if report.outcome == "revise" else "fallback")
        return TaskState("queued", f"{report.why} Going on: ", request)
    if report.outcome == "cancelled":
        return TaskState("cancelled", "Cancelled. Set the status to ready to run it.")
    returned = task.pull and task.pull.state == "returned"  # teammates' commits came with it
    if report.commit and task.branch.tip not in (None, report.commit) and not returned:
        return TaskState("queued", "Its branch was changed by hand: ", AttemptRequest("hand"))
    if report.outcome == "base-red":
        return _failing_on_base(task, report)
    if report.outcome == "done":
        return _in_review(task, report, approved, ticked)
    return _failed(task, report)


def _after_a_failed_merge(task: TaskFacts) -> TaskState:
    """Sends the task back to its executor, unless that could repeat for ever with nobody asked."""
    if task.merges_itself and failures(task) >= MAX_FAILURES:
        why = f"Gave up after {failures(task)} failures. Its work could not be merged."
        return TaskState("failed", f"{why} Set the status to ready, or reject it with feedback.")
    changed = "the note as it is now" if task.output else "the new base"
    why = f"Back to its executor, to fit {changed}: "
    return TaskState("queued", why, AttemptRequest("conflict"))


def _in_review(task: TaskFacts, report: Report, approved: bool, ticked: bool) -> TaskState:
    """Returns the state of finished work, and names its commit if that may merge."""
    assert task.note
    if task.note.output or report.output_digest:
        return _note_in_review(task, report, approved, ticked)
    if task.branch.offered.get(report.attempt) != report.commit:
        why = "The repo has no record that this report's commit passed its gates."
        return TaskState("failed", f"{why} Set the status to ready to run it again.")
    # A status names no commit, so it cannot show that the person saw a commit that changed.
    changed = any(each.cause in _UNREQUESTED_CAUSES for each in _since_last_asked(task))
    if approved and task.note.commit == report.commit and not changed:
        return TaskState("approved", "Approved: ", merge=report.commit)
    if ticked:
        return TaskState(
            "approved",
            "Approved in the report: ",
            merge=report.commit,
            source=StatusSource.APPROVE_BOX,
        )
    if report.cause == "revert" or (task.merges_itself and not report.flagged):
        return TaskState("review", "Merging without review: ", merge=report.commit)
    if changed:
        return TaskState("review", "Its commit has changed, so only the report's box approves it.")
    if report.no_winner:
        return TaskState("review", "Its race has no winner. Pick an entry in its report.")
    return TaskState("review", AWAITS_REVIEW)


def _note_in_review(task: TaskFacts, report: Report, approved: bool, ticked: bool) -> TaskState:
    """Returns the state of a task whose result is a note. Only the person's approval writes it."""
    assert task.note
    if not (task.note.output and report.output_digest):
        why = "Its `output` was added or removed after this attempt began."
        return TaskState("review", f"{why} Undo that, or set the status to ready.", is_stuck=True)
    changed = any(each.cause in _UNREQUESTED_CAUSES for each in _since_last_asked(task))
    by_status = approved and task.note.output_digest == report.output_digest and not changed
    if by_status or ticked:
        source = StatusSource.OTHER if by_status else StatusSource.APPROVE_BOX
        if task.problem:
            return TaskState("approved", "Approved, but it waits.", source=source, is_stuck=True)
        why = "Approved, and its note is about to be written."
        return TaskState("approved", why, writes_note=True, source=source)
    if changed:
        return TaskState("review", "Its note was redrafted, so only the report's box approves it.")
    return TaskState("review", AWAITS_REVIEW)


def _failing_on_base(task: TaskFacts, report: Report) -> TaskState:
    """Returns the state of a task whose gate also fails without its changes."""
    if task.branch.base_moved:
        return TaskState(
            "queued", "The base has moved, so it is gated again: ", AttemptRequest("recheck")
        )
    advice = "Fix the base or the gate, and it runs again. If this task is to fix it, reject it."
    return TaskState("blocked", f"{report.why} {advice}")


def _blocked(task: TaskFacts, report: Report) -> TaskState:
    asked = next((each for each in task.questions if each.question.attempt == report.attempt), None)
    if asked is None:
        why = "Its question note is missing or unreadable. Restore it, or set the status to ready."
    elif asked.answer.text and not asked.answer.send:
        why = f"Waiting for you to tick Send in {title_of(asked.page.path)}."
    else:
        why = f"Waiting for your answer in {title_of(asked.page.path)}."
    return TaskState("blocked", why)


def _failed(task: TaskFacts, report: Report) -> TaskState:
    if report.needs_scope and report.outcome in ("failed", "gates-failed"):  # as a retry would
        advice = "It asks for a wider scope. Grant that in its report, or reject it with feedback."
        return TaskState("blocked", f"{report.why} {advice}")
    is_set_up_error = report.outcome == "error" and not _failed_to_catch_up(report)
    if is_set_up_error or report.cause in ("hand", "check", "revert", "pick"):
        return TaskState("failed", f"{report.why} Fix that, then set the status to ready.")
    if failures(task) >= MAX_FAILURES:
        why = f"Gave up after {failures(task)} failures. {report.why}"
        return TaskState("failed", f"{why} Set the status to ready, or reject it with feedback.")
    if _failed_to_catch_up(report):
        return TaskState(
            "queued", f"{report.why} Back to its executor: ", AttemptRequest("conflict")
        )
    return TaskState("queued", f"{report.why} Trying again: ", AttemptRequest("retry"))


def _rejected(task: TaskFacts, by_status: bool, now: float) -> TaskState:
    if user_input.new_feedback(task).text:
        status = "rejected" if by_status else "queued"
        return _with_feedback(
            task, TaskState(status, "Rejected: ", AttemptRequest("rejected")), now
        )
    used = user_input.feedback_used_in(task)
    why = (
        f"Waiting for new feedback; attempt {used} was already given these words."
        if used
        else "Waiting for your feedback, in the feedback property or in the report."
    )
    return TaskState("rejected" if by_status else "review", why, is_stuck=True)


def _with_feedback(task: TaskFacts, state: TaskState, now: float) -> TaskState:
    """Adds new feedback to the requested attempt, or delays that while the feedback is typed."""
    assert state.request
    feedback = user_input.new_feedback(task)
    if feedback.counts_at > now:
        why = f"{state.why}waiting for you to finish typing the feedback."
        return replace(state, why=why, request=None, wake_at=feedback.counts_at)
    review = task.latest.review if task.latest else Review()
    is_undecided = task.latest is not None and task.latest.report.verdict is None
    request = AttemptRequest(
        state.request.cause,
        feedback.text,
        receipts=feedback.receipts,
        comments=review.comments_text,
        line_comments=review.comments,
        widens=task.started if review.widen and is_undecided else 0,
    )
    return replace(state, request=request)


def _with_answers(task: TaskFacts, recorded: TaskState, now: float) -> TaskState:
    """Requests an attempt if an answer is new, or has changed since it was delivered."""
    merges = [each.report.attempt for each in task.attempts if each.report.verdict == "merged"]
    for asked in task.questions[::-1]:
        answer, delivered = user_input.answer_to(asked), user_input.last_receipt(task, asked)
        awaited = asked.question.attempt == task.started
        wanted = awaited or (delivered and asked.question.attempt > max(merges, default=0))
        if not wanted or not answer.text or delivered in answer.receipts:
            continue
        if answer.counts_at > now:
            return TaskState(recorded.status, "An answer is being typed.", wake_at=answer.counts_at)
        at_limit = task.latest is not None and task.latest.report.outcome == "limit"
        request = AttemptRequest(
            "answer" if awaited else "correction", "", answer.text, answer.receipts
        )
        if awaited and at_limit and answer.text == REVIEW_AS_IT_IS:
            request = replace(request, cause="check")
        return TaskState("queued", "Answered: ", request)
    return recorded


def _without_note(task: TaskFacts, now: float) -> TaskState:
    if is_merged(task):
        return _merged(task)
    if task.missing_since is None:
        return TaskState("unreadable", f"Its note cannot be read: {task.problem}.")
    if now < (deadline := task.missing_since + MISSING_SECONDS):
        return TaskState("missing", "Its note is gone, which soon cancels it.", wake_at=deadline)
    return TaskState("cancelled", "Its note was deleted.")


def _while_running(task: TaskFacts, wanted: TaskState) -> TaskState:
    """Returns the state while an attempt runs. Nothing starts or merges until it has ended."""
    if wanted.status == "cancelled":
        return TaskState("cancelled", "Stopping; its edits will be kept.", stop="cancelled")
    if wanted.request and (task.latest or status_asked_for(task)):
        why = f"{wanted.why}stopping attempt {task.started} first, and keeping its edits."
        return TaskState(wanted.status, why, stop="stopped", source=wanted.source)
    if status_asked_for(task) in (None, "approved") and task.note:
        run = task.run or Run(task.started, "", stage=AttemptStage.FINISHED)
        doing = run.doing or _STAGES[run.stage].format(executor=run.executor)
        doing = "it is held up" if task.hold else doing
        return TaskState("running", f"Attempt {task.started}: {doing}.", wake_at=wanted.wake_at)
    why = f"{wanted.why} Attempt {task.started} is still running."
    return TaskState(wanted.status, why, wake_at=wanted.wake_at, source=wanted.source)


def _since_last_asked(task: TaskFacts) -> list[Report]:
    """Returns the reports from the last attempt that the person asked for, to the latest."""
    reports = [attempt.report for attempt in task.attempts]
    asked = [n for n, report in enumerate(reports) if report.cause in ("ready", "rejected")]
    return reports[max(asked, default=0) :]
