"""Slips of form that keep a reply's meaning, and replies that contradict themselves."""

import json

import pytest

from tests.replies.score import form_for, matches
from tests.replies.test_typed_replies import GRADED, NO, OBJECTS, STEP, YES, fields_of
from vault_council._replies.opinion import opinion_in
from vault_council._replies.prose import denial_in

TWO = {"agree": False, "objections": ["Slow", "Big"]}
TASKS = json.dumps({"tasks": [STEP, STEP | {"key": "b", "scope": ["b"]}]})
BOTH = {"tasks": [{"key": "a"}, {"key": "b"}]}
LISTED = "1. **A**\n   - Scope: `a`, `c`\n   - Criteria: Works\n2. **B**\n   - Scope: b\n"


@pytest.mark.parametrize(
    ("kind", "text", "meaning"),
    [
        ("verdict", json.dumps(NO), OBJECTS),
        ("verdict", json.dumps({"agree": False, "objections": '["Slow", "Big"]'}), TWO),
        ("verdict", 'agree = false\nobjections = [\n  "Slow",\n  "Big"\n]', TWO),
        ("verdict", "<agree>no</agree><objection>Slow</objection><objection>Big</objection>", TWO),
        (
            "verdict",
            "<r><agree>no</agree><objections><o>Slow</o><o>Big</o></objections></r>",
            TWO,
        ),
        ("verdict", "| Field | Value |\n|--|--|\n| Agree | No |\n| Objections | Slow |", OBJECTS),
        ("verdict", "I don't agree with the draft.\n\n- Slow\n- Big", TWO),
        ("verdict", "I disagree. It is slow.", {"agree": False, "objections": {"count": 1}}),
        ("verdict", "Yes, I agree. No objections.", {"agree": True}),
        (
            "verdict",
            f"I couldn't agree more, and I don't agree with B's doubt.\n{YES}",
            {"agree": True},
        ),
        (
            "verdict",
            '{"agree": false, "objections": ["None. But it is slow"]}',
            {"objections": True},
        ),
        ("verdict", '{"agree": false, "objection_1": "Slow", "objection_2": "Big"}', TWO),
        ("verdict", '"agree": false, "objections": ["Slow", "Big"]', TWO),
        ("verdict", "**DISAGREE**\n\n1. Slow\n2. Big", TWO),
        ("verdict", "> agree: false\n> objections: Slow", OBJECTS),
        ("verdict", json.dumps({"name": "reply", "arguments": NO}), OBJECTS),
        ("verdict", r'{"agree": false, "objections": ["a\d+"]}', {"objections": [r"a\d+"]}),
        ("review", "Score: 4/10. Not satisfied.", {"score": 4, "satisfied": False}),
        (
            "review",
            "Score: 4 | Satisfied: no\n## Findings\n### A\nx\n### B",
            {"findings": [{}, {}]},
        ),
        ("lens", "Position: oppose (confidence: 8/10)", {"confidence": "high"}),
        ("judge", "My ranking is B, then A. B is tidy.", {"ranking": ["B", "A"]}),
        ("judge", "| Rank | Entry |\n|--|--|\n| 2 | A |\n| 1 | B |", {"ranking": ["B", "A"]}),
        ("grades", '{"grades": [true, true, false, false]}', GRADED),
        ("questions", "I have no questions; the goal is clear.", {"questions": []}),
        ("stand", "I'm keeping my proposal. It is simple.", {"stand": "keep"}),
        ("stand", "**Amend.** Add an index.", {"stand": "amend", "amendment": True}),
        ("stand", '{"stand": "keep", "amendment": "None - it stands"}', {"amendment": False}),
        ("split", TASKS[:-2] + "}", BOTH),
        ("split", f"```json\n{TASKS[:-1]}\n```", BOTH),
        (
            "split",
            LISTED + "   - Criteria: Works",
            {"tasks": [{"scope": ["a", "c"]}, {"title": "B"}]},
        ),
    ],
)
def test_a_slip_of_form_keeps_its_meaning(kind, text, meaning):
    fields = fields_of(kind, text)
    assert isinstance(fields, dict), fields
    assert matches(meaning, fields), fields


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("verdict", f"{YES}\n\nTo be clear, I cannot sign this."),
        ("verdict", '{"agree": true, "objections": ["I cannot sign this, as it is slow."]}'),
        ("verdict", '{"agree": true, "verdict": "reject"}'),
        ("verdict", "## Agree\nYes\nbut only with a backup"),
        ("verdict", "Yes, I agree. No objections. The locking is broken."),
        ("verdict", "Yes, I agree. No objections"),
        ("verdict", "No, I have nothing to add."),
        ("review", '{"satisfied": true, "score": 8}\n\nDo not merge until it has tests.'),
        ("stand", "I keep my proposal. On reflection, I withdraw it."),
        ("stand", "I withdraw mine if B adds tests."),
        ("split", TASKS[:-2]),
        ("split", f"```json\n{TASKS[:-2]}"),
        ("split", LISTED + "   - Criteria: Works\n3. **C"),
    ],
)
def test_a_doubtful_reply_is_not_read(kind, text):
    assert isinstance(fields_of(kind, text), str)


def test_the_reason_for_having_no_objection_is_kept():
    said = "None - the draft matches my answer."
    result = form_for("verdict-1.md").read(json.dumps({"agree": True, "objections": [said]}))
    assert result.value.objections == ()
    assert said in result.remarks


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("It is tidy.\n\n**Recommendation:** Approve", "approve"),
        ("Verdict: approve. But only once it has tests.", ""),
        ("It loses data, so do not merge it.\n\nVerdict: approve", ""),
    ],
)
def test_an_approval_must_be_meant(text, verdict):
    assert opinion_in(text) == verdict


@pytest.mark.parametrize(
    ("summary", "denies"),
    [
        ("I added the cap. Two tests still fail.", True),
        ("I couldn\u2019t finish the migration.", True),
        ("The test failed before, and passes now. I did not touch the docs.", False),
        ("No changes were made to the API. We do not merge the lists.", False),
        ("It prints:\n```\n2 tests still fail\n```", False),
    ],
)
def test_a_summary_may_deny_its_status(summary, denies):
    assert bool(denial_in(summary)) == denies
