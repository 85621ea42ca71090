"""How the properties of TaskNotes and Backlog.md are read, and under which names we write."""

import pytest

from vault_council._notes.kinds import Task
from vault_council._notes.knowledge_kinds import Plan
from vault_council._notes.meeting_kinds import Meeting
from vault_council._notes.not_tasks import is_only_filed_there
from vault_council._notes.other_tools import task_changes
from vault_council._notes.other_tools.dependencies import is_same_id
from vault_council._notes.other_tools.hints import hints
from vault_council._notes.typos import likely_typos
from vault_kit.note import parse
from vault_kit.properties import NoteError

BACKLOG = "id: TASK-1\ntitle: Export\nassignee: []\nlabels: []\ncreated_date: '2027-01-05 10:00'\n"
TASKNOTES = "tags:\n  - task\ndateCreated: 2027-01-05T10:00:00+01:00\n"


def properties(text):
    return parse(f"---\n{text}\n---\n").properties


def read(text):
    note, problem = Task.read(properties(text))
    assert problem is None
    return note


@pytest.mark.parametrize(
    "status", ["open", "To Do", "to\u00a0do", "TODO", "none", "[Open]", "📋 To Do"]
)
def test_a_task_that_nobody_has_begun_is_a_draft(status):
    assert read(f"status: {status}").status == "draft"


@pytest.mark.parametrize(
    ("theirs", "seen", "ours", "expected"),
    [
        ("In Progress", "", "", "draft"),
        ("Review", "", "", "draft"),
        ("Ready", "", "", "ready"),
        ("Won't Do", "", "", "cancelled"),
        ("To Do", "to-do", "ready", "ready"),
        ("To Do", "", "ready", "ready"),
        ("Ready", "to-do", "draft", "ready"),
        ("Ready", "ready", "merged", "merged"),
        ("Ready", "ready", "cancelled", "cancelled"),
        ("To Do", "ready", "queued", "draft"),
        ("In Progress", "ready", "queued", "queued"),
        ("In Progress", "to-do", "ready", "ready"),
        ("To Do", "done", "cancelled", "draft"),
        ("To Do", "done", "done", "draft"),
        ("Done", "done", "done", "cancelled"),
        ("To Do", "to-do", "done", "done"),  # typed by the person, so `why` calls it unknown
        ("In Progress", "to-do", "cancelled", "cancelled"),
        ("Approved", "ready", "review", "approved"),
        ("Approved", "approved", "review", "review"),
        ("Approved", "", "", "draft"),
    ],
)
def test_their_status_counts_when_it_changes(theirs, seen, ours, expected):
    text = f"{BACKLOG}status: {theirs}\nstatus_seen: {seen}\ncouncil_status: {ours}"
    assert read(text).status == expected


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("status: ready", {"id", "status", "priority", "branch"}),
        ("status: redy\ntags: task", {"id", "status", "priority", "branch"}),
        ("status: done\nid: T-001", {"id", "status", "priority", "branch"}),
        (f"{TASKNOTES}status: review\nid: T-001", {"id", "status", "priority", "branch"}),
        ("id: T-001\ntitle: A\ncreated_date: 2027-01-05", {"id", "status", "priority", "branch"}),
        ("id: login\nbranch: council/login", {"id", "status", "priority", "branch"}),
        ("id: 12.3\nstatus: ready", {"council_id", "status", "priority", "branch"}),
        ("branch: fix/ABT-123", {"id", "status", "priority", "council_branch"}),
        ("id: 6aba-6d79\ntags: task\nstatus: ready", {"id", "status", "priority", "branch"}),
        (
            "id: 6aba-6d79\ntags: task\nstatus: open",
            {"council_id", "council_status", "status_seen", "council_priority", "branch"},
        ),
        ("branch: feature/csv", {"id", "status", "priority", "council_branch"}),
        *(
            (text, {"id", "council_status", "status_seen", "council_priority", "branch"})
            for text in ("status: open", f"{TASKNOTES}status: ready", "tags: task\nstatus: hold")
        ),
        (
            f"{BACKLOG}status: Blocked",
            {"council_id", "council_status", "status_seen", "council_priority", "branch"},
        ),
    ],
)
def test_we_write_only_under_names_that_are_ours(text, names):
    changes = {"id": "T-002", "status": "queued", "priority": "high", "branch": None}
    assert task_changes(properties(text), changes).keys() == names


@pytest.mark.parametrize("kind", [Task, Plan, Meeting])
def test_a_note_s_own_id_is_no_fault(kind):
    assert [each and each.id for each in kind.read(properties("id: 12.3"))] == [None, None]
    assert kind.read(properties("id: 12.3\ncouncil_id: X-004"))[0].id == "X-004"


@pytest.mark.parametrize(
    ("text", "priority"),
    [
        ("priority: none", 3),
        ("priority: Medium", 3),
        ("priority: lowest", 4),
        ("priority: critical", 1),
        ("status: open\npriority: someday", 3),
        ("priority: low\ncouncil_priority: urgent", 1),
    ],
)
def test_priorities(text, priority):
    assert read(text).priority == priority


@pytest.mark.parametrize(
    "text",
    ["title: A\u00a0b\nstatus:\u00a0open", "dependencies:\n\u00a0\u00a0- TASK-1\nid: TASK-2"],
)
def test_a_no_break_space_that_breaks_the_properties_is_named(text):
    with pytest.raises(NoteError, match="line 3: it has a no-break space"):
        properties(text)


def test_labels_stand_for_the_restrictions_that_backlog_would_drop():
    labelled, plain = read("labels: [Local-only, restricted]\nprivacy: public"), read("labels: [a]")
    assert (labelled.privacy, labelled.network) == ("local-only", "restricted")
    assert (plain.privacy, plain.network) == ("internal", read("").network)


def test_a_mistyped_priority_of_ours_is_still_a_fault():
    assert "`priority` is invalid" in Task.read(properties("priority: someday"))[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('blockedBy:\n  - uid: "[[A|a]]"\n    reltype: FINISHTOSTART\n  - uid: "[[B]]"', "A B"),
        ("blockedBy:\n  - uid: [[A]]", "A"),
        ('blockedBy:\n  uid: "[a](Tasks/A.md)"', "Tasks/A.md"),
        ("blockedBy: [[A]]", "A"),
        ('Blocked by: ["[[A]]", "[[B]]"]', "A B"),
        ("dependencies: [TASK-1, task-2.1]", "TASK-1 task-2.1"),
        ("dependencies: task-1,\u00a0task-2", "task-1 task-2"),
        ("dependencies:\n  -\u00a0task-1\n  -\u00a0task-2", "task-1 task-2"),
        ('dependencies: [A, B]\ndepends_on: "[[B]]"', "B A"),
        ("dependencies: []\nblockedBy:", ""),
    ],
)
def test_dependencies(text, expected):
    assert list(read(text).depends_on) == expected.split()


@pytest.mark.parametrize(
    ("written", "id_", "is_same"),
    [
        ("task-1", "TASK-001", True),
        ("1.02", "TASK-1.2", True),
        ("task-1", "TASK-10", False),
        ("task-1", "TASK-1.1", False),
        ("task-1", "DRAFT-1", False),
        ("A b", "a B", True),
    ],
)
def test_ids_are_compared_as_in_backlog(written, id_, is_same):
    assert is_same_id(written, id_) is is_same


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("recurrence: FREQ=DAILY", "recurrence is ignored; use `repeat`"),
        ("Start date: 2027-01-05", "use `not_before`"),
        ("model: opus", "model is ignored"),
        ("branch: feature/csv", "branch is ignored"),
        ("status: open\npriority: someday", "counts as normal"),
        ("blockedBy:\n  - uid: A\n    gap: P1D", "gap are ignored"),
        (f"{BACKLOG}status: Done", "neither approves nor cancels"),
        (f"{BACKLOG}privacy: local-only", "add the label local-only"),
    ],
)
def test_an_instruction_that_is_not_followed_gets_a_hint(text, hint):
    (found,) = hints(properties(text), "review")
    assert hint in found
    assert hints(properties(text), "merged") == []


def test_what_the_tools_always_write_gets_no_hint():
    rest = "status: open\npriority: none\ndue: 2027-01-08\ndependencies: [a]\nstatus_seen: open"
    for text in (BACKLOG + rest, TASKNOTES + rest):
        assert hints(properties(text), "queued") == []
        assert likely_typos(properties(text), Task) == ""


@pytest.mark.parametrize(
    ("path", "text", "is_left_alone"),
    [
        ("Tasks/Tasks.md", "", True),
        ("Tasks/Auth/auth.md", "status: active", True),
        ("Tasks/README.md", "", True),
        ("Tasks/Sprint.md", "kanban-plugin: board", True),
        ("Tasks/Sketch.md", "excalidraw-plugin: parsed", True),
        ("Tasks/Auth/Auth.md", "status: Ready", False),
        ("Tasks/Fix the index.md", "", False),
    ],
)
def test_notes_that_are_no_tasks(path, text, is_left_alone):
    assert is_only_filed_there(path, properties(text), "task") is is_left_alone
