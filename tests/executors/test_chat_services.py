"""Tests the tool loop against the replies that OpenRouter, Ollama and LM Studio document.

The loop runs in this process, since starting it is slow. `test_chat.py` starts it as a job.
"""

import io
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import ollama
from vault_council._core.call_outcome import outage_of
from vault_council._executors import chat, driver
from vault_council._executors.chat import http_client
from vault_council._executors.chat.errors import server_failure
from vault_council._executors.chat.json_in_text import tool_calls_in
from vault_council._jobs.job import Result
from vault_council._meetings.rules.replies import VerdictReply
from vault_council._notes.kinds import Executor

SCHEMA = VerdictReply.model_json_schema()
VOTE = '{"agree": false, "objections": ["Too slow."]}'
READ = {"name": "read", "arguments": {"path": "a.txt"}}


class Server(ThreadingHTTPServer):
    """Answers each route with the next of its replies, and repeats the last one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.received = {}, []

    def answers(self, *replies):
        self.routes["/v1/chat/completions"] = list(replies)

    def bodies(self, route="/v1/chat/completions"):
        return [body for path, body in self.received if path == route]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append((self.path, json.loads(body or "null")))
        replies = self.server.routes.get(self.path, [(404, {})])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        status, reply = reply if isinstance(reply, tuple) else (200, reply)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(server, tmp_path, monkeypatch, capsys):
    (tmp_path / "a.txt").write_text("pelican\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    monkeypatch.setattr(http_client, "_PAUSES", (0, 0))

    def run(note=None, **call):
        usual = {"adapter": "openrouter", "endpoint": server.url, "model": "google/gemini"}
        executor = Executor(**usual | (note or {}))
        step = driver.step(executor, driver.Call("Vote.", driver.Limits(1, 5), **call))
        monkeypatch.setattr("sys.argv", step.argv[3:])
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(step.stdin.encode())))
        with suppress(SystemExit):
            chat.main()
        lines = capsys.readouterr().out.splitlines()
        return driver.transcript_of(executor, lines, "", Result("exited", [0]), 0)

    return run


def says(content=None, choice=None, usage=None, **message):
    message = {"role": "assistant", "content": content, **message}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop", **(choice or {})}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12, **(usage or {})},
    }


def reading(**more):
    function = {"name": "read", "arguments": '{"path":"a.txt"}'}
    return [{"id": "c1", "type": "function", "function": function, **more}]


def test_reasoning_goes_back_unchanged_even_after_a_resume(server, run):
    details = [{"type": "reasoning.encrypted", "data": "abc", "id": "c1", "novel": 1}]
    signature = {"google": {"thought_signature": "xyz"}}
    calls = reading(extra_content=signature)
    server.answers(says(tool_calls=calls, reasoning_details=details), says("Done."))
    run(session=run().session)
    _, second, resumed = server.bodies()
    for body in (second, resumed):
        [called] = [each for each in body["messages"] if each.get("tool_calls")]
        assert (called["reasoning_details"], called["tool_calls"]) == (details, calls)


@pytest.mark.parametrize(
    "choice",
    [
        {"finish_reason": "error", "error": {"code": 502, "message": "Provider disconnected"}},
        {"finish_reason": "stop", "error": {"code": 429, "message": "Rate limit exceeded"}},
        {"finish_reason": "error"},
    ],
)
def test_an_error_inside_a_200_is_an_outage_and_is_retried(server, run, choice):
    server.answers(says("Half an ans", choice))
    seen = run()
    assert (seen.message, seen.outage.kind, len(server.bodies())) == ("", "outage", 3)
    server.answers(says("Half an ans", choice), says("A whole answer."))
    assert run().message == "A whole answer."


@pytest.mark.parametrize(
    ("server_kind", "status", "text", "kind"),
    [
        ("openrouter", 429, "google/gemini is temporarily rate-limited upstream.", "outage"),
        ("openrouter", 429, "Rate limit exceeded: free-models-per-day", "quota"),
        ("openrouter", 429, "Try again in 20 minutes.", "quota"),
        ("", 429, "You exceeded your current quota.", "quota"),
        ("openrouter", 408, "Your request timed out", "outage"),
        ("openrouter", 403, "Key limit exceeded", "quota"),
        ("openrouter", 403, "This model is not available in your region.", None),
        ("openrouter", 401, "No auth credentials found", "signed-out"),
        ("", 403, "Forbidden", "signed-out"),
    ],
)
def test_errors_are_told_apart_by_their_words_too(server_kind, status, text, kind):
    outage = server_failure(server_kind, status, text, {}).outage
    assert (outage and outage.kind) == kind


def test_a_prompt_that_moderation_refuses_does_not_pause_the_executor(server, run):
    flagged = {"reasons": ["violence"], "flagged_input": "kill the context window"}
    error = {"code": 403, "message": "Your input was flagged", "metadata": flagged}
    server.answers((403, {"error": error}))
    seen = run()
    assert seen.error.startswith("The service refused the prompt.")
    assert outage_of(Result("exited", [1]), seen, has_worked=False) is None


@pytest.mark.parametrize(
    ("cost", "byok", "total"), [(0.5, {"is_byok": True}, 2.5), (0.5, {}, 2.5), (2, {}, 2)]
)
def test_the_providers_own_bill_is_counted_once(server, run, cost, byok, total):
    usage = {"cost": cost, "cost_details": {"upstream_inference_cost": 2}, **byok}
    server.answers(says("Done.", usage=usage))
    assert run().usage.cost_usd == total


def test_a_reply_that_is_cut_off_is_kept_and_marked(server, run):
    server.answers(says('{"agree": true, "objec', {"finish_reason": "length"}))
    seen = run(read_only=True, reply_schema=SCHEMA)
    assert (seen.message, seen.truncated) == ('{"agree": true, "objec', True)
    assert len(server.bodies()) == 1


def test_openais_models_get_the_schema_along_with_the_tools(server, run):
    server.answers(says(tool_calls=reading()), says(VOTE))
    seen = run({"model": "openai/gpt-6-sol"}, read_only=True, reply_schema=SCHEMA)
    assert seen.message == VOTE
    for body in server.bodies():
        assert body["tools"]
        assert body["response_format"]["json_schema"]["schema"]["required"] == [
            "agree",
            "objections",
        ]


def test_other_models_get_the_schema_only_to_restate_a_reply_that_does_not_fit(server, run):
    server.answers(says(f"My vote:\n```json\n{VOTE}\n```"))
    assert VOTE in run(read_only=True, reply_schema=SCHEMA).message
    assert ["response_format" in body for body in server.bodies()] == [False]

    server.answers(says(tool_calls=reading()), says("No, it is too slow."), says(VOTE))
    seen = run(read_only=True, reply_schema=SCHEMA)
    assert (seen.message, seen.usage.tokens_out) == (f"No, it is too slow.\n\n{VOTE}", 6)
    last = server.bodies()[-1]
    assert last["response_format"]["json_schema"]["strict"]
    assert "tools" not in last
    assert [each["content"] for each in last["messages"][1:-1]] == ["Vote.", "No, it is too slow."]


def test_the_first_reply_stands_if_the_server_refuses_the_schema(server, run):
    server.answers(says("No."), (400, {"error": {"message": "response_format is unsupported"}}))
    seen = run(read_only=True, reply_schema=SCHEMA)
    assert (seen.message, seen.error) == ("No.", "")


def test_ollama_runs_a_call_written_as_text_and_gets_thinking_and_the_schema(run):
    with ollama.stand_in() as server:
        server.pull("small", "tools", "thinking")
        call = {"content": json.dumps(READ), "thinking": "I should look."}
        server.replies = [call, {"content": "No."}, {"content": VOTE}]
        note = {"adapter": "ollama", "endpoint": server.url, "model": "small"}
        seen = run(note, read_only=True, reply_schema=SCHEMA)
    assert seen.message == f"No.\n\n{VOTE}"
    called, result = server.chats[1]["messages"][-2:]
    assert (called["thinking"], called["tool_calls"]) == ("I should look.", [{"function": READ}])
    assert result["content"] == "pelican\n"
    assert ["format" in each for each in server.chats] == [False, False, True]
    assert server.chats[2]["format"]["required"] == ["agree", "objections"]


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("CALL", 1),
        ("I will read it.\n```json\nCALL\n```\n", 1),
        ("<tool_call>\nCALL\n</tool_call>", 1),
        ("CALL\nCALL", 2),
        ("[CALL, CALL]", 2),
        ('{"name": "read", "parameters": {"path": "a.txt"}}', 1),
        ("The fixture holds CALL, which is wrong.", 0),
        ('{"summary": "It sends this.", "example": CALL}', 0),
        ('{"name": "shell", "arguments": {"command": "ls"}}', 0),
        ('{"name": ["read"], "arguments": {}}', 0),
        ("", 0),
    ],
)
def test_only_a_message_that_ends_with_a_call_of_an_offered_tool_is_run(text, calls):
    found = tool_calls_in(text.replace("CALL", json.dumps(READ)), ["read"])
    assert [json.loads(each["function"]["arguments"]) for each in found] == [
        READ["arguments"]
    ] * calls


def as_lm_studio(server, **state):
    models = [
        {"id": "bge-small", "type": "embeddings"},
        {"id": "text-embedding-nomic-embed-text-v1.5", "type": "embeddings"},
        {"id": "coder", "type": "llm", "state": "not-loaded", "max_context_length": 20_000} | state,
    ]
    server.routes["/v1/models"] = [{"data": [{"id": each["id"]} for each in models]}]
    server.routes["/api/v0/models"] = [{"data": models}]
    server.answers(says("Done."))
    return {"adapter": "lmstudio", "model": ""}


def loads(server, instance, size):
    loaded = {"instance_id": instance, "load_config": {"context_length": size}}
    server.routes["/api/v1/models/load"] = [loaded]


@pytest.mark.parametrize(("context", "asked"), [(16_384, 16_384), (None, 20_000)])
def test_lm_studio_loads_its_one_chat_model_with_our_window(server, run, context, asked):
    loads(server, "coder", asked)
    assert run(as_lm_studio(server) | {"context": context}).message == "Done."
    [request] = server.bodies("/api/v1/models/load")
    assert (request["model"], request["context_length"]) == ("coder", asked)
    assert server.bodies("/api/v1/models/unload") == []


def test_lm_studio_is_believed_about_the_window_and_keeps_no_second_copy(server, run):
    loads(server, "coder:2", 100)
    assert "`context` is 100" in run(as_lm_studio(server) | {"context": 16_384}).error
    assert server.bodies("/api/v1/models/unload") == [{"instance_id": "coder:2"}]
    assert server.bodies() == []


def test_an_lm_studio_that_cannot_load_on_request_is_sent_no_prompt_until_it_has(server, run):
    note = as_lm_studio(server) | {"context": 16_384}
    assert "lms load coder --context-length 16384" in run(note).error
    assert server.bodies() == []
    as_lm_studio(server, state="loaded", loaded_context_length=16_384)
    assert run(note).message == "Done."
