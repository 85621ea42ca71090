"""Whose titles may close issues and notify people from a commit message."""

import pytest

from tests.support.facts import task
from vault_council._merging.rules.github_references import title_for_commits
from vault_council._notes.kinds import Project


@pytest.mark.parametrize(
    ("note", "is_live"), [({}, True), ({"step": "P-001/a"}, False), ({"reverts": "T-002"}, False)]
)
def test_only_the_persons_own_title_keeps_its_references(note, is_live):
    title = title_for_commits("Fixes GH-12", task(**note), Project())
    assert ("GH-12" in title) == is_live
