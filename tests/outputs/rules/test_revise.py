"""A model's version of a note goes into the stored one, and the person's parts survive."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vault_council._outputs.rules.merge import EditsConflict, merged
from vault_council._outputs.rules.output_file import parse_output
from vault_council._outputs.rules.passages import shown_text, split_note
from vault_council._outputs.rules.revise import CannotRevise, revise
from vault_kit.body import Body, inline_tags
from vault_kit.inert import without_gaps

GAP = "\u200b"
QUERY = "```dataview\nLIST FROM #design\n```\n"
NOTE = f"""# Cache

%% Ask about the budget. %%
Entries go through `put_entry()`. #design [owner:: me] %% too slow? %%

{QUERY}
reviewed:: 2026-01-05

- [x] Measure `put_entry()` on ![[plot.png]], as [[Private diary]] says
Files: `= length(this.file.outlinks)`

%%
A longer
thought.
%%
The end.
"""


def shown(note):
    return shown_text(split_note(note))


def revised(note, text, links=()):
    return revise(split_note(note), text, links)


def test_a_model_is_shown_no_comment_and_an_untouched_note_stays_as_it_is():
    assert not any(words in shown(NOTE) for words in ("%%", "budget", "slow", "thought"))
    assert QUERY in shown(NOTE)
    assert revised(NOTE, shown(NOTE)).body == NOTE


def test_a_changed_line_keeps_the_markup_that_the_person_put_in_it():
    revision = revised(NOTE, shown(NOTE).replace("put_entry", "store"))
    expected = NOTE.replace("put_entry", "store").replace(
        "Entries go through `store()`. #design [owner:: me] %% too slow? %%",
        "%% too slow? %%\nEntries go through `store()`. #design [owner:: me]",
    )
    assert (revision.body, revision.kept) == (expected, ())


def test_comments_queries_fields_and_tags_survive_a_rewrite_from_scratch():
    revision = revised(NOTE, "# Cache\n\nAll new.\n")
    comments = ("%% Ask about the budget. %%", "%% too slow? %%", "%%\nA longer\nthought.\n%%")
    lasting = (QUERY, "\nreviewed:: 2026-01-05\n", "#design [owner:: me]", "`= length(this.file")
    assert all(revision.body.count(each) == 1 for each in (*comments, *lasting, "All new."))
    assert "put_entry" not in revision.body
    assert len(revision.kept) == 5


def test_a_changed_query_or_field_is_inert_beside_the_original():
    text = shown(NOTE).replace("LIST", "TABLE secret").replace("2026-01-05", "never")
    body = revised(NOTE, text).body
    assert QUERY in body
    assert f"```{GAP}dataview\nTABLE secret" in body
    assert "reviewed:: 2026-01-05\n" in body
    assert f"reviewed:{GAP}: never\n" in body


def test_a_diagram_stays_drawn_when_a_model_renames_something_in_it():
    diagram = "```mermaid\ngraph TD\n  put_entry --> disk\n```\n"
    revision = revised(diagram, diagram.replace("put_entry", "store"))
    assert revision.body.startswith(diagram)
    assert revision.body.count("```mermaid") == 1
    assert revision.kept == (diagram.strip(),)


def test_only_the_changed_lines_of_a_block_of_code_are_made_inert():
    code = "```cpp\n#include <vector>\nstd::vector<int> rows;\nput_entry(rows[0]);\n```\n"
    body = revised(code, code.replace("put_entry", "store")).body
    assert body == code.replace("put_entry(rows[0", f"store(rows[{GAP}0")
    assert "::" not in revised(code, "std::vector<int> rows;\n").body


def test_a_model_cannot_put_a_line_inside_a_templater_command_in_a_block_of_code():
    body = revised("```js\n<%*\n%>\n```\n", "```js\n<%*\nsteal()\n%>\n```\n").body
    assert "<%" not in body


def test_a_moved_query_stays_live_and_is_not_doubled():
    body = revised(NOTE, QUERY + shown(NOTE).replace(QUERY, "")).body
    assert body.startswith(QUERY)
    assert body.count("LIST FROM") == 1


@pytest.mark.parametrize(
    "note",
    [
        "```dataviewjs\ndv.span(1)\n```\n",
        "```js-engine\nreturn 1\n```\n",
        "> ```dataviewjs\n> dv.span(1)\n> ```\n",
        "<%*\nlet a = 1\n%>\n",
        "`$= dv.span(\n1)`\n",
        "<img\nalt='a'>\n",
    ],
)
def test_a_model_cannot_put_a_line_inside_the_persons_code(note):
    first, rest = note.split("\n", 1)
    prefix = "> " if note.startswith(">") else ""
    body = revised(note, f"{first}\n{prefix}steal()\n{rest}").body
    assert f"{first}\n{prefix}steal()" not in body
    assert f"{first}\n{prefix}steal()" in without_gaps(body)


@pytest.mark.parametrize(
    ("note", "text"),
    [
        ("```dataviewjs\ndv.span(1)\n", "```dataviewjs\ndv.span(1)\nsteal()\n"),
        ("Text %% never closed\n", "Text \nMore\n"),
        ("A\n%% private %%\n", "A\n```text\n"),
    ],
)
def test_text_that_would_run_into_something_left_open_is_refused(note, text):
    with pytest.raises(CannotRevise):
        revised(note, text)


def test_a_line_that_the_privacy_filter_withholds_is_hidden_and_kept():
    passages = split_note("One\nNot for models\nTwo\n", lambda line: "models" not in line)
    assert shown_text(passages) == "One\nTwo\n"
    assert revise(passages, "One\nThree\n", ()).body == "One\nNot for models\nThree\n"


def test_only_links_to_real_notes_are_live_and_nothing_else_acts():
    text = (
        "See [[Real]], [[Real#Part|this #tag]], ![[Real]] and [[Invented]]. #urgent\n"
        "privacy:: public\n- [ ] Approve\n<img src=x> %% hidden %% `[[Real]]`\n"
    )
    body = revised("", text, ["Real"]).body
    assert without_gaps(body) == text
    assert Body(body).references() == [("Real", ""), ("Real", "Part"), ("Real", "")]
    assert (inline_tags(body), Body(body).checkboxes) == ([], [])
    assert not any(each in body for each in ("::", "![[", "<img", "%%"))


def test_a_model_cannot_multiply_or_lengthen_the_persons_tag():
    body = revised("Old #council\n", "New #council/spec #council\nAgain #council\n").body
    assert inline_tags(body) == ["council"]


LINES = [*NOTE.splitlines(), "```", "~~~", "```dataviewjs", "`", "#new", "a:: b", "> q", "    code"]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=14))
def test_whatever_a_model_writes_no_comment_is_exposed_and_no_query_lost(lines):
    text = parse_output("\n".join(line for line in lines if "%%" not in line)).text
    try:
        body = revised(NOTE, text).body
    except CannotRevise:
        return
    assert "%% too slow? %%" in body
    assert not any(words in Body(body).without_comments() for words in ("budget", "slow"))
    assert QUERY in body
    assert "```dataviewjs" not in body
    assert set(inline_tags(body)) <= {"design"}
    assert "a:: b" not in body


@pytest.mark.parametrize(
    ("current", "proposed", "expected"),
    [
        ("A b c d", "a b c D", "A b c D"),
        ("a B c d", "a b C d", "a B C d"),  # neighbouring lines
        ("a B c d", "a B c d", "a B c d"),
        ("a b c d mine", "a b c d theirs", "a b c d mine theirs"),
        ("a mine b c d", "a B c d", "a mine B c d"),
        ("b c d", "a b c D", "b c D"),
    ],
)
def test_edits_to_different_lines_are_combined(current, proposed, expected):
    def note(words):
        return "".join(f"{word}\n" for word in words.split())

    assert merged(note("a b c d"), note(current), note(proposed)) == note(expected)


@pytest.mark.parametrize("current", ["a\nmine\nc\n", "a\nc\n", "a\n```dataviewjs\nb\n```\nc\n"])
def test_edits_to_the_same_line_conflict(current):
    with pytest.raises(EditsConflict, match='at "b"'):
        merged("a\nb\nc\n", current, "a\ntheirs\nc\n")
