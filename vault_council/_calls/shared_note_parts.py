"""What the notes of tasks, plans and meetings have in common: questions, and records of usage."""

from collections.abc import Sequence
from dataclasses import dataclass

from vault_council._core.call_outcome import Usage
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import PaidCall
from vault_council._notes.spent_boxes import HAS_BOXES
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_kit import inert
from vault_kit.edit import Changes, new_note
from vault_kit.links import file_name, title_of, wikilink

_TITLE_CHARACTERS = 60


@dataclass(frozen=True)
class NoteOrigin:
    """The run of a task, plan or meeting from which a note comes."""

    id: str
    path: str  # of the task, plan or meeting
    attempt: int
    privacy: Privacy

    def properties(self, kind: str) -> Changes:
        """Returns the properties that tie a note of this kind to the run."""
        return {
            "council": kind,
            "task": wikilink(self.path),
            "task_id": self.id,
            "attempt": self.attempt,
            "privacy": privacy_property(self.privacy),
        }


def write_question(
    vault: Vault,
    folder: str,
    origin: NoteOrigin,
    *,
    asker: str,
    question: str,
    options: Sequence[str],
    may_remember: bool,
    title: str = "",
    extra_properties: Changes | None = None,
) -> str:
    """Writes an open question in the project's inbox, and returns its path.

    With `may_remember`, the note offers to keep the answer as a decision.
    """
    state: Changes = {"status": "open", HAS_BOXES: True}
    properties = {**origin.properties("question"), **(extra_properties or {}), **state}
    body = render(
        "notes/question.md",
        executor=asker,
        task=origin.path,
        work_id=origin.id,
        question=question,
        options=options,
        may_remember=may_remember,
    )
    title = title or f"question on {title_of(origin.path)[:_TITLE_CHARACTERS]}"
    name = file_name(f"{origin.id} {title}")
    return vault.create(f"{folder}/Inbox", name, new_note(properties, body))


def privacy_property(privacy: Privacy) -> Privacy | None:
    """Returns the value of a note's `privacy`, which is left out when it is the default."""
    return None if privacy == "internal" else privacy


def usage_properties(usage: Usage, prefix: str = "") -> Changes:
    """Returns the properties from which caps and savings are later counted."""
    return {
        f"{prefix}{name}": getattr(usage, name) for name in ("tokens_in", "tokens_out", "cost_usd")
    }


def call_line(executor: str, outcome: str, usage: Usage, seconds: float) -> str:
    """Returns one entry of a note's `calls` property."""
    call = PaidCall.model_construct(
        executor=executor,
        outcome=outcome,
        tokens_in=usage.tokens_in,
        tokens_out=usage.tokens_out,
        cost_usd=usage.cost_usd and round(usage.cost_usd, 6),
        seconds=round(seconds, 1),
    )
    return inert.line(call.as_line())
