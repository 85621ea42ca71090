"""Reads the fields that the Tasks plugin keeps at the end of a checkbox's line.

It writes them as emoji, as in `Export CSV ⏫ 📅 2027-01-08`, or as Dataview fields, as in
`Export CSV  [priority:: high]  [due:: 2027-01-08]`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

__all__ = ["TaskLine", "read_task_line"]

_PRIORITIES = {"🔺": "highest", "⏫": "high", "🔼": "medium", "🔽": "low", "⏬": "lowest"}
_DATES = {
    "\N{HEAVY PLUS SIGN}": "created",
    "🛫": "start",
    "⏳": "scheduled",
    "⌛": "scheduled",
    "📅": "due",
    "📆": "due",
    "🗓": "due",
    "✅": "completion",
    "❌": "cancelled",
}
_NAMES = _DATES | {"🆔": "id", "⛔": "dependson", "🔁": "repeat", "🏁": "oncompletion"}
_AFTER_EMOJI = "\N{VARIATION SELECTOR-16}?[ \N{NO-BREAK SPACE}]*"
_ID = r"[A-Za-z0-9_-]+"
_EMOJI_VALUES = {
    "".join(_DATES): r"\d{4}-\d\d-\d\d",
    "🆔": _ID,
    "⛔": rf"{_ID}(?: *, *{_ID})*",
    "🔁": r"(?:[A-Za-z0-9, !]|(?<=\d)[:-](?=\d))+",  # times and dates, which the plugin lacks, too
    "🏁": r"[A-Za-z]+",
}
_EMOJI_FIELDS = [
    re.compile(rf"([{signs}]){_AFTER_EMOJI}({value})\Z") for signs, value in _EMOJI_VALUES.items()
]
_PRIORITY = re.compile(rf"([{''.join(_PRIORITIES)}]){_AFTER_EMOJI}\Z")
_DATAVIEW_FIELD = re.compile(
    rf"[\[(] *(priority|{'|'.join(_NAMES.values())}):: *([^\[\]()]*)[\])] ?,?\Z", re.IGNORECASE
)
_BLOCK_ID = re.compile(r" \^(?!\d{1,3}\Z)[A-Za-z0-9-]+\Z")  # but no version, as in `react ^18`
_TAG = re.compile(r" #[^\s#]*[^\s\d#][^\s#]*\Z")
_MAX_FIELDS = 20
_MAX_TAIL = 400  # characters searched for one field, so that a long line costs no more


@dataclass(frozen=True)
class TaskLine:
    """A checkbox's label, split into its words and its fields."""

    description: str
    fields: Mapping[str, str]  # by the name of the Dataview field, in lower case

    @property
    def waits_for(self) -> list[str]:
        """The ids of the lines that must be done first."""
        return re.findall(_ID, self.fields.get("dependson", ""))


def read_task_line(label: str) -> TaskLine:
    """Takes fields off the end of a label, as the plugin does. Tags may stand among them."""
    text = _BLOCK_ID.sub("", label.strip()).rstrip()
    fields: dict[str, str] = {}
    tags: list[str] = []
    for _ in range(_MAX_FIELDS):
        start = max(0, len(text) - _MAX_TAIL)
        if found := _PRIORITY.search(text, start):
            fields["priority"] = _PRIORITIES[found[1]]
        elif found := _DATAVIEW_FIELD.search(text, start):
            fields[found[1].lower()] = found[2].strip()
        elif found := next(filter(None, (f.search(text, start) for f in _EMOJI_FIELDS)), None):
            fields[_NAMES[found[1]]] = found[2].strip()
        elif found := _TAG.search(text, start):
            tags.insert(0, found[0].strip())
        else:
            break
        text = text[: found.start()].rstrip()
    return TaskLine(" ".join([text, *tags]).strip(), fields)
