"""Gates as people write them: with variables, with fixes of their own, and flaky."""

import re
import subprocess

import pytest

from tests.support.world import commit

TIDY = "grep -q messy c && echo tidy > c"  # fails if there is nothing to fix, or no such file


class Runs:
    """Makes gates that count their runs, in a folder that every job can write to."""

    def __init__(self, world):
        self.folder = world.folder / "runs"
        self.folder.mkdir()
        world.configure(sandbox_write=str(self.folder))

    def gate(self, name, failing_run=0):
        file = self.folder / name
        return f"# {name}\necho >> {file}; test $(wc -l < {file}) -ne {failing_run}"

    def __getitem__(self, name):
        file = self.folder / name
        return file.read_text().count("\n") if file.exists() else 0


@pytest.fixture
def runs(world):
    return Runs(world)


def in_review(world, script="touch c"):
    task = world.task("Any", script)
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1"), world.report(task).text
    return task


def test_env_reaches_setup_gates_and_teardown_and_no_executor_or_note(world, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "from-the-shell-1")
    given = 'test "$NPM_TOKEN" -a "$DATABASE_URL"'
    world.configure(
        setup=given, teardown=given, gates=f"{given} && echo $NPM_TOKEN $DATABASE_URL && ! ls bad"
    )
    world.project.set(env=["NPM_TOKEN", "DATABASE_URL=db://in-the-note/app", "ABSENT"])
    script = "again && rm bad || touch bad; env > seen; grep -r . .council >> seen"
    task = world.task("Any", script)
    world.run()
    assert (task["status"], "Setup failed" in task["why"]) == ("failed", True)  # not yet allowed
    world.allow()
    task.set(status="ready")
    world.task("Other", script, body="See [[app]].")
    world.run()
    other = world.note("Council/app/Tasks/Other.md")
    assert (other["status"], other["attempt"]) == ("review", "2")
    failed = world.report(other, 1).text
    assert "[secret] [secret]" in failed
    assert "env names $ABSENT, which" in failed
    assert "Teardown failed" not in failed
    shown = failed + world.git("show", "council/T-002:seen") + world.council("logs", "T-002")
    assert not [value for value in ("from-the-shell", "in-the-note") if value in shown]


def test_a_value_may_use_the_jobs_own_variables(world, monkeypatch):
    monkeypatch.setenv("HOST", "db")
    env = {"URL": '${HOST}/`"$x_$COUNCIL_SLOT:${COUNCIL_PORT}', "SOURCES": "$PWD/src"}
    expected = """db/'`"$x_'$COUNCIL_SLOT:$COUNCIL_PORT"""
    world.configure(gates=[f'test "$URL" = {expected}', 'test "$SOURCES" = "$(pwd)/src"'])
    world.configure(env=[f"{name}={value}" for name, value in env.items()])
    in_review(world)


def test_setup_runs_again_when_a_variable_changes(world, monkeypatch):
    commit(world.repo, {".gitignore": "installed\n"})
    world.configure(env="FLAVOUR", setup="echo $FLAVOUR > installed")
    for number, flavour in enumerate(("one", "two"), 1):
        monkeypatch.setenv("FLAVOUR", flavour)
        task = world.task(flavour, f"cp installed {flavour}")
        world.run()
        assert world.git("show", f"council/T-00{number}:{flavour}") == flavour
        world.merge(task)


def test_a_fix_to_the_tasks_own_files_is_kept_and_no_other_change_is(world, runs):
    others = "echo x >> a.txt; touch output; rm -f d"
    world.configure(gates=[runs.gate("tests"), f"{TIDY}; {others}"], teardown="echo late > c")
    task = in_review(world, "echo messy > c; touch d")
    report = world.report(task)
    assert "The gates fixed c." in report.text
    assert ("+tidy" in report.text, report["flagged"]) == (True, "false")
    world.merge(task)
    assert world.files_on("main") == {"a.txt", "b.txt", "c", "d"}
    assert [(world.repo / name).read_text() for name in ("a.txt", "c")] == ["a\n", "tidy\n"]
    assert runs["tests"] == 2  # as it came, and as fixed


def test_a_gate_that_fixes_and_then_fails_is_neither_flaky_nor_the_executors_fault(world, runs):
    fixers = [f"! {{ {TIDY}; }}", "grep -q messy d && echo tidy > d; true"]
    world.configure(gates=[runs.gate("tests", failing_run=1), *fixers])
    task = in_review(world, "echo messy | tee c d")
    assert re.findall("passed when run again: (.*)", world.report(task).text) == ["tests."]
    assert [world.git("show", f"council/T-001:{name}") for name in "cd"] == ["tidy", "tidy"]


def test_a_fix_that_fails_the_gates_is_not_kept(world):
    world.configure(gates=["grep -q messy c", TIDY])
    task = in_review(world, "echo messy > c")
    assert "fixes were not kept, since a gate fails on them" in world.report(task).text
    assert world.git("show", "council/T-001:c") == "messy"


def test_a_fix_that_holds_a_masked_value_is_not_kept(world, monkeypatch):
    monkeypatch.setenv("TOKEN", "from-the-shell-1")
    (world.repo / "local.ini").write_text("host=internal.example\n")
    fixes = f"echo $TOKEN | tee d out.log; cat local.ini > e; {TIDY}; true"
    world.configure(env="TOKEN", gate_files="local.ini", gates=fixes)
    task = in_review(world, "echo messy | tee c d e")
    assert "wrote a masked value into d, e" in world.report(task).text
    kept = [world.git("show", f"council/T-001:{name}") for name in "cde"]
    assert kept == ["tidy", "messy", "messy"]
    every_object = ["git", "-C", world.repo, "cat-file", "--batch-all-objects", "--batch"]
    assert b"from-the-shell-1" not in subprocess.check_output(every_object)


def test_a_fix_is_stored_with_the_line_endings_that_git_add_would_give_it(world):
    commit(world.repo, {".gitattributes": "*.bat text eol=crlf\n"})
    world.configure(gates=r"printf 'tidy\r\n' > 'run [1].bat'", setup="echo more >> a.txt")
    task = in_review(world, "echo messy > 'run [1].bat'")
    assert world.report(task)["flagged"] == "false"
    world.merge(task)
    assert world.git("diff", "--name-only", "HEAD^") == "run [1].bat"
    assert world.git("cat-file", "-s", "HEAD:run [1].bat") == "5"
    assert (world.repo / "run [1].bat").read_bytes() == b"tidy\r\n"


def test_fixes_that_never_end_are_cut_short_and_none_is_added_after_review(world):
    world.configure(gates="echo again >> c")
    task = in_review(world)
    assert "again on every run" in world.report(task).text
    commit(world.repo, {"moved": ""})
    world.merge(task)
    assert (world.repo / "c").read_text() == "again\nagain\n"


def test_the_winner_of_a_race_keeps_its_fixes(world):
    world.executor("other")
    world.configure(gates=f"{TIDY}; true")
    task = world.task("Any", "echo messy > c", race=2)
    world.run()
    world.merge(task)
    assert (world.repo / "c").read_text() == "tidy\n"


def test_each_gate_that_fails_by_chance_is_named_and_spends_no_attempt(world, runs):
    world.configure(gates=[runs.gate("first", failing_run=1), runs.gate("second", failing_run=1)])
    task = in_review(world)
    report = world.report(task)
    assert (report["flagged"], report["failed_gate"]) == ("true", None)
    assert all(f"passed when run again: {name}." in report.text for name in ("first", "second"))
    assert "flaky" in report["why"]

    task.set(status="rejected", feedback="Look again")  # the same files come back
    world.run()
    assert (task["attempt"], world.report(task)["flagged"], runs["first"]) == ("2", "true", 3)
    assert "did not run again" in world.report(task).text


def test_a_base_that_fails_by_chance_does_not_excuse_the_work(world, runs):
    world.configure(gates=runs.gate("tests", failing_run=3) + " -a ! -e bad")
    task = world.task("Any", "again && rm bad || touch bad")
    world.run()
    assert (world.report(task, 1)["outcome"], task["status"]) == ("gates-failed", "review")


def test_a_gate_that_fails_by_chance_at_the_merge_loses_no_approval(world, runs):
    world.configure(gates=runs.gate("tests", failing_run=2))
    task = in_review(world)
    commit(world.repo, {"moved": ""})
    world.merge(task)
    assert (task["status"], task["attempt"], runs["tests"]) == ("merged", "1", 3)
    assert "flaky. It failed, and passed when run again: tests" in world.report(task).text


def test_a_failure_by_chance_in_the_search_of_a_batch_blames_nobody(world, runs):
    world.configure(after_merge=runs.gate("slow", failing_run=3) + " -a ! -e bad")
    tasks = [world.task(name, f"touch {name}") for name in ("good", "bad")]
    world.run()
    world.project.set(paused=True)
    world.merge(*tasks)
    assert [each["status"] for each in tasks] == ["merged", "queued"]
    assert "flaky" in world.report(tasks[0]).text


def test_on_a_base_with_the_same_files_only_after_merge_runs(world, runs):
    both = runs.gate("both")
    world.configure(gates=[runs.gate("tests"), both], after_merge=[both, runs.gate("slow")])
    task = in_review(world)
    world.git("commit", "--allow-empty", "-m", "Nothing")
    world.merge(task)
    assert (task["status"], runs["tests"], runs["both"], runs["slow"]) == ("merged", 1, 2, 1)


def test_after_merge_may_need_what_the_gates_build(world):
    world.configure(gates="touch built", after_merge="test -e built")
    task = in_review(world)
    world.merge(task)
    assert task["status"] == "merged"
    assert "If it needs what they build" in world.report(task).text


@pytest.mark.parametrize("change", ["variable", "gate file", "command", "base", "history"])
def test_the_same_files_are_gated_again_if_anything_else_differs(world, runs, monkeypatch, change):
    monkeypatch.setenv("FLAVOUR", "one")
    (world.repo / "local.ini").write_text("one")
    world.configure(gates=runs.gate("tests"), env="FLAVOUR", gate_files="local.ini")
    world.configure(history="full" if change == "history" else "none")
    task = in_review(world, "touch c d")
    match change:
        case "variable":
            monkeypatch.setenv("FLAVOUR", "two")
        case "gate file":
            (world.repo / "local.ini").write_text("two")
        case "command":
            world.configure(setup="true")
        case "base":  # the merged files are the same, but less of them is new
            commit(world.repo, {"d": ""})
        case "history":
            world.git("commit", "--allow-empty", "-m", "Nothing")
    world.merge(task)
    assert (task["status"], runs["tests"]) == ("merged", 2)


def test_a_change_to_what_defines_a_gate_is_flagged_and_a_new_test_is_not(make_world):
    files = {"check.sh": "sh rules/lint\n", "rules/lint": "true\n", "tests/test_old.py": ""}
    world = make_world(files)
    world.executor()
    world.configure(gates="sh check.sh", setup=None)
    flags = {
        "echo : > rules/lint": "Files that define a gate changed: rules/lint.",
        "mkdir .claude; echo {} > .claude/settings.json": "an agent or an editor changed",
        "mv tests/test_old.py tests/test_renamed.py": "Tests changed: tests/test",
        "echo x > tests/test_né.py": None,
    }
    tasks = [world.task(f"Task {number}", script) for number, script in enumerate(flags)]
    world.run()
    for task, flag in zip(tasks, flags.values(), strict=True):
        report = world.report(task)
        assert report["flagged"] == ("true" if flag else "false")
        assert flag is None or flag in report.text
