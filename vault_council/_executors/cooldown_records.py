"""Records each executor's cooldown: in its note, and with its history on this machine."""

import math
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from vault_council._core.call_outcome import Outage
from vault_council._core.facts import ExecutorFacts
from vault_council._executors.rules.cooldowns import (
    REPEATS_FOR_ONE_TASK,
    cooldown_after,
    is_forgotten,
)
from vault_council._snapshot.vault import Vault
from vault_council._state.home import Store, VaultHome
from vault_council._state.record import Record
from vault_kit import clock, inert
from vault_kit.edit import Changes, set_properties
from vault_kit.note import digest
from vault_kit.properties import NoteError

_SAME_END_SECONDS = 10


class CooldownRecord(Record):
    """An executor's last cooldown. It is kept until a call to that executor succeeds."""

    asked: float  # the end that its error gave
    until: float
    repeats: int = 0
    in_note: bool = False  # if so, the note counts, since the person may end it there
    set_at: float = 0
    is_short: bool = False
    task_id: str = ""  # whose attempt met the outage
    notice: str = ""  # for the inbox, once the trouble has lasted
    signed_out: bool = False  # if so, signing in ends it


def cool_down(
    vault: Vault,
    executor: ExecutorFacts,
    earliest: float,
    why: str,
    outage: Outage | None,
    task_id: str = "",
) -> None:
    """Starts or extends a cooldown, and writes it to the executor's note.

    `outage` is None only in the records of an earlier version.
    """
    now, last = clock.now(), _cooldowns(vault.home).get(digest(executor.name))
    outage = outage or Outage("quota")
    repeats = 0
    if last and not is_forgotten(last.until, now):
        # Calls that ran side by side have met the same outage, and count as one.
        is_the_same = outage.began_at < last.set_at <= now
        if is_the_same and earliest <= max(last.until, now + _SAME_END_SECONDS):
            return
        repeats = last.repeats if is_the_same else last.repeats + 1
    if outage.unexplained and last and task_id and last.task_id == task_id:
        repeats = min(repeats, REPEATS_FOR_ONE_TASK)
    cooldown = cooldown_after(outage, earliest, repeats, now)
    until = math.ceil(cooldown.until)
    if until <= (executor.settings.cooldown_until or 0):
        return
    record = CooldownRecord(
        asked=earliest,
        until=until,
        repeats=repeats,
        set_at=now,
        task_id=task_id,
        is_short=cooldown.is_short,
        notice=why if cooldown.needs_the_person else "",
        signed_out=outage.kind == "signed-out",
    )
    if executor.page:
        moment = datetime.fromtimestamp(until).astimezone().isoformat()
        changes = {"cooldown_until": moment, "cooldown_why": inert.line(why)}
        with suppress(OSError, NoteError):
            vault.update(executor.page.path, lambda text: set_properties(text, changes))
            record = record.replace(in_note=True)
    _cooldowns(vault.home).put(digest(executor.name), record)


def note_success(home: VaultHome, name: str) -> None:
    """Ends the run of outages, so that the next wait is a short one again."""
    last = _cooldowns(home).get(digest(name))
    # A cooldown that the note could not take is known only from this record.
    if last and (last.in_note or last.until <= clock.now()):
        _cooldowns(home).remove(digest(name))


def was_signed_out(home: VaultHome, name: str) -> bool:
    """Returns whether the executor's last cooldown began because it was not signed in."""
    last = _cooldowns(home).get(digest(name))
    return last is not None and last.signed_out


def end_cooldown(vault: Vault, executor: ExecutorFacts) -> None:
    """Lets an executor that has just been seen to work take tasks again."""
    _cooldowns(vault.home).remove(digest(executor.name))
    if executor.page and executor.settings.cooldown_until:
        over: Changes = {"cooldown_until": None, "cooldown_why": None}
        vault.update(executor.page.path, lambda text: set_properties(text, over))


def with_cooldown(executor: ExecutorFacts, home: VaultHome, now: float) -> ExecutorFacts:
    """Adds what only the cooldown's record knows to the executor's facts."""
    record = _cooldowns(home).get(digest(executor.name))
    if record is None or is_forgotten(record.until, now):
        return executor
    settings = executor.settings
    if not record.in_note and record.until > now:
        settings = settings.model_copy(update={"cooldown_until": record.until})
    # A time that the person has put in the note is theirs, however near it is.
    is_short = record.is_short and settings.cooldown_until == record.until and record.until > now
    return replace(executor, settings=settings, retries_soon=is_short, lasting_error=record.notice)


def _cooldowns(home: VaultHome) -> Store[CooldownRecord]:
    return home.store(CooldownRecord, "rests")  # the name that release 0.1.0 gave it
