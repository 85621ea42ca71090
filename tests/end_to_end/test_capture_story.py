"""A line in a daily note becomes a merged change, under `council watch`."""

import json
import os
import subprocess
import sys
import time

import pytest

from tests.support.world import NoteFile, wait_for

pytestmark = pytest.mark.long

MORNING = "# Monday\n\nSlept badly.\n\n- [ ] Call the dentist\n"
DETAILS = "\n\t```sh\n\tcp .council/TASK.md c\n\t```\n"


def save(note, text):
    """As Obsidian does: the whole note, written in place."""
    note.path.parent.mkdir(exist_ok=True)
    with note.path.open("w", encoding="utf-8", newline="") as file:
        file.write(text)


def type_on(note, text, *more):
    """Obsidian saves during typing, whether or not a word is complete."""
    for keys in more:
        save(note, text := text + keys)
        time.sleep(1)
    return text


def test_from_a_daily_note_to_a_merge(world):
    def tasks():
        return [NoteFile(file) for file in world.vault.glob("Council/app/Tasks/*.md")]

    world.configure(folders=["Daily"], capture="ready")
    monday, tuesday = world.note("Daily/2027-01-04.md"), world.note("Daily/2027-01-05.md")
    task = world.note("Council/app/Tasks/Add the file c.md")
    link = " [[Council/app/Tasks/Add the file c|→ T-001]]"
    with world.watching():
        # The person pauses in the middle of a word.
        half = type_on(monday, MORNING, "- [ ] #cou", "ncil Add th", "e fi")
        wait_for(lambda: "→ T-001" in monday.text, "the link")
        assert [each["status"] for each in tasks()] == ["draft"]

        # The editor had the note open, and saves over our link.
        typed = type_on(monday, half, "le c", " ⏫ 📅 2027-01-08", DETAILS)
        wait_for(lambda: link in monday.text, lambda: monday.text)
        assert monday.text == typed.replace(" ⏫", f"{link} ⏫")
        assert (task["priority"], task["due"]) == ("high", "2027-01-08")

        # The next morning a plugin moves the line, without its link.
        save(tuesday, f"# Tuesday\n\n{typed.removeprefix(MORNING)}")
        save(monday, MORNING)
        world.wait(task, status="review", captured_from="[[Daily/2027-01-05|2027-01-05]]")
        world.report(task).tick("Approve")
        world.wait(task, status="merged")
        wait_for(lambda: "[x]" in tuesday.text, "the tick")

    line = f"- [x] #council Add the file c{link} ⏫ 📅 2027-01-08"
    assert (monday.text, tuesday.text) == (MORNING, f"# Tuesday\n\n{line}{DETAILS}")
    assert [each.path for each in tasks()] == [task.path]
    brief = world.git("show", "main:c")
    assert "Add the file c" in brief
    assert not any(word in brief for word in ("Slept", "dentist", "Tuesday"))


def test_init_offers_the_daily_notes_and_run_waits_for_typing_to_stop(world):
    (world.vault / ".obsidian").mkdir()
    (world.vault / ".obsidian/daily-notes.json").write_text(json.dumps({"folder": "My days/"}))
    said = world.council("init", "--vault", world.vault, "--name", "app", cwd=world.repo)
    assert 'add "My days" to `folders`' in said
    assert world.project["folders"] is None

    ours, terminal = pytest.importorskip("pty").openpty()
    os.write(ours, b"y\n")
    init = [sys.executable, "-m", "vault_council", "init", "--vault", world.vault, "--no-snippet"]
    streams = {"stdin": terminal, "stdout": terminal}
    subprocess.run([*init, "--name", "app"], cwd=world.repo, check=True, **streams)
    os.close(terminal)
    os.close(ours)
    assert world.project["folders"] == ["My days"]
    note = world.note("My days/2027-01-04.md").write("- [ ] Add c #council\n", just_now=True)
    world.council("run", "--vault", world.vault)
    assert "→ T-001" in note.text
    assert world.statuses() == {"T-001": "draft"}
    said = world.council("init", "--vault", world.vault, "--name", "lib", cwd=world.repo)
    assert "It is listed by app too" in said
