"""Chooses the model with which an executor debates, plans, reviews and judges.

An executor's `model` may be a small one, to keep tasks cheap. Those calls need a strong one.
"""

import re
from fnmatch import fnmatchcase

from vault_council._core.facts import ExecutorFacts
from vault_council._executors.account import account_of
from vault_council._executors.manifest import manifest_of
from vault_council._notes.kinds import Executor

_SMALL = re.compile(r"haiku|\b(mini|nano|luna|flash|lite)\b", re.IGNORECASE)


def as_seat(executor: ExecutorFacts) -> Executor:
    """Returns the executor's settings, with the model that it uses in a seat."""
    return executor.settings.model_copy(update={"model": seat_model(executor)})


def seat_model(executor: ExecutorFacts) -> str:
    """Returns the note's `seat_model`, or its `model` unless that is small, or else the adapter's.

    An empty string leaves the choice to the CLI.
    """
    settings, manifest = executor.settings, manifest_of(executor.settings)
    if settings.seat_model:
        return settings.seat_model
    strong = manifest.seat_model
    if strong is None or (settings.model and not _SMALL.search(settings.model)):
        return settings.model
    is_our_default = settings.model == manifest.defaults.get("model")
    if not is_our_default and account_of(settings).paid_by == "own-provider":
        return settings.model  # which need not serve the vendor's models
    if "*" in strong:
        return next((name for name in executor.models if fnmatchcase(name, strong)), "")
    return strong
