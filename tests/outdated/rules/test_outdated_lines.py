import pytest

from vault_council._outdated.rules.findings import Removal, RemovalKind
from vault_council._outdated.rules.outdated_lines import RemovedNames, outdated_note
from vault_kit.note import parse

REMOVALS = [
    Removal(RemovalKind.DEFINITION, "parse_row", "rows.py", "read_row"),
    Removal(RemovalKind.DEFINITION, "load", "rows.py"),
    Removal(RemovalKind.DEFINITION, "Tokenizer", "rows.py"),
    Removal(RemovalKind.DEFINITION, "Helper", "tests/helper.py"),
    Removal(RemovalKind.VALUE, "size", "rows.py"),
]


def lines_of(text, removals=REMOVALS):
    names, note = RemovedNames(removals), parse(text)
    found = outdated_note("Note.md", note, names.lines_in(text, note))
    assert names.may_be_in(text) or not found
    return [(line.number, line.text) for line in found.lines] if found else []


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: Superseded\n---\nparse_row",
        "---\nStatus: rejected\n---\nparse_row",
        "**Status:** Deprecated\n\nparse_row",
        "## Status\n\nSuperseded by 12\n\n## Decision\nparse_row",
        "parse_row was removed in May.",
        "We call parse_row `read_row` these days.",
        "- Remove parse_row.",
        "%% parse_row %%",
        "## Context\nparse_row is slow.\n### Detail\nparse_row\n## Decision\nDrop it.",
        "## Changelog\n- Added parse_row",
        "We load the rows, and try_parse_row them.",
        "Tokenizer is a word, and the Tokenizer Guild meets today.",
        "Ask the `Helper`.",
        "The `size` of a row",
    ],
)
def test_these_are_not_outdated(text):
    assert lines_of(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "parse_row removes blank cells.",
        "Call `load` first.",
        "Tabs are no longer read. Use parse_row.",
        "Words come from the Tokenizer.",
        "## Context\nparse_row reads a row.",
        "## Context\nIt is slow.\n## Decision\nKeep parse_row.",
        "```python\nrow = parse_row(line)",
        "Use rows.parse\\_row",
    ],
)
def test_these_are_outdated(text):
    assert [line for _, line in lines_of(text)] == [text.split("\n")[-1]]


def test_a_line_is_numbered_as_in_the_file_and_quoted_without_its_comment():
    text = (
        "\ufeff---\r\na: b\r\n---\r\n%% one\r\ntwo %%\r\nUse parse_row. %% secret %%\r\nparse_row"
    )
    assert lines_of(text) == [(6, "Use parse_row.")]


def test_a_long_line_is_cut_around_the_name():
    ((_, quoted),) = lines_of(f"{'word ' * 200}parse_row {'word ' * 200}")
    assert "parse_row" in quoted
    assert len(quoted) < 250


def test_many_removals_find_the_same_line():
    many = [Removal(RemovalKind.DEFINITION, f"gone_number{n}", "a.py") for n in range(100)]
    assert lines_of("Use parse_row.", [*REMOVALS, *many]) == [(1, "Use parse_row.")]
