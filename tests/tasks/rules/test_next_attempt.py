"""Each outcome, verdict and reply leads to one status, and to the right kind of new attempt."""

import pytest

from tests.support.facts import NOW, after, attempt, merged, question, task, ticked
from vault_council._core import user_input
from vault_council._core.facts import Branch, PullRequestFacts, Run
from vault_council._tasks.rules.lifecycle import REVIEW_AS_IT_IS, assess, panel_rounds

BLOCKED = attempt(outcome="blocked")
BLUE = question(options=("blue",))
GAVE_BLUE = {"given": user_input.answer_to(BLUE).receipts, "cause": "answer"}
GAVE_FEEDBACK = {"given": user_input.feedback_receipt("Again.")}
RUN = {"run": Run(1, "any", stage="work", job_running=True)}


def failed(count):
    return [attempt(n, outcome="failed", cause="retry") for n in range(1, count + 1)]


def asking(asked, *attempts):
    return after(*attempts or [BLOCKED], facts={"questions": (asked,)})


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (task(), "ready"),
        (task(reverts="T-009"), "revert"),
        (after(attempt(), status="ready", reverts="T-009"), "ready"),
        (after(*failed(2)), "retry"),
        (after(*failed(3), attempt(4, outcome="failed")), "retry"),
        (after(attempt(outcome="quota")), "fallback"),
        (after(attempt(outcome="revise")), "revise"),
        (after(attempt(verdict="conflict")), "conflict"),
        (after(attempt(outcome="error", cause="recheck")), "conflict"),
        (after(attempt(verdict="returned")), "upstream"),
        (after(attempt(), facts={"branch": Branch("mine", 1, {1: "c1"})}), "hand"),
        (after(attempt(outcome="base-red"), facts={"branch": Branch(base_moved=True)}), "recheck"),
        (after(attempt(review=ticked(pick="other"))), "pick"),
        (after(attempt(review=ticked(widen=True))), "widen"),
        (after(attempt(review=ticked(reject=True, feedback="No."))), "rejected"),
        (after(attempt(executor="any", redirected=True), feedback="Stop."), "redirect"),
        (asking(BLUE), "answer"),
        (asking(question(answer="Blue.")), "answer"),
        (asking(question(text="Blue.", send=True)), "answer"),
        (asking(question(options=(REVIEW_AS_IT_IS,)), attempt(outcome="limit")), "check"),
        (asking(question(options=("red",)), BLOCKED, attempt(2, **GAVE_BLUE)), "correction"),
    ],
)
def test_a_new_attempt_is_requested(given, cause):
    state = assess(given, NOW)
    assert (state.status, state.request.cause) == ("queued", cause)


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        (task(facts={"frozen": "It is another machine's."}), "ready", "another machine"),
        (task(status="zzz"), "zzz", "use draft, ready"),
        (task(facts={"note": None, "problem": "bad YAML"}), "unreadable", "bad YAML"),
        (merged(facts={"note": None}), "merged", "on the base"),
        (after(attempt(verdict="reverted")), "cancelled", "reverted"),
        (after(attempt(outcome="cancelled")), "cancelled", "ready"),
        (
            after(
                attempt(verdict="cancelled"), facts={"pull": PullRequestFacts("c1", "", "closed")}
            ),
            "cancelled",
            "closed",
        ),
        (after(attempt(), facts={"attempts": ()}), "failed", "missing"),
        (after(attempt(), status="approved", facts={"attempts": ()}), "approved", "merge waits"),
        (after(*failed(3)), "failed", "Gave up after 3"),
        (after(*failed(3)[::2]), "failed", "Gave up after 3"),  # the second report is unreadable
        (after(*failed(3)[1:]), "failed", "Gave up after 3"),
        (after(attempt(outcome="error")), "failed", "set the status to ready"),
        (after(attempt(outcome="gates-failed", cause="hand")), "failed", "set the status to ready"),
        (after(attempt(outcome="base-red")), "blocked", "the base or the gate"),
        (after(BLOCKED), "blocked", "question note is missing"),
        (asking(question()), "blocked", "your answer"),
        (asking(question(text="Blue.")), "blocked", "tick Send"),
        (asking(question(answer="Bl", facts={"property_since": NOW})), "blocked", "being typed"),
        (asking(BLUE, BLOCKED, attempt(2, **GAVE_BLUE)), "review", "approve or reject"),
        (after(attempt(), status="rejected"), "rejected", "your feedback"),
        (
            after(attempt(**GAVE_FEEDBACK), status="rejected", feedback="Again."),
            "rejected",
            "already given",
        ),
        (after(attempt(outcome="running"), facts=RUN), "running", "any is working"),
        (after(attempt(outcome="running"), status="draft", facts=RUN), "draft", "still running"),
    ],
)
def test_no_attempt_is_requested_and_the_reason_is_given(given, status, words):
    state = assess(given, NOW)
    assert (state.status, state.request) == (status, None)
    assert words in state.why


def test_feedback_stops_a_running_attempt_before_another_starts():
    running = after(attempt(outcome="running", executor="any"), feedback="Stop.", facts=RUN)
    state = assess(running, NOW)
    assert (state.stop, state.request) == ("stopped", None)


def test_panel_rounds_are_counted_from_the_persons_last_request():
    scored = {"scores": "ann | 5"}
    attempts = attempt(**scored), attempt(2, cause="rejected"), attempt(3, cause="revise", **scored)
    assert [report.attempt for report in panel_rounds(after(*attempts))] == [3]
