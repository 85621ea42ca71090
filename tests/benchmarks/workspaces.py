"""A workspace for the next task in a large repo, beside `git worktree add`.

uv run python -m tests.benchmarks.workspaces [FILES]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.world import git
from vault_council._home import VaultHome
from vault_council._repo.janitor import tend
from vault_council._repo.repository import repository
from vault_council._repo.workspace import Workspace, release
from vault_council._rules.scope import hidden_globs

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


def seconds(work, *args):
    began = time.perf_counter()
    work(*args)
    return time.perf_counter() - began


def rows(folder, files=50_000):
    repo, home = folder / "repo", VaultHome(folder / "vault")
    first, *later = history(repo, files)

    def prepare(lease, commit):
        workspace = Workspace(home, lease, repository(repo), "work")
        workspace.check_out(commit, hidden_globs(()), keep_ignored=True)
        workspace.needs_setup(["true"])
        workspace.put({"TASK.md": "Do it."})

    ours, theirs, lease = [], [], "first"
    prepare(lease, first)
    for commit in later:
        # The baseline also stands for the time that a task takes.
        theirs.append(seconds(git, repo, "worktree", "add", "--detach", folder / commit, commit))
        release(home, lease)
        tend(home)
        ours.append(seconds(prepare, lease := commit, commit))
    path = Workspace(home, lease, repository(repo)).path
    differences = subprocess.run(["diff", "-rq", path, folder / lease], capture_output=True).stdout
    assert {row.split()[-1] for row in differences.splitlines()} == {b".council", b".env", b".git"}
    work = f"Workspace for the next task in a {files:,}-file repo"
    yield work, statistics.median(ours), statistics.median(theirs), "s", "≥ 8x faster"


def main(files=50_000):
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"COUNCIL_HOME": f"{folder}/state", "HOME": folder}
        for work, ours, theirs, _, target in rows(Path(folder), files):
            print(f"{work}: {ours:.3f} s against {theirs:.3f} s, {theirs / ours:.1f}x ({target})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
