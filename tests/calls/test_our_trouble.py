"""Trouble that is the executor's or ours spends no attempt, and blames no gate."""

import json
import os
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.world import AGENT, NoteFile, wait_for
from vault_council._executors.rules import cooldowns
from vault_council._jobs import local_runner

pytestmark = pytest.mark.long

# A CLI that speaks Claude Code's events. It runs `fail.sh` first, if that is there.
CLI = f"""
emit() {{ printf '%s\\n' "$1"; }}
tool() {{ emit '{{"type":"assistant","message":{{"content":[{{"type":"tool_use"}}]}}}}'; }}
fail() {{ emit "{{\\"type\\":\\"result\\",\\"is_error\\":true,$1}}"; exit 1; }}
emit '{{"type":"system","subtype":"init","session_id":"s1"}}'
cat >> "$SCRIPTS/prompts"
[ ! -e "$SCRIPTS/fail.sh" ] || . "$SCRIPTS/fail.sh"
{AGENT}
emit '{{"type":"result","result":"Done.","usage":{{"input_tokens":100,"output_tokens":10}}}}'
"""
OFFLINE = """fail '"result":"Offline.","api_error_status":503,"usage":{"input_tokens":7,"output_tokens":1}'"""  # noqa: E501
UNKNOWN = """fail '"result":"Error E1234 in the flux module."'"""


@pytest.fixture
def scripts(tmp_path, monkeypatch):
    for name in ("_NETWORK", "_UNEXPLAINED"):  # the same steps, in a second each
        schedule = getattr(cooldowns, name)
        waits = (*[1] * schedule.short, *schedule.waits[schedule.short :])
        monkeypatch.setattr(cooldowns, name, type(schedule)(waits, schedule.short))
    (tmp_path / "scripts").mkdir()
    return tmp_path / "scripts"


@pytest.fixture
def world(make_world, scripts):
    world = make_world()
    work = [["sh", "-c", CLI], ["{session}"]]
    manifest = f'events = "claude"\nwork = {json.dumps(work)}\n'
    NoteFile(Path(os.environ["COUNCIL_HOME"], "adapters/cli.toml")).write(manifest)
    world.executor("cli", adapter="cli", command=["sh"], env=f"SCRIPTS={scripts}")
    world.configure(sandbox_write=str(scripts))
    return world


def fail(scripts, script, times=None):
    """Has the CLI run that script instead of its work: always, or so many times."""
    if times:
        counted = f'echo >> "$SCRIPTS/count"; [ $(wc -l < "$SCRIPTS/count") -gt {times} ] || '
        script = f"{counted}{{ {script}; }}"
    (scripts / "fail.sh").write_text(script)


def reports_in(world):
    return sorted(path.name for path in world.vault.glob("Council/app/Reports/*.md"))


def test_a_short_outage_is_waited_out_in_the_same_attempt_and_report(world, scripts):
    world.executor("other", last_resort=True)
    fail(scripts, f"tool; echo more >> early.txt; {OFFLINE}", times=3)
    task = world.task("Write", "touch c")
    world.run()

    report = world.report(task)
    assert (task["status"], task["executor"]) == ("review", "cli")
    assert reports_in(world) == ["T-001 attempt 1.md"]
    assert (report["cause"], report["retries"], report["tokens_in"]) == ("ready", "3", "121")
    assert "Offline" not in report.text
    assert (report.text.count("- [ ] Reject"), report.text.count("## Feedback")) == (1, 1)
    assert world.git("show", "council/T-001:early.txt") == "more\nmore\nmore"
    assert (scripts / "prompts").read_text().count("You were cut off") == 3
    assert world.inbox("notice") == []
    world.merge(task)
    assert {"c", "early.txt"} <= world.files_on("main")


def test_feedback_and_typed_text_outlast_a_retry(world, scripts):
    task = world.task("Write", "told Louder && touch loud; touch c")
    world.run()
    fail(scripts, """fail '"result":"Spent.","api_error_status":429'""")
    task.set(status="rejected", feedback="Louder")
    world.run()
    report = world.report(task, 2)
    assert (task["status"], report["outcome"]) == ("queued", "quota")
    report.replace("## Feedback\n", "## Feedback\nA note to myself.\n")
    stale = report.text

    (scripts / "fail.sh").unlink()
    world.note("Council/Executors/cli.md").set(cooldown_until=None)
    world.run()
    assert (task["status"], task["attempt"], report["cause"]) == ("review", "2", "rejected")
    assert "loud" in world.files_on("council/T-001")
    assert all(report.text.count(text) == 1 for text in ("A note to myself.", "\n> Louder"))

    prompts = (scripts / "prompts").read_text()
    report.write(stale)  # as sync may
    world.run()
    assert (task["status"], report["outcome"], task["attempt"]) == ("review", "done", "2")
    assert (scripts / "prompts").read_text() == prompts


def test_an_unknown_error_before_any_work_reaches_the_inbox_after_three(world, scripts):
    fail(scripts, UNKNOWN)
    task = world.task("Write", "touch c")
    world.run()
    assert (task["status"], task["attempt"], world.report(task)["retries"]) == ("queued", "1", "2")
    (notice,) = world.inbox("notice")
    assert "cli stopped before doing any work (Error E1234 in the flux module)" in notice.text

    (scripts / "fail.sh").unlink()
    world.note("Council/Executors/cli.md").set(cooldown_until=None)
    world.run()
    assert (task["status"], task["attempt"], world.inbox("notice")) == ("review", "1", [])


def test_a_task_that_alone_keeps_failing_waits_longer_than_its_executor(world, scripts):
    fail(scripts, f"! grep -q Poison .council/TASK.md || {UNKNOWN}")
    bad, executor = world.task("Poison"), world.note("Council/Executors/cli.md")
    world.run()
    executor.set(cooldown_until=None)
    world.run()
    assert datetime.fromisoformat(executor["cooldown_until"]).timestamp() <= time.time() + 61

    executor.set(cooldown_until=None)
    healthy = world.task("Healthy", "touch c")
    world.run()
    assert (healthy["status"], bad["status"]) == ("review", "queued")
    assert "it keeps failing so" in bad["why"]
    assert world.report(bad)["retries"] == "3"


def test_ending_a_cooldown_before_the_quota_is_back_costs_one_call(world, scripts):
    spent = """fail '"result":"Try again at 2099-01-01T00:00:00Z","api_error_status":429'"""
    fail(scripts, spent, times=5)
    task = world.task("Write", "touch c")
    world.run()
    executor = world.note("Council/Executors/cli.md").set(cooldown_until=None)
    world.run()
    assert (task["status"], world.report(task)["retries"]) == ("queued", "1")
    assert executor["cooldown_until"].startswith("2099-01-01")


def test_a_lasting_error_moves_the_task_on(world, scripts):
    world.executor("other", last_resort=True)
    fail(scripts, UNKNOWN)
    task = world.task("Write", "touch c")
    world.run()
    assert (task["status"], task["attempt"], task["executor"]) == ("review", "2", "other")


def test_calls_that_meet_one_outage_side_by_side_count_once(world, scripts):
    all_began = """until [ $(grep -c '^# T-' "$SCRIPTS/prompts") -ge 3 ]; do sleep 0.05; done"""
    fail(scripts, f"{all_began}; {UNKNOWN}", times=3)
    tasks = [world.task(f"Task {n}", f"touch {n}") for n in range(3)]
    world.run()
    assert [(task["status"], task["attempt"]) for task in tasks] == [("review", "1")] * 3


@pytest.mark.parametrize("work", ["tool", "echo more >> c"])
def test_the_same_error_after_a_tool_call_or_an_edit_is_a_failure(world, scripts, work):
    fail(scripts, f"{work}; {UNKNOWN}")
    task = world.task("Write")
    world.run()
    assert (task["status"], task["attempt"]) == ("failed", "3")


def test_a_cancelled_attempt_does_not_replace_a_lost_conversation(world, scripts):
    task = world.task("Write", "touch c")
    world.run()
    manifest = NoteFile(Path(os.environ["COUNCIL_HOME"], "adapters/cli.toml"))
    forgets = "touch .council/holding; until [ -e .council/go ]; do sleep 0.05; done; exit 1"
    manifest.write(f'events = "claude"\nwork = {json.dumps([["sh", "-c", forgets]])}\n')
    with world.watching():
        task.set(status="rejected", feedback="Again")
        world.wait_until_holding("T-001")
    world.let_go("T-001")
    wait_for((world.home.jobs / "T-001-2-resume/result.json").exists)
    task.set(status="cancelled")
    world.run()
    assert world.report(task, 2)["outcome"] == "cancelled"
    assert not (world.home.jobs / "T-001-2-work").exists()


@pytest.fixture
def supervisors_code(tmp_path, monkeypatch):
    """A copy of the package, from which supervisors are started."""
    copy = tmp_path / "site/vault_council"
    shutil.copytree(Path(local_runner.__file__).parents[1], copy)
    monkeypatch.setattr(local_runner, "_PACKAGE_PARENT", str(copy.parent))
    return copy


def test_a_gate_that_could_not_start_during_an_upgrade_is_tried_again(world, supervisors_code):
    away = supervisors_code.with_name("away")
    world.configure(gates="true", sandbox="off")
    task = world.task("Write", f"touch c; mv {supervisors_code} {away}")
    world.run()
    assert task["status"] == "running"
    assert "No module named 'vault_council'" in task["why"]

    away.rename(supervisors_code)
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")


def test_an_exception_in_the_supervisor_reaches_why(world, supervisors_code):
    module = NoteFile(supervisors_code / "_jobs/posix.py")
    original = module.text
    module.replace("        os.chdir(cwd)\n", "        raise NotImplementedError('no setsid')\n")
    task = world.task("Write", "touch c")
    world.run()
    assert "NotImplementedError: no setsid" in task["why"]

    module.write(original, just_now=True)
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
