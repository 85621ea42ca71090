"""Calls that release 0.1.0 started count against `max_parallel`."""

from types import SimpleNamespace

import pytest

from vault_council._calls.max_parallel import take_slot
from vault_council._calls.wait_for_jobs import Waiting
from vault_council._daemon.adopt_calls import adopt_calls
from vault_council._meetings.record import MeetingRecord
from vault_council._plans.record import PlanRecord
from vault_council._snapshot.records import Records
from vault_council._state.home import VaultHome
from vault_council._tasks.record import AttemptRecord

SETTINGS = {"adapter": "command"}
WORK = {"number": 1, "began": 0, "site": {"repo": ".", "project": {}, "privacy": "internal"}}


def attempt(executor, stage, job="", **fields):
    """Returns an attempt as the release stored it, with one job and no word of whose it is."""
    task = {"task_id": "T-001", "title": "A", "wish": {"cause": "ready"}}
    return WORK | task | {"route": {"executor": executor}, "stage": stage, "job": job} | fields


PASSED = [attempt(name, "finished", findings={"outcome": "done"}) for name in "ab"]
RACING = [attempt("a", "gates", "gate"), attempt("b", "work", "call")]


@pytest.mark.parametrize(
    ("kind", "stored", "full"),
    [
        (AttemptRecord, attempt("a", "work", "call"), "a"),
        (AttemptRecord, attempt("a", "work", "ended"), ""),
        (AttemptRecord, attempt("a", "gates", "gate"), ""),
        (AttemptRecord, attempt("a", "opinion", "call", reviewer="b"), "b"),
        (
            AttemptRecord,
            attempt("a", "gates", "T-001-1-panel-1", panel=dict.fromkeys("bc", SETTINGS)),
            "bc",
        ),
        (AttemptRecord, attempt("a", "work", entrants=RACING), "b"),
        (
            AttemptRecord,
            attempt("a", "work", "call", entrants=PASSED, judges=dict.fromkeys("ac", SETTINGS)),
            "c",
        ),
        (PlanRecord, WORK | {"plan_id": "P-001", "executor": "c", "job": "call"}, "c"),
        (MeetingRecord, WORK | {"meeting_id": "M-001", "jobs": {"call": "b"}}, "b"),
    ],
)
def test_a_running_call_holds_its_executors_slot(tmp_path, kind, stored, full):
    records = Records(VaultHome(tmp_path))
    tables = {AttemptRecord: records.runs, PlanRecord: records.plans}
    tables.get(kind, records.meetings).put("X", kind.model_validate(stored))
    runner = SimpleNamespace(is_running=lambda key: key not in ("ended", "new"))
    job_runner = SimpleNamespace(home=records.home, runner=runner)
    adopt_calls(job_runner, records)

    def is_full(executor):
        try:
            with take_slot(job_runner, "new", executor, 1):
                return False
        except Waiting:
            return True

    assert "".join(filter(is_full, "abc")) == full
