"""A workspace for the next task in a large repo, beside `git worktree add`."""

import statistics
import subprocess

from tests.benchmarks.harness import Row, seconds
from tests.support.world import git
from vault_council._git.repository import repository
from vault_council._git.rules.scope import hidden_globs
from vault_council._git.workspaces.pool_maintenance import maintain_pool
from vault_council._git.workspaces.workspace import Workspace, Workspaces
from vault_council._state.home import VaultHome

ROUNDS = 5


def history(repo, files):
    """The base, with a withheld file; each later commit edits ten files, adds one and drops one."""

    def path(number):
        return f"src/{number // 2500}/{number // 50}/f{number}.py"

    def put(name, text):
        return f"M 644 inline {name}\ndata {len(text)}\n{text}\n"

    header = "commit refs/heads/main\ncommitter test <test@localhost> 1 +0000\ndata 0\n"
    script = [
        header,
        put(".env", "A=1\n"),
        *(put(path(n), f"n = {n}\n" * 60) for n in range(files)),
    ]
    for turn in range(1, ROUNDS + 1):
        script += [header, put(f"new/{turn}.py", "new\n"), f"D {path(turn)}\n"]
        script += [put(path(n), f"turn = {turn}\n") for n in range(0, files, files // 10)]
    git(repo.parent, "init", "--quiet", "--initial-branch=main", repo)
    stream = "".join(script).encode()
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input=stream, check=True)
    return git(repo, "rev-list", "--reverse", "main").split()


def next_task(stage):
    folder, files = stage.scratch("pool"), stage.size(50_000, least=100)
    repo, home = folder / "repo", VaultHome(folder / "vault")
    first, *later = history(repo, files)

    def prepare(lease, commit):
        workspace = Workspace(home, lease, repository(repo), "work")
        workspace.check_out(commit, hidden_globs(()), keep_ignored=True)
        workspace.needs_setup(["true"])
        workspace.put({"TASK.md": "Do it."})

    ours, resets, theirs, lease = [], [], [], "first"
    prepare(lease, first)
    for commit in later:
        # The baseline also stands for the time that a task takes.
        theirs.append(seconds(git, repo, "worktree", "add", "--detach", folder / commit, commit))
        Workspaces(home).release(lease)
        resets.append(seconds(maintain_pool, home))
        ours.append(seconds(prepare, lease := commit, commit))
    path = Workspace(home, lease, repository(repo)).path
    compare = ["diff", "-rq", "--exclude=.git", path, folder / lease]
    differences = subprocess.run(compare, capture_output=True).stdout
    assert {row.split()[-1] for row in differences.splitlines()} == {b".council", b".env"}
    assert git(path, "status", "--porcelain") == git(path, "fsck", "--unreachable") == ""
    work = f"Workspace for the next task in a {files:,}-file repo"
    floor, both = statistics.median(theirs), map(sum, zip(ours, resets, strict=True))
    yield Row(work, statistics.median(ours), floor, "s", "≥ 8x faster")
    yield Row(
        "The same, if it has to wait for the reset", statistics.median(both), floor, "s", "faster"
    )
