from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.facts import NOW, actions, attempt, facts_of, task, view
from vault_council._core.actions import Start
from vault_council._core.call_outcome import Outage
from vault_council._daemon.decide import decide
from vault_council._executors.rules.complexity import outline, score
from vault_council._executors.rules.cooldowns import earliest_retry
from vault_council._executors.rules.routing import route
from vault_kit.body import Body

COOLING = {"cooldown_until": NOW + 60}
LOCAL = {"privacy": "local-only"}


def chosen(*tasks, **executors):
    return [start.route.executor for start in actions(Start, *tasks, executors=executors)]


@pytest.mark.parametrize(
    ("note", "executors", "expected"),
    [
        ({"role": "docs"}, {"a": {}, "b": {"prefers": "docs"}}, ["b"]),
        ({}, {"a": {"prefers": "docs", "last_resort": True, "tier": 1}}, ["a"]),
        ({"role": "docs"}, {"a": {"last_resort": True, "tier": 1}, "b": {}}, ["b"]),
        ({"role": "docs"}, {"a": {"tier": 3}, "b": {"tier": 1}}, ["b"]),
        ({"role": "docs", "auto_effort": False}, {"a": {"tier": 3}, "b": {"tier": 1}}, ["a"]),
        ({}, {"a": {"context": 500}, "b": {"context": "8k"}}, ["b"]),
        ({"assigned_to": "B"}, {"a": {}, "b": {"roles": "docs", "last_resort": True}}, ["b"]),
        ({"assigned_to": "b"}, {"a": {}, "b": COOLING | {"fallback": "x, c"}, "c": {}}, ["c"]),
        ({"assigned_to": "b"}, {"a": {}, "b": COOLING}, ["a"]),
        ({"assigned_to": "b"}, {"a": {}, "b": {"enabled": False}}, []),
        ({"assigned_to": "b"} | LOCAL, {"a": LOCAL, "b": {}}, []),
    ],
)
def test_who_is_chosen(note, executors, expected):
    assert chosen(task(**note), **executors) == expected


def test_a_full_executor_passes_work_on_but_not_to_a_last_resort():
    one = {"max_parallel": 1}
    assert chosen(task(1), task(2), task(3), a=one, b=one, c={"last_resort": True}) == ["a", "b"]


@pytest.mark.parametrize(
    ("title", "body", "note", "tier"),
    [
        ("Fix a typo", "", {"scope": "README.md"}, 1),
        ("Add paging", "- [ ] a", {"scope": "src/**"}, 2),
        ("Refactor the lock", "A deadlock.\n- [ ] a\n- [ ] b\n- [ ] c", {}, 3),
    ],
)
def test_the_score_picks_tier_and_effort(title, body, note, tier):
    scored = task(facts={"outline": outline(title, Body(body))}, **note)
    assert score(scored, "ready").tier == tier
    efforts = [
        actions(Start, scored, executors={"a": settings})[0].route.effort
        for settings in ({}, {"auto_effort": False}, {"effort": "max"})
    ]
    assert efforts == [("low", "medium", "high")[tier - 1], "", ""]


def test_a_cooldown_wakes_the_daemon_but_does_not_keep_run_waiting():
    waiting = facts_of(task(status="queued", why="Queued: "), executors={"a": COOLING})
    assert decide(waiting, NOW).wake_at == NOW + 60
    assert [earliest_retry(Outage("quota", "", at), NOW) - NOW for at in (None, 1, NOW + 5)] == [
        3600,
        3600,
        5,
    ]


@pytest.mark.parametrize(
    ("reports", "why"),
    [
        ([{"tokens_in": 600}, {"tokens_in": 300, "tokens_out": 100}], "has used 1,000"),
        ([{"tokens_in": 600}, {"outcome": "cancelled"}], "has used 1,200"),
        ([{"tokens_in": 600}, {"outcome": "quota"}], "about to start"),
        ([{"tokens_in": 600}, {}], "gave no token count"),
    ],
)
def test_a_tasks_token_cap(reports, why):
    attempts = tuple(attempt(n, executor="any", **each) for n, each in enumerate(reports, 1))
    assert why in view(task(attempt=2, max_tokens="1k", facts={"attempts": attempts})).why


executor_settings = st.fixed_dictionaries(
    {"privacy": st.sampled_from(["public", "internal", "local-only"])},
    optional={
        "cooldown_until": st.just(NOW + 1),
        "fallback": st.lists(st.sampled_from("abc"), max_size=3),
        "roles": st.sampled_from(["docs", "implement"]),
        "tier": st.integers(1, 3),
    },
)


@given(
    st.dictionaries(st.sampled_from("abc"), executor_settings, min_size=1),
    st.sampled_from(["", *"abc"]),
    st.sampled_from("abc"),
    st.sampled_from(["ready", "fallback", "retry", "answer"]),
)
def test_no_path_leads_past_privacy_or_a_cooldown(executors, assigned, previous, cause):
    record = {"attempts": (attempt(executor=previous, outcome="quota"),)}
    private = task(assigned_to=assigned, facts=record, **LOCAL)
    found = route(private, cause, facts_of(private, executors=executors), Counter(), NOW)
    if found.executor:
        assert executors[found.executor]["privacy"] == "local-only"
        assert "cooldown_until" not in executors[found.executor]
    else:
        assert found.waits
