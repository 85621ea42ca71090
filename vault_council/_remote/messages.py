"""Defines the messages between a daemon and a worker.

Neither trusts the other, so both validate.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from vault_council._executors.driver import Call
from vault_council._git.stand_in.git_folder import StandInRefs
from vault_council._jobs.job import Result
from vault_council._notes.kinds import Executor, Project
from vault_council._notes.network import AllowedHosts

_REACH = {"sandbox_read", "sandbox_write", "network_allow"}


class Message(BaseModel):
    """The base of the immutable models that are sent or stored for remote jobs."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class JobSpec(Message):
    """A job given as settings, so that the worker can check them and find its own programs."""

    lease: str  # jobs of one lease get the same path on a worker, so they can resume
    cache: str
    private: bool = False  # it is for a local-only task
    # `restricted` is `required` with a restricted network. It is not a field of its own, because a
    # worker from before that setting would ignore one, whereas this makes it decline the job.
    sandbox: Literal["auto", "required", "off", "restricted"] = "auto"
    network_allow: AllowedHosts = ()
    sandbox_read: tuple[str, ...] = ()
    sandbox_write: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # for setup, teardown and gates; the worker supplies the values
    # The gates to run; for an executor, the next three fields are set instead.
    commands: tuple[str, ...] = ()
    name: str = ""
    executor: Executor | None = None
    call: Call | None = None
    git: StandInRefs | None = None

    @property
    def project(self) -> Project:
        """Returns the project's settings that decide what the job may reach."""
        settings = self.model_dump(include={"sandbox", *_REACH})
        if self.sandbox == "restricted":
            settings |= {"sandbox": "required", "network": "restricted"}
        return Project(**settings)

    @property
    def steps(self) -> int:
        """Returns the number of steps: one for each gate, or one for an executor."""
        return len(self.commands) or 1

    @property
    def edits(self) -> bool:
        """Returns whether the job may change files, which must then be sent back."""
        return bool(self.call and not self.call.read_only)


def reach_of(project: Project) -> dict[str, Any]:
    """Returns the fields of a JobSpec from which `JobSpec.project` is read."""
    if project.network == "restricted":
        return project.model_dump(include=_REACH) | {"sandbox": "restricted"}
    return project.model_dump(include={"sandbox", *_REACH} - {"network_allow"})


class Blob(Message):
    """A reference to a file in the store, by the checksum and size of its uncompressed content."""

    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    size: Annotated[int, Field(ge=0)]


class JobRef(Message):
    """A job's id and its files in the store. The files' content never goes to Temporal."""

    id: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    # the JobSpec, as JSON
    order: Blob
    # archives of the repo's files
    base: tuple[Blob, ...]
    # an archive of `.council/`
    brief: Blob
    # archives of the stand-in repository's objects, without those that are the files in `base`
    git_objects: tuple[Blob, ...] = ()


class Heartbeat(Message):
    """A worker's report on the progress of a running job."""

    attempt: int = 0  # Temporal's count, which includes the times that a worker declined
    # how many tries really began
    tries: int = 0
    step: Annotated[int, Field(ge=0)] = 0
    out: str = ""  # the end of the current step's output
    err: str = ""
    stuck: str = ""  # why the worker cannot reach the store


class RemoteResult(Message):
    """A remote job's result, with references to the archives of its logs and its changes."""

    result: Result
    logs: Blob | None = None
    changes: Blob | None = None
