"""Runs an executor's CLI to ask for its subscription's usage, without harming the sign-in."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress

from vault_council._core.usage_windows import Window
from vault_council._executors import driver
from vault_council._executors.account import account_of
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.find_program import find
from vault_council._executors.manifest import fill
from vault_council._jobs.environment import environment_for
from vault_council._jobs.start_process import DETACHED, kill_group, runnable
from vault_council._notes.kinds import Executor
from vault_council._sign_ins.lending import SignIn
from vault_council._sign_ins.mirror import mirrored_env
from vault_council._sign_ins.refresh import is_due, refresh_if_due
from vault_council._state.home import council_home
from vault_council._usage.protocols import PROTOCOLS, Channel
from vault_council._usage.protocols import UsageUnknown as UsageUnknown
from vault_council._usage.rules.vendor_replies import MALFORMED
from vault_kit import clock

TIMEOUT_SECONDS = 20.0
REFRESH_WAIT_SECONDS = 20.0
_EXIT_SECONDS = 5
_LONGEST_REFRESH_SECONDS = 600


def would_refresh(settings: Executor) -> bool:
    """True if a reading would refresh the token, or might: a keyring's expiry cannot be seen."""
    account = account_of(settings)
    if account.sign_in and account.is_lent:
        return is_due(account.sign_in, account.stored, clock.now())
    return not account.paying_variable


def ask(settings: Executor) -> Sequence[Window]:
    """Returns the windows of the executor's subscription, or raises UsageUnknown."""
    manifest, account = owner_of(settings), account_of(settings)
    rules, sign_in = manifest.usage, account.sign_in
    env = environment_for([*manifest.env, *driver.env_settings(settings, account)], os.environ)
    if not (rules and (program := find(manifest.program, env))):
        raise UsageUnknown("its CLI was not found")
    try:
        if sign_in:
            # A due refresh is completed first. The CLI then gets a copy that it cannot refresh.
            _refresh_in_time(sign_in, env)
            env |= mirrored_env(sign_in)
        leading = manifest.sign_in.use_file if account.is_lent else []
        arguments = fill(rules.ask, {"token_variable": account.paying_variable})
        windows = _converse(
            [program, *leading, *arguments],
            env,
            PROTOCOLS[rules.protocol],
            env.get(account.paying_variable, ""),
            may_refresh=not (account.is_lent or account.paying_variable),
        )
    except OSError:
        raise UsageUnknown("its CLI could not be run") from None
    except MALFORMED:
        raise UsageUnknown("its CLI's answer was not understood") from None
    if not windows:
        raise UsageUnknown("its plan has no usage windows")
    return windows


def _refresh_in_time(sign_in: SignIn, env: Mapping[str, str]) -> None:
    """Waits for a due refresh. A slow one goes on without us, since starts wait for a reading."""
    refreshed: Future[object] = Future()

    def refresh() -> None:
        try:
            refreshed.set_result(refresh_if_due(sign_in, env))
        except Exception as error:
            refreshed.set_exception(error)

    threading.Thread(target=refresh, name="usage", daemon=True).start()
    try:
        refreshed.result(REFRESH_WAIT_SECONDS)
    except TimeoutError:
        raise UsageUnknown("its sign-in is still being refreshed") from None


def _converse(
    argv: Sequence[str],
    env: Mapping[str, str],
    protocol: Callable[[Channel], Iterable[Window]],
    token: str,
    *,
    may_refresh: bool,
) -> list[Window]:
    """Starts the CLI, and returns as soon as it has answered.

    With `may_refresh` it has the real sign-in, as in a keyring. If it is slow, it is then left
    running, since ending it during a refresh would lose the login.
    """
    empty = council_home() / "usage/empty"  # a CLI obeys the settings of the folder it starts in
    empty.mkdir(mode=0o700, parents=True, exist_ok=True)
    child = subprocess.Popen(
        runnable(argv, env),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=empty,
        env={**env, "PWD": str(empty), "COUNCIL_EXECUTOR": "1"},
        **DETACHED,
    )
    answer: Future[list[Window]] = Future()

    def talk() -> None:
        assert child.stdin
        assert child.stdout
        try:
            answer.set_result(list(protocol(Channel(child.stdin, child.stdout, token))))
        except Exception as error:
            answer.set_exception(error)
        with suppress(OSError, subprocess.TimeoutExpired):
            child.communicate(timeout=_LONGEST_REFRESH_SECONDS if may_refresh else _EXIT_SECONDS)
        _end(child)

    threading.Thread(target=talk, name="usage", daemon=True).start()
    try:
        return answer.result(TIMEOUT_SECONDS)
    except TimeoutError:
        if may_refresh:
            ending = threading.Timer(_LONGEST_REFRESH_SECONDS, _end, [child])
            ending.daemon = True
            ending.start()
        else:
            _end(child)
        raise UsageUnknown("its CLI did not answer in time") from None


def _end(child: "subprocess.Popen[bytes]") -> None:
    if child.poll() is None:
        with suppress(OSError):
            kill_group(child)
