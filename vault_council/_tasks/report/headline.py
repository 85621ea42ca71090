"""Draws a report's headline, and draws it again when a finding arrives later."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from vault_council._notes.kinds import Report
from vault_council._tasks.rules.headline import Concern, Severity, headline_of, labels_of
from vault_kit.body import Body
from vault_kit.edit import Changes, as_read, newline_of, set_properties, with_body
from vault_kit.note import parse

_SHOWN = (
    *("outcome", "why", "size", "problems", "warnings", "proof_says"),
    *("reviewer", "opinion", "scores", "no_winner", "passed_gates"),
)


def from_properties(properties: Changes) -> str:
    """Returns the headline of a report that is about to be given these properties."""
    read = {name: as_read(value) for name, value in properties.items()}
    return "".join(f"{line}\n" for line in _lines(_as_report(read)))


def amend(text: str, changes: Changes, concerns: Sequence[Concern] = ()) -> str:
    """Returns a written report with these properties and concerns, and a headline to match.

    It is safe to repeat. What the person typed in the headline stays.
    """
    before = _as_report(parse(text).properties)
    problems = [*before.problems, *labels_of(concerns, Severity.PROBLEM)]
    warnings = [*before.warnings, *labels_of(concerns, Severity.WARNING)]
    labels = {
        "problems": list(dict.fromkeys(problems)) or None,
        "warnings": list(dict.fromkeys(warnings)) or None,
    }
    text = set_properties(text, {**changes, **labels})
    after = _as_report(parse(text).properties)

    lines = Body(parse(text).body).lines
    opening = list(takewhile(lambda line: not line.startswith("## "), lines))
    start = next((n for n, line in enumerate(opening) if line.startswith("> [!")), None)
    if start is None:  # the person has deleted it
        return text
    old = list(takewhile(lambda line: line.startswith(">"), opening[start:]))
    ours = {_words(line) for line in _lines(before)}
    typed = [line for line in old if _words(line) not in ours]
    new = [line + newline_of(text) for line in _lines(after)]
    return with_body(text, "".join([*lines[:start], *new, *typed, *lines[start + len(old) :]]))


def _as_report(properties: Mapping[str, object]) -> Report:
    shown = {name: properties[name] for name in _SHOWN if properties.get(name)}
    return Report.model_validate({"task_id": "T-001", "attempt": "1", **shown})


def _lines(report: Report) -> list[str]:
    headline = headline_of(report)
    return [f"> [!{headline.callout}] {headline.title}", *(f"> {each}" for each in headline.lines)]


def _words(line: str) -> str:
    """Returns a callout's line without its marks, which an earlier version chose differently."""
    return (line.partition("] ")[2] if line.startswith("> [!") else line[1:]).strip()
