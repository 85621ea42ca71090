"""Tests that a report never takes the name of another note, whatever the index has seen."""

import pytest

from vault_council._snapshot.command_session import open_session


@pytest.mark.parametrize(
    ("other", "is_indexed"), [("t-001 Attempt 1.md", True), ("T-001 attempt 1.md", False)]
)
def test_a_numbered_name_that_is_taken_gets_a_suffix(world, other, is_indexed):
    folder = "Council/app/Reports"
    with open_session(world.home) as session:
        vault = session.vault
        assert vault.create_numbered(folder, "T-002", "New") == f"{folder}/T-002.md"
        world.note(f"{folder}/{other}").write("Mine")
        if is_indexed:
            vault.refresh(f"{folder}/{other}")
        made = vault.create_numbered(folder, "T-001 attempt 1", "Ours")
    assert made == f"{folder}/T-001 attempt 1 2.md"
    assert (world.note(made).text, world.note(f"{folder}/{other}").text) == ("Ours", "Mine")
