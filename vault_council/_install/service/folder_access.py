"""Lets the service record which folders it is not allowed to read.

macOS grants access to Documents, iCloud Drive and the like to each program separately. A command in
a terminal has the terminal's access, so only the service's own process can find out what it lacks.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._notes.allowed_settings import load_allowed
from vault_council._state.home import VaultHome

_RECORD = "service-access"
_RECHECK_SECONDS = 10


class Refusal(BaseModel):
    """The folders that the service is not allowed to read."""

    program: str  # the executable by which macOS identifies the service
    folders: list[Path]


def keep_checking(home: VaultHome) -> None:
    """Records what this process cannot read, now and for as long as it runs."""

    def check() -> None:
        # The daemon itself reports a full disk or a damaged record.
        with suppress(OSError, CouncilError):
            _record_refusal(home)

    def check_again() -> None:  # a repo may be added, or access taken away
        while True:
            time.sleep(_RECHECK_SECONDS)
            check()

    check()  # not on the thread, since a daemon that cannot read its vault may end at once
    threading.Thread(target=check_again, daemon=True).start()


def gaps(home: VaultHome) -> list[str]:
    """Returns what the service last found, with the fix, as words that follow "The service"."""
    refusal = home.store(Refusal).get(_RECORD)
    if refusal is None:
        return []
    return [
        f"is not allowed to read {', '.join(map(str, refusal.folders))}. In System Settings, under"
        f" Privacy & Security, give Full Disk Access to {refusal.program}, and install the service"
        " again. Or keep the vault and repos outside Documents, Desktop, Downloads and cloud drives"
    ]


def forget(home: VaultHome) -> None:
    """Removes the record of refused folders."""
    home.store(Refusal).remove(_RECORD)


def _record_refusal(home: VaultHome) -> None:
    """Checks the vault and each repo, and updates the record of refused folders."""
    folders = dict.fromkeys([home.vault, *load_allowed(home).repos.values()])
    refused = [folder for folder in folders if _is_refused(folder)]
    if not refused:
        forget(home)
        return
    store = home.store(Refusal)
    refusal = Refusal(program=os.path.realpath(sys.executable), folders=refused)
    if store.get(_RECORD) != refusal:
        store.put(_RECORD, refusal)


def _is_refused(folder: Path) -> bool:
    """Tries to list the folder, since macOS lets a program see that a protected one exists."""
    try:
        with os.scandir(folder) as entries:
            next(entries, None)
    except PermissionError:
        return True
    except OSError:  # it is missing, which a command in a terminal sees too
        return False
    return False
