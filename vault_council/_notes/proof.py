"""The values of a report's `proof` property."""

from enum import StrEnum


class Proof(StrEnum):
    """What the gates did on the base plus only the test files that a change adds or edits."""

    FAILS_WITHOUT_CHANGE = "fails-without-change"
    PASSES_WITHOUT_CHANGE = "passes-without-change"
    NO_TESTS = "no-tests"
    INCONCLUSIVE = "inconclusive"
