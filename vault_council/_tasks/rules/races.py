"""Races: who runs, who judges, and who wins."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vault_council._core.facts import Facts, TaskFacts
from vault_council._executors.rules import routing
from vault_kit.note import digest


def race_entries(
    task: TaskFacts, first: str, facts: Facts, load: Counter[str], now: float
) -> list[str]:
    """Returns `first`, then each executor that routing would choose without those before it."""
    assert task.note
    unassigned = replace(task, note=task.note.model_copy(update={"assigned_to": ""}))
    chosen = [first]
    while len(chosen) < task.note.race:
        rest = {name: each for name, each in facts.executors.items() if name not in chosen}
        with_chosen = load + Counter(chosen)  # some may share an account
        route = routing.route(unassigned, "ready", replace(facts, executors=rest), with_chosen, now)
        if not route.executor:
            break
        chosen.append(route.executor)
    return chosen


def judge_assignments(
    survivors: Sequence[str], judges: Sequence[str], seed: str
) -> dict[str, list[str]]:
    """Returns whose work each judge ranks, in an order of its own. None is shown its own work."""
    outsiders = [name for name in judges if name not in survivors]
    chosen_judges = outsiders[:1] or [name for name in judges if len(survivors) > 2]
    return {
        judge: sorted(
            (name for name in survivors if name != judge),
            key=lambda name: digest(f"{seed} {judge} {name}"),
        )
        for judge in chosen_judges
        if len(survivors) > 1
    }


def label(place: int) -> str:
    """Returns the letter by which a judge knows an entry."""
    return chr(ord("A") + place)


def final_order(rankings: Sequence[Sequence[str]], sizes: Mapping[str, int]) -> list[str]:
    """Orders the entries, best first.

    An entry gets a point for each one that it is ranked above. An empty diff comes last, and
    the smaller diff wins a tie.
    """
    points: Counter[str] = Counter()
    for ranking in rankings:
        points.update({name: len(ranking) - 1 - place for place, name in enumerate(ranking)})
    return sorted(sizes, key=lambda name: (not sizes[name], -points[name], sizes[name], name))
