"""Each parser that we wrote, what must hold of it for any text, and the pieces it looks for."""

import json
import re
from contextlib import suppress
from datetime import datetime

from vault_council._capture.rules import task_note
from vault_council._capture.rules.lines import read_lines
from vault_council._errors import CouncilError
from vault_council._executors.events import parse as events_parse
from vault_council._executors.events.reset_times import reset_time
from vault_council._issues.rules import text as issue_words
from vault_council._issues.rules.issue import Issue, IssueAddress
from vault_council._jobs.rules.allowed_hosts import Destination, HostFilter
from vault_council._meetings.rules import replies
from vault_council._notes import kinds
from vault_council._notes.replies import read_answer, read_review
from vault_council._plans.rules import parse as plan_parse
from vault_council._plans.rules.split_reply import MAX_STEPS, split_form
from vault_council._repeats.rules.schedules import first_after
from vault_council._repeats.rules.wording import UnreadableSchedule, read_schedule
from vault_council._replies.form import Unreadable
from vault_council._replies.report import parse_report
from vault_kit import _rescue, _search_text, edit, generated_block, inert, yaml_properties
from vault_kit import links as vault_links
from vault_kit.body import Body, inline_tags
from vault_kit.note import parse
from vault_kit.properties import NoteError, plain_properties

PARSERS = {}
YAML = ["a", "status: ", "scope: ", "\n", "\r\n", " ", "- ", ": ", "#", ",", *"[]{}\"'|&*"]
MARKDOWN = [
    "a",
    "\n",
    "\r",
    " ",
    "    ",
    "# ",
    "- [ ] a\n",
    "- ",
    "> ",
    "`",
    "```",
    "%%",
    "[[",
    "]]",
]
JSON = ["{", "}", "[", "]", '"', '"a":', "1,", " ", "\n", "\\", "a: ", "&a ", "*a ", "- "]


def parser(pieces, *frames):
    """In a frame, `…` is where text goes to get past the parser's first checks."""

    def register(check):
        PARSERS[check.__name__] = check, pieces, frames or ("…",)
        return check

    return register


@parser([*YAML, "---\n"], "---\n…\n---\n", "---\nanswer: …\n---\n", "---\nscope: a…\n---\n", "…")
def properties(text):
    if (plain := plain_properties(text)) is not None:
        assert [*plain.values()] == yaml_properties.read_properties(text, 1)
    with suppress(NoteError):
        found = parse(text).properties
        edit.comment_after(text, "answer")
        for kind in (kinds.Task, kinds.Project, kinds.Executor, kinds.Report, kinds.Question):
            note, problem = kind.read(found)
            assert note or problem


@parser([*YAML, "status: a\n"], "---\n…\n---\nBody", "…")
def edits(text):
    assert parse(edit.new_note({"why": text}, "")).properties == {"why": edit.as_read(text)}
    for value in ("done", None, ["a", "b"]):
        with suppress(NoteError):
            before, edited = parse(text), edit.set_properties(text, {"status": value})
            after = parse(edited)
            assert after.body == before.body
            assert {"status": None} | after.properties == before.properties | {"status": value}


@parser([*MARKDOWN, "%% Rewritten from here on (a). %%\n", "^a", "[a]: "], "…", "## Answer\n…x`")
def body(text):
    found = Body(text)
    assert "".join(found.lines) == text
    assert _search_text.without_comments(text) == found.without_comments()
    for box in found.checkboxes:
        assert box.line < box.end <= len(found.lines)
    read_answer(found), read_review(found), found.links(), found.part("^a"), found.part("a#a")
    inline_tags(text), generated_block.without_generated(text), _search_text.excerpt(text, ["a"])
    with suppress(NoteError):
        _search_text.links_of(parse(text))
    assert "typed" in _rescue.with_lines(text, "", "typed\n")


@parser(["a", "[[", "]]", "[", "](", ")", *"|#/.% \\<\n"])
def links(text):
    name = vault_links.file_name(text)
    assert 0 < len(name.encode()) <= 200
    assert not re.search(r'[*"\\/<>:|?\0]|^\.|[. ]$', name)
    resolver = vault_links.LinkResolver({path := f"In/{name}.md"})
    assert [resolver.resolve(t) for t in vault_links.link_targets(vault_links.wikilink(path))] == [
        path
    ]
    for target in vault_links.link_targets(text):
        resolver.resolve(target, path)


@parser([*MARKDOWN, "<%", "::", "=", "$", "!", "&a", "~~~", "\x1b[", "dataviewjs", "\u200b"], "…x`")
def inert_text(text):
    prose = inert.line(text), inert.block(text), inert.quote(text)
    for made in (*prose, inert.with_links(text), inert.code(text, "[!note]")):
        assert not re.search(r"<%|::|%%|[\0-\x08\x0b-\x1f]", made)
    for made in prose:
        assert not re.search(r"\[\[|!\[|<[a-z]", made)
        shown = Body(made)
        assert not shown.checkboxes
        assert not any(token.info.strip().startswith("dataview") for token in shown._tokens)
    assert "\n" not in prose[0]


@parser([*YAML, "options:", "---\n"], "---\n…\n---\n", "status: blocked\nquestion: …\n", "…")
def report(text):
    claim = parse_report(text)
    assert claim.status in ("done", "blocked", "failed")
    assert len(claim.options) <= 10


_EVENTS = [
    '{"type":"message","role":"assistant","content":"a"}\n',
    '{"type":"result","usage":{"input_tokens":1},"stats":{"models":{"a":{}}},"is_error":true}\n',
    '{"type":"step_finish","part":{"tokens":{"input":1,"cache":{}},"cost":1}}\n',
    '{"type":"transcript","usage":{"tokens_in":1},"session":"a"}\n',
    '{"event":"result","result":{"usage":{}},"type":"error","error":{"data":{}}}\n',
]


@parser([*JSON[:9], *_EVENTS, "try again in ", "resets ", "1min", "at 1:00 pm (UTC)"])
def event_readers(text):
    for dialect in events_parse.DIALECTS:
        seen = events_parse.read(dialect, text.splitlines()).transcript()
        assert all(isinstance(each, str) for each in (seen.message, seen.error, seen.session))
        assert not seen.session.startswith("-")
    assert (reset_time(text, 1e9) or 1e9) >= 1e9


_REPLY = {"satisfied": True, "agree": True, "score": "7/10", "findings": [{"title": "…"}]}


@parser(JSON, "…", json.dumps(_REPLY, ensure_ascii=False), "positions:\n- member: …")
def meeting_replies(text):
    for kind in replies.KINDS:
        reply = replies.form_of(kind, replies.Expected("AB", 2)).read(text)
        assert reply.faults if isinstance(reply, Unreadable) else isinstance(reply.value.words, str)


_ITEMS = "## Phase 1\n- [ ] T001 a\n- [ ] T002 b\n## Phase 2\n- [ ] T003 c\n"


@parser(
    [
        *("## Phase 1\n", "## Add a\n", "- [ ] T001 a\n", "- [x] 1. a\n", "- [ ] Run tests\n"),
        *("```md\n", "```\n", "T001 ", "T003, ", "after ", "blocks: ", "|", " ", "\n"),
    ],
    "…",
    f"{_ITEMS}- [ ] T004 …",
    f"{_ITEMS}## Dependencies\nT002 after T001 …",
    f"{_ITEMS}\n| Task | Depends on |\n| T002 | …",
)
def plan_checklists(text):
    plan_parse.form_of(Body(text))
    with suppress(CouncilError):  # too many items, or a cycle
        steps = plan_parse.proposal_of_checklist(Body(text)).tasks
        keys = {step.key for step in steps}
        assert len(keys) == len(steps)
        assert all(keys.issuperset(step.depends_on) for step in steps)


_STEP = {"key": "a", "title": "A", "scope": "…", "criteria": ["c"], "depends_on": ["b"]}
_SPLIT = json.dumps({"tasks": [_STEP, _STEP | {"key": "b", "scope": "b", "depends_on": []}]})


@parser(
    [*MARKDOWN, "{", '"a":', ",", "*"],
    "…",
    "- [ ] …",
    "## Task 1 …\nDepends on …",
    _SPLIT.replace("\\u2026", "…"),
)
def plan_splits(text):
    plan_checklists(text)
    split = split_form((), (), may_overlap=False).read(text)
    if not isinstance(split, Unreadable):
        assert split.value.questions or 0 < len(split.value.tasks) <= MAX_STEPS


@parser(
    [
        *("- [ ] a #council\n", "#council ", "- ", "> ", " ", "\n", "`", "%%", "<!--", "[[", "]("),
        *("[[a|→ T-1]]", "📅 2027-01-05 ", "🔁 ", "[due:: ", "***\n## "),
    ],
    "…",
    "- [ ] #council …",
    "kanban:settings\n- [ ] a #council\n  …",
)
def captured_lines(text):
    for line in read_lines(text, lambda target: "app" if target == "a" else None).open:
        assert "\n" not in line.title
        assert vault_links.file_name(name := task_note.note_name(line.title)) == name
        carried = task_note.carried_fields(line, str)
        values = task_note.properties_from_line(line, "Daily.md", [line.version], carried)
        note = task_note.with_line_text(edit.new_note(values, ""), line)
        assert not re.search(r"<%|::|%%", parse(note).body)


_NOW = datetime(2027, 1, 31, 9, 30)


@parser(
    [
        *("2 ", "week ", "month ", "monday ", "february ", "last ", "31st ", "at 9 ", "and ", ", "),
        *("until 2027-06-30 ", "when done ", "for ", "1", "*", "/", "-", ",", "L", "#"),
    ],
    "every …",
    "every day at 9…",
    "0 9 … * *",
    "0 9 * * 1…",
)
def schedules(text):
    with suppress(UnreadableSchedule):
        schedule = read_schedule.__wrapped__(text)  # past the caches, which would hide the time
        due = first_after.__wrapped__(schedule, _NOW, _NOW)
        assert due is None or due > _NOW


_ISSUE = IssueAddress("github.com", "a", "b", 1)


@parser(
    [_ISSUE.url, "https://", "/issues/", "a", "GH-1", "<%", "::", "\u200b", *"[]()<#/. \n", "]("],
    "…",
    f"[…]({_ISSUE.url})",
    f"{_ISSUE.url}…",
)
def issue_text(text):
    issue = Issue(_ISSUE, 1, title=text, body=text, author=text)
    name, quoted = issue_words.note_name(issue), issue_words.quoted(issue)
    assert name.startswith("Issue 1")
    assert not re.search(r"(?i)[#@/\[]|\bGH-\d", name)
    assert all(line.startswith(">") for line in Body(quoted).lines)
    assert not re.search(r"<%|::|%%|\[\[|!\[|<[a-z]", quoted)
    issue_words.readable_title(text)
    for address in (issue_words.address_alone(text, text), IssueAddress.first_in(text)):
        assert address is None or IssueAddress.first_in(address.url) == address


@parser(["a", "é", "1", "*.", "a.com", "localhost", "https://", "::1", *".:[]/@-, "], "…", "[…]:1")
def allowed_hosts(text):
    if destination := Destination.parse(text):
        assert Destination.parse(str(destination)) == destination
    project, problem = kinds.Project.read({"network_allow": text})
    assert project or problem
    for entry in project.network_allow if project else ():
        # The proxy has a parser of its own, and must not drop an entry that the note accepts.
        assert Destination.parse(entry.removeprefix("*."))
        assert not HostFilter([entry]).allows(Destination("unlisted.invalid", 443))
