"""`council gc`."""

import time
from collections import Counter

from vault_council._daemon.upkeep import collect
from vault_council._home import VaultHome
from vault_council._repo import janitor
from vault_council._repo.pool import pool_of


def collect_now(home: VaultHome) -> Counter[str]:
    """What the daemon removes by itself; and the idle workspaces, which only save time."""
    removed, pool = collect(home, time.time()), pool_of(home)
    removed["idle workspaces"] = len(pool.having("idle")) + len(pool.having("used"))
    janitor.drain(home)
    return +removed
