"""Words the hints for properties of a task that look like instructions, and are not followed."""

from vault_council._notes.fields import word
from vault_council._notes.other_tools import ownership
from vault_council._notes.other_tools.dependencies import their_dependencies
from vault_council._notes.other_tools.ownership import NoteProperties
from vault_council._notes.other_tools.their_status import status_word
from vault_council._notes.other_tools.translate import has_unknown_priority

_INSTEAD = {
    name: advice
    for names, advice in {
        "recurrence": "use `repeat`",
        "start start_date startdate starts defer defer_until wait_until": "use `not_before`",
        "blocks blocking": "give the other task `depends_on`",
        "after requires": "use `depends_on`",
        "subtasks": "list them in `depends_on` to wait for them",
        "references documentation": "name them in the text, which is what the executor gets",
        "files paths": "use `scope`",
        "model effort": "set it on an executor, and name that in `assigned_to`",
        "gates setup base sandbox": "set it in the project's note",
        "timeout": "use `max_minutes`",
        "budget": "use `max_usd` or `max_tokens`",
    }.items()
    for name in names.split()
}
_LABELS = {"privacy": "local-only", "network": "restricted"}
# The statuses whose `why` tells the person to set a status.
_WAITS_FOR_A_STATUS = ("draft", "failed", "cancelled")


def hints(properties: NoteProperties, status: str) -> list[str]:
    """Returns a sentence for each thing that the person may wrongly expect of this task's note."""
    found = []
    is_done = ownership.is_done_elsewhere(properties)
    if status in _WAITS_FOR_A_STATUS and not is_done and ownership.has_their_status(properties):
        found.append("Here that is `council_status`, since `status` is another tool's.")
    if status in ("draft", "cancelled") and _would_start_after_a_save(properties):
        found.append("Until it is out of Ready, a save in Backlog.md undoes `council_status`.")
    if status in ("merged", "cancelled"):
        return found
    if is_done:
        found.append("Marking it done neither approves nor cancels it; use `council_status`.")
    found += [
        f"The property {name} is ignored; {_INSTEAD[name]}."
        for name, value in properties.items()
        if value and name in _INSTEAD and not (name == "recurrence" and properties.get("repeat"))
    ]
    if ownership.is_backlog_task(properties):
        found += [
            f"Backlog.md drops `{name}` when it saves; add the label {label}."
            for name, label in _LABELS.items()
            if word(properties.get(name)) == label
            and not ownership.has_backlog_label(properties, label)
        ]
    if ownership.has_their_branch(properties):
        found.append("The property branch is ignored; a task gets a branch of its own.")
    if has_unknown_priority(properties):
        found.append("Its priority is unknown here, and counts as normal; use `council_priority`.")
    if not all(each.is_plain for each in their_dependencies(properties)):
        found.append("In blockedBy, reltype and gap are ignored; each task has to finish first.")
    return found


def _would_start_after_a_save(properties: NoteProperties) -> bool:
    is_ready = status_word(properties.get("status")) == "ready" and not properties.get("attempt")
    return is_ready and ownership.is_backlog_task(properties)
