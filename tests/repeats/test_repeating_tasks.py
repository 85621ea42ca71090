"""Repeating tasks in a real vault and repo, with real jobs. Only the date is set."""

import json
import shutil
import time
from datetime import datetime

import pytest

from tests.snapshot.test_saved_status import computed, saved
from tests.support.world import NoteFile, commit, mtimes, wait_for
from vault_council._chair.edit_task import edit_task
from vault_council._errors import CouncilError
from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._snapshot.command_session import open_session
from vault_kit import clock

MONDAY_AT_NINE = "2097-01-07T09:00"
WEEKLY = {"repeat": "every Monday at 9", "not_before": MONDAY_AT_NINE}


class ClockFrom(clock.Clock):
    def __init__(self, moment):
        self._offset = datetime.fromisoformat(moment).timestamp() - time.time()

    def now(self):
        return time.time() + self._offset


def run_on(world, moment):
    """Runs the daemon until it settles, and returns the notes of all runs."""
    with clock.using(ClockFrom(f"2097-{moment}")):
        world.run()
    notes = map(NoteFile, sorted(world.vault.rglob("Tasks/*.md")))
    return [note for note in notes if note["run_key"]]


def test_a_run_is_a_linked_task_that_inherits_the_settings(world):
    world.executor(privacy="local-only")
    settings = {"scope": ["c"], "privacy": "local-only", "priority": "low", "mine": "kept"}
    weekly = world.task("Tidy", "echo x >> c", **WEEKLY, **settings, network="open")
    assert run_on(world, "01-07T08:59") == []
    assert (weekly["status"], weekly["next_run"]) == ("ready", MONDAY_AT_NINE)

    (run,) = run_on(world, "01-07T09:00")
    assert run.path.name == "Tidy 2097-01-07 09.00.md"
    assert run["run_of"] == "[[Council/app/Tasks/Tidy|Tidy]]"
    assert {name: run[name] for name in settings} == settings
    assert (run["status"], run["network"]) == ("review", "open")
    assert {"repeat", "not_before", "next_run"}.isdisjoint(run.properties)
    assert (weekly["attempt"], weekly["next_run"]) == (None, "2097-01-14T09:00")

    assert len(run_on(world, "01-29T12:00")) == 1
    assert f"{run['id']} is still open" in weekly["why"]
    world.report(run).tick("Approve")
    first, second = run_on(world, "01-29T12:01")
    assert (first["status"], second["run_key"]) == ("merged", f"{weekly['id']} 2097-01-28T09:00")

    before = mtimes(world.vault)
    run_on(world, "01-29T18:00")
    assert mtimes(world.vault) == before


def test_a_run_that_changes_nothing_closes_quietly(world):
    world.executor()
    world.executor("reviewer")
    world.configure(gates=["false"], second_opinion=True)
    world.task("Look", "report done 'All is well.'", **WEEKLY)
    (run,) = run_on(world, "01-07T09:00")
    report = world.report(run)
    assert (run["status"], run["why"]) == ("cancelled", "Closed, since it found nothing to change.")
    assert "All is well." in report.text
    assert (report["reviewer"], report["warnings"]) == (None, None)
    assert "- [ ]" not in report.text
    assert world.git("branch", "--list", "council/*") == ""
    assert (world.leases(), list(world.vault.glob("*/*/Inbox/*.md"))) == (set(), [])
    assert len(run_on(world, "01-14T09:00")) == 2


def test_a_race_that_changes_nothing_closes_too(world):
    world.executor()
    world.executor("rival")
    world.task("Look", "true", **WEEKLY, race=2)
    assert run_on(world, "01-07T09:00")[0]["status"] == "cancelled"


@pytest.mark.parametrize("script", ["touch outside", "report done 'I could not finish the task.'"])
def test_an_empty_run_with_something_to_look_at_waits_for_review(world, script):
    world.executor()
    world.task("Look", script, **WEEKLY, scope=["a.txt"])
    assert run_on(world, "01-07T09:00")[0]["status"] == "review"


@pytest.mark.parametrize("fate", ["deleted", "archived"])
def test_a_due_time_has_one_run_though_sync_restores_the_note(world, fate):
    world.executor()
    weekly = world.task("Look", "true", **WEEKLY)
    run_on(world, "01-07T08:00")
    earlier = weekly.text
    world.configure(archive_after=0 if fate == "archived" else None)
    (run,) = run_on(world, "01-07T09:00")
    if fate == "deleted":
        run.path.unlink()
    else:  # the run alone is left to tell
        assert "Archive" in run.path.parts
        allowed = load_allowed(world.home)
        shutil.rmtree(world.home.root)
        save_allowed(world.home, allowed)
    weekly.write(earlier)
    assert len(run_on(world, "01-07T09:30")) == (fate == "archived")
    assert weekly["next_run"] == "2097-01-14T09:00"


def test_only_if_needs_allow_and_its_failure_costs_no_model_call(world):
    world.executor()
    only_if = "test -e todo || { echo nothing to do; false; }"
    weekly = world.task("Tidy", "rm todo", **WEEKLY, only_if=only_if)
    assert run_on(world, "01-07T09:00") == []
    assert "council allow" in weekly["why"]
    assert [notice for notice in world.inbox("notice") if "only_if" in notice.text]
    assert not list(world.home.jobs.glob("*"))

    assert "test -e todo" in world.council("allow", "--yes")
    assert run_on(world, "01-07T09:01") == []
    assert "`only_if` did not succeed (nothing to do)" in weekly["why"]
    assert all("only-if" in job.name for job in world.home.jobs.glob("*"))
    assert (world.leases(), world.inbox("notice")) == (set(), [])

    assert "nothing to do" in world.council("logs", weekly["id"])

    commit(world.repo, {"todo": "x"})
    (run,) = run_on(world, "01-14T09:00")
    assert (run["status"], run["only_if"]) == ("review", None)


def test_only_if_runs_in_the_sandbox_after_setup(world):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is missing")
    world.executor()
    world.configure(sandbox="required", setup=["touch built"])
    only_if = ["test -e built", f"test ! -e '{world.project.path}'"]
    world.task("Look", "true", **WEEKLY, only_if=only_if)
    world.allow()
    assert len(run_on(world, "01-07T09:00")) == 1


def test_an_only_if_that_cannot_run_needs_the_person(world):
    weekly = world.task("Look", "true", **WEEKLY, only_if="no-such-program")
    world.allow()
    assert run_on(world, "01-07T09:00") == []
    assert "`only_if` could not be run" in weekly["why"]
    with clock.using(ClockFrom("2097-01-07T09:05")):
        (row,) = json.loads(computed(world))["needs_you"]
    assert "no-such-program" in row["text"]


def test_a_digest_revises_its_note_and_closes_when_there_is_no_news(world):
    world.executor()
    world.task("Digest", "echo 'The news.' > .council/OUTPUT.md", **WEEKLY, output="[[Digest]]")
    (run,) = run_on(world, "01-07T09:00")
    world.report(run).tick("Approve")
    runs = run_on(world, "01-14T09:00")
    assert "The news." in world.note("Council/app/Digest.md").text
    assert [each["status"] for each in runs] == ["merged", "cancelled"]


def test_a_date_in_output_gives_each_run_its_own_note(world):
    world.executor()
    world.task("News", "echo Hi > .council/OUTPUT.md", **WEEKLY, output="[[Weeks/{{date}}]]")
    world.report(*run_on(world, "01-07T09:00")).tick("Approve")
    run_on(world, "01-07T10:00")
    assert "Hi" in world.note("Council/app/Weeks/2097-01-07.md").text


def test_a_note_as_windows_saves_it_repeats_as_a_clean_one_does(world):
    world.executor()
    text = (
        f"\ufeff---\nStatus: Ready\nRepeat:\n  - Weekly\nscheduled: {MONDAY_AT_NINE}\n---\nLook.\n"
    )
    weekly = world.note("Council/app/Tasks/Look.md").write(text.replace("\n", "\r\n"))
    assert [run["repeat"] for run in run_on(world, "01-07T09:00")] == [None]
    assert weekly["next_run"] == "2097-01-14T09:00"


def test_a_run_of_another_tools_task_is_a_task_of_ours(world):
    world.executor()
    theirs = {"status": "open", "tags": ["task"], "dateCreated": "2096-01-01", "id": "their-7"}
    weekly = world.task("Look", "touch c", **WEEKLY, **theirs, council_status="ready")
    weekly.set(title="See", priority="someday")
    (run,) = run_on(world, "01-07T09:00")
    assert (run["status"], run["id"], run["title"]) == ("review", "T-002", "See 2097-01-07 09.00")
    assert (weekly["status"], weekly["id"]) == ("open", "their-7")


def test_the_saved_status_holds_until_the_next_run_is_due(world):
    def is_saved_on(moment, *, compute=False):
        with clock.using(ClockFrom(f"2097-{moment}")):
            if compute:
                computed(world)
            if board := saved(world):
                assert board == computed(world)
        return bool(board)

    world.executor()
    world.task("Tidy", "touch c", **WEEKLY)
    assert not is_saved_on("01-01T08:00", compute=True)  # its progress has yet to be stored
    run_on(world, "01-01T08:00")
    assert is_saved_on("01-01T08:01", compute=True)
    assert is_saved_on("01-07T08:59")
    assert not is_saved_on("01-07T09:00")
    run_on(world, "01-07T09:00")
    assert is_saved_on("01-15T08:00", compute=True)  # its run waits for review


def test_a_run_does_not_recur_in_tasknotes(world):
    world.executor()
    theirs = {"recurrence": "FREQ=WEEKLY;BYDAY=MO", "complete_instances": ["2096-12-31"]}
    theirs |= {"timeEntries": ["2096-12-31"], "reminders": ["-PT15M"]}
    weekly = world.task("Look", "true", **WEEKLY, **theirs, tags=["task"])
    (run,) = run_on(world, "01-07T09:00")
    assert {name: run[name] for name in theirs} == dict.fromkeys(theirs)
    assert "timeentries" not in run.text.lower()
    assert weekly["recurrence"] == theirs["recurrence"]


@pytest.mark.parametrize("name", ["repeat", "Repeat", "only_if", "last_due", "run_key"])
def test_a_chair_cannot_make_a_task_repeat(world, name):
    task = world.task("Look", id="T-001", status="draft")
    before = task.text
    with open_session(world.home) as session, pytest.raises(CouncilError, match="cannot set"):
        edit_task(session, "T-001", {name: "every day"}, "")
    assert task.text == before


def test_only_if_does_not_run_where_the_tasks_network_cannot_be_restricted(world):
    world.configure(sandbox="off")
    weekly = world.task("Look", "true", **WEEKLY, only_if="true", network="restricted")
    world.allow()
    assert run_on(world, "01-07T09:00") == []
    assert "network cannot be restricted" in weekly["why"]
    assert not list(world.home.jobs.glob("*"))


@pytest.mark.long
def test_a_running_daemon_wakes_for_a_due_time_and_stops_the_only_if_of_a_deleted_note(world):
    world.executor()
    stuck = world.task("Stuck", repeat="daily", not_before="2020-01-01", only_if="sleep 600")
    world.allow()
    with world.watching():
        soon = datetime.fromtimestamp(time.time() + 4).isoformat(timespec="seconds")
        weekly = world.task("Tidy", "touch c", repeat="every week", not_before=soon)
        world.wait(weekly, last_due=soon.removesuffix(":00"))
        world.wait(NoteFile(next(world.vault.rglob("Tasks/Tidy 2*.md"))), status="review")
        lease = f"{stuck['id']}-only-if"
        wait_for(lambda: lease in world.leases(), "only_if starts")
        stuck.path.unlink()
        wait_for(lambda: lease not in world.leases(), "only_if is stopped")
    assert not list(world.vault.rglob("Tasks/Stuck*"))
