"""Runs one job, detached from the daemon: enforces its time limits and writes its result.

Every job waits for this module's imports. `json`, `re`, `subprocess` or `typing` would each take
about as long as starting Python does, so the daemon sends a plan that needs none of them.
"""

import _thread
import marshal
import os
import sys
import time

from vault_council._jobs import REFRESHING, ports
from vault_council._jobs.log import RETRY_SECONDS, Log

if sys.platform == "win32":
    from vault_council._jobs.windows import Tree
else:
    from vault_council._jobs.posix import Tree

# The arguments and the environment; then the soft, hard and silent limits, in seconds.
PlannedStep = tuple[list[str], dict[str, str], tuple[float, float, float]]

# How often limits and cancellation are checked; a step's end is noticed at once.
_TICK_SECONDS = 0.2
_LONGEST_TICK_SECONDS = 2.0  # a longer tick means that the machine slept
_RESCAN_SECONDS = 1.0
_GRACE_SECONDS = 2.0
_REFRESH_TIMEOUT_SECONDS = 120.0
_REFRESH_POLL_SECONDS = 0.02


class Supervisor:
    """Runs a job's steps in order, and records their logs and the result in the job's folder."""

    def __init__(self, folder: str, workspace: str, secrets: list[bytes]) -> None:
        self._folder = folder
        self._workspace = workspace
        self._secrets = secrets
        self._seconds = 0.0
        self._has_spawned = False

    def run(
        self, slot: int, steps: list[PlannedStep], paid_by: str = "", tokens_file: str = ""
    ) -> None:
        """Runs the steps and writes the result. An exception of our own ends up in our log.

        A daemon of an earlier version, still running after an upgrade, gives only two arguments.
        """
        port, _reservation = ports.reserve(slot)
        staged, started = f"{self._folder}/job.staged", f"{self._folder}/job.json"
        os.replace(staged, started)
        try:
            ending, codes, message = self._run_steps(steps, port, tokens_file)
        except BaseException:
            if not self._has_spawned:  # nothing has run, so the job can be started again
                os.replace(started, staged)
            raise
        result = f'"ending": "{ending}", "exit_codes": {codes}, "seconds": {self._seconds:.2f}'
        result += f', "message": {message}'
        if paid_by:
            result += f', "paid_by": "{paid_by}"'
        while not self._write("result.json", f"{{{result}}}"):
            if not self._is_wanted():
                return
            time.sleep(RETRY_SECONDS)

    def _run_steps(
        self, steps: list[PlannedStep], port: int, tokens_file: str
    ) -> tuple[str, list[int], str]:
        """Returns the ending, the exit codes, and a message as JSON."""
        codes: list[int] = []
        if tokens_file and not self._wait_for_token(tokens_file):
            return "cancelled", codes, '""'
        for number, (argv, env, limits) in enumerate(steps):
            step = argv, env | {"COUNCIL_PORT": str(port)}, limits
            try:
                ending, code = self._step(f"{self._folder}/{number}", step)
            except (OSError, ValueError) as error:
                import json

                return "unstartable", codes, json.dumps(str(error))
            codes.append(code)
            if ending != "exited" or code:
                return ending, codes, '""'
        return "exited", codes, '""'

    def _wait_for_token(self, tokens_file: str) -> bool:
        """Waits while the sign-in is being refreshed. Returns False if the job is cancelled."""
        deadline = time.monotonic() + _REFRESH_TIMEOUT_SECONDS
        while os.path.exists(f"{self._folder}/{REFRESHING}") and time.monotonic() < deadline:
            if not self._is_wanted():
                return False
            time.sleep(_REFRESH_POLL_SECONDS)
        if os.path.exists(tokens_file):
            with open(tokens_file, "rb") as file:
                self._secrets += file.read().split()
        return True

    def _step(self, stem: str, step: PlannedStep) -> tuple[str, int]:
        """Runs one step and returns its ending and exit code. `stem` is its files' path prefix."""
        argv, env, limits = step
        logs = [Log(f"{stem}.{end}", self._secrets, self._is_wanted) for end in ("out", "err")]
        streams = [_take_prompt(f"{stem}.in"), *(log.write_end for log in logs)]
        try:
            tree = Tree(argv, env, self._workspace, streams)
            self._has_spawned = True
        finally:
            for stream in streams:
                os.close(stream)
        codes, ended = list[int](), _thread.allocate_lock()

        def wait() -> None:
            codes.append(tree.wait())
            ended.release()

        ended.acquire()
        _thread.start_new_thread(wait, ())
        ending = self._watch(tree, ended, logs, *limits)
        tree.close()
        for log in logs:
            log.finish()
        return ending, codes[0]

    def _watch(
        self,
        tree: Tree,
        ended: _thread.LockType,
        logs: list[Log],
        soft: float,
        hard: float,
        silent: float,
    ) -> str:
        """Waits for the step to end, stopping it if a limit passes or the job is cancelled.

        Returns the ending. Time for which the machine slept or the disk was full does not count
        towards the limits.
        """
        ending, ran, rescan_at, output_bytes, output_at = "exited", 0.0, _RESCAN_SECONDS, 0, 0.0
        self._record(tree)
        while True:
            before = time.monotonic()
            is_over = ended.acquire(timeout=_TICK_SECONDS)
            passed = min(time.monotonic() - before, _LONGEST_TICK_SECONDS)
            self._seconds += passed
            if is_over:
                return ending
            if not any(log.is_stalled for log in logs):  # a full disk is not the step's fault
                ran += passed
            if (received := sum(log.received for log in logs)) != output_bytes:
                output_bytes, output_at = received, ran
            if ran >= rescan_at:
                self._rescan(tree, is_first=rescan_at == _RESCAN_SECONDS)
                rescan_at = ran + _RESCAN_SECONDS
            due = self._reason_to_stop(
                ending, is_overdue=ran >= min(soft, hard), is_silent=ran - output_at > silent
            )
            if due and due != ending:
                ending = due
                tree.ask_to_stop()
                hard = hard if ending == "timeout" else min(hard, ran + _GRACE_SECONDS)
            if ran >= hard:
                tree.kill()

    def _reason_to_stop(self, ending: str, *, is_overdue: bool, is_silent: bool) -> str:
        """Returns the ending with which to stop the step, or "" if there is no new reason to."""
        if not self._is_wanted():
            return "cancelled"
        if ending != "exited":  # it is already being stopped
            return ""
        if is_overdue:
            return "timeout"
        return "silent" if is_silent else ""

    def _rescan(self, tree: Tree, is_first: bool) -> None:
        """Looks for the step's processes, and records them if they have changed."""
        if is_first:  # not earlier, so that a short job does not pay for it
            tree.keep_awake()
        before = tree.known
        tree.rescan()
        if tree.known != before:
            self._record(tree)

    def _record(self, tree: Tree) -> None:
        """Writes down the step's processes, so that they can be killed even if this one dies."""
        pairs = (f'"{pid}": "{started}"' for pid, started in tree.known.items())
        self._write("processes.json", f"{{{', '.join(pairs)}}}")

    def _is_wanted(self) -> bool:
        """Returns False once the job has been cancelled, or its folder deleted."""
        return not (_is_folder_deleted() or os.path.exists(f"{self._folder}/cancel"))

    def _write(self, name: str, text: str) -> bool:
        """Writes a file in the job's folder atomically, and returns whether that succeeded."""
        if _is_folder_deleted():
            return False
        try:
            with open(f"{self._folder}/{name}.tmp", "wb") as file:
                file.write(text.encode())
            os.replace(file.name, f"{self._folder}/{name}")
        except OSError:
            return False
        return True


def _take_prompt(path: str) -> int:
    """Opens the step's input and deletes the file, because secrets in it are not masked."""
    if not os.path.exists(path):
        return os.open(os.devnull, os.O_RDONLY)
    if sys.platform == "win32":
        return os.open(path, os.O_RDONLY | os.O_TEMPORARY)
    prompt = os.open(path, os.O_RDONLY)
    os.unlink(path)
    return prompt


def _is_folder_deleted() -> bool:
    """Returns whether the job's folder was deleted, which leaves no way to cancel the job.

    Our stderr is the lock file in that folder, so it then has no links.
    """
    return os.fstat(2).st_nlink == 0


def main() -> None:
    """Reads the plan from stdin, and runs the job."""
    try:
        folder, workspace, secrets, *plan = marshal.loads(sys.stdin.buffer.read())
    except EOFError:  # the daemon died before sending it; the next one starts the job again
        return
    Supervisor(folder, workspace, secrets).run(*plan)
    os._exit(0)  # the daemon is waiting for our exit, and there is nothing to clean up
