"""Leaves Claude's figures where the plugin's hook can read them, since that starts no Python."""

from vault_council._executors.cli_behind_acp import owner_of
from vault_council._notes.kinds import Executor
from vault_council._state.atomic_write import write_atomically
from vault_council._state.home import council_home
from vault_council._usage.accounts import folder_of
from vault_council._usage.record import UsageReading
from vault_council._usage.rules.wording import moment


def write(account: str, settings: Executor, reading: UsageReading) -> None:
    """Writes the account's folder, and then a line for each window that is under way.

    Its fields, between bars: read at, resets at, percent used, name, and the reset in words.
    """
    rules = owner_of(settings).usage
    if reading.unknown or not (rules and rules.protocol == "claude"):
        return
    lines = [folder_of(settings)] + [
        f"{reading.asked_at:.0f}|{end:.0f}|{each.used:.0f}|{each.name}|{moment(end)}"
        for each in reading.windows
        if (end := each.resets_at) and not each.model
    ]
    text = "".join(f"{line}\n" for line in lines)
    write_atomically(council_home() / f"usage/{account}.claude", text.encode())
