import pytest

from vault_council._outdated.rules.baselines import MAX_BASELINES, baselines
from vault_council._outdated.rules.doubts import (
    Boxes,
    DoubtStep,
    NoteState,
    as_property,
    from_property,
    in_words,
    next_step,
)
from vault_council._outdated.rules.findings import Removal, RemovalKind
from vault_council._outdated.rules.report_privacy import without_private_entries
from vault_kit import inert
from vault_kit.body import Body


def test_removals_are_stored_inert_and_read_back_whole():
    removals = (
        Removal(RemovalKind.PATH, "a.py", "<% x %> | ü/a.py", "`$= b`.py"),
        Removal(RemovalKind.VALUE, "MAX_ROWS", "a.py"),
    )
    lines = as_property(removals)
    assert all(map(inert.is_plain, lines))
    assert from_property([*lines, "damaged", "thing | a | b"]) == removals


def test_a_sentence_names_three_and_counts_the_rest():
    removals = [Removal(RemovalKind.VALUE, name, "x") for name in "abcde"]
    assert in_words(removals).startswith("names `a`, `b`, `c` and 2 more, which")
    assert in_words(removals[:1]).startswith("names `a`, which")


@pytest.mark.parametrize(
    ("status", "ticked", "has_task", "note", "step"),
    [
        ("open", "", False, NoteState.UNCHANGED, DoubtStep.NOTHING),
        ("open", "", False, NoteState.EDITED, DoubtStep.REWRITE),
        ("open", "", False, NoteState.CORRECTED, DoubtStep.WITHDRAW),
        ("open", "still TRUE, I checked", False, NoteState.UNCHANGED, DoubtStep.SHOW_BOXES),
        ("confirmed", "Still true ✅ 2026-01-01", False, NoteState.EDITED, DoubtStep.NOTHING),
        ("confirmed", "", False, NoteState.UNCHANGED, DoubtStep.SHOW_BOXES),
        ("open", "Draft an update", False, NoteState.EDITED, DoubtStep.DRAFT_UPDATE),
        ("updating", "Draft an update", True, NoteState.UNCHANGED, DoubtStep.NOTHING),
        ("updating", "Draft an update", True, NoteState.EDITED, DoubtStep.WITHDRAW),
        ("updating", "", True, NoteState.UNCHANGED, DoubtStep.SHOW_BOXES),
        ("done", "", False, NoteState.EDITED, DoubtStep.NOTHING),
    ],
)
def test_the_next_step(status, ticked, has_task, note, step):
    boxes = Boxes.of(Body(f"- [ ] Still true\r\n- [X] {ticked}\r\n"))
    assert next_step(status, boxes, has_task=has_task, note=note) is step


def test_each_note_is_compared_with_the_code_at_its_last_edit():
    history = [(30, "c"), (99, "b"), (10, "a")]  # the date of b is wrong
    edited_at = {"oldest": 5, "after a": 15.5, "after c": 31}
    assert baselines(edited_at, history) == {"a": ["oldest", "after a"]}


def test_too_many_baselines_are_merged_into_later_ones():
    history = [(n, n) for n in reversed(range(100))]
    groups = baselines({n: n + 1 for n in range(90)}, history)
    assert len(groups) == MAX_BASELINES
    assert sorted(note for notes in groups.values() for note in notes) == list(range(90))
    assert all(commit >= max(notes) for commit, notes in groups.items())


def test_a_private_entry_leaves_no_trace_in_the_report():
    def report(*names):
        entries = "".join(f"- [[{name}]]\n  - Line 1: about {name}\n" for name in names)
        section = f"## Outdated notes\n\n{entries}\n" if names else ""
        return f"## Summary\n\nDone.\n\n{section}## Changes\n"

    for names in (["Open", "Secret"], ["Secret", "Open"], ["Open"]):
        assert without_private_entries(report(*names), "Open".__eq__) == report("Open")
    assert without_private_entries(report("Secret"), "Open".__eq__) == report()
