"""Races, and review by a panel."""

import json
import re

from tests.support.seats import meeting, received, seat
from tests.support.world import wait_for
from vault_council._executors.rules.trust import events_of
from vault_council._snapshot.command_session import open_session

# As a judge it prefers whichever entry says "best", and leaves its prompt in its log.
JUDGE = r"""[ -e .council/TASK.md ] || { tee /dev/stderr | awk '
    /^# Entry/ { entry = $3; all[++n] = entry } /^\+best/ { best = entry }
    END { printf "{\"ranking\": ["; first = 1
          if (best) { printf "\"%s\"", best; first = 0 }
          for (i = 1; i <= n; i++) if (all[i] != best) {
              printf "%s\"%s\"", first ? "" : ",", all[i]; first = 0 }
          print "], \"reason\": \"It reads well.\"}" }'; exit; }
"""


def racer(world, name, work, **settings):
    done = r"printf -- '---\nstatus: done\ntokens_in: 10\n---\nDone.' > .council/REPORT.md"
    return world.executor(name, command=["sh", "-c", f"{JUDGE}{work}; {done}"], **settings)


def judges_prompts(world):
    return [log.read_text() for log in world.home.jobs.glob("*-judge*/0.err")]


def test_gates_filter_a_blind_judge_ranks_and_the_person_may_pick_another(make_world):
    world = make_world()
    world.configure(gates="! grep broken c", setup="true")
    together = "touch .council/holding; until [ -e .council/go ]; do sleep 0.05; done"
    for name, text in {"alpha": "broken", "bravo": "plain", "charlie": "best\\nby far"}.items():
        racer(world, name, f"{together}; printf '{text}\\n' > c")
    task = world.task("Write", race=3)
    with world.watching():
        for entrant in "abc":
            world.wait_until_holding(f"T-001.{entrant}")
        for entrant in "abc":
            world.let_go(f"T-001.{entrant}")
        world.wait(task, status="review", executor="charlie")
    (prompt,) = judges_prompts(world)  # alpha, whose entry is out, judges the others
    assert not re.search("alpha|bravo|charlie|broken", prompt)
    report = world.report(task)
    assert "| alpha | gates-failed |" in report.text
    assert "ranked charlie > bravo" in report.text
    assert json.loads(world.council("savings", "--json"))["total"]["tokens"] == 30

    report.tick("Pick bravo")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert "+plain" in world.report(task).text
    world.merge(task)
    assert (world.repo / "c").read_text() == "plain\n"
    assert "Council-Executor: bravo" in world.git("log", "-1")
    assert not world.leases()
    world.task("Next", status="draft")
    why = world.council("why", "Next")
    assert "bravo is chosen" in why
    assert "charlie has a worse record" in why


def test_when_all_survive_each_judges_only_the_others(make_world):
    world = make_world()
    for name, text in {"alpha": "one", "bravo": "best", "charlie": "three"}.items():
        racer(world, name, f"echo {text} > c")
    task = world.task("Write", race=4)
    world.run()
    shown = {
        frozenset(re.findall(r"^\+(\w+)", each, re.MULTILINE)) for each in judges_prompts(world)
    }
    assert shown == {frozenset(p) for p in (("one", "best"), ("one", "three"), ("best", "three"))}
    assert task["executor"] == "bravo"
    assert "Only 3 of the 4" in world.report(task).text


def test_with_no_survivor_one_goes_on_alone_and_a_cancel_stops_every_entrant(make_world):
    world = make_world()
    world.configure(gates="test ! -e c -o -e fixed")
    racer(world, "alpha", "grep -q Earlier .council/TASK.md && touch fixed; touch c")
    cached = racer(world, "bravo", "exit 75")
    task = world.task("Write", race=2)
    world.run()
    assert (task["status"], task["attempt"], bool(cached["cooldown_until"])) == (
        "review",
        "2",
        True,
    )

    for name in ("alpha", "bravo"):
        racer(world, name, "touch d .council/holding; sleep 600")
    with world.watching():
        task.set(status="ready")
        world.wait_until_holding("T-001.a")
        world.wait_until_holding("T-001.b")
        world.wait(task, attempt="3")
        task.set(status="cancelled")
        world.wait(world.report(task), outcome="cancelled")
        wait_for(lambda: not world.leases())
    assert "d" in world.files_on("council/T-001")


def verdict(score, *findings):
    return {
        "score": score,
        "satisfied": not any(f.get("in_scope", True) for f in findings),
        "findings": findings,
    }


def test_a_panel_sends_findings_back_until_it_is_satisfied(world):
    unhappy = json.dumps(verdict(4, {"title": "NO-CHECK"}, {"title": "Old bug", "in_scope": False}))
    picky = f"if [ -e checked ]; then echo '{json.dumps(verdict(9))}'; else echo '{unhappy}'; fi"
    seat(world, "one", {"model": "gpt-5", "roles": "review"}, review={"sh": picky})
    seat(world, "two", {"model": "gemini-3", "roles": "review"}, review={"satisfied": True})
    task = world.task("Write", "touch c; told NO-$(echo CHECK) && touch checked", review="panel")
    world.run()
    assert (task["status"], task["attempt"], world.report(task, 1)["outcome"]) == (
        "review",
        "2",
        "revise",
    )
    text = world.report(task).text
    assert "| one | 4/10, not satisfied | 9/10, satisfied |" in text
    assert "| two | no score, satisfied | no score, satisfied |" in text
    assert "Only 2 of three vendors" in text
    assert world.note("Council/app/Tasks/Old bug (T-001).md")["status"] == "draft"
    assert {each.seat for each in received(world)} == {"one", "two"}
    first, second = received(world, by="one")
    assert ("Old bug" in first.whole, "- Old bug (T-001)" in second.whole) == (False, True)


def test_at_the_round_limit_the_person_decides(world):
    seat(world, "one", {"roles": "review"}, review=verdict(2, {"title": "Never good"}))
    task = world.task("Write", "echo x >> c", review="Panel", review_rounds=2)
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert "Not satisfied, on the panel: one" in world.report(task).text


def test_a_finished_entry_is_gated_at_once_and_outlasts_a_cancel(make_world):
    world = make_world()
    world.configure(gates="true")
    racer(world, "alpha", "echo half > c; sleep 600")
    racer(world, "bravo", "echo whole > c")
    racer(world, "charlie", "true")
    task = world.task("Write", race=3)
    with world.watching():
        wait_for(lambda: "alpha at work, in a race" in str(task["why"]) and task["attempt"])
        task.set(status="cancelled")
        world.wait(world.report(task), outcome="cancelled")
    assert world.git("show", "council/T-001:c") == "whole"


def test_a_sloppy_objection_counts_and_one_in_prose_is_shown(world):
    sloppy = {"score": "3/10", "satisfied": False, "findings": ["It drops rows"]}
    seat(world, "one", {"model": "gpt-5", "roles": "review"}, review=sloppy)
    seat(world, "two", {"model": "gemini-3", "roles": "review"}, review="I OBJECT to this.")
    task = world.task("Write", "touch c", review="panel", review_rounds=1)
    world.run()
    for shown in (
        "3/10, not satisfied",
        "It drops rows",
        "I OBJECT",
        "Could not be read, on the panel: two",
    ):
        assert shown in world.report(task).text


def test_a_meeting_that_failed_on_its_replies_asks_again(make_world):
    world = make_world()
    seat(world, "one", review="Prose.")
    held = meeting(world, procedure="review", files="a.txt")
    world.run()
    assert held["status"] == "failed"
    seat(world, "one", review=verdict(9))
    held.set(status="ready")
    world.run()
    assert held["outcome"] == "satisfied"


def test_a_race_with_no_readable_ranking_has_no_winner_until_one_is_picked(make_world):
    world = make_world()
    world.configure(merge="auto", gates="true")
    racer(world, "alpha", "echo stub > c")
    racer(world, "bravo", "seq 5 > c")
    world.executor("judge", command=["echo", "Both have merit."], roles="review")
    task = world.task("Write", race=2)
    world.run()
    report = world.report(task)
    assert (task["status"], report["no_winner"]) == ("review", "true")
    assert "no winner" in task["why"]
    assert "> [!question] The race has no winner" in report.text
    for shown in ("> Both have merit.", "- [ ] Pick alpha", "- [ ] Pick bravo"):
        assert shown in report.text
    with open_session(world.home) as session:
        assert list(events_of(session.snapshot().facts.tasks["T-001"])) == []

    report.tick("Pick alpha")  # the one whose changes are shown
    world.run()
    assert (task["attempt"], world.report(task)["no_winner"]) == ("2", None)
    assert world.report(task)["picked"] == "alpha"
