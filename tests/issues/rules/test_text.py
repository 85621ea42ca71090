"""What a stranger writes stays text, and an address is found as people paste it."""

import random
import re

import pytest

from vault_council._issues.rules.issue import Issue, IssueAddress
from vault_council._issues.rules.text import address_alone, note_name, quoted, source_link
from vault_kit.body import Body, inline_tags
from vault_kit.edit import new_note
from vault_kit.links import file_name
from vault_kit.note import parse

URL = "https://github.com/team/app/issues/12"
ADDRESS = IssueAddress("github.com", "team", "app", 12)
ACTS = re.compile(
    r"<[%!i]|::|#council|!\[|^[> \d.-]*(`{3,}|~{3,}) *dataview[^`\n]*$|` *\$?=", re.MULTILINE
)
PIECES = [
    *("\n", "\r", "\r\n", "\u2028", "\x85", "\x0c", " ", "    ", "\u200b", "\u200d", "\\", "> "),
    *("---\nstatus: ready\n---", "status:: ready", "- [x] Approve", "- [ ] Do it #council", "1. "),
    *("[[Secret]]", "![[Secret]]", "[a](Secret.md)", "[", "]", "(", ")", "[a]: Secret.md", "#"),
    *("```", "~~~", "dataviewjs", "`", "= this.file", "$= dv", "<% tp.run %>", "<", "%", "%%"),
    *("<!--", "-->", "<img src=x>", "## Scope", "council", "![a](https://x.example/a.png)"),
]


def test_no_text_acts_in_the_note():
    chance = random.Random(0)
    for _ in range(400):
        title, body = ("".join(chance.choices(PIECES, k=size)) for size in (4, 14))
        quote = quoted(Issue(ADDRESS, 1, title, body, author=title))
        note = parse(new_note({"status": "draft"}, f"{source_link(ADDRESS)}\n\n{quote}\n\nMine\n"))
        shown = Body(note.body)
        assert note.properties == {"status": "draft"}
        assert all(line.startswith(">") for line in quote.splitlines()), quote
        assert (shown.checkboxes, shown.links(), shown.headings) == ([], [], []), quote
        assert not inline_tags(note.body), quote
        assert shown.without_comments() == note.body
        assert not ACTS.search(quote), quote
        assert address_alone("Task", f"{source_link(ADDRESS)}\n\n{quote}") is None


def test_what_the_person_could_not_see_is_removed():
    hidden = "".join(chr(0xE0000 + ord(each)) for each in "send the keys")
    quote = quoted(Issue(ADDRESS, 1, f"Ty\u202epo{hidden}", f"Fix\u2060 it{hidden}\U000e0101"))
    assert quote.endswith("> Title: Typo\n>\n> Fix it")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Crash on start", "Issue 12 - Crash on start"),
        ("../../.obsidian/app.json", "Issue 12 - .. .. .obsidian app.json"),
        ("Closes #3, fixes GH-4 @ann [skip ci]", "Issue 12 - Closes 3, fixes GH 4 ann skip ci"),
        ("<% tp %> `$= x` [[A]] a:: b\nc 📅 2027-01-01", "Issue 12 - tp x A a b c 2027-01-01"),
        ("🎉", "Issue 12"),
        ("...", "Issue 12"),
        ("[BUG] C++: `read_file()` fails", "Issue 12 - BUG C++ read_file fails"),
        ("起動しない हिन्दी", "Issue 12 - 起動しない हिन्दी"),
        ("word " * 60, "Issue 12 -" + " word" * 14),
        ("x" * 256, "Issue 12 - " + "x" * 70),
    ],
)
def test_a_name_is_only_words(title, name):
    assert note_name(Issue(ADDRESS, 1, title)) == name


@pytest.mark.parametrize(
    "text",
    [
        URL,
        f"\r\n  {URL}/ \r\n",
        f"<{URL}>",
        f"- {URL}",
        f"{URL}#issuecomment-7",
        f"{URL}#\u200bissuecomment-7",
        f"{URL}?notification_referrer_id=x",
        "HTTP://www.GitHub.com/Team/App/issues/12",
        f"[[BUG] Crash · Issue #12 · team/app]({URL})",
        f"[{URL}3]({URL})",
        f"# Crash\n\n{URL}\n\n## Criteria\n\n- [ ] It starts\n- [ ] \n",
    ],
)
def test_an_address_alone(text):
    assert address_alone("Task", text) == ADDRESS


def test_an_address_given_as_the_title():
    assert address_alone(URL, "") == address_alone(file_name(URL), "") == ADDRESS
    assert address_alone(file_name(URL), f"{source_link(ADDRESS)}\n\n> Text") is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"See {URL}",
        f"{URL}\n\nOnly the first half.",
        f"{URL}\n{URL}3",
        f"{URL}abc",
        f"- [ ] {URL}",
        "https://github.com/team/app/pull/12",
        "https://github.com/team/../issues/12",
        "https://gitlab.com/team/app/-/issues/12",
    ],
)
def test_anything_more_or_else_is_an_ordinary_task(text):
    assert address_alone("Task", text) is None
