"""A runner whose jobs take virtual time, and the executors and gates that they stand for."""

import re
from dataclasses import dataclass
from functools import partial
from math import inf
from types import SimpleNamespace

from tests.simulation.fake_git import BASE
from tests.simulation.fake_replies import ending_of_call, reply_to
from tests.simulation.fake_workspace import Folder
from tests.simulation.proofs import a_test_fails, add_test
from tests.simulation.words import ENV_VALUE, secrets_in, work_in
from vault_council._jobs.job import Job, NotStarted, Result

_OUTCOMES = {
    "done": 6,
    "blocked": 3,
    "bug": 2,
    "clash": 3,
    "failed": 1,
    "quota": 1,
    "lost": 1,
    "timeout": 0.5,
    "mute": 0.5,
}
# In some seeds every attempt ends in one of these ways, even after the faults have stopped.
_PERSISTENT_OUTCOMES = ("flaw", "bug", "failed", "lost")
_NO_QUOTA = 75  # the exit status by which a command says so
_MENDED = re.compile(r"^(?:<<<<<<< .*|=======|>>>>>>> .*|bug|clash|flaw)\n", re.MULTILINE)


@dataclass
class Running:
    job: Job
    folder: Folder
    files: dict  # as it found them
    result: Result | None = None
    output: str = ""
    ended_at: float = 0

    @property
    def executor(self):
        program = self.job.steps[0].argv[0]
        return program[2:] if program.startswith("./") else None

    @property
    def told(self):
        return "\n".join([self.job.steps[0].stdin, *self.folder.ours.values()])


class FakeRunner:
    """It outlives the daemon."""

    def __init__(self, world):
        self._world, self._clock, self._random = world, world.clock, world.random
        self.jobs = {}
        self.fail_to_start = None  # the end of a key, set by a story
        self.remote = SimpleNamespace(resume=lambda wake: None, has=lambda key: False)

    @property
    def running(self):
        return [each for each in self.jobs.values() if each.result is None]

    def start(self, job):
        if job.key in self.jobs:
            return
        if self.fail_to_start and job.key.endswith(self.fail_to_start):
            raise NotStarted("its supervisor is missing")
        self._clock.pause()
        self._clock.effect()
        folder = self._world.workspaces.folders.get(job.workspace, Folder())
        run = Running(job, folder, dict(folder.files))
        self._world.log("job starts", job.key, run.executor)
        self._world.invariants.job_starts(run)
        self._world.proofs.job_starts(run)
        self.jobs[job.key] = run
        seconds = self._random.choice((0.01, 0.3, 2, 8) if run.executor else (0.01, 0.3, 2))
        seconds = 8 if run.executor and self._world.chance("slow executor", 0) else seconds
        if "-proof-" in job.key and self._world.chance("slow proof", 0.1):
            seconds = 30
        if run.executor and "TASK.md" in folder.ours:
            self._clock.after(seconds / 2, partial(self._edit, run))
        self._clock.after(seconds, partial(self._finish, run))

    def is_running(self, key):
        return key in self.jobs and self.jobs[key].result is None

    def wait(self, key):
        self._clock.sleep(inf, SimpleNamespace(is_set=lambda: not self.is_running(key)))

    def log(self, key, step, stream="out"):
        return self._world.home.jobs / f"{key}.{step}.{stream}"

    def poll(self, key):
        self._clock.pause()
        return self.jobs[key].result or "running" if key in self.jobs else "unknown"

    def cancel(self, key):
        self._clock.effect()
        if self.is_running(key):
            self._clock.after(0.05, partial(self._end, self.jobs[key], "cancelled"))

    def forget(self, key):
        self._clock.effect()
        self.jobs.pop(key, None)

    def ended_at(self, key):
        return self.jobs[key].ended_at

    def lines(self, key, step):
        return iter(self.jobs[key].output.splitlines(True))

    def tail(self, key, step, stream, size):
        return log.read_text() if (log := self.log(key, step, stream)).exists() else ""

    def lose_all(self):
        for run in self.running:
            self._end(run, "lost")

    def time_out_all(self):
        for run in self.running:
            self._end(run, "timeout", -15)

    def _end(self, run, ending, *codes, said=""):
        if run.result is None:
            run.result, run.ended_at = Result(ending, list(codes), 1), self._clock.time()
            self._world.log(f"job ends {said or ending}", run.job.key)

    def _finish(self, run):
        if run.result:
            return
        if not run.executor:
            self._run_commands(run)
        elif "TASK.md" in run.folder.ours:
            self._report(run)
        else:
            self._reply(run)

    def _reply(self, run):
        ending = ending_of_call(self._world)
        if ending in ("lost", "timeout"):
            self._end(run, ending)
        elif ending == "quota":
            self._world.paid_calls.call_was_refused(run)
            self._end(run, "exited", _NO_QUOTA, said=ending)
        elif ending == "malformed":
            run.output = "Hmm.\n"
            self._end(run, "exited", 0, said="with a malformed reply")
        else:
            kind, run.output = reply_to(self._world, run)
            self._end(run, "exited", 0, said=f"with {kind}")

    def _run_commands(self, run):
        """`bug` fails a gate, and `flaw` fails only the `after_merge` gate.

        `clash` fails a gate only if two files have it, as after a merge.
        """
        commands = [step.argv[-1].rpartition("\n")[2] for step in run.job.steps]
        lines = "".join(run.files.values()).split()
        is_red = "bug" in lines or lines.count("clash") > 1 or a_test_fails(run.files)
        if self._world.chance("lost gate", 0.1):
            self._end(run, "lost")
        elif "gate" in commands[0] and is_red:
            self._world.proofs.gate_ends(run, "red")
            self._world.home.jobs.mkdir(exist_ok=True)
            self.log(run.job.key, 0).write_text(f"It broke, with {ENV_VALUE}\n")
            self._end(run, "exited", 1, said="red")
        elif "last gate" in commands and "flaw" in lines:
            self._end(run, "exited", *[0] * commands.index("last gate"), 1, said="red after merge")
        else:
            self._world.invariants.commands_passed(run, commands)
            if "gate" in commands[0]:
                self._world.proofs.gate_ends(run, "green")
            self._end(run, "exited", *[0] * len(commands), said="green")

    def _edit(self, run):
        if run.result:
            return
        files, task_id = run.folder.files, run.job.workspace.partition(".")[0]
        files.update(
            {path: self._repaired(text) for path, text in files.items() if path != "mine.bug"}
        )
        path = "src/shared.txt" if self._world.chance("shared file", 0.6) else f"src/{task_id}.txt"
        for each in [path] + ["docs/stray.txt"] * self._world.chance("stray edit", 0.2):
            files[each] = files.get(each, "") + f"{self._world.words.work(task_id, run.executor)}\n"
        if self._world.chance("test", 0.4):
            add_test(files, task_id, needs_code=True)
        elif self._world.chance("idle test", 0.2):
            add_test(files, task_id, needs_code=False)

    def _repaired(self, text):
        """Of a conflict it keeps both sides, less what was dropped or reverted from the base."""
        if "<<<<<<<" in text:
            for word in work_in({"": text}) - work_in(self._world.git.files(BASE)):
                if not self._world.words.owners[word] or word in self._world.invariants.reverted:
                    text = text.replace(f"{word}\n", "")
        return _MENDED.sub("", text)

    def _always(self, outcome):
        if outcome == "flaw":
            return "after_merge" in self._world.settings and self._world.has("always flaw", 0.25)
        return self._world.has(f"always {outcome}", 0.02)

    def _report(self, run):
        persistent = (each for each in _PERSISTENT_OUTCOMES if self._always(each))
        outcome = next(persistent, None) or self._world.pick(_OUTCOMES, calm="done")
        if outcome == "quota":
            self._world.paid_calls.call_was_refused(run)
        if outcome in ("bug", "clash", "flaw"):
            path = f"src/{run.job.workspace}.txt"
            run.folder.files[path] = run.folder.files.get(path, "") + f"{outcome}\n"
        if outcome in ("lost", "timeout"):
            return self._end(run, outcome)
        if outcome not in ("quota", "mute"):
            # A model repeats what it was told, so whatever is made of its words is private too.
            said = " ".join(["Did it.", *secrets_in(run.told)])
            status = outcome if outcome in ("blocked", "failed") else "done"
            more = f"question: Which? {said}\noptions: [red, blue]\n" * (outcome == "blocked")
            more += f"lesson: {said}\n" * self._world.chance("lesson", 0.3)
            if self._world.chance("needs scope", 0.3):
                more += "needs_scope: docs/\n"
            run.folder.ours["REPORT.md"] = f"---\nstatus: {status}\n{more}---\n{said}\n"
        return self._end(run, "exited", _NO_QUOTA if outcome == "quota" else 0, said=outcome)
