"""Variants of typed replies that the corpus lacks, and those that must not be read."""

import json

import pytest

from tests.replies.score import form_for, matches, read
from vault_council._core.wording import CUT_OFF
from vault_council._plans.rules.split_reply import split_form
from vault_council._replies.form import Unreadable
from vault_council._replies.opinion import opinion_in

YES, NO = '{"agree": true, "objections": []}', '{"agree": false, "objections": ["Slow"]}'
AGREES, OBJECTS = {"agree": True}, {"agree": False, "objections": ["Slow"]}
B_FIRST = {"ranking": ["B", "A"]}
GRADED = {"grades": [{"criterion": n, "met": n < 3} for n in (1, 2, 3, 4)]}
PLACED = {"positions": [{"member": "B", "stance": "support"}, {"member": "C", "stance": "object"}]}
STEP = {"key": "a", "title": "A", "scope": ["a"], "criteria": ["Works"]}


def fields_of(kind, text):
    return read({"prompt": "judge-2.md" if kind == "judge" else f"{kind}-1.md", "text": text})


@pytest.mark.parametrize(
    ("kind", "text", "meaning"),
    [
        ("verdict", f'{NO}\n\nAn empty config is `{{}}`, or {{"a": 1}}.', OBJECTS),
        ("verdict", f"\ufeff```json\r\n{NO}\r\n```\r\n", OBJECTS),
        ("verdict", '{agree: false, // see below\n objections: ["Slow",],}', OBJECTS),
        ("verdict", '{"agree": false, /* no */ "objections": {"1": "Slow"}}', OBJECTS),
        ("verdict", f'{{"verdict": {NO}}}', OBJECTS),
        ("verdict", f'{{"member": "B", "stage": "check", "reply": {NO}}}', OBJECTS),
        ("verdict", f"[{NO}]", OBJECTS),
        ("verdict", f"<your-reply>{NO}</your-reply>", OBJECTS),
        ("verdict", f"Maybe {YES}\n</think>\n{NO}", OBJECTS),
        ("verdict", f'I see {{"broken here.\n\n{NO}', OBJECTS),
        ("verdict", '{"agree": false, "objections": ["Slow"], "no', OBJECTS),
        ("verdict", "## Verdict\n\n- **Agree:** No\n- **Objections:**\n  1. Slow", OBJECTS),
        ("verdict", "agree: no, since it is slow\nobjection: Slow", OBJECTS),
        ("verdict", "<agree>false</agree>\n<objections>Slow</objections>", OBJECTS),
        ("verdict", f"{NO}\n\nWait, I misread it. Corrected:\n\n{YES}", AGREES),
        ("verdict", f"I began with {YES}. Final answer: {NO}", OBJECTS),
        ("verdict", '{"Agreed": "True", "objections": null}', AGREES),
        ("verdict", "**Agree: yes**\nObjections: none.", AGREES | {"objections": []}),
        ("verdict", f"```json\n{YES}\n```\nAgain: {YES}", AGREES),
        ("review", '{"score": 8/10, "satisfied": yes}', {"score": 8, "satisfied": True}),
        ("review", '{"score": "4 out of 5", "satisfied": 0}', {"score": 8, "satisfied": False}),
        ("review", '{"score": 85, "satisfied": true}', {"score": None}),
        (
            "review",
            "Score: **7/10**\nSatisfied: ✅\n### Findings\n- Old leak (b.py, out of scope)\n- Typo",
            {"score": 7, "satisfied": True, "findings": {"count": 2, "in_scope": [False, True]}},
        ),
        (
            "review",
            '{"satisfied": false, "findings": {"description": "Leak", "in_scope": "N/A"}}',
            {"findings": [{"title": "Leak", "in_scope": True}]},
        ),
        ("judge", '{"ranking": "B > A"}', B_FIRST),
        ("judge", '{"ranking": ["B > A"]}', B_FIRST),
        ("judge", '{"ranking": {"A": 2, "B": 1}}', B_FIRST),
        ("judge", '{"ranking": {"2nd": "a", "1st": "entry_b"}}', B_FIRST),
        ("judge", '{"ranking": [{"rank": 2, "id": "A"}, {"rank": 1, "id": "B"}]}', B_FIRST),
        ("judge", '{"ranking": ["1. B", "2. A"]}', B_FIRST),
        ("judge", '["B", "A"]', B_FIRST),
        ("judge", "**Ranking:**\n1. **Entry B** - right\n2. **Entry A** - wrong", B_FIRST),
        ("judge", "Ranking: B, A\nReason: B is right.", B_FIRST),
        ("judge", "So Entry B > Entry A.", B_FIRST),
        ("grades", '{"grades": {"1": true, "2": "met", "3": {"met": 0}, "4": "Not met"}}', GRADED),
        ("grades", '{"1": true, "2": true, "3": false, "4": false}', GRADED),
        (
            "grades",
            json.dumps({"grades": [{"criterion": f"C{n}", "pass": n < 3} for n in (1, 2, 3, 4)]}),
            GRADED,
        ),
        (
            "grades",
            "| # | Met | Why |\n|---|---|---|\n| 1 | Yes | a |\n| 2 | ✅ | b |\n| 3 | No | c |\n"
            "| 4 | ❌ | d |",
            GRADED,
        ),
        (
            "grades",
            "Grades:\n1. Met - a\n2. **Met.** b\n3. Not met: c\n4. Tests: fail",
            GRADED,
        ),
        (
            "grades",
            "\n".join(json.dumps({"criterion": n, "met": n < 3}) for n in (1, 2, 3, 4)),
            GRADED,
        ),
        ("positions", "**Member B: Support.** Good.\n\n**Member C: Object.** Bad.", PLACED),
        ("positions", '{"positions": {"B": "support", "C": "oppose"}}', PLACED),
        (
            "positions",
            "- Member: B; Stance: support; Why: Good\n- Member: C; Stance: object; Why: Bad",
            PLACED,
        ),
        (
            "positions",
            '[{"member": "A (mine)", "stance": "support"}, {"member": "B", "stance": "support"},'
            ' {"member": "C", "stance": "object"}]',
            "Take positions only on the work of B, C.",
        ),
        (
            "lens",
            '{"position": "Support, with conditions", "confidence": 0.8}',
            {"position": "support-with-conditions", "confidence": "high"},
        ),
        (
            "questions",
            "1. Which OS? (default: Linux)\n2. Sync?\n   - Default: No\n   - Options: [Yes, No]",
            {"questions": [{"default": "Linux"}, {"default": "No", "options": ["Yes", "No"]}]},
        ),
        ("questions", '{"questions": null}', {"questions": []}),
        ("questions", "[]", {"questions": []}),
        (
            "questions",
            '{"questions": {"question": "Filter?", "default": "None", "options": ["None", "All"]}}',
            {"questions": [{"default": "None", "options": ["None", "All"]}]},
        ),
        ("criteria", '{"criteria": "- It is fast\\n- It is safe"}', {"criteria": {"count": 2}}),
        ("split", json.dumps({"plan": {"tasks": [STEP]}}), {"tasks": [{"key": "a"}]}),
        (
            "split",
            json.dumps({"tasks": [STEP | {"key": None, "title": "Add it!", "depends_on": "none"}]}),
            {"tasks": [{"key": "add-it", "depends_on": []}]},
        ),
        (
            "split",
            "\n\nThen:\n\n".join(
                json.dumps({"tasks": [STEP | {"key": k, "scope": k}]}) for k in "ab"
            ),
            {"tasks": [{"key": "a"}, {"key": "b"}]},
        ),
        ("split", '{"questions": ["Which?", "When?"]}', {"questions": {"count": 2}}),
        # The retry says what was wrong.
        ("verdict", '{"agree": "perhaps"}', 'agree: give exactly one of true, false, and not "pe'),
        ("review", '{"score": 7}', "satisfied: it is missing."),
        ("review", '{"satisfied": true, "findings": [{"file": "a"}]}', "findings[0].title"),
        ("judge", '{"ranking": {"A": 7, "B": 9}}', "give a list of letters, best first"),
        ("criteria", "I cannot help, since:\n- the brief is empty", "no JSON object"),
        ("criteria", '{"criteria": ["It is fast", "It is', "stops before its end"),
    ],
)
def test_a_reply_is_read_or_told_its_fault(kind, text, meaning):
    fields = fields_of(kind, text)
    assert meaning in fields if isinstance(meaning, str) else matches(meaning, fields), fields


@pytest.mark.parametrize(
    "text",
    [
        '{"agree": true or false, "objections": ["…"]}',
        '{"agree": true or false, "objections": ["Slow"]}',
        '{"agree": false, "agree": true}',
        '{"agree": "yes, if it is made faster"}',
        '{"agree": "yes/no"}',
        '{"agree": "no objections"}',
        "Agree: yes\nAgree: no",
        "Agree: yes\n\nBut on reflection:\n\n" + '{"agree": fal',
        f"{YES}\nOr rather, {NO} is my answer.",
        f"{NO}\nOnce that is fixed I will say {YES}",
        f"I would say {NO}, and not {YES}.",
        f'{YES}\n\nWait. Corrected:\n\n{{"agr',
        f"<think>\nProbably {YES}",
        f"{NO}\n\nActually, if that were fixed, my vote would be:\n\n```json\n{YES}\n```",
        f'{YES}\n{{"a" ' * 50,
    ],
)
def test_doubt_is_never_read_as_agreement(text):
    result = form_for("verdict").read(text)
    assert isinstance(result, Unreadable) or not result.value.agree


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("verdict", {"agree": True, "objections": ["But it loses data"]}),
        ("review", {"satisfied": True, "score": 9, "findings": [{"title": "It loses data"}]}),
        ("grades", {"grades": [{"criterion": n, "met": True} for n in (1, 2, 3, 4)]}),
        ("lens", {"position": "support", "confidence": "high", "conditions": ["Test it"]}),
        ("synthesis", {"recommendation": "proceed", "conditions": ["Test it"]}),
        ("split", {"tasks": [STEP, STEP | {"key": "b", "scope": ["b"]}]}),
    ],
)
def test_no_part_of_a_reply_is_repaired_into_consent_or_a_shorter_plan(kind, reply):
    form, whole = form_for(kind), json.dumps(reply)
    assert not isinstance(form.read(whole), Unreadable)
    for end in range(len(whole) - (kind == "split")):  # a list is whole without the last brace
        assert isinstance(form.read(whole[:end]), Unreadable), whole[:end]


def test_an_objection_that_is_cut_off_counts_and_says_so():
    reading = form_for("verdict").read('{"agree": false, "objections": ["It loses da')
    assert (reading.value.objections, reading.remarks) == (("It loses da",), CUT_OFF)


def test_no_word_of_a_reply_is_dropped():
    finding = {"title": "Leak", "detail": "On error", "fix": "Close it", "severity": "high"}
    reply = {"satisfied": "no, the handle stays open", "findings": [finding], "praise": "Tidy"}
    reading = form_for("review").read(f"Before.\n```json\n{json.dumps(reply)}\n```\nAfter.")
    assert reading.value.findings[0].detail == "On error (fix: Close it; severity: high)"
    assert reading.remarks == (
        "Before.\n\nAfter.\n\npraise: Tidy\n\nsatisfied: no, the handle stays open"
    )


def test_an_objection_that_is_an_object_keeps_its_fix():
    text = '{"agree": false, "objections": [{"objection": "Slow", "fix": "Index it"}]}'
    assert fields_of("verdict", text)["objections"] == ("objection: Slow; fix: Index it",)


def test_a_split_may_cite_a_note_by_its_title_but_none_that_it_was_not_given():
    form = split_form(["Specs/Sync.md"], [], may_overlap=False)
    reading = form.read(json.dumps({"tasks": [STEP | {"cites": ["[[sync]]", "src/a.py"]}]}))
    (step,) = reading.value.tasks
    assert (step.cites, step.body.strip()) == (("Specs/Sync.md",), "See also: src/a.py")
    assert "not given" in form.read(json.dumps([STEP | {"cites": "Diary.md"}])).faults[0]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Fine.\n\n**Verdict**: ✅ Approve", "approve"),
        ("## Verdict\n\nApprove", "approve"),
        ("Verdict: no concerns", "approve"),
        ("Fine.\n\nLGTM", "approve"),
        ('{"verdict": "approve", "notes": "Fine, but terse"}', "approve"),
        ('I would like to say "Verdict: approve".\nVerdict: concerns remain', "concerns"),
        ("Verdict: approve with concerns", "concerns"),
        ("Verdict: not approved", "concerns"),
        ("Verdict: approve, once the test is fixed", ""),
        ("Verdict: approve | concerns", ""),
        ("Verdict: concerns\nVerdict: approve", ""),
        ('I cannot write "Verdict: approve" here.', ""),
        ("I see no reason to give a verdict.", ""),
    ],
)
def test_a_second_opinions_verdict(text, verdict):
    assert opinion_in(text) == verdict


def test_an_approval_that_was_cut_off_does_not_count():
    assert opinion_in("Verdict: approve\n\nHowever, the", truncated=True) == ""


def test_half_an_emoji_is_replaced():
    text = r'{"agree": false, "objections": ["\ud83d\ude00 \ud83d \\ud83d"]}'
    assert fields_of("verdict", text)["objections"] == ("😀 \ufffd \\ud83d",)
