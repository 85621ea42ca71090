import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation import shortcuts
from tests.simulation.organizer import ENDLESS_DEBATE
from tests.simulation.world import simulate

pytestmark = pytest.mark.long

QUICK_SEEDS, MOST_SEEDS = 60, 600
MUST_HAPPEN = (
    *("merge commit", "job ends red", "job ends lost", "job ends quota", "job ends cancelled"),
    *(f"attempt for {cause}" for cause in ("answer", "conflict", "fallback", "rejected", "retry")),
    *("the daemon is killed", "the machine dies", "the local state is deleted"),
    *("the clock jumps back", "the clock jumps on", "the disk is full", "git fails"),
    *("the vault is unmounted", "squash commit", "a fresh survey is compared"),
    *(f"sync delivers with {way}" for way in ("copy of ours", "copy of theirs", "last writer")),
    *("a folder moves", "the move has been delivered"),
    *("person moves", "person deletes", "person commits to the base", "person commits to a branch"),
)
# Each of these needs several features at once. Forcing them only shortens the search.
MUST_HAPPEN_WITH = {
    "a proof is fails-without-change": {"gates": True, "test": True},
    "a proof is passes-without-change": {"gates": True, "idle test": True},
    "a proof is inconclusive": {"gates": True, "test": True, "slow proof": True},
    "a line is ticked": {"capture": True, "capture: ready": True, "last word": True},
    "person rolls over": {"capture": True, "roll_over": True},
    "attempt for grant": {"scope": True, "needs scope": True, "grant": True},
    "a merge without review": {"merge: auto": True},
    "job ends red after merge": {"merge: auto": True, "after_merge": True, "always flaw": True},
    "work is reverted": {"merge: auto": True, "revert": True},
    "job ends with a split": {"plan": True, "checklist": False},
    "job ends with a question": {"plan": True, "checklist": False, "planner asks": True},
    "job ends with a malformed reply": {"plan": True, "replies malformed": True},
    "a plan ends as running": {"plan": True},
    "a meeting ends as done": {"meeting": True},
    "a meeting ends as failed": {"meeting": True},
    "job ends with an objection": ENDLESS_DEBATE,
    "a call for a further entry in a race": {"race": True},
    "job ends with a ranking": {"race": True, "third executor": True},
    "attempt for pick": {"race": True, "pick": True, "private task": False},
    "a task merges by a pull request": {"merge: pr": True, "last word": True},
    "attempt for upstream": {"merge: pr": True, "last word": True},
}


def test_every_invariant_holds_while_every_kind_of_thing_happens():
    happened = Counter()
    with shortcuts.installed():
        for outcome in map(simulate, range(MOST_SEEDS)):
            assert not outcome.failure, outcome
            happened += outcome.happened
            missing = [what for what in MUST_HAPPEN if not happened[what]]
            if outcome.seed + 1 >= QUICK_SEEDS and not missing:
                break
        assert missing == []
        assert happened["merge commit"] + happened["squash commit"] > outcome.seed / 3
        assert happened["the daemon is killed"] > outcome.seed / 3
        for what, features in MUST_HAPPEN_WITH.items():
            if not happened[what]:
                happened += _run_until(what, features)
            assert happened[what], what


def _run_until(what, features):
    """Runs seeds until one has that event, and returns all that happened in them."""
    happened = Counter()
    for seed in range(MOST_SEEDS):
        outcome = simulate(seed, features)
        assert not outcome.failure, f"With {features}:\n{outcome}"
        happened += outcome.happened
        if happened[what]:
            break
    return happened


def test_a_seed_replays_exactly_in_another_process():
    with shortcuts.installed():
        longest = max(map(simulate, range(3)), key=lambda outcome: len(outcome.trace))
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "--seed", str(longest.seed)],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1"},
    )
    assert replayed.stdout == f"{longest}\n", replayed.stderr
