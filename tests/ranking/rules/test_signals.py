"""Tests the pure rules of ranking: places, earlier tasks, named code, and their sum."""

from itertools import product

import pytest

from vault_council._ranking.rules import earlier_tasks, naming, places
from vault_council._ranking.rules.combine import Signals, combined
from vault_council._ranking.rules.earlier_tasks import Use
from vault_council._ranking.rules.naming import ScopedCode
from vault_council._ranking.rules.places import RepoPlace, closeness

CLOSENESS = [
    ("src/auth/login.py", "/src/auth/login.py", places.SAME_FILE),
    ("src/auth/login.py", "login.py", places.SAME_FILE),
    ("src/auth/login.py", "**/login.py", places.SAME_FILE),
    ("src/auth/login.py", "/login.py", 0),
    ("src/auth/login.py", "src/auth", places.SAME_FOLDER),
    ("src/auth/login.py", "src/auth/", places.SAME_FOLDER),
    ("src/auth/login.py", "src/auth/*.py", places.SAME_FOLDER),
    ("src/auth/login.py", "**/auth/**", places.SAME_TOP_FOLDER),
    ("src/auth/**", "src/auth/tokens/*.py", places.SAME_FOLDER),
    ("src/auth/login.py", "src/**", places.SAME_TOP_FOLDER),
    ("src/auth/login.py", "*.py", places.SAME_KIND_OF_FILE),
    ("src/auth/login.py", "src/auth/new.py", places.SIDE_BY_SIDE),
    (r"app/\[id\]/page.tsx", "app/*/page.tsx", places.SAME_TOP_FOLDER),
    ("src/auth/login.py", "src/auth/*.css", 0),
    ("src/auth/login.py", "src/authors/**", 0),
    ("src/auth/**", "src/billing/**", 0),
    ("a.py", "b.py", 0),
]


@pytest.mark.parametrize(("first", "second", "expected"), CLOSENESS)
def test_closeness(first, second, expected):
    assert closeness(RepoPlace(first), RepoPlace(second)) == expected
    assert closeness(RepoPlace(second), RepoPlace(first)) == expected


def test_a_close_place_is_found_by_its_keys():
    close = [pair for *pair, expected in CLOSENESS if expected]
    for pair, step in product(close, (1, -1)):
        ours, theirs = map(RepoPlace, pair[::step])
        assert set(places.keys_to_look_up(ours)) & set(places.keys_to_store(theirs)), pair


def test_a_scopes_places_and_their_words():
    found = places.places_in(["**", "!docs/old", "web/logIn{Form,Page}.tsx", "api/oauth2/**"])
    assert [each.path for each in found] == ["web/logInForm.tsx", "web/logInPage.tsx", "api/oauth2"]
    assert places.words_of(found) == "web log In Form Page api oauth 2"


def test_a_rare_file_counts_for_more_than_one_that_every_task_changes():
    uses = {
        RepoPlace("CHANGES.md"): [Use(f"T-{n}", 1, "CHANGES.md") for n in range(2, 30)],
        RepoPlace("money.py"): [Use("T-1", 1, "money.py")],
    }
    alike = earlier_tasks.likenesses(uses, {}, tasks=29)
    assert alike["T-1"].files > 10 * alike["T-29"].files > 0


@pytest.mark.parametrize(("tasks", "is_related"), [(20, False), (100, True)])
def test_a_top_folder_relates_tasks_only_if_most_are_elsewhere(tasks, is_related):
    uses = {RepoPlace("src/**"): [Use(f"T-{n}", 1, "src/**") for n in range(20)]}
    assert earlier_tasks.likenesses(uses, {}, tasks)["T-1"].is_related is is_related


def test_history_counts_by_its_evidence():
    def share(cosine, tasks):
        cosines = {f"T-{n}": cosine for n in range(tasks)}
        return earlier_tasks.votes_by_likeness(cosines, dict.fromkeys(cosines, ("A",)))["A"]

    assert share(0.1, 1) < 0.1 < share(0.1, 10) < 0.9 < share(1, 1) < share(1, 5) < 1


def test_recency_breaks_a_tie_but_finds_nothing_and_yields_to_the_same_files():
    recent = earlier_tasks.votes_by_recency(["T-2", "T-1"], {"T-2": {"B", "C"}, "T-1": set()})
    scores = combined(Signals(words={"A": 1, "B": 1}, recent=recent))
    assert scores.keys() == {"A", "B"}
    assert scores["B"] > scores["A"]
    scores = combined(Signals(words={"B": 0.01}, same_files={"A": 0.9}, recent={"B": 0.9}))
    assert scores["A"] > scores["B"]


CODE = ScopedCode(("src/time/parse.py",), ("src/time",), frozenset({"parse_span", "Clock", "run"}))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("See `time/parse.py`.", {"src/time/parse.py"}),
        ("Call parse\\_span first.", {"parse_span"}),
        ("All of src/time/ is old, and `Clock` too.", {"src/time", "Clock"}),
        ("We parse span headers by the clock, and `run` them.", set()),
        ("See other/parse.py and src/timers/.", set()),
    ],
)
def test_what_a_note_names(text, named):
    assert naming.named_in(text, naming.phrases_of(CODE), CODE).keys() == named


def test_a_name_that_many_notes_have_counts_for_little():
    named = {f"Note {n}": {"main.py": 1.0} for n in range(9)} | {"Own": {"parse_span": 1.0}}
    scores = naming.scores_of(named)
    assert scores["Note 1"] < naming.CLEARLY_NAMED < scores["Own"]
