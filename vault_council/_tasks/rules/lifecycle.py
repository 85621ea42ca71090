"""What one task wants, given what the person asks and what the record says."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

from vault_council._core import user_input
from vault_council._core.actions import AttemptRequest, Stop
from vault_council._core.facts import AttemptFacts, Run, TaskFacts
from vault_council._notes.kinds import (
    MAX_FAILURES,
    OUTAGES,
    PERSON_STATUSES,
    PRODUCT_STATUSES,
    Report,
)
from vault_kit.links import title_of

MISSING_SECONDS = 60
CONTINUE, REVIEW_AS_IT_IS = "Continue", "Review it as it is"
# A status can be the person's request or our display of one. How `why` begins tells them apart.
QUEUED, TICKED = "Queued: ", "Approved in the report: "
BY_ITSELF = "Merging without review: "

_FAILURES = ("failed", "gates-failed", "interrupted")
_UNASKED = ("conflict", "hand", "restack", "upstream")  # the commit on offer changed by itself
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
    """With a `wish` or a `merge`, `why` is only a beginning: what it waits for is added."""

    status: str
    why: str
    wish: AttemptRequest | None = None
    merge: str | None = None  # the approved commit
    stop: Stop | None = None
    wake_at: float | None = None


def is_running(task: TaskFacts) -> bool:
    return bool(task.run or (task.latest and task.latest.report.outcome == "running"))


def is_merged(task: TaskFacts) -> bool:
    verdict = task.latest.report.verdict if task.latest else None
    return verdict == "merged" or (verdict != "reverted" and task.started in task.branch.merged)


def failures(task: TaskFacts) -> int:
    return sum(each.outcome in _FAILURES for each in _since_last_asked(task))


def panel_rounds(task: TaskFacts) -> list[Report]:
    """Those that have been held since the person last asked."""
    return [each for each in _since_last_asked(task) if each.scores]


def request(task: TaskFacts) -> str | None:
    """What the person asks for with `status`, if they could see how things stand."""
    note = task.note
    if note is None or (note.attempt < task.started and note.status != "cancelled"):
        return None
    if note.status == "queued" and note.why.startswith(QUEUED):
        return "ready"
    if note.status == "approved" and note.why.startswith(TICKED):
        return None
    return None if note.status in PRODUCT_STATUSES else note.status


def is_redirected(task: TaskFacts) -> bool:
    """Whether `feedback` came while an executor was at work, and has not been delivered."""
    report = task.latest and task.latest.report
    came_in_time = report and report.executor and (is_running(task) or report.redirected)
    unused = task.note and task.note.feedback and user_input.feedback_used_in(task) is None
    return bool(came_in_time and unused)


def assess(task: TaskFacts, now: float) -> TaskState:
    if task.frozen:
        return TaskState(task.note.status if task.note else "unreadable", task.frozen)
    state = _wanted(task, now) if task.note else _without_note(task, now)
    return _while_running(task, state) if is_running(task) else state


def _wanted(task: TaskFacts, now: float) -> TaskState:
    asked = request(task)
    if asked == "draft":
        return TaskState("draft", "Set the status to ready to start it.")
    if asked and asked not in PERSON_STATUSES:
        nearest = get_close_matches(asked, PERSON_STATUSES, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(PERSON_STATUSES)}."
        return TaskState(asked, f"The status {asked} is unknown; {hint}")
    if asked == "ready" and task.note and task.note.reverts and not task.branch.tip:
        return TaskState("queued", QUEUED, AttemptRequest("revert"))
    if asked == "ready":
        return _with_feedback(task, TaskState("queued", QUEUED, AttemptRequest("ready")), now)
    if is_merged(task):
        return TaskState("merged", "Its work is on the base branch.")
    verdict = task.latest and task.latest.report.verdict
    if verdict == "reverted":
        return TaskState("cancelled", "Its merge was reverted. Set the status to ready to redo it.")
    closed = verdict == "cancelled" and task.pull and task.pull.state == "closed"
    if closed and asked in (None, "approved", "cancelled"):
        return TaskState(
            "cancelled", "Its pull request was closed. Set the status to ready to redo it."
        )
    if asked == "cancelled" or (verdict == "cancelled" and asked is None):
        kept = " Its branch is kept." if task.branch.tip else ""
        return TaskState("cancelled", f"Cancelled.{kept} Set the status to ready to run it.")
    if not task.started:
        return TaskState("draft", "It has not run yet. Set the status to ready to start it.")
    return _after_an_attempt(task, asked, now)


def _after_an_attempt(task: TaskFacts, asked: str | None, now: float) -> TaskState:
    latest = task.latest
    review = latest.review if latest and not is_running(task) else None
    rejects = asked == "rejected" or bool(review and review.reject)
    # A verdict has used up the approval, which stays ticked.
    ticked = bool(latest and review and review.approve and latest.report.verdict is None)
    if rejects and (ticked or asked == "approved"):
        return TaskState(asked or "review", "It is both approved and rejected; take one back.")
    if rejects:
        return _rejected(task, by_status=asked == "rejected", now=now)
    if latest and review and review.pick and latest.report.verdict is None:
        return TaskState(
            "queued", "Another entry was picked: ", AttemptRequest("pick", answer=review.pick)
        )
    if latest and review and review.widen and latest.report.verdict is None:
        return TaskState("queued", "Keeping the edits outside its scope: ", AttemptRequest("widen"))
    if is_redirected(task):
        return _with_feedback(
            task, TaskState("queued", "Redirected: ", AttemptRequest("redirect")), now
        )
    recorded = _recorded(task, latest, asked == "approved", ticked)
    return _with_answers(task, recorded, now)  # a correction goes before an approval


def _recorded(
    task: TaskFacts, latest: AttemptFacts | None, approved: bool, ticked: bool
) -> TaskState:
    if latest is None:
        why = f"The report of attempt {task.started} is missing or unreadable."
        if approved:  # it may be only for a moment, and the approval must outlast that
            return TaskState("approved", f"{why} The merge waits for it.")
        return TaskState("failed", f"{why} Restore it, or set the status to ready.")
    report = latest.report
    if report.outcome == "running":
        return TaskState("running", "")
    if report.verdict == "conflict":
        return TaskState(
            "queued", "Back to its executor, to fit the new base: ", AttemptRequest("conflict")
        )
    if report.verdict == "returned":
        return TaskState("queued", "Its pull request came back: ", AttemptRequest("upstream"))
    if report.outcome in ("blocked", "limit"):
        return _blocked(task, report)
    if report.outcome == "revise" or report.outcome in OUTAGES:
        wish = AttemptRequest("revise" if report.outcome == "revise" else "fallback")
        return TaskState("queued", f"{report.why} Going on: ", wish)
    if report.outcome == "cancelled":
        return TaskState("cancelled", "Cancelled. Set the status to ready to run it.")
    returned = task.pull and task.pull.state == "returned"  # teammates' commits came with it
    if report.commit and task.branch.tip not in (None, report.commit) and not returned:
        return TaskState("queued", "Its branch was changed by hand: ", AttemptRequest("hand"))
    if report.outcome == "base-red":
        return _behind_a_red_base(task, report)
    if report.outcome == "done":
        return _in_review(task, report, approved, ticked)
    return _failed(task, report)


def _in_review(task: TaskFacts, report: Report, approved: bool, ticked: bool) -> TaskState:
    assert task.note
    if task.branch.offered.get(report.attempt) != report.commit:
        why = "The repo has no record that this report's commit passed its gates."
        return TaskState("failed", f"{why} Set the status to ready to run it again.")
    unasked = any(each.cause in _UNASKED for each in _since_last_asked(task))
    if approved and task.note.commit == report.commit and not unasked:
        return TaskState("approved", "Approved: ", merge=report.commit)
    if ticked:
        return TaskState("approved", TICKED, merge=report.commit)
    if report.cause == "revert" or (task.merges_itself and not report.flagged):
        return TaskState("review", BY_ITSELF, merge=report.commit)
    if unasked:
        return TaskState("review", "Its commit has changed, so only the report's box approves it.")
    return TaskState("review", "Waiting for you to approve or reject its report.")


def _behind_a_red_base(task: TaskFacts, report: Report) -> TaskState:
    if task.branch.base_moved:
        return TaskState(
            "queued", "The base has moved, so it is gated again: ", AttemptRequest("recheck")
        )
    mend = "Mend the base or the gate, and it runs again. If this task is to mend it, reject it."
    return TaskState("blocked", f"{report.why} {mend}")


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
    if report.outcome == "error" and report.cause == "recheck":
        return TaskState(
            "queued", f"{report.why} Back to its executor: ", AttemptRequest("conflict")
        )
    if report.outcome == "error" or report.cause in ("hand", "check", "revert", "pick"):
        return TaskState("failed", f"{report.why} Mend that, then set the status to ready.")
    if failures(task) >= MAX_FAILURES:
        why = f"Gave up after {failures(task)} failures. {report.why}"
        return TaskState("failed", f"{why} Set the status to ready, or reject it with feedback.")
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
    return TaskState("rejected" if by_status else "review", why)


def _with_feedback(task: TaskFacts, state: TaskState, now: float) -> TaskState:
    assert state.wish
    feedback = user_input.new_feedback(task)
    if feedback.counts_at > now:
        why = f"{state.why}waiting for you to finish typing the feedback."
        return TaskState(state.status, why, wake_at=feedback.counts_at)
    wish = AttemptRequest(state.wish.cause, feedback.text, receipts=feedback.receipts)
    return replace(state, wish=wish)


def _with_answers(task: TaskFacts, recorded: TaskState, now: float) -> TaskState:
    """An answer that is new, or has changed since it was delivered, starts an attempt."""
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
        wish = AttemptRequest(
            "answer" if awaited else "correction", "", answer.text, answer.receipts
        )
        if awaited and at_limit and answer.text == REVIEW_AS_IT_IS:
            wish = replace(wish, cause="check")
        return TaskState("queued", "Answered: ", wish)
    return recorded


def _without_note(task: TaskFacts, now: float) -> TaskState:
    if is_merged(task):
        return TaskState("merged", "Its work is on the base branch.")
    if task.missing_since is None:
        return TaskState("unreadable", f"Its note cannot be read: {task.problem}.")
    if now < (deadline := task.missing_since + MISSING_SECONDS):
        return TaskState("missing", "Its note is gone, which soon cancels it.", wake_at=deadline)
    return TaskState("cancelled", "Its note was deleted.")


def _while_running(task: TaskFacts, wanted: TaskState) -> TaskState:
    """Nothing starts or merges until the attempt has ended and its work is on the branch."""
    if wanted.status == "cancelled":
        return TaskState("cancelled", "Stopping; its edits will be kept.", stop="cancelled")
    if wanted.wish and (task.latest or request(task)):
        why = f"{wanted.why}stopping attempt {task.started} first, and keeping its edits."
        return TaskState(wanted.status, why, stop="stopped")
    if request(task) in (None, "approved") and task.note:
        run = task.run or Run(task.started, "", stage="finished")
        doing = run.doing or _STAGES[run.stage].format(executor=run.executor)
        doing = "it is held up" if task.hold else doing
        return TaskState("running", f"Attempt {task.started}: {doing}.", wake_at=wanted.wake_at)
    still = f"Attempt {task.started} is still running."
    return TaskState(wanted.status, f"{wanted.why} {still}", wake_at=wanted.wake_at)


def _since_last_asked(task: TaskFacts) -> list[Report]:
    """The attempts since the person last set `ready` or rejected, that one included."""
    reports = [attempt.report for attempt in task.attempts]
    asked = [n for n, report in enumerate(reports) if report.cause in ("ready", "rejected")]
    return reports[max(asked, default=0) :]
