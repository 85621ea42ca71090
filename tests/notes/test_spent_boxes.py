"""Our checkboxes leave a note once they can do nothing."""

import pytest

from vault_council._notes.spent_boxes import close_boxes
from vault_kit.edit import new_note
from vault_kit.note import parse


def closed(kind, body, newline="\n"):
    note = new_note({"council": kind, "task_id": "T-1", "has_boxes": True}, body)
    after = close_boxes(note.replace("\n", newline))
    assert close_boxes(after) == after
    assert "has_boxes" not in parse(after).properties
    return parse(after).body.replace(newline, "\n")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", [" (T-1)", ""], ids=["today", "as released"])
def test_a_report_keeps_what_was_ticked_or_typed(name, newline):
    kept = f"- [x] Approve{name}\n- [ ] Reject{name} not yet\n"
    ours = f"- [ ] Reject{name} ^a1b2\n- [ ] Widen the scope and keep them{name}\n"
    theirs = "## Feedback\n\n- [ ] Pick milk\n- [ ] Ask about it\n> - [ ] Approve\n"
    body = f"{kept}{ours}## Race\n- [ ] Pick codex{name}\n{theirs}"
    assert closed("report", body, newline) == f"{kept}## Race\n{theirs}"


def test_a_question_still_lists_the_options_that_were_not_chosen():
    body = "## Options\n\n- [ ] red (T-1)\n- [x] blue (T-1)\n\n## Answer\n\n- [ ] Send (T-1)\n"
    assert closed("question", body) == "## Options\n\n- red\n- [x] blue (T-1)\n\n## Answer\n\n"


def test_only_the_criteria_of_a_task_are_ticked():
    body = "## Criteria\n\n- [ ] It works\n\n## Later\n\n- [ ] Announce it\n"
    assert closed("task", body) == body.replace("[ ] It", "[x] It")
