"""Says which subscription pays for an executor, if its usage can be read on this machine."""

import os

from vault_council._executors.account import account_of
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._jobs.environment import environment_for
from vault_council._jobs.sandbox.layout import expand
from vault_council._notes.kinds import Executor
from vault_kit.note import digest


def subscription_of(settings: Executor) -> str:
    """Returns a key that the executors of one subscription share, or "" if none can be read."""
    manifest = owner_of(settings)
    if settings.queue or not manifest.usage:
        return ""
    account = account_of(settings)
    if account.paid_by != "subscription":
        return ""
    token = _environment(settings).get(account.paying_variable)
    return digest(f"{manifest.program} {token or folder_of(settings)}")


def folder_of(settings: Executor) -> str:
    """Returns the folder in which the executor's CLI keeps its sign-in."""
    return str(expand(owner_of(settings).sign_in.file, _environment(settings)).parent.resolve())


def why_unreadable(settings: Executor) -> str:
    """Returns why an executor has no `subscription_of`, or "" if nobody would expect one."""
    manifest = owner_of(settings)
    if not (manifest.sign_in.file or settings.reserve):
        return ""
    if settings.queue:
        return "it runs on a worker"
    if not manifest.usage:
        return "its adapter cannot read usage"
    payer = account_of(settings).paid_by
    return {
        "api-key": "an API key pays for it",
        "own-provider": "it uses a provider of your own",
    }.get(payer, "it has no subscription's sign-in")


def _environment(settings: Executor) -> dict[str, str]:
    return environment_for([*owner_of(settings).env, *settings.env], os.environ)
