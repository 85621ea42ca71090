"""Reads the target as it is now, which may be days after the executor was shown it."""

from dataclasses import replace

from vault_council._core.facts import OutputTarget, TaskFacts
from vault_council._errors import CouncilError
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._outputs.rules.merge import EditsConflict, merged
from vault_council._outputs.rules.passages import Passage, shown_text, split_note
from vault_council._outputs.rules.revise import CannotRevise, Revision, revise
from vault_kit.index import Index
from vault_kit.inert import without_gaps
from vault_kit.links import title_of


class NoLongerFits(CouncilError):
    """The executor's text cannot go into the note as it is now. The message is a sentence."""


def target_now(index: Index, task: TaskFacts, planned: OutputTarget) -> OutputTarget:
    """Returns the task's target, if it is still the planned one. It may have been renamed."""
    if follow := index.links.follow:
        planned = replace(planned, path=follow(planned.path), source=follow(planned.source))
    target, name = task.output, title_of(planned.source or planned.path)
    if target is None:
        raise NoLongerFits(f"Since it began, {task.problem or 'the task has lost its `output`'}.")
    is_gone = bool(planned.source) and planned.source not in index
    if is_gone and not target.source:
        raise NoLongerFits(f"{name} has been deleted or renamed meanwhile.")
    if target.supersedes != planned.supersedes:
        raise NoLongerFits(f"The status of the decision {name} has changed meanwhile.")
    if target.path != planned.path and not is_gone:
        raise NoLongerFits(f"The task's `output` no longer leads to {planned.path}.")
    return target


def passages_of(privacy_filter: PrivacyFilter, path: str, body: str) -> list[Passage]:
    """Splits a note's body. Only the lines that the privacy filter releases are shown."""
    if not path:
        return []
    if (released := privacy_filter.release(path)) is None:
        why = f"it cannot be read, or is more private than {privacy_filter.clearance}"
        fix = "If so, give the task that note's `privacy`."
        raise NoLongerFits(f"The executor may not see {title_of(path)}: {why}. {fix}")
    lines = {line.strip() for line in released.body.lines}
    return split_note(body, lambda line: line.strip() in lines)


def shown_after(revision: Revision, passages: list[Passage]) -> str:
    """Returns a revised note as a model is shown it. What was hidden before stays hidden."""
    unfiltered = shown_text(split_note("".join(each.stored for each in passages)))
    hidden = {*unfiltered.split("\n")} - {*shown_text(passages).split("\n")}
    return shown_text(split_note(revision.body, lambda line: without_gaps(line) not in hidden))


def with_edits_since(name: str, before: str, text: str, passages: list[Passage]) -> str:
    """Returns the executor's text, with what the person has changed since the note was `before`."""
    current = shown_text(passages)
    if current.strip() and not before.strip():
        raise NoLongerFits(f"You have written in {name} meanwhile.")
    try:
        return merged(before, current, text)
    except EditsConflict as place:
        why = f"You have edited {name} meanwhile, {place}, and the executor changed that too."
        raise NoLongerFits(why) from None


def revised(name: str, passages: list[Passage], text: str, links: tuple[str, ...]) -> Revision:
    """Works like `revise`, and words its error for a report."""
    try:
        return revise(passages, text, links)
    except CannotRevise as error:
        raise NoLongerFits(f"In {name}, {error}.") from None
