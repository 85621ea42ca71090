"""Edits a note's text, and leaves every other byte as it was."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from vault_kit.body import Body
from vault_kit.note import BOM, HEADER, parse, properties_in
from vault_kit.properties import NoteError, Property, Value, property_key

__all__ = [
    "Changes",
    "NewValue",
    "add_section_before",
    "add_to_section",
    "append",
    "as_read",
    "comment_after",
    "new_note",
    "newline_of",
    "set_properties",
    "tick",
    "with_body",
]

NewValue: TypeAlias = str | int | float | bool | Sequence[str] | None
Changes: TypeAlias = Mapping[str, NewValue]

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 _./,;()'-]*(?<! )")
_LINE_END = re.compile(r"[ \t]*(?:(?P<comment>#)|\r\n|\r|\n)?")
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_EXPONENT = re.compile(r"[eE][-+]?\d+")  # some YAML 1.1 readers take `e3` for a number
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def new_note(properties: Changes, body: str) -> str:
    return set_properties("---\n---\n", properties) + body


def set_properties(text: str, changes: Changes) -> str:
    """Sets each property, or removes it if the value is None."""
    expected = parse(text).properties
    edited = text
    for name, value in changes.items():
        if expected.get(property_key(name)) == as_read(value):
            continue
        edited = _set(edited, name, value)
        expected.pop(property_key(name), None)
        if value is not None:
            expected[property_key(name)] = as_read(value)
    if not _reads_as(edited, expected):
        raise NoteError("these properties cannot be edited safely; write them one to a line")
    return edited


def as_read(value: NewValue) -> Value:
    """Returns what reading the note gives after `value` is written."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, Sequence):
        return [as_read(item) for item in value]
    return None if value is None else _scalar(value)


def comment_after(text: str, name: str) -> str:
    """Returns what YAML takes for a comment after that property's unquoted, one-line value."""
    header = HEADER.match(text)
    line = rf"^{re.escape(name)}:(?:[ \t]++[^\s\"'\[|>#].*?|[ \t]++)(?<=[ \t])(#.*)"
    found = header and re.search(line, header["block"], re.IGNORECASE | re.MULTILINE)
    return found[1].rstrip() if found else ""


def newline_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def with_body(text: str, body: str) -> str:
    header = text[: len(text) - len(parse(text).body)]
    if body and header.removeprefix(BOM) and not header.endswith(("\n", "\r")):
        header += newline_of(text)
    return header + body


def append(text: str, addition: str) -> str:
    newline = newline_of(text)
    ended = not text.removeprefix(BOM) or text.endswith(("\n", "\r"))
    return text + ("" if ended else newline) + addition.replace("\n", newline)


def tick(text: str, label: str, ticked: bool = True) -> str:
    """Ticks or clears the checkbox of that label."""
    body = Body(parse(text).body)
    boxes = body.boxes_labelled(label)
    if not boxes:
        raise NoteError(f"there is no {label} box")
    mark = "[x]" if ticked else "[ ]"
    for box in boxes[-1:] if ticked else boxes:  # an option above it may have the same label
        body.lines[box.line] = re.sub(r"\[.\]", mark, body.lines[box.line], count=1)
    return with_body(text, "".join(body.lines))


def add_to_section(text: str, title: str, addition: str) -> str:
    """Adds a paragraph at the end of a section, which is made if it is missing."""
    body = Body(parse(text).body)
    lines = body.section(title)
    if lines is None:
        return append(text, f"\n## {title}\n\n{addition}\n")
    before = with_body(text, "".join(body.lines[: lines.stop]))
    after = "".join(body.lines[lines.stop :])
    gap = "\n" if body.lines[lines.stop - 1].strip() else ""
    return append(before, f"{gap}{addition}\n" + ("\n" if after else "")) + after


def add_section_before(text: str, title: str, section: str) -> str:
    """Inserts above the heading of that title; at the top if there is none."""
    body = Body(parse(text).body)
    lines = body.section(title)
    body.lines.insert(lines.start - 1 if lines else 0, section.replace("\n", newline_of(text)))
    return with_body(text, "".join(body.lines))


def _set(text: str, name: str, value: NewValue) -> str:
    newline = newline_of(text)
    if not HEADER.match(text):
        bom = BOM if text.startswith(BOM) else ""
        text = f"{bom}---{newline}---{newline}{text.removeprefix(BOM)}"
    header = HEADER.match(text)
    assert header
    block = "" if header["block"].strip() == "{}" else header["block"]
    found = properties_in(block, header)
    indent = block[_line_start(block, found[0]) : found[0].start] if found else ""
    same = [item for item in found if property_key(item.spelling) == property_key(name)]
    block = _without(block, same if value is None else same[1:])
    if value is not None and same:
        line = _render(same[0].spelling, value, newline + indent)
        block = block[: same[0].start] + line + block[same[0].end :]
    elif value is not None:
        block += indent + _render(name, value, newline + indent) + newline
    return text[: header.start("block")] + block + text[header.end("block") :]


def _line_start(block: str, item: Property) -> int:
    start = item.start
    while block[start - 1 : start] == " ":
        start -= 1
    return start


def _without(block: str, items: list[Property]) -> str:
    """Removes properties from the block, and keeps any comment on their lines."""
    kept, at = [], 0
    for item in items:
        rest = _LINE_END.match(block, item.end)
        assert rest
        kept.append(block[at : item.start if rest["comment"] else _line_start(block, item)])
        at = rest.start("comment") if rest["comment"] else rest.end()
    return "".join(kept) + block[at:]


def _render(name: str, value: NewValue, next_line: str) -> str:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return f"{name}: {_scalar(value)}"
    items = "".join(f"{next_line}  - {_scalar(item)}" for item in value)
    return f"{name}:{items or ' []'}"


def _scalar(value: str | int | float | bool | None) -> str:
    """Spells a value so that YAML 1.1 and 1.2 read the same thing."""
    if isinstance(value, float):
        return f"{value:.6f}".rstrip("0").rstrip(".")
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value) and not (value.lower() in _YAML_WORDS or _EXPONENT.fullmatch(value)):
        return value
    quoted = json.dumps(as_read(value), ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _reads_as(text: str, properties: dict[str, Value]) -> bool:
    try:
        return parse(text).properties == properties
    except NoteError:
        return False
