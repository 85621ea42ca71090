"""Tests that replies to a reviewer's comments are matched, and never to the wrong comment."""

import pytest

from vault_council._replies.comment_replies import FEEDBACK, replies_in

PLACES = [("src/cart.py", 12), ("src/cart.py", 40), ("README.md", 0)]
ALL = {1: "Renamed.", 2: "Kept, see f(x).", 3: "Added."}


def laid_out(row, title="## Replies\n", joint="\n"):
    rows = (row.format(n=n, text=text, at=PLACES[n - 1]) for n, text in ALL.items())
    return f"{title}{joint.join(rows)}"


@pytest.mark.parametrize(
    "replies",
    [
        laid_out("{n}. {text}"),
        laid_out("{n}) {text}", "### Responses to review comments\n\n", "\n\n"),
        laid_out("1. {text}", "**Replies:**\n"),
        laid_out("- {text}", "Replies:\n"),
        laid_out("- **{n}.** {text}", "## Review comments\n"),
        laid_out("**{n}. {text}**", "## Addressing feedback\n"),
        laid_out("[{n}] {text}"),
        laid_out("#{n}: {text}"),
        laid_out("- Comment {n}: {text}", ""),
        laid_out("**Comment {n}:** {text}", "", "\n\n"),
        laid_out("Re comment #{n} - {text}", ""),
        laid_out("Comment {n}, on `{at[0]}`, line {at[1]}: {text}"),
        laid_out("* **Comment {n} ({at[0]}:{at[1]})**: {text}"),
        laid_out("### Comment {n}\n\n{text}", "## Replies\n\n", "\n\n"),
        laid_out("| {n} | {text} |", "## Replies\n\n| # | Reply |\n|---|---|\n"),
        laid_out('  {n}: "{text}"', "replies:\n"),
        laid_out('  - "{n}. {text}"', "replies:\n"),
        laid_out("  - comment: {n}\n    reply: {text}", "replies:\n"),
        "## Replies\n1. Comment 3: Added.\n2. Comment 1: Renamed.\n3. Comment 2: Kept, see f(x).",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_replies_are_read_in_any_layout_and_leave_the_summary(replies, newline):
    text = f"Did it:\n1. The cart\n2. The tests\n\n{replies}\n\n## Left to do\n\n1. Nothing"
    found, rest = replies_in(text.replace("\n", newline), PLACES)
    assert found == ALL
    assert rest == "Did it:\n1. The cart\n2. The tests\n\n## Left to do\n\n1. Nothing"


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ("1. A\n3. C", {1: "A", 3: "C"}),
        ("1 and 3: Both.\nFeedback: Yes.", {1: "Both.", 3: "Both.", FEEDBACK: "Yes."}),
        ("Comments 1-2: Both.", {1: "Both.", 2: "Both."}),
        ("1. Two steps:\n   1. a\n   2. b\n3. C", {1: "Two steps:\n1. a\n2. b", 3: "C"}),
        ("1. Two steps:\n- a\n- b\n3. C", {1: "Two steps:\n- a\n- b", 3: "C"}),
        ("1. Now:\n```\n2. x\n```", {1: "Now:\n```\n2. x\n```"}),
        ("1. It takes\n2.5 s now.", {1: "It takes\n2.5 s now."}),
        ("- `cart.py:40`: B\n- README.md - C", {2: "`cart.py:40`: B", 3: "README.md - C"}),
        ("- cart.py: which?\n- Another", {}),
        ("All done.", {}),
        ("1.\n2. (your reply to comment 2, on `src/cart.py`, line 40)\n9. Z", {}),
    ],
)
def test_a_reply_goes_only_to_the_comments_that_it_names(replies, expected):
    assert replies_in(f"## Replies\n{replies}", PLACES)[0] == expected


def test_what_cannot_be_matched_stays_in_the_summary():
    text = "Done.\n\n## Replies\n1. A\n7. Seven\n\nThe tests pass."
    assert replies_in(text, PLACES) == (
        {1: "A"},
        "Done.\n\n## Replies\n7. Seven\n\nThe tests pass.",
    )


def test_with_one_thing_to_answer_a_reply_needs_no_number():
    assert replies_in("Done.\n\n## Reply\nRenamed.", PLACES[:1]) == ({1: "Renamed."}, "Done.")
    assert replies_in("Done.\n\n## Replies\n1. Louder.", []) == ({FEEDBACK: "Louder."}, "Done.")
