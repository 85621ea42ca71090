"""Divides long text into pages, so that a model gets all of it and is told when more follows."""

from collections import Counter
from collections.abc import Mapping

PAGE_CHARACTERS = 12_000

Page = dict[str, str]  # a part of each field that is on the page


def pages_of(fields: Mapping[str, str]) -> list[Page]:
    """Returns the fields in order, on at least one page. Pages break between lines if they can."""
    pages, room = [Page()], PAGE_CHARACTERS
    for name, text in fields.items():
        for line in text.splitlines(keepends=True):
            for start in range(0, len(line), PAGE_CHARACTERS):
                piece = line[start : start + PAGE_CHARACTERS]
                if len(piece) > room:
                    pages.append(Page())
                    room = PAGE_CHARACTERS
                pages[-1][name] = pages[-1].get(name, "") + piece
                room -= len(piece)
    return pages


def page_at(pages: list[Page], number: int) -> Page:
    """Returns the page of this number, counting from 1. Any later page is empty."""
    return pages[number - 1] if number <= len(pages) else Page()


def position(number: int, count: int, tool: str) -> dict[str, object]:
    """Returns which page this is, and how to get the next one from `tool`."""
    shown: dict[str, object] = {"page": number, "pages": count}
    if number < count:
        shown["hint"] = f"There is more. Call {tool} with page={number + 1}."
    elif number > count:
        shown["hint"] = f"The last page is {count}."
    return shown


def most_common(counts: Counter[str], most: int) -> dict[str, int]:
    """Returns the highest counts, and the sum of the rest."""
    shown = dict(counts.most_common(most))
    if others := len(counts) - len(shown):
        shown[f"({others} others)"] = counts.total() - sum(shown.values())
    return shown


def one_page(field: str, text: str, number: int, tool: str) -> dict[str, object]:
    """Returns a page of one text, with its position."""
    pages, number = pages_of({field: text}), max(number, 1)
    return {field: "", **page_at(pages, number), **position(number, len(pages), tool)}
