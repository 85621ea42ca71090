"""Gates in a real project: secrets, shared services, monorepos and a red base."""

import pytest

from tests.support.world import commit, wait_for
from vault_council._core.secrets import values_in


@pytest.fixture
def shared(world):
    """A folder that stands for a database: every job can write there."""
    (folder := world.folder / "shared").mkdir()
    world.configure(sandbox_write=str(folder))
    return folder


def test_gate_files_reach_only_the_gates_and_their_values_reach_nobody(world):
    (world.repo / "api").mkdir()
    (world.repo / "api/local.ini").write_text(
        "URL=db://app:hunter2@host/db # mine\nPASSWORD=pw12\n"
    )
    world.configure(
        gate_files="*/local.ini, absent.env",
        gates="cat api/local.ini && echo hun''ter2 is wrong && test ! -e bad",
    )
    task = world.task("Any", "again && rm bad || touch bad; ls -R > seen; cp .council/TASK.md told")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    failed = world.report(task, 1).text
    assert "[secret] is wrong" in failed
    assert "gate_files names absent.env" in failed
    assert "local.ini" not in world.git("show", "council/T-001:seen")
    shown = failed + world.git("show", "council/T-001:told")
    shown += world.council("logs", "T-001") + world.council("logs", "T-001", "--attempt=1")
    assert not [value for value in ("hunter2", "pw12") if value in shown]


def test_values_that_would_match_anywhere_are_left():
    found = values_in(['# a comment line\nexport KEY="abcd efgh ij" # why\nPORT=5432\nON=true\n'])
    assert "abcd efgh ij" in found
    assert not found & {"5432", "true", "# a comment line"}


def test_teardown_follows_every_setup_whatever_happens(world, shared):
    world.configure(
        setup=f"mkdir {shared}/db$COUNCIL_SLOT",
        teardown=["false", f"rmdir {shared}/db$COUNCIL_SLOT && echo >> {shared}/count"],
        gates=[f"test -d {shared}/db$COUNCIL_SLOT -a ! -e bad", "test ! -e slow || sleep 600"],
    )
    good = world.task("Good", "again && rm bad || touch bad")
    held, slow = world.task("Held", "hold"), world.task("Slow", "touch slow")
    with world.watching():
        world.wait_until_holding("T-002")
        wait_for((world.home.jobs / "T-003-1-gates/1.out").exists)
        world.wait(good, status="review")
        for task in (held, slow):
            task.set(status="cancelled")
            world.wait(world.report(task, 1), outcome="cancelled")
    world.merge(good)
    assert good["status"] == "merged"
    assert "Teardown failed: false" in world.report(good).text
    assert [each.name for each in shared.iterdir()] == ["count"]
    # Good: two sittings, two gate runs, the base and the merge. Held: one. Slow: two.
    assert (shared / "count").read_text().count("\n") == 9


def test_gates_that_share_a_database_take_turns(world, shared):
    world.executor("other")
    world.configure(gates_parallel=1, gates=f"mkdir {shared}/db && sleep 0.4 && rmdir {shared}/db")
    first = world.task("First", "touch first")
    world.run()
    tasks = [world.task(f"Next {n}", f"touch {n}", race=1 + (n == 0)) for n in range(3)]
    world.merge(first)
    assert first["status"] == "merged"
    assert [(each["status"], each["attempt"]) for each in tasks] == [("review", "1")] * 3
    assert "gates-failed" not in world.report(tasks[0]).text


def test_a_gate_limited_to_paths_runs_only_when_they_change(world):
    world.configure(gates=["when web/, *.ts -> test -e web/ok", "When api/** → false", "true"])
    task = world.task("Web", "mkdir web; touch web/ok")
    world.run()
    assert world.report(task).text.count("Passed") == 2
    world.merge(task)
    assert task["status"] == "merged"
    world.project.set(gates="when web test")
    world.run()
    assert "when web/, docs/ -> command" in world.inbox("notice")[0].text


def test_a_lock_file_follows_its_manifest(make_world):
    files = ("web/package.json", "api/package.json", "pnpm-lock.yaml", "uv.lock")
    world = make_world(dict.fromkeys(files, "old"))
    world.executor()
    world.configure(setup=None, gates=None)
    world.task("A", "echo new | tee web/package.json pnpm-lock.yaml uv.lock", scope="web/")
    world.task("B", "echo new | tee api/code pnpm-lock.yaml", scope="api/")
    world.run()
    changed = [world.git("diff", "--name-only", "main", f"council/T-00{n}").split() for n in (1, 2)]
    assert changed == [["pnpm-lock.yaml", "web/package.json"], ["api/code"]]


def test_the_scope_can_be_widened_to_keep_what_was_set_aside(world):
    world.configure(gates="true")
    task = world.task("Both", "echo new | tee a.txt b.txt 'x[1].txt' .env", scope="a.txt")
    world.run()
    world.report(task).tick("Widen the scope and keep them").tick("Approve")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert world.report(task)["executor"] is None
    assert "Did it." in world.report(task).text
    assert task["scope"] == ["a.txt", "/b.txt", "/x?1?.txt"]
    world.merge(task)
    assert world.files_on("main") == {"a.txt", "b.txt", "x[1].txt"}
    assert (world.repo / "b.txt").read_text() == "new\n"


@pytest.mark.parametrize("clash", [{}, {"b.txt": "theirs\n"}])
def test_edits_set_aside_are_offered_after_a_recheck_if_they_still_fit(world, clash):
    world.configure(gates="test -e fixed")
    task = world.task("Both", "echo new | tee a.txt b.txt", scope="a.txt")
    world.run()
    commit(world.repo, {"fixed": "", **clash})
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert ("Widen" in world.report(task).text) == (not clash)
    if not clash:
        world.report(task).tick("Widen the scope and keep them")
        world.run()
    world.merge(task)
    assert {"a.txt", "fixed"} <= world.files_on("main")
    assert (world.repo / "b.txt").read_text() == clash.get("b.txt", "new\n")


def test_a_gate_that_is_red_on_the_base_spends_no_attempt(world):
    world.configure(gates="test -e fixed")
    task = world.task("Any", "touch c")
    world.run()
    assert (task["status"], task["attempt"]) == ("blocked", "1")
    assert "already fails on main" in task["why"]
    commit(world.repo, {"other": ""})
    world.run()
    assert (task["status"], task["attempt"]) == ("blocked", "2")
    commit(world.repo, {"fixed": ""})
    world.run()
    assert (task["status"], world.report(task)["executor"]) == ("review", None)
    assert {"c", "fixed"} <= world.files_on("council/T-001")


def test_mending_a_wrong_gate_frees_the_tasks_that_it_blocked(world):
    world.configure(gates="no-such-linter")
    task = world.task("Any", "touch c stray", scope="c")
    world.run()
    world.project.set(gates="test -e c")
    world.run()
    assert (task["status"], task["attempt"]) == ("blocked", "1")
    world.allow()
    world.run()
    assert (task["status"], world.report(task)["executor"]) == ("review", None)
    assert (task["executor"], world.report(task)["flagged"]) == ("shell", "true")
    assert "Left out of the commit: stray" in world.report(task).text
    world.merge(task)
    assert "c" in world.files_on("main")
    assert "by shell" in world.note("Council/app/Memory.md").text


def test_approved_work_waits_for_a_red_base_and_is_not_sent_back(world):
    world.configure(gates="test ! -e bad")
    task = world.task("Any", "touch c")
    world.run()
    commit(world.repo, {"bad": ""})
    world.merge(task)
    assert (task["status"], task["attempt"]) == ("approved", "1")
    assert "main, which itself fails" in task["why"]
    world.git("revert", "--no-edit", "HEAD")
    world.run()
    assert task["status"] == "merged"


def test_an_untracked_file_is_warned_about_before_dispatch(world):
    (world.repo / "docs").mkdir()
    (world.repo / "docs/spec.md").write_text("New")
    task = world.task("Any", "touch c", body="Follow `docs/spec.md` in a.txt.", status="draft")
    world.run()
    assert "It names docs/spec.md, which is not committed" in task["why"]
    task.set(status="ready")
    world.run()
    assert "It names docs/spec.md, which" in world.report(task).text


def test_with_diffs_off_no_code_enters_the_vault(world):
    world.configure(diffs="off", gates="! grep -s wrong c")
    script = "again && { grep -c wrong-42 .council/TASK.md > c; exit; }; echo wrong-$((6*7)) > c"
    task = world.task("Any", script)
    world.run()
    assert (task["status"], world.git("show", "council/T-001:c")) == ("review", "2")
    assert not [
        note for note in world.report(task).path.parent.iterdir() if "wrong-42" in note.read_text()
    ]
    assert "git diff" in world.report(task).text
    assert "@@" not in world.report(task).text


def test_an_executors_teardown_waits_while_gates_use_the_database(world, shared):
    gate = f"touch {shared}/gating; sleep 1; test -e {shared}/db"
    world.configure(
        gates_parallel=1, setup=f"touch {shared}/db", teardown=f"rm -f {shared}/db", gates=gate
    )
    tasks = [
        world.task("A", "touch c"),
        world.task("B", f"until [ -e {shared}/gating ]; do sleep 0.05; done; touch d"),
    ]
    world.run()
    assert [(each["status"], each["attempt"]) for each in tasks] == [("review", "1")] * 2


def test_gates_that_a_restart_cut_off_are_torn_down_before_they_run_again(world, shared):
    gate = f"test -e {shared}/once || {{ touch {shared}/once; sleep 600; }}"
    world.configure(setup=f"mkdir {shared}/db", teardown=f"rmdir {shared}/db", gates=gate)
    task = world.task("Any", "touch c")
    with world.watching():
        wait_for((shared / "once").exists)
    job = world.home.jobs / "T-001-1-gates"
    (job / "cancel").touch()
    wait_for((job / "result.json").exists)
    (job / "result.json").unlink()
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
