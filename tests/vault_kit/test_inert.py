import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vault_kit import inert
from vault_kit.body import Body

PIECES = [
    *("<%* x %>", "&lt;%", "key:: v", "`= x`", "`$= x`", "```", "~~~", "dataviewjs", "\n", "\r"),
    *("![a](http://x/y)", "![[Note]]", "[[Note]]", "<img src=x>", "<iframe>", "#tag", "%%", " "),
    *("- [x] Approve", "## Feedback", "[a](obsidian://x)", "[a]: file:///x", "> ", "    ", "---"),
    *("`", "=", "<", "%", ":", "[", "]", "!", "\\", "\x1b[2J", "\u202e", "- ", "[!note]"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
FORMS = [inert.quote, lambda text: f"- {inert.line(text)}", lambda t: inert.code(t, "[!note] x")]


@settings(max_examples=600)
@given(hostile, st.sampled_from(FORMS))
def test_inert_text_does_nothing_and_hides_nothing(text, form):
    note = f"{form(text)}\n\n- [ ] Approve\n\n## Feedback\n\nmine\n"
    html = MarkdownIt("commonmark").render(note)
    assert not re.search(r"<%|::|%%|[\x1b\u202e\r]", note)
    assert not re.search(r"<img|<iframe|&lt;%|href=\"(?!https?:)|language-dataview", html)
    assert not re.search(r"<code[^>]*>\s*\$?=", html)
    body = Body(note)
    assert body.links() == []
    assert [(box.label, box.ticked) for box in body.checkboxes] == [("Approve", False)]
    assert body.text_of(body.section("Feedback")) == "mine"


def test_a_summary_is_still_rendered_markdown():
    text = "**Bold**, `a < b` and [docs](https://example.org).\n\n- one\n\n```python\nx = 1\n```"
    html = MarkdownIt("commonmark").render(inert.quote(text))
    for part in ("<strong>", "a &lt; b</code>", 'href="https://', "<li>", "language-python"):
        assert part in html


@given(hostile.filter(lambda text: text == inert.printable(text)))
def test_restoring_gives_the_text_back(text):
    assert inert.restore(inert.quote(text)) == text.strip()


@pytest.mark.parametrize("form", [inert.quote, inert.line, inert.block, inert.with_links])
@pytest.mark.parametrize("emoji", [*"📅📆🗓⏳⌛🛫➕✅❌🆔⛔🔁", "🗓\ufe0f", "⛔\ufe0f"])  # noqa: RUF001
@pytest.mark.parametrize("space", ["", " ", "  "])
def test_an_emoji_field_of_tasks_or_dataview_is_only_text(form, emoji, space):
    text = f"- Release {emoji}{space}2027-01-08"
    assert not re.search(rf"[{emoji}]\s*\d", form(text))
    assert inert.restore(form(text)).split() == text.split()
