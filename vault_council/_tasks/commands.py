"""The commands that act on a task. Each makes an edit that the person could make by hand."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from vault_council._calls.shared_note_parts import privacy_property
from vault_council._chair.note_access import (
    permitted_output,
    sanitise_model_text,
    without_forbidden_links,
)
from vault_council._chair.questions import current_questions
from vault_council._core import user_input
from vault_council._core.actions import AttemptRequest, Route
from vault_council._core.facts import Facts, MeetingFacts, QuestionFacts, TaskFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._core.task_identity import next_id
from vault_council._daemon.decide import decide
from vault_council._errors import CouncilError
from vault_council._executors.rules import routing
from vault_council._issues.rules.chair import leave_to_the_person
from vault_council._knowledge.brief import Brief, brief
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings import commands as meeting_commands
from vault_council._notes.fields import Privacy, may_see
from vault_council._notes.other_tools import set_task_properties
from vault_council._notes.replies import (
    ANSWER,
    APPROVE,
    FEEDBACK,
    REJECT,
    REMEMBER,
    SEND,
    read_answer,
    read_review,
)
from vault_council._reporting.rules.overview import view_of
from vault_council._snapshot.command_session import (
    Session,
    find_task,
    find_work,
    find_work_or_meeting,
)
from vault_council._snapshot.find_vault import find_project
from vault_council._snapshot.records import Records
from vault_council._tasks.new_note import NewTask as NewTask
from vault_council._tasks.new_note import check_card as check_card
from vault_council._tasks.new_note import note_text
from vault_council._tasks.rules.lifecycle import assess, is_merged, is_running, status_asked_for
from vault_council._tasks.rules.schedule import load_of
from vault_council._tasks.start import context_sources
from vault_kit import clock, inert
from vault_kit.body import Body
from vault_kit.edit import Changes, add_to_section, set_properties, tick
from vault_kit.links import file_name, fold, title_of, wikilink
from vault_kit.note import parse
from vault_kit.properties import NoteError

NoteEdit = Callable[[str], str]

_SHORTEST_HASH = 7


def new_task(session: Session, card: NewTask, project: str | None = None) -> tuple[str, str]:
    """Creates a task, and returns its id and its path."""
    check_card(card)
    snapshot = session.glance() if card.by_person else session.snapshot()
    folder = snapshot.catalog.folder_of(find_project(snapshot.catalog, snapshot.allowed, project))
    links = [wikilink(find_task(snapshot.facts, name).page.path) for name in card.depends_on]
    body = (
        inert.with_links(card.body)
        if card.by_person
        else sanitise_model_text(session, snapshot, card.body)
    )
    if card.output and not card.by_person:
        card = replace(card, output=permitted_output(session, snapshot, folder, card.output))
    with session.home.id_counter() as counter:
        task_id = next_id(
            [counter.read_text(), snapshot.facts.cached.highest, *snapshot.facts.live]
        )
        counter.write_text(task_id)
    text = note_text(card, task_id, body, links)
    return task_id, session.vault.create(f"{folder}/Tasks", file_name(card.title), text)


def context(session: Session, name: str, reader: Privacy = "local-only") -> str:
    """Returns the TASK.md that the task's next attempt would get."""
    return next_brief(session, name, reader).task


def next_brief(session: Session, name: str, reader: Privacy = "local-only") -> Brief:
    """Returns the brief of the task's next attempt, without what `reader` may not see."""
    snapshot = session.snapshot()
    facts, task = snapshot.facts, find_task(snapshot.facts, name)
    request = assess(task, float("inf")).request or AttemptRequest("ready")
    chosen = facts.executors.get(_next_route(task, request, facts).executor)
    clearance = chosen.settings.privacy if chosen else routing.privacy_of(task)
    clearance = clearance if may_see(reader, clearance) else reader
    name = chosen.name if chosen else ""
    return brief(context_sources(session.vault, snapshot), task, request, name, clearance)


def why(session: Session, name: str) -> list[str]:
    """Returns lines on the task's status, its score, and why each executor is chosen or not."""
    facts = session.glance().facts
    next_round, id_ = decide(facts, clock.now()), name.upper()
    if shown := next_round.plans.get(id_) or next_round.meetings.get(id_):
        return [f"{id_} is {shown.status}. {shown.why}"]
    task = find_task(facts, name)
    view, request = view_of(task.id, facts, next_round), assess(task, float("inf")).request
    lines = [f"{task.id} is {view.status}. {view.why}"]
    if task.latest and not request:
        past = _reasons_in_report(Body(session.vault.index.read(task.latest.page.path).body))
        run = Records(session.home).runs.get(task.id)
        if reasons := past or (run and run.route.reasons):
            return [*lines, f"Attempt {task.started}:", *(f"  {each}" for each in reasons)]
    reasons = _next_route(task, request or AttemptRequest("ready"), facts).reasons
    return [*lines, "If it started now:", *(f"  {each}" for each in reasons)]


def _reasons_in_report(body: Body) -> list[str]:
    """Returns the list in a report's Routing callout, without the rest of that section."""
    lines = inert.without_gaps(body.text_of(body.section("Routing"))).split("\n")
    return [line.removeprefix("> - ") for line in lines if line.startswith("> - ")]


def _next_route(task: TaskFacts, request: AttemptRequest, facts: Facts) -> Route:
    return routing.route(task, request.cause, facts, load_of(facts), clock.now())


def answer(
    session: Session,
    name: str,
    text: str,
    *,
    question: str = "",
    remember: bool = False,
    clearance: Privacy = "local-only",
) -> str:
    """Answers a question of a task, plan or meeting, and returns that one's id.

    `question` is the name of the question's note. Without it, the first open one is answered.
    """
    facts = session.glance().facts
    work = find_work_or_meeting(facts, name)
    privacy_filter = PrivacyFilter(session.vault.index, facts, clearance)
    answerable = _answerable(work)
    if not all(privacy_filter.may_release(each.page.path) for each in answerable):
        raise CouncilError(f"{work.id} is local-only. Ask the person to answer it in Obsidian.")
    path = _question_named(work.id, answerable, question).page.path
    if not text.strip():
        raise CouncilError("The answer is empty. Give it after the task's id.")
    if remember and isinstance(work, MeetingFacts):
        raise CouncilError("A meeting's answer cannot `remember`. Record a decision instead.")
    if clearance != "local-only":  # a model answers
        text = without_forbidden_links(session, work, text)
        if remember:  # the decision would quote the question
            leave_to_the_person(work, facts, "make a decision of an answer")

    def write(note: str) -> str:
        repeated = read_answer(Body(parse(note).body)).text == text.strip()
        note = _ticked(note if repeated else add_to_section(note, ANSWER, inert.quote(text)), SEND)
        return _ticked(note, REMEMBER) if remember else note

    session.vault.update(path, write)
    return work.id


def _answerable(work: WorkFacts) -> list[QuestionFacts]:
    """Returns the current questions, or else a task's last, whose answer may be corrected."""
    current = current_questions(work)
    if not isinstance(work, TaskFacts):
        return current
    if assess(work, clock.now()).status in ("merged", "cancelled", "draft"):
        return []
    return current or [each for each in work.questions[-1:] if user_input.last_receipt(work, each)]


def _question_named(id_: str, questions: list[QuestionFacts], name: str) -> QuestionFacts:
    if not questions:
        raise CouncilError(f"{id_} has no question. `council status` says what it waits for.")
    if not name:
        return next((q for q in questions if not user_input.answer_to(q).text), questions[-1])
    wanted = fold(name.strip()).removesuffix(".md").rpartition("/")[2]
    for each in questions:
        if fold(title_of(each.page.path)) == wanted:
            return each
    known = "; ".join(title_of(each.page.path) for each in questions)
    raise CouncilError(f"`question` must be one of: {known}.")


def approve(
    session: Session, name: str, commit: str | None = None, edit: NoteEdit | None = None
) -> str:
    """Ticks Approve in the latest report, and returns the task's id. `edit` shares that save."""
    task = at_commit(session, name, commit)
    report = task.latest and task.latest.report
    offered = report and report.outcome == "done" and report.verdict is None
    is_current = report and (report.output_digest or task.branch.tip in (None, report.commit))
    if not (task.latest and report and offered and is_current):
        raise CouncilError(f"{task.id} has nothing to approve. {assess(task, clock.now()).why}")
    if commit and (task.latest.review.reject or assess(task, float("inf")).request):
        raise CouncilError(f"{task.id} is about to run again. Review what comes of that.")

    def write(note: str) -> str:
        return _verdict(edit(note) if edit else note, APPROVE, REJECT)

    session.vault.update(task.latest.page.path, write)
    _take_back(session, task, "rejected", "draft", "cancelled", "ready")
    return task.id


def reject(
    session: Session,
    name: str,
    feedback: str,
    commit: str | None = None,
    add_comments: NoteEdit | None = None,
) -> str:
    """Adds feedback to the latest report, ticks Reject, and returns the task's id."""
    task = at_commit(session, name, commit)
    if task.latest is None or is_running(task) or is_merged(task):
        raise CouncilError(f"{task.id} has nothing to reject. {assess(task, clock.now()).why}")
    if not (feedback.strip() or add_comments or task.latest.review.all_feedback):
        raise CouncilError("The feedback is empty. Say what should change.")

    def write(note: str) -> str:
        note = add_comments(note) if add_comments else note
        return _verdict(with_feedback(note, feedback), REJECT, APPROVE)

    session.vault.update(task.latest.page.path, write)
    if task.latest.report.verdict == "cancelled" or status_asked_for(task) == "cancelled":
        again: Changes = {"status": "rejected", "attempt": task.started}
        session.vault.update(task.page.path, lambda text: set_task_properties(text, again))
    else:
        _take_back(session, task, "approved", "draft")
    return task.id


def with_feedback(report: str, feedback: str) -> str:
    """Returns a report's text with the feedback added, unless that is empty or there already."""
    if feedback.strip() in ("", read_review(Body(parse(report).body)).feedback):
        return report
    return add_to_section(report, FEEDBACK, inert.quote(feedback))


def cancel(session: Session, name: str) -> str:
    """Cancels a task, plan or meeting, and returns its id."""
    facts = session.glance().facts
    if name.upper() in facts.meetings:
        return meeting_commands.cancel(session, name)
    task = find_work(facts, name)
    if isinstance(task, TaskFacts) and is_merged(task):
        raise CouncilError(f"{task.id} has already merged. `council revert` undoes that.")
    write = set_task_properties if isinstance(task, TaskFacts) else set_properties
    session.vault.update(task.page.path, lambda text: write(text, {"status": "cancelled"}))
    return task.id


def defect(session: Session, name: str, text: str) -> str:
    """Adds a defect to a merged task, and returns the task's id."""
    task = _merged(session, name)
    assert task.note
    defects = {"defect": list(dict.fromkeys([*task.note.defect, inert.line(text) or "yes"]))}
    session.vault.update(task.page.path, lambda note: set_properties(note, defects))
    return task.id


def revert(session: Session, name: str) -> str:
    """Creates a task that undoes a merged one, and returns the new task's id."""
    task = _merged(session, name)
    if task.latest and task.latest.report.output_digest:
        note = task.latest.report.output
        raise CouncilError(f"{task.id} has no commit to revert. Edit or delete its note, {note}.")
    link = wikilink(task.page.path)
    for other in session.snapshot().facts.live.values():
        if other.reverts == task.id and not (
            is_merged(other) or status_asked_for(other) == "cancelled"
        ):
            raise CouncilError(f"{other.id} reverts {task.id} already. `council status` shows it.")
    title, privacy = (
        f"Revert {task.title}",
        privacy_property(routing.privacy_of(task)),
    )
    card = NewTask(
        title, f"Undo the merge of {task.id}.", ready=True, reverts=link, privacy=privacy
    )
    return new_task(session, card, task.project)[0]


def at_commit(session: Session, name: str, commit: str | None) -> TaskFacts:
    """Returns the task. Raises an error if `commit` is given and is not the one under review."""
    task = find_task(session.glance().facts, name)
    offered = task.latest.report.revision if task.latest else ""
    if commit is not None and not (is_hash_of(commit, offered) or commit == offered):
        raise CouncilError(f"That is not the commit that {task.id} offers now. Review it again.")
    return task


def is_hash_of(given: str, commit: str) -> bool:
    """Returns whether `given` is the commit's hash, or a long enough start of it."""
    return len(given) >= _SHORTEST_HASH and commit.startswith(given.lower())


def _merged(session: Session, name: str) -> TaskFacts:
    task = find_task(session.glance().facts, name)
    if not is_merged(task):
        raise CouncilError(f"{task.id} has not merged. Reject or cancel it instead.")
    return task


def _take_back(session: Session, task: TaskFacts, *statuses: str) -> None:
    """Resets the task's status if it is one of these, which contradict the new verdict."""
    if task.note and task.note.status in statuses:
        session.vault.update(
            task.page.path, lambda text: set_task_properties(text, {"status": "review"})
        )


def _verdict(text: str, chosen: str, other: str) -> str:
    with suppress(NoteError):
        text = tick(text, other, ticked=False)
    return _ticked(text, chosen)


def _ticked(text: str, label: str) -> str:
    try:
        return tick(text, label)
    except NoteError:  # the person has deleted the box
        return add_to_section(
            text, ANSWER if label in (SEND, REMEMBER) else FEEDBACK, f"- [x] {label}"
        )
