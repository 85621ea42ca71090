"""Invariant 8: counts the calls to executors, and the requests that allow them.

The limits are written out here, and not imported, so that raising one in the product is noticed.
"""

import re
from collections import Counter
from enum import Enum

from tests.simulation.disk import task_id_of
from tests.simulation.invariants import require
from tests.simulation.words import origin_of


class Purpose(Enum):
    """What a call to an executor is for."""

    WORK = "work"
    RIVAL = "a further entry in a race"
    JUDGE = "judging a race"
    OPINION = "a second opinion"
    PLAN = "splitting a plan"
    SEAT = "a seat in a meeting"


MEETING_ROUNDS = 2
CALLS_PER_REQUEST = {
    Purpose.WORK: 3,
    Purpose.RIVAL: 2,  # the largest race here has three entries
    Purpose.JUDGE: 3 * 2,  # each of three judges may be asked again
    Purpose.OPINION: 3,  # one for each attempt
    Purpose.PLAN: 3 * 2,  # each of three splits may be sent back once
    # A debate has three stages for both seats, then a draft and a check in each round. Each
    # reply may be asked for again.
    Purpose.SEAT: (3 * 2 + 2 * MEETING_ROUNDS) * 2,
}


def subject_of(run):
    """Returns the id of the task, plan or meeting that a job works for."""
    return re.match(r"[A-Z]-\d+", run.job.key)[0]


def purpose_of(run):
    """Returns what an executor's job is for."""
    if "TASK.md" in run.folder.ours:
        entrant = run.job.workspace.partition(".")[2]
        return Purpose.WORK if entrant in ("", "a") else Purpose.RIVAL
    if subject_of(run).startswith("P-"):
        return Purpose.PLAN
    if subject_of(run).startswith("M-"):
        return Purpose.SEAT
    return Purpose.JUDGE if '"ranking"' in run.told else Purpose.OPINION


class PaidCalls:
    """Allows each task, plan and meeting a fixed number of calls for each request.

    Creating a note is the first request. An allowance that is not used carries over, because the
    daemon may learn of a request late.
    """

    def __init__(self, world):
        self._world = world
        self._requests = Counter()  # by subject, or by origin while a note has no id
        self._requests_of_all = 1
        self._calls = Counter()  # by subject and purpose

    def request(self, subject):
        self._requests[subject] += 1

    def note_is_changed(self, text):
        """Counts a change by the person or the sync service as a request to the note's subject."""
        self.request(task_id_of(text) or origin_of(text))

    def request_of_all(self):
        self._requests_of_all += 1

    def call_was_refused(self, run):
        """Takes back a call that found no quota, since it cost nothing."""
        subject = subject_of(run)
        self._calls[subject, purpose_of(run)] -= 1
        if "." in run.job.workspace and subject.startswith("T-"):  # the race may be run again
            self.request(subject)

    def call_starts(self, run):
        subject, purpose = subject_of(run), purpose_of(run)
        self._world.happened[f"a call for {purpose.value}"] += 1
        self._calls[subject, purpose] += 1
        origin = self._world.invariants.origins.get(subject, "")
        requests = self._requests_of_all + self._requests[subject] + self._requests[origin]
        allowed = requests * CALLS_PER_REQUEST[purpose] + self._restacks_allowed(subject)
        made = self._calls[subject, purpose]
        detail = f"{subject} makes call {made} for {purpose.value}, after {requests} request(s)"
        require(made <= allowed, 8, detail)

    def _restacks_allowed(self, subject):
        """A stacked task may be redone once for each attempt of another task."""
        invariants = self._world.invariants
        if subject not in invariants.stacked:
            return 0
        return sum(task_id != subject for task_id, _ in invariants.causes)
