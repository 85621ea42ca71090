"""The choice of protection, and the waits after an outage."""

import pytest

from vault_council._core.call_outcome import Outage
from vault_council._executors.rules.cooldowns import cooldown_after, earliest_retry
from vault_council._executors.rules.protection import Check, Protection, strongest

SIGN_IN, SHELL, EDIT = {Check.SIGN_IN}, {Check.SHELL}, {Check.EDIT}


@pytest.mark.parametrize(
    ("both", "ours", "own", "chosen"),
    [
        (set(), set(), set(), Protection.BOTH),
        (SHELL, set(), set(), Protection.OURS),
        (SHELL, SHELL, set(), Protection.OWN),
        (SIGN_IN, SIGN_IN, set(), Protection.OWN),
        (SIGN_IN, SIGN_IN, SIGN_IN, Protection.BOTH),
        (SIGN_IN | SHELL, SIGN_IN, SIGN_IN, Protection.OURS),
        (SHELL, SHELL, SHELL, Protection.BOTH),
        (SHELL, SHELL, EDIT, Protection.BOTH),
    ],
)
def test_protection_is_given_up_only_for_a_check_that_then_passes(both, ours, own, chosen):
    failed = zip(Protection, (both, ours, own), strict=True)
    assert strongest({level: dict.fromkeys(checks, "") for level, checks in failed}) is chosen


def series(outage, count):
    return [cooldown_after(outage, earliest_retry(outage, 0), n, 0) for n in range(count)]


def test_two_minutes_offline_are_waited_out_with_no_notice():
    short = [each for each in series(Outage("outage"), 20) if each.is_short]
    assert short[0].until == 5
    assert sum(each.until for each in short) > 120
    assert not any(each.needs_the_person for each in short)


@pytest.mark.parametrize(
    "outage", [Outage("outage"), Outage("outage", unexplained=True), Outage("signed-out")]
)
def test_waits_grow_to_an_hour_at_most_and_the_person_is_told(outage):
    cooldowns = series(outage, 20)
    waits = [each.until for each in cooldowns]
    assert waits == sorted(waits)
    assert waits[0] < waits[2] < waits[-1] <= 3600
    assert [each.needs_the_person for each in (*cooldowns[:2], cooldowns[-1])] == [0, 0, 1]


def test_a_quota_is_waited_for_until_it_resets_and_needs_nobody():
    for each in series(Outage("quota", resets_at=7200), 5):
        assert (each.until, each.is_short, each.needs_the_person) == (7200, False, False)
