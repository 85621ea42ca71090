"""How work waits for its jobs without holding a thread.

Attempts, plans, meetings and merges are written as plain functions, called steps, that are safe
to repeat. A step raises `Waiting` when it needs a job that has not ended. Its caller stores the
jobs, and the daemon runs the step again from the top as soon as any of them ends.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from vault_council._calls.local_or_remote import Runners
from vault_kit import clock

_POLL_SECONDS = 0.05

Value = TypeVar("Value")


class WaitReason(StrEnum):
    """Why a step waits for a job."""

    RESULT = "result"  # it is the step's own job, and is cancelled if the step is stopped
    TEARDOWN = "teardown"  # it is the step's own job, and must finish even then
    SLOT = "slot"  # it is another call's job, and holds a slot that the step needs


@dataclass(frozen=True)
class AwaitedJob:
    """A job whose end lets a step go on."""

    key: str
    executor: str = ""  # empty if the job runs the project's own commands
    reason: WaitReason = WaitReason.RESULT


@dataclass(frozen=True)
class Wait:
    """What a step is waiting for: the end of any of `jobs`, or else its turn at the gates."""

    jobs: tuple[AwaitedJob, ...] = ()
    for_gate_turn: bool = False


class Waiting(Exception):
    """Raised by a step that cannot go on yet. Only `try_step` catches it."""

    def __init__(self, *jobs: AwaitedJob, for_gate_turn: bool = False) -> None:
        self.wait = Wait(jobs, for_gate_turn)


def try_step(runner: Runners, step: Callable[[], Value], *, stop: bool = False) -> Value | Wait:
    """Runs the step once, and returns either its result or what it is waiting for.

    With `stop`, the step's own jobs are cancelled. It must still be run again once they have
    ended, to collect what they left.
    """
    try:
        return step()
    except Waiting as waiting:
        for job in waiting.wait.jobs:
            if stop and job.reason == WaitReason.RESULT:
                runner.cancel(job.key)
        return waiting.wait


def finish_step(runner: Runners, step: Callable[[], Value], *, stop: bool = False) -> Value:
    """Runs the step until it has a result, blocking this thread while its jobs run."""
    while isinstance(result := try_step(runner, step, stop=stop), Wait):
        clock.sleep(_POLL_SECONDS)
    return result
