"""Says why a tagged line, or an edit to one, has had no effect."""

from collections.abc import Iterator

from vault_council._capture.rules.facts import CapturedTask, CaptureFacts, PlacedLine, SourceNote
from vault_council._capture.rules.match import LineMatches
from vault_council._capture.rules.task_note import has_schedule_of
from vault_council._capture.rules.wording import without_tags
from vault_council._core.facts import Problem
from vault_kit.links import title_of

_NOT_CAPTURED = "A line is not a task yet"
_EDIT_IGNORED = "An edit to a line was not passed on"
_MISPLACED_TAG = (
    "The tag counts only on the first line of a list's checkbox, and not in a table."
    " Write it as `- [ ] What to do #council`."
)


def problems(facts: CaptureFacts, matches: LineMatches) -> list[Problem]:
    """Returns a problem for each cause in each note. None quotes the line, which may be private."""
    if not facts.projects:
        return []
    found = [*_of_new_lines(facts, matches), *_of_refused_notes(facts), *_of_edits(facts, matches)]
    found += _of_lines_that_left(facts, matches)
    for note in facts.notes:
        if note.lines.has_misplaced_tag and not note.refusal:
            found += _about(facts, note, _NOT_CAPTURED, _MISPLACED_TAG)
    for placed, other in matches.like_deleted:
        text = (
            f"A line in {title_of(other.note.path)} has the same words, and its task has been"
            " deleted. To make the task again, remove the link from that line."
        )
        found += _about(facts, placed.note, _NOT_CAPTURED, text)
    return list(dict.fromkeys(found))


def is_reused(facts: CaptureFacts, task: CapturedTask, placed: PlacedLine) -> bool:
    """Returns whether a line was given other words after we ticked its task's line."""
    if not task.is_merged or task.knows_words(placed.line):
        return False
    return any(task_id == task.id for task_id, _ in facts.ticked)


def _of_new_lines(facts: CaptureFacts, matches: LineMatches) -> Iterator[Problem]:
    for placed in matches.new:
        note, line = placed
        if not without_tags(line.title):
            text = "Write what is to be done on the line of the checkbox." if line.details else ""
        elif placed.project or not line.is_blank:
            text = ""
        elif line.projects and set(line.projects).isdisjoint(note.projects):
            text = (
                f"It links the project {line.projects[0]}, whose `folders` do not hold this note."
                " Add the note's folder there, and run `council allow`."
            )
        else:
            names = ", ".join(note.projects)
            text = f"Link one project's note on the line, to say which it is for: {names}."
        if text:
            yield from _about(facts, note, _NOT_CAPTURED, text)


def _of_refused_notes(facts: CaptureFacts) -> Iterator[Problem]:
    refused = [note for note in facts.notes if note.refusal]
    known = {line.version.words for n in facts.notes if not n.refusal for line in n.lines.open}
    known.update(each.words for task in facts.tasks.values() if refused for each in task.versions)
    unlisted: dict[str, float] = {}
    for note in refused:
        lines = (each for each in note.lines.open if each.is_blank and not each.link)
        if all(each.version.words in known for each in lines):
            continue
        if note.projects:
            yield from _about(facts, note, _NOT_CAPTURED, note.refusal)
        else:  # one notice for a whole folder, which may hold years of notes
            unlisted[note.refusal] = min(note.page.typed_at, unlisted.get(note.refusal, 1e11))
    for text, typed_at in unlisted.items():
        yield Problem(min(facts.projects), "Lines outside the folders", text, typed_at=typed_at)


def _of_lines_that_left(facts: CaptureFacts, matches: LineMatches) -> Iterator[Problem]:
    """Yields a problem for each unlisted folder that has the only line of an unfinished task."""
    for note in facts.notes:
        for line in note.lines.open if not note.projects else ():
            task = facts.tasks.get(line.link.task_id) if line.link else None
            if task is None or task.project not in facts.projects or matches.has_line(task):
                continue
            if task.status != "cancelled" and not task.is_merged:
                text = f"{note.refusal} Until then, their tasks neither follow nor tick them."
                yield Problem(task.project, "Captured lines have left the folders", text)


def _of_edits(facts: CaptureFacts, matches: LineMatches) -> Iterator[Problem]:
    for task_id, lines in matches.of_task.items():
        task = facts.tasks[task_id]
        for placed in lines if task.project in facts.projects else ():
            if text := _why_edit_is_ignored(facts, task, placed):
                yield from _about(facts, placed.note, _EDIT_IGNORED, text)


def _why_edit_is_ignored(facts: CaptureFacts, task: CapturedTask, placed: PlacedLine) -> str:
    line = placed.line
    if is_reused(facts, task, placed):
        return f"{task.id} has merged. To make a new task of its line, remove the link from it."
    if task.is_merged or task.status == "cancelled":
        return ""
    if task.has_started:
        if not has_schedule_of(task, line):
            return f"{task.id} started before its line was made to recur. Write a new line."
        if task.knows_words(line) and any(map(line.version.has_details_of, task.versions)):
            return ""
        return f"{task.id} started before its line was edited. Give the task `feedback` instead."
    if line.projects and task.project not in line.projects:
        return (
            f"{task.id} belongs to {task.project}, but its line now links {line.projects[0]}."
            " Move the task's note to that project's Tasks folder."
        )
    return ""


def _about(facts: CaptureFacts, note: SourceNote, title: str, text: str) -> Iterator[Problem]:
    """Yields the problem, unless the note is only in projects that another machine runs."""
    if ours := [key for key in note.projects if key in facts.projects]:
        yield Problem(ours[0], title, text, note.path, note.page.typed_at)
