import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from vault_kit.edit import add_to_section, as_read, new_note, set_properties, tick
from vault_kit.note import HEADER, decode, parse
from vault_kit.properties import NoteError, plain_properties
from vault_kit.yaml_properties import read_properties

CORPUS = Path(__file__).parents[3] / "shared/corpus/kepano"


@pytest.mark.parametrize("typed", ["no", "007", "1:30", "2026-13-45", "1e3", "=", "1234567e8"])
def test_a_scalar_is_read_as_typed(typed):
    assert parse(f"---\nanswer: {typed}\n---\n").properties == {"answer": typed}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("hello", "---\nstatus: done\n---\nhello"),
        ("", "---\nstatus: done\n---\n"),
        ("---\n---", "---\nstatus: done\n---"),
        ("\ufeffa\r\n", "\ufeff---\r\nstatus: done\r\n---\r\na\r\n"),
        ("---\nStatus:   new # why\nat: 12:30\n---\n", "---\nStatus: done # why\nat: 12:30\n---\n"),
        ("---\nstatus: a\nb: 1\nstatus: a\n---\n", "---\nstatus: done\nb: 1\n---\n"),
        ("---\nstatus:\n  - a\n  - b\n# c\nd:\n---\n", "---\nstatus: done\n# c\nd:\n---\n"),
        ("---\nstatus:\nd: 1\n---\n", "---\nstatus: done\nd: 1\n---\n"),
        ("---\n  a: 😀\n---\n", "---\n  a: 😀\n  status: done\n---\n"),
        ("---\na: |\n  status: x\n---\n", "---\na: |\n  status: x\nstatus: done\n---\n"),
    ],
)
def test_only_the_property_changes(before, after):
    assert set_properties(before, {"status": "done"}) == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\na: 1\nb: c: d\n---\n", "line 3: invalid YAML"),
        ('---\na: "open\nb: 1\n---\n', "line 2: invalid YAML"),
        ("---\nstatus: ready\nStatus: draft\n---\n", "line 3: `Status` is set twice"),
        ("---\na: &x [1]\nb: *x\n---\n", "aliases"),
        ("---\na: " + "[" * 50 + "]" * 50 + "\n---\n", "nested"),
        ("---\nstatus: ready\n\nBody", "never closed"),
        ("---\n- a\n---\n", "name: value"),
        ("Text\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "line 2: git conflict"),
    ],
)
def test_a_broken_note_is_refused_with_its_line(text, message):
    with pytest.raises(NoteError, match=message):
        set_properties(text, {"status": "done"})


def test_conflict_markers_in_code_are_only_code():
    assert parse("```\n<<<<<<< a\n>>>>>>> b\n```\n").properties == {}


def test_other_encodings_are_named():
    with pytest.raises(NoteError, match="not UTF-8"):
        decode("café".encode("utf-16"))


texts = st.text(min_size=1) | st.sampled_from(['Fix: retry "twice" #3', "1234567e8", "no", "e3"])


@given(texts)
def test_text_reads_back_unchanged_under_yaml_1_1_too(value):
    text = new_note({"why": value}, "")
    assert parse(text).properties == {"why": value}
    assert yaml.safe_load(HEADER.match(text)["block"]) == {"why": value}


# What the core schema of YAML 1.2 takes for something other than text, if it is not quoted.
TYPED_IN_1_2 = re.compile(
    r"~|null|true|false|0o[0-7]+|0x[\da-f]+|[-+]?((\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?|\.inf)|\.nan",
    re.IGNORECASE,
)


@given(st.from_regex(TYPED_IN_1_2, fullmatch=True))
def test_text_that_yaml_1_2_would_retype_is_quoted(value):
    assert new_note({"commit": value}, "").startswith('---\ncommit: "')


def test_a_property_set_twice_on_a_bare_note_makes_one_block_and_one_key():
    once = set_properties("hello", {"status": "ready"})
    assert set_properties(once, {"Status": "done"}) == "---\nstatus: done\n---\nhello"


PIECES = [
    "a",
    "null",
    "é 1",
    "~",
    ": ",
    ":",
    " ",
    "#",
    ", ",
    "[",
    "]",
    '"',
    "'",
    "\\",
    "\t",
    "\xa0",
]
scalars = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
leads = st.sampled_from(["a: ", "b c:", "d: ", "null: ", "- ", "  - ", " ", "e: x", "f: [x"])


@settings(max_examples=1000)
@given(st.lists(st.tuples(leads, scalars), max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_the_quick_reader_agrees_with_yaml_or_leaves_the_block_to_it(lines, newline):
    block = "".join(lead + scalar + newline for lead, scalar in lines)
    if (plain := plain_properties(block)) is not None:
        assert [*plain.values()] == read_properties(block, 1)


NEIGHBOURS = [
    'owner: "ana" # ask first\n',
    "due: 2026-05-04\n",
    "# a comment\n",
    "\n",
    "tags: [a,   b]\n",
    "links:\n- [[x]]\n- - - y\n",
    "poem: |\n  status: one\n\n  two\n",
    "long: a\n  b\n",
    "empty:\n",
    "日本: 語😀\n",
    "nested:\n  status: inner\n",
]
OURS = [
    "",
    "status: a\n",
    "STATUS:\n",
    "status:\n  - a\n",
    "status: >-\n  a\n  b\n",
    "status: [a]\n",
]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(NEIGHBOURS), unique=True),
    st.sampled_from(OURS),
    st.integers(0, len(NEIGHBOURS)),
    st.text(),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.none() | texts | st.integers() | st.lists(texts, max_size=3),
)
def test_a_property_edit_changes_nothing_else(others, ours, place, body, newline, bom, value):
    place = place if ours else len(others)
    head = f"{bom}---\n{''.join(others[:place])}".replace("\n", newline)
    tail = f"{''.join(others[place:])}---\n".replace("\n", newline) + body
    before = head + ours.replace("\n", newline) + tail

    after = set_properties(before, {"status": value})

    assert after.startswith(head)
    assert after.endswith(tail)
    expected = parse(before).properties | {"status": as_read(value)}
    assert {"status": None} | parse(after).properties == expected
    assert set_properties(after, {"status": value}) == after


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs kepano/kepano-obsidian in ../shared/corpus")
def test_every_note_of_a_real_vault_survives_an_edit():
    notes = [decode(file.read_bytes()) for file in CORPUS.rglob("*.md")]
    assert len(notes) > 100
    for text in notes:
        edited = set_properties(text, {"council_mark": "x"})
        assert parse(edited).properties == parse(text).properties | {"council_mark": "x"}
        added = "council_mark: x\n" if HEADER.match(text) else "---\ncouncil_mark: x\n---\n"
        assert edited.replace(added, "", 1) == text


def test_a_tick_goes_to_the_real_box_alone():
    decoys = "```\r\n- [ ] Approve\r\n```\r\n> - [ ] Approve\r\n\r\n"
    assert tick(f"{decoys}* [ ] approve", "Approve") == f"{decoys}* [x] approve"


def test_a_paragraph_is_added_at_the_end_of_its_section():
    text = "## A\none\n## B\n"
    assert add_to_section(text, "a", "two") == "## A\none\n\ntwo\n\n## B\n"
    assert add_to_section(text, "C", "new") == f"{text}\n## C\n\nnew\n"
