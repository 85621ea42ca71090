import pytest

from vault_council._outdated.rules.removals import (
    ChangedSource,
    dropped_symbols,
    new_name_of,
    removed_paths,
)
from vault_council._outdated.rules.symbols import definitions_in


@pytest.mark.parametrize(
    ("path", "spellings"),
    [
        ("src/rows.py", "src/rows.py rows.py src/rows src.rows"),
        ("src/config.yaml", "src/config.yaml"),
        ("config.yaml", "config.yaml"),
        ("src/old/a.sql", "src/old/a.sql old/a.sql a.sql src/old src.old"),
        ("examples/one/a.sql", "examples/one/a.sql examples/one"),
    ],
)
def test_the_spellings_by_which_a_deleted_file_is_known(path, spellings):
    removals = removed_paths({path: ""}, ["src/main.py", "examples/two.sql"])
    assert {each.name for each in removals} == set(spellings.split())


@pytest.mark.parametrize(
    ("before", "after", "new_name"),
    [
        ("A_LIMIT = 5", "B_LIMIT = 5", "B_LIMIT"),
        ("A_LIMIT = 5", "B_LIMIT = 6", ""),
        ("def a_b(x): return x", "def c_d(x): return x\ndef e_f(x): return x", ""),
        ("def a_b(x): return a_b(x)", "def c_d(x): return c_d(x)\ndef e_f(y): pass", "c_d"),
    ],
)
def test_a_new_name_is_given_only_if_one_definition_clearly_fits(before, after, new_name):
    old, new = (definitions_in("a.py", text.encode()) for text in (before, after))
    sources = [ChangedSource("a.py", "a.py", old, new)]
    (removal,) = dropped_symbols(sources)
    assert new_name_of(removal, sources) == new_name
