"""What passes between a daemon and a worker. Neither trusts the other, so all of it is checked."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from vault_council._executors.driver import Call
from vault_council._jobs.job import Result
from vault_council._notes.kinds import Executor


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class JobSpec(Message):
    """A job as settings, not as an argv: the worker allows those, and finds its own programs."""

    lease: str  # the jobs of one lease get one path on a machine, and so can resume
    cache: str
    private: bool = False  # it is for a local-only task
    sandbox: Literal["auto", "required", "off"] = "auto"
    sandbox_read: tuple[str, ...] = ()
    sandbox_write: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()  # gates; or else the next three
    name: str = ""
    executor: Executor | None = None
    call: Call | None = None

    @property
    def steps(self) -> int:
        return len(self.commands) or 1

    @property
    def edits(self) -> bool:
        return bool(self.call and not self.call.read_only)


class Blob(Message):
    """Something in the store."""

    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    size: Annotated[int, Field(ge=0)]


class JobRef(Message):
    """All that Temporal is told of a job."""

    id: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    order: Blob
    base: tuple[Blob, ...]
    brief: Blob


class Heartbeat(Message):
    """A heartbeat."""

    attempt: int = 0  # as Temporal counts, with those that a worker declined
    tries: int = 0
    step: Annotated[int, Field(ge=0)] = 0
    out: str = ""  # the ends of its logs
    err: str = ""
    stuck: str = ""  # why it cannot reach the store


class RemoteResult(Message):
    result: Result
    logs: Blob | None = None
    changes: Blob | None = None
