"""When GitHub is asked again, and how its replies are read."""

import pytest

from vault_council._errors import CouncilError
from vault_council._issues.rules.issue import GitHubAnswer, IssueAddress
from vault_council._issues.rules.polling import after_answer, error_to_show, next_look_at
from vault_council._issues.rules.replies import ApiReply

NONE = frozenset()
WORKED = after_answer(None, "council", NONE, GitHubAnswer(), 1000)


def test_a_look_is_due_every_five_minutes_or_when_something_new_is_asked():
    typed = {IssueAddress("github.com", "team", "app", 1)}
    assert next_look_at(WORKED, "council", NONE, 1001) == 1300
    assert next_look_at(None, "council", NONE, 1001) == 1001
    assert next_look_at(WORKED, "other", NONE, 1001) == 1001
    assert next_look_at(WORKED, "council", typed, 1001) == 1001
    assert next_look_at(WORKED, "council", NONE, 5) == 5  # the clock was set back


def test_each_refusal_in_a_row_doubles_the_wait_up_to_an_hour():
    look, waits = WORKED, []
    for _ in range(6):
        look = after_answer(look, "council", NONE, GitHubAnswer(error="No.", limited_until=60), 0)
        waits.append(look.limited_until)
    assert waits == [60, 600, 1200, 2400, 3600, 3600]
    assert after_answer(look, "council", NONE, GitHubAnswer(), 0).limited_until == 0


def test_a_short_outage_is_not_shown_unless_it_has_never_worked():
    look, shown = WORKED, [""]
    for port in range(4):
        answer = GitHubAnswer(error=f"No answer on port {port}.")
        look = after_answer(look, "council", NONE, answer, 0)
        shown.append(error_to_show(look, answer.error, shown[-1]))
    assert shown[1:] == ["", "", "No answer on port 2.", "No answer on port 2."]
    first = after_answer(None, "council", NONE, GitHubAnswer(error="Signed out."), 0)
    assert error_to_show(first, "Signed out.", "") == "Signed out."


@pytest.mark.parametrize(
    ("status", "headers", "body", "until"),
    [
        (403, "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 2500\r\n", "", 2500),
        (429, "Retry-After: 120\r\nX-Ratelimit-Remaining: 9\r\n", "", 1120),
        (403, "X-Ratelimit-Remaining: 9\r\n", "a secondary rate limit", 1060),
        (429, "Server: x\r\n", "", 1060),
        (403, "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 5\r\n", "", 1060),
        (403, "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 99999999\r\n", "", 4600),
        (403, "X-Ratelimit-Remaining: 9\r\n", "Resource protected by SAML enforcement", 0),
        (200, "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 2500\r\n", "rate limit", 0),
    ],
)
def test_rate_limits(status, headers, body, until):
    assert ApiReply.parse(f"HTTP/2.0 {status} X\n{headers}\r\n{body}").limited_until(1000) == until


@pytest.mark.parametrize("body", ["<html>Sign in to the hotel's network", "[1]", "{}", "null"])
def test_a_reply_that_is_no_issue_is_an_error(body):
    with pytest.raises(CouncilError, match="cannot be read"):
        ApiReply(200, {}, body).issues()
