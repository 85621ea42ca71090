"""Checks notes against real commits."""

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._git.repository import repository
from vault_council._outdated import check
from vault_council._outdated.check import CodeChange, check_notes, restored

PARSE_ROW = "def parse_row(line):\n    cells = line.split(',')\n    return cells\n"
READ_ROW = PARSE_ROW.replace("parse_row", "read_row")
KEEP = "def keep_me():\n    return 1\n"
FILES = {
    "src/app/rows.py": f"{PARSE_ROW}\nMAX_ROWS = 5\n\nclass Tokenizer:\n    pass\n",
    "src/app/other.py": KEEP,
    "src/legacy/one.ts": "export const loadAll = () => fetch('/all').then(read);\n",
}


def changed(folder, changes):
    """Returns the change that writes these files, and deletes those whose text is None."""
    make_repo(folder, FILES)
    before = git(folder, "rev-parse", "HEAD")
    for name in [name for name, text in changes.items() if text is None]:
        git(folder, "rm", "--quiet", name)
    after = commit(folder, {name: text for name, text in changes.items() if text is not None})
    return CodeChange(repository(folder), before, after, hidden=["secret/"])


def gone(change, text):
    found = check_notes(change, ["Note.md"], lambda path: text)
    return {line.removal.name: line.removal.renamed_to for each in found for line in each.lines}


NOTE = "In src/app/rows.py, parse_row reads at most MAX_ROWS.\nSee `loadAll()` in `src/legacy/`.\n"
ROWS = FILES["src/app/rows.py"]
WITHOUT = ROWS.replace(PARSE_ROW, "")
CASES = {
    "an edit": ({"src/app/rows.py": ROWS.replace("','", "';'")}, {}),
    "a rename": ({"src/app/rows.py": READ_ROW + WITHOUT}, {"parse_row": "read_row"}),
    "a removal beside an unrelated new function": (
        {"src/app/rows.py": WITHOUT + "def total(a, b):\n    return a + b\n"},
        {"parse_row": ""},
    ),
    "a move": ({"src/app/rows.py": WITHOUT, "src/app/other.py": KEEP + PARSE_ROW}, {}),
    "a move to a language that is not parsed": (
        {"src/app/rows.py": WITHOUT, "rows.ex": "def parse_row(line)\n"},
        {},
    ),
    "a name left in a comment, a changelog and a test": (
        {
            "src/app/rows.py": f"{WITHOUT}# parse_row, MAX_ROWS".replace("MAX_ROWS = 5", ""),
            "CHANGELOG.md": "parse_row MAX_ROWS\n",
            "tests/test_rows.py": "def parse_row(): return MAX_ROWS\n",
        },
        {"parse_row": "", "MAX_ROWS": ""},
    ),
    "a constant that became a setting": (
        {"src/app/rows.py": ROWS.replace("MAX_ROWS = 5", "print(environ['MAX_ROWS'])")},
        {},
    ),
    "a renamed file": (
        {"src/app/rows.py": None, "src/app/table.py": ROWS},
        {"src/app/rows.py": "src/app/table.py"},
    ),
    "a renamed folder": (
        {"src/legacy/one.ts": None, "src/web/one.ts": FILES["src/legacy/one.ts"]},
        {"src/legacy": "src/web"},
    ),
    "a deleted folder": (
        {"src/legacy/one.ts": None, "x": ""},
        {"src/legacy": "", "loadAll": ""},
    ),
    "a rename into a file that is never shared": (
        {"src/app/rows.py": WITHOUT, "secret/a.py": READ_ROW},
        {"parse_row": ""},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_only_what_is_gone_is_listed(tmp_path, case):
    changes, expected = CASES[case]
    assert gone(changed(tmp_path / "repo", changes), NOTE) == expected


def test_a_symbol_that_an_unchanged_file_defines_still_exists(tmp_path):
    repo = make_repo(tmp_path / "repo", {"a.py": PARSE_ROW, "odd: näme.py": PARSE_ROW})
    git(repo, "config", "grep.lineNumber", "true")
    git(repo, "config", "color.ui", "always")
    before, after = git(repo, "rev-parse", "HEAD"), commit(repo, {"a.py": KEEP})
    assert gone(CodeChange(repository(repo), before, after), NOTE) == {}


def test_a_moved_file_is_listed_only_by_a_spelling_that_no_longer_fits(tmp_path):
    change = changed(tmp_path / "repo", {"src/app/rows.py": None, "lib/rows.py": ROWS})
    assert gone(change, "rows.py and `Tokenizer`") == {}
    assert gone(change, "`app/rows.py`, or the module `app.rows`") == {
        "app/rows.py": "lib/rows.py",
        "app.rows": "lib/rows.py",
    }


def test_a_single_word_that_the_code_still_uses_is_not_listed(tmp_path):
    without = ROWS.partition("class")[0]
    removed = changed(tmp_path / "one", {"src/app/rows.py": without})
    assert gone(removed, "Use the Tokenizer.") == {"Tokenizer": ""}
    imported = changed(tmp_path / "two", {"src/app/rows.py": f"from a import Tokenizer\n{without}"})
    assert gone(imported, "Use the Tokenizer.") == {}


def test_restored_names_are_found(tmp_path):
    change = changed(tmp_path / "repo", {"src/app/rows.py": None, "x": ""})
    (note,) = check_notes(change, ["Note.md"], lambda path: NOTE)
    removals = [line.removal for line in note.lines]
    assert restored(change.repo, change.after, removals) == set()
    back = commit(change.repo.path, {"src/app/new.py": PARSE_ROW})
    assert {each.name for each in restored(change.repo, back, removals)} == {"parse_row"}
    assert restored(change.repo, change.before, removals) == set(removals)


def test_no_note_is_read_unless_something_is_dropped(tmp_path):
    change = changed(tmp_path / "repo", {"src/app/other.py": KEEP.replace("1", "2")})
    assert check_notes(change, ["Note.md"], lambda path: pytest.fail("it was read")) == []


def test_a_symbol_that_moves_past_the_limit_on_files_is_not_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "MAX_PARSED_FILES", 1)
    change = changed(tmp_path / "repo", {"src/app/rows.py": "", "z.py": PARSE_ROW})
    assert gone(change, NOTE) == {"MAX_ROWS": ""}
