import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault_kit import links
from vault_kit.body import Body
from vault_kit.links import LinkResolver, file_name, link_targets, wikilink
from vault_kit.note import parse

NOTES = ["x/Spec.md", "long/Spec.md", "long/Task.md", "Top.md", "long/Top.md", "Cafe\u0301.md"]


@pytest.mark.parametrize(
    ("link", "source", "expected"),
    [
        ("Spec", "long/Task.md", "long/Spec.md"),
        ("spec.md", "Top.md", "x/Spec.md"),
        ("Top", "long/Task.md", "Top.md"),
        ("./Top", "long/Task.md", "long/Top.md"),
        ("../x/Spec", "long/Task.md", "x/Spec.md"),
        ("ong/Spec", "Top.md", None),
        ("CAFÉ", "Top.md", "Cafe\u0301.md"),
    ],
)
def test_links_resolve_as_in_obsidian(link, source, expected):
    assert LinkResolver(NOTES).resolve(link, source) == expected


@pytest.mark.parametrize(
    "typed", ["[[A]]", '"[[A|a]]"', "\n- [[A]]", "\n- - - A", "A", '"[[A#Heading]]"', '"[a](A)"']
)
def test_a_link_property_is_read_however_it_is_typed(typed):
    assert link_targets(parse(f"---\nlink: {typed}\n---\n").properties["link"]) == ["A"]


def test_code_holds_no_link_and_no_comment():
    body = Body("[[A]] `[[B]] %%` ![[C#^x]] %% gone\ntoo %%\n```\n[[D]] %%\n```\n")
    assert body.links() == ["A", "C"]
    assert body.without_comments() == "[[A]] `[[B]] %%` ![[C#^x]] \n```\n[[D]] %%\n```\n"


@given(st.text() | st.sampled_from(["a/b: c #1?", "CON", ".hidden", "語" * 300]))
def test_any_title_gives_a_name_that_a_link_reaches(title):
    path = f"Tasks/{file_name(title)}.md"
    assert not set(file_name(title)) & set('*"\\/<>:|?')
    assert len(path.encode()) < 255
    assert LinkResolver([path]).resolve(link_targets(wikilink(path))[0]) == path


def test_notes_whose_names_share_a_group_are_told_apart(monkeypatch):
    monkeypatch.setattr(links, "_NAME_GROUPS", 1)
    paths = [*NOTES]
    resolver = LinkResolver(paths)
    assert (resolver.resolve("task"), resolver.resolve("ask")) == ("long/Task.md", None)
    paths.append("a/Ask.md")
    for _ in range(2):
        resolver.add("a/Ask.md")
    assert resolver.resolve("ask") == "a/Ask.md"
    resolver.remove(paths.pop())
    assert (resolver.resolve("task"), resolver.resolve("ask")) == ("long/Task.md", None)
