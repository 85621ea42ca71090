"""Finds out what works in the sandbox on this machine, and remembers the answers."""

import os
import platform
import shutil
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from vault_council import __version__
from vault_council._executors import driver
from vault_council._executors.account import account_of
from vault_council._executors.manifest import manifest_of
from vault_council._executors.rules.protection import (
    Check,
    Failures,
    Protection,
    in_words,
    strongest,
)
from vault_council._executors.trial import failed_checks
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.sandbox.layout import expand
from vault_council._jobs.sandbox.wrap import Sandbox, failure_of, sandbox_program
from vault_council._notes.kinds import Executor
from vault_council._state.home import PROBES
from vault_council._state.record import Record
from vault_council._state.store import Cache
from vault_kit import clock
from vault_kit.note import digest

_SANDBOX_RETRY_SECONDS = 300
_PASSED_SECONDS = 24 * 3600
_FAILED_SECONDS = 3600

_TEMPORARY_FOLDER = Step(["sh", "-c", 'made=$(mktemp -d) && rmdir "$made" && touch "$PWD"'])
_SOCKET = """import os, socket, tempfile
with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "trial.socket")
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind(path); server.listen(); client.connect(path)"""
_PTY = "import os; ours, theirs = os.openpty(); os.write(theirs, b'x'); os.read(ours, 1)"
_GATE_EXTRAS = {"use a Unix socket": _SOCKET, "open a pty": _PTY}


class TrialResult(Record):
    protection: Protection
    reason: str = ""  # why our sandbox is not used, to follow "since"
    failures: dict[Check, str] = Field(default_factory=dict)  # under that protection too
    at: float = 0

    def holds_at(self, now: float) -> bool:
        is_good = self.protection is not Protection.OWN and not self.failures
        return self.at <= now < self.at + (_PASSED_SECONDS if is_good else _FAILED_SECONDS)


class Trials:
    """Several threads may ask at once. A trial runs once, and holds up only those it concerns."""

    def __init__(self, sandbox: Sandbox, root: Path) -> None:
        self._sandbox, self._root = sandbox, root
        self._verdicts = Cache(root / PROBES, TrialResult)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sandbox_lock = threading.Lock()
        self._sandbox_tried_at = 0.0
        self._sandbox_failure: str | None = None
        self._network_tried_at = 0.0
        self._network_failure: str | None = None

    def sandbox_failure(self) -> str | None:
        """Returns why the sandbox cannot run a plain gate, if it cannot."""
        with self._sandbox_lock:
            is_old = clock.now() > self._sandbox_tried_at + _SANDBOX_RETRY_SECONDS
            if not self._sandbox_tried_at or (self._sandbox_failure and is_old):
                self._sandbox_failure = self._try_sandbox()
                self._sandbox_tried_at = clock.now()
            return self._sandbox_failure

    def _try_sandbox(self) -> str | None:
        if sys.platform == "win32":
            return "Windows has none"
        if not shutil.which(sandbox_program()):
            return f"{sandbox_program()} is not installed"
        if self._sandbox.failure_of(_TEMPORARY_FOLDER) is None:
            return None
        if failure := self._sandbox.failure_of(Step(["true"])):
            return f"it does not start ({failure})"
        failure = self._sandbox.failure_of(_TEMPORARY_FOLDER)
        if failure and failure_of(_TEMPORARY_FOLDER, self._root) is None:
            return f"a gate cannot write a temporary folder in it ({failure})"
        return None

    def network_failure(self) -> str | None:
        """Returns why no job's network can be restricted on this machine, if none can."""
        if sys.platform != "linux":
            return "that needs Linux"
        if failure := self.sandbox_failure():
            return f"that needs the sandbox, and {failure}"
        with self._sandbox_lock:
            is_old = clock.now() > self._network_tried_at + _SANDBOX_RETRY_SECONDS
            if not self._network_tried_at or (self._network_failure and is_old):
                failure = self._sandbox.failure_of(Step(["true"]), restricted=True)
                self._network_failure = failure and f"no network namespace can be made ({failure})"
                self._network_tried_at = clock.now()
            return self._network_failure

    def gate_limits(self) -> dict[str, str]:
        """Returns what some gates need and cannot do in the sandbox, each with its error."""
        steps = {
            need: Step([sys.executable, "-I", "-c", code]) for need, code in _GATE_EXTRAS.items()
        }
        failures = {need: self._sandbox.failure_of(step) for need, step in steps.items()}
        return {need: failure for need, failure in failures.items() if failure}

    def verdict(self, executor: Executor, access: Access, *, anew: bool = False) -> TrialResult:
        key = _key(executor, access)
        with self._locks[key]:
            if not anew and (known := self._known(key)):
                return known
            verdict = self._try(executor, access)
            self._verdicts.put(key, verdict)
            return verdict

    def known_verdict(self, executor: Executor, access: Access) -> TrialResult | None:
        """Returns the result of an earlier trial if it still holds. This runs none."""
        return self._known(_key(executor, access))

    def _known(self, key: str) -> TrialResult | None:
        known = self._verdicts.get(key)
        return known if known and known.holds_at(clock.now()) else None

    def forget(self, executor: Executor, access: Access) -> None:
        self._verdicts.remove(_key(executor, access))
        with self._sandbox_lock:
            self._sandbox_tried_at = 0

    def _try(self, executor: Executor, access: Access) -> TrialResult:
        levels: dict[Protection, Access | None] = {Protection.BOTH: access}
        if manifest_of(executor).uses("no_own_sandbox"):
            levels[Protection.OURS] = replace(access, own_sandbox_off=True)
        weakest_inside = list(levels)[-1]
        levels[Protection.OWN] = None

        def failures_under(level: Protection) -> Failures:
            return failed_checks(executor, levels[level], self._sandbox, self._root)

        tried: dict[Protection, Failures] = {}
        for level in levels:
            tried[level] = failures_under(level)
            if not tried[level]:
                break
        if strongest(tried) is Protection.OWN:  # one failure by chance must not cost the sandbox
            tried[weakest_inside] = failures_under(weakest_inside)
        chosen, reason = strongest(tried), ""
        if chosen is Protection.OWN:
            only_inside = {
                c: why for c, why in tried[weakest_inside].items() if c not in tried[chosen]
            }
            reason = f"inside it {manifest_of(executor).program} {in_words(only_inside)}"
        return TrialResult(
            protection=chosen, reason=reason, failures=dict(tried[chosen]), at=clock.now()
        )


def _key(executor: Executor, access: Access) -> str:
    """Names a trial by all that its result depends on, so that any change leads to a new one."""
    manifest, account = manifest_of(executor), account_of(executor)
    settings = driver.env_settings(executor, account)
    env = environment_for(settings, os.environ)
    programs = [driver.locate(executor), shutil.which(sandbox_program())]
    files = [*filter(None, programs), *(str(expand(path, env)) for path in manifest.files.settings)]
    depends_on = (
        (__version__, platform.release(), manifest.model_dump_json(), access),
        (settings, executor.args, env.get("PATH")),
        (account.paid_by, account.is_lent, account.in_keyring),
        [(file, _changed_at(file)) for file in files],
    )
    return f"trial-{digest(repr(depends_on))}"


def _changed_at(file: str) -> int | None:
    with suppress(OSError):
        return os.stat(file).st_ctime_ns
    return None
