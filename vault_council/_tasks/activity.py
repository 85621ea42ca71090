"""The last thing that a running attempt did, for its report."""

import os
from contextlib import suppress
from datetime import datetime

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.wait_for_jobs import WaitReason
from vault_council._core.facts import AttemptStage
from vault_council._core.secrets import without_secrets
from vault_council._executors import driver
from vault_council._jobs.environment import secrets_in
from vault_council._jobs.job import Result
from vault_council._tasks.record import AttemptRecord
from vault_kit import inert

_TAIL_BYTES = 64_000
_CHARACTERS = 160


def last_activity(job_runner: JobRunner, run: AttemptRecord, now: float) -> str | None:
    """Returns the time and the words of the executor's last message, if there is one.

    The output of gates is never shown, since it may hold secrets.
    """
    if run.stage != AttemptStage.WORK or run.entrants or not run.settings:
        return None
    # While it waits for a slot, the awaited jobs are other work's, whose output must not be shown.
    job = next((each.key for each in run.awaited if each.reason == WaitReason.RESULT), None)
    if job is None:
        return None
    with suppress(FileNotFoundError):
        printed = job_runner.runner.log(job, 0).stat()
        lines = job_runner.runner.tail(job, 0, "out", _TAIL_BYTES).splitlines(keepends=True)
        said = driver.transcript_of(run.settings, lines, "", Result("exited", [0]), now).message
        words = said.strip().rpartition("\n")[2] if run.context.project.diffs else ""
        words = without_secrets(words, secrets_in(driver.env_settings(run.settings), os.environ))
        if printed.st_size:
            return inert.line(
                f"{datetime.fromtimestamp(printed.st_mtime):%H:%M} {words[:_CHARACTERS]}"
            )
    return None
