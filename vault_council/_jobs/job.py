"""Jobs and their results."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, Protocol

from vault_council._sign_ins.lending import SignIn

Ending = Literal[
    "exited",
    "timeout",
    "silent",
    "cancelled",
    "unstartable",  # a program or the workspace is missing
    "lost",  # its supervisor died, as it does when the machine restarts
]
Payer = Literal["subscription", "api-key", "own-provider", ""]  # empty if it is not known


class NotStarted(Exception):
    """The job did not begin, through our own trouble. It can be started again under its key.

    This is no CouncilError, since callers record one of those as the result of the work.
    """


@dataclass(frozen=True)
class Step:
    argv: list[str]
    stdin: str = ""
    env: list[str] | None = None  # beyond the allow-list: `NAME`, `NAME=value` or `NAME=${OTHER}`
    soft_seconds: float = 3600  # it is asked to stop
    hard_seconds: float = 3610  # it is killed
    silent_seconds: float | None = None  # it is stopped after printing nothing for this long
    sign_in: SignIn | None = None  # the account whose access token it is lent
    paid_by: Payer = ""


@dataclass(frozen=True)
class Access:
    """What a job may reach from inside the sandbox. Paths may use `~` and `${NAME:-default}`."""

    cache: str  # the name of its package cache
    user: str = "shell"  # the jobs of one user in one workspace share a private home folder
    read_only: bool = False
    read: Sequence[str] = ()
    write: Sequence[str] = ()
    state: Sequence[str] = ()  # these four are the CLI's own, as in its manifest
    sign_in: Sequence[str] = ()
    settings: Sequence[str] = ()
    copied: Sequence[str] = ()
    foreign: Sequence[str] = ()  # where any CLI keeps its things
    own_sandbox_off: bool = False  # the CLI's own sandbox cannot start inside ours


@dataclass(frozen=True)
class Job:
    """Steps run in order in the workspace, until one fails."""

    key: str
    workspace: str  # the name of a lease
    tree: str  # the commit or tree from which the workspace can be rebuilt
    steps: list[Step]
    access: Access | None = None  # None runs it outside the sandbox
    slot: int = 0  # of its workspace; no two in use have the same
    queue: str = ""  # if a worker is to run it. That is sent the next two, and not the steps
    order: str = ""
    files: Sequence[str] = ()  # those of the workspace that make up the export

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Job":
        fields = json.loads(text)
        steps, access = [Step(**step) for step in fields["steps"]], fields.get("access")
        return cls(**fields | {"steps": steps, "access": access and Access(**access)})


@dataclass(frozen=True)
class Result:
    ending: Ending
    exit_codes: list[int]  # of the steps that ran
    seconds: float = 0
    message: str = ""
    caveat: str = ""  # from a worker, on its sandbox or its teardown
    protection: str = ""  # from a worker: which sandbox the executor ran in
    paid_by: Payer = ""

    @property
    def succeeded(self) -> bool:
        return self.ending == "exited" and not any(self.exit_codes)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Result":
        return cls(**json.loads(text))


class Runner(Protocol):
    def start(self, job: Job) -> None:
        """Starting a key a second time does nothing."""

    def poll(self, key: str) -> Result | Literal["running", "unknown"]: ...

    def cancel(self, key: str) -> None:
        """Asks the job to end, with every process that it started."""


def label_of(command: str) -> str:
    """A command that opens with a comment is known by that."""
    return command[2:].partition("\n")[0] if command.startswith("# ") else command


def shell_steps(commands: Sequence[str]) -> list[Step]:
    """Steps whose errors are interleaved with their output, as on a terminal."""
    return [Step(["sh", "-c", f"exec 2>&1\n{command}"], env=["CI=true"]) for command in commands]
