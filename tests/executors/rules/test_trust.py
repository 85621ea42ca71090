"""Executors earn trust with approvals at the first review, and lose it by their faults."""

import pytest

from tests.support.facts import after, attempt
from vault_council._executors.rules.trust import TrustEvent, events_of, new_defect, record_of

GOOD = ["first-pass"] * 3


@pytest.mark.parametrize(
    ("kinds", "trusted"),
    [
        (GOOD, True),
        (GOOD[:2], False),
        ([*GOOD[:2], "approved", "won"], False),
        ([*GOOD, "rejected"], True),
        ([*GOOD, "rejected", "rejected"], False),
        ([*GOOD, "rejected", "approved", "rejected"], True),
        ([*GOOD, "rejected", "won", "rejected"], False),
        ([*GOOD, "lost", "lost"], True),
        ([*GOOD, "defect", *GOOD[:2]], False),
        ([*GOOD, "defect", *GOOD], True),
    ],
)
def test_trust(kinds, trusted):
    events = [TrustEvent(at, kind, "a", "docs", "app") for at, kind in enumerate(kinds)]
    assert record_of(events).trusted is trusted


def test_the_record_counts_good_and_bad_results_by_role():
    kinds = ["first-pass", "won", "won", "approved", "lost", "rejected", "defect"]
    record = record_of(TrustEvent(0, kind, "a", "docs", "app") for kind in kinds)
    assert (record.good["docs"], record.bad["docs"]) == (3, 3)


RACE = ["a | done | c1", "b | done | c2", "c | quota | "]


@pytest.mark.parametrize(
    ("attempts", "expected"),
    [
        ([attempt(executor="a", verdict="merged")], ["a first-pass"]),
        (
            [attempt(executor="a", verdict="merged", defects="2027-01-04")],
            ["a first-pass", "a defect"],
        ),
        ([attempt(executor="a"), attempt(2, cause="hand", verdict="merged")], ["a first-pass"]),
        (
            [attempt(executor="a"), attempt(2, executor="b", cause="rejected", verdict="merged")],
            ["a rejected", "b approved"],
        ),
        ([attempt(executor="a", outcome="blocked"), attempt(2, cause="rejected")], []),
        ([attempt(raced=RACE)], ["a won", "b lost"]),
        ([attempt(raced=RACE), attempt(2, cause="pick")], []),
    ],
)
def test_what_counts_for_or_against_an_executor(attempts, expected):
    assert [f"{each.executor} {each.kind}" for each in events_of(after(*attempts))] == expected


@pytest.mark.parametrize(
    ("defects", "expected"),
    [(["It crashes"], None), (["It crashes!", "It is slow"], "It is slow"), (["no"], None)],
)
def test_a_defect_is_counted_once_even_if_it_is_reworded(defects, expected):
    counted = attempt(verdict="merged", defect_texts="It crashes")
    assert new_defect(after(counted, defect=defects)) == expected
