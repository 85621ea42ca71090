"""Starts work with the first release, replaces it in place with this version, and finishes it.

Until the upgrade, only the old release's code touches the vault and the local state.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tomllib
import venv
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import StdioServerParameters
from platformdirs import user_config_path

from tests.support.agents import report, scripted, shell
from tests.support.chair import chairing
from tests.support.hosts import ROOT, stand_in
from tests.support.release import source_of_release
from tests.support.seats import meeting, received, seat, sh
from tests.support.world import AGENT, NoteFile, World, make_repo, wait_for
from vault_council._state.home import VaultHome
from vault_kit.edit import new_note

pytestmark = pytest.mark.long

# `council init`, less its search for the agents and model servers of this machine.
OLD_INIT = """
import sys, pathlib
from vault_council._app.initialise import initialise
from vault_council._app.session import open_session
from vault_council._home import VaultHome
with open_session(VaultHome(pathlib.Path(sys.argv[1]))) as session:
    initialise(session, pathlib.Path(sys.argv[2]), "app", find_clis=False)
"""
# `council demo`, up to the point where it starts to play the person.
OLD_DEMO = """
import sys, pathlib
from vault_council._app import demo
demo.create(pathlib.Path(sys.argv[1]), live=False)
"""
OWN_MANIFEST = """
module = "vault_council._executors.chat"
events = "own"
files.state = ["${XDG_STATE_HOME:-~/.local/state}/vault-council-chat"]
work = [["--endpoint={endpoint}"], ["--model={model}"], ["--session={session}"]]
"""
ASKS = """if [ -e .council/ANSWER.md ]; then cat kept.tmp .council/ANSWER.md > colour
else echo ignored > kept.tmp; ask 'Which colour'; fi"""
SPLIT = {"tasks": [{"key": "a", "title": "Split off", "scope": ["a"], "criteria": ["Works"]}]}


class Installation:
    """A virtual environment that holds one version of the package, and borrows our dependencies."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin/python"
        (self._packages,) = folder.glob("lib/python*/site-packages")
        # Python reads no .pth file in a folder that is added so. The checkout thus stays out.
        (self._packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def install(self, source):
        """Deletes the installed version and copies what pyproject.toml lists, as pip would."""
        for name in ("vault_council", "vault_kit"):
            shutil.rmtree(self._packages / name, ignore_errors=True)
        build = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]
        for package in build["packages"]:
            folder = source / build["package-dir"].get(package, package.replace(".", "/"))
            for pattern in ("*.py", *build["package-data"]["*"]):
                for file in folder.glob(pattern):
                    copy = self._packages / package.replace(".", "/") / file.relative_to(folder)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file, copy)

    def run(self, *args, env=None):
        done = subprocess.run(
            [self.python, "-P", *map(str, args)],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            cwd=self.folder,
            env=os.environ | (env or {}),
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout

    def council(self, *args, env=None):
        return self.run("-m", "vault_council", *args, env=env)


class InstalledWorld(World):
    """A world whose commands run whichever version is installed."""

    def __init__(self, folder, installation):
        self.folder, self.vault, self.installation = folder, folder / "my vault", installation
        self.repo = make_repo(folder / "repo", {".gitignore": "*.tmp\n"})
        self.vault.mkdir()
        installation.run("-c", OLD_INIT, self.vault, self.repo)
        self.home = VaultHome(self.vault)
        self.project = self.note("Council/app/app.md").set(second_opinion=False, max_parallel=8)
        self._gate = installation.folder / "go"  # a sandboxed job can see this folder
        self.pause = f"echo paused >&2; until [ -e {self._gate} ]; do sleep 0.1; done"

    def council(self, *args):
        return self.installation.council(*args, "--vault", self.vault)

    def allow(self):
        """Does nothing, so that a test can allow all its executors with one command."""

    def run(self):
        self.council("run")
        self.check_no_faults()

    def check_no_faults(self):
        faults = self.home.root / "daemon.log"
        assert not faults.exists(), faults.read_text()

    def counted_task(self, title, script="", **properties):
        script = f"echo 'ran {title}' >&2\n{script}\necho work >> '{title}.txt'"
        return self.task(title, script, **{"assigned_to": "shell"} | properties)

    def job_logs(self):
        return "".join(log.read_text() for log in self.home.jobs.glob("*/*.err"))

    def runs(self):
        """Returns how often the executor of each counted task or plan has started."""
        return Counter(re.findall(r"^ran (.+)$", self.job_logs(), re.MULTILINE))

    def wait_until_paused(self, jobs):
        wait_for(lambda: self.job_logs().split("\n").count("paused") == jobs, self.job_logs)

    def resume_jobs(self):
        self._gate.touch()


def _can_spawn_a_session():
    """Returns False on a Python that is built for an old C library, as conda-forge's is."""
    try:
        os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", ":"], {}, setsid=True), 0)
    except NotImplementedError:
        return False
    return True


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path / "venv")
    installation.install(source_of_release())
    if not _can_spawn_a_session():
        # The release could start no job on such a Python. This changes nothing that it stores.
        (file,) = installation.folder.glob("lib/*/site-packages/vault_council/_jobs/posix.py")
        file.write_text(file.read_text().replace("setsid=True", "setpgroup=0"))
    return installation


@pytest.fixture
def old(tmp_path, installation):
    world = InstalledWorld(tmp_path, installation)
    world.executor()
    yield world
    world.resume_jobs()
    world.stop_jobs()


@contextmanager
def running_service(unit):
    """Runs the command of a systemd unit, in the unit's environment."""
    settings = re.findall(r"^(ExecStart|Environment)=(.*)$", unit, re.MULTILINE)
    (command,) = (shlex.split(value) for name, value in settings if name == "ExecStart")
    env = dict(shlex.split(v)[0].split("=", 1) for name, v in settings if name == "Environment")
    with subprocess.Popen(command, env=env, cwd=Path.home(), stdout=subprocess.DEVNULL) as daemon:
        try:
            yield
        finally:
            daemon.terminate()


@contextmanager
def suspended_daemon(home):
    """Stops the vault's background daemon for the length of the block, and then lets it go on."""
    (record,) = (home.root / "background").iterdir()
    os.kill(int(record.name), signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(int(record.name), signal.SIGCONT)


def registered_server():
    """Returns the MCP server as Claude Desktop would start it."""
    file = user_config_path("Claude", appauthor=False, roaming=True) / "claude_desktop_config.json"
    server = json.loads(file.read_text())["mcpServers"]["council"]
    server["env"] = os.environ | server["env"]
    return StdioServerParameters(**server, cwd=Path.home())


@pytest.mark.skipif(sys.platform != "linux", reason="the service is systemd's")
def test_work_in_every_state_is_finished_by_the_service_that_the_old_release_wrote(
    old, monkeypatch
):
    split = f"echo 'ran Launch' >&2; {old.pause}; echo '{json.dumps(SPLIT)}'"
    planner = f"if [ -e .council/TASK.md ]; then\n{AGENT}\nelse\n{split}\nfi"
    old.executor("planner", command=["sh", "-c", planner])
    seat(old, "ann")
    seat(old, "bob", answer=sh(f"{old.pause}; echo Use files."))
    old.council("allow", "--yes")
    stand_in(monkeypatch, "systemctl")
    old.council("service", "install")
    unit = next(Path.home().glob(".config/systemd/user/*.service")).read_text()

    merged, review = old.counted_task("Merged"), old.counted_task("Review")
    queued = old.counted_task("Queued", depends_on="[[Review]]")
    blocked = old.counted_task("Blocked", ASKS)
    flying = old.counted_task("In flight", old.pause)
    plan = old.note("Council/app/Plans/Launch.md")
    plan.write(new_note({"status": "ready", "assigned_to": "planner"}, "Launch it."))
    convened = meeting(old, procedure="compare", seats=["ann", "bob"])
    with running_service(unit):
        old.wait(merged, status="review")
        old.report(merged).tick("Approve")
        waiting = {merged: "merged", review: "review", queued: "queued", blocked: "blocked"}
        waiting |= {flying: "running", plan: "planning", convened: "running"}
        for note, status in waiting.items():
            old.wait(note, status=status)
        old.wait_until_paused(jobs=3)

    old.installation.install(ROOT)
    statuses = {task["id"]: task["status"] for task in (merged, review, queued, blocked, flying)}
    assert old.statuses() == statuses
    with running_service(unit):
        old.report(review).tick("Approve")
        old.wait(review, status="merged")  # so the new daemon has seen the three jobs in flight
        old.resume_jobs()
        old.inbox("question")[0].tick("blue")
        for task in (queued, blocked, flying):
            old.wait(task, status="review")
            old.report(task).tick("Approve")
        old.wait(plan, status="review")
        plan.set(status="approved")
        old.wait(step := old.note("Council/app/Tasks/Split off.md"), status="review")
        old.report(step).tick("Approve")
        for task in (queued, blocked, flying):
            old.wait(task, status="merged")
        old.wait(plan, status="done", attempt="1")
        old.wait(convened, status="done", attempt="1")
    old.check_no_faults()

    once = ["Merged", "Review", "Queued", "In flight"]
    assert old.runs() == dict.fromkeys([*once, "Launch"], 1) | {"Blocked": 2}  # it asked once
    assert [(old.repo / f"{title}.txt").read_text() for title in once] == ["work\n"] * len(once)
    assert sorted(call.seat for call in received(old, "answer")) == ["ann", "bob"]
    # Only the workspace that the old release leased to the task has its ignored file.
    assert re.fullmatch(r"ignored\n.*blue\n", (old.repo / "colour").read_text(), re.DOTALL)
    assert step["id"] == "T-006"
    assert "No service is installed" not in old.council("service", "status")


def test_update_restarts_an_old_daemon_that_ran_throughout_the_upgrade(old):
    old.council("allow", "--yes")
    old.council("install", "claude-desktop")
    flying = old.counted_task("In flight", old.pause)
    with chairing(server=registered_server()) as chair:
        chair("status")  # which starts a daemon in the background
    old.wait_until_paused(jobs=1)

    # The old daemon exits if it first draws its board after the upgrade, or needs a template in
    # the moment when no version is installed.
    wait_for((old.vault / "Council/app/Board.md").exists)
    with suspended_daemon(old.home):
        old.installation.install(ROOT)
    # The old daemon now reads the new templates. If it cannot fill one in, it holds the task up.
    between = old.counted_task("Between")
    wait_for(lambda: re.search("status: review|held up", between.text), lambda: between.text)
    assert old.statuses() == {task["id"]: task["status"] for task in (flying, between)}
    (old.home.root / "daemon.log").unlink(missing_ok=True)  # the old daemon keeps its copy open
    assert not (old.home.root / "store").exists()  # its records must stay where it keeps them
    assert "Restarted the daemon." in old.council("update")

    old.resume_jobs()
    with chairing(server=registered_server()) as chair:
        chair.until(review=2)
    for task in (flying, between):
        old.report(task).tick("Approve")
        old.wait(task, status="merged", attempt="1")
    assert old.runs() == {"In flight": 1, "Between": 1}
    assert not (old.home.root / "runs").exists()
    old.check_no_faults()


def test_a_manifest_of_ones_own_still_finds_the_module_that_it_names(old, tmp_path):
    manifest = Path(os.environ["COUNCIL_HOME"], "adapters/mine.toml")
    manifest.parent.mkdir()
    manifest.write_text(OWN_MANIFEST)
    with scripted(tmp_path / "model") as model:
        model.play(shell(f"echo work >> made; {report('done', 'Made it.')}"), {"say": "Done."})
        old.executor("mine", adapter="mine", endpoint=model.url, model="scripted")
        old.council("allow", "--yes")
        task = old.task("Make it", assigned_to="mine")

        old.installation.install(ROOT)
        old.run()
    assert (task["status"], task["attempt"]) == ("review", "1"), task.text
    old.merge(task)
    assert (old.repo / "made").read_text() == "work\n"


def test_demo_vaults_still_find_the_programs_that_their_notes_name(installation, tmp_path):
    installation.run("-c", OLD_DEMO, tasks := tmp_path / "demo")
    installation.council("demo", "--meeting")
    (debate,) = Path(os.environ["TMPDIR"]).glob("council-demo-*")
    assert "_app/demo_executor.py" in (tasks / "vault/Council/Executors/scripted.md").read_text()
    (convened,) = map(NoteFile, debate.glob("vault/Council/greeter/Meetings/*.md"))

    installation.install(ROOT)
    convened.set(status="ready")
    for demo in (tasks, debate):
        env = {"COUNCIL_HOME": str(demo / "state")}
        installation.council("run", "--vault", demo / "vault", env=env)
    notes = map(NoteFile, tasks.glob("vault/Council/greeter/Tasks/*.md"))
    assert {note["id"]: note["status"] for note in notes}["T-001"] == "review"
    assert (convened["status"], convened["attempt"]) == ("done", "2")
