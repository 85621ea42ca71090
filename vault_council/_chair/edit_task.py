"""Changes the properties of a task's note that a chair may set, and adds to its text."""

from collections.abc import Mapping

from vault_council._chair.note_access import sanitise_model_text, without_forbidden_links
from vault_council._core.facts import Facts
from vault_council._errors import CouncilError
from vault_council._executors.rules.routing import executor_named
from vault_council._issues.rules.chair import leave_to_the_person
from vault_council._issues.rules.untrusted import is_untrusted
from vault_council._notes.kinds import Task
from vault_council._notes.other_tools import set_task_properties
from vault_council._snapshot.command_session import Session, find_task
from vault_kit import inert
from vault_kit.edit import NewValue, append, as_read
from vault_kit.links import wikilink

# Not `privacy`, nor `status` and the others that could approve work without naming its commit.
EDITABLE = (
    *("scope", "depends_on", "role", "assigned_to", "priority", "feedback", "race", "review"),
    *("review_rounds", "stack", "auto_effort", "max_minutes", "max_turns", "max_tokens", "max_usd"),
)


def edit_task(session: Session, name: str, properties: Mapping[str, NewValue], more: str) -> None:
    """Sets the properties, or clears those that are empty, and appends `more` to the body."""
    snapshot = session.snapshot()
    task = find_task(snapshot.facts, name)
    if unknown := sorted(properties.keys() - set(EDITABLE)):
        raise CouncilError(f"You cannot set `{unknown[0]}`. Use {', '.join(EDITABLE)}.")
    if "depends_on" in properties:  # a dependency's summary and notes go into the brief
        leave_to_the_person(task, snapshot.facts, "set its `depends_on`")
    note, problem = Task.read({key: as_read(value) for key, value in properties.items()})
    if problem or note is None:
        raise CouncilError(f"Nothing was changed, since {problem}.")
    feedback = without_forbidden_links(session, task, note.feedback)
    note = note.model_copy(update={"feedback": feedback})
    changes = {
        key: None if value in ("", []) else _as_written(key, value, note, snapshot.facts)
        for key, value in properties.items()
    }
    # Only the person may link notes into work that draws on an issue.
    addition = (
        inert.with_links(more, lambda link: False)
        if is_untrusted(task, snapshot.facts)
        else sanitise_model_text(session, snapshot, more)
    )

    def edit(text: str) -> str:
        text = set_task_properties(text, changes)
        return append(text, f"\n{addition}\n") if addition not in text else text

    session.vault.update(task.page.path, edit)


def _as_written(key: str, value: NewValue, note: Task, facts: Facts) -> NewValue:
    """Returns a valid value in the form that the note gets, in which it can do nothing else."""
    if key == "feedback":
        return inert.block(note.feedback)
    if key == "depends_on":
        return [wikilink(find_task(facts, each).page.path) for each in note.depends_on]
    if key == "assigned_to" and not executor_named(note.assigned_to, facts):
        raise CouncilError(f"`assigned_to` must be one of {', '.join(facts.executors)}.")
    if not all(
        inert.is_plain(str(each)) for each in (value if isinstance(value, list) else [value])
    ):
        raise CouncilError(f"`{key}` holds something that could act in a note.")
    return value
