"""The one retry of a malformed reply, which plan splits, judges and seats share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from vault_council._core.wording import with_cut_notice
from vault_council._errors import CouncilError
from vault_council._replies.form import Reading, ReplyForm, Value
from vault_council._resources import render
from vault_kit.inert import printable


class FinishedCall(Protocol):
    """What the retry needs to know of a call that has ended."""

    @property
    def outcome(self) -> str: ...
    @property
    def why(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def truncated(self) -> bool: ...


Finished = TypeVar("Finished", bound=FinishedCall)


@dataclass(frozen=True)
class Correction:
    """Asks a model to fix its reply."""

    reply: str  # what it said
    prompt: str  # what was wrong with that


@dataclass(frozen=True)
class Exchange(Generic[Finished, Value]):
    """The one or two calls that a question took, and the reply that they gave, if any."""

    calls: tuple[Finished, ...]
    reading: Reading[Value] | None = None
    why: str = ""  # there is no reading; empty if a call has yet to be made

    @property
    def unread(self) -> tuple[str, ...]:
        """Returns all that the model said, if none of it could be read."""
        said = (each for each in self.calls if each.outcome == "done" and each.text.strip())
        texts = (with_cut_notice(each.text, each.truncated) for each in said)
        return () if self.reading else tuple(dict.fromkeys(texts))


def ask_with_retry(
    ask: Callable[[Correction | None], Finished | None], form: ReplyForm[Value]
) -> Exchange[Finished, Value]:
    """Asks for a reply, and once more if it cannot be read, saying what was wrong with it.

    `ask` returns None if its call has no result, and raises CouncilError if it cannot be made.
    """
    calls: list[Finished] = []
    correction, fault = None, ""
    for _ in ("once", "once more"):
        before = fault and f"Its reply could not be used ({fault}), and asking again failed: "
        try:
            call = ask(correction)
        except CouncilError as error:
            return Exchange(tuple(calls), why=before + printable(str(error)))
        if call is None:
            return Exchange(tuple(calls))
        calls.append(call)
        if call.outcome != "done":
            return Exchange(tuple(calls), why=before + call.why)
        result = form.read(call.text, truncated=call.truncated)
        if isinstance(result, Reading):
            return Exchange(tuple(calls), result)
        prompt = render("prompts/ask-again.md", faults=result.faults, example=form.model.example)
        correction, fault = Correction(call.text, prompt), printable(result.faults[0].rstrip("."))
    return Exchange(tuple(calls), why=f"Its reply was malformed twice ({fault}).")


def with_reply(prompt: str, reply: str) -> str:
    """Returns a prompt and its reply as history, for a call that resumes no conversation."""
    return f"{prompt}\n<your-reply>\n{reply.strip()}\n</your-reply>\n\n"
