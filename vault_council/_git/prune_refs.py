"""Deletes the refs of tasks that were merged long ago, if the base contains their commits.

The `offered` refs are kept, because they prove the merge and stop the task's id from being reused.
"""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from vault_council._git.branch_claims import Owner
from vault_council._git.repository import Repository
from vault_council._git.rules.branch_names import RefKind, parse_ref

_FORMAT = "--format=%(refname) %(objectname) %(committerdate:unix) %(worktreepath)"
_PRUNED = (RefKind.BRANCH, RefKind.SNAPSHOT, RefKind.FORK)


def prune_merged(
    repo: Repository, vault: Path, base: str, spared: Collection[str], before: float
) -> int:
    """Deletes the refs of merged tasks whose last commit is older than `before`.

    A task counts as merged if the base contains its branch, and the tip is a commit that passed its
    gates. Tasks in `spared`, another vault's tasks, and branches that are checked out, are skipped.
    Returns the number of refs deleted.
    """
    tip, everything = repo.require_tip(base), ("refs/heads", "refs/council")
    offered, old_tips = dict[tuple[str, str], int](), dict[str, str]()
    refs: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for row in repo.git("for-each-ref", _FORMAT, f"--merged={tip}", *everything).line.split("\n"):
        if not (found := parse_ref(row.partition(" ")[0])):
            continue
        ref, commit, date, checkout = row.split(" ", 3)
        kind, branch, attempt = found
        if kind is RefKind.OFFERED:
            offered[branch, commit] = max(attempt, offered.get((branch, commit), 0))
        elif kind in _PRUNED:
            refs[branch].append((attempt, f"delete {ref} {commit}\n"))
        if kind is RefKind.BRANCH and not checkout and int(date) < before:
            old_tips[branch] = commit
    commands, released, prefixes = list[str](), list[tuple[str, str]](), repo.branch_prefixes()
    for branch, commit in offered.keys() & old_tips.items():
        prefix = max(filter(branch.startswith, prefixes), key=len, default="")
        task_id = branch.removeprefix(prefix)
        if not prefix or task_id in spared:
            continue
        if repo.claims.owner(prefix, task_id, vault) is not Owner.ANOTHER_VAULT:
            # A later attempt's snapshot is kept, because it is the record of that attempt's number.
            commands += [each for n, each in refs[branch] if n <= offered[branch, commit]]
            released.append((prefix, task_id))
    if commands:
        repo.git("update-ref", "--stdin", stdin="".join(commands).encode())
    for prefix, task_id in released:
        repo.claims.release(prefix, task_id)
    return len(commands)
