"""Restricted work does not start where its network cannot be restricted."""

import pytest

from tests.support.facts import NOW, facts_of, plan, task, with_project
from vault_council._calls.rules.closed_ports import closed_port_sentence
from vault_council._core import actions as do
from vault_council._core.facts import RestrictionFacts
from vault_council._daemon.decide import decide

ON_A_MAC = RestrictionFacts(impossible="that needs Linux")
WORKER = {"any": {}, "far": {"queue": "linux"}}


def decided(restriction, *tasks, **settings):
    """Returns the executors that start, the other actions on tasks, and the first task's view."""
    plan = decide(with_project(facts_of(*tasks, **settings), restriction=restriction), NOW)
    starts = {a.task_id: a.route.executor for a in plan.actions if isinstance(a, do.Start)}
    trials = [a.executors for a in plan.actions if isinstance(a, do.TrySandbox)]
    return starts, trials, plan.views["T-001"]


def test_it_stays_queued_and_says_why_while_open_work_goes_on():
    starts, _, view = decided(ON_A_MAC, task(network="restricted"), task(2))
    assert starts == {"T-002": "any"}
    assert (view.status, view.is_stuck) == ("queued", True)
    assert view.why.endswith("since that needs Linux. To run on an open network, delete `network`.")


@pytest.mark.parametrize(
    ("project", "expected"),
    [
        ({}, {"T-001": "far"}),
        ({"gates": "make", "gates_queue": "linux"}, {"T-001": "far"}),
        ({"gates": "make"}, {}),
        ({"sandbox": "off"}, {}),
    ],
)
def test_a_worker_may_take_it_if_no_job_of_it_runs_here(project, expected):
    starts, _, _ = decided(ON_A_MAC, task(network="restricted"), executors=WORKER, **project)
    assert starts == expected


def test_an_executor_that_runs_outside_the_sandbox_is_passed_over():
    outside = RestrictionFacts(outside_sandbox={"a": "it needs the keyring"})
    both = {"a": {}, "b": {}}
    assert decided(outside, task(), executors=both)[0] == {"T-001": "a"}
    assert decided(outside, task(), executors=both, network="restricted")[0] == {"T-001": "b"}
    starts, _, view = decided(outside, task(network="restricted", assigned_to="a"), executors=both)
    assert (starts, view.is_stuck) == ({}, True)
    assert "a cannot run with `network: restricted`, since it needs the keyring" in view.why


@pytest.mark.parametrize(
    ("note", "trials"),
    [
        ({}, []),
        ({"network": "restricted"}, [("a",)]),
        ({"network": "restricted", "race": 2}, [("a", "b")]),
    ],
)
def test_the_sandbox_trial_comes_before_a_restricted_attempt(note, trials):
    untried = RestrictionFacts(untried=("a", "b"))
    starts, wanted, _ = decided(untried, task(**note), executors={"a": {}, "b": {}})
    assert (wanted, bool(starts)) == (trials, not trials)


@pytest.mark.parametrize(("network", "planner"), [("open", "a"), ("restricted", "b")])
def test_a_planner_that_runs_outside_the_sandbox_is_passed_over(network, planner):
    facts = facts_of(plan(network=network), executors={"a": {}, "b": {}})
    outside = RestrictionFacts(outside_sandbox={"a": "it needs the keyring"})
    actions = decide(with_project(facts, restriction=outside), NOW).actions
    assert [each.planner for each in actions if isinstance(each, do.StartPlan)] == [planner]


@pytest.mark.parametrize(
    ("output", "port"),
    [
        ("Error: connect ECONNREFUSED ::1:6379", 6379),
        ('to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused', 5432),
        ("dial tcp 127.0.0.1:9000: connect: connection refused", 9000),
        ("HTTPConnectionPool(host='localhost', port=8080): [Errno 111] Connection refused", 8080),
        ("connect ECONNREFUSED 127.0.0.1:11434", None),  # it is listed
        ("Listening on localhost:3000\nThe payment was refused", None),
    ],
)
def test_a_closed_local_port_is_read_from_a_commands_output(output, port):
    sentence = closed_port_sentence(output, {11434})
    assert f"`localhost:{port}`" in sentence if port else sentence == ""
