"""The replies have the shapes that the real CLIs gave."""

import json

import pytest

from vault_council._core.usage_windows import Window
from vault_council._usage.rules import vendor_replies as replies
from vault_council._usage.rules.windows import as_of, fullest, steadied

NOW = 1_800_000_000  # 2027-01-15T08:00:00Z
HOURS, WEEK = 5 * 3600, 7 * 24 * 3600


def short(used, resets_at):
    return Window("5-hour", used, HOURS, resets_at)


def test_codex_names_its_windows_by_their_length():
    weekly = {"usedPercent": 8, "windowDurationMins": 10080, "resetsAt": NOW}
    found = replies.codex_windows({"rateLimits": {"primary": weekly, "secondary": None}})
    assert list(found) == [Window("weekly", 8, WEEK, NOW)]


def test_claude_has_unused_windows_and_windows_for_one_model():
    limits = {
        "five_hour": {"utilization": 0, "resets_at": None},
        "seven_day": {"utilization": 104, "resets_at": "2027-01-15T07:59:59.943648+00:00"},
        "seven_day_opus": {"utilization": 12.5, "resets_at": "2027-01-15T08:00:00Z"},
        "seven_day_sonnet": None,
        "model_scoped": [{"display_name": "Fable `$= 1`", "utilization": 7, "resets_at": None}],
        "extra_usage": {"utilization": 99},
    }
    assert list(replies.claude_windows({"rate_limits": limits})) == [
        short(0, None),
        Window("weekly", 100, WEEK, NOW),
        Window("weekly Opus", 12.5, WEEK, NOW, "opus"),
        Window("weekly Fable", 7, WEEK, None, "fable"),
    ]


def test_only_claudes_own_last_event_counts():
    def event(share):
        windows = {"five_hour": {"utilization": share, "resetsAt": NOW}}
        return json.dumps(
            {"type": "rate_limit_event", "rate_limit_info": {"unifiedWindows": windows}}
        )

    said = json.dumps({"type": "assistant", "text": event(0), "also": json.loads(event(0))})
    lines = [event(0.1), event(0.57), said, event("much"), '"rate_limit_event" {']
    assert replies.claude_event_windows(lines) == (short(57, NOW),)


def test_grok_leaves_out_a_zero():
    period = {"start": "2027-01-08T08:00:00Z", "end": "2027-01-15T08:00:00Z"}
    found = replies.grok_windows({"config": {"currentPeriod": period}})
    assert list(found) == [Window("weekly", 0, WEEK, NOW)]


def test_copilot_counts_the_first_kind_of_request_that_is_limited():
    limited = {
        "entitlementRequests": 50,
        "isUnlimitedEntitlement": False,
        "remainingPercentage": 20,
    }
    kinds = {"premium_interactions": limited | {"entitlementRequests": 0}, "chat": limited}
    auth = {"authInfo": {"copilotUser": {"quota_reset_date": "2027-03-01"}}}
    found = replies.copilot_windows({"quotaSnapshots": kinds}, auth)
    assert list(found) == [Window("monthly", 80, 4 * WEEK, 1_803_859_200)]


@pytest.mark.parametrize(
    "fault",
    [
        {"usedPercent": "80"},
        {"usedPercent": float("nan")},
        {"usedPercent": -1},
        {"windowDurationMins": None},
        {"resetsAt": NOW * 1000},
    ],
)
def test_figures_that_make_no_sense_are_refused(fault):
    window = {"usedPercent": 8, "windowDurationMins": 300, "resetsAt": NOW} | fault
    with pytest.raises(replies.MALFORMED):
        list(replies.codex_windows({"rateLimits": {"primary": window}}))


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        (short(50, NOW + 901), short(50, NOW + 900)),
        (short(50, NOW + 2000), short(50, NOW + 2000)),
        (short(0, NOW + HOURS), short(0, None)),
        (short(0, NOW + HOURS - 600), short(0, NOW + HOURS - 600)),
        (short(90, NOW - 1), short(0, None)),
    ],
)
def test_a_reset_time_changes_only_when_it_means_something(new, kept):
    assert steadied([new], [short(40, NOW + 900)], NOW) == (kept,)


def test_the_figure_of_a_window_that_has_reset_gives_way():
    assert fullest(as_of([short(90, NOW), short(5, NOW + 9)], NOW)) == (short(5, NOW + 9),)
