"""Jobs that begin after a task's executor. The outside world is a server on loopback."""

import shutil

import pytest

from tests.support.npm import needs
from tests.support.servers import site
from vault_council._chair.review import review
from vault_council._daemon import decide
from vault_council._snapshot.command_session import open_session


@pytest.fixture
def outside():
    for program in ("bwrap", "curl"):
        if not shutil.which(program):
            needs(program)
    with site() as server:
        yield server


@pytest.mark.long
def test_a_running_attempt_is_stopped_when_its_task_becomes_restricted(world, outside):
    world.configure(gates=f"! curl -s {outside.address}/gates")
    work = f"again || {{ touch kept; hold; }}; curl -s {outside.address}/work; touch c"
    with world.watching():
        task = world.task("Late", work)
        world.wait_until_holding("T-001")
        task.set(network="restricted")
        world.wait(task, status="review", attempt="2")
    assert world.report(task, 1)["outcome"] == "stopped"
    assert {"kept", "c"} <= set(world.files_on("council/T-001"))
    assert outside.seen == []


def test_a_task_that_is_restricted_in_review_gets_a_restricted_proof_and_opinion(
    world, outside, monkeypatch
):
    world.configure(gates=f"curl -s {outside.address}/gates; true", review_assist="reader")
    reads = f"curl -s {outside.address}/opinion; echo Verdict: approve"
    world.executor("reader", command=["sh", "-c", reads], roles="docs")
    task = world.task("Late", "touch c test_c.py")
    with monkeypatch.context() as patch:
        patch.setattr(decide, "next_proof_step", lambda *_: None)  # as when it gets no turn
        world.run()
    assert outside.lines == ["GET /gates"]
    task.set(network="restricted")
    world.run()
    with open_session(world.home) as session:
        review(session, "T-001", None, "internal")
    report = world.report(task)
    assert (report["proof"], report["opinion"]) == ("passes-without-change", "approve")
    assert outside.lines == ["GET /gates"]


@pytest.mark.long
def test_the_setup_that_open_runs_is_restricted(world, outside):
    world.configure(setup=f"curl -s {outside.address}; touch set-up")
    world.task("Closed", "touch c", network="restricted")
    world.run()
    world.council("open", "T-001")
    assert list(world.home.root.rglob("T-001/set-up"))
    assert outside.seen == []


def test_a_meeting_on_a_restricted_tasks_branch_is_restricted(world, outside):
    world.task("Closed", "touch c", network="restricted")
    world.run()
    sits = f"curl -s {outside.address}; echo Fine."
    world.executor("seat", command=["sh", "-c", sits], roles="docs")
    asked = "status: ready\nprocedure: ask\nseats: seat\nbranch: council/T-001"
    meeting = world.note("Council/app/Meetings/Look.md").write(f"---\n{asked}\n---\nGood?\n")
    world.run()
    assert meeting["status"] == "done", meeting.text
    assert outside.seen == []


def test_only_if_is_restricted_and_waits_where_it_cannot_be(world, outside):
    with site() as allowed:
        check = f"curl -s {outside.address}; curl -sSf localhost:{allowed.port} && false"
        due = {"repeat": "every Monday at 9", "not_before": "2020-01-06T09:00"}
        weekly = world.task("Look", "true", **due, only_if=check, network="restricted")
        world.configure(sandbox="off", network_allow=f"localhost:{allowed.port}")
        world.run()
        assert "delete `network`" in weekly["why"]
        assert allowed.seen == []
        world.configure(sandbox="auto")
        world.run()
    assert "`only_if` did not succeed" in weekly["why"]
    assert (allowed.lines, outside.seen) == (["GET /"], [])


def test_a_gate_that_misses_an_unlisted_port_says_what_would_allow_it(world, outside):
    world.configure(gates=f"curl -sS localhost:{outside.port}")
    task = world.task("Closed", "touch c", network="restricted")
    world.run()
    assert f"add `localhost:{outside.port}` to" in world.report(task).text


@pytest.mark.parametrize("folder", ["Plans", "Meetings"])
def test_a_plan_or_a_meeting_waits_where_it_cannot_be_restricted(world, folder):
    world.configure(sandbox="off")
    text = "---\nstatus: ready\nnetwork: restricted\n---\nDo much.\n"
    note = world.note(f"Council/app/{folder}/Closed.md").write(text)
    world.run()
    assert (note["status"], note["attempt"]) == ("ready", None)
    assert note["why"].endswith("To run on an open network, delete `network`.")
