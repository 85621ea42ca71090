"""What must be gone once every task is merged and the daemon has ended."""

import os
from contextlib import suppress
from pathlib import Path

from vault_council._git.workspaces.pool_maintenance import MAX_IDLE_IN_ALL
from vault_council._state.locks import is_locked


def leftovers(world):
    root = world.home.root
    idle = list(world.home.workspaces.glob("*"))
    found = {
        "processes": list(processes_in(root)),
        "locks": [f for f in (*root.glob("*.lock"), *root.glob("jobs/*/*.log")) if is_locked(f)],
        "git's locks": [*world.repo.glob(".git/**/*.lock"), *root.glob("shadows/**/*.lock")],
        "leases": world.leases(),
        "idle workspaces": idle[MAX_IDLE_IN_ALL:],
        "records": [
            f for kind in ("runs", "merges", "holds") for f in root.glob(f"store/{kind}/*")
        ],
        "staged files": [
            *world.vault.rglob(".council-*"),
            *root.glob("*.tmp"),
            *root.glob("store/*.tmp"),
        ],
    }
    return {kind: each for kind, each in found.items() if each}


def processes_in(folder):
    """Those that name the folder, or work in it."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            argv = (process / "cmdline").read_bytes().decode(errors="replace")
            if str(folder) in argv + os.readlink(process / "cwd"):
                yield int(process.name), argv
