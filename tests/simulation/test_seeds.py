import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.simulation import ports
from tests.simulation.world import simulate

QUICK_SEEDS, MOST_SEEDS = 60, 600
MUST_HAPPEN = (
    *("merge commit", "job ends red", "job ends lost", "job ends quota", "job ends cancelled"),
    *(f"attempt for {cause}" for cause in ("answer", "conflict", "fallback", "rejected", "retry")),
    *("the daemon is killed", "the machine dies", "the local state is deleted"),
    *("the clock jumps back", "the clock jumps on", "the disk is full", "git fails"),
    *("the vault is unmounted", "squash commit", "a fresh survey is compared"),
    *(f"sync delivers with {way}" for way in ("copy of ours", "copy of theirs", "last writer")),
    *("person moves", "person deletes", "person commits to the base", "person commits to a branch"),
    *("a merge without review", "job ends red after merge", "work is reverted"),
    *("job ends with a split", "job ends with a malformed reply", "a plan ends as running"),
    *("a meeting ends as done", "a meeting ends as failed", "job ends with an objection"),
    *("a call for a further entry in a race", "job ends with a ranking", "attempt for pick"),
    *("a task merges by a pull request", "attempt for upstream"),
)


def test_every_invariant_holds_while_every_kind_of_thing_happens():
    happened = Counter()
    with ports.installed():
        for outcome in map(simulate, range(MOST_SEEDS)):
            assert not outcome.failure, outcome
            happened += outcome.happened
            missing = [what for what in MUST_HAPPEN if not happened[what]]
            if outcome.seed + 1 >= QUICK_SEEDS and not missing:
                break
    assert missing == []
    assert happened["merge commit"] + happened["squash commit"] > outcome.seed / 3
    assert happened["the daemon is killed"] > outcome.seed / 3


def test_a_seed_replays_exactly_in_another_process():
    with ports.installed():
        longest = max(map(simulate, range(3)), key=lambda outcome: len(outcome.trace))
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "--seed", str(longest.seed)],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1"},
    )
    assert replayed.stdout == f"{longest}\n", replayed.stderr
