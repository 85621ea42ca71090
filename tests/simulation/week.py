"""A week in which the council works through a backlog, while the person only looks in.

python -m tests.simulation.week [--first N] [--seeds N] [--trace]
"""

import argparse
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta
from unittest.mock import patch

from tests.simulation import scheduler, shortcuts
from tests.simulation.disk import property_of, with_property
from tests.simulation.fake_jobs import FakeRunner
from tests.simulation.invariants import Invariants, require
from tests.simulation.paid_calls import subject_of
from tests.simulation.person import PROJECT
from tests.simulation.subscription import HOUR, RESERVE, Subscription
from tests.simulation.words import origin_of
from tests.simulation.world import World, simulate
from tests.support.time_zones import in_zone
from vault_council._daemon import loop
from vault_council._issues import github
from vault_council._issues.rules import polling
from vault_council._issues.rules.issue import GitHubAnswer, Issue, IssueAddress
from vault_council._notes.allowed_settings import save_allowed
from vault_council._usage import accounts, ask_cli, chair_warning

ISSUES = 30
_ZONE, _MONDAY = "Europe/Berlin", datetime(2027, 3, 22)  # its clocks go forward that Sunday
_WEEKLY, _CHORE = f"{PROJECT}/Routines/Weekly.md", f"{PROJECT}/Routines/Chore.md"
_ONLY_IF = "anything new"
_FEATURES = dict.fromkeys(("gates", "blocked", "bug", "failed", "rejection"), True)
_OVER = ("merged", "cancelled")
_DAYS_TO_SETTLE = 3


def simulate_week(seed):
    """Runs one week, and returns its outcome."""
    with ExitStack() as stack:
        stack.enter_context(in_zone(_ZONE))
        for module, name, value in (
            (accounts, "subscription_of", lambda settings: "account" * bool(settings.reserve)),
            (ask_cli, "would_refresh", lambda settings: False),
            (ask_cli, "ask", lambda settings: shortcuts.current.world.subscription.read(settings)),
            (chair_warning, "write", lambda *reading: None),
            (github, "ask", lambda *question: shortcuts.current.world.answer_of_github(*question)),
            # Looks that find nothing would take most of the time, so these three are rarer.
            (polling, "POLL_SECONDS", 2 * HOUR),
            (loop, "_LONGEST_SLEEP_SECONDS", HOUR),
            (scheduler, "_LONGEST_DOZE", HOUR),
        ):
            stack.enter_context(patch.object(module, name, value))
        return simulate(seed, _FEATURES, Week.live_through, kind=Week)


def _moment(day, hour):
    """Returns the time at which the clock shows this. Day 0 is the first Monday."""
    return (_MONDAY + timedelta(days=day, hours=hour)).timestamp()


class MeteredRunner(FakeRunner):
    """Charges executors' calls to the subscription. `only_if` fails on Wednesday and Thursday."""

    def start(self, job):
        is_new = job.key not in self.jobs
        super().start(job)
        if is_new and (run := self.jobs[job.key]).executor:
            task = self._world.tasks().get(subject_of(run), "")
            is_idle = property_of(self._world.disk.notes.get(task, ""), "priority") == "idle"
            self._world.subscription.call_starts(job.key, is_idle=is_idle)

    def _run_commands(self, run):
        is_quiet = _moment(2, 0) <= self._clock.time() < _moment(4, 0)
        if is_quiet and run.job.steps[0].argv[-1].endswith(_ONLY_IF):
            return self._end(run, "exited", 1, said="with nothing to do")
        return super()._run_commands(run)

    def _end(self, run, *ending, **said):
        super()._end(run, *ending, **said)
        self._world.subscription.call_ends(run.job.key)


class WeekInvariants(Invariants):
    """Adds to invariant 10 that an issue has one task, and a due time one run."""

    def __init__(self, world):
        super().__init__(world)
        self.made = Counter()  # by the issue's address, or the run's key

    def note_written(self, path, before, after):
        super().note_written(path, before, after)
        if "keeps a reserve" in property_of(after or "", "why"):
            self._world.happened["a task waits at the reserve"] += 1
        if before is not None or "/Tasks/" not in path:
            return
        source = property_of(after, "imported_issue") or property_of(after, "run_key")
        self.made[source] += 1
        require(self.made[source] == 1, 10, f"{source} has a second task, {path}")
        self._world.happened["a run is made" if " " in source else "an issue is imported"] += 1
        if repeating := property_of(after, "run_of"):
            notes = self._world.disk.notes.values()
            runs = [text for text in notes if property_of(text, "run_of") == repeating]
            # The daemon may know of a merge before the run's note shows it.
            open_runs = [t for t in runs if not (_is_over(t) or self.has_merged(t))]
            require(len(open_runs) == 1, 10, f"{path} is made while another run is open")


def _is_over(text):
    return property_of(text, "status") in _OVER


class Week(World):
    def __init__(self, seed, folder, features):
        super().__init__(seed, folder, features)
        self.clock.offset = _moment(0, 8)
        self.invariants, self.runner = WeekInvariants(self), MeteredRunner(self)
        self.git.on_move = self.invariants.ref_moved
        self.person = type(self.person)(self)  # it holds the invariants
        self.subscription = Subscription(self, weekly_reset=_moment(3, 20))
        self._issues = {}
        self._effects_to_crash = None

    def live_through(self):
        """From one Monday morning to the next. Then the person sees the rest through."""
        self._open_issues(20)
        for day in range(5):
            self._working_day(day)
            self._night_after(day)
        self._until(5, 12)
        self._sleep_until(7, 10)  # over a change of the clocks, and the weekly due time
        self._until(7, 11)
        self._require_that_all_was_made()

    def answer_of_github(self, repo, remote, label, addresses):
        self.clock.sleep(0.5)
        listed = tuple(each for each in self._issues.values() if each.is_open)
        return GitHubAnswer(listed, {each: self._issues[each] for each in addresses})

    def tasks(self):
        """Returns the path of each task that runs, by its id."""
        notes = self.disk.notes.items()
        return {property_of(text, "id"): path for path, text in notes if "/Tasks/" in path}

    def _set_up(self):
        super()._set_up()
        self._set(f"{PROJECT}/app.md", issues_label="council", max_parallel=3)
        self._set("Council/Executors/cloud.md", reserve=RESERVE)
        self._set("Council/Executors/local.md", enabled="false")
        project = self.allowed.projects["app"]
        self.allowed.projects["app"] = project.model_copy(update={"issues_label": "council"})
        self.allowed.conditions["app"] = [(_ONLY_IF,)]
        save_allowed(self.home, self.allowed)
        self._write_repeating("Weekly", "repeat: every Monday at 9")
        self._write_repeating("Chore", "repeat: 30 2,10,13 * * *", f"only_if: {_ONLY_IF}")

    def _write_repeating(self, name, *lines):
        origin = self.person.new_origin()
        self.invariants.asks["ready", origin] += 1
        lines = ["council: task", "status: ready", *lines]
        self.person.write_note(f"Routines/{name}", lines, f"Do {origin}.")

    def _set(self, path, **values):
        text = self.disk.notes[path]
        for name, value in values.items():
            text = with_property(text, name, str(value))
        self.disk.write(path, text)

    def _working_day(self, day):
        """The person uses the subscription all morning, and hands over more work halfway."""
        self._until(day, 8.9)
        self._review()
        self._crash_soon()
        for quarter in range(14):
            self._until(day, 9.1 + quarter / 4)
            self.subscription.person_uses(self.random.choice((4, 5)))
            if quarter == 9:
                self._hand_over(8)
                self._crash_soon()
        self._until(day, 15)
        self._open_issues(2)
        self._crash_soon()
        self._until(day, 18)
        self._review()

    def _night_after(self, day):
        """The machine sleeps, or else the chore meets every way of forgetting a run."""
        self._until(day, 22)
        if day % 2:
            self._sleep_until(day + 1, 8)
            return self._require_catch_up()
        earlier = self.disk.notes[_CHORE]
        self._until(day + 1, 2.49)
        self._crash_soon()
        self._until(day + 1, 3)
        self._effects_to_crash = None  # with the local state lost too, nothing would be left
        while day == 0 and (runs := self._open_chores()):
            self.log("person deletes", runs[0])
            self.disk.remove(runs[0])
            self.wait(300)
        self.log("sync restores", _CHORE)
        self.disk.write(_CHORE, earlier)
        return self._move_clock(-HOUR, "the clock is set back")

    def _open_chores(self):
        return [
            p for p in self.tasks().values() if "Chore" in p and not _is_over(self.disk.notes[p])
        ]

    def _require_catch_up(self):
        self.wait(120)
        text, today = self.disk.notes[_CHORE], datetime.fromtimestamp(self.clock.time()).date()
        is_done = property_of(text, "last_due") == f"{today}T02:30"
        require(is_done or "still open" in property_of(text, "why"), 6, "a chore has not caught up")

    def _open_issues(self, count):
        for number in range(len(self._issues) + 1, len(self._issues) + count + 1):
            address = IssueAddress("github.com", "owner", "app", number)
            body = f"Do {self.person.new_origin()}."
            self._issues[address] = Issue(address, 1000 + number, f"Fault {number}", body)
        edited = self.random.choice(list(self._issues.values()))
        self._issues[edited.address] = replace(edited, body=f"{edited.body} Please.")

    def _hand_over(self, count):
        """Sets drafts to ready. No sandbox is simulated, so the person deletes `network`."""
        for number, path in enumerate(self._with_status("draft")[:count]):
            self.invariants.asks["ready", origin_of(self.disk.notes[path])] += 1
            priority = "idle" if self.stormy and number % 8 == 0 else ""
            self.log("person starts", path, priority)
            self._set(path, status="ready", network="", priority=priority)

    def _review(self):
        for _ in self._with_status("review", "blocked", "failed"):
            self.person.respond()
            self.wait(20)

    def _with_status(self, *statuses):
        paths = self.tasks().values()
        return [each for each in paths if property_of(self.disk.notes[each], "status") in statuses]

    def _until(self, day, hour):
        self._rounds = 0  # the limit on rounds holds for each stretch of the week
        self.wait(max(0, _moment(day, hour) - self.clock.time()))

    def _sleep_until(self, day, hour):
        self._move_clock(_moment(day, hour) - self.clock.time(), "the machine sleeps")

    def _move_clock(self, seconds, what):
        """The steady clock stands still meanwhile. The daemon looks at the other every second."""
        self.log(what, f"{abs(seconds) / HOUR:.1f} h")
        self.clock.offset += seconds
        for main in self.clock.threads[:1]:
            main.until = min(main.until, self.clock.elapsed + 1)

    def _crash_soon(self):
        if self.random.random() < 0.6:
            self._effects_to_crash = self.random.randrange(12)

    def _maybe_crash(self):
        if self._effects_to_crash == 0 and self.stormy:
            self.clock.dead = True
            self._crash()
        self._effects_to_crash = self._effects_to_crash - 1 if self._effects_to_crash else None

    def _require_that_all_was_made(self):
        made = self.invariants.made
        missing = [each.number for each in self._issues if not made[each.url]]
        require(len(self._issues) == ISSUES and not missing, 6, f"issues {missing} have no task")

    def _settle(self, seconds=90):
        """The person goes on reviewing, until all has merged. Then nothing more may happen."""
        for path in self._with_status("queued"):
            self._set(path, priority="")  # idle work may rightly wait for ever
        self._set(_CHORE, status="draft")
        for step in range(_DAYS_TO_SETTLE * 24):
            self._hand_over(ISSUES)
            self._review()
            self._until(7, 12 + step)
            if len(self._with_status(*_OVER)) == len(self.tasks()):
                break
        for path in self.tasks().values():
            text = self.disk.notes[path]
            require(_is_over(text), 6, f"{path} is not over: {property_of(text, 'why')}")
        weekly = property_of(self.disk.notes[_WEEKLY], "id")
        runs = [key for key in self.invariants.made if key.startswith(f"{weekly} ")]
        due = [f"{weekly} 2027-03-22T09:00", f"{weekly} 2027-03-29T09:00"]
        require(runs == due, 6, f"the weekly task has the runs {runs}")
        self.invariants.at_rest(self.tasks())
        self._require_rest()

    def _require_rest(self):
        """Requires that nothing is written or run for hours, once the last window has reset."""
        self.wait(6 * HOUR)
        before = self.disk.writes, len(self.runner.jobs)
        self.wait(3 * HOUR)
        same = before == (self.disk.writes, len(self.runner.jobs))
        require(same and not self.runner.running, 6, "the daemon goes on with nothing to do")


def main():
    parser = argparse.ArgumentParser(description="Simulates weeks, and counts what happened.")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--trace", action="store_true", help="print every event")
    options, happened = parser.parse_args(), Counter()
    with shortcuts.installed():
        for seed in range(options.first, options.first + options.seeds):
            outcome = simulate_week(seed)
            happened += outcome.happened
            if options.trace or outcome.failure:
                print(*outcome.trace, sep="\n")
            if outcome.failure:
                sys.exit(f"Seed {seed}: {outcome.failure}")
    for what, count in sorted(happened.items()):
        print(f"{count:7,}  {what}")


if __name__ == "__main__":
    main()
