"""Lenses, debate, review and plan."""

import json
from functools import partial

import pytest

from tests.support.seats import mark, meeting, minutes, received, seat, sh
from tests.support.world import NoteFile, commit
from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import finish_step
from vault_council._errors import CouncilError
from vault_council._knowledge.brief import BriefSources
from vault_council._meetings.panel_round import review_round
from vault_council._meetings.rules import criteria_lock
from vault_council._meetings.seating import pick_panel, vendor_of
from vault_council._notes.kinds import Executor
from vault_council._snapshot.command_session import open_session

SUPPORT = {"position": "Support with conditions", "confidence": "high", "reasoning": "Sound."}
OPPOSE = {"position": "oppose", "confidence": "low", "reasoning": "One writer at a time, only."}
SYNTHESIS = {"recommendation": "revise", "next_action": "Measure the writers."}
CODE = "Use `Vec<u8>`, `std::mem` and `x[0]`."
PLEASED = {"score": 9, "satisfied": True}
FINDINGS = [
    {"title": "Off by one", "file": "a.txt:1"},
    {"title": "Old parser leaks", "detail": "See <b>b.txt</b>", "in_scope": False},
]


@pytest.fixture
def world(make_world):
    return make_world()


def by_lens(dissent):
    return sh(f"if told 'Yours is Dissent'; then {dissent}; else echo '{json.dumps(SUPPORT)}'; fi")


def test_a_decision_set_to_assess_is_weighed_and_stays_the_persons_to_accept(world):
    seat(world, "ann", lens=by_lens(f"echo '{json.dumps(OPPOSE)}'"), synthesis=SYNTHESIS)
    decision = world.note("Council/app/Decisions/SQLite.md")
    decision.write("---\nstatus: Assess\n---\nWe keep everything in SQLite.")
    world.run()
    note = world.note("Council/app/Meetings/Assess SQLite.md")
    assert (decision["status"], note["outcome"]) == ("proposed", "revise")
    briefs = {told.whole.partition("# Stage")[0] for told in received(world, "lens")}
    assert (len(received(world, "lens")), len(briefs)) == (5, 1)
    assert "We keep everything in SQLite." in briefs.pop()
    assert "<your-reply>" not in received(world, "synthesis")[0].whole
    text = minutes(world, note).text
    dissent = text.partition("## Dissent")[2].partition("## Seats")[0]
    assert "Dissent (ann)" in dissent
    assert OPPOSE["reasoning"] in dissent
    assert "Sound." not in dissent
    assert "and Chair (ann) share the model of ann." in text


def test_there_is_no_recommendation_without_dissent(world):
    seat(world, "ann", lens=by_lens("exit 1"), synthesis=SYNTHESIS)
    note = meeting(world, procedure="lenses", lenses="security, product")
    world.run()
    assert (note["status"], received(world, "synthesis")) == ("failed", [])
    assert note["why"].startswith("It needs the Dissent lens.")


@pytest.mark.parametrize(
    ("rounds", "outcome", "drafts"), [(None, "no-agreement", 3), (0, "agreed", 4)]
)
def test_a_debate_goes_on_until_agreement_or_its_limit(world, rounds, outcome, drafts):
    free = {"price_in": 0, "price_out": 0}
    seat(world, "ann", free, check={"agree": False, "objections": "Slow."}, check_4={"agree": True})
    seat(world, "bob", free)
    note = meeting(world, procedure="debate", seats="ann, bob", chair="[[bob]]", rounds=rounds)
    world.run()
    assert (note["outcome"], len(received(world, "draft", "bob"))) == (outcome, drafts)
    assert "Slow." in received(world, "draft")[1].new
    assert ("## Dissent" in minutes(world, note).text) == (outcome == "no-agreement")


def test_uncommitted_changes_are_reviewed_less_what_is_never_shared(world):
    commit(world.repo, {".env": "KEY=old"})
    for name, text in {"a.txt": "edited", "new.txt": "fresh", ".env": "KEY=hush"}.items():
        (world.repo / name).write_text(text)
    (world.repo / "b.txt").unlink()
    world.git("add", "new.txt")
    before = world.git("status", "--porcelain")
    seat(world, "ann", {"model": "claude-a"}, review={"satisfied": False, "findings": FINDINGS})
    lists = """echo '{"score": 9, "satisfied": true, "summary": "'$(ls -A) $COUNCIL_EFFORT'"}'"""
    seat(world, "bob", {"model": "gpt-b"}, review=sh(lists))
    seat(world, "cat", {"model": "gpt-c"}, review=PLEASED)
    note = meeting(world, "Review what I just wrote.", procedure="review")
    world.run()
    assert world.git("status", "--porcelain") == before
    assert sorted(told.seat for told in received(world)) == ["ann", "bob"]
    told = received(world)[0].whole
    assert all(line in told for line in ("+edited", "+fresh", "-b"))
    assert "KEY=" not in told
    text = minutes(world, note).text
    for said in ("no score, not satisfied", "9/10, satisfied", "Only 2 of the 3 vendors"):
        assert said in text
    assert "Summary: .council .git a.txt new.txt high" in text
    (task,) = map(NoteFile, world.vault.glob("Council/app/Tasks/*.md"))
    assert (note["outcome"], task["status"]) == ("changes-wanted", "draft")
    assert task.path.stem == "Old parser leaks (M-001)"
    assert "<b>" not in task.text


def test_a_branch_is_reviewed_from_its_fork_and_a_task_never_by_its_author(world):
    for name in ("ann", "bob"):
        seat(world, name, review=PLEASED)
    world.git("switch", "-qc", "topic")
    commit(world.repo, {"topic.txt": "on the topic\n", "deploy.pem": "hush"})
    world.git("switch", "-q", "main")
    commit(world.repo, {"later.txt": "on main since\n"})
    world.task("Greet", "echo hello > hi", "- [ ] It greets warmly", assigned_to="ann")
    meeting(world, name="Topic", procedure="review", branch="topic", seats="ann")
    world.run()
    (told,) = received(world)
    assert "+on the topic" in told.whole
    assert "hush" not in told.whole
    assert "on main since" not in told.whole

    note = meeting(world, "", procedure="review", task="[[Greet]]", seats="ann, bob")
    world.run()
    assert [told.seat for told in received(world)] == ["ann", "bob"]
    assert all(each in received(world)[1].whole for each in ("+hello", "It greets warmly"))
    assert "ann wrote this work, and may not judge it." in minutes(world, note).text


def test_one_round_of_review_can_be_run_with_no_meeting(world):
    seat(world, "ann", review={"satisfied": False, "findings": FINDINGS})
    seat(world, "bob", review=PLEASED)
    seat(world, "cat", review="Looks fine to me.")
    with open_session(world.home) as session:
        catalog = session.snapshot().catalog
        site = ProjectContext(
            repo=world.repo, project=catalog.settings_of("app"), privacy="internal"
        )
        asked = (
            site,
            world.git("rev-parse", "HEAD"),
            catalog.executors,
            "The brief.",
            BriefSources(),
        )

        step = partial(review_round, session.job_runner, "T-001-1-panel", *asked)
        (ann, bob, cat), replies = finish_step(session.job_runner.runner, step)
        assert step() == ([ann, bob, cat], replies)
    assert (ann.score, [each.in_scope for each in ann.findings]) == (None, [True, False])
    assert (bob.score, bob.satisfied, bob.absent) == (9, True, "")
    assert "malformed twice" in cat.absent
    assert (len(received(world)), world.leases()) == (4, set())


def test_a_panel_has_one_seat_for_each_vendor_and_none_for_the_author():
    executors = {
        "author": Executor(adapter="gemini"),
        "codex": Executor(adapter="codex"),
        "copilot": Executor(adapter="copilot", model="gpt-5"),
        "router": Executor(adapter="openrouter", model="anthropic/claude-sonnet-4"),
        "claude": Executor(adapter="claude"),
        "local": Executor(adapter="ollama", model="qwen3:8b"),
        "grok": Executor(adapter="grok"),
    }
    vendors = {name: vendor_of(each) for name, each in executors.items()}
    assert pick_panel(vendors, ["author"]) == ["codex", "router", "local"]


def grades(*met):
    return {
        "grades": [{"criterion": n, "met": each, "why": "See."} for n, each in enumerate(met, 1)]
    }


def test_a_plan_goes_from_questions_to_a_locked_handoff(world):
    other = r"""$(printf '%s' "$prompt" | sed -n 's/^<proposal member="\(.\)">$/\1/p')"""
    position = f"""{{"member": "'{other}'", "stance": "object", "why": "Too | big"}}"""
    shared = {
        "debate": sh(f"""echo '{{"positions": [{position}]}}'"""),
        "stand": {"stand": "amend", "why": "Fair."},
    }
    seat(
        world,
        "ann",
        questions={"questions": [{"question": "Which OS?", "default": "Linux", "options": "Mac"}]},
        criteria={"criteria": ["It names std::fs", "It has a way back"]},
        build_2=f"Second plan. {CODE}\n\n## Criteria\n\n1. Anything goes",
        **shared,
    )
    seat(world, "bob", grade=grades(True, False), grade_2=grades(True, True), **shared)
    note = meeting(world, "Ship it.", procedure="plan", seats="ann, bob")
    world.run()
    (question,) = world.inbox("question")
    assert (note["status"], note["why"]) == ("running", "Waiting for 1 in the inbox.")
    assert "The default is: Linux" in question.text
    assert "**Question:** Which OS?" in world.note("Council/app/Board.md").text
    question.tick("Mac")
    world.run()
    assert note["why"] == "Agreed: 1 of 1 reviewers accept round 2."
    assert "The person answers: Mac" in received(world, "criteria")[0].new
    assert f"{mark('ann')} proposal" not in received(world, "proposal", "bob")[0].whole
    assert "Met: no" in received(world, "build")[1].new
    assert received(world, "grade", "ann") == []
    assert "| ann | object | bob | Too \\| big |" in minutes(world, note).text
    (plan,) = map(NoteFile, world.vault.glob("Council/app/Plans/*.md"))
    assert (plan["status"], "Second plan." in plan.text) == ("draft", True)

    handoff, locked = world.note("Council/app/Minutes/M-001 handoff 1.md"), minutes(world, note)
    assert locked["fingerprint"] in world.council("check-lock", handoff.path)
    assert criteria_lock.check(handoff.text.replace("\n", "\r\n"), locked["fingerprint"])
    with pytest.raises(CouncilError, match="not the one expected"):
        criteria_lock.check(handoff.text, "sha256:00")
    handoff.replace("2. It has a way back", "2. It may have a way back")
    assert "have changed" in world.council("check-lock", handoff.path, ok=False)

    exact = world.note("Council/app/Minutes/M-001 handoff 1.txt")
    assert "M-001 handoff 1.txt|the exact copy]]" in handoff.text
    assert (CODE in exact.text, "1. It names std::fs" in exact.text) == (True, True)
    assert criteria_lock.check(exact.text, locked["fingerprint"])
    plan.set(status="ready", assigned_to="ann")
    world.run()
    prompts = [log.read_text() for log in world.home.jobs.glob("P-001-*/0.err")]
    assert prompts
    assert all(CODE in each and "\u200b" not in each for each in prompts)


def test_one_fault_is_filed_once_and_later_reviewers_are_told_of_it(world):
    wordings = {
        "ann": {"title": "SQL injection in find()", "file": "b.txt:1"},
        "bob": {"title": "The query is built by formatting", "file": "b.txt:1"},
        "cat": {"title": "find() allows SQL injection"},
    }
    for name, finding in wordings.items():
        seat(world, name, review=PLEASED | {"findings": [finding | {"in_scope": False}]})
    world.task("Raise salaries", status="draft", privacy="local-only")
    meeting(world, procedure="review", files="a.txt", seats=list(wordings))
    world.run()
    (filed,) = map(NoteFile, world.vault.glob("Council/app/Tasks/*(M-001).md"))
    assert all(each["title"] in filed.text for each in wordings.values())
    meeting(world, name="Again", procedure="review", files="a.txt", seats="ann")
    world.run()
    told = received(world)[-1].whole.partition("## Already filed")[2]
    assert ("- SQL injection in find() (M-001)" in told, "salaries" in told) == (True, False)
