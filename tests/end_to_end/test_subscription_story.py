"""A night on a real user's machine. The CLIs are real; the model and the sign-in service are not.

The user is not root, has installed the product on conda's Python, and is signed in to Codex and
Claude Code by subscription. The outage lasts COUNCIL_STORY_OUTAGE_SECONDS, by default 30.
"""

import threading
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support.agents import report, shell, subscribed
from tests.support.npm import REAL_ENVIRONMENT
from tests.support.ordinary_user import ordinary_user
from tests.support.world import NoteFile, wait_for

pytestmark = pytest.mark.long

OUTAGE_SECONDS = int(REAL_ENVIRONMENT.get("COUNCIL_STORY_OUTAGE_SECONDS", 30))
ASSIGNED = ["codex", "claude"] * 3
HOLD = "touch .council/holding; until [ -e .council/go ]; do sleep 0.2; done"
WRITE = "echo written > $(sed -n '1s/^# \\(T-[0-9]*\\).*/\\1/p' .council/TASK.md).txt"
# The person's own Claude Code is given the same script, in a folder that is no workspace.
SCRIPT = (
    shell(f"[ ! -e .council ] || {{ {HOLD}; }}"),
    shell(f"[ ! -e .council ] || {{ {WRITE}; {report('done', 'Wrote it.')}; }}"),
    {"say": "All done."},
)


def test_six_tasks_merge_through_a_refresh_and_an_outage():
    with (
        ordinary_user() as user,
        subscribed(user.folder / "openai") as openai,
        subscribed(user.folder / "anthropic") as anthropic,
    ):
        models = {"codex": openai, "claude": anthropic}
        repo, vault = set_up(user, models)
        files = [
            openai.server.sign_in_codex(user.home, seconds_left=100),
            anthropic.server.sign_in_claude(user.home, seconds_left=100),
        ]
        for each in (".codex", ".claude", ".claude.json"):
            user.own(user.home / each)

        with using_claude(user) as answers, open(user.folder / "watch.log", "w") as log:
            user.start("council", "watch", cwd=repo, stdout=log, stderr=log)
            tasks = work_through_an_outage(user, repo, vault, models.values())
            answered = len(answers)
            wait_for(lambda: "All done." in answers[answered:], lambda: str(answers))

        reports = [NoteFile(path) for path in sorted(vault.glob("Council/app/Reports/*.md"))]
        assert [task["executor"] for task in tasks] == ASSIGNED
        assert [(each["attempt"], each["outcome"]) for each in reports] == [("1", "done")] * 6
        assert {each["paid_by"] for each in reports} == {"subscription"}
        assert all(each["retries"] for each in reports if each["executor"] == "claude")
        assert all("It ran in our sandbox" in each.text for each in reports)
        assert len(list(repo.glob("T-00?.txt"))) == 6

        for file, model in zip(files, models.values(), strict=True):
            assert model.server.refresh_token in file.read_text()
            assert (model.server.refreshes, model.server.api_key_calls) == (1, 0)
        assert "All done." in ask_claude(user)
        codex = ("codex", "exec", "--skip-git-repo-check", "-")
        assert "All done." in user.run(*codex, env=openai.server.env, given="Hello").stdout


def set_up(user, models):
    user.install_clis(*models)
    user.env |= models["claude"].server.env | {"ANTHROPIC_API_KEY": "sk-left-in-the-shell"}
    repo = user.write("code/app/README.md", "hello\n").parent
    vault = user.write("notes/.obsidian/app.json", "{}").parents[1]
    for command in (("init", "-q", "-b", "main"), ("add", "."), ("commit", "-qm", "Start")):
        user.run("git", *command, cwd=repo)
    assert "council doctor --live" in user.run("council", "init", "--vault", vault, cwd=repo).stdout

    project = NoteFile(vault / "Council/app/app.md")
    project.set(gates="test -f README.md", max_parallel=6, second_opinion=False)
    proxy = [f"{name}={value}" for name, value in models["codex"].server.env.items()]
    NoteFile(vault / "Council/Executors/codex.md").set(env=proxy)
    user.own(vault)
    user.run("council", "allow", "--yes", cwd=repo)
    for model in models.values():
        model.play(*SCRIPT)
        model.server.refresh_seconds = 3  # long enough for all who could race to do so
        model.server.revokes_on_refresh = True
    return repo, vault


def work_through_an_outage(user, repo, vault, models):
    tasks = [
        NoteFile(user.write(f"notes/Council/app/Tasks/Task {number}.md", task_for(executor)))
        for number, executor in enumerate(ASSIGNED, 1)
    ]

    def whys():
        return "\n".join(str(task["why"]) for task in tasks)

    def holding():
        states = (".local/state", "Library/Application Support")
        flags = (
            f"{state}/vault-council/vaults/*/workspaces/*/.council/holding" for state in states
        )
        return [flag for pattern in flags for flag in user.home.glob(pattern)]

    wait_for(lambda: len(holding()) == 6, whys)
    for model in models:
        model.server.is_down = True
    for flag in holding():
        flag.with_name("go").touch()
    back_at = time.monotonic() + OUTAGE_SECONDS
    wait_for(lambda: "cannot reach its service" in whys(), whys)
    while time.monotonic() < back_at:
        assert {task["status"] for task in tasks} <= {"running", "queued"}, whys()
        time.sleep(0.5)
    for model in models:
        model.server.is_down = False

    def is_in_review(task):
        # A retry may begin a new conversation, in which the model plays its script from the top.
        for flag in holding():
            with suppress(FileNotFoundError):
                flag.with_name("go").touch()
        return task["status"] == "review"

    for task in tasks:
        wait_for(lambda task=task: is_in_review(task), whys)
    for task in tasks:
        user.run("council", "approve", task["id"], cwd=repo)
    wait_for(lambda: all(task["status"] == "merged" for task in tasks), whys)
    return tasks


def task_for(executor):
    return f"---\nstatus: ready\nassigned_to: {executor}\n---\nWrite a file named after your id.\n"


def ask_claude(user):
    command = ("env", "-u", "ANTHROPIC_API_KEY", "claude", "-p", "--allowedTools", "Bash")
    env = {"CLAUDE_CODE_MAX_RETRIES": "1"}
    return user.run(*command, env=env, given="Hello", ok=None).stdout.strip()


@contextmanager
def using_claude(user):
    """The person keeps asking their own Claude Code. Yields the list of its answers."""
    answers, done = [], threading.Event()

    def keep_asking():
        while not done.is_set():
            answers.append(ask_claude(user))
            done.wait(5)

    (thread := threading.Thread(target=keep_asking)).start()
    try:
        yield answers
    finally:
        done.set()
        thread.join()
