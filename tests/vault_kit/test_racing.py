"""We write while an editor does."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from tests.vault_kit import racing_editor
from vault_kit import writer as vault_writer
from vault_kit._rescue import with_lines
from vault_kit.edit import set_properties
from vault_kit.writer import Writer

NOTE = "---\nn: 0\n---\none\ntwo\n"


def is_open(file):
    for handle in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if os.readlink(handle) == str(file):
                return True
    return False


@pytest.fixture
def note(tmp_path):
    (tmp_path / "Note.md").write_text(NOTE)
    return tmp_path / "Note.md"


@pytest.fixture
def as_on_windows(monkeypatch):
    """A file that is open, by us or by the editor in the test, cannot be replaced."""
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("the imitation needs /proc")
    replace = Path.replace

    def refusing(staged, file):
        if is_open(file):
            raise PermissionError(13, "Access is denied")
        return replace(staged, file)

    monkeypatch.setattr(vault_writer, "OPEN_FILES_STAY", True)
    monkeypatch.setattr(Path, "replace", refusing)


def set_n(number):
    return lambda text: set_properties(text, {"n": number})


@pytest.mark.parametrize("way", racing_editor.WAYS)
def test_an_editor_that_saves_every_few_milliseconds_loses_no_line(tmp_path, way):
    outcome = racing_editor.race(tmp_path, way, 400)
    assert outcome.writes
    assert (outcome.lost, outcome.repeated) == (0, 0)


def test_a_late_save_does_not_undo_a_later_one(note):
    writer = Writer(note.parent, 0.2)
    with note.open("r+") as editor:
        writer.update(note.name, set_n(1))
        editor.write(NOTE.replace("two", "late\ntwo"))
    note.write_text(note.read_text() + "later\n")
    writer.update(note.name, set_n(2))
    writer.close()
    assert note.read_text() == "---\nn: 2\n---\none\nlate\ntwo\nlater\n"


def test_a_late_property_in_a_note_that_has_moved_on_goes_to_a_copy(note):
    writer, late = Writer(note.parent, 0.2), NOTE.replace("n: 0", "n: 0\nstatus: cancelled")
    with note.open("r+") as editor:
        writer.update(note.name, set_n(1))
        editor.write(late)
    note.write_text("Something else\n")
    writer.close()
    assert [copy.read_text() for copy in note.parent.glob("Note (conflict *")] == [late]
    assert note.read_text() == "Something else\n"


def test_a_burst_of_other_writes_does_not_cut_the_hold_short(note, monkeypatch):
    monkeypatch.setattr(vault_writer, "_MAX_HELD_FILES", 3)
    writer, other = Writer(note.parent), note.with_name("Other.md")
    with note.open("a") as editor:
        writer.update(note.name, set_n(1))
        for number in range(5):
            (other := other.with_stem(f"Other {number}")).write_text(NOTE)
            os.utime(other, (0, 0))
            writer.update(other.name, set_n(1))
        editor.write("late\n")
    writer.close()
    assert note.read_text() == "---\nn: 1\n---\none\ntwo\nlate\n"


@pytest.mark.parametrize(
    ("now", "late", "expected"),
    [
        ("a\nb\nc\n", "a\nb\nc\n", "a\nb\nc\n"),
        ("a\nb\nc", "a\nb\n\nx\n", "a\nb\nc\n\nx\n"),
        ("a\nb\nc", "a\nx\nb\n", "a\nx\nb\nc"),
        ("a\r\nb", "a\nb\nb\n", "a\r\nb\r\nb\r\n"),
        ("z\n", "x\na\nb\n", "z\nx\n"),
        ("b\n", "a\nb\nx", "b\nx\n"),
    ],
)
def test_only_the_lines_that_a_late_save_added_are_put_back(now, late, expected):
    assert with_lines(now, "a\nb\n", late) == expected


def test_on_windows_a_note_that_is_open_is_left_for_later(note, as_on_windows):
    writer = Writer(note.parent, 0)
    with note.open("a"), pytest.raises(PermissionError):
        writer.update(note.name, set_n(1))
    assert note.read_text() == NOTE
    writer.update(note.name, set_n(1))
    writer.close()
    assert (note.read_text(), os.listdir(note.parent)) == (set_n(1)(NOTE), [note.name])


def test_on_windows_a_save_just_before_the_replacement_survives(note, as_on_windows, monkeypatch):
    def after_a_save(staged, file, replace=Path.replace):
        monkeypatch.setattr(Path, "replace", replace)
        with note.open("a") as editor:
            editor.write("late\n")
        return replace(staged, file)

    monkeypatch.setattr(Path, "replace", after_a_save)
    writer = Writer(note.parent, 0)
    writer.update(note.name, set_n(1))
    writer.close()
    assert (note.read_text(), os.listdir(note.parent)) == (set_n(1)(NOTE) + "late\n", [note.name])
