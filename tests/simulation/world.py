"""One seed's world: a storm of edits and faults, then calm, in which everything must settle."""

import os
import shutil
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass
from math import inf
from pathlib import Path
from random import Random
from unittest.mock import patch

from tests.simulation import ports, shortcuts
from tests.simulation.diarist import Diarist
from tests.simulation.disk import Disk, property_of
from tests.simulation.fake_git import BASE, FETCHED_BASE, FakeGit, Unsimulated
from tests.simulation.fake_github import FakeGitHub
from tests.simulation.fake_jobs import FakeRunner
from tests.simulation.fake_workspace import Workspaces
from tests.simulation.freshness import compare_with_a_fresh_survey
from tests.simulation.invariants import Invariants, Violation, require
from tests.simulation.mover import Mover
from tests.simulation.paid_calls import PaidCalls
from tests.simulation.person import PRIVATE_NOTE, PROJECT, Person
from tests.simulation.proofs import Proofs
from tests.simulation.scheduler import Scheduler
from tests.simulation.sync import Sync
from tests.simulation.track_record import earlier_work
from tests.simulation.words import ENV_VALUE, Words
from vault_council._git.repository import repository
from vault_council._notes.allowed_settings import Allowed, save_allowed
from vault_council._notes.kinds import Executor, Project
from vault_council._snapshot import build
from vault_council._state.home import VaultHome
from vault_kit.edit import new_note

MAX_ROUNDS = 1500
PATIENCE_SECONDS = 300  # of calm, cooldowns apart
_POLL_SECONDS = 61
_FEW_CACHED = build.FEW_CACHED
_EXECUTORS = {"cloud": "internal", "local": "local-only"}


@dataclass(frozen=True)
class Outcome:
    seed: int
    trace: list[str]
    happened: Counter
    invariant: int | None = None
    failure: str = ""

    def __str__(self):
        replay = f"Replay it: uv run python -m tests.simulation --seed {self.seed}"
        verdict = f"Seed {self.seed}: {self.failure or 'every invariant holds.'}"
        return "\n".join([*self.trace, "", verdict, replay])


def simulate(seed, features=None, story=None, kind=None):
    """Runs one seed, and returns its outcome.

    `features` are forced on or off. `story` replaces the storm, and then no other feature is on.
    `kind` is a subclass of World.
    """
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with (
        tempfile.TemporaryDirectory(dir=memory) as folder,
        patch.dict(os.environ),
        patch.object(build, "FEW_CACHED", _FEW_CACHED),  # some seeds lower this threshold
    ):
        world = (kind or World)(seed, Path(folder).resolve(), features or {})
        shortcuts.current.world = world
        found = None, ""
        try:
            with ports.connected_to(world):
                world.run(story)
        except Violation as violation:
            cause = violation.__cause__
            found = violation.number, "".join([f"{violation}\n", *_lines_of(cause)]).strip()
        except (Exception, Unsimulated) as error:
            found = None, "".join([f"the simulation broke: {error!r}\n", *_lines_of(error)])
        return Outcome(seed, world.trace, world.happened, *found)


def _lines_of(error):
    return traceback.format_exception(error) if error else []


class World:
    def __init__(self, seed, folder, features):
        self.random = Random(seed)
        self.trace, self.happened = [], Counter()
        self.stormy, self._last_event = True, 0.0
        self.next_time = set()  # faults that a story has called for
        self._enabled = dict(features)
        self._repo = folder / "repo"
        os.environ["COUNCIL_HOME"] = str(folder / "state")
        self.home = VaultHome(folder / "vault")
        self.clock, self.words, self.git = Scheduler(self.random), Words(), FakeGit(self._repo)
        self.disk, self.invariants = Disk(self, self.home.vault), Invariants(self)
        self.workspaces, self.runner = Workspaces(self), FakeRunner(self)
        self.paid_calls, self.github = PaidCalls(self), FakeGitHub(self)
        self.proofs = Proofs(self)
        self.git.on_push = self.github.pushed
        self.sync, self.person = Sync(self), Person(self)
        self.diarist = Diarist(self)
        self.mover = Mover(self)
        self.clock.on_effect, self.clock.on_pause = self._maybe_crash, self._maybe_stall
        self.clock.wake_at = lambda: self._decision and self._decision.wake_at
        self.git.before_change, self.git.on_move = self.clock.effect, self.invariants.ref_moved
        self._daemon = self._snapshot = self._decision = None
        self._rounds = self._acts_left = self._acts_due = 0

    def log(self, what, *details):
        self.happened[what] += 1
        self._last_event = self.clock.elapsed
        said = " | ".join(each.removeprefix(f"{PROJECT}/") for each in details if each)
        self.trace.append(f"{self.clock.elapsed:9.3f}  {what}{': ' * bool(said)}{said}")

    def has(self, feature, share=0.5):
        """Each seed leaves out some features, so that the others get further."""
        if feature not in self._enabled:
            self._enabled[feature] = self.random.random() < share and not self._scripted
        return self._enabled[feature]

    def chance(self, feature, probability):
        if feature in self.next_time:
            self.next_time.remove(feature)
            return True
        return self.stormy and self.has(feature) and self.random.random() < probability

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def pick(self, weights, calm):
        chosen = self.weighted(weights)
        return chosen if self.stormy and self.has(chosen, 0.7) else calm

    def storm(self):
        tasks = self.random.choice((1, 1, 1, 2, 2, 3))
        if self.has("plan", 0.15):
            self.person.organizer.create_plan()
            tasks -= 1
        elif self.has("meeting", 0.15):
            self.person.organizer.create_meeting()
            tasks -= 1
        if self.has("capture"):
            self.diarist.begin()
            tasks = max(0, tasks - 1)
        if self.has("folder move", 0.2):
            self.mover.begin()
        for _ in range(tasks):
            self.person.create()
        self.clock.elapsed += self.random.choice((0, 10))
        self._acts_left = self.random.choice((2, 3, 4, 5, 6, 8, 10, 16))
        self._keep_acting()
        self.clock.run(until=lambda: not (self._acts_left or self._acts_due or self.sync.under_way))

    def before_the_calm(self, seconds, act):
        """Schedules an act, and makes the storm last until it is done."""

        def when_due():
            self._acts_due -= 1
            act()

        self._acts_due += 1
        self.clock.after(seconds, when_due)

    def wait(self, seconds):
        until = self.clock.elapsed + seconds
        self.clock.after(seconds, lambda: None)
        self.clock.run(lambda: self.clock.elapsed >= until)

    def run(self, story):
        self._scripted = bool(story)
        self._set_up()
        self._start_daemon()
        (story or World.storm)(self)
        self.stormy = False
        self.log("the faults stop")
        self.person.repair()
        self._settle()
        if self.has("last word", 0.4):
            self._finish_the_work()
        if self.has("last restart", 0.3):
            self._restart_afresh()
        if unseen := self.disk.unseen_writes():
            raise Unsimulated(f"the daemon wrote {unseen} in a way that is not watched")

    def _set_up(self):
        files = {".env": f"KEY={ENV_VALUE}\n", "src/shared.txt": "start\n"}
        self.git.move(BASE, self.git.add_commit(self.git.add_tree(files), [], "Start"))
        self.settings = {"base": "main", "sandbox": "off"}
        self.settings["max_parallel"] = self.random.choice((1, 3, 3))
        self.settings["second_opinion"] = self.has("second opinion", 0.15)
        optional = {"gates": (["gate"], 0.8), "after_merge": (["last gate"], 0.3)}
        optional |= {"setup": (["setup"], 0.1), "teardown": (["teardown"], 0.1)}
        optional |= {"stack": (True, 0.5), "merge_style": ("squash", 0.4)}
        optional |= {"gates_parallel": (1, 0.15), "archive_after": (0, 0.1)}
        self.settings |= {name: v for name, (v, share) in optional.items() if self.has(name, share)}
        self.settings |= self.diarist.settings
        self._choose_how_to_merge()
        self.log("the project has", *(f"{name} {v}" for name, v in self.settings.items()))
        self.disk.write(f"{PROJECT}/app.md", new_note(self.settings, ""))
        secret = new_note({"privacy": "local-only"}, self.words.typed(private=True))
        self.disk.write(f"{PRIVATE_NOTE}.md", secret)
        self.allowed = Allowed(repos={"app": self._repo}, bases={"app": "main"})
        self.allowed.projects["app"] = Project.model_validate(self.settings)
        executors = _EXECUTORS | ({"third": "internal"} if self.has("third executor", 0.3) else {})
        for name, privacy in executors.items():
            settings = {"adapter": "command", "command": [f"./{name}"], "privacy": privacy}
            shown = {"council": "executor", "trust": "probation"}
            self.disk.write(f"Council/Executors/{name}.md", new_note(settings | shown, ""))
            self.allowed.executors[name] = Executor.model_validate(settings)
        save_allowed(self.home, self.allowed)

    def _choose_how_to_merge(self):
        if self.has("merge: pr", 0.15):
            self.settings["merge"] = "pr"
            self.git.move(FETCHED_BASE, self.git.refs[BASE])
            self._enabled["quota"] = False  # polling would hide when a cooldown ends
        elif self.has("merge: auto", 0.2):
            self.settings["merge"] = "auto"
            for path, text in earlier_work(PROJECT):
                self.disk.write(path, text)

    def _keep_acting(self):
        if self._acts_left:
            self.clock.after(self.random.choice((0.05, 1, 3.5, 6, 12)), self._next_act)

    def _next_act(self):
        self._act()
        self._keep_acting()

    def _act(self):
        if not self._acts_left:
            return
        self._acts_left -= 1
        if self.chance("clock jump", 0.1):
            self.clock.offset += (jump := self.random.choice((-3600, -30, 30, 8 * 3600)))
            self.log(f"the clock jumps {'back' if jump < 0 else 'on'}", f"{abs(jump)} s")
        elif self.chance("unmount", 0.04):
            self._unmount()
        elif self.chance("kill", 0.05) and self._daemon:
            self.clock.kill()
            self._crash()
        else:
            self.person.act()

    def _unmount(self):
        """Only the daemon runs meanwhile, since nobody else can reach the vault either."""
        away, self._acts_left, acts = self.home.vault.with_name("away"), 0, self._acts_left
        self.log("the vault is unmounted")
        self.home.vault.rename(away)
        self.disk.hint(None)
        self.clock.run_threads_alone(self.random.choice((2, 70)))
        away.rename(self.home.vault)
        self.log("the vault is back")
        self._acts_left = acts

    def _maybe_stall(self):
        if self.chance("stall", 0.03):
            self.clock.after(0, self._act if self.random.random() < 0.3 else lambda: None)
            self.clock.sleep(self.random.choice((0.001, 0.001, 0.5, 4)))

    def _maybe_crash(self):
        if self.chance("crash", 0.025):
            self.clock.dead = True
            self._crash()

    def lose_machine_and_state(self):
        self.clock.kill()
        self._crash("state")
        self.wait(10)

    def _crash(self, kind=None):
        self._daemon = self._decision = None
        self.disk.hint = lambda path: None
        kind = kind or self.weighted({"daemon": 6, "machine": 2, "state": 1})
        self.log("the daemon is killed" if kind == "daemon" else "the machine dies")
        if kind != "daemon":
            self.runner.lose_all()
        self.clock.after(self.random.choice((0.1, 0.1, 5)), lambda: self._restart(kind == "state"))

    def _restart(self, without_state):
        if without_state:
            self.log("the local state is deleted")
            self.invariants.state_is_deleted()
            self.paid_calls.request_of_all()
            self.runner.jobs.clear()
            self.workspaces.folders.clear()
            shutil.rmtree(self.home.root)
            save_allowed(self.home, self.allowed)
        self._start_daemon()

    def _start_daemon(self):
        def serve():
            try:
                self._daemon = ports.daemon_of(self)
                self._daemon.run(self._observe, until_settled=False)
            except Exception as error:
                raise Violation(6, f"the daemon dies of {error!r}") from error

        self.log("the daemon starts")
        repository.cache_clear()
        build.FEW_CACHED = 0 if self.has("many at rest", 0.3) else _FEW_CACHED
        self.clock.spawn(serve)

    def _observe(self, snapshot, decision):
        self._snapshot, self._decision = snapshot, decision
        self._rounds += 1
        self.clock.round_began = self.clock.elapsed
        self.happened["round"] += 1
        require(self._rounds < MAX_ROUNDS, 6, f"it is still at {decision.actions}")
        has_acted = decision.actions or (decision.wake_at or inf) <= self.clock.time()
        if not has_acted and self.chance("second survey", 0.1):
            compare_with_a_fresh_survey(self, snapshot)
        self.clock.tick()
        if self.has("quick threads", 0.75):  # they end before the next round, unless they stall
            self.clock.sleep(0)
        self.clock.pause()

    def _is_idle(self):
        decision, (main, *others) = self._decision, self.clock.threads or [None]
        if not decision or others or self.runner.running or main.event is None:
            return False
        return decision.settled and not (decision.actions or main.is_ready(self.clock.elapsed))

    def _settle(self, seconds=90):
        """The daemon needs a minute to find what it had no event for. Cooldowns are skipped."""
        deadline, since = self.clock.elapsed + PATIENCE_SECONDS, self.clock.elapsed + seconds
        for _ in range(20):
            self.clock.run(
                until=lambda since=since, deadline=deadline: (
                    self.clock.elapsed > deadline
                    or (self.clock.elapsed >= since and self._is_idle())
                )
            )
            require(self.clock.elapsed <= deadline, 6, f"it is not done: {self._decision}")
            if self._decision.wake_at is None or self._only_polls():
                tasks = self._snapshot.facts.live.values()
                self.proofs.at_rest([a.page.path for t in tasks if t.note for a in t.attempts])
                self.diarist.at_rest()
                return self.invariants.at_rest(self._tasks())
            held = [id_ for id_, task in self._snapshot.facts.tasks.items() if task.hold]
            soon = self._decision.wake_at < self.clock.time() + PATIENCE_SECONDS
            require(soon or not held, 6, f"{held} will not be tried again for a long time")
            # The daemon's own deadline may be an instant later than the one that it asked for.
            self.clock.elapsed = since = self._decision.wake_at - self.clock.offset + 0.01
            deadline = since + PATIENCE_SECONDS
        raise Violation(6, f"it keeps trying: {self._decision}")

    def _only_polls(self):
        """Returns whether a whole turn of polling pull requests has passed with no event."""
        is_quiet = self.clock.elapsed > self._last_event + _POLL_SECONDS
        return self.settings.get("merge") == "pr" and is_quiet

    def _restart_afresh(self):
        """A daemon without any cache must find nothing to do."""
        dates = (note.stat().st_mtime for note in self.home.vault.rglob("*.md"))
        if max(dates) > self.clock.time() + 1:  # the clock was set back; it would look just typed
            return
        writes, refs, jobs = self.disk.writes, dict(self.git.refs), len(self.runner.jobs)
        self.clock.kill()
        shutil.rmtree(self.home.cache, ignore_errors=True)
        self._decision = None
        self._start_daemon()
        self._settle(seconds=0)
        same = (writes, refs, jobs) == (self.disk.writes, self.git.refs, len(self.runner.jobs))
        require(same, 7, "a fresh daemon finds work that the last one had missed")

    def _tasks(self):
        return {
            id_: task.page.path for id_, task in self._snapshot.facts.tasks.items() if task.note
        }

    def _finish_the_work(self):
        """In the calm, every approval and every answer must take effect."""
        responded = {}
        for task_id, path in self._tasks().items():
            text = self.disk.notes[path]
            kind = {"review": "report", "blocked": "question"}.get(property_of(text, "status"))
            if filed := kind and self.person.filed(kind, text):
                respond = self.person.approve if kind == "report" else self.person.answer
                self.log("person responds", filed)
                self.paid_calls.request(task_id)
                self.disk.write(filed, respond(self.disk.notes[filed]))
                responded[task_id] = text
        if responded:
            self._settle(seconds=0)
        for task_id, before in responded.items():
            after = self.disk.notes[self._tasks()[task_id]]
            moved = any(
                property_of(before, n) != property_of(after, n) for n in ("status", "attempt")
            )
            require(moved, 6, f"{task_id} takes no notice: {property_of(after, 'why')}")
