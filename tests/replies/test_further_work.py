import pytest

from vault_council._core.call_outcome import FollowUp
from vault_council._replies.report import parse_report

RETRY, DOCS = FollowUp("Retry failed uploads"), FollowUp("Document the flag")
WITH_DETAIL = FollowUp("Retry failed uploads", "A timeout loses the file.")


def header(fields):
    return f"---\nstatus: done\n{fields}\n---\nDid it."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (header("follow_ups:\n  - Retry failed uploads\n  - Document the flag."), [RETRY, DOCS]),
        (header('follow-ups: ["Retry failed uploads", "Document the flag"]'), [RETRY, DOCS]),
        (header("Follow_up: Retry failed uploads"), [RETRY]),
        (header("follow_ups:\n- Retry failed uploads. A timeout loses the file."), [WITH_DETAIL]),
        (
            header(
                "follow_ups:\n  - title: Retry failed uploads\n    why: A timeout loses the file."
            ),
            [WITH_DETAIL],
        ),
        (header("") + "\n\n## Follow-ups\n\n- [ ] **Retry failed uploads**\n", [RETRY]),
        (
            '{"status": "done", "summary": "Did it.", "followUps": [{"title": "Retry failed'
            ' uploads", "description": "A timeout loses the file."}]}',
            [WITH_DETAIL],
        ),
        (header('follow_ups: "Retry failed uploads: A timeout loses the file."'), [WITH_DETAIL]),
        (
            header("follow_ups:\n- **Retry failed uploads** - A timeout loses the file."),
            [WITH_DETAIL],
        ),
        (header("follow_ups: []"), []),
        (header("follow_ups: None - it is complete"), []),
        (header("follow_ups:\n  - No follow-ups are needed."), []),
    ],
)
def test_follow_ups_are_read_as_models_write_them(text, expected):
    report = parse_report(text)
    assert (report.status, list(report.follow_ups)) == ("done", expected)
    assert report.summary.startswith("Did it.")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("needs_scope:\n  - docs/**\n  - '*.md'", ["docs/**", "*.md"]),
        ("needs_scope: [docs/**, *.md]", ["docs/**", "*.md"]),
        ("needs scope: a.py, src/*.{ts,tsx} and b.py", ["a.py", "src/*.{ts,tsx}", "b.py"]),
        ("needs_scope:\n- `a.py` (it calls the old name)\n- b.py # the same", ["a.py", "b.py"]),
        ("needs_scope:\n  - path: a.py\n    reason: it calls, and uses", ["a.py"]),
        ("needs_scope: app/(shop)/[id]/page.tsx", ["app/(shop)/[id]/page.tsx"]),
        ("needs_scope: none", []),
        ("needs_scope: false", []),
    ],
)
def test_the_scope_that_is_asked_for_is_read_without_its_reasons(fields, expected):
    assert list(parse_report(header(fields)).needs_scope) == expected
