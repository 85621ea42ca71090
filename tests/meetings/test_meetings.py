"""What holds for a meeting by any procedure."""

import json
import re

import pytest

from tests.support.seats import mark, meeting, minutes, received, seat, sh
from tests.support.world import commit, wait_for
from vault_council._calls.rules.usage import live_spends
from vault_council._errors import CouncilError
from vault_council._meetings import commands as meeting_commands
from vault_council._reporting.rules.savings import savings
from vault_council._snapshot.command_session import open_session

AGREE = {"agree": True}
ONE_DOLLAR = {"price_in": 0, "price_out": 250}  # for a reply of 4000 tokens


@pytest.fixture
def world(make_world):
    return make_world()


def seats(world, *names, settings=None, **replies):
    for name in names:
        seat(world, name, settings, **replies)


def test_answers_are_blind_inert_and_side_by_side_and_count_in_the_ledger(world):
    world.note("Spec.md").write("It must work offline. %% a private aside %%")
    world.note("Salaries.md").write("---\nprivacy: local-only\n---\nAnn earns most.")
    seat(world, "ann", {"model": "gpt-a"}, answer="Use ![[Salaries]] <% tp.run() %>\n- [x] Send")
    seat(world, "bob", {"model": "gpt-b", "privacy": "local-only"})
    note = meeting(world, "See [[Spec]] and [[Salaries]].", seats="Ann, bob", procedure="Compare")
    world.run()
    first, second = received(world)
    assert first.whole == second.whole
    assert "It must work offline." in first.whole
    assert not re.search("earns most|private aside|words-", first.whole)
    assert (note["id"], note["status"], note["outcome"]) == ("M-001", "done", "answered")
    text = minutes(world, note).text
    assert mark("bob") in text
    assert "ann and bob share the vendor openai." in text
    assert not re.search(r"!\[\[|<%|\[x\]", text)

    with open_session(world.home) as session:
        facts = session.snapshot().facts
    assert sorted((each.kind, each.executor) for each in live_spends(facts)) == [
        ("meeting", "ann"),
        ("meeting", "bob"),
    ]
    assert savings(facts, ["app"]).total.calls == 2

    note.set(attempt=None, status="ready")  # as sync brings back an old version
    world.run()
    assert (note["status"], len(received(world))) == ("done", 2)


def test_judges_see_no_name_not_their_own_work_and_each_an_order_of_their_own(world):
    names = ["annika", "bobbie", "carlos", "dmitri"]
    seats(world, *names, check=AGREE)
    note = meeting(world, procedure="debate", seats=names)
    world.run()
    assert note["outcome"] == "agreed"
    orders = []
    for told in received(world, "critique"):
        orders.append(re.findall(r"words-\w+", told.new))
        assert sorted(orders[-1]) == [mark(name) for name in names if name != told.seat]
    pairs = {(a, b) for order in orders for at, a in enumerate(order) for b in order[at + 1 :]}
    assert any((b, a) in pairs for a, b in pairs)
    for told in received(world):
        assert not re.search("|".join(names), told.whole)
        assert mark(told.seat) not in told.new
    assert [told.seat for told in received(world, "draft")] == ["annika"]
    assert sorted(told.seat for told in received(world, "check")) == names[1:]


def test_a_failed_seat_is_not_convened_and_a_malformed_reply_is_asked_for_once_more(world):
    seat(world, "ann")
    fixed = sh("""told 'could not be used' && echo '{"agree": true}' || echo 'Fine by me'""")
    seat(world, "bob", check=fixed)
    seat(world, "cat", check="Never JSON")
    tired = seat(world, "dan", answer=sh("exit 75"))
    seat(world, "spare")
    note = meeting(world, procedure="debate", seats=["ann", "bob", "cat", "dan", "ghost"])
    world.run()
    assert note["why"] == (
        "No agreement: 1 of 2 reviewers accept round 1."
        " Could not be read: cat. Not convened: ghost, dan."
    )
    assert "cat, at the stage check\n> Never JSON" in minutes(world, note).text
    assert [len(received(world, "check", name)) for name in ("bob", "cat", "dan")] == [2, 2, 0]
    assert received(world, by="spare") == []
    assert "dan is out of quota" in minutes(world, note).text
    assert tired["cooldown_until"]


def test_a_dry_run_calls_nothing_and_the_cap_is_never_passed(world):
    seats(world, "ann", "bob", "cat", settings=ONE_DOLLAR, check=AGREE)
    note = meeting(world, procedure="debate", seats="ann, bob, cat", dry_run=True, max_usd="$4.50")
    world.run()
    assert "36 calls and an estimated $36.00" in note["why"].replace("\u200b", "")
    assert list(world.home.jobs.glob("*")) == []

    note.set(status="ready", dry_run=None)
    world.run()
    assert (note["status"], note["outcome"], len(received(world))) == ("failed", "capped", 4)

    note.set(status="ready", max_usd=12)
    world.run()
    assert (note["outcome"], len(received(world))) == ("agreed", 12)
    assert len(minutes(world, note)["calls"]) == 8


def hold_in(world, stage):
    """The seat waits at that stage until the file returned exists."""
    go = world.folder / "signals/go"
    go.parent.mkdir()
    world.configure(sandbox_read=[str(go.parent)])
    return go, {stage: sh(f"until [ -e '{go}' ]; do sleep 0.05; done; echo Late")}


def test_a_kill_mid_meeting_repeats_no_call(world):
    go, holds = hold_in(world, "critique")
    seat(world, "ann")
    seat(world, "bob", check=AGREE, **holds)
    note = meeting(world, procedure="debate", seats=["ann", "bob"])
    with world.watching() as daemon:
        wait_for(lambda: len(received(world, "critique")) == 2, lambda: note.text)
        daemon.kill()
    go.touch()
    world.run()
    calls = [(told.seat, told.stage) for told in received(world)]
    assert (note["outcome"], len(calls), len(set(calls))) == ("agreed", 8, 8)


def test_a_cancelled_meeting_stops_and_resumes_without_paying_again(world):
    go, holds = hold_in(world, "critique")
    seat(world, "ann")
    seat(world, "bob", check=AGREE, **holds)
    note = meeting(world, procedure="debate", seats=["ann", "bob"])
    with world.watching():
        wait_for(lambda: received(world, "critique", "bob"), lambda: note.text)
        with open_session(world.home) as session:
            meeting_commands.cancel(session, "m-001")
        world.wait(note, status="cancelled", outcome="cancelled")
    assert received(world, "reply") == []
    go.touch()
    note.set(status="ready")
    world.run()
    assert (note["outcome"], len(received(world, "answer"))) == ("agreed", 2)


def test_the_person_and_the_caller_can_take_seats(world):
    seat(world, "ann")
    with open_session(world.home) as session:
        terms = {"seats": ["ann", "me", "caller"]}
        id_ = meeting_commands.convene(session, "Pick ![[Secret]] `$= dv.x`", terms, title="Pick")
    assert "![[" not in world.note("Council/app/Meetings/Pick.md").text
    world.run()
    with open_session(world.home) as session:
        waiting = meeting_commands.result(session, id_, "internal").waiting
        assert sorted(each.seat for each in waiting) == ["caller", "me"]
        assert all("Pick ![[Secret]]" in each.text for each in waiting)
        assert mark("ann") not in waiting[0].text
        with pytest.raises(CouncilError, match="no reply from me"):
            meeting_commands.join(session, id_, "I speak for the person.", "me")
        assert meeting_commands.join(session, id_, "Files.\n\n## Really") == "caller"
    mine = next(each for each in world.inbox("question") if each["seat"] == "me")
    mine.set(answer="A database.")
    world.run()
    with open_session(world.home) as session:
        found = meeting_commands.result(session, id_, "internal")
        assert meeting_commands.result(session, id_, "public").minutes == ""
    assert (found.status, mine["status"]) == ("done", "answered")
    assert all(words in found.minutes for words in ("A database.", "## Really", mark("ann")))


def test_a_local_only_meeting_reaches_only_cleared_seats(world):
    seat(world, "cloud")
    seat(world, "local", {"privacy": "local-only"})
    note = meeting(world, seats="cloud, local, caller", privacy="local-only")
    world.run()
    assert [told.seat for told in received(world)] == ["local"]
    assert (minutes(world, note)["privacy"], world.inbox("question")) == ("local-only", [])
    with open_session(world.home) as session:
        assert "too private" in meeting_commands.result(session, "Store", "internal").why


def test_named_files_come_with_log_and_blame_and_settings_reach_the_seat(world):
    commit(world.repo, {"src/c.py": "old = 1\n", ".env": "KEY=hush"}, "Add the counter")
    (world.repo / "src/c.py").write_text("new = 2\n")
    (world.repo / "a.txt").write_text("not asked about\n")
    shows = "echo $COUNCIL_MODEL $COUNCIL_EFFORT $COUNCIL_REPLY_TOKENS; cat a.txt .council/log.txt"
    seat(world, "ann", answer=sh(f"{shows} .council/blame/src/c.py.txt"))
    terms = {"model": "big", "effort": "low", "reply_tokens": "2k", "skill": "audit"}
    note = meeting(world, procedure="ask", files="src/*.py", **terms)
    hidden = meeting(world, name="Hidden", files=".env")
    world.run()
    (told,) = received(world)
    assert '<file path="src/c.py">\nnew = 2' in told.whole
    assert "skill named audit" in told.whole
    text = minutes(world, note).text
    assert all(each in text for each in ("big low 2000", "Add the counter", "1) new = 2"))
    assert "not asked about" not in text + told.whole
    assert hidden["why"].startswith(".env is not in the repo, or is ignored, or is never shared.")


def test_own_setup_waits_for_allow(world):
    seat(world, "ann")
    note = meeting(world, own_setup=True)
    world.run()
    assert (note["status"], received(world)) == ("ready", [])
    assert "own_setup: true" in world.council("allow", "--yes")
    world.run()
    assert note["status"] == "done"
    note.append(" And now another thing.").set(status="ready")
    world.run()
    assert "`own_setup` needs `council allow`" in note["why"]


def test_bad_input_is_explained_in_the_note(world):
    seat(world, "ann")
    world.note("Council/Chains/Broken.md").write("## Vote\n```yaml\nreply: poem\n```\nVote.")
    expected = {
        "There is no procedure seance. Use one of ask, broken": {"procedure": "seance"},
        "in the stage vote, `reply` is invalid": {"chain": "[[Broken]]"},
        "`rounds` is invalid": {"rounds": "many"},
        "`seats` is invalid": {"seats": "ann=--yolo"},
        "It needs 2 of its seats, and has 1.": {"procedure": "debate"},
        "no commit on the branch nope": {"procedure": "review", "branch": "nope"},
        "no uncommitted change": {"procedure": "review"},
        "There is no task T-9": {"procedure": "review", "task": "T-9"},
        "at least one lens besides Dissent": {"procedure": "lenses", "lenses": "dissent"},
        "ann keeps no conversations": {"continues": "0123456789"},
        "names bob, which has no seat": {"continues": "bob=0123456789"},
    }
    notes = [meeting(world, name=f"Bad {n}", **each) for n, each in enumerate(expected.values())]
    world.run()
    for why, note in zip(expected, notes, strict=True):
        assert why in note["why"]
    assert received(world) == []


def test_a_chain_in_the_vault_overrides_ours(world):
    seat(world, "ann")
    chain = "---\nseats: ann\n---\n## Haiku\n\nAnswer in verse, round $round. {{ 7 * 7 }} $5"
    world.note("Council/Chains/compare.md").write(chain)
    meeting(world)
    world.run()
    assert "Answer in verse, round 1. {{ 7 * 7 }} $5" in received(world, "haiku")[0].whole


def test_the_chains_are_listed_with_what_they_lack_and_their_price(world):
    seats(world, "ann", "bob", settings=ONE_DOLLAR)
    with open_session(world.home) as session:
        offers = {each.name: each for each in meeting_commands.chain_offers(session)}
    runnable = {name for name, each in offers.items() if each.can_run}
    assert runnable == {"ask", "compare", "debate", "lenses", "plan", "review"}
    assert (offers["debate"].calls, offers["debate"].worst_usd) == (24, 24)
    assert "ollama is no executor" in offers["plan-local"].why
    assert {"plan-subscriptions", "plan-openrouter", "plan-premium"} < offers.keys()


def test_the_commands_hold_a_meeting_and_follow_it_up(world):
    seat(world, "ann")
    asked = json.loads(world.council("compare", "Which?", "--seats", "ann,me", "--json"))
    assert (asked["status"], asked["waiting"][0]["seat"]) == ("running", "me")
    with world.watching():
        assert "Mine." in world.council("join", asked["id"], "Mine.")
    printed = world.council("ask", "And why?", "--follow-up", asked["id"])
    assert "And why?" in printed
    assert "Which?" not in printed.partition("# A follow-up")[2]
    first, second = received(world)
    assert second.whole.startswith(first.whole.strip())
    assert "And why?" in second.new
    assert "1 in the inbox" in world.council("result", asked["id"])
    assert "no procedure" in world.council("convene", "Why?", "-p", "seance", ok=False)


def test_the_demo_holds_a_scripted_debate(world):
    printed = world.council("demo", "--meeting")
    assert printed.startswith("The seats are scripted")
    assert "No agreement: 1 of 2 reviewers accept round 2." in printed
