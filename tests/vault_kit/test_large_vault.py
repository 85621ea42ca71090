"""What keeps a large vault cheap, shown by what is read and written and not by the clock."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.world import wait_for
from vault_kit import _files
from vault_kit import index as vault_index
from vault_kit import search as vault_search
from vault_kit import watcher as vault_watcher
from vault_kit.index import Index
from vault_kit.search import Search
from vault_kit.watcher import Watcher

OTHERS = {f"Notes/{n // 10}/Note {n}.md": f"---\nrank: {n}\n---\nword{n} common" for n in range(60)}
KEPT = {"ours/Task.md": "[[Note 7]]", "Notes/Secret.md": "---\nPrivacy: high\n---\ncommon"}


@pytest.fixture
def vault(tmp_path, monkeypatch):
    monkeypatch.setattr(vault_index, "_WORTH_SAVING", 10)
    monkeypatch.setattr(vault_watcher, "_AT_ONCE", 0)
    monkeypatch.setattr(vault_watcher, "_IN_A_STEP", 10)
    for path, text in (OTHERS | KEPT | {"Notes/a.png": ""}).items():
        (tmp_path / "vault" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / path).write_text(text)
    return tmp_path / "vault"


@pytest.fixture
def reads(monkeypatch):
    paths, read = [], _files.read
    monkeypatch.setattr(_files, "read", lambda root, path: paths.append(path) or read(root, path))
    return paths


def opened(vault):
    return Index(vault, vault.parent / "index.sqlite", ["Ours"], ["privacy"])


def finish(watcher):
    while watcher.progress:
        assert watcher.step() or watcher.catch_up() is not None


def test_only_the_notes_that_matter_are_entered_and_a_restart_reads_none(vault, reads):
    assert opened(vault).rescan() == {*OTHERS, *KEPT}
    reads.clear()
    index = opened(vault)
    assert (index.rescan(), reads) == (set(), [])
    assert (index.entries.keys(), len(index)) == (KEPT.keys(), len(OTHERS | KEPT))
    assert index.entry("Notes/0/Note 3.md").properties == {"rank": "3"}


def test_a_note_that_changed_or_went_while_nothing_ran_is_noticed(vault):
    opened(vault).rescan()
    (vault / "Notes/0/Note 1.md").write_text("---\nprivacy: high\n---\n")
    (vault / "Notes/0/Note 2.md").unlink()
    for index in (opened(vault), opened(vault)):
        assert index.links.resolve("Note 3")
        index.rescan()
        assert index.entries["Notes/0/Note 1.md"].properties == {"privacy": "high"}
        assert index.links.resolve("Note 2") is None


def test_a_quick_look_stays_in_the_kept_folders_until_a_link_leaves_them(vault, monkeypatch):
    opened(vault).rescan()
    (vault / "ours/Task.md").rename(vault / "ours/New.md")
    (vault / "Notes/Secret.md").write_text("---\nprivacy: low\n---\n")
    index, tops, walk = opened(vault), [], _files.walk
    monkeypatch.setattr(_files, "walk", lambda *a, **k: tops.append(a[1:]) or walk(*a, **k))
    assert index.rescan_kept() == {"ours/Task.md", "ours/New.md", "Notes/Secret.md"}
    assert (index.links.resolve("ours/New"), tops) == ("ours/New.md", [("ours/",)])
    assert index.links.resolve("note 7") == "Notes/0/Note 7.md"
    assert index.attachment("A.png", "") == "Notes/a.png"
    assert len(index.keep(["notes/5"])) == 10
    assert index.keep(["Notes/5"]) == set()


def test_during_the_first_index_links_resolve_and_no_class_is_guessed(vault):
    index = opened(vault)
    search = Search(index, vault.parent / "search.sqlite")
    with closing(Watcher(index, lambda: None, search)) as watcher:
        assert watcher.catch_up() == {"ours/Task.md"}
        assert watcher.progress == (0, len(OTHERS) + 1)
        assert index.links.resolve("Note 7") == "Notes/0/Note 7.md"
        found = {hit.path for hit in search.find("common", index.under(""), 100)}
        assert found == OTHERS.keys()
        finish(watcher)
        assert index.entries.keys() == KEPT.keys()
        assert "Notes/Secret.md" in watcher.catch_up()


def test_a_note_that_waits_to_be_read_and_to_be_indexed_counts_once(vault):
    index = opened(vault)
    search = Search(index, vault.parent / "search.sqlite")
    with closing(Watcher(index, lambda: None, search)) as watcher:
        watcher.catch_up()
        search.prepare([""])
        assert watcher.progress == (0, len(OTHERS | KEPT))


def test_a_search_leaves_a_long_backlog_to_the_steps(vault, monkeypatch, reads):
    monkeypatch.setattr(vault_search, "PATIENCE", 5)
    index = opened(vault)
    search = Search(index, vault.parent / "search.sqlite")
    with closing(Watcher(index, lambda: None, search)) as watcher:
        watcher.catch_up()
        search.prepare(["notes"])
        assert len(search.find("common", OTHERS, 100)) == 5
        finish(watcher)
        reads.clear()
        assert (
            [hit.path for hit in search.find("word42", OTHERS)] == reads == ["Notes/4/Note 42.md"]
        )
        assert len(search.find("common", OTHERS, 100)) == len(OTHERS)


def test_a_save_reaches_the_cache_only_once_there_is_time(vault):
    index, cache = opened(vault), vault.parent / "index.sqlite"
    index.rescan()
    before = cache.read_bytes()
    with closing(Watcher(index, lambda: None)) as watcher:
        watcher.catch_up()
        (vault / "ours/Task.md").write_text("new")
        assert index.refresh(["ours/Task.md"])
        assert cache.read_bytes() == before
        wait_for(lambda: watcher.step() and cache.read_bytes() != before)
        watcher.catch_up()
        wait_for(lambda: watcher.catch_up() is not None and watcher.seconds_to_rescan() > 30)
        assert not watcher.step()


@pytest.mark.parametrize("silence", ["no watches", "a linked folder", "a missed event"])
def test_a_change_is_seen_without_its_event(vault, monkeypatch, silence):
    monkeypatch.setattr(vault_watcher, "POLL_SECONDS", 0.01)
    if silence == "no watches":
        monkeypatch.setattr(Watcher, "_observe", lambda self: None)
    elif silence == "a linked folder":
        (vault / "ours").rename(vault.parent / "elsewhere")
        (vault / "ours").symlink_to(vault.parent / "elsewhere")
    else:
        monkeypatch.setattr(Watcher, "on_any_event", lambda self, event: None)
        monkeypatch.setattr(vault_watcher, "RESCAN_SECONDS", 0.01)
        monkeypatch.setattr(vault_watcher, "_RESCAN_SHARE", 1)
    index = opened(vault)
    with closing(Watcher(index, lambda: None)) as watcher:
        watcher.catch_up()
        (vault / "ours/Task.md").rename(vault / "ours/New.md")
        wait_for(lambda: watcher.catch_up() is not None and "ours/Task.md" not in index)
        assert "ours/New.md" in index.entries


def test_attachments_are_followed_and_a_fifo_is_no_note(vault):
    os.mkfifo(vault / "ours/Pipe.md")
    index = opened(vault)
    with closing(Watcher(index, lambda: None)) as watcher:
        watcher.catch_up()
        assert "ours/Pipe.md" not in index
        assert index.attachment("a.png", "")
        (vault / "Notes/a.png").rename(vault / "b.png")
        wait_for(lambda: watcher.catch_up() is not None and index.attachment("b.png", ""))
        assert index.attachment("a.png", "") is None


def test_plain_notes_are_indexed_and_edited_without_a_parser(vault):
    script = f"""
import pathlib, sys
from vault_kit import edit, index, search, writer
index.Index(pathlib.Path({str(vault)!r}), pathlib.Path({str(vault)!r}, ".index")).rescan()
edit.set_properties(edit.new_note({{"a": "b: c", "d": ["e"]}}, ""), {{"a": 1}})
print(*{{"yaml", "frontmatter", "markdown_it"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
