"""The properties of meetings, their chains and their minutes."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from vault_council._notes import fields as f
from vault_council._notes.kinds import Calls, Classified, Metered, NoteStatus, Numbered
from vault_council._notes.network import Network

DEFAULT_CAP = 7.0
PERSON, CALLER = "me", "caller"  # the seats that no executor takes


def _seat(text: str) -> str:
    """Validates a seat. Its model reaches an argv without `allow`, so it must not be a flag."""
    name, _, model = (part.strip() for part in text.partition("="))
    if not name or not re.fullmatch(r"(~?\w[\w.:/@\[\]() -]*)?", model):
        raise ValueError("write an executor's name, or name=model")
    return f"{name}={model}" if model else name


def _conversation(text: str) -> str:
    name, _, session = (part.strip() for part in text.rpartition("="))
    if not re.fullmatch(r"\w[\w-]{7,}", session):
        raise ValueError("write seat=id, with the conversation's whole id")
    return f"{name}={session}"


Seats = Annotated[f.Names, AfterValidator(lambda seats: tuple(map(_seat, seats)))]
Conversations = Annotated[f.Names, AfterValidator(lambda ids: tuple(map(_conversation, ids)))]


class Terms(Classified):
    """The settings for which a chain gives defaults, and which a meeting may override."""

    seats: Seats = ()
    chair: Annotated[f.Link, AfterValidator(lambda seat: seat and _seat(seat))] = ""
    lenses: f.Names = ()
    effort: f.Name = ""
    web: f.Switch = True
    skill: f.Name = ""
    reply_tokens: Annotated[f.Tokens, Field(gt=0)] = 4000
    rounds: f.Number = 3  # 0 is until agreement, or the cap
    max_usd: f.Amount = DEFAULT_CAP


class ChainNote(Terms):
    """A note that defines the stages of a meeting."""

    based_on: f.Link = ""  # the chain whose stages it uses, if it has none
    adapters: f.Words = ()  # seats that are not named are picked among these
    panel: f.Count = 3  # how many are picked
    quorum: f.Count = 1
    reviews_code: f.Switch = False


class Meeting(Numbered, Terms):
    """A meeting note."""

    status: NoteStatus = "draft"
    procedure: f.Link = "compare"
    chain: f.Link = ""  # in the place of the procedure's own
    model: f.ModelName = ""
    continues: Conversations = ()
    own_setup: f.Switch = False
    network: Network = "open"
    dry_run: f.Switch = False
    take_defaults: f.Switch = False
    follow_up: f.FreeText = ""
    branch: f.Name = ""
    task: f.Link = ""
    decision: f.Link = ""
    uncommitted: f.Switch = False
    files: f.Globs = ()
    attempt: f.Number = 0


class Minutes(Metered):
    """The record of one run of a meeting."""

    meeting_id: f.TaskId
    attempt: f.Count
    outcome: f.Word
    meeting: f.Link = ""
    why: f.FreeText = ""
    calls: Calls = ()
