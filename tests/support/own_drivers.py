"""Calls our own drivers as the daemon does, and holds the tests that both must pass."""

import time
import uuid

import pytest

from tests.support.agents import report, scripted, shell
from tests.support.world import is_alive, wait_for
from vault_council._executors import driver
from vault_council._jobs.job import Job
from vault_council._jobs.local_runner import LocalRunner
from vault_council._notes.kinds import Executor


class Caller:
    def __init__(self, folder, **properties):
        self.properties = properties
        self.workspace = folder / "workspaces/w"
        self.workspace.mkdir(parents=True)
        (self.workspace / "a.txt").write_text("original\n")
        self._runner = LocalRunner(folder / "jobs", folder / "workspaces")

    def __call__(self, prompt="Go.", turns=10, note=None, **call):
        executor, runner = Executor(**self.properties | (note or {})), self._runner
        key = uuid.uuid4().hex
        step = driver.step(executor, driver.Call(prompt, driver.Limits(5, turns), **call))
        runner.start(Job(key, "w", "", [step]))
        while (result := runner.poll(key)) == "running":  # the step has its own deadline
            time.sleep(0.05)
        errors = runner.tail(key, 0, "err", 10_000)
        assert "Traceback" not in errors, errors
        return driver.transcript_of(executor, runner.lines(key, 0), errors, result, time.time())

    def files(self):
        return {file.name: file.read_text() for file in self.workspace.iterdir() if file.is_file()}


@pytest.fixture
def model(tmp_path):
    with scripted(tmp_path / "model") as model:
        yield model


@pytest.fixture
def call(tmp_path, properties):
    return Caller(tmp_path, **properties)


def tool(name, **arguments):
    return {"tool": name, "input": arguments}


def error(status, message, **headers):
    return {
        "error": {"status": status, "headers": headers, "body": {"error": {"message": message}}}
    }


class Conformance:
    """Needs a fixture `properties`, for the executor's note."""

    def test_it_asks_then_edits_in_the_same_conversation(self, make_world, model, properties):
        world = make_world()
        world.executor("own", **properties)
        model.play(
            shell(report("blocked", extra="question: Which colour?\\noptions: [red, blue]\\n")),
            {"say": "I have asked."},
            shell(f"tail -1 .council/ANSWER.md > a.txt; {report('done', 'Painted it.')}"),
            {"say": "Painted."},
        )
        task = world.task("Paint")
        world.run()
        assert task["status"] == "blocked", world.report(task).text
        world.inbox("question")[0].tick("blue")
        world.run()
        assert task["status"] == "review", world.report(task).text
        assert "blue" in world.git("show", "council/T-001:a.txt")
        assert "I have asked." in model.requests()[-1]
        for each in (world.report(task, 1), world.report(task, 2)):
            assert (each["tokens_in"], each["tokens_out"]) == ("2000", "100")

    def test_a_cancel_leaves_no_process_and_is_still_counted(self, make_world, model, properties):
        world, marker = make_world(), uuid.uuid4().hex
        world.executor("own", **properties)
        model.play(shell(f"touch .council/holding; sh -c 'sleep 600; : {marker}'"))
        task = world.task("Hang")
        with world.watching():
            world.wait_until_holding("T-001")
            wait_for(lambda: is_alive(marker))
            world.wait(task, status="running")
            task.set(status="cancelled")
            world.wait(world.report(task), outcome="cancelled")
        assert not is_alive(marker)
        assert world.report(task)["tokens_in"] == "1000"

    def test_read_only_changes_nothing_and_replies(self, model, call):
        model.play(shell("echo edited >> a.txt"), {"say": "Looks fine."})
        seen = call(read_only=True)
        assert call.files() == {"a.txt": "original\n"}
        assert seen.message.startswith(("Looks fine.", "No shell tool was offered")), seen
        assert not seen.error

    def test_a_quota_stop_is_an_outage_that_keeps_the_work(self, model, call):
        model.play(shell("touch half"), error(429, "Quota exceeded. Try again in 2h30m."))
        before = time.time()
        seen = call()
        assert seen.outage.kind == "quota"
        assert before + 9000 <= seen.outage.resets_at <= time.time() + 9000
        assert (seen.usage.tokens_in, seen.usage.tokens_cached) == (1000, 400)
        assert "half" in call.files()

    def test_it_stops_at_max_turns_and_can_go_on(self, model, call):
        model.play(*(shell(f"touch {n}") for n in range(4)), {"say": "End."})
        seen = call(turns=2)
        assert (seen.out_of_turns, seen.error) == (True, "")
        assert call.files().keys() == {"a.txt", "0", "1"}
        assert call(session=seen.session).message == "End."
        assert "3" in call.files()

    def test_an_unknown_session_does_not_begin(self, model, call):
        seen = call(session=str(uuid.uuid4()))
        assert (seen.began, seen.outage, model.requests()) == (False, None, [])
