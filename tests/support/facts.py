"""Builds facts for the pure rules."""

from vault_council._core import facts as f
from vault_council._daemon.decide import decide
from vault_council._notes.kinds import Executor, Project, Report, Task

NOW = 1000.0


def task(number=1, *, facts=None, **note):
    id_ = f"T-{number:03}"
    note = Task.model_validate({"id": id_, "status": "ready"} | note)
    return f.TaskFacts(id_, "app", f.NoteVersion(f"{id_}.md"), **{"note": note} | (facts or {}))


def attempt(number=1, review=None, **report):
    values = {"task_id": "T-001", "attempt": number, "outcome": "done", "commit": f"c{number}"}
    page = f.NoteVersion(f"report {number}.md")
    return f.AttemptFacts(page, Report.model_validate(values | report), **(review or {}))


def facts_of(*tasks, executors=None, **project):
    executors = executors or {"any": {}}
    return f.Facts(
        {"app": f.ProjectFacts("app", Project(**project))},
        {n: f.ExecutorFacts(n, Executor(adapter="command", **e)) for n, e in executors.items()},
        {each.id: each for each in tasks},
    )


def actions(kind, *tasks, now=NOW, **settings):
    return [a for a in decide(facts_of(*tasks, **settings), now).actions if isinstance(a, kind)]


def view(*tasks, now=NOW, **settings):
    """Of the first."""
    return decide(facts_of(*tasks, **settings), now).views[tasks[0].id]
