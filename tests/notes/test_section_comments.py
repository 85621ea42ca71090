"""Tests that what is typed outside a report's diffs is found, and that nothing of ours is."""

from types import SimpleNamespace

import pytest

from vault_council._notes.diff_callouts import END_OF_DIFFS, OTHER_TEXT, without_patches
from vault_council._notes.replies import read_review
from vault_council._notes.report_summary import summary_in
from vault_council._resources import render
from vault_council._tasks.drafts.filing import Draft
from vault_council._tasks.proof.record import ProofEnding, ProofResult
from vault_council._tasks.record import GateResult
from vault_kit import inert
from vault_kit.body import Body

DIFF = inert.code("@@ -0,0 +1 @@\n+x = 1", "[!note]- a.py (+1 \N{MINUS SIGN}0)", "diff")
REPORT = f"""\
### T-001: Add x

> [!success] Done, and the gates passed.
> **Proof:** The new tests are being run without the change.

- [ ] Approve (T-001)
- [ ] Reject (T-001)

To reject, first type under [[#Feedback]] or in a diff.

## Summary

> It adds x.

## Criteria

- It is quick
  - No evidence was given.

## Changes

{DIFF}

{END_OF_DIFFS}

- uv.lock (+900 \N{MINUS SIGN}0)

## Follow-ups

- [[Tasks/Add y|Add y]]

## Knowledge

- Withheld, as too private: [[Salaries]]. To allow a note, lower its `privacy`. ^withheld

## Routing

shell · 3 s

"""
WRITTEN = {OTHER_TEXT: without_patches(f"{REPORT}\n> [!info] Running\n")}


def comments(old, new):
    assert old in REPORT
    review = read_review(Body(f"{REPORT}## Feedback\n".replace(old, new, 1)), WRITTEN)
    assert review.feedback == ""
    return review.comments


@pytest.mark.parametrize(
    ("after", "typed", "section", "text"),
    [
        ("gates passed.", "\n> Which gates?", "Headline", "Which gates?"),
        ("in a diff.", " Too slow!", "Headline", "Too slow!"),
        ("It adds x.", "\n\nWhy x?\n\nAnd not y?", "Summary", "Why x?\n\nAnd not y?"),
        ("was given.", "\n  - Time it.", "Criteria", "- Time it."),
        ("was given.", " Then give some.", "Criteria", "Then give some."),
        ("was given.", " Give some. %% to myself %%", "Criteria", "Give some."),
        ("was given.", "\n\n## Mine\nRunning it fails.", "Criteria", "## Mine\nRunning it fails."),
        (END_OF_DIFFS, "\n\nSplit it.", "Changes", "Split it."),
        ("900 \N{MINUS SIGN}0)", "\n\n![[Pasted image.png]]", "Changes", "![[Pasted image.png]]"),
        ("Add y]]", " Do it now, see [[Plan]].", "Follow-ups", "Do it now, see [[Plan]]."),
        ("3 s", "\nThe new tests pass without the change.", "Routing", None),
    ],
)
def test_what_is_typed_in_any_section_is_a_comment(after, typed, section, text):
    (comment,) = comments(after, after + typed)
    assert (comment.section, comment.text) == (section, text or typed.strip())


def test_a_comment_comes_with_our_lines_above_it():
    (comment,) = comments("was given.", "was given.\nTime it.")
    assert comment.code == "   - It is quick\n->   - No evidence was given."


def test_a_comment_in_a_diff_is_not_read_twice():
    (comment,) = comments("> +x = 1", "> +x = 1\n> Why 1?")
    assert (comment.path, comment.line, comment.section) == ("a.py", 1, "")


@pytest.mark.parametrize("typed", [" Use it.", "\nUse it."])
def test_a_comment_does_not_name_a_withheld_note(typed):
    (comment,) = comments(" ^withheld", f" ^withheld{typed}")
    assert "Use it." in comment.text
    assert "Salaries" not in comment.text + comment.code


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[[Salaries]]", "[[People/Pay|Pay]]"),
        ("[[Tasks/Add y|Add y]]", "[Add z](Tasks/Add%20z.md)"),
        ("- It is quick\n  - No", "* It is quick\n\t* No"),
        ("## Follow-ups", "## Follow-Ups"),
        ("### T-001", "# T-001 attempt 1\n\n![[banner.png]]\n\n### T-001"),
        ("[ ] Approve (T-001)", "[x] Approve (T-001) ✅ 2027-01-04"),
        ("[!success] Done", "[!warning] Tests pass without the change\n> **Also:** Flaky\n> Done"),
        ("It adds x.", "It adds x, and tests it."),
        ("> It adds x.", "My own summary."),
        ("was given.", "was given.\n%%\nOnly for me.\n%%"),
    ],
)
def test_what_plugins_restyle_or_we_redraw_is_no_comment(old, new):
    assert comments(old, new) == ()


def later_sections():
    passed = GateResult(command="make", passed=True)
    checks = [passed, passed.replace(passed=False, output="No.", caveat="Slow.")]
    for ending in ProofEnding:
        result = ProofResult(ending=ending, tests=("test_a.py",), command="make", output="No.")
        values = {"Ending": ProofEnding, "base": "main", "stack": [], "outputs": True}
        yield render("notes/proof.md", result=result, **values)
    for outcome in ("done", "failed"):
        reply = SimpleNamespace(outcome=outcome, shown="Fine.", executor="codex", why="It is down.")
        yield render("notes/opinion.md", reply=reply, opinion="approve")
    yield render("notes/sent-back.md", reason="It conflicts.", checks=checks, outputs=True)
    yield render("notes/flaky-at-merge.md", checks=checks)


def test_a_section_that_we_add_later_is_no_comment_but_can_be_typed_in():
    for section in filter(None, later_sections()):
        assert comments("## Changes", f"{section}## Changes") == ()
        typed = comments("## Changes", f"{section}That is wrong.\n\n## Changes")
        assert [each.text for each in typed] == ["That is wrong."] or "at the merge" in section


def test_the_summary_is_the_quote_however_far_down_it_is():
    report = REPORT.replace("## Summary\n", f"{DIFF * 500}\n## Summary\n\nAsk Legal.\n")
    assert summary_in(report) == "It adds x."
    assert summary_in(REPORT.replace("> It adds x.", "Mine. %% Hush. %%")) == "Mine."


def test_a_drafts_name_gives_no_note_that_links_it_a_due_date():
    assert Draft("Release 📅 2027-01-08", "", "a.md", "public").name == "Release 2027-01-08"
