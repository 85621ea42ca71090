"""Computes the status of every task with the ordinary rules, and saves it for the next command."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from vault_council._core.actions import RoundPlan
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.task_identity import highest_id
from vault_council._daemon.decide import decide
from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._notes.allowed_settings import load_allowed
from vault_council._reporting import board
from vault_council._reporting.read_inbox import InboxReader
from vault_council._reporting.rules.morning import Morning, morning
from vault_council._snapshot import build
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.quick_home import machine_file
from vault_council._snapshot.summaries import saved_status
from vault_council._snapshot.summaries.saved_status import SavedStatus, stamp_at
from vault_council._state.home import VaultHome
from vault_council._tasks.rules.lifecycle import assess, is_merged, is_running
from vault_kit import clock

# In any other status, `why` may depend on the time, on a running job or on an executor's health.
_STEADY_TASKS = ("draft", "blocked", "review", "failed", "merged", "cancelled")
_STEADY_PLANS = ("draft", "review", "running", "done", "failed", "cancelled")
_STEADY_MEETINGS = ("draft", "done", "failed", "cancelled")
_STATE_DEPTH = 2  # no record lies deeper, but a discarded workspace may hold any number of folders


def compute_status(session: Session) -> SavedStatus:
    """Returns the current status. It also refreshes the task summaries and the saved status."""
    home = session.home
    with home.id_counter() as counter, suppress(OSError):
        home.cache.mkdir(exist_ok=True)
    # Stamps are taken before anything is read, so that a change made meanwhile is noticed later.
    stamps = {path: stamp_at(path) for path in _state_paths(home)}
    repos = load_allowed(home).repos
    ref_stamps = {path: stamp_at(path) for repo in repos.values() for path in _ref_paths(repo)}
    snapshot = session.glance()
    assert session.builder
    facts, now = snapshot.facts, clock.now()
    plan = decide(facts, now)
    view = morning(facts, plan, InboxReader(session.vault.index).read(snapshot), now)
    if len(facts.cached.tasks) > build.FEW_CACHED:  # then a snapshot does not list their refs
        cached = facts.cached.tasks
        ref_stamps = {p: s for p, s in ref_stamps.items() if os.path.basename(p) not in cached}
    copied = {id_ for id_, location in session.builder.locations.items() if location.copies}
    status = SavedStatus(
        board=_as_json(facts, plan, view),
        highest_id=highest_id([facts.cached.highest, *facts.live]),
        has_unwritten_ids=any(not t.note or t.note.id != t.id for t in facts.live.values()),
        folders={key: snapshot.catalog.folder_of(key) for key in snapshot.catalog.project_notes},
        repos={key: str(repo) for key, repo in snapshot.allowed.repos.items()},
        id_counter=str(counter),
        computed_at=now,
        valid_until=min([view.valid_until, *plan.steady_until.values()]),
        notes=session.vault.index.checkpoint(),
        merged_notes=_merged_notes(facts, copied),
        stamps=stamps | ref_stamps,
        named_files=session.builder.named_files,
    )
    session.refresh_summaries(snapshot, plan)
    if _inputs_are_complete(facts) and session.vault.folders.is_as_recorded():
        is_steady = _is_steady(facts, plan, now)
        saved_status.save(home.cache, status if is_steady else status._replace(board=None))
    return status


def _as_json(facts: Facts, plan: RoundPlan, view: Morning) -> str:
    several, sections = len(facts.projects) > 1, view.sections.items()
    return json.dumps(
        {
            "tasks": list(map(vars, board.rows(facts, plan))),
            "plans": list(map(vars, board.plans(facts, plan))),
            "problems": board.problems(facts),
            **{name: [r.as_json(with_project=several) for r in rows] for name, rows in sections},
        }
    )


def _inputs_are_complete(facts: Facts) -> bool:
    """Returns whether the snapshot depends on nothing but what `SavedStatus` lists.

    A project's problem may be an error from git or the sandbox, and a missing note is looked for
    in the whole vault.
    """
    projects = facts.projects.values()
    if any(each.problem or each.settings.sandbox == "required" for each in projects):
        return False
    return all(task.missing_since is None for task in facts.live.values())


def _is_steady(facts: Facts, plan: RoundPlan, now: float) -> bool:
    """Returns whether all the work will show the same until an input changes, or a run is due."""
    if any(
        plan.meetings[id_].status not in _STEADY_MEETINGS or each.run or each.hold
        for id_, each in facts.meetings.items()
    ):
        return False
    return all(
        (plan.views[id_].status in _STEADY_TASKS or id_ in plan.steady_until)
        and _is_idle(task, now)
        for id_, task in facts.live.items()
    ) and all(
        plan.plans[id_].status in _STEADY_PLANS and not (each.run or each.hold)
        for id_, each in facts.plans.items()
    )


def _is_idle(task: TaskFacts, now: float) -> bool:
    state = assess(task, now)
    is_waiting = state.request or state.merge or state.wake_at
    return not (is_waiting or is_running(task) or task.landing or task.hold)


def _merged_notes(facts: Facts, copied: Collection[str]) -> set[str]:
    """Returns the notes of merged tasks, except where the body decides which copy counts."""
    paths = {task.path for task in facts.cached.tasks.values() if task.status == "merged"}
    for task in facts.live.values():
        shows_merged = task.note and (task.note.id, task.note.status) == (task.id, "merged")
        if shows_merged and is_merged(task) and task.id not in copied:
            paths.add(task.page.path)
    return paths


def _state_paths(home: VaultHome) -> Iterator[str]:
    """Yields the files and folders of the local state, apart from caches and what jobs use."""
    yield str(machine_file())
    skipped = {
        home.cache,
        home.jobs,
        home.workspaces,
        home.private_git_dirs,
        home.homes,
        home.caches,
    }
    for folder, folders, files in os.walk(home.root):
        folders[:] = [name for name in folders if Path(folder, name) not in skipped]
        if len(Path(folder).relative_to(home.root).parts) >= _STATE_DEPTH:
            folders.clear()
        yield folder
        yield from (os.path.join(folder, name) for name in files)


def _ref_paths(repo: Path) -> Iterator[str]:
    """Yields the paths of which one changes when any ref does, since git writes by renaming."""
    if (repo / ".git").is_file():  # in a linked worktree, it says where the refs are
        yield str(repo / ".git")
    with suppress(GitError):  # the snapshot reports that as the project's problem
        git_folder = repository(repo).git_folder
        yield from (str(git_folder / name) for name in ("packed-refs", "reftable"))
        yield from (folder for folder, _, _ in os.walk(git_folder / "refs"))
