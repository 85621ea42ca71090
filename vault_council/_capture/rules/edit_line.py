"""The two edits that we make to a person's line: adding our link, and ticking it."""

import re
from collections.abc import Collection, Mapping

from vault_council._capture.rules.lines import (
    BOX,
    HIDDEN,
    LINK,
    OUR_LINK,
    masked,
    visible_lines,
    with_plain_spaces,
)
from vault_council._capture.rules.wording import without_tags
from vault_kit.body import CODE_SPAN, Body
from vault_kit.edit import with_body
from vault_kit.links import wikilink
from vault_kit.note import parse
from vault_kit.task_line import read_task_line

_MAY_BEGIN_A_FIELD = re.compile(r"[^\w\s\x00-\x7f]|(?<= )[\[(^]")
_FIELD_CHARACTERS = 400  # at the end of a line, so that a long one costs no more


def task_link(path: str, task_id: str) -> str:
    return wikilink(path, f"→ {task_id}")


def edited(text: str, links: Mapping[int, str], ticks: Collection[int] = ()) -> str:
    """Returns the note with these links and ticks, by line number, and every other byte kept."""
    body = parse(text).body
    visible, lines = visible_lines(Body(with_plain_spaces(body))), Body(body).lines
    for number in ticks:
        if box := BOX.match(visible[number]):
            line = lines[number]
            lines[number] = f"{line[: box.start('mark')]}x{line[box.end('mark') :]}"
    for number, link in links.items():
        lines[number] = _with_link(lines[number], visible[number], link)
    return with_body(text, "".join(lines))


def hides_fields(line: str) -> bool:
    """Returns whether a field has been typed before our link, where Tasks does not read it."""
    ours = OUR_LINK.search(line) if "→" in line else None
    return bool(ours and read_task_line(line[: ours.start()]).fields)


def _with_link(line: str, visible: str, link: str) -> str:
    """Puts our link before the fields and the block id, in place of any that the line has."""
    if old := OUR_LINK.search(visible):
        if not hides_fields(visible):
            return f"{line[: old.start()]} {link}{line[old.end() :]}"
        line, visible = (each[: old.start()] + each[old.end() :] for each in (line, visible))
    place = len(visible[: _start_of_fields(visible)].rstrip(f" \t\r\n{HIDDEN}"))
    gap = " " if line[place : place + 1].strip() else ""
    return f"{line[:place]} {link}{gap}{line[place:]}"


def _start_of_fields(line: str) -> int:
    """Returns where the run of fields that ends a line begins. Tags and links may be among them."""
    plain = masked(LINK, masked(CODE_SPAN, line), " ").replace(HIDDEN, " ")
    for sign in _MAY_BEGIN_A_FIELD.finditer(plain, max(0, len(plain) - _FIELD_CHARACTERS)):
        if without_tags(read_task_line(f"x {plain[sign.start() :]}").description) == "x":
            return sign.start()
    return len(line)
