"""One pure reader for each dialect of events. An event that fits no pattern is skipped."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vault_council._rules.work import Transcript, Usage

Event = dict[str, Any]
_TEXT_LINES = 200
_TRANSCRIPT = TypeAdapter(Transcript)
_SESSION = re.compile(r"\w[\w.-]{0,127}")  # it goes into argv, so it must not look like a flag


def read_transcript(dialect: str, lines: Iterable[str]) -> Transcript:
    if dialect == "text":
        return Transcript(began=True, message="".join(deque(lines, _TEXT_LINES)).strip())
    transcript = Transcript()
    for event in _events(lines):
        DIALECTS[dialect](event, transcript)
    if not _SESSION.fullmatch(transcript.session):
        transcript.session = ""
    return transcript


def _events(lines: Iterable[str]) -> Iterator[Event]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            if line.startswith("{"):
                yield json.loads(line)


def _codex(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "thread.started", "thread_id": str(session)}:
            seen.session, seen.began = session, True
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            seen.message = text
        case {"type": "turn.completed", "usage": dict(usage)}:
            seen.usage = Usage(_sum(usage, "input_tokens"), _sum(usage, "output_tokens"))
        case {"type": "turn.failed", "error": {"message": str(message)}}:
            seen.error = message  # `error` events are only retries


def _claude(event: Event, seen: Transcript) -> None:
    match event:
        case {"type": "system", "subtype": "init", "session_id": str(session)}:
            seen.session, seen.began = session, True
        case {"type": "result"}:
            usage, text = event.get("usage"), str(event.get("result") or "")
            cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
            tokens = _sum(usage, "input_tokens", *cached), _sum(usage, "output_tokens")
            seen.usage = Usage(*tokens, _amount(event.get("total_cost_usd")))
            seen.out_of_turns = event.get("subtype") == "error_max_turns"
            if event.get("is_error"):  # `subtype` says success even then
                seen.error = text or str(event.get("errors") or event.get("subtype"))
            else:
                seen.message = text


def _own(event: Event, seen: Transcript) -> None:
    """Our own drivers print `{"type": "transcript", …}` with the fields that they have learnt."""
    if event.get("type") == "transcript":
        with suppress(ValidationError):
            learnt = _TRANSCRIPT.validate_python(event)
            vars(seen).update({name: vars(learnt)[name] for name in event.keys() & vars(seen)})


def _sum(counts: object, *names: str) -> int | None:
    found = [counts.get(name) for name in names] if isinstance(counts, dict) else []
    numbers = [number for number in found if isinstance(number, int)]
    return sum(numbers) if numbers else None


def _amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e9 else None


DIALECTS: dict[str, Callable[[Event, Transcript], None]] = {
    "codex": _codex,
    "claude": _claude,
    "own": _own,
}
