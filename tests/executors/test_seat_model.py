"""Tests which model an executor uses for meetings, plans and reviews."""

import json
from pathlib import Path

import pytest

from tests.support import ollama
from tests.support.seats import meeting
from vault_council._core.call_outcome import Usage
from vault_council._core.facts import ExecutorFacts
from vault_council._executors.prices import listed_price
from vault_council._executors.seat_model import seat_model
from vault_council._meetings import chains
from vault_council._meetings.seating import vendor_of
from vault_council._notes.kinds import Executor
from vault_kit.edit import new_note

LISTED = ("gpt-6.2-sol", "gpt-6.3-astra", "gpt-6-astra", "gpt-6-luna")
SPLIT = {"key": "c", "title": "Add c", "body": "Add it.", "scope": ["c"], "criteria": ["It exists"]}


def chosen(listed=(), **properties):
    return seat_model(ExecutorFacts("any", Executor(**properties), models=listed))


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"adapter": "claude", "model": "haiku"}, "opus"),
        ({"adapter": "claude", "model": "claude-Haiku-4-5"}, "opus"),
        ({"adapter": "claude"}, "opus"),
        ({"adapter": "claude", "model": "sonnet"}, "sonnet"),
        ({"adapter": "claude", "model": "sonnet", "seat_model": "haiku"}, "haiku"),
        ({"adapter": "codex", "model": "gpt-6-luna", "listed": LISTED}, "gpt-6.3-astra"),
        ({"adapter": "codex", "model": "gpt-6-luna", "listed": ("gpt-7",)}, ""),
        ({"adapter": "gemini", "model": "gemini-3.8-flash"}, "pro"),
        ({"adapter": "gemini", "model": "gemini-2.5-pro"}, "gemini-2.5-pro"),
        ({"adapter": "copilot", "model": "claude-haiku-4.5"}, ""),
        ({"adapter": "ollama", "model": "phi4-mini"}, "phi4-mini"),
        ({"adapter": "ollama", "model": "phi4-mini", "seat_model": "qwen3.5"}, "qwen3.5"),
    ],
)
def test_a_seat_gets_a_strong_model_unless_the_note_chooses(properties, expected):
    assert chosen(**properties) == expected


def test_a_provider_of_the_users_own_is_not_asked_for_the_vendors_model():
    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/config.toml").write_text('model_provider = "azure"\n')
    assert chosen(LISTED, adapter="codex", model="our-mini") == "our-mini"
    assert chosen(LISTED, adapter="codex") == ""


def test_opinions_panels_plans_and_meetings_use_it_and_tasks_do_not(world):
    script = f"""
if [ -e .council/TASK.md ]; then echo "$COUNCIL_MODEL" > model.txt; exit; fi
echo "asked $COUNCIL_MODEL" >&2
echo '{{"satisfied": true, "score": 9, "tasks": [{json.dumps(SPLIT)}]}} Verdict: approve'
"""
    world.executor("both", command=["sh", "-c", script], model="small", seat_model="large")
    world.configure(second_opinion=True)
    own = world.task("Own", assigned_to="both", scope="model.txt")
    world.task("Opinion", "touch a", assigned_to="shell", scope="a")
    world.task("Panel", "touch b", assigned_to="shell", scope="b", review="panel")
    meeting(world, procedure="ask", seats="both")
    world.executor("shell", roles="docs")
    world.note("Council/app/Plans/Plan.md").write(new_note({"status": "ready"}, "Do it."))
    world.run()
    assert world.git("show", f"council/{own['id']}:model.txt") == "small"
    said = [log.read_text() for log in world.home.jobs.glob("*/0.err")]
    assert [each for each in said if each.startswith("asked")] == ["asked large\n"] * 4


def test_the_openrouter_chain_seats_three_vendors_at_their_listed_prices():
    seats = chains.built_in_chain("plan-openrouter").note.seats
    models = [Executor(adapter="openrouter", model=seat.partition("=")[2]) for seat in seats]
    assert list(map(vendor_of, models)) == ["deepseek", "google", "openai"]
    assert all(listed_price(Usage(1000, 1000), each.model) for each in models)


def test_doctor_names_a_chains_models_that_are_not_listed(world):
    with ollama.stand_in() as server:
        server.pull("qwen3:8b", "tools")
        server.pull("mistral-nemo:latest", "tools")
        world.executor("local", adapter="ollama", endpoint=server.url, seat_model="gone")
        said = " ".join(world.council("doctor").split())
    assert "chain plan-local: names a model that is not listed: ollama=llama3.1:8b →" in said
    assert "the seat_model gone is not listed" in said
    assert "uses gone for meetings, plans and reviews" in said
