"""Defines the core tools, for everyday work on tasks and plans.

Each docstring is sent to the model, so every word in one costs tokens.
"""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from vault_council._chair.rules.delegation import WorkKind
from vault_council._errors import CouncilError
from vault_council._mcp import meetings
from vault_council._mcp.common import (
    CLEARANCE,
    MAX_WAIT_SECONDS,
    Effect,
    poll_for,
    tool,
    visible_id,
)

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session

_DEFAULT_PLAYBOOK = "feature"
_RECENT_MERGES = 5


class Card(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    body: str = ""
    criteria: list[str] = []
    scope: list[str] = []
    role: str = ""
    depends_on: list[str] = []
    assigned_to: str = ""
    output: str = ""


class Comment(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: str
    line: int = 0
    text: str


@tool(Effect.READS, core=True)
def status(
    session: "Session", since: str = "", wait: int = 0, page: int = 0, project: str = ""
) -> object:
    """The board, questions and handoff. `since`: the last cursor, to see what is new.
    `wait`: seconds (40 at most) to wait for a task to merge or need you. `page`: list all work."""
    from vault_council._chair.status import Briefing

    for _ in poll_for(wait):
        briefing = Briefing(session, project or None, CLEARANCE)
        if briefing.needs_you and not since:
            break
        since = since or (briefing.cursor() if wait else "")
        changed = (briefing.items[id_] for id_ in briefing.changed_since(since))
        if not all(map(briefing.is_in_progress, changed)):
            break
    return briefing.listing(page) if page > 0 else briefing.board(since)


@tool(Effect.WRITES, core=True)
def plan(
    session: "Session",
    cards: list[Card] = [],
    goal: str = "",
    title: str = "",
    playbook: str = _DEFAULT_PLAYBOOK,
    project: str = "",
) -> object:
    """Make draft tasks from your `cards` (scope: globs it may change; depends_on: titles or ids;
    output: a note to write, not code), or have an executor draft them from a `goal`.
    Start them with council_dispatch."""
    from vault_council._chair import note_access
    from vault_council._plans import commands as plan_commands
    from vault_council._tasks import commands as task_commands

    if bool(cards) == bool(goal.strip()):
        raise CouncilError("Give either cards or a goal.")
    if cards:
        wanted = [
            task_commands.NewTask(**card.model_dump(exclude_defaults=True), by_person=False)
            for card in cards
        ]
        made = plan_commands.new_tasks(session, wanted, project or None)
        shown: dict[str, object] = {
            "drafts": {id_: card.title for (id_, _), card in zip(made, cards, strict=True)}
        }
        if title or playbook != _DEFAULT_PLAYBOOK:
            shown["note"] = "`title` and `playbook` were not used, since they are for a `goal`."
        paths = [path for _, path in made]
        note_access.activate_links(session, paths)
        return shown | note_access.withheld_links(session, paths, CLEARANCE)
    path = plan_commands.new_plan(session, title, goal, playbook, project or None)
    for _ in poll_for(MAX_WAIT_SECONDS / 4):
        plans = session.snapshot().facts.plans.values()
        if id_ := next((p.note.id for p in plans if p.page.path == path), None):
            withheld = note_access.withheld_links(session, [path], CLEARANCE)
            return result(session, id_, MAX_WAIT_SECONDS * 3 // 4) | withheld
    raise CouncilError(f"{path} is written, but not taken up. council_doctor may say why.")


@tool(Effect.WRITES, core=True)
def dispatch(session: "Session", tasks: list[str]) -> object:
    """Start tasks, or all the drafts of a plan, by id. Also runs a failed task, or a failed or
    dry-run meeting, again."""
    from vault_council._meetings import commands as meeting_commands
    from vault_council._plans import commands as plan_commands

    ids, held = [visible_id(session, name) for name in tasks], session.snapshot().facts.meetings
    fates = plan_commands.dispatch(session, [id_ for id_ in ids if id_ not in held])
    return fates | {id_: meeting_commands.resume(session, id_) for id_ in ids if id_ in held}


@tool(Effect.WRITES, core=True)
def answer(
    session: "Session", task: str, text: str, question: str = "", remember: bool = False
) -> object:
    """Answer a task, plan or meeting: its first open question, or the one that `question` names.
    `remember` makes the answer a binding decision."""
    from vault_council._chair.questions import unanswered
    from vault_council._snapshot.command_session import find_work_or_meeting
    from vault_council._tasks import commands as task_commands

    id_ = task_commands.answer(
        session, task, text, question=question, remember=remember, clearance=CLEARANCE
    )
    if left := unanswered(find_work_or_meeting(session.glance().facts, id_)):
        return {"answered": id_, "more_questions": f"{len(left)}; council_result lists them"}
    return {"answered": id_}


@tool(Effect.WRITES, core=True)  # not READS, since review-assist calls an executor
def review(session: "Session", task: str, page: int = 0, entry: str = "") -> object:
    """A task's commit, whole report and diff, in pages from 1. `entry`: an executor in its race,
    for that one's diff."""
    from vault_council._chair import review as chair_review

    return chair_review.review(session, visible_id(session, task), page or None, CLEARANCE, entry)


@tool(Effect.DESTROYS, core=True)
def verdict(
    session: "Session",
    task: str,
    commit: str,
    verdict: Literal["approve", "reject", "comment", "widen", "grant", "pick"],
    feedback: str = "",
    comments: list[Comment] = [],
    entry: str = "",
) -> object:
    """Judge the commit that you reviewed. approve merges it. reject sends `feedback` and
    `comments` (line: in the new file) to the executor; other verdicts only save them. widen keeps
    its edits outside the scope; grant gives it the scope it asks for. pick switches to a
    race's `entry`."""
    from vault_council._chair.verdict import ReviewComment, give_verdict

    said = [ReviewComment(each.file, each.text, each.line) for each in comments]
    id_ = visible_id(session, task)
    return give_verdict(
        session, id_, commit, verdict, feedback=feedback, comments=said, entry=entry
    )


@tool(Effect.READS, core=True)
def merge(session: "Session", tasks: list[str] = [], wait: int = MAX_WAIT_SECONDS) -> object:
    """Wait for approved tasks to pass their gates and land. It approves nothing."""
    from vault_council._chair.status import Briefing
    from vault_council._snapshot.command_session import find_task

    facts = session.snapshot().facts
    ids = [find_task(facts, name).id for name in tasks]
    for _ in poll_for(wait):
        briefing = Briefing(session, None, CLEARANCE, everywhere=bool(tasks))
        ids = ids or [item.id for item in briefing.seen.having("approved")]
        items = [briefing.items[id_] for id_ in ids if id_ in briefing.items]
        if not any(item.status == "approved" for item in items):
            break
    shown = items or briefing.seen.having("merged")[-_RECENT_MERGES:]
    hint = {"hint": "council_verdict approves."} if any(i.status == "review" for i in items) else {}
    if not items:
        hint = {"hint": "Nothing is approved. Any that are listed merged last."}
    return {"tasks": [briefing.row(item, whole=True) for item in shown], **hint}


@tool(Effect.DESTROYS, core=True)
def cancel(session: "Session", task: str) -> object:
    """Stop a task, plan or meeting. Its edits stay on its branch."""
    from vault_council._tasks import commands as task_commands

    return {"cancelled": task_commands.cancel(session, visible_id(session, task))}


@tool(Effect.READS, core=True)
def result(
    session: "Session", job: str, wait: int = MAX_WAIT_SECONDS, page: int = 1
) -> dict[str, object]:
    """Wait for a job, plan, meeting or task by its id, and give what came of it or what it asks.
    `page`: of a meeting's minutes."""
    from vault_council._chair.status import Briefing
    from vault_council._snapshot.command_session import find_work

    if job.upper() in (facts := session.snapshot().facts).meetings:
        return meetings.outcome(session, job, wait, page)
    if page > 1:
        raise CouncilError("`page` is for minutes. council_review pages a task's report.")
    job = find_work(facts, job).id
    for _ in poll_for(wait):
        briefing = Briefing(session, None, CLEARANCE, everywhere=True)
        if job not in briefing.items:
            raise CouncilError(f"There is no job {job}. council_status lists the work.")
        item = briefing.items[job]
        if not briefing.is_in_progress(item):
            break
    shown = briefing.row(item, whole=True) | briefing.tasks_of_plan(item)
    if briefing.is_in_progress(item):
        return shown | {"job": item.id, "hint": "Call council_result again."}
    return shown


@tool(Effect.READS, core=True)
def should_delegate(
    session: "Session", kind: WorkKind, lines: int = 0, files: int = 1, project: str = ""
) -> object:
    """Whether to hand work of this kind and size to an executor, by the project's policy."""
    from vault_council._chair import delegation_and_budget

    return delegation_and_budget.should_delegate(session, project or None, kind, lines, files)
