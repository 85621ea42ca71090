import pytest

from vault_council._outdated.rules.mentions import mentions_in, names_in


@pytest.mark.parametrize(
    ("text", "paths", "symbols"),
    [
        ("Rows are read in src/rows.py, by parse_row.", "src/rows.py", "parse_row"),
        ("See `./src/rows.py:12` and (**rows.py**).", "src/rows.py rows.py", ""),
        (r"On Windows, src\rows.py", "src/rows.py", ""),
        ("[the reader](../src/rows.py#L3)", "src/rows.py", ""),
        ("`tests/test_rows.py::test_blank`", "tests/test_rows.py", "test_blank"),
        ("Everything in `src/legacy/`, and the Makefile", "src/legacy Makefile", ""),
        ("Call `Reader.load()` or load(x), then `save`", "", "Reader load save"),
        (
            r"_parseRow_, *RowReader*, MAX\_ROWS and _hidden",
            "",
            "parseRow RowReader MAX_ROWS _hidden",
        ),
        ("```\nrows = read_all(file)\n```", "", "read_all"),
        ("We load the file and save it. Reader beware.", "", ""),
        ("https://example.com/src/rows.py [[old_notes/a.py]]", "", ""),
        ("`~/.config/a.toml`, /etc/hosts and `src/*.py`", "", ""),
    ],
)
def test_what_a_text_names(text, paths, symbols):
    names = names_in(text)
    assert (names.paths, names.symbols) == (set(paths.split()), set(symbols.split()))


def test_a_mention_has_its_line_and_its_owner():
    last = list(mentions_in("# Rows\r\n\r\nUse `Reader::read_row`.\r\n"))[-1]
    assert (last.name, last.line, last.owner) == ("read_row", 2, "Reader")
