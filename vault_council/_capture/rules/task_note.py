"""Writes the text of a captured task, and changes it without losing what was typed in it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from urllib.parse import unquote

from vault_council._capture.rules import roll_over
from vault_council._capture.rules.facts import CapturedTask
from vault_council._capture.rules.lines import TaggedLine, shown_text
from vault_council._capture.rules.wording import LineVersion, without_tags
from vault_council._issues.rules.text import readable_title
from vault_council._notes.fields import listed
from vault_council._notes.line_properties import LINE_PROPERTIES, properties_of_line
from vault_kit import inert
from vault_kit.body import LINE
from vault_kit.edit import Changes, NewValue, append, newline_of, set_properties, with_body
from vault_kit.links import file_name, link_targets, wikilink
from vault_kit.note import digest, parse
from vault_kit.properties import Value
from vault_kit.task_line import TaskLine

SOURCE = "captured_from"  # a property, since a link in the body would send the note to a model
TITLE, VERSIONS, CARRIED = "captured_line", "captured_versions", "captured_fields"
_OUR_PART = "captured_text"  # how many lines of the body we wrote, and their digest

_STRAYS = (
    "%% These were under the line when it came to another note. A roll-over may have put them"
    " there, so no model is given them. If they belong to this task, move them out of this comment."
)
_STRAYS_COMMENT = re.compile(rf"{re.escape(_STRAYS)}(.*?)%%", re.DOTALL)
_NAME_CHARACTERS = 80
_MARKDOWN_LINK = re.compile(
    r"\[([^\[\]\n|]*)\]\((?!\w+:)<?([^()<>\n|]+?\.\w{2,4}(?:#[^()<>]*)?)>?\)"
)


def note_name(title: str) -> str:
    """Returns the name for the note of a line's task, cut at a word if it is long."""
    words = inert.printable(without_tags(shown_text(inert.without_gaps(title))))
    name = file_name(readable_title(words))
    if len(name) <= _NAME_CHARACTERS:
        return name
    return file_name(name[: _NAME_CHARACTERS + 1].rsplit(" ", 1)[0][:_NAME_CHARACTERS])


def carried_fields(line: TaggedLine, task_for: Callable[[str], str]) -> tuple[str, ...]:
    """Returns what a line's fields give its task, as `name: value`.

    `task_for` turns an id of the Tasks plugin into one of ours.
    """
    read = TaskLine(line.title, line.fields)
    properties = properties_of_line(read)
    if repeat := line.fields.get("repeat"):  # its dates are those of the next occurrence
        first = properties["not_before"] or properties["due"]
        properties |= {"repeat": repeat, "not_before": first, "due": None}
    values = [*properties.items(), ("id", line.fields.get("id"))]
    values += [("depends_on", task_for(id_)) for id_ in read.waits_for]
    return tuple(f"{name}: {inert.line(value)}" for name, value in values if value)


def has_schedule_of(task: CapturedTask, line: TaggedLine) -> bool:
    """Returns whether the task has taken the line's recurrence, if there is one."""
    repeat = line.fields.get("repeat")
    return not repeat or inert.line(repeat) in _values(task.carried, "repeat")


def line_id_of(task: CapturedTask) -> str | None:
    """Returns the id that the Tasks plugin gave the task's line."""
    return next(iter(_values(task.carried, "id")), None)


def properties_from_line(
    line: TaggedLine, source: str, versions: Sequence[LineVersion], carried: Sequence[str]
) -> Changes:
    """Returns the properties that tie a task to its line."""
    return {
        SOURCE: wikilink(source),
        TITLE: inert.line(line.title),
        CARRIED: carried or None,
        VERSIONS: " ".join(map(str, versions)),
    }


def with_fields(text: str, before: Sequence[str], after: Sequence[str]) -> str:
    """Applies what has changed in a line's fields. Any other value stays as the person set it."""
    changes: dict[str, NewValue] = {
        name: next(iter(_values(after, name)), None)
        for name in (*LINE_PROPERTIES, "repeat")
        if _values(before, name) != _values(after, name)
    }
    old, new = _values(before, "depends_on"), _values(after, "depends_on")
    if old != new:
        own = _entries(parse(text).properties.get("depends_on"))
        changes["depends_on"] = [*(each for each in own if each not in (*old, *new)), *new] or None
    return set_properties(text, changes)


def with_line_text(text: str, line: TaggedLine, kept: Sequence[str] = ()) -> str:
    """Puts the line and its details in the place of what we last wrote in the body.

    If the person has edited that, it stays, and the new text is added below. The lines in `kept`
    stay too, and count as the person's from now on.
    """
    note, new = parse(text), _inert(f"{line.title}\n\n{_details_of(line, text)}")
    lines: list[str] = LINE.findall(note.body)
    if old := _find(lines, note.properties):
        lines[old.start : old.stop] = [new.replace("\n", newline_of(text)), *kept]
        text = with_body(text, "".join(lines))
    elif not note.body.strip():
        text = append(text, new)
    # When Obsidian renames a note, it changes the links to it in the line and in the task alike.
    elif not _find(lines, {_OUR_PART: _mark(LINE.findall(new))}):
        text = append(text, f"\nThe line that this task was made from now reads:\n\n{new}")
    return set_properties(text, {_OUR_PART: _mark(LINE.findall(new))})


def with_copied_line_text(text: str, line: TaggedLine, earlier_notes: Collection[str]) -> str:
    """Works like `with_line_text`, for a line that a roll-over may have brought to its note."""
    note = parse(text)
    if strays := roll_over.strays(line.details.splitlines(), note.body, earlier_notes):
        text = append(text, f"\n{_STRAYS}\n{_inert(chr(10).join(strays))}%%\n")
    lines: list[str] = LINE.findall(note.body)
    old = _find(lines, note.properties)
    before = lines[old.start + 1 : old.stop] if old else []
    kept = roll_over.left_behind(before, _details_of(line, text).splitlines())
    return with_line_text(text, line, kept if "".join(kept).strip() else ())


def with_earlier_text_kept(text: str) -> str:
    """Copies what we last wrote in the body into a comment, which no model is given."""
    note = parse(text)
    lines: list[str] = LINE.findall(note.body)
    if (old := _find(lines, note.properties)) is None:
        return text
    earlier = "\n".join(each.rstrip() for each in lines[old.start : old.stop])
    return append(text, f"\n%% Before its line was reworded, this task read:\n{earlier}\n%%\n")


def _details_of(line: TaggedLine, task_text: str) -> str:
    """Returns what is nested under the line, without what the task has set aside as strays."""
    strays = "".join(_STRAYS_COMMENT.findall(task_text)).splitlines()
    set_aside = set(filter(None, map(roll_over.words_of, strays)))
    details = line.details.split("\n")
    return "\n".join(each for each in details if roll_over.words_of(each) not in set_aside)


def _inert(text: str) -> str:
    # Only wikilinks stay live in inert text.
    text = _MARKDOWN_LINK.sub(lambda link: f"[[{unquote(link[2])}|{link[1] or 'link'}]]", text)
    return f"{inert.with_links(text)}\n"


def _mark(lines: Sequence[str]) -> str:
    return f"{len(lines)} lines {digest(chr(10).join(each.rstrip() for each in lines))[:8]}"


def _find(lines: Sequence[str], properties: Mapping[str, Value]) -> range | None:
    """Returns the lines that we last wrote, if they are still as we left them."""
    mark = str(properties.get(_OUR_PART))
    count = int(found[1]) if (found := re.match(r"(\d{1,6}) ", mark)) else 0
    places = (range(start, start + count) for start in range(len(lines) - count + 1) if count)
    return next((each for each in places if _mark(lines[each.start : each.stop]) == mark), None)


def _values(carried: Sequence[str], name: str) -> list[str]:
    return [each.partition(": ")[2] for each in carried if each.startswith(f"{name}: ")]


def _entries(depends_on: Value) -> list[str]:
    """Returns each entry of `depends_on` as it can be written back."""
    items = listed(depends_on) if depends_on else []
    return [
        item if isinstance(item, str) else f"[[{', '.join(link_targets([item]))}]]"
        for item in items
    ]
