"""Tests that our boxes are read as Obsidian, its plugins and people leave them."""

import pytest

from vault_council._notes.replies import WIDEN, Answer, Review, read_answer, read_review
from vault_kit.body import Body
from vault_kit.edit import tick

MARKS = [
    "",
    "  [completion:: 2027-01-04]",
    " [finished on:: 2027-01-04T10:00]",
    " (completion:: 2027-01-04)",
    " ^a1b2",
    " ^482913",
    " ✅ 2027-01-04",
    " ✅ [[2027-01-04]]",
    " ✅ 2027-01-04 ^a1b2",
    " ^a1b2 \r",
]
NAMES = ["", " (T-012)"]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("name", NAMES)
def test_what_a_plugin_adds_to_a_box_changes_nothing(mark, name):
    def boxes(*labels):
        return "".join(f"- [x] {label}{name}{mark}\n" for label in labels)

    report = f"## Race\n\n{boxes('Pick codex')}\n## Changes\n\n{boxes(WIDEN)}\n## Feedback\n\n"
    assert read_review(Body(report + boxes("Approve", "Reject"))) == Review(
        approve=True, reject=True, pick="codex", widen=True
    )
    options = ("Pin it to ^4", "Send it as (UTF-8)", "Use [std::vector]")
    question = f"## Options\n\n{boxes(*options)}\n## Answer\n\n{boxes('Send', 'Remember this')}"
    assert read_answer(Body(question), "T-012") == Answer(options, send=True, remember=True)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("joint", [" ", ", ", ": ", " - ", " \N{EM DASH} "])
def test_words_on_the_line_of_a_box_count_as_feedback(name, joint):
    note = f"- [x] Approve{name}{joint}add docs later ✅ 2027-01-04\n\n## Feedback\n\nNice.\n"
    assert read_review(Body(note)) == Review(approve=True, feedback="Nice.\n\nadd docs later")


def test_a_box_of_the_users_own_approves_nothing():
    note = "- [ ] Approve (T-1)\n\n## Feedback\n\n- [x] Approve button is grey\n"
    assert read_review(Body(note)) == Review(feedback="- [x] Approve button is grey")


def test_an_option_is_never_taken_for_the_box_of_the_same_words():
    note = "## Options\n\n- [ ] Send\n- [x] Remember this host\n\n## Answer\n\n- [ ] Send\n"
    assert read_answer(Body(note)) == Answer(("Remember this host",))
    assert read_answer(Body(tick(note, "Send"))) == Answer(("Remember this host",), send=True)


def test_lines_typed_around_the_boxes_count_as_feedback():
    note = (
        "A plugin's banner\n# T-1: Add c\n\n> [!success] Done.\n> **Size:** 1 file\n\n"
        "- [ ] Approve (T-1)\n- [x] Reject (T-1)\n- [ ] \nToo slow.\n\n"
        "To reject, first type under [[#Feedback]].\nAnd too long.\n\n## Feedback\n"
    )
    assert read_review(Body(note)) == Review(reject=True, feedback="Too slow.\n\nAnd too long.")
