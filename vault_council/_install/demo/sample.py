"""Creates a sample vault and repo, and runs their tasks through the real daemon.

The demo itself answers questions and reviews work, in place of the user.
"""

import os
import shlex
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vault_council._daemon.decide import decide
from vault_council._daemon.loop import Observer, serve
from vault_council._errors import CouncilError
from vault_council._git.command import Git
from vault_council._install.allow import allow
from vault_council._install.init import initialise
from vault_council._meetings import commands as meeting_commands
from vault_council._reporting import board
from vault_council._resources import resources
from vault_council._snapshot.command_session import Session, open_session
from vault_council._state.home import VaultHome
from vault_council._tasks import commands as task_commands
from vault_kit.edit import Changes, new_note, set_properties

_NAME = "greeter"
_MAX_ROUNDS = 10
_SCRIPT = resources("templates") / "demo/demo.toml"
_MEETING = resources("templates") / "demo/meeting.toml"


def create(folder: Path, *, live: bool) -> VaultHome:
    """Creates the sample project with its ready tasks. With `live`, real agents do the work."""
    home, script = _create_vault_and_repo(folder), _script()
    with open_session(home) as session:
        done = initialise(session, folder / _NAME, _NAME, find_clis=live)
        if live and not done.executors:
            raise CouncilError("No coding agent was found. Install one, or leave out --live.")
        if not live:
            _add_scripted(session, "scripted", "scripted_executor.py", str(_SCRIPT))
        # The proposed setup would need the network, and the sample has nothing to install.
        gates: Changes = {"setup": None, "gates": [f"{shlex.quote(sys.executable)} -m unittest -q"]}
        session.vault.update(
            f"{session.vault.council_folder}/{_NAME}/{_NAME}.md", lambda t: set_properties(t, gates)
        )
        allow(home, session.snapshot())
        for task in script["task"]:
            task_commands.new_task(session, task_commands.NewTask(**task["card"], ready=True))
    return home


def hold_meeting(folder: Path) -> tuple[VaultHome, meeting_commands.MeetingResult]:
    """Runs a debate between scripted seats, one of which never agrees."""
    home, script = _create_vault_and_repo(folder), tomllib.loads(_MEETING.read_text("utf-8"))
    with open_session(home) as session:
        initialise(session, folder / _NAME, _NAME, find_clis=False)
        for name in script["seats"]:
            _add_scripted(
                session, name, "scripted_seat.py", str(_MEETING), name, price_in=0, price_out=0
            )
        allow(home, session.snapshot())
        terms: Changes = {"procedure": "debate", "seats": list(script["seats"]), "rounds": 2}
        id_ = meeting_commands.convene(session, script["question"], terms, title=script["title"])
    serve(home, lambda snapshot, decision: None, until_settled=True)
    with open_session(home) as session:
        return home, meeting_commands.result(session, id_, "local-only")


def play(home: VaultHome, observe: Observer, say: Callable[[str], None]) -> list[board.Row]:
    """Runs the daemon until nothing is left to do, and returns the board.

    Along the way it answers questions, rejects one attempt, and approves the rest.
    """
    person = _script()["person"]
    for _ in range(_MAX_ROUNDS):
        serve(home, observe, until_settled=True)
        with open_session(home) as session:
            facts = session.snapshot().facts
            rows = board.rows(facts, decide(facts, float("inf")))
            waiting = [row for row in rows if row.status in ("blocked", "review")]
            for row in waiting:
                if row.status == "blocked":
                    say(f"You answer {task_commands.answer(session, row.id, person['answer'])}.")
                elif (row.id, row.attempt) == ("T-001", 1):
                    say(f"You reject {task_commands.reject(session, row.id, person['feedback'])}.")
                else:
                    say(f"You approve {task_commands.approve(session, row.id)}.")
        if not waiting:
            break
    return rows


def add_draft(home: VaultHome) -> str:
    """Adds a draft task for the user to try, and returns its path."""
    with open_session(home) as session:
        draft = task_commands.NewTask(**_script()["extra"]["card"])
        _, path = task_commands.new_task(session, draft)
    return path


def _create_vault_and_repo(folder: Path) -> VaultHome:
    """Creates an empty vault and the sample repo in the folder.

    From here on, this process keeps its local state in that folder too.
    """
    os.environ["COUNCIL_HOME"] = str(folder / "state")
    (folder / "vault/.obsidian").mkdir(parents=True)
    make_repo(folder / _NAME, _script()["files"])
    return VaultHome(folder / "vault")


def _script() -> dict[str, Any]:
    return tomllib.loads(_SCRIPT.read_text("utf-8"))


def make_repo(repo: Path, files: dict[str, str]) -> None:
    """Creates a git repo with these files in one commit."""
    repo.mkdir()
    for name, text in files.items():
        (repo / name).write_text(text, "utf-8")
    git = Git(repo)
    git("init", "--quiet", "--initial-branch=main")
    settings = {"user.name": "demo", "user.email": "demo@localhost", "commit.gpgsign": "false"}
    for name, value in settings.items():
        git("config", name, value)
    git("add", "--all")
    git("commit", "--quiet", "--message=Start the greeter")


def _add_scripted(session: Session, name: str, program: str, *args: str, **prices: int) -> None:
    """Writes the note of an executor that runs one of the demo's scripts."""
    command = [sys.executable, "-I", str(Path(__file__).with_name(program)), *args]
    properties: Changes = {"council": "executor", "adapter": "command", "command": command}
    body = "A stand-in for the demo. It replays a script, and calls no model.\n"
    session.vault.create(
        f"{session.vault.council_folder}/Executors", name, new_note({**properties, **prices}, body)
    )
