"""Implements `council gc`, which frees disk space at once."""

from collections import Counter

from vault_council._daemon.gc import collect
from vault_council._errors import CouncilError
from vault_council._git.workspaces import pool_maintenance
from vault_council._git.workspaces.pool import pool_of
from vault_council._git.worktrees import open_task_ids
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome
from vault_council._tasks.open_worktree import close_merged
from vault_kit import clock


def collect_now(home: VaultHome) -> Counter[str]:
    """Removes what the daemon would, idle workspaces, and the worktrees of merged tasks.

    Returns how many there were of each kind. Raises if any of them is still on the disk.
    """
    closed = 0
    if open_task_ids(home):
        with open_session(home) as session:
            closed = close_merged(session, lambda text: None)
    removed, pool = collect(home, clock.now()), pool_of(home)
    removed["worktrees of merged tasks"] = closed
    removed["idle workspaces"] = len(pool.having("idle")) + len(pool.having("used"))
    if failures := pool_maintenance.drain(home):
        lines = (f"{path}: {error.strerror or error}" for path, error in failures.items())
        raise CouncilError(
            f"These could not be removed: {'; '.join(lines)}. The rest was."
            " Check that nothing uses them and that they are yours, and run `council gc` again."
        )
    return +removed
