"""Keeps the verdicts of merged reports in line with the tasks that revert them."""

from collections import defaultdict
from collections.abc import Iterator

from vault_council._core.actions import Edit
from vault_council._core.facts import AttemptFacts, Facts, TaskFacts
from vault_council._tasks.rules.lifecycle import is_merged


def verdict_edits(facts: Facts) -> Iterator[Edit]:
    """Marks a report `reverted` while a merged revert undoes it, and `merged` again afterwards."""
    reverts: defaultdict[str, list[TaskFacts]] = defaultdict(list)
    for task in facts.live.values():
        if task.reverts and not task.frozen:
            reverts[task.reverts].append(task)
    for undone_id, tasks in reverts.items():
        for attempt in facts.tasks[undone_id].attempts:
            later = [each for each in tasks if _began_after(each, attempt)]
            if any(map(is_merged, later)):
                if attempt.report.verdict == "merged":
                    yield Edit(attempt.page, {"verdict": "reverted"})
            elif attempt.report.verdict == "reverted" and any(map(_was_undone, later)):
                yield Edit(attempt.page, {"verdict": "merged"})


def _began_after(revert: TaskFacts, attempt: AttemptFacts) -> bool:
    began = revert.attempts[0].report.started if revert.attempts else None
    return (began or 0) > (attempt.report.started or 0)


def _was_undone(revert: TaskFacts) -> bool:
    """Returns whether a revert merged, and has since been reverted or lost from the base."""
    return revert.work_is_lost or any(each.report.verdict == "reverted" for each in revert.attempts)
