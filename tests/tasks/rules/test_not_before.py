"""`not_before` and `scheduled` hold a ready task until their time."""

from datetime import datetime

import pytest

from tests.support import facts as given
from vault_council._core.actions import Start
from vault_council._daemon.decide import decide
from vault_council._notes.kinds import Task

DAY = datetime(2027, 1, 8).timestamp()


@pytest.mark.parametrize(
    "typed", ["2027-01-08", "2027/1/8", "2027.01.08 00:00", "[[2027-01-08]]", ["2027-01-08T00:00"]]
)
def test_a_date_is_read_as_people_type_it(typed):
    assert Task.read({"scheduled": typed})[0].earliest_start == DAY


def test_an_ambiguous_date_is_refused_with_the_form_to_use():
    assert "write a time as 2026-01-31T17:30" in Task.read({"not_before": "01/08/2027"})[1]


def test_it_waits_for_the_later_date_and_says_so_and_then_starts():
    facts = given.facts_of(given.task(not_before="2027-01-01", scheduled="2027-01-08"))
    early = decide(facts, DAY - 1)
    assert early.views["T-001"].why.endswith(
        "until 2027-01-08. Delete `scheduled` to start it now."
    )
    assert not any(isinstance(action, Start) for action in early.actions)
    assert early.wake_at == DAY
    assert any(isinstance(action, Start) for action in decide(facts, DAY).actions)
