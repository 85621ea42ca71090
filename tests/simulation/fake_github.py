"""A stand-in for the product's `GitHub` class, and the teammates who act on its pull requests.

The remote's base is the same ref as the local one, as if the person always pulled at once.
"""

from dataclasses import dataclass, field
from functools import partial

from tests.simulation.fake_git import BASE
from tests.simulation.invariants import require
from tests.simulation.words import secrets_in, work_in
from vault_council._errors import CouncilError
from vault_council._merging.github import PullRequest

_REACTIONS = {
    "merges": 3,
    "squashes": 3,
    "requests changes": 3,
    "sees a check fail": 1,
    "pushes a commit": 1,
    "closes": 1,
    "ignores": 1,
}


@dataclass
class Pull:
    number: int
    branch: str
    body: str
    head: str
    state: str = "OPEN"
    merge_commit: str = ""
    changes_requested: list[str] = field(default_factory=list)  # on these commits
    failed_checks: list[str] = field(default_factory=list)  # also by commit

    @property
    def url(self):
        return f"https://github.invalid/team/app/pull/{self.number}"

    @property
    def task_id(self):
        return self.branch.rpartition("/")[2]

    @property
    def waits_for_teammates(self):
        objected_to = (*self.changes_requested, *self.failed_checks)
        return self.state == "OPEN" and self.head not in objected_to


class FakeGitHub:
    """Holds the pull requests. It outlives the daemon."""

    def __init__(self, world):
        self._world, self._git = world, world.git
        self.pulls = []

    def of_task(self, task_id):
        return [each for each in self.pulls if each.task_id == task_id]

    def latest(self, branch):
        self._maybe_fail()
        pull = next((each for each in self.pulls[::-1] if each.branch == branch), None)
        return pull and _as_gh_shows_it(pull)

    def view(self, number):
        self._maybe_fail()
        return _as_gh_shows_it(self.pulls[number - 1])

    def create(self, branch, base, title, body):
        self._maybe_fail()
        self._world.clock.effect()
        require(not self._open(branch), 2, f"{branch} gets a second open pull request")
        self._require_public(title + body)
        pull = Pull(len(self.pulls) + 1, branch, body, self._git.remote[f"refs/heads/{branch}"])
        self.pulls.append(pull)
        self._world.log("a pull request is opened", branch)
        self._react_soon(pull)
        self._maybe_fail()  # the reply is lost, although the request was carried out
        return pull.url

    def describe(self, number, body):
        self._maybe_fail()
        self._world.clock.effect()
        self._require_public(body)
        self.pulls[number - 1].body = body

    def comments(self, number):
        self._maybe_fail()
        return []

    def pushed(self, ref, commit):
        """Checks what the daemon has pushed, and shows it in the branch's open pull request."""
        branch = ref.removeprefix("refs/heads/")
        self._world.log("daemon pushes", branch, commit[:7])
        self._require_public(self._git.commits[commit].message)
        self._world.invariants.pushed(branch.rpartition("/")[2], commit)
        if pull := self._open(branch):
            pull.head = commit
            self._react_soon(pull)

    def _open(self, branch):
        return next((p for p in self.pulls if p.branch == branch and p.state == "OPEN"), None)

    def _maybe_fail(self):
        self._world.clock.pause()
        if self._world.chance("gh fails", 0.1):
            self._world.log("gh fails")
            raise CouncilError("gh says: HTTP 502.")

    def _require_public(self, text):
        require(not secrets_in(text), 5, f"GitHub is given {secrets_in(text)}")

    def _react_soon(self, pull):
        self._world.clock.after(self._world.random.choice((0.1, 5)), partial(self._react, pull))

    def _react(self, pull):
        if pull.state != "OPEN":
            return
        reaction = self._world.weighted(_REACTIONS)
        tree, conflicts = self._git.merge(BASE, pull.head)
        if conflicts and reaction in ("merges", "squashes"):
            reaction = "requests changes"
        self._world.log(f"a teammate {reaction}", pull.branch)
        match reaction:
            case "merges":
                self._merge(pull, tree, [self._git.refs[BASE], pull.head])
            case "squashes":
                self._merge(pull, tree, [self._git.refs[BASE]])
            case "requests changes":
                pull.changes_requested.append(pull.head)
            case "sees a check fail":
                pull.failed_checks.append(pull.head)
            case "pushes a commit":
                self._add_commit(pull)
            case "closes":
                pull.state = "CLOSED"

    def _merge(self, pull, tree, parents):
        removed = work_in(self._git.files(BASE)) - work_in(self._git.trees[tree])
        self._world.invariants.reverted |= removed
        pull.state, pull.merge_commit = "MERGED", self._git.add_commit(tree, parents, "Merge")
        self._git.move(BASE, pull.merge_commit)
        if self._world.has("merged branches are deleted"):
            del self._git.remote[f"refs/heads/{pull.branch}"]

    def _add_commit(self, pull):
        files, path = self._git.files(pull.head), f"src/{pull.task_id}.txt"
        text = f"{files.get(path, '')}{self._world.words.work(pull.task_id)}\n"
        tree = self._git.add_tree(files | {path: text})
        pull.head = self._git.add_commit(tree, [pull.head], "By a teammate")
        self._git.remote[f"refs/heads/{pull.branch}"] = pull.head
        self._react_soon(pull)


def _as_gh_shows_it(pull):
    review = {"author": {"login": "ann"}, "authorAssociation": "MEMBER", "body": "Not so."}
    reviews = [
        review | {"state": "CHANGES_REQUESTED", "commit": {"oid": commit}}
        for commit in pull.changes_requested
    ]
    conclusion = "FAILURE" if pull.head in pull.failed_checks else "SUCCESS"
    listed = {
        "number": pull.number,
        "url": pull.url,
        "state": pull.state,
        "body": pull.body,
        "headRefOid": pull.head,
        "headRefName": pull.branch,
        "mergeCommit": {"oid": pull.merge_commit} if pull.merge_commit else None,
        "reviews": reviews,
        "statusCheckRollup": [{"name": "ci", "conclusion": conclusion}],
    }
    return PullRequest.model_validate(listed)
