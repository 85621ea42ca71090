"""Inputs on which similar tools fail, through the whole loop. test_notes.py has the others."""

import errno
import time

from tests.support.world import mtimes, wait_for
from vault_council._daemon import loop
from vault_kit import _files


def test_a_note_saved_every_two_seconds_is_not_written_to_meanwhile(world):
    with world.watching():
        task = world.task("Typing", "touch c")
        typed = task.text
        for _ in range(4):
            typed += "more "
            task.write(typed, just_now=True)
            saved_at = task.path.stat().st_mtime
            time.sleep(2)
            # On a machine so busy that we overslept, the typist has stopped.
            assert task.text == typed or task.path.stat().st_mtime > saved_at + 2.9
        world.wait(task, status="review", attempt="1")
    assert task.text.endswith("more " * 4)


def test_conflict_markers_in_a_running_task_do_not_cancel_it(world):
    task = world.task("Slow", "hold; touch c")
    with world.watching():
        world.wait(task, status="running")
        sound = task.text
        task.write(broken := sound + "<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> origin\n")
        notice = world.note("Council/app/Inbox/Cannot be read - Slow.md")
        wait_for(notice.path.exists)
        assert f"line {sound.count(chr(10)) + 1}" in notice.text
        world.let_go("T-001")
        world.wait(world.report({"id": "T-001"}, 1), outcome="done")
        assert task.text == broken
        task.write(sound)
        world.wait(task, status="review", attempt="1")


def test_a_note_that_breaks_just_before_our_edit_is_edited_once_it_is_fixed(world, monkeypatch):
    task = world.task("Draft", status="draft")
    sound, real_decide = task.text, loop.decide

    def decide_and_then_break_it(facts, now):
        monkeypatch.setattr(loop, "decide", real_decide)
        task.write(sound + "<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> origin\n")
        return real_decide(facts, now)

    daemon = loop.Daemon(world.home)
    try:
        monkeypatch.setattr(loop, "decide", decide_and_then_break_it)
        daemon.step(time.time(), daemon._catch_up(must_succeed=True))
        assert "T-001" not in task.text
        task.write(sound)
        daemon.vault.refresh("Council/app/Tasks/Draft.md")
        daemon.step(time.time(), {"Council/app/Tasks/Draft.md"})
    finally:
        daemon.close()
    assert task["id"] == "T-001"


def test_notes_that_cannot_be_fetched_get_one_warning_each_and_are_tried_again(world, monkeypatch):
    def stalling(root, path, read=_files.read):
        if path.endswith("Stalled.md"):  # and so does the notice about it
            raise OSError(errno.EDEADLK, "Resource deadlock avoided")
        return read(root, path)

    world.run()
    plan = world.note("Council/app/Plan.md").write("---\nstatus: ready\n---\n- [ ] Step\n")
    board, task = world.note("Council/app/Board.md"), world.task("Stalled", "touch c")
    stubs = {n: n.path.rename(n.path.with_name(f".{n.path.name}.icloud")) for n in (plan, board)}
    with monkeypatch.context() as patch:
        patch.setattr(_files, "read", stalling)
        world.run()
        before = mtimes(world.vault)
        world.run()
    assert mtimes(world.vault) == before
    assert not any(note.path.exists() for note in stubs)
    told = "".join(notice.text for notice in world.inbox("notice"))
    assert (told.count("iCloud has not"), told.count("deadlock"), task["id"]) == (1, 1, None)
    for note, stub in stubs.items():
        stub.rename(note.path)
    world.run()
    assert (plan["status"], task["status"], world.inbox("notice")) == ("review", "review", [])


def test_a_bare_link_means_the_note_beside_the_task(world):
    world.configure(folders="long")
    world.note("x/Spec.md").write("The shorter path.")
    world.note("long/Spec.md").write("The same folder.")
    world.note("long/Task.md").write('---\ncouncil: task\nproject: "[[app]]"\n---\n[[Spec]]')
    brief = world.council("context", "long/Task")
    assert ("The same folder." in brief, "The shorter path." in brief) == (True, False)


def test_titles_that_come_to_the_same_name_get_distinct_files(world):
    items = ("a/b", "A:B", "a#b?", "日本語", "設計", "???", "CON")
    boxes = "".join(f"- [ ] {title}\n" for title in items)
    world.note("Council/app/Plan.md").write(f"---\nstatus: ready\n---\n{boxes}")
    world.run()
    names = {file.stem for file in world.vault.glob("Council/app/Tasks/*")}
    assert names == {"a b", "A B 2", "a b 3", "日本語", "設計", "Untitled", "_CON"}
