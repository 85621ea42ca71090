"""A real vault, repo and state folder, with a shell script in the place of a model."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from vault_council._daemon import background
from vault_council._daemon.loop import serve
from vault_council._git.repository import repository
from vault_council._git.workspaces.workspace import Workspace, Workspaces
from vault_council._install.allow import allow
from vault_council._install.init import initialise
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome
from vault_kit.edit import new_note, set_properties
from vault_kit.note import parse

# The executor runs the first `sh` block of its task, with these helpers.
AGENT = r"""
report() { printf -- '---\nstatus: %s\n%b---\n%s\n' "$1" "${3:-}" "${2:-}" > .council/REPORT.md; }
ask() { report blocked "" "question: $1\noptions:\n  - red\n  - blue\n"; exit; }
told() { grep -qF -- "$1" .council/TASK.md; }
again() { grep -q '^## Earlier attempts' .council/TASK.md; }
hold() { touch .council/holding; until [ -e .council/go ]; do sleep 0.05; done; }
eval "$(sed -n '/^```sh$/,/^```$/{/^```$/q;/^```/!p;}' .council/TASK.md)"
[ -e .council/REPORT.md ] || report done "Did it."
"""
PATIENCE = 90  # seconds; only a broken test waits this long


def wait_for(condition, what=""):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"never happened: {what() if callable(what) else what}"
        time.sleep(0.03)
    return found


def git(folder, *args):
    done = subprocess.run(["git", "-C", folder, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(repo, files, message="Change"):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    git(repo, "add", "--force", "--", *files)
    git(repo, "commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", message)
    return git(repo, "rev-parse", "HEAD")


def make_repo(folder, files, branch="main"):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", f"--initial-branch={branch}")
    commit(folder, files, "Start")
    return folder


def is_alive(marker):
    """Whether any process has this text in its command line."""
    listing = subprocess.run(["ps", "-wwAo", "stat=,args="], capture_output=True, text=True).stdout
    return any(marker in row and not row.startswith("Z") for row in listing.splitlines())


class NoteFile:
    """Edits are dated a while back, so that nobody counts as still typing."""

    def __init__(self, path):
        self.path = path

    @property
    def text(self):
        return self.path.read_bytes().decode()

    @property
    def properties(self):
        return parse(self.text).properties

    def __getitem__(self, name):
        return self.properties.get(name)

    def write(self, text, just_now=False):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        staged = self.path.with_name(".staged")
        staged.write_bytes(text.encode())
        if not just_now:
            os.utime(staged, (time.time() - 30,) * 2)
        staged.replace(self.path)
        return self

    def set(self, **changes):
        return self.write(set_properties(self.text, changes))

    def replace(self, old, new):
        assert old in self.text
        return self.write(self.text.replace(old, new, 1))

    def tick(self, label):
        return self.replace(f"- [ ] {label}", f"- [x] {label}")

    def append(self, text):
        return self.write(self.text + text)


class World:
    def __init__(self, folder, files=None, branch="main", vault="my vault", repo="repo"):
        """`repo` is made, unless it is there already."""
        self.folder, self.vault, self.repo = folder, folder / vault, folder / repo
        if not self.repo.exists():
            make_repo(self.repo, files or {"a.txt": "a\n", "b.txt": "b\n"}, branch)
        self.vault.mkdir(parents=True, exist_ok=True)
        self.home = VaultHome(self.vault)
        self.project = self.add_project("app", self.repo).set(second_opinion=False)

    def add_project(self, name, repo):
        with open_session(self.home) as session:
            initialise(session, repo, name, find_clis=False)
        return self.note(f"Council/{name}/{name}.md")

    def note(self, path):
        return NoteFile(self.vault / path)

    def allow(self):
        with open_session(self.home) as session:
            allow(self.home, session.snapshot())

    def configure(self, **settings):
        self.project.set(**settings)
        self.allow()

    def executor(self, name="shell", **settings):
        if "adapter" not in settings:
            settings = {"adapter": "command", "command": ["sh", "-c", AGENT]} | settings
        note = self.note(f"Council/Executors/{name}.md").write(new_note(settings, ""))
        self.allow()
        return note

    def task(self, title, script="", body="", project="app", **properties):
        text = new_note({"status": "ready"} | properties, f"{body}\n\n```sh\n{script}\n```\n")
        return self.note(f"Council/{project}/Tasks/{title}.md").write(text)

    def report(self, task, attempt=None, project="app"):
        name = f"{task['id']} attempt {attempt or task['attempt']}"
        return self.note(f"Council/{project}/Reports/{name}.md")

    def inbox(self, kind):
        notes = map(NoteFile, sorted(self.vault.glob("Council/*/Inbox/*.md")))
        return [note for note in notes if note["council"] == kind]

    def workspace(self, lease):
        """Where it is just now. Until there is such a lease, that is nowhere."""
        return Workspace(self.home, lease, repository(self.repo)).path

    def wait_for_file(self, lease, name):
        wait_for(lambda: (self.workspace(lease) / name).exists(), f"{name} in {lease}")
        return self.workspace(lease) / name

    def leases(self):
        return Workspaces(self.home).leases()

    def wait_until_holding(self, task_id):
        self.wait_for_file(task_id, ".council/holding")

    def let_go(self, task_id):
        self.wait_until_holding(task_id)
        (self.workspace(task_id) / ".council/go").touch()

    def git(self, *args):
        return git(self.repo, *args)

    def files_on(self, ref):
        return set(self.git("ls-tree", "-r", "--name-only", "-z", ref).strip("\0").split("\0"))

    def run(self):
        """`council run`, in this process."""
        serve(self.home, lambda snapshot, decision: None, until_settled=True)
        faults = self.home.root / "daemon.log"
        assert not faults.exists(), faults.read_text()

    def merge(self, *tasks):
        for task in tasks:
            self.report(task).tick("Approve")
        self.run()

    def council(self, *args, ok=True, cwd=None, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "vault_council", *map(str, args)],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            cwd=cwd or self.folder,
            env=os.environ | (env or {}),
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done.stdout + done.stderr

    def statuses(self):
        tasks = json.loads(self.council("status", "--json"))["tasks"]
        return {task["id"]: task["status"] for task in tasks}

    @contextmanager
    def watching(self, env=None):
        """`council watch`, as a process of its own."""
        log = self.folder / "watch.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "vault_council", "watch", "--vault", self.vault],
                stdout=output,
                stderr=output,
                env=os.environ | (env or {}),
            )
        try:
            wait_for(lambda: "Watching" in log.read_text(), log.read_text)
            yield process
        finally:
            process.terminate()
            process.wait()
        assert "Traceback" not in log.read_text(), log.read_text()

    def wait(self, note, **expected):
        def reached():
            return note.path.exists() and all(note[k] == v for k, v in expected.items())

        wait_for(reached, lambda: f"{expected} in\n{note.text}")

    def stop_jobs(self):
        background.stop(self.home)
        for job in self.home.jobs.glob("*"):
            (job / "cancel").touch()


def mtimes(folder: Path):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file()}
