"""The invariants, numbered as in docs/simulation.md.

They judge by what happens to the notes, the refs and the jobs, not by what the product believes.
"""

import re
from collections import Counter, defaultdict

from tests.simulation.disk import property_of, task_id_of
from tests.simulation.fake_git import BASE
from tests.simulation.track_record import APPROVALS_FOR_TRUST, TRUSTED
from tests.simulation.words import ENV_VALUE, origin_of, secrets_in, typed_in, work_in

NAMES = {
    1: "No typed text is lost",
    2: "No attempt starts twice",
    3: "Only an approved, gated commit merges, and once",
    4: "Finished work is never discarded",
    5: "Privacy holds",
    6: "Everything settles when the faults stop",
    7: "Caches change nothing",
    8: "Paid calls are bounded",
    9: "A proof is true",
    10: "No task is made twice",
    11: "No start enters the reserve",
}
_ASKED_WITH = {"ready": "ready", "rejected": "rejected", "answer": "answer", "correction": "answer"}
_ASKED_FOR = {*_ASKED_WITH, "redirect", "widen", "grant"}
_WAITS_FOR_THE_PERSON = re.compile(
    r"waiting for T-\d+.* to (merge|pass the gates)|which does not exist|which is not a task"
    r"|form a cycle|which is no merged task"
    r"|is missing or unreadable|both approved and rejected"
    r"|has commits that are not on this task's branch"
)


class Violation(BaseException):
    """Not an Exception, which the daemon would take for an action's error."""

    def __init__(self, number, detail):
        super().__init__(f"Invariant {number} ({NAMES[number]}): {detail}")
        self.number = number


def linked_path(text, name):
    """Returns the path of the note that a property links to."""
    return property_of(text, name).strip("[]").partition("|")[0] + ".md"


def require(holds, number, detail):
    if not holds:
        raise Violation(number, detail)


class Invariants:
    def __init__(self, world):
        self._world, self._git = world, world.git
        self.asks = Counter()  # by what was asked, and origin
        self.origins = {}  # by task id
        self.reverts = {}  # the id of the task to undo, by the origin of the task that undoes it
        self.reverted = set()  # work that a revert has taken off the base
        self._forgiven = set()
        self.causes = {}  # by task id and attempt
        self.stacked = set()  # the ids of tasks that were ever built on unmerged work
        self._started = set()
        self._granted = Counter()
        self._approved = set()
        self._needs_no_review = set()  # also by task id and commit
        self._passed = defaultdict(set)  # commands, by tree
        self._landed = set()
        self._brought = defaultdict(set)  # the work that merging it added to the base, by task id

    def person_destroys(self, text, keeping=""):
        """The daemon may have been counting on that copy."""
        self._forgiven |= set(typed_in(text)) - set(typed_in(keeping))

    def approves(self, text):
        self._approved.add((task_id_of(text), property_of(text, "commit")))

    def has_merged(self, task):
        """Returns whether the work of the task with this note has reached the base."""
        return bool(self._own_work(task_id_of(task), BASE)) or task_id_of(task) in self._brought

    def lines_merged(self, seen, merged):
        """The note then reads just as a true approval would, so docs/simulation.md excuses two."""
        task_id, shown = property_of(merged, "id"), int(property_of(seen, "attempt") or 0)
        since = (cause for (i, n), cause in self.causes.items() if i == task_id and n > shown)
        blind = property_of(seen, "status") not in ("review", "approved")
        if property_of(merged, "status") == "approved" and (blind or _ASKED_FOR & {*since}):
            self.approves(merged)

    def note_written(self, path, before, after):
        gone = set(typed_in(before or "")) - set(typed_in(after or "")) - self._forgiven
        if gone:
            gone -= set(typed_in("\n".join(self._world.disk.notes.values())))
        require(not gone, 1, f"{sorted(gone)} went from {path}")
        self._world.proofs.note_written(before, after)
        self._world.diarist.note_written(path, before, after)
        self._world.mover.note_written(after)
        require(ENV_VALUE not in (after or ""), 5, f"a value from .env is in {path}")
        if after and property_of(after, "id") and origin_of(after):
            self.origins[property_of(after, "id")] = origin_of(after)
        if before is None and property_of(after, "council") == "report":
            attempt = property_of(after, "task_id"), int(property_of(after, "attempt"))
            # An attempt can start, and even merge, before the task's own note has its id.
            task = self._world.disk.notes.get(linked_path(after, "task"), "")
            if origin_of(task):
                self.origins.setdefault(attempt[0], origin_of(task))
            if stacked := "\nstacked_on:" in after:
                self.stacked.add(attempt[0])
            if attempt not in self.causes:
                self._world.log(
                    f"attempt for {property_of(after, 'cause')}" + ", stacked" * stacked
                )
            self.causes[attempt] = property_of(after, "cause")
        if after and property_of(after, "council") == "report" and self._may_skip_review(after):
            self._needs_no_review.add((task_id_of(after), property_of(after, "commit")))

    def _may_skip_review(self, report):
        """Returns whether the commit of this report may merge without an approval."""
        commit = property_of(report, "commit")
        if property_of(report, "outcome") != "done" or commit not in self._git.commits:
            return False
        if property_of(report, "cause") == "revert":
            return self.origins.get(task_id_of(report)) in self.reverts
        if self._world.settings.get("merge") != "auto" or property_of(report, "flagged") != "false":
            return False
        if property_of(report, "proof_due"):
            return False
        new_work = self._own_work(task_id_of(report), commit) - work_in(self._git.files(BASE))
        authors = {self._world.words.authors[word] for word in new_work}
        others_may_be_trusted = len(self._landed) >= APPROVALS_FOR_TRUST
        return authors <= {TRUSTED, None} or others_may_be_trusted

    def job_starts(self, run):
        job = run.job
        for other in self._world.runner.running:
            shared = other.job.workspace == job.workspace
            require(not shared, 2, f"{job.key} starts in the workspace of {other.job.key}")
        if not run.executor:
            return
        self._world.paid_calls.call_starts(run)
        seen = run.told + "".join(run.files.values())
        leaked = [s for s in secrets_in(seen) if run.executor != "local" or s == ENV_VALUE]
        require(not leaked, 5, f"{run.executor} is given {leaked} in {job.key}")
        if found := re.fullmatch(r"(T-\d+)-(\d+)-([a-h]?)(?:work|resume)", job.key):
            self._attempt_starts(found[1], int(found[2]), found[3], origin_of(run.told))

    def _attempt_starts(self, task_id, number, entrant, origin):
        name, cause = f"attempt {number} of {task_id}", self.causes.get((task_id, number))
        self.origins[task_id] = origin
        require((task_id, number, entrant) not in self._started, 2, f"{name} starts again")
        require(cause, 2, f"{name} starts before it has a report")
        is_new = not any(each[:2] == (task_id, number) for each in self._started)
        self._started.add((task_id, number, entrant))
        if is_new and (ask := _ASKED_WITH.get(cause)):
            self._granted[ask, task_id] += 1
            asked = self.asks[ask, origin]
            wanted = ask != "ready" or self._granted[ask, task_id] <= asked
            require(asked and wanted, 2, f"{name} is for a `{cause}` that was already acted on")

    def commands_passed(self, run, commands):
        if run.files == run.folder.files:
            self._passed[self._git.add_tree(run.files)] |= set(commands)

    def ref_moved(self, ref, old, new):
        self._world.log("daemon moves", ref, (new or "away")[:7])
        if ref == BASE:
            self._base_moved(old, new)
        elif old and ref.startswith("refs/heads/"):
            self._require_kept(work_in(self._git.files(old)), f"when {ref} moves")

    def _base_moved(self, old, new):
        settings, commits = self._world.settings, self._git.commits
        require(settings.get("merge") != "pr", 3, "the base moves without a pull request")
        require(old in commits[new].history, 3, "the base loses commits")
        gates = {*settings.get("gates", ()), *settings.get("after_merge", ())}
        require(gates <= self._passed[commits[new].tree], 3, f"{new[:7]} has not passed its gates")
        if commits[new].parents[0] != old:
            self._world.log("a batch merges")
        while new != old:
            require(old in commits[new].history, 3, "the base's own line is broken")
            self._lands(commits[new])
            new = commits[new].parents[0]

    def _lands(self, merge):
        git, gates = self._git, set(self._world.settings.get("gates", ()))
        task_id = "".join(re.findall(r"^Council-Task: (.*)$", merge.message, re.MULTILINE))
        before, after = work_in(git.files(merge.parents[0])), work_in(git.trees[merge.tree])
        owners, target = self._world.words.owners, self.reverts.get(self.origins.get(task_id))
        undone = sorted(before - after - self._brought[target])
        require(not undone, 3, f"merging {task_id} undoes {undone}")
        self._brought[task_id] |= after - before
        if before - after:
            self._world.log("work is reverted", target)
            self.reverted |= before - after
        # Reverting a revert brings back the work of a third task.
        restored = self.reverted if target else set()
        foreign = sorted(w for w in after - before - restored if owners[w] != task_id)
        require(not foreign, 3, f"merging {task_id} brings in {foreign}, which is not its work")
        # A squash names no commit, so it is known by what it adds.
        fitting = [
            commit
            for id_, commit in sorted(self._approved | self._needs_no_review)
            if id_ == task_id and commit in git.commits and merge.parents[1:] in ((), (commit,))
            if self._own_work(task_id, commit) - before - restored == after - before - restored
        ]
        require(fitting, 3, f"{task_id} merges with a commit that nobody approved")
        gated = [each for each in fitting if gates <= self._passed[git.tree_of(each)]]
        require(gated, 3, f"{task_id} merges with a commit that has not passed its gates")
        fresh = [each for each in gated if each not in self._landed]
        require(fresh, 3, f"{task_id} merges a second time")
        self._landed.add(fresh[0])
        unreviewed = any((task_id, each) in self._needs_no_review for each in fresh)
        withdrawn = self._is_withdrawn(task_id, needs_approval=not unreviewed)
        require(not withdrawn, 3, f"{task_id} merges, though it is not wanted now")
        if not any((task_id, each) in self._approved for each in fresh):
            self._world.log("a merge without review", task_id)
        self._world.log("merge commit" if merge.parents[1:] else "squash commit", task_id)

    def pushed(self, task_id, commit):
        """Requires that a pushed commit has exactly the files of an approved, gated one."""
        tree, gates = self._git.tree_of(commit), set(self._world.settings.get("gates", ()))
        fitting = [
            (id_, each)
            for id_, each in self._approved | self._needs_no_review
            if id_ == task_id and each in self._git.commits and self._git.tree_of(each) == tree
        ]
        require(fitting, 3, f"{task_id} pushes a commit that nobody approved")
        require(gates <= self._passed[tree], 3, f"{task_id} pushes a commit that is not gated")
        needs_approval = self._needs_no_review.isdisjoint(fitting)
        withdrawn = self._is_withdrawn(task_id, needs_approval=needs_approval)
        require(not withdrawn, 3, f"{task_id} is pushed, though it is not wanted now")

    def _is_withdrawn(self, task_id, *, needs_approval):
        disk = self._world.disk
        notes = [text for text in disk.notes.values() if task_id_of(text) == task_id]
        statuses = {property_of(text, "status") for text in notes if property_of(text, "id")}
        stands = "approved" in statuses or any("- [x] Approve" in text for text in notes)
        known = disk.seen_by[task_id] < self._world.clock.decided
        return known and (statuses == {"cancelled"} or (needs_approval and not stands))

    def _own_work(self, task_id, commit):
        owners = self._world.words.owners
        return {word for word in work_in(self._git.files(commit)) if owners[word] == task_id}

    def workspace_is_cleared(self, name, folder):
        users = [run.job.key for run in self._world.runner.running if run.job.workspace == name]
        require(not users, 4, f"{name} is cleared under the feet of {users}")
        self._require_kept(work_in(folder.files) - work_in(folder.baseline), f"with {name}")

    def state_is_deleted(self):
        """An attempt that neither the vault nor git knows of can then only be begun afresh."""
        notes = self._world.disk.notes.values()
        filed = {(property_of(n, "task_id"), property_of(n, "attempt")) for n in notes}
        for task_id, number, entrant in sorted(self._started):
            if (task_id, str(number)) not in filed:
                self._started.remove((task_id, number, entrant))
                self._granted["ready", task_id] -= 1

    def _require_kept(self, work, how):
        if work := {word for word in work if self._world.words.owners[word]}:
            commits = self._git.commits
            for commit in set().union(*(commits[tip].history for tip in self._git.refs.values())):
                work -= work_in(self._git.files(commit))
        require(not work, 4, f"{sorted(work)} goes {how}, and no ref has it")

    def _require_at_rest(self, text, leased):
        """Requires that a plan or a meeting waits for nothing but the person."""
        kind, id_, status, why = (property_of(text, n) for n in ("council", "id", "status", "why"))
        unfinished = ("ready", "approved", "planning" if kind == "plan" else "running")
        stuck = status in unfinished and "in the inbox" not in why
        require(why and not stuck, 6, f"{id_} stays {status}: {why}")
        holds_workspace = any(name.startswith(id_) for name in leased)
        require(status in unfinished or not holds_workspace, 6, f"{id_} keeps its workspace")
        self._world.happened[f"a {kind} ends as {status}"] += 1

    def at_rest(self, tasks):
        """`tasks` gives the path of each task's note."""
        for name, folder in self._world.workspaces.folders.items():
            self._require_kept(work_in(folder.files) - work_in(folder.baseline), f"stale in {name}")
        notes, is_a_copy = self._world.disk.notes, self._world.mover.is_left_as_a_copy
        notes = {path: text for path, text in notes.items() if not is_a_copy(path)}
        notices = "".join(t for t in notes.values() if property_of(t, "council") == "notice")
        for path in sorted(notes.keys() - tasks.values()):
            is_told = f"[[{path.removesuffix('.md')}" in notices
            require("/Tasks/" not in path or is_told, 6, f"{path} is no task, and nothing says why")
        leased = self._world.workspaces.leases()
        for path, text in notes.items():
            if property_of(text, "council") in ("plan", "meeting") and "conflict" not in path:
                self._require_at_rest(text, leased)
        for task_id, path in tasks.items():
            text = self._world.disk.notes[path]
            status, why = property_of(text, "status"), property_of(text, "why")
            stuck = status in ("ready", "running", "queued", "approved")
            stuck = stuck and not _WAITS_FOR_THE_PERSON.search(why)
            pulls = self._world.github.of_task(task_id)
            if status == "approved" and pulls and pulls[-1].waits_for_teammates:
                stuck = False
            require(why and not stuck, 6, f"{task_id} stays {status}: {why}")
            over = status in ("merged", "cancelled")
            require(not (over and task_id in leased), 6, f"{task_id} keeps its workspace")
            if status == "merged" and pulls:  # rework that was never approved stays behind
                has_merged = any(each.state == "MERGED" for each in pulls)
                require(has_merged, 4, f"{task_id} says merged, but no pull request has merged")
                self._world.happened["a task merges by a pull request"] += 1
            elif status == "merged" and (commit := property_of(text, "commit")):
                missing = self._own_work(task_id, commit) - self._own_work(task_id, BASE)
                missing -= self.reverted
                require(not missing, 4, f"{task_id} says merged, but the base lacks {missing}")
