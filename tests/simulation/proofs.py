"""Invariant 9: a proof says what its jobs found, on the right files, and in its turn.

A test here is a file `tests/NAME`. If it holds `needs`, it fails unless `src/NAME.code` exists.
"""

import re
from collections import defaultdict

from tests.simulation.disk import property_of, task_id_of
from tests.simulation.invariants import require

_PROOF_JOB = re.compile(r"(T-\d+)-(\d+)-proof-\w+-(tests|base)\b")


def add_test(files, name, *, needs_code):
    files[f"src/{name}.code"] = "code\n"
    files[f"tests/{name}"] = "needs\n" if needs_code else "idle\n"


def a_test_fails(files):
    tests = (path for path in _tests(files) if "needs" in files[path])
    return any(f"src/{path.removeprefix('tests/')}.code" not in files for path in tests)


def _tests(files):
    return {path: text for path, text in files.items() if path.startswith("tests/")}


def _others(files):
    return {path: text for path, text in files.items() if not path.startswith("tests/")}


def _is_gate(run):
    return not run.executor and "gate" in run.job.steps[0].argv[-1]


class Proofs:
    def __init__(self, world):
        self._world, self._git = world, world.git
        self._seen = defaultdict(set)  # such as ("tests", "red"), by task id and attempt

    def job_starts(self, run):
        if not _is_gate(run):
            return
        keys = [run.job.key, *(e.job.key for e in self._world.runner.running if _is_gate(e))]
        if self._world.settings.get("gates_parallel") and any(map(_PROOF_JOB.match, keys)):
            require(len(keys) == 1, 9, f"{keys} run at once, in spite of gates_parallel")
        if not (found := _PROOF_JOB.match(run.job.key)):
            return
        commit = self._git.refs[f"refs/council/offered/{found[1]}/{found[2]}"]
        before = map(self._git.files, self._git.commits[commit].history - {commit})
        is_base = _others(run.files) in map(_others, before)
        has_change = _others(run.files) == _others(self._git.files(commit))
        require(is_base and not has_change, 9, f"{run.job.key} does not run without the change")
        has_tests = _tests(run.files) == _tests(self._git.files(commit))
        require(has_tests == (found[3] == "tests"), 9, f"{run.job.key} has the wrong tests")

    def gate_ends(self, run, colour):
        if found := _PROOF_JOB.match(run.job.key):
            self._seen[found[1], found[2]].add((found[3], colour))

    def note_written(self, before, after):
        value = after and property_of(after, "proof")
        if not (value and before and property_of(before, "proof_due")):
            return
        if property_of(after, "proof_due") or value == property_of(before, "proof"):
            return  # sync has mixed two versions
        task_id = task_id_of(after)
        self._world.log(f"a proof is {value}", task_id)
        needed = {
            "fails-without-change": {("tests", "red"), ("base", "green")},
            "passes-without-change": {("tests", "green")},
        }.get(value, set())
        seen = self._seen[task_id, property_of(after, "attempt")]
        require(needed <= seen, 9, f"{task_id} is {value}, but its jobs found {sorted(seen)}")

    def at_rest(self, attempts):
        for path in attempts:
            is_due = property_of(self._world.disk.notes[path], "proof_due")
            require(not is_due, 6, f"{path} still waits for its proof")
