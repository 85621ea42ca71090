"""Random people, executors, sync deliveries and crashes against the real rules."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.facts import facts_of
from vault_council._core import actions as do
from vault_council._core import facts as f
from vault_council._daemon.decide import decide
from vault_council._notes.kinds import PERSON_STATUSES, PRODUCT_STATUSES, Report, Task
from vault_council._notes.replies import Review
from vault_kit.edit import as_read


class Model:
    """One task's notes, branch and run, held in memory."""

    def __init__(self):
        self.now, self.versions = 0, [{"council": "task", "id": "T-001", "status": "ready"}]
        self.reports, self.reviews, self.run, self.outcome = {}, {}, None, "done"
        self.branch, self.conflict, self.landing = f.Branch(), False, None
        self.starts, self.looked_at_and_approved, self.merges = [], set(), []
        self.looked_at = self.last_run = 0

    @property
    def note(self):
        return self.versions[-1]

    def facts(self):
        attempts = tuple(
            f.AttemptFacts(
                f.NoteVersion(f"{n}.md", properties=report),
                Report.read(report)[0],
                "T.md",
                self.reviews.get(n, Review()),
            )
            for n, report in self.reports.items()
        )
        page, note = f.NoteVersion("T.md", properties=self.note), Task.read(self.note)[0]
        rest = {"attempts": attempts, "run": self.run, "branch": self.branch}
        last = {
            "last_run": self.last_run,
            "landing": self.landing,
            "looked_at": self.looked_at,
        }
        return facts_of(f.TaskFacts("T-001", "app", page, note, **rest, **last))

    def happen(self, event, choice):
        latest = max(self.reports, default=None)
        if event in (*PERSON_STATUSES, *PRODUCT_STATUSES):
            self.versions.append(self.note | {"status": event})
            if event == "approved":
                self.looked_at_and_approved.add(self.note.get("commit"))
        elif event == "feedback":
            self.versions.append(self.note | {"feedback": f"words {choice}"})
        elif event == "sync":
            self.versions.append(self.versions[choice % len(self.versions)])
        elif event == "tick" and latest:
            number = list(self.reports)[choice % len(self.reports)]
            if self.reports[number]["outcome"] == "done":
                self.reviews[number] = Review(approve=True)
                self.looked_at_and_approved.add(self.reports[number]["commit"])
        elif event == "by hand" and self.branch.tip:
            self.branch = replace(self.branch, tip=f"hand{self.now}")
        elif event == "base moves":
            self.conflict = True
        elif event == "job ends" and self.run:
            self.run = replace(self.run, job_running=False)
            self.outcome = ("done", "done", "done", "failed", "gates-failed")[choice % 5]

    def reconcile(self, crash_after=None):
        self.now += 10
        decision = decide(self.facts(), self.now)
        for action in decision.actions[:crash_after]:
            getattr(self, type(action).__name__.lower())(action)
        assert decision.views["T-001"].why
        return decision

    def edit(self, edit):
        changed = {**edit.page.properties, **{k: as_read(v) for k, v in edit.changes.items()}}
        if edit.page.path == "T.md":
            self.versions.append(changed)
        else:
            self.reports[int(edit.page.path[:-3])] = changed

    def start(self, start):
        assert self.run is None
        assert start.number not in self.starts
        self.starts.append(start.number)
        self.last_run = start.number
        self.run = f.Run(start.number, start.route.executor)
        self.reports[start.number] = {
            "task_id": "T-001",
            "attempt": start.number,
            "outcome": "running",
            "cause": start.request.cause,
            "given": list(start.request.receipts),
        }

    def advance(self, advance):
        if advance.stop:
            self.run, self.outcome = replace(self.run, stage="finished"), advance.stop
        elif self.run.stage == "new":
            self.run = replace(self.run, stage="work", job_running=True)
        else:
            self.run = replace(self.run, stage="finished")

    def writereport(self, _):
        number, commit = self.run.number, f"c{self.run.number}"
        offered = self.branch.offered | ({number: commit} if self.outcome == "done" else {})
        self.branch = replace(self.branch, tip=commit, last_attempt=number, offered=offered)
        self.reports[number] |= {"outcome": self.outcome, "commit": commit}
        self.run = None

    def release(self, _):
        self.last_run = 0

    def showactivity(self, _):
        self.looked_at = self.now

    def land(self, land):
        [(_, commit)] = land.batch
        assert commit in self.looked_at_and_approved
        assert commit in self.branch.offered.values()
        assert commit == self.branch.tip
        assert commit not in self.merges
        if self.conflict:
            self.landing, self.conflict = (
                f.Landing(commit, False, "It conflicts.", land.batch),
                False,
            )
        else:
            self.merges.append(commit)
            self.branch = replace(self.branch, merged=self.branch.merged | {max(self.reports)})

    def writelesson(self, learn):
        report = self.reports[learn.attempt]
        report["learnt"] = [*report.get("learnt", []), "executor"]

    def abandonlanding(self, _):
        self.landing = None

    def sendback(self, _):
        self.reports[max(self.reports)] |= {"verdict": "conflict"}
        self.landing = None

    def recordmerge(self, _):
        self.reports[max(self.reports)] |= {"verdict": "merged"}


EVENTS = [
    *(*PERSON_STATUSES, *PRODUCT_STATUSES, "approved", "ready", "feedback", "by hand"),
    *(("sync", "tick", "base moves") * 2),
    *(("job ends",) * 8),
]
steps = st.tuples(
    st.sampled_from(EVENTS), st.integers(0, 50), st.integers(0, 5), st.none() | st.integers(0, 2)
)


@settings(max_examples=400)
@given(st.lists(steps, min_size=8, max_size=30))
def test_no_unapproved_commit_merges_no_attempt_runs_twice_and_all_settles(history):
    model = Model()
    for event, choice, rounds, crash_after in history:
        model.happen(event, choice)
        for _ in range(rounds):
            model.reconcile()
        model.reconcile(crash_after)
    for _ in range(40):
        model.happen("job ends", 3)
        decision = model.reconcile()
    assert decision.settled
    assert not [action for action in decision.actions if isinstance(action, do.Edit)]
