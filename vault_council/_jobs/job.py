"""Defines jobs, their steps and their results."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from vault_council._jobs.environment import with_job_variables
from vault_council._sign_ins.lending import SignIn

KNOWLEDGE_FOLDER = ".council/knowledge"  # in a workspace; a job may only read it
NOTES_FOLDER = f"{KNOWLEDGE_FOLDER}/notes"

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
    """A fault of ours stopped the job from beginning.

    It can be started again under its key. This is not a CouncilError, because callers record those
    as the result of the work.
    """


@dataclass(frozen=True)
class Step:
    """One command of a job, with its input, its environment and its time limits."""

    argv: list[str]
    stdin: str = ""
    env: list[str] | None = None  # added to the allow-list: `NAME` or `NAME=value`
    soft_seconds: float = 3600  # after this long it is asked to stop
    hard_seconds: float = 3610  # after this long it is killed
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
    # This field and the next three list the CLI's own paths, from its manifest.
    state: Sequence[str] = ()
    sign_in: Sequence[str] = ()
    settings: Sequence[str] = ()
    copied: Sequence[str] = ()
    foreign: Sequence[str] = ()  # the folders of all known CLIs, which are hidden
    own_sandbox_off: bool = False  # the CLI's own sandbox cannot start inside ours
    hosts: Sequence[str] | None = None  # all that it may connect to; None leaves the network open
    local_only: bool = False  # those must also be on this machine, or on a private network


@dataclass(frozen=True)
class Job:
    """A list of steps that run in order in a workspace, until one fails."""

    key: str
    workspace: str  # the name of the workspace's folder
    tree: str  # the commit or tree from which the workspace can be rebuilt
    steps: list[Step]
    access: Access | None = None  # None runs it outside the sandbox
    slot: int = 0  # the workspace's slot, which no other workspace in use has
    # Set if a worker is to run the job; it is sent `order` and `files`, and not the steps.
    queue: str = ""
    # the JobSpec for the worker, as JSON
    order: str = ""
    files: Sequence[str] = ()  # the workspace's exported files
    git_objects: Sequence[str] = ()  # the files in `git_objects_of` that a worker needs as well

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Job":
        fields = json.loads(text)
        steps, access = [Step(**step) for step in fields["steps"]], fields.get("access")
        return cls(**fields | {"steps": steps, "access": access and Access(**access)})


@dataclass(frozen=True)
class Result:
    """How a job ended."""

    ending: Ending
    exit_codes: list[int]  # one for each step that ran
    seconds: float = 0
    message: str = ""
    caveat: str = ""  # from a worker: a warning about its sandbox or its teardown
    protection: str = ""  # from a worker: which sandbox the executor ran in
    paid_by: Payer = ""
    refused: tuple[str, ...] = ()  # the hosts that a restricted job asked for in vain

    @property
    def succeeded(self) -> bool:
        return self.ending == "exited" and not any(self.exit_codes)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Result":
        fields = json.loads(text)
        return cls(**fields | {"refused": tuple(fields.get("refused", ()))})


def git_objects_of(workspace: Path) -> Path:
    """Returns the folder with the objects of a workspace's git, which its jobs may only read."""
    return workspace.parent.with_name(f"{workspace.parent.name}-git") / workspace.name


def label_of(command: str) -> str:
    """Returns the name to show for a command: its opening comment if it has one, else itself."""
    return command[2:].partition("\n")[0] if command.startswith("# ") else command


def shell_steps(commands: Sequence[str], env: Sequence[str] = ()) -> list[Step]:
    """Returns a step for each shell command, with stderr merged into stdout as on a terminal."""
    settings, exports = with_job_variables(["CI=true", *env])
    return [Step(["sh", "-c", f"{exports}exec 2>&1\n{each}"], env=settings) for each in commands]
