"""The gates, run on the base plus only a change's tests."""

import pytest

from tests.support.world import wait_for

GATE = 'for t in tests/*.sh; do sh "$t" || exit 1; done'
FILES = {"a.txt": "old\n", "b.txt": "b\n", "tests/first.sh": "test -e a.txt\n"}
FIX = "echo new > a.txt; echo 'grep new a.txt || { echo no new; exit 1; }' > tests/new.sh"
IDLE_TEST = "echo new > a.txt; echo 'test -e b.txt' > tests/new.sh"
# It waits only where the new test is, and the change is not.
HOLD = """if [ -e tests/new.sh ] && grep -q old a.txt; then
touch holding; until [ -e go ]; do sleep 0.05; done; fi"""


@pytest.fixture
def world(make_world):
    world = make_world(files=FILES)
    world.executor()
    world.configure(gates=[GATE])
    return world


def proof_jobs(world):
    return sorted(job.name.rsplit("-proof-")[1][9:] for job in world.home.jobs.glob("*-proof-*"))


def holding(world):
    """Waits until a proof's gate is held, and returns its workspace."""
    return wait_for(lambda: next(world.home.workspaces.glob("*/holding"), None), "a proof").parent


def test_tests_that_need_the_change_are_proof_and_a_failure_has_to_repeat(world):
    task = world.task("Fix", FIX)
    world.run()
    report = world.report(task)
    assert (report["proof"], report["proof_due"]) == ("fails-without-change", None)
    assert (report["flagged"], report["warnings"]) == ("false", None)
    opening, _, rest = report.text.partition("\n## Proof\n")
    assert "> **Proof:** Its tests fail without the change, and pass with it." in opening
    section = rest.partition("\n## ")[0]
    assert all(each in section for each in ("missing import", "no new", "tests/new.sh"))
    assert proof_jobs(world) == ["base", "tests", "tests-run2"]
    world.merge(task)
    assert (task["status"], world.leases()) == ("merged", set())


def test_new_tests_that_pass_without_the_change_lower_the_headline(world):
    task = world.task("Fix", IDLE_TEST)
    said = world.council("run")
    assert "T-001 proof: The new tests are being run without the change." in said
    assert "T-001 proof: Its tests also pass without the change." in said
    report = world.report(task)
    assert (report["proof"], report["flagged"]) == ("passes-without-change", "true")
    assert "> [!warning] Tests pass without the change" in report.text
    assert proof_jobs(world) == ["tests"]


def test_no_gate_runs_for_a_change_with_only_tests_or_with_none(world):
    only = world.task("Only tests", "echo true > tests/new.sh", scope=["tests/"])
    none = world.task("No tests", "echo new > a.txt", scope=["a.txt"])
    world.run()
    assert [world.report(each)["proof"] for each in (only, none)] == [
        "passes-without-change",
        "no-tests",
    ]
    assert (world.report(only)["warnings"], proof_jobs(world)) == (None, [])


def test_a_base_that_fails_by_itself_proves_nothing(world):
    world.configure(gates=["grep new a.txt"], diffs=False)
    task = world.task("Fix", FIX)
    world.run()
    report = world.report(task)
    assert (report["proof"], report["flagged"]) == ("inconclusive", "false")
    assert "fail on main alone too" in report.text
    assert "Diffs are off. `council logs`" in report.text


def test_setup_that_fails_without_the_change_is_no_proof(world):
    world.configure(setup=["! test -e tests/new.sh || grep new a.txt"], teardown=["true"])
    task = world.task("Fix", FIX)
    world.run()
    assert world.report(task)["proof"] == "inconclusive"
    assert "could not be set up" in world.report(task)["proof_says"]


def test_a_renamed_test_is_not_there_twice(world):
    world.configure(gates=['test "$(ls tests | wc -l)" -eq 1'])
    task = world.task("Rename", "mv tests/first.sh tests/second.sh; echo new > a.txt")
    world.run()
    assert world.report(task)["proof"] == "passes-without-change"


def test_a_stacked_task_is_proved_against_the_work_below_it(world):
    world.configure(stack=True)
    world.task("Below", "echo new > a.txt")
    above = "echo more > b.txt; echo 'grep new a.txt' > tests/new.sh"
    task = world.task("Above", above, depends_on=["[[Below]]"])
    world.run()
    assert world.report(task)["proof"] == "passes-without-change"
    assert "The gates ran on main with T-00" in world.report(task).text


@pytest.mark.long
def test_it_delays_neither_the_report_nor_the_merge_and_outlasts_a_restart(world):
    world.configure(gates=[HOLD, GATE])
    task = world.task("Fix", IDLE_TEST)
    with world.watching():
        workspace = holding(world)
        world.wait(task, status="review")
        report = world.report(task)
        assert (report["proof"], report["proof_due"]) == (None, "true")
        report.append("%% my own words %%\n").tick("Approve")
        world.wait(task, status="merged")
    (workspace / "go").touch()
    world.run()
    assert (report["proof"], report["verdict"]) == ("passes-without-change", "merged")
    assert "my own words" in report.text
    assert "- [x] Approve" in report.text
    assert (proof_jobs(world), world.leases()) == (["tests"], set())
