"""Takes Claude's figures from the events of a call, for a sign-in that cannot be asked for them.

That is a token from `claude setup-token`, which may only call models.
"""

from collections.abc import Iterable
from contextlib import suppress

from vault_council._executors.manifest import manifest_of
from vault_council._notes.kinds import Executor
from vault_council._usage import accounts, chair_warning
from vault_council._usage.record import UsageReading, seen_in_calls, stored_readings
from vault_council._usage.rules.vendor_replies import claude_event_windows


def note_figures(settings: Executor, lines: Iterable[str], ended_at: float) -> None:
    """Stores the last figures among a call's lines of output, unless later ones are known."""
    rules = manifest_of(settings).usage
    if not (
        rules and rules.protocol == "claude" and (account := accounts.subscription_of(settings))
    ):
        return
    asked, seen = stored_readings().get(account), seen_in_calls().get(account)
    if (asked and not asked.unknown) or (seen and seen.asked_at >= ended_at):
        return
    if windows := claude_event_windows(lines):
        reading = UsageReading(windows=windows, unknown="", asked_at=ended_at)
        with suppress(OSError):
            seen_in_calls().put(account, reading)
            chair_warning.write(account, settings, reading)
