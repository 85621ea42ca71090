"""Usage in a real vault, with a small program in the place of Claude Code."""

import json
import time
from pathlib import Path

import pytest

from tests.support.dashboards import query_results
from tests.support.hosts import hook
from tests.support.seats import meeting
from tests.support.world import AGENT, mtimes, wait_for
from vault_council._chair.delegation_and_budget import budget
from vault_council._daemon.loop import Daemon
from vault_council._executors.account import account_of
from vault_council._install.doctor.examine import examine
from vault_council._install.doctor.live import try_executor
from vault_council._install.find_and_install_agents import add_executors
from vault_council._notes.kinds import Executor, Project
from vault_council._sign_ins.refresh import is_being_refreshed
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import council_home
from vault_council._usage import ask_cli
from vault_council._usage.rules.when_to_read import POLL_SECONDS
from vault_council._usage.rules.wording import moment
from vault_kit import clock

MANIFEST = """
program = "sh"
events = "text"
work = [["{args}"]]
[sign_in]
file = "~/.claude/.credentials.json"
format = "claude"
refresh = ["-c", "touch ~/refreshed; while [ -e ~/slow ]; do sleep .05; done"]
api_keys = ["KEY"]
[sign_in.keyring]
file = "~/keyring"
pattern = "signed in"
fix = "log in to a file"
[usage]
protocol = "claude"
ask = [["-c", "read -r request; echo >> ~/asked; echo Starting; . ~/answer"]]
[probe]
keys = ["KEY"]
"""


class Account:
    def __init__(self, world):
        self.world, self.resets_at = world, int(time.time()) + 3000
        self.note = self.executor("claude", reserve="30%")

    def executor(self, name, **settings):
        settings = {"adapter": "plan", "args": ["-c", AGENT]} | settings
        return self.world.executor(name, **settings)

    def sign_in(self, seconds_left):
        login = {"accessToken": "dummy-token", "expiresAt": (time.time() + seconds_left) * 1000}
        write(Path.home() / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))

    def sign_in_to_a_keyring(self):
        (Path.home() / ".claude/.credentials.json").unlink()
        write(Path.home() / "keyring", "signed in")

    def has_used(self, share):
        resets_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.resets_at))
        limits = {"five_hour": {"utilization": share, "resets_at": resets_at}}
        reply = {"type": "control_response", "response": {"response": {"rate_limits": limits}}}
        self.answers(f"echo '{json.dumps(reply)}'")
        return f"5-hour: {share}% used, resets {moment(self.resets_at)}"

    def script_that_uses(self, up_to):
        """Returns a command for a call, after which that share is used."""
        file = Path.home() / "answer"
        change = f"""'s/"utilization": [0-9]*/"utilization": {up_to}/'"""
        return f"sed {change} {file} > {file}.$$; mv {file}.$$ {file}"

    def answers(self, script):
        write(Path.home() / "answer", script)

    @property
    def readings(self):
        file = Path.home() / "asked"
        return len(file.read_text()) if file.exists() else 0


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.fixture
def account(make_world):
    world = make_world()
    world.configure(sandbox="off")
    write(council_home() / "adapters/plan.toml", MANIFEST)
    account = Account(world)
    account.sign_in(30 * 24 * 3600)
    return account


def skip_ahead(monkeypatch, seconds):
    monkeypatch.setattr(clock, "now", lambda: time.time() + seconds)


def settle(daemon):
    """Runs rounds until nothing is left to do. Unlike `world.run`, it keeps the daemon's memory."""
    daemon.run(lambda *_: None, until_settled=True)


@pytest.mark.parametrize(
    ("settings", "why"),
    [({"queue": "gpu"}, "it runs on a worker"), ({"env": ["KEY=dummy"]}, "an API key pays for it")],
)
def test_a_reserve_that_cannot_be_kept_is_named_in_the_note_and_by_doctor(account, settings, why):
    account.has_used(10)
    note = account.executor("other", reserve=20, **settings)
    account.world.run()
    said = f"unknown, since {why}, so its reserve of 20% is not kept"
    assert note["usage"] == said
    with open_session(account.world.home) as session:
        findings = examine(session, refresh=False)
    assert [f.text for f in findings if "reserve of 20%" in f.text] == [f"usage: {said}"]


def test_the_figures_are_shown_everywhere_and_a_task_starts_after_the_reset(account, monkeypatch):
    world, shown = account.world, account.has_used(80)
    account.executor("by-key", env=["KEY=dummy"], roles="docs")
    task = world.task("Add c", "touch c")
    world.run()
    assert f"claude keeps a reserve of 30% until {moment(account.resets_at)}" in task["why"]
    usage = {"by-key": "unknown, since an API key pays for it", "claude": shown}
    rows = [f"{name}: {words}" for name, words in usage.items()]
    assert account.note["usage"] == shown
    assert f"## Usage\n\n- {rows[0]}\n- {rows[1]}\n" in world.note("Council/Board.md").text
    assert dict(query_results(world.vault, "Council/Dashboard.md")[1]["rows"])["**Usage**"] == rows
    with open_session(world.home) as session:
        assert budget(session, None)["usage"] == usage
    assert account.readings == 1

    account.note.set(reserve="0.3")
    world.run()
    assert task["status"] == "queued"
    assert "`reserve` is invalid: write a whole percentage" in world.inbox("notice")[0].text
    account.note.set(reserve=30)

    skip_ahead(monkeypatch, 3001)
    account.resets_at += 5 * 3600
    account.has_used(0)
    world.run()
    assert task["status"] == "review"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("exit 1", "its CLI ended without an answer"),
        ("exec sleep 600", "its CLI did not answer in time"),
        ("""echo '{"type": "control_response", "response": 7}'""", "answer was not understood"),
    ],
)
def test_unknown_usage_blocks_nothing_but_idle_work(account, monkeypatch, script, why):
    if "sleep" in script:
        monkeypatch.setattr(ask_cli, "TIMEOUT_SECONDS", 0.2)
    account.answers(script)
    task, idle = account.world.task("Now", "touch c"), account.world.task("Idle", priority="idle")
    account.world.run()
    assert (task["status"], idle["status"]) == ("review", "queued")
    assert "claude has unknown usage" in idle["why"]
    assert account.note["usage"].startswith("unknown, since ")
    assert why in account.note["usage"]


def test_a_poll_writes_nothing_for_the_same_figures_and_refreshes_no_token(account, monkeypatch):
    world, shown = account.world, account.has_used(10)
    daemon = Daemon(world.home)
    settle(daemon)
    before = mtimes(world.vault) | mtimes(council_home() / "usage")
    skip_ahead(monkeypatch, POLL_SECONDS + 1)
    settle(daemon)
    assert (account.readings, account.note["usage"]) == (2, shown)
    assert mtimes(world.vault) | mtimes(council_home() / "usage") == before

    account.sign_in(-60)
    skip_ahead(monkeypatch, 2 * POLL_SECONDS + 2)
    settle(daemon)
    daemon.close()
    assert account.readings == 2
    assert not (Path.home() / "refreshed").exists()


def test_a_keyring_is_not_polled_until_a_call_has_ended(account, monkeypatch):
    world, shown = account.world, account.has_used(10)
    account.sign_in_to_a_keyring()
    account.note.set(reserve=None)
    daemon = Daemon(world.home)
    settle(daemon)
    assert account.readings == 0

    world.task("Add c", "touch c")
    settle(daemon)
    skip_ahead(monkeypatch, 121)
    settle(daemon)
    daemon.close()
    assert account.note["usage"] == shown


@pytest.mark.parametrize("in_keyring", [False, True])
def test_a_reading_neither_joins_a_slow_refresh_nor_waits_long_for_it(
    account, monkeypatch, in_keyring
):
    monkeypatch.setattr(ask_cli, "REFRESH_WAIT_SECONDS", 0.2)
    account.has_used(10)
    account.sign_in(-60)
    if in_keyring:
        account.sign_in_to_a_keyring()
    write(slow := Path.home() / "slow", "")
    try:
        with pytest.raises(ask_cli.UsageUnknown, match="still being refreshed"):
            ask_cli.ask(Executor(adapter="plan"))
        wait_for((Path.home() / "refreshed").exists)
        assert is_being_refreshed(account_of(Executor(adapter="plan")).sign_in)
    finally:
        slow.unlink()
    assert account.readings == 0


def test_what_a_call_has_used_is_read_before_the_next_one_starts(account):
    world = account.world
    account.has_used(64)
    use = f"{account.script_that_uses(71)}; touch c"
    tasks = [world.task(name, use) for name in ("One", "Two")]
    world.run()
    assert [task["status"] for task in tasks] == ["review", "queued"]
    assert "with 71% of its 5-hour window used" in tasks[1]["why"]


def test_a_meeting_stops_when_a_seat_reaches_the_reserve_and_seats_take_turns(account):
    world, home = account.world, Path.home()
    account.has_used(64)
    page = world.vault / "Council/app/Meetings/Store.md"
    seen = f"until grep -q 'Waiting for claude' '{page}'; do sleep .05; done"
    speak = f"{seen}; echo >> {home}/spoke; {account.script_that_uses(71)}; echo Yes"
    account.executor("claude", reserve=30, args=["-c", speak])
    world.note("Council/Chains/once.md").write("## One\n\nSpeak.\n")
    note = meeting(world, chain="once", seats="claude, claude")
    world.run()
    assert (note["outcome"], (home / "spoke").read_text()) == ("capped", "\n")
    assert "A reserve is reached: claude keeps a reserve of 30% until" in note["why"]


def test_a_race_allows_for_its_own_entries_and_for_other_starts(account):
    world = account.world
    account.has_used(60)
    for name in ("second", "third"):
        account.executor(name)
    use = f"{account.script_that_uses(70)}; touch c"
    race, other = world.task("A race", use, race=3, priority="high"), world.task("Other")
    world.run()
    assert (len(world.report(race)["raced"]), other["status"]) == (2, "queued")


@pytest.mark.long
def test_a_running_daemon_starts_the_task_when_the_window_resets(account):
    account.resets_at = int(time.time()) + 15
    account.has_used(90)
    task = account.world.task("Add c", "touch c")
    with account.world.watching():
        account.world.wait(task, status="review")
    assert time.time() >= account.resets_at
    assert account.note["usage"] == "5-hour: 0% used"


def test_the_plugin_warns_by_the_real_figure_once(account, tmp_path):
    def said(share, **env):
        account.has_used(share)
        for stored in council_home().glob("usage/*.json"):
            stored.unlink()
        account.world.run()
        return hook("PostToolUse", tmp_path, **env)

    write(Path.home() / "plugin data/window", f"{int(time.time() - 4 * 3600)}\n")
    assert said(40) == ""
    warning = json.loads(said(85))["systemMessage"]
    resets = moment(account.resets_at)
    assert f"85% of Claude's 5-hour usage window is used, and it resets at {resets}." in warning
    assert said(95) == ""
    assert "3.5 hours" in said(95, CLAUDE_CONFIG_DIR=str(tmp_path))


def test_doctor_live_may_use_the_reserve(account):
    account.has_used(90)
    settings = Executor(adapter="plan", args=["-c", "echo hello > hello.txt"], reserve=30)
    findings = try_executor(account.world.home, "claude", settings, Project(sandbox="off"))
    assert list(findings)[-1].text == "merge: merged"


def test_only_a_new_claude_note_gets_a_reserve(make_world, tmp_path, monkeypatch):
    world = make_world()
    for name in ("claude", "codex"):
        write(tmp_path / "bin" / name, "#!/bin/sh\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    def reserves():
        with open_session(world.home) as session:
            add_executors(session)
        return [world.note(f"Council/Executors/{n}.md")["reserve"] for n in ("claude", "codex")]

    assert reserves() == ["30", None]
    world.note("Council/Executors/claude.md").set(reserve=None)
    assert reserves() == [None, None]
