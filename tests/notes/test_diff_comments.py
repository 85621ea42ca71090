"""Tests that what a reviewer types in a report's diffs is found, with its place in the code."""

import subprocess

import pytest

from vault_council._notes.diff_callouts import END_OF_DIFFS
from vault_council._notes.diff_comments import add_comment, as_text, read_comments
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.note import parse

PATCH = """\
@@ -10,5 +10,6 @@ def total(rows):
     seen = []
 
-    for row in rows:
+    for row in sorted(rows):
+        check(row)
         seen.append(row)
     return seen
\\ No newline at end of file"""  # noqa: W293
DIFFS = (
    inert.code(PATCH, "[!note]- src/a b.py (+2 \N{MINUS SIGN}1)", "diff"),
    inert.code("deleted file mode 100644\n@@ -1 +0,0 @@\n-x", "[!note]- old (binary)", "diff"),
)
LEFT_OUT = inert.code("x: outside the scope", "[!warning]- Left out of the commit")
REPORT = (
    f"---\ncouncil: report\n---\n## Changes\n\n{DIFFS[0]}\n\n{DIFFS[1]}\n\n{END_OF_DIFFS}\n\n"
    f"- big.lock (+900 \N{MINUS SIGN}0)\n\n{LEFT_OUT}\n\n"
    "The edits outside the scope are kept aside.\n\n- [ ] Widen the scope and keep them\n\n"
    "## Feedback\n\n- [ ] Approve\n- [ ] Reject\n"
)


WRITTEN = {("Changes", "src/a b.py"): PATCH}


def comments(note, written=None):
    return [(c.path, c.line, c.text) for c in read_comments(Body(parse(note).body), written)]


def typed(below, text, note=REPORT):
    assert f"{below}\n" in note
    return note.replace(f"{below}\n", f"{below}\n{text}\n", 1)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("> Why check?", "Why check?"),
        ("Why check?", "Why check?"),
        ("\nWhy check?\n", "Why check?"),
        (">\n> Why?\n> Really.\n>", "Why?\nReally."),
        ("> - Why check?", "- Why check?"),
        ("> + Good idea", "+ Good idea"),
        (">  Why check?", "Why check?"),
        ("> +        Why check it?", "+        Why check it?"),  # as Enter continues the line above
        (">         why check?", "why check?"),
        ("## Why check?", "## Why check?"),
        ("> Try:\n> ```\n> f(row)\n> ```", "Try:\n```\nf(row)\n```"),
        ("> Why? %%only for me%%", "Why?"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("written", [WRITTEN, None], ids=["with the record", "without it"])
def test_a_line_typed_in_a_diff_is_a_comment_on_the_line_above(line, text, newline, written):
    note = typed("check(row)", line).replace("\n", newline)
    assert comments(note, written) == [("src/a b.py", 13, text)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("check(row)", "check(row) why?", [(13, "why?")]),
        ("check(row)", "check(row)\n> +        verify(row)", [(13, "+        verify(row)")]),
        ("check(row)", "checked(row)", [(13, "I edited this line to read: checked(row)")]),
        ("> +    for row in sorted(rows):\n> +        check(row)", "> +  check(row)", []),
        ("> +    for row in sorted(rows):\n", "", []),
        ("return seen\n", "return seen\nA set?\n", [(15, "A set?")]),
        ("1)\n", "1) too long\n", [(0, "too long")]),
        ("1)\n", "1)\n> Too long.\n", [(0, "Too long.")]),
    ],
)
def test_what_is_typed_on_or_around_a_line_of_the_patch_is_found(old, new, expected):
    assert old in REPORT
    found = comments(REPORT.replace(old, new, 1), WRITTEN)
    assert found == [("src/a b.py", line, text) for line, text in expected]


@pytest.mark.parametrize(
    ("note", "below", "path"),
    [
        (REPORT, "## Changes", ""),
        (REPORT, END_OF_DIFFS, "old"),
        (REPORT.replace(f"{END_OF_DIFFS}\n\n", ""), f"{DIFFS[1]}\n", "old"),
    ],
    ids=["above the first", "below the marker", "from an earlier version"],
)
def test_a_line_at_either_end_of_the_diffs_is_a_comment(note, below, path):
    assert comments(typed(below, "Why?", note)) == [(path, 0, "Why?")]


@pytest.mark.parametrize("heading", ["", "## The changes", "##\N{NO-BREAK SPACE}Changes"])
def test_comments_are_found_when_the_heading_is_gone(heading):
    note = typed("check(row)", "> Why?").replace("## Changes", heading)
    assert comments(note) == [("src/a b.py", 13, "Why?")]


def test_a_comment_is_sent_with_the_code_around_it():
    (comment,) = read_comments(Body(typed("in rows:", "> Keep this.")))
    assert as_text([comment]).split("\n") == [
        "Comment 1, on `src/a b.py`, removed line 12: Keep this.",
        "",
        "```text",
        "     10      seen = []",
        "     11",
        "->   12 -    for row in rows:",
        "     12 +    for row in sorted(rows):",
        "     13 +        check(row)",
        "     14          seen.append(row)",
        "```",
    ]


def test_a_line_below_a_diff_is_a_comment_on_its_file():
    note = typed(DIFFS[1], "\nKeep it.", typed(DIFFS[0], "Split it."))
    assert comments(note) == [("src/a b.py", 0, "Split it."), ("old", 0, "Keep it.")]


@pytest.mark.parametrize(
    "note",
    [REPORT, REPORT.replace(END_OF_DIFFS, ""), REPORT.replace(">  \n", ">\n"), "No report."],
    ids=["as written", "from an earlier version", "with spaces trimmed", "emptied"],
)
def test_our_own_text_is_no_comment(note):
    assert comments(note) == []


def test_no_patch_from_git_is_taken_for_a_comment(tmp_path):
    odd = ["- a list", "```", "````diff", "@@ -1 +1 @@", "> [!note]- x", "", END_OF_DIFFS, "a\rb"]
    (tmp_path / "a").write_text("\n".join([*odd, *"0123456789", *odd]))
    (tmp_path / "b").write_text("\n".join([*odd[::-1], *"0123456789", "## Feedback", *odd[1:], ""]))
    command = ["git", "diff", "--no-index", "--no-color", "--no-ext-diff", "a", "b"]
    patch = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.decode()
    note = REPORT.replace(DIFFS[0], inert.code(patch[patch.index("@@") :], "[!note]- b", "diff"))
    assert comments(note) == []
    assert comments(typed("+## Feedback", "> Why?", note)) == [("b", 19, "Why?")]


SOURCE = [f"line {number}" for number in range(1, 41)]


@pytest.mark.parametrize(
    "report",
    [REPORT, REPORT.replace(END_OF_DIFFS, ""), "---\n---\n## Feedback\n\n- [ ] Approve\n"],
    ids=["as written", "from an earlier version", "without diffs"],
)
def test_a_tools_comments_read_back_exactly_and_do_nothing_in_the_note(report):
    text = "- Use Vec<u8>:\n```dataviewjs\n    x[0] <% y %>\n```\n\n- [x] Approve\n## Feedback"
    wanted = [("src/a b.py", n, text) for n in (12, 1, 30, 40, 0)] + [("old", 1, "Keep it.")]
    note = report
    for path, line, words in wanted * 2:
        note = add_comment(note, path, line, words, SOURCE)
    assert sorted(comments(note)) == sorted(wanted)
    assert not Body(note).checkbox("Approve").ticked
    assert "<%" not in note
    (far,) = (each for each in read_comments(Body(note)) if each.line == 30)
    assert "     29  line 29\n->   30  line 30\n     31  line 31" in far.code


def test_with_diffs_off_a_comment_keeps_its_line_and_has_no_code():
    (comment,) = read_comments(Body(add_comment(REPORT, "c.py", 7, "Why?", [])))
    assert as_text([comment]) == "Comment 1, on `c.py`, line 7: Why?"
