"""Reads a CLI's stdout with the reader for its dialect."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from vault_council._core.call_outcome import Transcript
from vault_council._executors.events import dialects
from vault_council._executors.events.parsed import Event, ParsedEvents

_LOG_LINES = 200
_MAX_REPLY_CHARACTERS = 2_000_000  # several times what any model can write in one reply
_SHOW_TOOL_CALLS = ("claude", "codex", "copilot", "cursor", "gemini", "grok", "opencode")
_TRANSCRIPT = TypeAdapter(Transcript)
_SESSION = re.compile(r"\w[\w.-]{0,127}")  # it goes into argv, so it must not look like a flag


def read(dialect: str, lines: Iterable[str], *, is_reply: bool = False) -> ParsedEvents:
    """Parses the lines of a CLI's stdout.

    Plain text is kept whole if it `is_reply`. Otherwise it is a log, whose end is the message.
    """
    if dialect == "text":
        return _plain_reply(lines) if is_reply else _end_of_log(lines)
    seen = ParsedEvents(used_tools=False if dialect in _SHOW_TOOL_CALLS else None)
    for event in _events(lines):
        DIALECTS[dialect](event, seen)
    if not _SESSION.fullmatch(seen.session):
        seen.session = ""
    return seen


def _plain_reply(lines: Iterable[str]) -> ParsedEvents:
    kept, length = [], 0
    for line in lines:
        kept.append(line)
        length += len(line)
        if length > _MAX_REPLY_CHARACTERS:
            text = "".join(kept)[:_MAX_REPLY_CHARACTERS]
            return ParsedEvents(began=True, message=text.strip(), truncated=True)
    return ParsedEvents(began=True, message="".join(kept).strip())


def _end_of_log(lines: Iterable[str]) -> ParsedEvents:
    last = deque(lines, _LOG_LINES + 1)
    if len(last) > _LOG_LINES:
        last[0] = f"[Only the last {_LOG_LINES} lines of its output are shown.]\n"
    return ParsedEvents(began=True, message="".join(last).strip())


def _events(lines: Iterable[str]) -> Iterator[Event]:
    """Yields the lines that are JSON objects, and skips the rest."""
    for line in lines:
        with suppress(ValueError, RecursionError):
            if line.startswith("{"):
                yield json.loads(line)


def _own(event: Event, seen: ParsedEvents) -> None:
    """Reads an event of our own drivers, which is `{"type": "transcript", …}` with some fields."""
    if event.get("type") == "transcript":
        with suppress(ValidationError):
            fields = vars(_TRANSCRIPT.validate_python(event))
            vars(seen).update({name: fields[name] for name in event.keys() & fields})


DIALECTS: dict[str, Callable[[Event, ParsedEvents], None]] = {
    "antigravity": dialects.antigravity,
    "claude": dialects.claude,
    "codex": dialects.codex,
    "copilot": dialects.copilot,
    "cursor": dialects.cursor,
    "gemini": dialects.gemini,
    "grok": dialects.grok,
    "opencode": dialects.opencode,
    "own": _own,
}
