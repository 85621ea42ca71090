"""Which files are a change's tests, and what each ending of a proof means."""

from collections.abc import Sequence

from vault_council._git.repository import FileChange
from vault_council._git.rules.scope import matcher
from vault_council._notes.proof import Proof
from vault_council._tasks.proof.record import ProofEnding, ProofResult
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.headline import Concern, Severity
from vault_council._tasks.rules.review_flags import TESTS

PASSES_WITHOUT = "Tests pass without the change"  # the label of that finding
# A test that lacks its data or its helpers would fail for that reason alone.
_TESTS_AND_THEIR_DATA = (
    *TESTS,
    *("Tests/", "*.Tests/", "*_tests/", "*-tests/", "e2e/", "cypress/", "/t/"),
    *("androidTest/", "testFixtures/", "tests.*", "test.*", "test-*", "*_tests.*", "*-test.*"),
    *("*Test.kt", "*Test.php", "*Test.scala", "*Spec.scala", "*Test.cs", "*Tests.java"),
    *("*Tests.swift", "*_unittest.*", "*.test-d.*", "*.cy.*", "*.bats"),
    *("testdata/", "test-data/", "test_data/", "__fixtures__/", "__mocks__/", "__snapshots__/"),
    "!.github/**",  # such as the workflow test.yml
)
_DOCUMENTS = ("*.md", "*.rst", "*.adoc", "CHANGELOG*", "CHANGES*", "NEWS*")

STILL_RUNNING = "The new tests are being run without the change."

_VALUES = {
    ProofEnding.FAILED: Proof.FAILS_WITHOUT_CHANGE,
    ProofEnding.PASSED: Proof.PASSES_WITHOUT_CHANGE,
    ProofEnding.ONLY_TESTS: Proof.PASSES_WITHOUT_CHANGE,
    ProofEnding.NO_TESTS: Proof.NO_TESTS,
}
_SENTENCES = {
    ProofEnding.FAILED: "Its tests fail without the change, and pass with it.",
    ProofEnding.PASSED: "Its tests also pass without the change.",
    ProofEnding.ONLY_TESTS: "It changes only tests, and they pass.",
    ProofEnding.NO_TESTS: "None. It adds or edits no test file.",
    ProofEnding.NO_GATES: "None. No gate ran its tests.",
    ProofEnding.BASE_FAILED: "Inconclusive. A gate fails even without its tests.",
    ProofEnding.SETUP_FAILED: "Inconclusive. The gates could not be set up without the change.",
    ProofEnding.CUT_OFF: "Inconclusive. A gate was cut off.",
    ProofEnding.UNSTABLE: "Inconclusive. Two runs without the change gave different results.",
    ProofEnding.ERROR: "Inconclusive. The gates could not be run without the change.",
    ProofEnding.OUTDATED: "Inconclusive. It was stopped, as this commit is no longer on offer.",
}


def is_test(path: str) -> bool:
    """Returns whether a path is that of a test, or of a test's data, going only by its name."""
    return matcher(_TESTS_AND_THEIR_DATA)(path)


def has_proof(run: AttemptRecord) -> bool:
    """Returns whether the attempt's report gets a proof. A revert has nothing new to prove."""
    found = run.findings
    is_finished_change = found.outcome == "done" and found.commit and found.fork
    return bool(is_finished_change) and run.request.cause != "revert"


def known_without_running(files: Sequence[FileChange], has_gates: bool) -> ProofResult | None:
    """Returns the result for these changed files, or None if the gates have to run to tell."""
    tests = tuple(each.path for each in files if is_test(each.path))
    if not tests:
        return ProofResult(ending=ProofEnding.NO_TESTS)
    if not has_gates:
        return ProofResult(ending=ProofEnding.NO_GATES, tests=tests)
    if len(tests) == len(files):
        return ProofResult(ending=ProofEnding.ONLY_TESTS, tests=tests)
    return None


def expects_failure(files: Sequence[FileChange], always_in_scope: Sequence[str]) -> bool:
    """Returns whether the change adds to its tests, and has code for them to depend on."""
    is_not_code = matcher([*_DOCUMENTS, *always_in_scope])
    adds_to_tests = any(is_test(each.path) and each.added != 0 for each in files)
    return adds_to_tests and any(not (is_test(f.path) or is_not_code(f.path)) for f in files)


def value_of(result: ProofResult) -> Proof:
    return _VALUES.get(result.ending, Proof.INCONCLUSIVE)


def sentence_on(result: ProofResult) -> str:
    """Returns what the proof shows, in one sentence for the report's first screen."""
    return _SENTENCES[result.ending]


def concerns_about(result: ProofResult) -> list[Concern]:
    """Returns a concern if new tests pass without the code that they came with."""
    if result.ending is ProofEnding.PASSED and result.expects_failure:
        return [Concern(Severity.WARNING, PASSES_WITHOUT)]
    return []
