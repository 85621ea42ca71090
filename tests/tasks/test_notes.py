"""Notes as people type, copy, move, break and delete them; and settings."""

import time

import pytest

from tests.support.world import make_repo, wait_for


@pytest.mark.parametrize(
    "header",
    [
        "\ufeff---\r\nStatus: Ready\r\ncontent: x\r\nScope: c\r\n---\r\n",
        "---\nstatus:\n  - ready\nscope: [c]\ndepends on:\n---\n",
        '---\nstatus: "READY "\nowner: "ana" # ask first\ndue: 2026-05-04\nat: 12:30\n---\n',
    ],
)
def test_an_untidy_note_works_and_keeps_its_other_bytes(world, header):
    body = "```sh\ntouch c\n```"
    task = world.note("Council/app/Tasks/Untidy.md").write(header + body)
    world.run()
    assert task["status"] == "review"
    assert task.text.endswith(body)
    for line in header.splitlines(keepends=True):
        assert "ready" in line.lower() or line.startswith("status") or line in task.text


def test_a_plain_note_in_tasks_is_a_draft(world):
    task = world.note("Council/app/Tasks/Idea.md").write("hello")
    world.run()
    assert (task["id"], task["attempt"]) == ("T-001", None)
    assert task.text.count("---") == 2
    assert task.text.endswith("---\nhello")


@pytest.mark.parametrize(
    ("broken", "line"),
    [("status: ready\nscope: *.py", 3), ("<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> x", 2)],
)
def test_a_broken_note_is_named_and_untouched_while_others_go_on(world, broken, line):
    bad = world.note("Council/app/Tasks/Bad.md").write(f"---\n{broken}\n---\n")
    good = world.task("Good", "touch c")
    world.run()
    assert bad.text == f"---\n{broken}\n---\n"
    assert good["status"] == "review"
    (notice,) = world.inbox("notice")
    assert "Bad.md" in notice.text
    assert f"line {line}" in notice.text
    bad.write("fixed")
    world.run()
    assert world.inbox("notice") == []


@pytest.mark.parametrize(
    ("name", "gap"), [("scope", ""), ("scope", "\u00a0"), ("depends_on", "\u00a0")]
)
def test_a_list_whose_dashes_lack_their_space_is_named_and_starts_nothing(world, name, gap):
    world.executor()
    header = f"council: task\nstatus: ready\n{name}:\n  -{gap}a.txt\n  -{gap}b.txt"
    task = world.note("Council/app/Tasks/Pasted.md").write(f"---\n{header}\n---\nDo it.\n")
    world.run()
    assert f"`{name}` is invalid: in a list, each dash needs an ordinary space" in task["why"]
    assert not world.git("branch", "--list", "council/*")


def test_breaking_or_renaming_a_note_does_not_cancel_its_work(world):
    task = world.task("Slow", "hold; touch c")
    with world.watching():
        world.wait(task, status="running")
        sound = task.text
        task.write(sound.replace("status: running", "status: [running"))
        wait_for(lambda: world.inbox("notice"))
        task.write(sound)
        moved = world.note("Council/app/Tasks/Later/Renamed.md")
        moved.path.parent.mkdir()
        task.path.rename(moved.path)
        world.let_go("T-001")
        world.wait(moved, status="review", attempt="1")
        wait_for(lambda: "Renamed" in world.report(moved)["task"])


def test_a_note_that_is_being_typed_in_is_not_written_to_but_its_work_starts(world):
    with world.watching():
        task = world.task("Typing", "touch c")
        typed = task.text
        report = world.note("Council/app/Reports/T-001 attempt 1.md")
        while not (report.path.exists() and report["outcome"] == "done"):
            typed += "more "
            task.write(typed, just_now=True)
            time.sleep(0.1)
            assert task.text == typed
        world.wait(task, status="review", attempt="1")
    assert task.text.endswith(typed.split("---\n")[-1])


def test_a_copy_runs_only_once_its_id_is_cleared(world):
    task = world.task("Original", "echo x >> c")
    world.run()
    copy = world.note("Council/app/Tasks/A copy.md").write(task.text).set(status="ready")
    world.run()
    assert (task["attempt"], copy["status"]) == ("1", "ready")
    assert "T-001" in world.inbox("notice")[0].text
    copy.set(id=None)
    world.run()
    assert (copy["id"], copy["status"], task["attempt"]) == ("T-002", "review", "1")


def test_the_id_of_a_deleted_task_is_not_used_again(world):
    task = world.task("Same name", "touch c")
    world.run()
    task.path.unlink()
    world.note("Council/app/Reports/T-001 attempt 1.md").path.unlink()
    world.run()
    task = world.task("Same name", "touch d")
    world.run()
    assert (task["id"], task["status"], task["attempt"]) == ("T-002", "review", "1")


def test_dependencies_wait_for_every_merge_and_name_what_is_wrong(world):
    a, b = world.task("A", "touch a"), world.task("B", "touch b")
    both = world.note("Council/app/Tasks/Both.md").write(
        "---\nstatus: ready\ndepends_on:\n- [[A]]\n- - - B\n---\n```sh\ncat a b || exit\n```\n"
    )
    broken = world.task("Broken", depends_on="[[Nowhere]]")
    egg, _ = world.task("Egg", depends_on="[[Hen]]"), world.task("Hen", depends_on="[[Egg]]")
    world.run()
    assert "Nowhere, which does not exist" in broken["why"]
    assert "cycle" in egg["why"]
    world.merge(a)
    assert both["why"] == f"Queued: waiting for {b['id']} to merge."
    world.merge(b)
    assert (both["status"], both["attempt"]) == ("review", "1")
    assert "- [[A]]\n- - - B\n" in both.text


def test_projects_share_a_vault_and_notes_join_from_listed_folders(world):
    repo = make_repo(world.folder / "site", {"index.html": ""})
    world.add_project("site", repo)
    world.configure(folders="Work")
    own = world.task("Style", "touch site.css", project="site")
    text = '---\ncouncil: task\nproject: "[[app]]"\nstatus: ready\n---\n```sh\ntouch c\n```\n'
    joined, stray = world.note("Work/Joined.md").write(text), world.note("Stray.md").write(text)
    mine = world.note("Work/Mine.md").write("---\ntype: task\nstatus: ready\n---\n")
    world.run()
    assert own["status"] == joined["status"] == "review"
    assert (stray.text, mine["id"]) == (text, None)
    assert "Stray" in world.inbox("notice")[0].text
    own.set(status="approved")
    world.run()
    assert (repo / "site.css").exists()


def test_a_changed_command_waits_for_allow_and_a_harmless_setting_does_not(world):
    world.configure(gates="true")
    world.project.set(gates="test ! -e c", max_parallel=0)
    task = world.task("Any", "touch c")
    world.run()
    assert "max_parallel is 0" in task["why"]
    assert "`gates`" in world.inbox("notice")[0].text
    world.project.set(max_parallel=1)
    world.run()
    assert task["status"] == "review"

    assert 'gates: ["test ! -e c"]  (was ["true"])' in world.council("allow", ok=False)
    world.council("allow", "--yes")
    task.set(status="ready")
    world.run()
    assert task["status"] == "failed"
    assert world.inbox("notice") == []


def test_a_new_executor_note_runs_nothing_until_it_is_allowed(make_world):
    world = make_world()
    world.note("Council/Executors/new.md").write("---\nadapter: command\ncommand: 'true'\n---\n")
    task = world.task("Any")
    world.run()
    assert (task["status"], task["attempt"]) == ("queued", None)
    assert "council allow" in task["why"]


@pytest.mark.parametrize("setting", [{"host": "another-laptop"}, {"format": 2}])
def test_a_project_of_another_machine_or_a_newer_version_is_left_alone(world, setting):
    world.project.set(**setting)
    task = world.task("Any", "touch c")
    before = task.text
    world.run()
    assert task.text == before
    assert next(iter(setting)) in world.council("status")


def test_a_local_only_task_reaches_only_an_executor_cleared_for_it(world):
    task = world.task(
        "Private", "cp .council/TASK.md c", "Do it. %% aside %%", privacy="Local only"
    )
    world.run()
    assert "may not see local-only" in task["why"]
    world.executor("trusted", privacy="local-only")
    world.run()
    assert (task["executor"], world.report(task)["privacy"]) == ("trusted", "local-only")
    assert "aside" not in world.git("show", "council/T-001:c")


def test_a_note_that_icloud_has_evicted_is_neither_deleted_nor_made_anew(world):
    task = world.task("Evicted", "touch c")
    world.run()
    stub = task.path.rename(task.path.with_name(".Evicted.md.icloud"))
    world.run()
    world.run()
    assert not task.path.exists()
    (notice,) = world.inbox("notice")
    assert "iCloud" in notice.text
    stub.rename(task.path)
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
