"""`output` as people type it, OUTPUT.md as models write it, and what a note cites."""

import pytest

from vault_council._notes.kinds import Task
from vault_council._outputs.rules.citations import cited_notes, missing_paths
from vault_council._outputs.rules.output_file import parse_output
from vault_kit.note import parse

NOTE = "# Cache\n\n```python\nput()\n```\n\nDone.\n"


def read(typed):
    return Task.read(parse(f"---\noutput: {typed}\n---\n").properties)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ('"[[Cache design]]"', "Cache design"),
        ("[[Cache design]]", "Cache design"),
        ("[[Cache, again]]", "Cache, again"),
        ("Cache design", "Cache design"),
        ("[[Cache design|the design]]", "Cache design"),
        ('"[[Design/Cache.md|issue #1]]"', "Design/Cache.md"),
        ('\n  - "[[Cache]]"', "Cache"),
        ('"[it](Cache%20design.md)"', "Cache design.md"),
    ],
)
def test_the_ways_to_name_the_note(typed, name):
    note, problem = read(typed)
    assert (note.output, problem) == (name, None)


@pytest.mark.parametrize("typed", ['"[[A]] [[B]]"', "[a, b]", '"[[A#Part]]"', '"[[]]"', '"[[A"'])
def test_anything_but_one_whole_note_is_a_problem(typed):
    assert read(typed)[1].startswith("`output` is invalid: name ")


@pytest.mark.parametrize(
    "written",
    [
        NOTE,
        f"\n\n{NOTE}\n\n".replace("\n", "\r\n"),
        f"```markdown\n{NOTE}```",
        f"````md\n{NOTE}````\n",
        f"```\n{NOTE}```\n",
        f"---\n---\n{NOTE}",
    ],
)
def test_the_ways_to_write_the_file(written):
    assert parse_output(written).text == NOTE


@pytest.mark.parametrize(
    "form", ["{header}{note}", "```markdown\n{header}{note}```", "{header}\n```md\n{note}```"]
)
def test_frontmatter_is_dropped_and_named_even_if_it_is_not_yaml(form):
    header = "---\ntitle: Cache: a design\ntags:\n  - x\n---\n"
    parsed = parse_output(form.format(header=header, note=NOTE))
    assert (parsed.text, parsed.dropped_properties) == (NOTE, ("title", "tags"))


@pytest.mark.parametrize(
    "text",
    ["```\none\n```\nand\n```\ntwo\n```\n", "---\nA quotation.\n---\nText\n", "```sh\nls\n```\n"],
)
def test_a_note_that_only_looks_wrapped_is_left_whole(text):
    assert parse_output(text).text == text


@pytest.mark.parametrize("written", ["", " \n\n", "---\ntitle: x\n---\n", "```markdown\n\n```"])
def test_a_file_without_text_holds_no_note(written):
    assert parse_output(written).text == ""


def test_a_block_of_code_that_is_left_open_is_closed():
    assert parse_output("Text\n````py\nput()").text == "Text\n````py\nput()\n````\n"


FILES = ["src/cache/store.py", "README.md", "docs/a b.md", ".github/ci.yml"]


def test_cited_paths_that_exist_and_words_that_are_no_paths_pass():
    text = """See `src/cache/store.py:12`, `./README.md`, `cache/store.py`, `store.py::put`, `src/`,
    `.github/ci.yml`, [it](docs/a%20b.md#top) and src/cache/store.py. Node.js and/or `text/html`,
    `os.path`, `response.json()`, `src/*.py`, `~/x.toml`, `/etc/a.txt`, https://a.org/b.html,
    `example.com/a.html`, [[Design/Note.md]], `1.5`.

```sh
cat src/example.py
```
"""
    assert missing_paths(text, FILES) == []


def test_cited_paths_that_do_not_exist_are_named():
    text = "`src/cache/old.py:3`, `gone.py`, `src/nope`, `lib/`, [a](docs/b.md) and lib/x.rs."
    expected = ["src/cache/old.py", "gone.py", "src/nope", "lib/", "docs/b.md", "lib/x.rs"]
    assert missing_paths(text, FILES) == expected


def test_links_in_code_cite_nothing():
    text = "[[A|b]], ![[C#D]] and `[[ -f x ]]`\n\n```sh\n[[ y ]]\n```\n"
    assert cited_notes(text) == [("A", ""), ("C", "D")]
