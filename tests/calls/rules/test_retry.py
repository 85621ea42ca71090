"""The retry that plan splits, judges and seats share."""

from vault_council._calls.record import Reply
from vault_council._calls.rules.caps import CapReached
from vault_council._calls.rules.retry import ask_with_retry
from vault_council._tasks.rules.judge_reply import ranking_form

GOOD, SHORT = '{"ranking": ["B", "A"]}', '{"ranking": ["B"]}'


def exchange_of(*results):
    """Returns the exchange, and the correction that each call was given."""
    remaining, corrections = iter(results), []

    def ask(correction):
        corrections.append(correction)
        result = next(remaining)
        if isinstance(result, Exception):
            raise result
        return (
            Reply(executor="a", outcome="done", text=result) if isinstance(result, str) else result
        )

    return ask_with_retry(ask, ranking_form(2)), corrections


def test_a_good_reply_takes_one_call():
    exchange, corrections = exchange_of(GOOD)
    assert (exchange.reading.value.ranking, corrections) == (("B", "A"), [None])


def test_the_retry_says_what_was_wrong():
    exchange, (_, correction) = exchange_of(SHORT, GOOD)
    assert (exchange.reading.value.ranking, exchange.unread) == (("B", "A"), ())
    assert correction.reply == SHORT
    assert "each of A, B once, but it holds B." in correction.prompt


def test_there_is_no_third_call_and_both_replies_are_kept():
    exchange, _ = exchange_of("Hmm.", SHORT)
    assert (exchange.reading, exchange.unread) == (None, ("Hmm.", SHORT))
    assert "malformed twice" in exchange.why


def test_the_first_reply_is_kept_if_the_retry_fails_or_is_refused():
    for second in (Reply(executor="a", outcome="quota", why="No quota."), CapReached("No quota.")):
        exchange, _ = exchange_of("Hmm.", second)
        assert exchange.unread == ("Hmm.",)
        assert exchange.why.endswith("asking again failed: No quota.")


def test_a_call_that_failed_is_not_repeated_and_one_that_runs_is_no_failure():
    failed, _ = exchange_of(Reply(executor="a", outcome="failed", why="It crashed.", text="Half"))
    assert (failed.why, failed.unread) == ("It crashed.", ())
    running, _ = exchange_of(None)
    assert (running.reading, running.why) == (None, "")
