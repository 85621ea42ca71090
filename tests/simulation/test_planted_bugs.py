"""Each bug is planted in the real code, and the simulation must name the invariant it breaks."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from tests.simulation import shortcuts
from tests.simulation.organizer import ENDLESS_DEBATE
from tests.simulation.world import simulate
from vault_council._capture import write_notes as capture_notes
from vault_council._capture.rules import match as line_match
from vault_council._core import user_input
from vault_council._core.secrets import without_secrets
from vault_council._executors.rules import trust
from vault_council._folders import left_behind
from vault_council._git.repository import Repository
from vault_council._knowledge import privacy
from vault_council._meetings.rules.engine import Agenda
from vault_council._merging import land
from vault_council._merging.rules.queue import merge_queue
from vault_council._notes.replies import read_review
from vault_council._snapshot import git_facts
from vault_council._tasks import executor_run
from vault_council._tasks.proof import run as proof_run
from vault_council._tasks.report import write as task_report
from vault_council._tasks.rules import lifecycle, note_properties
from vault_kit.note import Note

pytestmark = pytest.mark.long

SEEDS = 300
BUGS = []
MOVE_BY_SYNC = {
    **dict.fromkeys(("folder move", "move on the phone"), True),
    **dict.fromkeys(("phone", "copy", "rename", "restore_old", "crash", "kill"), False),
    **dict.fromkeys(("capture", "plan", "meeting", "race", "views"), False),
}


def bug(invariant, *features, **forced):
    """`features` are on in every seed, and `forced` on or off, which only shortens the search."""

    def register(plant):
        switched = dict.fromkeys(features, True) | forced
        BUGS.append(pytest.param(plant, invariant, switched, id=plant.__name__))

    return register


def every_report_reads_as_approved():
    def approved(body, written=None):
        return replace(read_review(body, written), approve=True)

    return shortcuts.replaced(read_review, approved)


@bug(1, "set_status", "rejection")
def feedback_is_cleared_before_it_is_delivered():
    return shortcuts.replaced(user_input.feedback_used_in, lambda task: task.started + 1)


@bug(1, "type")
def a_report_is_filled_in_over_what_was_typed():
    return patch.object(task_report, "parse", lambda text: Note({}, ""))


@bug(2)
def a_ready_counts_whatever_attempt_it_saw():
    def status_asked_for(task, real=lifecycle.status_asked_for):
        stale = task.note and task.note.status == "ready" and task.started < 3
        return "ready" if stale and not lifecycle.is_running(task) else real(task)

    return shortcuts.replaced(lifecycle.status_asked_for, status_asked_for)


@bug(3, "after_merge", "last word")
def the_merged_result_is_not_gated():
    return patch.object(land._BatchMerge, "_failed", lambda self, step: None)


@bug(3)
def an_empty_box_reads_as_ticked():
    return every_report_reads_as_approved()


@bug(4, "scope", "stray edit")
def edits_outside_the_scope_are_not_kept():
    return patch.object(Repository, "keep_all_edits", lambda *args: None)


@bug(4, "set_status")
def a_stopped_attempt_is_not_collected():
    return patch.object(executor_run.ExecutorRun, "has_started", lambda self: False)


@bug(5, "private link")
def the_gate_lets_every_note_through():
    return patch.object(privacy, "may_see", lambda clearance, class_: True)


@bug(5, "gates", "bug")
def a_gates_output_is_not_redacted():
    return shortcuts.replaced(without_secrets, lambda text, known=(): text)


@bug(6, "last word")
def the_merge_queue_has_no_head():
    def stalled(*args):
        return dict.fromkeys(merge_queue(*args), "waiting for its turn.")

    return shortcuts.replaced(merge_queue, stalled)


@bug(6)
def a_task_that_ran_keeps_showing_running():
    def edits(task, view, real=note_properties.edits):
        return () if task.note and task.note.status == "running" else real(task, view)

    return shortcuts.replaced(note_properties.edits, edits)


@bug(7, "gates", "last restart")
def git_is_not_asked_again_after_our_own_work():
    return patch.object(git_facts.Repos, "forget", lambda self: None)


@bug(3, "merge: auto", "private task")
def every_executor_is_trusted():
    return patch.object(trust, "_all_by", lambda task, trusted: True)


@bug(3, "merge: pr")
def a_pull_request_is_opened_for_an_empty_box():
    return every_report_reads_as_approved()


@bug(8, "always failed")
def a_fourth_attempt_is_made():
    return patch.object(lifecycle, "MAX_FAILURES", 4)


@bug(8, "merge: auto", "after_merge", "always flaw")
def failures_to_merge_are_not_counted():
    def failures(task, real=lifecycle.failures):
        return real(replace(task, merges_itself=False))

    return shortcuts.replaced(lifecycle.failures, failures)


@bug(8, **ENDLESS_DEBATE)
def a_debate_goes_on_past_its_rounds():
    return patch.object(Agenda, "rounds", 30)


@bug(9, "gates", "test")
def the_proof_runs_on_the_whole_change():
    return patch.object(proof_run, "is_test", lambda path: True)


@bug(9, "gates", "test")
def the_proof_does_not_try_the_base():
    def run_gates(self, commit, commands):
        self._gates("tests", commit).first_run(commands)
        return proof_run.ProofEnding.FAILED, None

    return patch.object(proof_run._ProofRun, "_run_gates", run_gates)


@bug(10, "capture", "roll_over", "undo_link")
def a_line_is_known_only_by_its_link():
    def match(self, real=line_match._LineMatcher.match):
        found = real(self)
        for lines in found.of_task.values():
            is_copy = len(lines) > 1
            found.new += [each for each in lines if is_copy and not each.line.link]
        return found

    return patch.object(line_match._LineMatcher, "match", match)


@bug(1, "capture", "write_diary")
def adding_a_link_drops_the_end_of_the_note():
    def edited(text, links, ticks, real=capture_notes.edited):
        return real(text, links, ticks).partition("\n\n")[0]

    return patch.object(capture_notes, "edited", edited)


@bug(1, "type", **MOVE_BY_SYNC)
def what_a_move_leaves_behind_is_deleted():
    return patch.object(left_behind, "_is_generated", lambda note: True)


@bug(10, **MOVE_BY_SYNC)
def the_version_with_no_id_keeps_the_name():
    return patch.object(left_behind, "_rank", lambda file: (False, 0))


@pytest.mark.parametrize(("plant", "invariant", "features"), BUGS)
def test_it_is_caught(plant, invariant, features):
    with shortcuts.installed():
        with plant():
            outcomes = (simulate(seed, features) for seed in range(SEEDS))
            # A bug can break several invariants, and a seed stops at the first.
            failed = (each for each in outcomes if each.failure)
            caught = next((each for each in failed if each.invariant == invariant), None)
        assert caught, f"no seed broke invariant {invariant}"
        assert not (sound := simulate(caught.seed, features)).failure, sound
