"""Codex and Claude Code on subscriptions whose refresh tokens can each be used once."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.agents import by_subscription, programs, report, shell, subscribed
from tests.support.world import wait_for
from vault_council._executors.probe import probe
from vault_council._notes.kinds import Executor

pytestmark = [pytest.mark.long, pytest.mark.parametrize("name", ["codex", "claude"])]

FILES = {
    "codex": "${CODEX_HOME:-$HOME/.codex}/auth.json",
    "claude": "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/.credentials.json",
}
KEYS = {"codex": "CODEX_API_KEY", "claude": "ANTHROPIC_API_KEY"}
HOLD = "touch .council/holding; until [ -e .council/go ]; do sleep 0.1; done"


@pytest.fixture
def model(tmp_path):
    with subscribed(tmp_path / "model") as model:
        model.play(shell(f"touch $COUNCIL_SLOT.txt; {report('done')}"), {"say": "Done."})
        yield model


def sign_in(name, model, seconds_left=8 * 3600, home=None):
    return getattr(model.server, f"sign_in_{name}")(home or Path.home(), seconds_left)


def is_intact(file, model):
    return model.server.refresh_token in file.read_text()


def refresh_as_the_person(name, model, file):
    """Their own CLI refreshes, as it does when it finds the token about to expire."""
    sign_in(name, model, seconds_left=-60)
    arguments = {"codex": ["debug", "models"], "claude": ["-p", "/usage"]}[name]
    env = {"HOME": str(Path.home()), "PATH": os.environ["PATH"], **model.server.env}
    command = [programs(name) / name, *arguments]
    subprocess.run(command, env=env, cwd=file.parent, stdin=subprocess.DEVNULL, capture_output=True)


@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_parallel_jobs_share_one_refresh_and_never_hold_the_refresh_token(
    name, sandbox, model, make_world, monkeypatch
):
    world, file = make_world(), sign_in(name, model, seconds_left=-60)
    monkeypatch.setenv(KEYS[name], "sk-a-key-that-happens-to-be-in-the-shell")
    world.executor(name, **by_subscription(name, model))
    world.configure(sandbox=sandbox)
    model.server.refresh_seconds = 2
    looks = f'grep -c refresh- "{FILES[name]}" > $COUNCIL_SLOT.txt; cat "{FILES[name]}"'
    model.play(shell(f"{looks}; {report('done')}"), {"say": "Done."})
    tasks = [world.task(f"Task {n}") for n in range(3)]
    world.run()

    assert [(task["status"], task["attempt"]) for task in tasks] == [("review", "1")] * 3
    assert (model.server.refreshes, model.server.reuses, model.server.api_key_calls) == (1, 0, 0)
    assert is_intact(file, model)
    for task in tasks:
        assert "> +0\n" in world.report(task).text
        assert world.report(task)["paid_by"] == "subscription"
    assert "paid by your subscription" in world.report(tasks[0]).text
    (token,) = model.server.access_tokens
    assert token in "".join(model.requests())  # the job printed it
    assert not any(token in log.read_text() for log in world.home.jobs.glob("*/*.out"))


def test_a_key_pays_if_the_note_names_it_or_nobody_is_signed_in(
    name, model, make_world, monkeypatch
):
    world, settings = make_world(), by_subscription(name, model)
    monkeypatch.setenv(KEYS[name], "sk-dummy-key")
    model.server.access_tokens.add("sk-dummy-key")  # Codex sends a key as it sends a token
    world.executor(name, **settings)
    unasked = world.task("Nobody is signed in")
    world.run()
    sign_in(name, model)
    model.server.access_tokens.intersection_update({"sk-dummy-key"})
    world.executor(name, **settings | {"env": [*settings["env"], KEYS[name]]})
    asked = world.task("The note names it")
    world.run()
    for task in (unasked, asked):
        assert (task["status"], world.report(task)["paid_by"]) == ("review", "api-key")
    assert f"paid by the API key in {KEYS[name]}" in world.council("doctor")


def test_a_job_outlives_a_refresh_by_the_person_that_revokes_its_token(name, model, make_world):
    world, file = make_world(), sign_in(name, model)
    world.executor(name, **by_subscription(name, model))
    model.server.revokes_on_refresh = True
    model.play(shell(f"{HOLD}; touch c; {report('done')}"), {"say": "Done."})
    with world.watching():
        task = world.task("Long")
        world.wait_until_holding("T-001")
        refresh_as_the_person(name, model, file)
        world.let_go("T-001")
        world.wait(task, status="review", attempt="1")
    assert (model.server.refreshes, is_intact(file, model)) == (1, True)


def test_a_token_is_renewed_during_a_job_with_no_daemon_running(name, model, make_world):
    world, file = make_world(), sign_in(name, model)
    world.executor(name, **by_subscription(name, model))
    model.play(shell(f"{HOLD}; touch c; {report('done')}"), {"say": "Done."})
    with world.watching():
        task = world.task("Long")
        world.wait_until_holding("T-001")
    model.server.expire()
    sign_in(name, model, seconds_left=-1)  # as if hours had passed
    wait_for(lambda: model.server.refreshes and is_intact(file, model))
    world.let_go("T-001")
    world.run()
    assert (task["status"], task["attempt"], model.server.refreshes) == ("review", "1", 1)


def test_a_refused_token_is_tried_once_more_in_the_same_conversation(name, model, make_world):
    world, file = make_world(), sign_in(name, model)
    world.executor(name, **by_subscription(name, model))
    refusal = {"type": "error", "error": {"type": "authentication_error", "message": "Expired."}}

    def refuse_the_first_job(request):
        is_renewed = any(world.home.jobs.glob("*-renewed"))
        has_edited = (world.workspace("T-001") / "c").exists()
        is_model_call = request.route.endswith(("/v1/messages", "/responses"))
        return (401, refusal) if is_model_call and has_edited and not is_renewed else None

    model.server.reply = refuse_the_first_job
    model.play(shell("echo once >> c"), shell(report("done")), {"say": "Done."})
    task = world.task("Any")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1"), task["why"]
    assert world.git("show", "council/T-001:c") == "once"
    assert "You were cut off" in model.requests()[-1]
    assert (world.report(task)["retries"], is_intact(file, model)) == (None, True)


def test_cancelling_a_task_does_not_interrupt_a_slow_refresh(name, model, make_world):
    world, file = make_world(), sign_in(name, model)
    world.executor(name, **by_subscription(name, model))
    world.council("doctor")  # so that the refresh below is the task's, and not the trial's
    sign_in(name, model, seconds_left=-60)
    model.server.refresh_seconds = 10
    with world.watching():
        task = world.task("Any")
        wait_for(lambda: model.server.refreshes)
        task.set(status="cancelled")
        world.wait(world.report(task, 1), outcome="cancelled")
    wait_for(lambda: is_intact(file, model))
    assert (model.server.refreshes, model.requests()) == (1, [])


def test_the_probe_waits_for_a_slow_refresh(name, model):
    file = sign_in(name, model, seconds_left=-60)
    model.server.refresh_seconds = 12  # `claude auth status` gives up after about eight
    assert probe(Executor(**by_subscription(name, model))).signed_in is True
    assert (model.server.refreshes, model.server.reuses, is_intact(file, model)) == (1, 0, True)


def test_a_second_account_is_refreshed_and_the_first_is_left_alone(
    name, model, make_world, tmp_path
):
    world, settings = make_world(), by_subscription(name, model)
    first = sign_in(name, model, seconds_left=-60)
    untouched = first.read_text()
    second = sign_in(name, model, seconds_left=-60, home=tmp_path / "second")
    variable = {"codex": "CODEX_HOME", "claude": "CLAUDE_CONFIG_DIR"}[name]
    world.executor(name, **settings | {"env": [*settings["env"], f"{variable}={second.parent}"]})
    model.play(shell(f'touch c; rm "{FILES[name]}"; echo x > "{FILES[name]}"'), {"say": "Done."})
    task = world.task("Any")
    world.run()
    assert task["status"] == "review", task["why"]
    assert (model.server.refreshes, is_intact(second, model)) == (1, True)
    assert first.read_text() == untouched


def test_a_seat_in_a_meeting_is_lent_the_token_too(name, model, make_world):
    world, file = make_world(), sign_in(name, model, seconds_left=-60)
    world.executor(name, **by_subscription(name, model))
    model.play({"say": "Use a queue."})
    assert "Use a queue." in world.council("ask", "What now?", "--seat", name)
    assert (model.server.refreshes, is_intact(file, model)) == (1, True)
    (copy,) = Path(os.environ["COUNCIL_HOME"]).glob(f"sign-ins/*/lent/{file.name}")
    assert "refresh-" not in copy.read_text()
