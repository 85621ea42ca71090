"""A checklist or a planner's reply becomes steps."""

import json

import pytest

from vault_council._core.facts import PlanForm
from vault_council._plans.rules import parse
from vault_council._plans.rules.match_steps import match
from vault_council._plans.rules.split_reply import PlanStep, split_form
from vault_council._replies.form import Unreadable
from vault_kit.body import Body


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("- [ ] One\n- [ ] Two\n", PlanForm.CHECKLIST),
        ("- [ ] Only this\n", PlanForm.CHECKLIST),
        ("Some prose. " * 20 + "\n\n- [ ] Ask\n", PlanForm.PROSE),
        ("## Acceptance criteria\n\n- [ ] Fast\n- [ ] Small\n", PlanForm.PROSE),
        ("x" * (parse.MAX_PLAN_CHARACTERS + 1), PlanForm.TOO_LONG),
    ],
    ids=["items", "one item", "a stray box", "criteria", "too long"],
)
def test_the_form_of_a_plan(text, form):
    assert parse.form_of(Body(text)) is form


def test_open_items_become_steps_with_what_is_nested_under_them():
    text = f"- [ ] One\n    - [ ] Detail\n- [x] Done\n- [ ] One\n- [ ] {'word ' * 30}\n"
    proposal = parse.proposal_of_checklist(Body(text))
    first, repeat, long = proposal.tasks
    assert (first.body, repeat.title, len(proposal.closed)) == ("One\n\n- [ ] Detail", "One", 1)
    assert long.title == ("word " * 14).strip()


def test_steps_may_share_what_is_always_in_scope():
    reply = json.dumps({"tasks": [step(key, scope=[key, "CHANGES.md"]) for key in "ab"]})
    for always, is_refused in (((), True), (("CHANGES.md",), False)):
        form = split_form([], [], may_overlap=False, always_in_scope=always)
        assert isinstance(form.read(reply), Unreadable) == is_refused


def step(key, **changes):
    return {"key": key, "title": key, "scope": [key], "criteria": ["Works"]} | changes


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"tasks": [step("a"), step("b", depends_on="old")]}, None),
        ({"tasks": [step("a"), step("b", scope="a", depends_on="a")]}, None),
        ({"questions": [{"question": "Which?"}]}, None),
        ("Prose.", "no JSON"),
        ({"tasks": [{"key": "a"}]}, "tasks[0].title"),
        ({"tasks": []}, "from 1 to 100"),
        ({"tasks": [step("a", cites="Secret.md")]}, "was not given"),
        ({"tasks": [step("a"), step("b", scope="a")]}, "overlap"),
        ({"tasks": [step("a", depends_on="b"), step("b", depends_on="a")]}, "cycle"),
    ],
)
def test_a_planners_reply_is_validated(reply, fault):
    result = split_form([], ["old"], may_overlap=False).read(json.dumps(reply))
    faults = result.faults if isinstance(result, Unreadable) else ()
    assert [fault in each for each in faults] == ([True] if fault else [])


def test_a_reworded_step_is_the_same_task_and_a_similar_one_is_not():
    titles = {"same": "Ship", "new1": "Write the user guide", "new2": "Test B"}
    steps = [PlanStep(key=key, title=title) for key, title in titles.items()]
    existing = {"same": "Release", "old1": "Write the guide", "old2": "Test A"}
    assert match(steps, existing) == {"same": "same", "new1": "old1"}


@pytest.mark.parametrize(
    ("title", "started", "is_same"),
    [
        ("Add a metrics page for caching", False, False),
        ("Add a metrics page for caching", True, False),
        ("Add caching tests", False, True),
        ("Add caching tests", True, False),
        ("add cacheing", True, True),
    ],
)
def test_new_work_is_not_taken_for_a_task_that_shares_its_words(title, started, is_same):
    steps = [PlanStep(key="new", title=title)]
    matched = match(steps, {"old": "Add caching"}, started=["old"] if started else [])
    assert matched == ({"new": "old"} if is_same else {})
