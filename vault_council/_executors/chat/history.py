"""Stores the tool loop's conversations, so that a later run can resume one."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter

from vault_council._executors.chat.reasoning import Reasoning
from vault_council._executors.events.own_events import Failure
from vault_council._state.atomic_write import write_atomically


def load(session: str) -> list[ModelMessage]:
    """Returns the messages of a stored conversation. Raises `Failure` if it cannot be read."""
    try:
        return ModelMessagesTypeAdapter.validate_json(_file(session).read_bytes())
    except (OSError, ValueError) as error:
        raise Failure(f"There is no conversation {session}.") from error


def load_reasoning(session: str) -> Reasoning:
    """Returns the reasoning that was stored with a conversation. Most have none."""
    try:
        return dict(json.loads(_reasoning_file(session).read_bytes()))
    except (OSError, ValueError):
        return {}


def save(session: str, messages: Sequence[ModelMessage], reasoning: Reasoning) -> None:
    """Replaces the stored conversation atomically."""
    file = _file(session)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if reasoning:
        write_atomically(_reasoning_file(session), json.dumps(reasoning).encode(), only_writer=True)
    write_atomically(file, ModelMessagesTypeAdapter.dump_json(list(messages)), only_writer=True)


def _reasoning_file(session: str) -> Path:
    return _file(session).with_suffix(".reasoning.json")


def _file(session: str) -> Path:
    if not re.fullmatch(r"\w+", session):
        raise ValueError(session)
    # The manifests name this folder in `files.state`.
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state, "vault-council-chat", f"{session}.json")
