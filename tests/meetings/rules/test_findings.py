"""One fault that several seats find is filed once."""

import pytest

from vault_council._meetings.rules.findings import beyond_scope
from vault_council._meetings.rules.replies import Finding


def found(title, file=None, detail=""):
    return Finding(title=title, file=file, detail=detail, in_scope=False)


INJECTION = found("SQL injection in find()", "app/users.py:2")


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        (found("The query is built with string formatting", "./app/users.py:2-3"), True),
        (found("find() is open to SQL injection", "app/users.py"), True),
        (found("Pre-existing SQL injection vulnerability"), True),
        (found("SQL injection in find()!", "app/orders.py:2"), False),
        (found("initials() fails on an empty name", "app/users.py:6"), False),
        (found("No tests"), False),
    ],
)
def test_findings_of_two_seats_are_matched_by_place_and_words(other, is_same):
    groups = beyond_scope([("ann", INJECTION), ("bob", other)])
    assert [len(group) for group in groups.values()] == ([2] if is_same else [1, 1])


def test_a_seats_own_findings_stay_apart_and_those_in_scope_are_not_filed():
    findings = [INJECTION, found("No limit", "app/users.py:2"), Finding(title="Off by one")]
    assert list(beyond_scope(("ann", each) for each in findings)) == [INJECTION.title, "No limit"]
