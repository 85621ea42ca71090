"""Who enters a race, who judges it, and who wins."""

from collections import Counter

import pytest

from tests.support.facts import NOW, facts_of, task
from vault_council._tasks.rules import races
from vault_council._tasks.rules.judge_reply import ranking_form


@pytest.mark.parametrize(("size", "expected"), [(2, ["b", "a"]), (5, ["b", "a", "c"])])
def test_a_race_has_as_many_different_executors_as_there_are(size, expected):
    racing = task(race=size, assigned_to="b")
    facts = facts_of(racing, executors={"a": {}, "b": {}, "c": {}})
    assert races.race_entries(racing, "b", facts, Counter(), NOW) == expected


@pytest.mark.parametrize(
    ("entries", "judges", "expected"),
    [
        ("ab", "axy", {"x": {"a", "b"}}),
        ("abc", "a", {"a": {"b", "c"}}),
        ("ab", "ab", {}),
        ("a", "x", {}),
    ],
)
def test_nobody_judges_their_own_entry(entries, judges, expected):
    shown = races.judge_assignments(list(entries), list(judges), "seed")
    assert {judge: set(names) for judge, names in shown.items()} == expected


def test_a_ranking_names_each_entry_once():
    form = ranking_form(2)
    assert form.read('{"ranking": ["B", "A"]}').value.ranking == ("B", "A")
    assert form.read('{"ranking": ["A", "A"]}').faults == (
        "The ranking must hold each of A, B once, but it holds A, A.",
    )


def test_an_empty_diff_comes_last_and_a_smaller_one_wins_a_tie():
    rankings = [["empty", "large", "small"], ["empty", "small", "large"]]
    sizes = {"empty": 0, "large": 90, "small": 10}
    assert races.final_order(rankings, sizes) == ["small", "large", "empty"]
