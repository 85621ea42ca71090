"""Checks that the rule tests notice any small change to the rules that guard merging.

Run it with `uv run python -m tests.mutation`. It changes one expression at a time, in memory, and
runs the tests. It prints each mutant that passes them all, and fails if there is one.
"""

import ast
import copy
import inspect
import signal
import sys
from contextlib import contextmanager
from types import CodeType

import pytest

from vault_council._core import status_requests as shared
from vault_council._executors.rules import trust
from vault_council._merging.rules import queue
from vault_council._tasks.rules import lifecycle, stacking

GUARDS = [
    shared.is_stale,
    shared.requested_status,
    lifecycle.status_asked_for,
    lifecycle._in_review,
    lifecycle._note_in_review,
    lifecycle._since_last_asked,
    stacking.unmerged_below,
    trust.with_trust,
    trust._all_by,
    trust.record_of,
    *(f for f in vars(queue).values() if inspect.isfunction(f) and f.__module__ == queue.__name__),
]
TESTS = [
    "tests/merging/rules",
    "tests/core/rules",
    "tests/outputs/rules/test_approving.py",
    "tests/tasks/rules/test_status_source.py",
    "tests/executors/rules/test_trust.py",
]
# These mutants behave exactly as the original does, so no test can notice them.
EQUIVALENT = {
    # A task without attempts has no events; the check only saves time.
    "with_trust: task.attempts -> True",
    # The caller has checked that there is a latest report, so there is an author.
    "_all_by: bool(authors) and authors <= trusted and (not by_hand) and (not task.outdated)"
    " -> authors <= trusted and (not by_hand) and (not task.outdated)",
    # The first count of rejections: a demotion before any approval takes nothing away.
    "record_of: 0 -> 1 at column 47 of trusted, approvals, rejections = (False, 0, 0)",
}

CPU_SECONDS = 2  # a mutant that takes longer is in an endless loop
COMPARISONS = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
}


def without_each(items):
    return [items[:place] + items[place + 1 :] for place in range(len(items))]


def replacements(node):
    """Returns the expressions that could be written by mistake in place of this one."""
    match node:
        case ast.BoolOp(op, values):
            opposite = ast.Or() if isinstance(op, ast.And) else ast.And()
            shorter = [ast.BoolOp(op, v) if len(v) > 1 else v[0] for v in without_each(values)]
            return [ast.BoolOp(opposite, values), *shorter]
        case ast.UnaryOp(ast.Not(), operand):
            return [operand]
        case ast.Compare(left, [op], [right]):
            found = [ast.Compare(left, [new()], [right]) for new in COMPARISONS[type(op)]]
            if isinstance(right, ast.Tuple):
                shorter = [ast.Tuple(each, ast.Load()) for each in without_each(right.elts)]
                found += [ast.Compare(left, [op], [each]) for each in shorter]
            return found
        case ast.BinOp(left, ast.Add() | ast.Sub(), _):
            return [left]
        case ast.Constant(bool(value)):
            return [ast.Constant(not value)]
        case ast.Constant(int(value)):
            return [ast.Constant(value + 1)]
    return []


def conditions_in(tree):
    found = [node.test for node in ast.walk(tree) if isinstance(node, ast.If | ast.IfExp)]
    loops = (node for node in ast.walk(tree) if isinstance(node, ast.comprehension))
    return found + [condition for loop in loops for condition in loop.ifs]


def mutants(function):
    """Yields a description and the compiled code of each mutant of a function."""
    tree = ast.parse(inspect.getsource(function))
    conditions = conditions_in(tree)
    for node in ast.walk(tree):
        forced = [ast.Constant(True), ast.Constant(False)] if node in conditions else []
        for new in replacements(node) + forced:
            # The memo makes `deepcopy` put the new node where the old one was.
            mutated = ast.fix_missing_locations(copy.deepcopy(tree, {id(node): new}))
            module = compile(mutated, "<mutant>", "exec")
            code = next(
                each
                for each in module.co_consts
                if isinstance(each, CodeType) and each.co_name == function.__name__
            )
            yield f"{function.__name__}: {describe(node, new, tree)}", code


def describe(old, new, tree):
    """Returns the change as text. A constant says too little alone, so its place is added."""
    change = f"{ast.unparse(old)} -> {ast.unparse(new)}"
    if not isinstance(old, ast.Constant):
        return change
    statements = [s for s in ast.walk(tree) if isinstance(s, ast.stmt) and old in ast.walk(s)]
    return f"{change} at column {old.col_offset} of {ast.unparse(statements[-1]).splitlines()[0]}"


@contextmanager
def replaced_code(function, code):
    """Changes the function itself, so that every module that has imported it sees the mutant."""
    original, function.__code__ = function.__code__, code
    try:
        yield
    finally:
        function.__code__ = original


def raise_timeout(*_):
    raise TimeoutError


def all_pass(tests):
    """Calls the tests directly, which is fast. Rule tests have parameters, but no fixtures."""
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        for test in tests:
            parameters = test.callspec.params if hasattr(test, "callspec") else {}
            test.function(**parameters)
    except Exception:
        return False
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return True


class Collector:
    """A pytest plugin that keeps the collected tests."""

    def pytest_collection_finish(self, session):
        self.tests = session.items


def main():
    signal.signal(signal.SIGVTALRM, raise_timeout)
    collector = Collector()
    status = pytest.main(["--collect-only", "-qqq", "-n0", *TESTS], plugins=[collector])
    if status or not all_pass(collector.tests):
        sys.exit("The tests fail without any mutation.")
    count, survivors = 0, []
    for function in GUARDS:
        for description, code in mutants(function):
            count += 1
            with replaced_code(function, code):
                if all_pass(collector.tests):
                    survivors.append(description)
    unexplained = [each for each in survivors if each not in EQUIVALENT]
    for description in unexplained:
        print(f"Survived: {description}")
    killed, equivalent = count - len(survivors), len(survivors) - len(unexplained)
    print(f"{count} mutants: {killed} killed, {equivalent} equivalent, {len(unexplained)} survived")
    sys.exit(1 if unexplained else 0)


if __name__ == "__main__":
    main()
