"""Every paid call is counted, and a cap holds even when a cost is not known."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.support.facts import after, attempt, facts_of, plan
from vault_council._calls.rules import caps
from vault_council._calls.rules.usage import live_spends
from vault_council._notes.meeting_kinds import Minutes

NOON = datetime(2027, 1, 4, 12).timestamp()


def test_attempts_seats_reviews_splits_and_meetings_are_all_counted():
    report = attempt(
        executor="a",
        tokens_in=1,
        calls="b | done | 2 | ? | ? | 1",
        reviewer="c",
        review_tokens_out=3,
    )
    splits = plan("done", "done").splits
    paid = splits[1][0], splits[1][1].model_copy(update={"executor": "d", "tokens_in": 4})
    minutes = Minutes(
        meeting_id="M-001", attempt=1, outcome="done", calls="e | done | ? | ? | ? | 1"
    )
    facts = facts_of(after(report, attempt(2)), plan(facts={"splits": (splits[0], paid)}))
    spends = live_spends(replace(facts, minutes=(("app", minutes),)))
    assert [(each.executor, each.tokens) for each in spends] == [
        ("a", 1),
        ("b", 2),
        ("c", 3),
        ("d", 4),
        ("e", None),
    ]


@pytest.mark.parametrize(
    ("report", "prices", "usd"),
    [
        ({"cost_usd": 9, "tokens_in": 1}, {"price_in": 1, "price_out": 1}, 9),
        ({"tokens_in": 1_000_000, "tokens_out": 500_000}, {"price_in": 1, "price_out": 4}, 3),
        ({"tokens_in": 1}, {"price_in": 1}, None),
        ({}, {"price_in": 1, "price_out": 1}, None),
        ({}, {"price_in": 0, "price_out": 0}, 0),
    ],
)
def test_a_cost_is_reported_worked_out_or_unknown(report, prices, usd):
    facts = facts_of(after(attempt(executor="a", **report)), executors={"a": prices})
    assert [each.usd for each in live_spends(facts)] == [usd]


@pytest.mark.parametrize(
    ("started", "cap", "reached"),
    [
        ("2027-01-04T00:00", 2, True),
        ("2027-01-04T00:00", 2.01, False),
        ("2027-01-03T23:59", 2, False),
    ],
)
def test_a_daily_cap_counts_from_midnight(started, cap, reached):
    spent = after(attempt(executor="a", cost_usd=2, started=started))
    facts = facts_of(
        spent, executors={"a": {"daily_usd": cap}, "b": {"daily_usd": cap}}, daily_usd=cap
    )
    assert bool(caps.project_cap_reached("app", facts, NOON)) == reached
    assert bool(caps.executor_cap_reached(facts.executors["a"], facts, NOON)) == reached
    assert caps.executor_cap_reached(facts.executors["b"], facts, NOON) is None


def test_a_cap_in_dollars_stops_a_task_whose_cost_is_unknown():
    spent = after(attempt(executor="any", tokens_in=5))
    assert "cost is unknown" in caps.task_cap_reached(spent, facts_of(spent, max_usd=100))
