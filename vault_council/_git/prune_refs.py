"""Deletes the refs of tasks that were merged long ago, if the base contains their commits.

The `offered` refs are kept, because they prove the merge and stop the task's id from being reused.
"""

import re
from collections import defaultdict
from collections.abc import Collection

from vault_council._git.repository import Repository

_REF = re.compile(r"refs/(?:(heads)/council|council/(offered|snapshots|forks))/([^/]+)(?:/(\d+))?")
_FORMAT = "--format=%(refname) %(objectname) %(committerdate:unix) %(worktreepath)"


def prune_merged(repo: Repository, base: str, spared: Collection[str], before: float) -> int:
    """Deletes the refs of merged tasks whose last commit is older than `before`.

    A task counts as merged if the base contains its branch, and the tip is a commit that passed its
    gates. Tasks in `spared`, and branches that are checked out, are skipped. Returns the number of
    refs deleted.
    """
    tip, ours = repo.require_tip(base), ("refs/heads/council", "refs/council")
    offered, branches = dict[tuple[str, str], int](), dict[str, str]()
    refs: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for row in repo.git("for-each-ref", _FORMAT, f"--merged={tip}", *ours).line.split("\n"):
        if not (found := _REF.fullmatch(row.partition(" ")[0])):
            continue
        ref, commit, date, checkout = row.split(" ", 3)
        kind, task_id, attempt = found[1] or found[2], found[3], int(found[4] or 0)
        if kind == "offered":
            offered[task_id, commit] = max(attempt, offered.get((task_id, commit), 0))
            continue
        refs[task_id].append((attempt, f"delete {ref} {commit}\n"))
        if kind == "heads" and not checkout and int(date) < before and task_id not in spared:
            branches[task_id] = commit
    # A later attempt's snapshot is kept, because it is the record of that attempt's number.
    commands = [
        command
        for branch in branches.items()
        for attempt, command in refs[branch[0]]
        if branch in offered and attempt <= offered[branch]
    ]
    if commands:
        repo.git("update-ref", "--stdin", stdin="".join(commands).encode())
    return len(commands)
