"""Which approved commits merge together, in what order, and what the others wait for."""

from dataclasses import replace

import pytest

from tests.support.facts import (
    HELD,
    HELD_EARLIER,
    NOW,
    after,
    approved,
    attempt,
    facts_of,
    merged,
    task,
    with_project,
)
from vault_council._core.actions import Land, UpdatePullRequest
from vault_council._core.facts import Landing
from vault_council._merging.rules.queue import MAX_BATCH, merge_queue, pull_answered
from vault_council._tasks.rules.lifecycle import assess

GATING, ITS_TURN = "gating the merged result.", "waiting for its turn to merge."
BUILT_ON_1 = "waiting for T-001, on which it is built, to merge."


def steps(facts):
    states = {id_: assess(each, NOW) for id_, each in facts.tasks.items()}
    return merge_queue(facts, states, NOW)


def queue(*tasks, **project):
    """Returns the next step of each task, in the order given."""
    found = steps(facts_of(*tasks, **project))
    return [found.get(each.id) for each in tasks]


def batch(*numbers):
    return tuple((f"T-{number:03}", f"c{number}") for number in numbers)


def land(*numbers):
    return Land(f"T-{numbers[0]:03}", batch(*numbers))


def landing(*numbers, failure=None):
    return Landing(f"c{numbers[0]}", failure=failure, batch=batch(*numbers))


def test_approved_tasks_merge_as_one_batch_without_the_others():
    tasks = approved(1), after(attempt(), number=2), approved(3), task(4)
    assert queue(*tasks) == [land(1, 3), None, GATING, None]


def test_a_batch_has_a_limit():
    found = queue(*map(approved, range(1, MAX_BATCH + 2)))
    assert (len(found[0].batch), found[-1]) == (MAX_BATCH, ITS_TURN)


def test_each_project_has_its_own_batch():
    facts = facts_of(approved(1), replace(approved(2), project="web"))
    facts = replace(facts, projects=dict.fromkeys(("app", "web"), facts.projects["app"]))
    assert steps(facts) == {"T-001": land(1), "T-002": land(2)}


def test_the_next_batch_waits_until_the_last_has_recorded_its_culprit():
    def after_moving_the_base(**facts):
        return queue(merged(1, facts=facts), approved(2), approved(3))[1:]

    assert after_moving_the_base(landing=landing(1, 2, 3), busy=True) == [ITS_TURN, ITS_TURN]
    assert after_moving_the_base(landing=landing(1, 2, 3)) == [land(2, 3), GATING]
    assert after_moving_the_base(busy=True) == [land(2, 3), GATING]


def test_a_problem_stops_its_task_or_its_whole_project():
    assert queue(approved(1, problem="it is broken"), approved(2)) == ["it is broken.", land(2)]
    assert steps(with_project(facts_of(approved()), problem="no repo")) == {"T-001": "no repo."}


def test_a_held_task_is_tried_again_alone_and_last():
    assert queue(approved(1, hold=HELD)) == [HELD.reason]
    first, second = approved(1, hold=HELD_EARLIER), approved(2, hold=HELD_EARLIER)
    assert queue(first, approved(2)) == [HELD.reason, land(2)]
    assert queue(first, second) == [land(1), HELD.reason]


def test_a_batch_under_way_takes_in_no_more():
    tasks = approved(1), approved(2, landing=landing(2, 3)), approved(3)
    assert queue(*tasks) == [ITS_TURN, land(2, 3), GATING]
    assert queue(approved(1, landing=landing(1))) == [land(1)]
    assert queue(approved(1), approved(2, landing=landing(2))) == [ITS_TURN, land(2)]
    assert queue(approved(1), approved(2, busy=True)) == [ITS_TURN, land(2)]


def test_a_batch_that_is_the_whole_queue_keeps_its_order():
    assert queue(approved(1), approved(2, landing=landing(2, 1))) == [GATING, land(2, 1)]


def test_a_batch_is_dropped_when_one_of_its_approvals_goes_or_changes():
    first = approved(1, landing=landing(1, 2))
    assert queue(first, after(attempt(commit="c2"), number=2)) == [land(1), None]
    reworked = after(attempt(commit="new"), number=2, status="approved")
    assert queue(first, reworked)[0].batch == (("T-001", "c1"), ("T-002", "new"))


def test_a_batch_that_was_held_up_gives_way():
    held = approved(1, landing=landing(1), hold=HELD_EARLIER)
    assert queue(held, approved(2)) == [HELD.reason, land(2)]


def test_a_task_whose_merge_failed_joins_no_new_batch():
    failed = approved(1, landing=Landing("c1", failure="It conflicts."))
    assert queue(failed, approved(2)) == [ITS_TURN, land(2)]
    assert queue(failed) == [ITS_TURN]
    assert queue(approved(1, landing=landing(1, 3)), approved(2)) == [land(1, 2), GATING]


@pytest.mark.parametrize("facts", [{}, {"busy": True}, {"hold": HELD_EARLIER}])
def test_stacked_work_never_merges_before_what_it_is_built_on(facts):
    assert queue(after(attempt()), approved(2, on=[1], **facts)) == [None, BUILT_ON_1]


def test_a_stack_merges_from_the_bottom_up():
    assert queue(approved(1, on=[2]), approved(2)) == [GATING, land(2, 1)]
    assert queue(merged(1), approved(2, on=[1])) == [None, land(2)]
    assert queue(approved(2, on=[1])) == [land(2)]  # the task below it no longer exists


def test_with_pull_requests_nothing_is_merged_locally():
    found = queue(approved(1), approved(2, on=[1]), merge="pr")
    assert found == [UpdatePullRequest("T-001", "c1"), BUILT_ON_1]


CAME_BACK = attempt(verdict="returned", pull_request="https://example.test/1")
CAME_BACK_LATER = attempt(2, cause="retry", pull_request="https://example.test/1")
LOOK = UpdatePullRequest("T-001")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (after(CAME_BACK, attempt(2, cause="upstream")), LOOK),
        (after(CAME_BACK, attempt(2, cause="upstream", outcome="error")), LOOK),
        (after(attempt(outcome="base-red")), LOOK),
        (after(attempt(), CAME_BACK_LATER, attempt(3, cause="upstream")), LOOK),
        (after(CAME_BACK), None),
        (after(attempt()), None),
        (after(CAME_BACK, attempt(2, cause="ready")), None),
        (after(CAME_BACK, attempt(2, cause="rejected")), None),
        (after(CAME_BACK, facts={"last_run": 2}), None),
        (task(), None),
    ],
)
def test_the_remote_is_watched_while_it_could_move_the_task_on(given, expected):
    assert queue(given, merge="pr") == [expected]
    assert queue(given) == [None]
    assert steps(with_project(facts_of(given, merge="pr"), problem="no repo")) == {}


def test_work_that_merges_itself_updates_its_open_pull_request():
    given = after(CAME_BACK, attempt(2, cause="revert"))
    assert queue(given, merge="pr") == [UpdatePullRequest("T-001", "c2")]


def test_a_task_with_no_attempt_answers_no_pull_request():
    assert pull_answered(task()) == ""


def test_only_a_merge_that_nobody_approved_waits_for_the_proof():
    def unreviewed(**report):
        return after(attempt(flagged=False, **report), facts={"merges_itself": True})

    landing = [Land("T-001", batch(1))]
    assert queue(unreviewed(proof_due=True)) == ["waiting for its proof."]
    assert queue(unreviewed(proof="inconclusive")) == landing
    assert queue(after(attempt(proof_due=True), status="approved")) == landing
