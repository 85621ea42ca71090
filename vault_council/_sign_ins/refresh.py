"""Has the vendor's CLI refresh a sign-in: one run at a time, and never interrupted."""

import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from vault_council._sign_ins.formats import Lendable
from vault_council._sign_ins.lending import SignIn, update_copy
from vault_council._state import locks

_PATIENCE_SECONDS = 120  # after that we go on with the old token, and leave the refresh running
_LOCK_POLL_SECONDS = 0.05


def is_due(sign_in: SignIn, lent: Lendable | None, now: float) -> bool:
    """Tells whether the refresh command should run before the token is used."""
    return bool(due_providers(sign_in, lent, now))


def due_providers(sign_in: SignIn, lent: Lendable | None, now: float) -> list[str]:
    """Returns whose tokens to refresh. The only one in a file with one account is called ""."""
    if not sign_in.refresh:
        return []
    if sign_in.in_keyring:  # we cannot see its expiry, so the CLI decides
        return [""]
    if lent is None:
        return []
    if lent.refresh_from is not None:  # any earlier run changes nothing, even after a refusal
        return [provider for provider, start in lent.refresh_from.items() if start < now]
    if lent.is_api_key or not lent.holds_login:
        return []
    expires_soon = lent.expires_at is not None and lent.expires_at - now < sign_in.refresh_seconds
    return [""] if expires_soon or sign_in.was_rejected else []


def refresh_if_due(
    sign_in: SignIn, env: Mapping[str, str], unless_tried_since: float | None = None
) -> Lendable | None:
    """Waits until the token is as fresh as the CLI can make it, and returns what is lent then.

    A try that another process ended after `unless_tried_since`, by default now, counts as ours.
    """
    since = time.time() if unless_tried_since is None else unless_tried_since
    if not is_due(sign_in, lent := update_copy(sign_in), time.time()):
        return lent
    with suppress(OSError, subprocess.TimeoutExpired), _lock_in_time(sign_in) as lock:
        # Each copy has its own record, since a try for one provider does nothing for another.
        last_try = Path(sign_in.folder, "last-try")
        was_tried = last_try.exists() and since <= last_try.stat().st_mtime <= time.time()
        if not was_tried and (due := due_providers(sign_in, update_copy(sign_in), time.time())):
            for provider in due:
                _run_to_its_end(sign_in, provider, env, lock.fileno())
            last_try.touch()
            lock.truncate(0)
            lock.write(b"vault-council locks this file while the sign-in is refreshed.\n")
            lock.flush()
        locks.unlock(lock)  # a process that the CLI left behind would go on holding it
    return update_copy(sign_in)


def _lock_in_time(sign_in: SignIn) -> BinaryIO:
    """Raises TimeoutError if another refresh hangs. The copy is kept up to date meanwhile."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (lock := locks.try_lock(_lock_file(sign_in))) is None:
        if time.monotonic() > deadline:
            raise TimeoutError
        update_copy(sign_in)
        time.sleep(_LOCK_POLL_SECONDS)
    return lock


def is_being_refreshed(sign_in: SignIn) -> bool:
    return locks.is_locked(_lock_file(sign_in))


def _lock_file(sign_in: SignIn) -> Path:
    """It lies beside the sign-in, so that it also binds a process with another $COUNCIL_HOME."""
    return Path(f"{sign_in.file}.council-lock")


def _run_to_its_end(sign_in: SignIn, provider: str, env: Mapping[str, str], lock: int) -> None:
    """Runs the refresh command so that it survives our own end, and holds the lock meanwhile."""
    own_env = {name: value for name, value in env.items() if name not in sign_in.unset_for_refresh}
    for name, value in sign_in.refresh_env.items():
        own_env[name] = value.replace("{provider}", provider)
    # An empty folder, since a CLI obeys settings in the one where it starts.
    empty = Path(sign_in.folder, "empty")
    empty.mkdir(exist_ok=True)
    # Not `subprocess.run`, which kills its child on Ctrl-C.
    subprocess.Popen(
        [word.replace("{provider}", provider) for word in sign_in.refresh],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=empty,
        env=own_env | {"PWD": str(empty), "COUNCIL_EXECUTOR": "1"},
        start_new_session=True,
        pass_fds=() if sys.platform == "win32" else (lock,),
    ).wait(_PATIENCE_SECONDS)
