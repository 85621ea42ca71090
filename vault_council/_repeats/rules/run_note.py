"""Words the note of a run, and tells from a task's note whose run it is."""

import re
from datetime import datetime

from vault_council._core.facts import TaskFacts
from vault_council._executors.rules.routing import privacy_of
from vault_council._issues.rules.untrusted import DERIVED, IMPORTED
from vault_council._notes.other_tools.translate import has_unknown_priority
from vault_kit.edit import NewValue, set_properties
from vault_kit.links import file_name, title_of, wikilink

_DATE = re.compile(r"\{\{\s*date\s*\}\}", re.IGNORECASE)
_NAME_CHARACTERS = 80
_YEARS = range(1971, 3000)  # those that every system can turn into seconds since the epoch
# Every other property is inherited, so that a setting that restricts a task cannot be forgotten.
_NOT_INHERITED = (
    *("repeat", "only_if", "next_run", "last_due", "not_before", "scheduled", "due"),
    *("id", "aliases", "alias", "step", "planned", "draft_key", "fixes", "feedback", "defect"),
    *("why", "status_source", "attempt", "executor", "branch", "commit", "output_digest"),
    *("council_id", "council_status", "council_branch", "council_project", "status_seen"),
    *("created_date", "datecreated", "datemodified"),  # with these, it would be another tool's
    *("report", "pull_request", "superseded"),
    # TaskNotes would show every run as recurring, and count its reminders and hours again.
    *("recurrence", "recurrence_anchor", "complete_instances", "skipped_instances"),
    *("reminders", "timeentries", "icseventid", "completeddate"),
)
_OF_ITS_SOURCE = ("captured_", "ready_by_line", "issue_")  # these stand for one line or issue


def written(due: datetime) -> str:
    """Returns a due time as a property holds it."""
    return due.isoformat(timespec="seconds" if due.second else "minutes")


def shown(due: datetime) -> str:
    return f"{due:%Y-%m-%d %H:%M}"


def due_time_in(text: str) -> datetime | None:
    """Returns the due time that a property holds, or None if it holds none."""
    try:
        due = datetime.fromisoformat(text.strip())
        due = due.astimezone().replace(tzinfo=None) if due.tzinfo else due
    except (ValueError, OverflowError, OSError):
        return None
    return due if due.year in _YEARS else None


def run_key(repeat_id: str, due: datetime) -> str:
    """Returns what identifies a run, wherever its note is moved."""
    return f"{repeat_id} {written(due)}"


def repeat_id_of(task: TaskFacts) -> str:
    """Returns the id of the repeating task whose run this is, or an empty string."""
    return _key_of(task).partition(" ")[0]


def due_time_of(run: TaskFacts) -> datetime | None:
    return due_time_in(_key_of(run).partition(" ")[2])


def _key_of(task: TaskFacts) -> str:
    return str(task.page.properties.get("run_key") or "")


def name_of_run(repeating: TaskFacts, due: datetime) -> str:
    return file_name(f"{title_of(repeating.page.path)[:_NAME_CHARACTERS]} {_in_a_name(due)}")


def text_of_run(repeating: TaskFacts, text: str, due: datetime) -> str:
    """Returns the text of a run's note, given that of the repeating note."""
    assert repeating.note
    changes: dict[str, NewValue] = dict.fromkeys(_NOT_INHERITED)
    changes |= {name: None for name in repeating.page.properties if name.startswith(_OF_ITS_SOURCE)}
    if issue := repeating.note.imported_issue:  # the run quotes the issue, but does not close it
        changes |= {IMPORTED: None, DERIVED: issue}
    changes |= {
        "council": "task",
        "status": "ready",
        "run_of": wikilink(repeating.page.path),
        "run_key": run_key(repeating.id, due),
    }
    if has_unknown_priority(repeating.page.properties):  # it is another tool's
        changes["priority"] = None
    if (privacy := privacy_of(repeating)) != repeating.note.privacy:
        changes["privacy"] = privacy
    if title := repeating.note.title:
        changes["title"] = f"{title} {_in_a_name(due)}"
    if _DATE.search(output := repeating.note.output):
        changes["output"] = f"[[{_DATE.sub(f'{due:%Y-%m-%d}', output)}]]"
    elif target := repeating.output:  # the bare name may be the repeating note's own
        changes["output"] = wikilink(target.source or target.path)
    return set_properties(text, changes)


def _in_a_name(due: datetime) -> str:
    return f"{due:%Y-%m-%d %H.%M}".removesuffix(" 00.00")
