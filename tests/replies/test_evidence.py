"""What an executor claims about each acceptance criterion."""

import pytest

from vault_council._replies.evidence import read_evidence
from vault_council._replies.report import parse_report

CRITERIA = ("Rows are sorted", "`--csv` exports them.")
CLAIMS = ("test_sort passes", "ran it on 3 rows")


def read(report):
    return read_evidence(parse_report(report).summary, CRITERIA)


@pytest.mark.parametrize(
    "evidence",
    [
        "## Evidence\n\n1. test_sort passes\n2. ran it on 3 rows",
        "**Evidence:**\n2) ran it on\n   3 rows\n1) test_sort passes",
        "Evidence:\n- test_sort passes\n- ran it on 3 rows",
        "### Evidence for each\n- Criterion 1: test_sort passes\n- AC2: ran it on 3 rows",
        "## Acceptance criteria\n- [x] `--csv` exports them: ran it on 3 rows\n"
        "- [x] **Rows are sorted** \N{EM DASH} test_sort passes",
        "## Evidence\n1. Rows are sorted.\n   - test_sort passes\n\n2. ran it on 3 rows",
        "## Evidence\n| # | How |\n|---|---|\n| 1 | test_sort passes |\n| 2 | ran it on 3 rows |",
    ],
)
@pytest.mark.parametrize("after", ["", "\n\nThe docs are left.", "\n\n## Left\n\n1. Docs"])
def test_evidence_is_read_however_it_is_laid_out(evidence, after):
    said = read(f"---\nstatus: done\n---\nSorted it.\n\n{evidence}{after}\n")
    assert (said.summary, said.claims) == (f"Sorted it.{after}", CLAIMS)


@pytest.mark.parametrize(
    "field",
    [
        "\n  - test_sort passes\n  - ran it on 3 rows",
        ' ["test_sort passes", "ran it on 3 rows"]',
        "\n  1: test_sort passes\n  2: ran it on 3 rows",
    ],
)
def test_evidence_in_the_header_is_read_too(field):
    said = read(f"---\nstatus: done\nevidence:{field}\n---\nSorted it.\n")
    assert (said.summary, said.claims) == ("Sorted it.", CLAIMS)


def test_a_claim_that_fits_no_criterion_is_neither_guessed_nor_lost():
    said = read("status: done\n\nSorted it.\n\n## Evidence\n\n- All tests pass\n")
    assert (said.summary, said.claims) == ("Sorted it.\n\n## Evidence\n- All tests pass", ("", ""))


def test_a_ticked_copy_of_a_criterion_is_no_evidence():
    assert read("status: done\n\n## Criteria\n\n- [x] Rows are sorted\n").claims == ("", "")
