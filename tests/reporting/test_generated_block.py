"""A generated block keeps what a person types in it, and nothing else."""

import pytest

from vault_kit.generated_block import with_generated

BOARD = "## Needs you\n\n1. [[A/Old|T-001 Old]]<br>**Review:** it's 3 lines...\n2. [b](A/b%23.md)\n"
LATER = "## Running\n\n- [[A/New|T-001 New]]\n"
TIDYINGS = {
    "a rename": [("[[A/Old|T-001 Old]]", "[[New]]"), ("A/b%23.md", "c.md")],
    "styles": [
        ("Needs you", "Needs You"),
        ("**", "__"),
        ("2.", "1)"),
        ("'", "\u2019"),
        ("...", "…"),
    ],
    "white space": [("\n\n", "\n"), ("\n", "  \r\n")],
}


@pytest.mark.parametrize("tidying", TIDYINGS)
def test_a_tidied_block_leaves_no_copy(tidying):
    note = with_generated("", BOARD)
    for old, new in TIDYINGS[tidying]:
        note = note.replace(old, new)
    assert with_generated(note, LATER).split() == with_generated("", LATER).split()


@pytest.mark.parametrize("mine", ["mine", "[[My note]]", "👍", "- [ ] Call back"])
def test_only_the_typed_line_is_kept(mine):
    note = with_generated("Above\n", BOARD).replace("2. ", f"{mine}\n2. ") + "Below\n"
    again = with_generated(note.replace("A/Old|", "New|"), LATER, previous=BOARD)
    assert again.startswith("Above\n")
    assert again.endswith(f"Below\n\n> [!note] Kept from your edit above\n> {mine}\n")
    assert with_generated(again, LATER) == again
