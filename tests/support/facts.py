"""Builds facts for the pure rules."""

from dataclasses import replace

from vault_council._core import facts as f
from vault_council._core.actions import Edit
from vault_council._daemon.decide import decide
from vault_council._notes.kinds import Executor, Project, Question, Report, Task
from vault_council._notes.knowledge_kinds import Decision, Lesson, Plan, Split
from vault_council._notes.meeting_kinds import Meeting, Minutes
from vault_council._notes.replies import Answer, Review

NOW = 1000.0
HELD = f.Hold("Waiting for you to stash b.txt.", retry_at=NOW + 5)
HELD_EARLIER = f.Hold("Waiting for you to stash b.txt.", retry_at=NOW)


def task(number=1, *, facts=None, **note):
    id_ = f"T-{number:03}"
    note = Task.model_validate({"id": id_, "status": "ready"} | note)
    return f.TaskFacts(id_, "app", f.NoteVersion(f"{id_}.md"), **{"note": note} | (facts or {}))


def attempt(number=1, review=None, **report):
    values = {"task_id": "T-001", "attempt": number, "outcome": "done", "commit": f"c{number}"}
    page = f.NoteVersion(f"report {number}.md")
    return f.AttemptFacts(page, Report.model_validate(values | report), **(review or {}))


def ticked(**boxes):
    """Returns the `review` of an attempt in whose report the person has filled these in."""
    return {"review": Review(**boxes)}


def after(*attempts, number=1, facts=None, **note):
    """Returns a task whose note and branch are up to date with these attempts."""
    last = attempts[-1].report
    gated = {a.report.attempt: a.report.commit for a in attempts if a.report.outcome == "done"}
    record = {"attempts": attempts, "branch": f.Branch(last.commit, last.attempt, gated)}
    shown = {"status": "review", "attempt": last.attempt, "commit": last.commit}
    return task(number, facts=record | (facts or {}), **shown | note)


def approved(number=1, *, on=(), **facts):
    """Returns a task whose commit, `c` and its number, is approved. It is stacked `on` others."""
    stack = [f"T-{below:03} c{below}" for below in on]
    done = attempt(review=ticked(approve=True), commit=f"c{number}", stacked_on=stack)
    return after(done, number=number, facts=facts)


def merged(number=1, *, facts=None, **report):
    done = attempt(**{"verdict": "merged", "commit": f"c{number}"} | report)
    return after(done, number=number, facts=facts, status="merged")


def question(number=1, *, options=(), text="", send=False, remember=False, facts=None, **note):
    page = f.NoteVersion(f"question {number}.md", properties=note)
    asked = Question.model_validate({"task_id": "T-001", "attempt": number} | note)
    return f.QuestionFacts(
        page, asked, answer=Answer(options, text, send, remember), **(facts or {})
    )


def plan(*outcomes, facts=None, **note):
    """Returns a plan whose earlier splits ended in these outcomes."""
    splits = tuple(
        (f.NoteVersion(f"split {n}.md"), Split(plan_id="P-001", attempt=n, outcome=outcome))
        for n, outcome in enumerate(outcomes, 1)
    )
    note = Plan.model_validate({"id": "P-001", "status": "ready", "attempt": len(splits)} | note)
    values = {"page": f.NoteVersion("Plan.md"), "splits": splits, "form": f.PlanForm.PROSE}
    return f.PlanFacts("P-001", "app", note=note, **values | (facts or {}))


def meeting(*outcomes, facts=None, **note):
    """Returns a meeting whose earlier minutes have these outcomes."""
    minutes = tuple(
        (f.NoteVersion(f"minutes {n}.md"), Minutes(meeting_id="M-001", attempt=n, outcome=outcome))
        for n, outcome in enumerate(outcomes, 1)
    )
    shown = {"id": "M-001", "status": "ready", "attempt": len(minutes)}
    values = {"page": f.NoteVersion("Meeting.md"), "minutes": minutes} | (facts or {})
    return f.MeetingFacts("M-001", "app", note=Meeting.model_validate(shown | note), **values)


def decision(id_="D-001", *, status="accepted", facts=None, **note):
    note = Decision.model_validate({"id": id_, "status": status} | note)
    values = {"check": note.check} | (facts or {})
    return f.DecisionFacts(id_, "app", f.NoteVersion(f"{id_}.md"), note, status, **values)


def lesson(name, *, sources=(), **note):
    return f.LessonFacts("app", f.NoteVersion(name), Lesson.model_validate(note), sources)


def facts_of(*given, executors=None, **project):
    """Returns the facts of one project with these tasks, plans, meetings, decisions and lessons."""
    executors = executors or {"any": {}}

    def only(kind):
        return tuple(each for each in given if isinstance(each, kind))

    return f.Facts(
        {"app": f.ProjectFacts("app", Project(**project))},
        {n: f.ExecutorFacts(n, Executor(adapter="command", **e)) for n, e in executors.items()},
        {each.id: each for each in only(f.TaskFacts)},
        plans={each.id: each for each in only(f.PlanFacts)},
        meetings={each.id: each for each in only(f.MeetingFacts)},
        decisions=only(f.DecisionFacts),
        lessons=only(f.LessonFacts),
    )


def with_project(facts, **changes):
    return replace(facts, projects={"app": replace(facts.projects["app"], **changes)})


def with_executor(facts, name="any", **changes):
    changed = replace(facts.executors[name], **changes)
    return replace(facts, executors={**facts.executors, name: changed})


def actions(kind, *tasks, now=NOW, **settings):
    return [a for a in decide(facts_of(*tasks, **settings), now).actions if isinstance(a, kind)]


def view(*tasks, now=NOW, **settings):
    """Returns the status that is shown for the first task."""
    return decide(facts_of(*tasks, **settings), now).views[tasks[0].id]


def edits(*given, **settings):
    """Returns the changes that a round makes, by the path of the note."""
    return {edit.page.path: edit.changes for edit in actions(Edit, *given, **settings)}
