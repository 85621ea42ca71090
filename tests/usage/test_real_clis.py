"""The real CLIs are asked for their usage, against subscriptions on loopback."""

import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support import agents, other_subscriptions
from tests.support.agents import by_subscription, report, shell
from tests.support.subscription import Proxy
from vault_council._notes.kinds import Executor
from vault_council._usage import ask_cli
from vault_council._usage.accounts import subscription_of
from vault_council._usage.rules.wording import moment

pytestmark = pytest.mark.long

WEEK = 7 * 24 * 3600


class Quota:
    """Answers each vendor's request for usage, in that vendor's format."""

    def __init__(self, server, used):
        self.used, self.resets_at, self.status = used, int(time.time()) + 3000, 200
        self.answers = threading.Event()
        self.answers.set()
        server.reply = self._reply

    def _reply(self, request):
        used, end = self.used, datetime.fromtimestamp(self.resets_at, UTC).isoformat()
        start = datetime.fromtimestamp(self.resets_at - WEEK, UTC).isoformat()
        window = {"limit_window_seconds": 18000, "reset_after_seconds": 3000}
        window |= {"used_percent": used, "reset_at": self.resets_at}
        premium = {"entitlement": 100, "remaining": 100 - used, "percent_remaining": 100 - used}
        body = {
            "/backend-api/wham/usage": {
                "plan_type": "plus",
                "rate_limit": {"allowed": True, "limit_reached": False, "primary_window": window},
            },
            "/api/oauth/usage": {"five_hour": {"utilization": used, "resets_at": end}},
            "/v1/billing": {
                "config": {
                    "creditUsagePercent": used,
                    "currentPeriod": {"start": start, "end": end},
                }
            },
            "/copilot_internal/user": {
                "login": "dev",
                "quota_reset_date_utc": end,
                "quota_snapshots": {"premium_interactions": premium | {"unlimited": False}},
            },
        }.get(request.route)
        if body:
            self.answers.wait()
        return body and (self.status, body if self.status == 200 else {})


@pytest.fixture
def model(name, tmp_path):
    mocks = agents if name in ("codex", "claude") else other_subscriptions
    with mocks.subscribed(tmp_path / "model") as model:
        yield model


def signed_in(name, model, seconds_left=3600):
    """Returns the executor's properties, and its sign-in file."""
    settings, sign_in = by_subscription(name, model), getattr(model.server, f"sign_in_{name}")
    if name == "copilot":
        settings["env"].append("COPILOT_GITHUB_TOKEN=github_pat_dummy-key")
    home = [Path.home()] if name in ("codex", "claude") else []
    return settings, sign_in(*home, seconds_left)


@pytest.mark.parametrize(
    ("name", "window"),
    [("codex", "5-hour"), ("claude", "5-hour"), ("grok", "weekly"), ("copilot", "monthly")],
)
def test_each_reading_is_new_calls_no_model_and_keeps_the_login(name, window, model):
    properties, file = signed_in(name, model, seconds_left=-60)
    settings, quota = Executor(**properties), Quota(model.server, 80)
    assert subscription_of(settings)
    for quota.used in (80, 85):
        (found,) = ask_cli.ask(settings)
        for thread in (each for each in threading.enumerate() if each.name == "usage"):
            thread.join()  # the CLI saves its settings as it exits
        other_subscriptions.save(".claude.json", {})  # Claude Code reuses its answer for a minute
        assert (found.name, found.used, found.resets_at) == (window, quota.used, quota.resets_at)
    quota.status = 500
    with pytest.raises(ask_cli.UsageUnknown):
        ask_cli.ask(settings)
    assert (model.requests(), model.server.reuses) == ([], 0)
    if name != "copilot":
        assert model.server.refreshes == 1
        assert model.server.refresh_token in file.read_text()


@pytest.mark.parametrize("name", ["codex"])
def test_a_service_that_never_answers_leaves_usage_unknown(name, model, monkeypatch):
    monkeypatch.setattr(ask_cli, "TIMEOUT_SECONDS", 2)
    quota = Quota(model.server, 80)
    quota.answers.clear()
    with pytest.raises(ask_cli.UsageUnknown, match="did not answer in time"):
        ask_cli.ask(Executor(**signed_in(name, model)[0]))
    quota.answers.set()


@pytest.mark.parametrize("name", ["claude"])
def test_a_task_waits_out_the_reserve(name, model, make_world):
    world, quota = make_world(), Quota(model.server, 80)
    world.configure(sandbox="off")
    model.play(shell(f"touch c; {report('done')}"), {"say": "Done."})
    note = world.executor(name, **signed_in(name, model)[0], reserve="30%")
    task = world.task("Add c", priority="idle")
    world.run()
    assert f"keeps a reserve of 30% until {moment(quota.resets_at)}" in task["why"]
    assert note["usage"] == f"5-hour: 80% used, resets {moment(quota.resets_at)}"
    assert model.requests() == []

    quota.used = 20
    assert "5-hour: 20% used" in world.council("doctor", "--refresh")
    world.run()
    assert task["status"] == "review"


@pytest.mark.parametrize("name", ["claude"])
def test_a_setup_token_keeps_its_reserve_by_what_its_calls_report(
    name, model, make_world, monkeypatch
):
    world, resets_at, send = make_world(), int(time.time()) + 3000, Proxy.send
    figures = {"status": "allowed", "reset": resets_at, "representative-claim": "five_hour"}
    figures |= {"5h-utilization": 0.8, "5h-reset": resets_at}
    added = {f"anthropic-ratelimit-unified-{key}": str(each) for key, each in figures.items()}
    monkeypatch.setattr(
        Proxy,
        "send",
        lambda self, status, kind, text, _=None: send(self, status, kind, text, added),
    )
    model.play(shell(f"touch c; {report('done')}"), {"say": "Done."})
    settings = by_subscription(name, model)
    settings["env"].append(f"CLAUDE_CODE_OAUTH_TOKEN={model.server.issue(False)}")
    world.configure(sandbox="off", max_parallel=1)
    note = world.executor(name, **settings, reserve=30)
    tasks = world.task("One"), world.task("Two")
    world.run()
    assert [task["status"] for task in tasks] == ["review", "queued"]
    assert f"keeps a reserve of 30% until {moment(resets_at)}" in tasks[1]["why"]
    assert note["usage"].startswith("unknown, since Claude Code gives none for this kind")
