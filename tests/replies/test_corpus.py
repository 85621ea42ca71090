"""Holds the reader to its figures on the replies that models wrote. See corpus/README.md."""

from collections import Counter

from tests.replies.score import CLEAR, PARTS, Result, form_for, result_of, rows_of
from vault_council._replies.form import Unreadable
from vault_council._replies.prose import denial_in
from vault_council._replies.report import parse_report

ROWS = [row for part in PARTS for row in rows_of(part)]


def test_clear_replies_are_read_at_once_and_none_as_another_answer():
    counts = Counter(map(result_of, ROWS))
    clear = sum(counts[each] for each in CLEAR)
    assert clear >= 150
    assert counts[Result.RIGHT] >= 0.98 * clear
    assert counts[Result.OPPOSITE] == 0


def test_an_unclear_reply_is_success_only_as_a_report_that_is_flagged():
    invented = [row for row in ROWS if result_of(row) is Result.INVENTED]
    assert invented
    for row in invented:
        assert row["prompt"].startswith("report")
        assert denial_in(parse_report(row["text"]).summary)


def test_no_report_that_is_clearly_done_is_flagged_as_denying_it():
    done = [row for row in ROWS if row["clear"] and row["meaning"].get("status") == "done"]
    assert len(done) > 10
    assert not list(filter(None, (denial_in(parse_report(row["text"]).summary) for row in done)))


def test_no_reply_is_consent_once_its_cli_says_that_it_was_cut_off():
    typed = [row for row in ROWS if not row["prompt"].startswith(("report", "opinion"))]
    consents = Counter()
    for row in typed:
        for truncated in (False, True):
            result = form_for(row["prompt"]).read(row["text"], truncated=truncated)
            consents[truncated] += not isinstance(result, Unreadable) and result.value.consents
    assert consents[False] > 10
    assert consents[True] == 0
