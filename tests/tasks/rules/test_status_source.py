"""`status_source`, and not the wording of `why`, says what `queued` and `approved` stand for."""

import pytest

from tests.support.facts import HELD, NOW, after, approved, attempt, edits, facts_of, task, ticked
from vault_council._core.facts import Run
from vault_council._daemon.decide import decide
from vault_council._reporting.rules.overview import overview
from vault_council._tasks.rules.lifecycle import status_asked_for

RUNNING = {"run": Run(1, "any", stage="work", job_running=True, stopping=True)}


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ({"status": "queued", "status_source": "ready"}, "ready"),
        ({"status": "queued", "status_source": "ready", "why": "Reworded."}, "ready"),
        ({"status": "queued", "status_source": "ready", "attempt": 0}, None),
        ({"status": "queued", "status_source": "other", "why": "Queued: no."}, None),
        ({"status": "queued", "status_source": "approve-box"}, None),
        ({"status": "queued"}, None),
        ({"status": "draft", "status_source": "ready"}, "draft"),
        ({"status": "approved", "status_source": "approve-box"}, None),
        (
            {"status": "approved", "status_source": "other", "why": "Approved in the report: a"},
            "approved",
        ),
        ({"status": "approved", "status_source": "ready"}, "approved"),
        ({"status": "rejected", "status_source": "approve-box"}, "rejected"),
        # Earlier versions wrote only `why`.
        ({"status": "queued", "why": "Queued: waiting for T-002 to merge."}, "ready"),
        ({"status": "queued", "why": "Queued: about to start.", "attempt": 0}, None),
        ({"status": "queued", "why": "It failed. Trying again: about to start."}, None),
        ({"status": "approved", "why": "Approved in the report: gating."}, None),
        ({"status": "approved", "why": "Approved: gating."}, "approved"),
    ],
)
def test_what_a_status_asks_for(note, expected):
    assert status_asked_for(after(attempt(), **note)) == expected


@pytest.mark.parametrize(
    ("given", "source"),
    [
        (task(), "ready"),
        (task(reverts="T-009"), "ready"),
        (task(feedback="Half a", facts={"feedback_since": NOW}), "ready"),
        (task(attempt=1, facts=RUNNING | {"last_run": 1}), "ready"),
        (
            task(
                attempt=1, feedback="Half", facts=RUNNING | {"last_run": 1, "feedback_since": NOW}
            ),
            "ready",
        ),
        (after(attempt(outcome="failed")), "other"),
        (approved(hold=HELD), "approve-box"),
        (
            after(attempt(review=ticked(approve=True)), status="approved", facts={"hold": HELD}),
            "other",
        ),
        (after(attempt()), None),
    ],
)
def test_the_source_is_written_together_with_the_status(given, source):
    assert edits(given, paused=True)["T-001.md"].get("status_source") == source


def test_work_that_merges_without_review_does_not_need_the_person():
    facts = facts_of(after(attempt(cause="revert")), after(attempt(), number=2))
    assert [item.id for item in overview(facts, decide(facts, NOW), ["app"]).needs_you] == ["T-002"]
