"""Writes the morning view's rows as Markdown for the Board, and as properties for dashboards."""

from functools import lru_cache
from typing import NamedTuple

from vault_council._reporting.rules.morning import Morning
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._resources import link_label
from vault_kit import inert
from vault_kit.edit import Changes
from vault_kit.links import wikilink

DATA_NOTE = "Dashboard data.md"
_MOST_CHARACTERS = 180  # about four lines on a phone
_BOXES_BLOCK = "decide"  # the block id of the boxes in a note on outdated knowledge


class _InertRow(NamedTuple):
    """A row as it stands in a note."""

    markdown: str
    name: str  # these two hold no Markdown
    text: str


def markdown_rows(view: Morning, *, with_project: bool) -> dict[str, list[str]]:
    """Returns each section's rows, one line of inert Markdown each, by the section's name."""
    sections = view.sections.items()
    return {name: [_inert(row, with_project).markdown for row in rows] for name, rows in sections}


def data_properties(view: Morning, *, with_project: bool) -> Changes:
    """Returns the properties of the note from which both dashboards take their rows.

    Dataview shows the Markdown rows. A row in Bases is a note, and shows no Markdown, so it gets
    four lists of the same length.
    """
    rows = [(name, row) for name, rows in view.sections.items() for row in rows if row.path]
    lists = markdown_rows(view, with_project=with_project) | {
        "row_sections": [section for section, _ in rows],
        "row_paths": [row.path for _, row in rows],
        "row_names": [_inert(row, with_project).name for _, row in rows],
        "row_texts": [_inert(row, with_project).text for _, row in rows],
    }
    return {"view": "dashboard data", **{name: each or None for name, each in lists.items()}}


@lru_cache(maxsize=512)  # most rows are the same as at the last refresh
def _inert(row: MorningRow, with_project: bool) -> _InertRow:
    name, label, text = link_label(row.name), _label(row, with_project), _text(row)
    link = wikilink(row.path, name) if row.path else name
    markdown = f"{link}<br>**{label}:** {text}"
    if row.kind is RowKind.OUTDATED and link.startswith("[["):
        markdown += f" ![[{row.path.removesuffix('.md')}#^{_BOXES_BLOCK}]]"
    return _InertRow(markdown, name, f"{label}: {text}")


def _label(row: MorningRow, with_project: bool) -> str:
    label = inert.line(row.label(with_project=with_project))
    if row.problems:
        return f"🔴 {label}"
    return f"🟠 {label}" if row.warnings else label


def _text(row: MorningRow) -> str:
    """Returns the row's text, shortened unless it sums up a change, of which every part counts."""
    text = inert.without_gaps(row.text)
    if len(text) > _MOST_CHARACTERS and row.kind is not RowKind.REVIEW:
        text = f"{text[:_MOST_CHARACTERS].rstrip()}…"
    return inert.line(text)
