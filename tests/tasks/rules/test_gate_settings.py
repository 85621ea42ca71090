"""A project's `env` as people type it, and what several runs of the gates add up to."""

import pytest

from tests.support.facts import actions, after, attempt
from vault_council._core.actions import Start
from vault_council._notes.kinds import Project
from vault_council._tasks.record import GateResult
from vault_council._tasks.rules.gates import gating_digest, with_earlier_runs
from vault_kit.note import parse


def read(typed):
    return Project.read(parse(f"---\nenv:{typed}\n---\n").properties)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (" NPM_TOKEN", ("NPM_TOKEN",)),
        (" NPM_TOKEN, PGHOST", ("NPM_TOKEN", "PGHOST")),
        (" OPTS=-a, -b", ("OPTS=-a, -b",)),
        ("\n  - NPM_TOKEN\n  - PORT: 007", ("NPM_TOKEN", "PORT=007")),
        ("\n  URL: db://host/app\n  NPM_TOKEN:", ("URL=db://host/app", "NPM_TOKEN")),
        (" PATH=$PWD/bin:$PATH", ("PATH=$PWD/bin:${PATH}",)),
        (" DB_PASSWORD=pa$sword$1", ("DB_PASSWORD=pa$sword$1",)),
        ('\n  - OPTS="-a -b"\n  - MODE = test', ("OPTS=-a -b", "MODE=test")),
        (' JSON=["a"]', ('JSON=["a"]',)),
        ('\n  - "URL: db://host/app?ssl=1"', ("URL=db://host/app?ssl=1",)),
    ],
)
def test_env_is_read_as_it_is_typed(typed, expected):
    project, problem = read(typed)
    assert (project.env, problem) == (expected, None)
    assert Project(env=project.env).env == expected  # a stored record is read again


@pytest.mark.parametrize("typed", [" $NPM_TOKEN", " export A=1", " sk-pasted-key", " =value"])
def test_a_line_that_names_no_variable_is_refused_without_being_repeated(typed):
    problem = read(typed)[1]
    assert "NAME=value" in problem
    assert "pasted" not in problem


def test_a_change_to_env_frees_a_task_that_a_gate_has_blocked():
    blocked = after(attempt(outcome="base-red", gated_by=gating_digest(Project(), ["make"])))
    assert actions(Start, blocked, gates="make", env="PGHOST")[0].request.cause == "recheck"


@pytest.mark.parametrize(("conflicts", "expected"), [(2, ["conflict"]), (3, [])])
def test_a_broken_base_that_keeps_conflicting_does_not_keep_an_executor_busy(conflicts, expected):
    reports = [{"outcome": "base-red"}, {"outcome": "error", "cause": "recheck"}] * conflicts
    attempts = (attempt(n, **{"cause": "conflict"} | each) for n, each in enumerate(reports, 1))
    assert [each.request.cause for each in actions(Start, after(*attempts))] == expected


def test_a_gate_is_flaky_only_if_it_passed_in_the_last_run():
    lint, failed = GateResult(command="lint", passed=True), GateResult(command="test", passed=False)
    teardown = GateResult(command="dropdb", passed=False, teardown=True)
    earlier = [lint, failed.replace(output="Timed out"), teardown]
    assert with_earlier_runs([lint, failed], earlier) == [lint, failed, teardown]
    flaky = GateResult(command="test", passed=True, flaky=True, output="Timed out")
    last = [lint, failed.replace(passed=True)]
    assert with_earlier_runs(last, earlier) == [lint, flaky, teardown]
