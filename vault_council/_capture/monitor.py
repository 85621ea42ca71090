"""The daemon's part: plans capture whenever a tagged line or its task changes, and carries it out.

While neither changes, it reads and writes no file.
"""

import logging
from contextlib import suppress
from dataclasses import replace

from vault_council._capture.earlier_lines import forget_earlier_lines, list_earlier_lines
from vault_council._capture.read import CaptureReader
from vault_council._capture.record import LineHistory
from vault_council._capture.rules.facts import CaptureFacts, CapturingProject
from vault_council._capture.rules.steps import (
    CapturePlan,
    CaptureStep,
    EditLines,
    MakeTask,
    plan_capture,
)
from vault_council._capture.sources import LineSources, folders_by_project
from vault_council._capture.write_notes import edit_note, make_task
from vault_council._core.actions import RoundPlan
from vault_council._core.facts import Problem
from vault_council._core.summaries import Tasks
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault

_RETRY_SECONDS = 30
_KEPT_TICKS = 1000
_HISTORY = "captured-lines"

log = logging.getLogger(__name__)


class CaptureMonitor:
    """Each round calls `added_to` before it decides, and `do` before its own actions."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._reader = vault, CaptureReader(vault)
        self._store = vault.home.store(LineHistory)
        self._history = self._store.get(_HISTORY) or LineHistory()
        self._earlier: dict[str, set[str]] = {}  # the words of earlier lines, by project
        self._plan = CapturePlan()
        self._planned_at = 0.0
        self._made: dict[object, str] = {}  # the path of each task that the last plan made
        self._settings: object = None  # these two are what the plan was made from
        self._tasks: object = None
        self._unwritable: dict[str, tuple[float, Problem]] = {}  # by path, with when to try again

    def added_to(self, snapshot: Snapshot, now: float) -> Snapshot:
        """Returns the snapshot with our problems, and with each task marked that must not start."""
        self._plan_if_due(snapshot, now)
        plan, facts = self._plan, snapshot.facts
        problems = (*plan.problems, *(problem for _, problem in self._unwritable.values()))
        if problems:
            facts = replace(facts, problems=(*facts.problems, *problems))
        if (held := plan.held & facts.live.keys()) and isinstance(facts.tasks, Tasks):
            marked = {id_: facts.live[id_].replace(awaits_line=True) for id_ in held}
            facts = replace(facts, tasks=facts.tasks.with_live({**facts.live, **marked}))
        return snapshot if facts is snapshot.facts else replace(snapshot, facts=facts)

    def do(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> bool:
        """Takes the steps that are due. Returns whether the round's actions may be performed.

        They may not if a step, or a line that has just been saved, has outdated the snapshot.
        """
        due = [step for step in self._plan.steps if step.page.path not in self._unwritable]
        if self._reader.has_lost_a_task and any(isinstance(step, MakeTask) for step in due):
            # If it has moved and we missed that event, the new line may be its own.
            self._reader.has_lost_a_task = False
            with suppress(OSError):  # the vault has gone, which the next round finds
                self._vault.take_in(self._vault.index.rescan_kept())
            decision.wake(now)
            return False
        for step in due:
            self._take(step, snapshot, now)
        if due:
            self._tasks = None
        if self._plan.wake_at:
            decision.wake(self._plan.wake_at)
        for retry_at, _ in self._unwritable.values():
            decision.wake(retry_at, unsettled=False)
        if is_outdated := bool(due) or self._reader.has_changes:
            decision.wake(now)
        return not is_outdated

    def _plan_if_due(self, snapshot: Snapshot, now: float) -> None:
        catalog, facts, reader = snapshot.catalog, snapshot.facts, self._reader
        folders = folders_by_project(catalog)
        ours = {k: p.settings for k, p in catalog.projects.items() if not facts.projects[k].foreign}
        places = {key: each.path for key, each in catalog.project_notes.items()}
        settings = places, folders, {key: each.capture for key, each in ours.items()}
        if settings != self._settings:
            self._earlier = list_earlier_lines(self._vault, catalog, {k: folders[k] for k in ours})
            self._settings, self._tasks = settings, None
            reader.read_all_again()
        if reader.has_changes:
            reader.catch_up(LineSources(self._vault.index, catalog, folders), facts, now)
            self._tasks = None
        waiting = {p: w for p, w in self._unwritable.items() if 0 < w[0] - now <= _RETRY_SECONDS}
        is_on_time = self._planned_at <= now < (self._plan.wake_at or now + 1)
        live = reader.live_tasks(facts)
        if live == self._tasks and is_on_time and waiting == self._unwritable:
            return
        projects = {
            key: CapturingProject(each.capture == "ready", self._earlier[key])
            for key, each in ours.items()
        }
        present = self._vault.folders.layout.current_path
        ticked = frozenset((task_id, present(path)) for task_id, path in self._history.ticked)
        history = frozenset(self._history.without_line), ticked
        known = CaptureFacts(projects, reader.notes(now), reader.tasks(facts, now), *history)
        self._plan, self._planned_at = plan_capture(known, now), now
        self._tasks, self._unwritable = live, waiting
        wanted = {step.key for step in self._plan.steps if isinstance(step, MakeTask)}
        self._made = {key: path for key, path in self._made.items() if key in wanted}
        with suppress(OSError):  # it is stored with the next plan
            self._remember(known)

    def _remember(self, known: CaptureFacts) -> None:
        """Stores which lines have gone, once nobody is typing and every step has been taken."""
        if self._plan.without_line is None or self._plan.steps:
            return
        self._store_history(without_line=tuple(sorted(self._plan.without_line)))
        still_open = {line.version.words for note in known.notes for line in note.lines.open}
        for project, words in self._earlier.items():
            if gone := words - still_open:
                forget_earlier_lines(self._vault.home, project, gone)
                words -= gone

    def _store_history(self, **changes: object) -> None:
        if (history := self._history.replace(**changes)) != self._history:
            self._store.put(_HISTORY, history)
            self._history = history

    def _make_once(self, step: MakeTask, snapshot: Snapshot) -> None:
        """Raises if the last plan made this task, since it would then be made in every round."""
        if (path := self._made.get(step.key)) and path in self._vault.index.entries:
            raise ValueError(f"{path} was written, and is not read as a task of {step.project}")
        self._made[step.key] = make_task(self._vault, snapshot, step)

    def _take(self, step: CaptureStep, snapshot: Snapshot, now: float) -> None:
        path = step.page.path
        try:
            if isinstance(step, MakeTask):
                self._make_once(step, snapshot)
            elif edit_note(self._vault, step) and isinstance(step, EditLines):
                ticks = dict.fromkeys((task_id, path) for task_id in step.ticks.values())
                self._store_history(ticked=(*self._history.ticked, *ticks)[-_KEPT_TICKS:])
        except Exception as error:  # one note's trouble must not stop the tasks
            if not isinstance(error, OSError | ValueError):
                log.exception("A line of %s could not be captured", path)
            reason = getattr(error, "strerror", None) or str(error)
            text = f"A tagged line and its task cannot be kept in step: {reason}."
            problem = Problem(min(self._earlier), "Cannot be written", text, path)
            self._unwritable[path] = now + _RETRY_SECONDS, problem
