"""Registers MCP tools, and opens the vault that a tool call works on."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from vault_council._errors import CouncilError

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session

CLEARANCE: Literal["internal"] = "internal"  # a chair is a cloud model
MAX_WAIT_SECONDS = 40
_POLL_SECONDS = 0.3

PropertyValues = dict[str, str | float | bool | list[str]]
Function = TypeVar("Function", bound=Callable[..., Any])


class Effect(StrEnum):
    """What a tool may do, which the client is told through the tool's annotations."""

    READS = "reads"
    WRITES = "writes"
    DESTROYS = "destroys"


@dataclass(frozen=True)
class Tool:
    """An MCP tool. Its function's docstring is the description that the model sees."""

    function: Callable[..., Any]  # its first parameter is the session
    effect: Effect
    core: bool  # whether `--tools core` includes it

    @property
    def name(self) -> str:
        return f"council_{self.function.__name__}"


TOOLS: list[Tool] = []


def tool(effect: Effect, *, core: bool = False) -> Callable[[Function], Function]:
    """Returns a decorator that adds a function to `TOOLS`."""

    def register(function: Function) -> Function:
        TOOLS.append(Tool(function, effect, core))
        return function

    return register


@contextmanager
def chair_session(vault: Path | None, *, start_daemon: bool = True) -> Iterator["Session"]:
    """Opens a session for a tool call, and starts the daemon if needed. Refuses an executor."""
    from vault_council._daemon import background
    from vault_council._notes.allowed_settings import allowed_at
    from vault_council._snapshot.command_session import open_session
    from vault_council._snapshot.find_vault import find_vault
    from vault_council._state.home import council_home

    # An executor's own settings may list this server, and it must not approve its own work.
    if os.environ.get("COUNCIL_EXECUTOR") or Path.cwd().is_relative_to(council_home() / "vaults"):
        raise CouncilError("You are an executor, not the chair. Do the task in .council/TASK.md.")
    with open_session(find_vault(vault)) as session:
        if start_daemon and allowed_at(session.home) is not None:
            background.ensure_running(session.home)
        yield session


def visible_id(session: "Session", name: str) -> str:
    """Returns the id of a task, plan or meeting. Raises an error if the chair may not see it."""
    from vault_council._knowledge.privacy import PrivacyFilter
    from vault_council._snapshot.command_session import find_work_or_meeting

    facts = session.snapshot().facts
    task = find_work_or_meeting(facts, name)
    if PrivacyFilter(session.vault.index, facts, CLEARANCE).release(task.page.path) is None:
        raise CouncilError(f"{task.id} is local-only. Ask the person to handle it in Obsidian.")
    return task.id


def check_folder(session: "Session") -> None:
    """Raises an error in a repo that has no project, so that its work does not go to another."""
    from vault_council._notes.allowed_settings import load_allowed

    here = Path.cwd()
    known = (session.home.vault, *load_allowed(session.home).repos.values())
    in_a_repo = any(
        (f / ".git").is_file() or (f / ".git/HEAD").exists() for f in (here, *here.parents)
    )
    if in_a_repo and not any(map(here.is_relative_to, known)):
        raise CouncilError(
            "This folder has no project. Have `council init` run here, or give `project`."
        )


def poll_for(seconds: float) -> Iterator[None]:
    """Yields at once, and then at short intervals until the time is up."""
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    yield
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        yield
