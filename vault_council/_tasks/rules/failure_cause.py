"""Chooses what a report says about the likely cause of a failed attempt."""

from vault_council._project_commands.rules.likely_cause import Cause, likely_cause
from vault_council._tasks.record import AttemptResult


def advice_on(found: AttemptResult, *, sandboxed: bool) -> str:
    """Returns the likely cause that the attempt's output shows, or an empty string."""
    failed = (each.output for each in found.checks if not (each.passed or each.teardown))
    cause = likely_cause(next(failed, found.log or found.summary), sandboxed=sandboxed)
    if cause is None:
        return ""
    if found.outcome in ("error", "base-red"):
        return cause.advice
    # Otherwise the executor's change is the likely cause, unless the sandbox was in the way.
    is_ours = cause.kind is Cause.OUTSIDE_THE_SANDBOX
    return cause.advice if is_ours and found.outcome in ("failed", "gates-failed") else ""
