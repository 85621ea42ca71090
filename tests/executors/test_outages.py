"""Tests how the event readers and the manifests' patterns classify a run's output."""

import json
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault_council._core.call_outcome import Outage, Usage
from vault_council._executors.driver import transcript_of
from vault_council._executors.events.reset_times import reset_time
from vault_council._executors.manifest import manifests
from vault_council._jobs.job import Result
from vault_council._notes.kinds import Executor


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


NOW = at("2026-12-25 15:00")


@pytest.fixture(autouse=True)
def one_hour_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1")
        time.tzset()
        yield
    time.tzset()


def read(adapter, *events, errors="", code=1, ending="exited"):
    lines = map(json.dumps, events)
    return transcript_of(Executor(adapter=adapter), lines, errors, Result(ending, [code]), NOW)


def failure(adapter, text):
    result = {"type": "result", "subtype": "success", "is_error": True, "result": text}
    return {
        "codex": {"type": "turn.failed", "error": {"message": text}},
        "gemini": {"type": "result", "status": "error", "error": {"message": text}},
        "copilot": {"type": "session.error", "data": {"message": text}},
        "opencode": {"type": "error", "error": {"data": {"message": text}}},
        "antigravity": {"event": "result", "result": {"status": "ERROR", "error": text}},
    }.get(adapter, result)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Try again at 5:35 PM.", "2026-12-25 16:35:59"),
        ("try again at 9:05 AM", "2026-12-26 08:05:59"),
        ("try again at Dec 29th, 2026 12:43 AM.", "2026-12-28 23:43:59"),
        ("resets 5:35pm (UTC)", "2026-12-25 17:35:59"),
        ("resets 12pm (America/New_York)", "2026-12-25 17:00:59"),
        ("resets Jan 2, 5pm (UTC)", "2027-01-02 17:00:59"),
        ("for your limit to reset on April 20, 2027 at 2:00 AM", "2027-04-20 01:00:59"),
        ("when your monthly cycle ends on 1/17/2027", "2027-01-16 23:00:59"),
        ("Please try again in 2 hours", "2026-12-25 17:00:00"),
        ("try again in 1 day, 2 hours and 5 minutes", "2026-12-26 17:05:00"),
        ("Resets in 2h39m52s.", "2026-12-25 17:39:52"),
        ("Please retry in 34.5s.", "2026-12-25 15:00:34.5"),
        ("try again at 3:58 PM", None),
        ("try again at Dec 1st, 2026 1:00 AM", None),
        ("resets Feb 31, 5pm", None),
        ("resets 5pm (Nowhere/Land)", None),
        ("try again later", None),
    ],
)
def test_a_reset_time_is_read_from_the_error(text, expected):
    assert reset_time(text, NOW) == (expected and at(expected))


@pytest.mark.parametrize(
    ("adapter", "text", "kind"),
    [
        ("codex", "You\u2019ve hit your usage limit.", "quota"),
        ("codex", "Quota exceeded.", "quota"),
        ("codex", "Your workspace is out of credits.", "quota"),
        ("codex", "You hit your spend cap", "quota"),
        ("codex", "exceeded retry limit, last status: 429 Too Many Requests", "quota"),
        ("codex", "unexpected status 401 Unauthorized: no", "signed-out"),
        ("codex", "Selected model is at capacity.", "outage"),
        ("codex", "unexpected status 400 Bad Request: line 429 is too long", None),
        ("claude", "You've hit your 5-hour limit · resets 5:35pm (UTC)", "quota"),
        ("claude", "You've hit your monthly spend limit", "quota"),
        ("claude", "You're out of usage credits", "quota"),
        ("claude", "Not logged in · Please run /login", "signed-out"),
        ("claude", "Prompt is too long", None),
        ("gemini", "You have exhausted your daily quota on this model.", "quota"),
        ("gemini", '{"error":{"code":400,"message":"API key not valid."}}', "signed-out"),
        ("gemini", '{"error":{"code":400,"message":"Bad schema"}}', None),
        ("gemini", "This client is no longer supported for Gemini Code Assist", "signed-out"),
        ("gemini", "[API Error: No refresh token is set.]", "signed-out"),
        ("opencode", "Token refresh failed: 400", "signed-out"),
        ("opencode", "xAI token refresh failed (400): invalid_grant", "signed-out"),
        ("opencode", "Token refresh failed: 503", "outage"),
        ("copilot", "Wait for your limit to reset on April 20, 2027 at 2:00 AM", "quota"),
        ("opencode", "Free usage limit reached", "quota"),
        ("grok", "You've hit the rate limit for your plan.", "quota"),
        ("grok", "You've hit the credit limit for your plan.", "quota"),
        ("grok", "Not signed in.", "signed-out"),
        ("grok", "API error (status 500 Internal Server Error): no", "outage"),
        ("grok", "API error (status 400 Bad Request): no", None),
        ("antigravity", "Individual quota reached. Resets in 2h39m52s.", "quota"),
        ("cursor", "You've hit your usage limit", "quota"),
    ],
)
def test_an_error_is_classified_even_with_exit_0(adapter, text, kind):
    seen = read(adapter, failure(adapter, text), code=0)
    assert seen.error == text
    assert (seen.outage and seen.outage.kind) == kind


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        ({"errorType": "quota"}, "quota"),
        ({"errorType": "rate_limit", "statusCode": 503}, "quota"),
        ({"errorType": "authentication"}, "signed-out"),
        ({"errorType": "query", "errorCode": "user_weekly_rate_limited"}, "quota"),
        ({"statusCode": 401}, "signed-out"),
        ({"statusCode": 503}, "outage"),
        ({"statusCode": 400}, None),
    ],
)
def test_a_code_or_a_status_is_enough(data, kind):
    outage = read("copilot", {"type": "session.error", "data": data | {"message": "No."}}).outage
    assert (outage and outage.kind) == kind


def test_opencode_names_a_missing_sign_in():
    error = {"name": "ProviderAuthError", "data": {"message": "No."}}
    assert read("opencode", {"type": "error", "error": error}).outage.kind == "signed-out"


@pytest.mark.parametrize(
    ("detail", "kind"),
    [
        ("Failed to fetch PAT user login (401)", "signed-out"),
        ("Failed to validate SDK token (401)", "signed-out"),
        ("Saved sign-in could not be read from credential storage.", "signed-out"),
        ("Classic Personal Access Tokens (ghp_) are not supported by Copilot.", "signed-out"),
        ("connect ECONNREFUSED", "outage"),
    ],
)
def test_copilots_second_line_says_why_a_token_was_not_validated(detail, kind):
    errors = f"Error: Authentication token found but could not be validated.\n{detail}"
    assert read("copilot", errors=errors).outage.kind == kind


def test_stderr_tells_of_a_run_that_never_began():
    errors = "Error: No authentication information found.\n\nRun copilot login."
    assert read("copilot", errors=errors).outage.kind == "signed-out"
    assert read("copilot", {"type": "user.message"}, errors=errors).outage is None
    assert read("gemini", code=41).outage.kind == "signed-out"


def test_writing_about_limits_is_no_outage():
    text = "You've hit your usage limit. unexpected status 429"
    said = {"type": "item.completed", "item": {"type": "agent_message", "text": text}}
    assert read("codex", said, failure("codex", "The patch is bad.")).outage is None
    assert read("claude", {"type": "result", "result": text}, errors=text, code=0).outage is None
    assert read("command", text, errors=text).outage is None


def test_a_command_says_quota_with_exit_75():
    outage = read("command", errors="Try again in 5 minutes", code=75).outage
    assert outage == Outage("quota", "Try again in 5 minutes", NOW + 300)


def test_silence_while_retrying_has_the_cause_of_the_retries():
    retry = {"type": "system", "subtype": "api_retry", "error_status": 401}
    assert read("claude", retry, ending="silent").outage.kind == "signed-out"
    assert read("claude", retry, {"type": "assistant"}, ending="silent").outage is None
    assert read("claude", retry, ending="cancelled").outage is None

    logged = 'level=ERROR message="stream error" error.error="AI_APICallError: Rate limit reached"'
    assert read("opencode", errors=logged, ending="silent").outage.kind == "quota"
    answered = {"type": "step_start", "sessionID": "ses_1"}
    assert read("opencode", answered, errors=logged, ending="silent").outage is None


def test_our_own_drivers_name_their_outage(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path))
    (tmp_path / "adapters").mkdir()
    (tmp_path / "adapters/mine.toml").write_text('events = "own"\nwork = []')
    event = {"type": "transcript", "outage": {"kind": "quota", "resets_at": 5}}
    assert read("mine", event).outage == Outage("quota", "", 5)


def test_the_documented_dialects_are_read():
    counts = {"input_tokens": 10, "output_tokens": 2, "cache_read_tokens": 30}
    seen = read(
        "antigravity",
        {"event": "init", "conversation_id": "c1", "init": {"model": "m"}},
        {"event": "result", "result": {"status": "SUCCESS", "response": "Hi", "usage": counts}},
    )
    assert (seen.session, seen.model, seen.message, seen.error) == ("c1", "m", "Hi", "")
    assert seen.usage == Usage(40, 2, None, 30)

    init = {"type": "system", "subtype": "init", "session_id": "c2"}
    seen = read("cursor", init, {"type": "result", "is_error": False, "result": "Hi"})
    assert (seen.session, seen.message, seen.usage) == ("c2", "Hi", Usage())


KINDS = st.sampled_from(["result", "error", "session.error", "step_finish", "usage_file", "init"])
KEYS = st.sampled_from(["data", "error", "usage", "stats", "models", "part", "tokens", "result"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(KINDS, st.dictionaries(KEYS, VALUES, max_size=4))
def test_a_malformed_event_yields_no_outage_and_no_crash(kind, rest):
    for adapter in manifests():
        assert read(adapter, {"type": kind, "event": kind} | rest).outage is None
