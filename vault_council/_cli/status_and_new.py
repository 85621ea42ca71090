"""Carries out `status` and `new`, which should feel instant however large the vault is.

Importing Typer and building its parser takes as long as the rest of either command. So their
plainest forms are recognised here, and Typer calls the same functions for every other form.
"""

import gc
import json
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vault_council._snapshot.quick_home import find_quickly
from vault_council._snapshot.summaries import saved_status

if TYPE_CHECKING:
    from vault_council._tasks.new_note import NewTask

_FEW_LIVE = 1000  # with more live tasks, a second snapshot would delay `new` noticeably


def run_if_plain(command: str, arguments: Sequence[str]) -> bool:
    """Runs the command if its arguments are plain, and returns whether it did."""
    if command == "status":
        given = _parse(arguments, flags=["--json", "--all"], options=["--vault"])
        if given is None or given[""]:
            return False
        print_status(_vault(given), as_json=bool(given["--json"]), everything=bool(given["--all"]))
        return True
    options = ["--body", "--criterion", "--project", "--vault"]
    given = _parse(arguments, flags=["--ready"], options=options)
    if given is None or len(given[""]) != 1:
        return False
    from vault_council._tasks.new_note import NewTask

    body, criteria = _last(given["--body"]) or "", given["--criterion"]
    card = NewTask(given[""][0], body, criteria, ready=bool(given["--ready"]))
    create_task(_vault(given), card, _last(given["--project"]))
    return True


def print_status(vault: Path | None, *, as_json: bool, everything: bool = False) -> None:
    """Prints the morning view. A pipe, or `everything`, also gets every task, plan and problem."""
    gc.disable()  # the process ends at once, and collecting would take a tenth of its time
    board, has_daemon = _board(vault)
    if as_json:
        # The board is a JSON object already, and parsing it only to add one key would be slow.
        print(f'{board.removesuffix("}")}, "daemon": {json.dumps(has_daemon)}}}', flush=True)
        return
    from vault_council._cli.progress import print_board, print_morning
    from vault_council._reporting.board import Row

    listed = json.loads(board)
    work = [*listed["plans"], *listed["tasks"]]
    print_morning(listed)
    if everything or not work or not sys.stdout.isatty():
        print_board([Row(**each) for each in work], listed["problems"])
    else:
        print("`council status --all` lists every task and plan.", flush=True)
    if not has_daemon:
        print("The daemon is not running. Start it with `council watch`.", flush=True)


def create_task(vault: Path | None, card: "NewTask", project: str | None) -> None:
    """Writes a task note, and prints its id and path."""
    gc.disable()
    from vault_council._tasks.new_note import create_from_saved_status, with_address_as_text
    from vault_kit.inert import printable

    card = with_address_as_text(card)
    if (home := find_quickly(vault)) and (made := create_from_saved_status(home, card, project)):
        print(printable(" ".join(made)), flush=True)
        return
    from vault_council._cli.common import say, session_in
    from vault_council._snapshot.summaries.compute_status import compute_status
    from vault_council._tasks.commands import new_task

    with session_in(vault) as session:
        say(" ".join(new_task(session, card, project)))
        if session.builder and len(session.builder.locations) <= _FEW_LIVE:
            compute_status(session)  # so that the next `new` needs no snapshot


def _board(vault: Path | None) -> tuple[str, bool]:
    """Returns the status as JSON, and whether a daemon is running."""
    if (home := find_quickly(vault)) and (saved := saved_status.load(home)) and saved.board:
        return saved.board, home.daemon_is_running()
    from vault_council._cli.common import session_in
    from vault_council._snapshot.summaries.compute_status import compute_status

    with session_in(vault) as session:
        board = compute_status(session).board
    assert board
    return board, session.home.daemon_is_running()


def _parse(
    arguments: Sequence[str], flags: Collection[str], options: Collection[str]
) -> defaultdict[str, list[str]] | None:
    """Returns each option's values, with the positional ones under "". None if any is unknown."""
    given = defaultdict(list)
    remaining = iter(arguments)
    for argument in remaining:
        if argument in flags:
            given[argument].append(argument)
        elif argument in options and (value := next(remaining, None)) is not None:
            given[argument].append(value)
        elif argument.startswith("-"):
            return None
        else:
            given[""].append(argument)
    return given


def _vault(given: defaultdict[str, list[str]]) -> Path | None:
    return Path(given["--vault"][-1]) if given["--vault"] else None


def _last(values: Sequence[str]) -> str | None:
    return values[-1] if values else None
